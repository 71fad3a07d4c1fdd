"""Race vivace against LiteRT on every .tflite model under a folder."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from report import duration, replace_section
from run import DOCS, FLOAT_TOLERANCE, QUANTIZED_TOLERANCE, describe_cpu
from timing import Contender, race
from workloads import Array

import vivace.lite

# Faster models are all overhead, and are left out of the mean.
LARGE_SECONDS = 100e-6

Call = Callable[[Sequence[Array]], list[Array]]


def caller(interpreter: Any) -> Call:
    """Return a function from all inputs to all outputs, for either engine's interpreter."""
    interpreter.allocate_tensors()
    sources = [details["index"] for details in interpreter.get_input_details()]
    results = [details["index"] for details in interpreter.get_output_details()]

    def call(inputs: Sequence[Array]) -> list[Array]:
        for source, x in zip(sources, inputs, strict=True):
            interpreter.set_tensor(source, x)
        interpreter.invoke()
        return [interpreter.get_tensor(result) for result in results]

    return call


def random_input(details: dict[str, Any], rng: np.random.Generator) -> Array:
    dtype = np.dtype(details["dtype"])
    if dtype.kind not in "fiu":
        raise ValueError(f"it takes {dtype}, and the sweep makes only numbers")
    if dtype.kind == "f":
        return np.asarray(rng.uniform(0, 1, details["shape"])).astype(dtype)
    return np.asarray(rng.integers(0, 256 if dtype.itemsize == 1 else 2, details["shape"])).astype(
        dtype
    )


def largest_difference(ours: Sequence[Array], theirs: Sequence[Array]) -> float:
    """Return the largest difference in any output, as a share of that output's range."""
    shares = [0.0]
    for a, b in zip(ours, theirs, strict=True):
        scale = 255 if b.dtype.itemsize == 1 else max(float(np.abs(b).max(initial=0)), 1e-6)
        shares.append(np.abs(a.astype(np.float64) - b).max(initial=0) / scale)
    return float(np.max(shares))


def comparable(path: Path, outputs: list[Array]) -> list[Array]:
    """A detector ranks boxes of nearly equal scores in any order, so only its scores compare."""
    model = vivace.load(path)
    scores = model.detector_outputs.get("scores")
    return [y for y, spec in zip(outputs, model.outputs) if scores in (None, spec.name)]


def compete(path: Path, threads: int, rounds: int) -> tuple[float, float, str]:
    """Return vivace's median seconds, LiteRT's, and a remark if their outputs differ."""
    peer = Interpreter(model_path=str(path), num_threads=threads)
    calls = {
        "vivace": caller(vivace.lite.Interpreter(model_path=str(path), num_threads=threads)),
        "LiteRT": caller(peer),
    }
    rng = np.random.default_rng(0)
    inputs: list[Any] = [[random_input(d, rng) for d in peer.get_input_details()] for _ in range(8)]
    difference = largest_difference(*(comparable(path, call(inputs[0])) for call in calls.values()))
    quantized = any(len(d["quantization_parameters"]["scales"]) for d in peer.get_tensor_details())
    agrees = difference <= (QUANTIZED_TOLERANCE if quantized else FLOAT_TOLERANCE)
    contenders = [Contender.in_python(name, call) for name, call in calls.items()]
    ours, theirs = map(statistics.median, race(contenders, inputs, rounds, threads).values())
    return ours, theirs, "" if agrees else f"(outputs differ by {difference:.2g})"


def sweep(models: dict[str, Path], thread_counts: list[int], rounds: int) -> Iterator[str]:
    """Yield the lines of a Markdown table."""
    heads = [
        f"{what}, {n} thread{'s' * (n > 1)}" for n in thread_counts for what in ("time", "ratio")
    ]
    yield f"| model | {' | '.join(heads)} |"
    yield "|---|" + "--:|" * len(heads)
    large: dict[int, list[float]] = {threads: [] for threads in thread_counts}
    for name, path in models.items():
        cells = []
        try:
            for threads in thread_counts:
                ours, theirs, remark = compete(path, threads, rounds)
                cells += [duration(ours), f"{theirs / ours:.2f} {remark}".strip()]
                if theirs > LARGE_SECONDS and not remark:
                    large[threads].append(theirs / ours)
        except Exception as error:  # Either engine may refuse a model, in many ways.
            print(f"{name} is not raced: {' '.join(str(error).split())[:200]}", file=sys.stderr)
            continue
        yield f"| {name} | {' | '.join(cells)} |"
    means = [f" | **{statistics.geometric_mean(r):.2f}**" if r else " | " for r in large.values()]
    title = f"Geometric mean, where LiteRT takes over {duration(LARGE_SECONDS)}"
    yield f"| {title} |{' |'.join(means)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--write-docs", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    models = {
        path.parent.name if path.stem == "model" else path.stem: path
        for folder in args.folders
        for path in sorted(folder.rglob("*.tflite"))
    }
    print(describe_cpu())
    lines = []
    for line in sweep(models, args.threads, args.rounds):
        print(line, flush=True)
        lines.append(line)
    if args.write_docs:
        replace_section(DOCS / "performance.md", "sweep", "\n".join(lines))


if __name__ == "__main__":
    main()
