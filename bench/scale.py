"""Measure time and memory at a usual size and at ten times that, and check the answers.

Each measurement has a process to itself, and runs on a thread with a small stack, so that recursion
over a model's size crashes. Times are CPU time on one thread.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import vivace

ROOT = Path(__file__).parents[1]
STACK_BYTES = 256 << 10

Call = Callable[[], bool]  # Tells whether the answer is right.


def load(path: Path) -> vivace.Model:
    return vivace.load(path, threads=1)


def gives_ones(path: Path, _: int) -> Call:
    model = load(path)
    x = np.ones([size or 1 for size in model.inputs[0].shape or ()], "f4")
    return lambda: bool((next(iter(model.run([x]).values())) == 1).all())


def looks_words_up(path: Path, count: int) -> Call:
    model = load(path)
    return lambda: bool(model.predict(["w7", f"w{count - 1}"]).tolist() == [8, count])


def tokenizes(path: Path, count: int) -> Call:
    tokenizer = vivace.text.Tokenizer.load(path)
    return lambda: tokenizer.texts_to_sequences([f"w7 w{count - 1}"]) == [[8, count]]


def repeats_rows(file: str, row: Any) -> Callable[[Path, int], Call]:
    def prepare(_: Path, rows: int) -> Call:
        model = load(ROOT / file)
        x = np.repeat(row, rows, axis=0)
        return lambda: np.allclose(model.predict(x)[-1], model.predict(row)[0], atol=1e-5)

    return prepare


def runs_an_lstm(_: Path, steps: int) -> Call:
    model = load(ROOT / "examples/language/language.h5")
    return lambda: bool(np.isclose(model.predict(np.full((1, steps), 101)).sum(), 1))


def sums_in_a_loop(path: Path, steps: int) -> Call:
    model = load(path)
    return lambda: bool(next(iter(model.run([np.ones((steps, 4))]).values()))[-1, 0] == steps)


class Case(NamedTuple):
    name: str
    size: int  # The larger one.
    prepare: Callable[[Path, int], Call]
    writer: str = ""  # In scale_models.py.
    suffix: str = ""


LETTERS = repeats_rows("examples/language/language.h5", np.full((1, 8), 101, "i4"))
WEIGHTS = 2_400_000_000
CASES = [
    Case("Residual layers, .h5", 10_000, gives_ones, "residual_layers", ".h5"),
    Case("Residual layers, .keras", 10_000, gives_ones, "residual_layers", ".keras"),
    Case("Elementwise layers, .keras", 10_000, gives_ones, "elementwise_layers", ".keras"),
    Case("Layers, SavedModel", 10_000, gives_ones, "saved_model_layers"),
    Case("Layers, .tflite", 10_000, gives_ones, "tflite_layers", ".tflite"),
    Case("Words, StringLookup", 5_000_000, looks_words_up, "vocabulary", ".keras"),
    Case("Words, Tokenizer", 5_000_000, tokenizes, "tokenizer", ".json"),
    Case("Rows, BiLSTM", 1_000_000, LETTERS),
    Case("Steps, BiLSTM", 100_000, runs_an_lstm),
    Case("Steps, a loop that fills a list", 100_000, sums_in_a_loop, "loop"),
    Case("Steps, a loop that appends to a list", 100_000, sums_in_a_loop, "growing_loop"),
    Case("Bytes of weights, .h5", WEIGHTS, gives_ones, "keras_weights", ".h5"),
    Case("Bytes of weights, .keras", WEIGHTS, gives_ones, "keras_weights", ".keras"),
    Case("Bytes of weights, SavedModel", WEIGHTS, gives_ones, "saved_model_weights"),
]


def peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def measure(case: Case, path: Path, size: int) -> list[float]:
    """Return the seconds to load and to make the first call, and the bytes that both took."""
    before, start = peak_bytes(), time.thread_time()
    call = case.prepare(path, size)
    loaded = time.thread_time()
    if not call():
        raise AssertionError(f"{case.name}: the answer is wrong")
    return [loaded - start, time.thread_time() - loaded, peak_bytes() - before]


def measure_apart(case: Case, folder: Path, size: int) -> list[float]:
    path = folder / f"{case.writer}-{size}{case.suffix}"
    if case.writer and not path.exists():
        import scale_models

        getattr(scale_models, case.writer)(path, size)
    command = [sys.executable, __file__, "--measure", case.name, str(path), str(size)]
    figures: list[float] = json.loads(subprocess.check_output(command))
    if case.size == WEIGHTS:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/workloads/scale"))
    parser.add_argument("-k", default="", help="only the cases whose names hold this")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        name, path, size = arguments.measure
        case = next(case for case in CASES if case.name == name)
        threading.stack_size(STACK_BYTES)
        print(ThreadPoolExecutor(1).submit(measure, case, Path(path), int(size)).result())
        return

    arguments.folder.mkdir(parents=True, exist_ok=True)
    print(
        "| what grows | to | load, ms | first call, ms | peak memory, MB |\n|---|---|---|---|---|"
    )
    for case in CASES:
        if arguments.k in case.name:
            usual, large = (measure_apart(case, arguments.folder, case.size // n) for n in (10, 1))
            cells = [
                f"{a * unit:,.1f} → {b * unit:,.1f}"
                for a, b, unit in zip(usual, large, (1e3, 1e3, 1e-6), strict=True)
            ]
            print(f"| {case.name} | {case.size:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
