"""Compare load plus first answer, and peak memory, with LiteRT's. Each run is a new process."""

from __future__ import annotations

import argparse
import importlib
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

MODULES = {"vivace": "vivace.lite", "LiteRT": "ai_edge_litert.interpreter"}


def megabytes(field: str) -> float:
    """Return one of the sizes that Linux reports for this process."""
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found is not None
    return int(found[1]) / 1024


def answer_once(engine: str, path: Path) -> None:
    """Print the milliseconds to the first answer, and the megabytes that it took at the peak."""
    module = importlib.import_module(MODULES[engine])
    resident, start = megabytes("VmRSS"), time.perf_counter()
    interpreter = module.Interpreter(model_path=str(path), num_threads=1)
    interpreter.allocate_tensors()
    for details in interpreter.get_input_details():
        interpreter.set_tensor(details["index"], np.ones(details["shape"], details["dtype"]))
    interpreter.invoke()
    interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    print((time.perf_counter() - start) * 1e3, megabytes("VmHWM") - resident)


def compare(path: Path, rounds: int) -> None:
    samples: dict[str, list[list[float]]] = {engine: [] for engine in MODULES}
    for _ in range(rounds):
        for engine, rows in samples.items():
            command = [sys.executable, __file__, str(path), "--once", engine]
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            rows.append([float(word) for word in printed.split()])
    for engine, rows in samples.items():
        milliseconds, peak = map(statistics.median, zip(*rows, strict=True))
        print(f"| {path} | {engine} | {milliseconds:.1f} | {peak:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help=".tflite files")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--once", choices=MODULES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.once:
        answer_once(args.once, args.models[0])
        return
    print("| model | engine | load and first answer, ms | peak memory beyond imports, MB |")
    print("|---|---|--:|--:|")
    for path in args.models:
        compare(path, args.rounds)


if __name__ == "__main__":
    main()
