"""Race models with narrow weights, and measure how far each is from the float32 answers."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import exported
import exported_peers
import numpy as np
import report
from exported import Feed, Model, Workload
from timing import Contender, first_output, race

import vivace

DOCS = Path(__file__).parents[1] / "docs"
PRECISIONS = ("float16", "bfloat16", "int8", "int4")
Entrants = Iterator[tuple[str, Callable[[Feed], Any]]]


def words(rng: np.random.Generator) -> list[int]:
    from transformers import AutoTokenizer

    text = " ".join(rng.permutation(exported.SENTENCES))
    return list(AutoTokenizer.from_pretrained(exported.GPT2)(text).input_ids)


def prompt(rng: np.random.Generator) -> Feed:
    return {"input_ids": np.array([words(rng)[: exported.GPT2_PROMPT]], np.int32)}


WORKLOADS = {w.name: w for w in exported.WORKLOADS if w.name in ("minilm", "minilm-16", "whisper")}
WORKLOADS["distilgpt2"] = Workload("distilgpt2", Model("distilgpt2", exported.save_gpt2), prompt)


def dynamic_range_file(model: Model, folder: Path) -> Path:
    path = folder / model.name / "dynamic_range.tflite"
    if not path.exists():
        import tensorflow as tf

        saved = str(exported.saved_model(model, folder))
        converter = tf.lite.TFLiteConverter.from_saved_model(saved, ["serving_default"])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        with exported.staged(path.parent) as stage, contextlib.redirect_stdout(io.StringIO()):
            (stage / path.name).write_bytes(converter.convert())
    return path


def quantized_onnx_file(model: Model, folder: Path) -> Path:
    path = folder / model.name / "int8.onnx"
    if not path.exists():
        from onnxruntime.quantization import quantize_dynamic

        with exported.staged(path.parent) as stage:
            quantize_dynamic(exported.onnx_file(model, folder), stage / path.name, per_channel=True)
    return path


def write_ctranslate2_gpt2(path: Path) -> None:
    """Its own converter needs PyTorch, so the weights come from the TensorFlow class."""
    from ctranslate2.specs import TransformerDecoderModelSpec, common_spec

    model = exported.pretrained("TFGPT2LMHeadModel", exported.GPT2)
    config, body = model.config, model.transformer
    spec = TransformerDecoderModelSpec.from_config(
        config.n_layer, config.n_head, pre_norm=True, activation=common_spec.Activation.GELUTanh
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = decoder.projection.weight = body.wte.embeddings.numpy()
    decoder.position_encodings.encodings = body.wpe.embeddings.numpy()
    norms = [(decoder.layer_norm, body.ln_f)]
    linears: list[tuple[Any, Any]] = []
    for to, block in zip(decoder.layer, body.h, strict=True):
        norms += [(to.self_attention.layer_norm, block.ln_1), (to.ffn.layer_norm, block.ln_2)]
        linears += zip(
            [*to.self_attention.linear, to.ffn.linear_0, to.ffn.linear_1],
            [block.attn.c_attn, block.attn.c_proj, block.mlp.c_fc, block.mlp.c_proj],
            strict=True,
        )
    for to, norm in norms:
        to.gamma, to.beta = norm.get_weights()
    for to, linear in linears:
        to.weight, to.bias = linear.weight.numpy().T.copy(), linear.bias.numpy().ravel()
    spec.register_vocabulary([str(token) for token in range(config.vocab_size)])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = str(config.eos_token_id)
    spec.validate()
    spec.optimize(quantization="int8")
    path.mkdir()
    spec.save(str(path))


def ctranslate2_gpt2(home: Path, threads: int) -> Callable[[Feed], Any]:
    import ctranslate2

    if not (home / "ctranslate2").exists():
        with exported.staged(home) as stage:
            write_ctranslate2_gpt2(stage / "ctranslate2")
    generator = ctranslate2.Generator(str(home / "ctranslate2"), intra_threads=threads)

    def call(feed: Feed) -> Any:
        ids = feed["input_ids"][0].tolist()
        (result,) = generator.generate_batch(
            [[str(token) for token in ids]],
            max_length=exported.GPT2_TOKENS,
            include_prompt_in_result=False,
        )
        return np.array([ids + result.sequences_ids[0]])

    return call


def entrants(model: Model, folder: Path, threads: int, x: Feed) -> Entrants:
    """The first is exact."""
    saved = exported.saved_model(model, folder)
    for precision in ("float32", *PRECISIONS):
        yield f"vivace, {precision}", vivace.load(saved, threads=threads, precision=precision).run
    if model.save is exported.save_gpt2:
        yield "CTranslate2, int8", ctranslate2_gpt2(folder / model.name, threads)
        return
    lite = dynamic_range_file(model, folder)
    yield "vivace, dynamic-range file", vivace.load(lite, threads=threads).run
    yield "LiteRT, dynamic-range file", exported_peers.litert(lite, threads, x)
    if model.published_onnx:
        onnx = quantized_onnx_file(model, folder)
        yield "ONNX Runtime, int8", exported_peers.onnx_runtime(onnx, threads, x)


def loss(ours: list[Any], exact: list[Any]) -> str:
    """The error as a share of the norm, or for tokens how many texts are the same."""
    if exact[0].dtype.kind == "f":
        return f"{np.linalg.norm(np.subtract(ours, exact)) / np.linalg.norm(exact):.2%} error"
    return f"{sum(map(np.array_equal, ours, exact))} of {len(exact)} texts the same"


def rows(workload: Workload, args: argparse.Namespace) -> Iterator[list[str]]:
    inputs = workload.inputs()
    times: dict[str, list[str]] = {}
    for threads in args.threads:
        calls = dict(entrants(workload.model, args.folder, threads, inputs[0]))
        contenders = [Contender.in_python(*entrant) for entrant in calls.items()]
        for name, rounds in race(contenders, inputs, args.rounds, threads).items():
            times.setdefault(name, []).append(report.duration(median(rounds)))
    answers = [[np.array(first_output(call(x))) for x in inputs] for call in calls.values()]
    for name, own in zip(calls, answers, strict=True):
        yield [
            workload.name,
            name,
            *times[name],
            "" if own is answers[0] else loss(own, answers[0]),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--folder", type=Path, default=Path("build/workloads"))
    parser.add_argument("--write-docs", action="store_true", help="update docs/precision.md")
    args = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    counts = [f"{n} thread{'s' * (n > 1)}" for n in args.threads]
    lines = [["workload", "engine", *counts, "beside float32"]]
    lines.append(["---", "---", *["--:"] * len(counts), "---"])
    lines += [row for name in args.models for row in rows(WORKLOADS[name], args)]
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(text)
    if args.write_docs:
        report.replace_section(DOCS / "precision.md", "races", text)


if __name__ == "__main__":
    main()
