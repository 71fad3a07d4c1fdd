"""Models as people export them: each in every format, and the calls that are made of them.

python bench/exported.py NAME... writes a model's files without racing them.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import shutil
import subprocess
import tempfile
import wave
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Array

Feed = dict[str, Array]
Generator = np.random.Generator

INPUT_COUNT = 8
WHISPER = "openai/whisper-tiny"
WHISPER_TOKENS = 32
WHISPER_RATE = 16_000
GPT2 = "distilbert/distilgpt2"
GPT2_PROMPT = 12
GPT2_TOKENS = 48
SENTENCES = (
    "The train to the coast leaves at nine, and the tickets are in the top drawer.",
    "It rained all through the night, so the river is higher than it was in spring.",
    "Please put the flour, the butter and two eggs in a large bowl.",
    "Nobody in the village could remember who had built the old stone bridge.",
    "The meeting has been moved to Thursday, because half of the team is away.",
    "After dinner we walked to the harbour and watched the boats come in.",
    "A good map shows the hills as well as the roads.",
    "She opened the window, and the room was soon full of the smell of the garden.",
)


@dataclass(frozen=True)
class Model:
    """A model with one output. Its files are in a folder of its name."""

    name: str
    save: Callable[[Path], None]  # Writes saved_model/, and model.keras if there is one.
    published_onnx: str | None = None  # A repository. Without one, tf2onnx converts.
    lite_shape: tuple[int, ...] | None = None  # Of every input, if .tflite needs it fixed.


@dataclass(frozen=True)
class Workload:
    """A model, and the call that is made of it."""

    name: str
    model: Model
    draw: Callable[[Generator], Feed]
    by_default: bool = True

    def inputs(self) -> list[Feed]:
        """Return different inputs of one shape, so that nothing is faster for being repeated."""
        rng = np.random.default_rng(0)
        return [self.draw(rng) for _ in range(INPUT_COUNT)]


def save_function(model: Any, function: Callable[..., Any], specs: list[Any], folder: Path) -> None:
    import tensorflow as tf

    names = [spec.name for spec in specs]
    module = tf.Module()
    module.weights = list(model.variables)
    module.serve = tf.function(
        lambda *inputs: function(**dict(zip(names, inputs))), input_signature=specs
    )
    tf.saved_model.save(module, str(folder / "saved_model"), signatures=module.serve)


def pretrained(kind: str, repository: str) -> Any:
    import transformers

    return getattr(transformers, kind).from_pretrained(repository)


def text_encoder(kind: str, repository: str, names: Sequence[str]) -> Callable[[Path], None]:
    def save(folder: Path) -> None:
        import tensorflow as tf

        model = pretrained(kind, repository)
        specs = [tf.TensorSpec((None, None), tf.int32, name) for name in names]
        save_function(
            model, lambda **x: {"last_hidden_state": model(**x).last_hidden_state}, specs, folder
        )

    return save


def save_vit(folder: Path) -> None:
    import tensorflow as tf

    model = pretrained("TFViTForImageClassification", "google/vit-base-patch16-224")
    spec = tf.TensorSpec((None, 3, 224, 224), tf.float32, "pixel_values")
    save_function(model, lambda **x: {"logits": model(**x).logits}, [spec], folder)


def save_whisper(folder: Path) -> None:
    import tensorflow as tf

    model = pretrained("TFWhisperForConditionalGeneration", WHISPER)

    def transcribe(input_features: Any) -> dict[str, Any]:
        return {"sequences": model.generate(input_features, max_new_tokens=WHISPER_TOKENS)}

    spec = tf.TensorSpec((1, 80, 3000), tf.float32, "input_features")
    save_function(model, transcribe, [spec], folder)


def save_gpt2(folder: Path) -> None:
    import tensorflow as tf

    model = pretrained("TFGPT2LMHeadModel", GPT2)

    def complete(input_ids: Any) -> dict[str, Any]:
        mask = tf.ones_like(input_ids)
        options = {"max_new_tokens": GPT2_TOKENS, "pad_token_id": 50256}
        return {"sequences": model.generate(input_ids, attention_mask=mask, **options)}

    save_function(model, complete, [tf.TensorSpec((1, GPT2_PROMPT), tf.int32, "input_ids")], folder)


def save_convnext(folder: Path) -> None:
    import keras

    keras.utils.set_random_seed(0)
    source = keras.Input((224, 224, 3), name="pixels")
    model = keras.applications.ConvNeXtTiny(
        weights=None, input_tensor=source, classifier_activation=None
    )
    # Untrained, each block is scaled by 1e-6 and each bias is zero, so a wrong block would agree.
    rng = np.random.default_rng(0)
    for weight in model.trainable_weights:
        if len(weight.shape) == 1:
            weight.assign(weight + rng.uniform(-0.3, 0.3, weight.shape).astype(np.float32))
    model.save(folder / "model.keras")
    model.export(str(folder / "saved_model"), verbose=False)


def tokens(names: Sequence[str], width: int, *lengths: int) -> Callable[[Generator], Feed]:
    """A row of each length, padded at its end to `width`."""

    def draw(rng: Generator) -> Feed:
        mask = (np.arange(width) < rng.permutation(lengths)[:, None]).astype(np.int32)
        ids = rng.integers(1000, 30_000, mask.shape, dtype=np.int32) * mask
        every = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * mask}
        return {name: every[name] for name in names}

    return draw


def uniform(name: str, low: float, high: float, *shape: int) -> Callable[[Generator], Feed]:
    return lambda rng: {name: rng.uniform(low, high, shape).astype(np.float32)}


def speech(rng: Generator) -> Feed:
    """Thirty seconds from eSpeak NG. Given noise, Whisper would stop after a word or two."""
    from transformers import WhisperFeatureExtractor

    text = " ".join(rng.permutation(SENTENCES))
    spoken = subprocess.check_output(["espeak-ng", "-s", "150", "--stdout", text])
    with wave.open(io.BytesIO(spoken)) as sound:
        rate = sound.getframerate()
        samples = np.frombuffer(sound.readframes(30 * rate), np.int16) / 32768
    moments = np.arange(0, len(samples), rate / WHISPER_RATE)
    resampled = np.interp(moments, np.arange(len(samples)), samples)
    features = WhisperFeatureExtractor()(resampled, sampling_rate=WHISPER_RATE, return_tensors="np")
    return {"input_features": np.ascontiguousarray(features["input_features"], np.float32)}


MASKED = ("input_ids", "attention_mask")
TYPED = (*MASKED, "token_type_ids")
MINILM = Model(
    "minilm",
    text_encoder("TFBertModel", "sentence-transformers/all-MiniLM-L6-v2", TYPED),
    "Xenova/all-MiniLM-L6-v2",
)
DISTILBERT = Model(
    "distilbert", text_encoder("TFDistilBertModel", "distilbert/distilbert-base-uncased", MASKED)
)
# At an unknown length, its position bias converts only with a Flex op, which LiteRT's wheel lacks.
T5_ENCODER = Model(
    "t5-encoder",
    text_encoder("TFT5EncoderModel", "google-t5/t5-small", MASKED),
    lite_shape=(1, 128),
)

WORKLOADS = [
    Workload("minilm", MINILM, tokens(TYPED, 128, 128)),
    Workload("minilm-16", MINILM, tokens(TYPED, 16, 16)),
    Workload("minilm-padded", MINILM, tokens(TYPED, 64, 64, 16, 12, 8)),
    Workload(
        "convnext", Model("convnext", save_convnext), uniform("pixels", 0, 255, 1, 224, 224, 3)
    ),
    Workload("whisper", Model("whisper", save_whisper), speech),
    Workload("distilbert", DISTILBERT, tokens(MASKED, 128, 128), by_default=False),
    Workload(
        "vit",
        Model("vit", save_vit),
        uniform("pixel_values", -1, 1, 1, 3, 224, 224),
        by_default=False,
    ),
    Workload("t5-encoder", T5_ENCODER, tokens(MASKED, 128, 128), by_default=False),
]


@contextlib.contextmanager
def staged(home: Path) -> Iterator[Path]:
    """Yield a folder whose contents move to `home` once whole. A file that is there is reused."""
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as stage:
        yield Path(stage)
        for path in sorted(Path(stage).iterdir()):
            path.rename(home / path.name)


def saved_model(model: Model, folder: Path) -> Path:
    saved = folder / model.name / "saved_model"
    if not saved.exists():
        with staged(saved.parent) as stage:
            model.save(stage)
    return saved


def to_tflite(saved: Path, shape: tuple[int, ...] | None) -> Any:
    import tensorflow as tf

    if shape is None:
        return tf.lite.TFLiteConverter.from_saved_model(str(saved), ["serving_default"]).convert()
    module = tf.saved_model.load(str(saved))
    serve = module.signatures["serving_default"]
    declared = serve.structured_input_signature[1]
    specs = {name: tf.TensorSpec(shape, spec.dtype, name) for name, spec in declared.items()}
    fixed = tf.function(lambda **x: serve(**x)).get_concrete_function(**specs)
    return tf.lite.TFLiteConverter.from_concrete_functions([fixed], module).convert()


def vivace_files(model: Model, folder: Path) -> dict[str, Path]:
    """Return the model's file in each of TensorFlow's formats, making those that are not there."""
    home = folder / model.name
    saved, lite, keras = saved_model(model, folder), home / "model.tflite", home / "model.keras"
    if not lite.exists():
        with staged(home) as stage, contextlib.redirect_stdout(io.StringIO()):
            (stage / lite.name).write_bytes(to_tflite(saved, model.lite_shape))
    return {"SavedModel": saved, ".tflite": lite} | ({".keras": keras} if keras.exists() else {})


def onnx_file(model: Model, folder: Path) -> Path:
    """Return the model as ONNX, fetching or converting it unless it is there."""
    path = folder / model.name / "model.onnx"
    if path.exists():
        return path
    with staged(path.parent) as stage:
        if model.published_onnx:
            from huggingface_hub import hf_hub_download

            shutil.copy(hf_hub_download(model.published_onnx, "onnx/model.onnx"), stage / path.name)
        else:
            import to_onnx

            to_onnx.convert_saved_model(
                vivace_files(model, folder)["SavedModel"], stage / path.name
            )
    return path


def main() -> None:
    named = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=named)
    parser.add_argument("--folder", type=Path, default=Path("build/workloads"))
    args = parser.parse_args()
    for name in args.names:
        model = named[name].model
        print(*vivace_files(model, args.folder).values(), sep="\n")
        print(onnx_file(model, args.folder))


if __name__ == "__main__":
    main()
