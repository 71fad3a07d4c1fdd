"""Runs each .tflite file in a folder through vivace and through LiteRT, and compares the outputs.

    python tests/oracle/check_tflite_cases.py FOLDER

LiteRT has three sets of kernels, which disagree on quantized models. vivace must be as near to one
of them as twice their own disagreement, or else within the floor for that kind of model.
"""

import argparse
import contextlib
import sys
from itertools import combinations, starmap
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert

import vivace

KERNEL_SETS = ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "BUILTIN_REF"]
# As shares of an output's largest magnitude. For int8 that is at most 255 steps of its scale.
FLOORS = {"float": 1e-4, "dynamic": 0.03, "int8": 0.02}
ABSOLUTE = 1e-5


def random_input(rng: np.random.Generator, spec: dict[str, Any]) -> np.ndarray:
    shape = tuple(spec["shape"])
    values = rng.normal(size=shape) if spec["dtype"] == np.float32 else rng.integers(1, 11, shape)
    present = rng.random(shape[:2] + (1,) * (len(shape) - 2)) < 0.7  # The rest is padding.
    return np.asarray(values * present, spec["dtype"])


def run(interpreter: Any) -> list[np.ndarray]:
    """The outputs of two calls in a row."""
    rng = np.random.default_rng(0)
    interpreter.allocate_tensors()
    results = []
    for _ in range(2):
        for spec in interpreter.get_input_details():
            interpreter.set_tensor(spec["index"], random_input(rng, spec))
        interpreter.invoke()
        results += [interpreter.get_tensor(o["index"]) for o in interpreter.get_output_details()]
    return results


def distance(a: np.ndarray, b: np.ndarray) -> float:
    assert (a.dtype, a.shape) == (b.dtype, b.shape), f"{a.dtype}{a.shape}, not {b.dtype}{b.shape}"
    alike = (a == b) | (np.isnan(a) & np.isnan(b))
    largest = float(np.where(alike, 0, np.abs(a.astype(float) - b)).max(initial=0))
    return np.inf if np.isnan(largest) else largest


def check_file(path: Path) -> bool:
    """Raises AssertionError if the two disagree. Returns False if LiteRT cannot run the file."""
    references = []
    for name in KERNEL_SETS:
        with contextlib.suppress(RuntimeError, ValueError):
            kernels = litert.OpResolverType[name]
            references.append(run(litert.Interpreter(path, experimental_op_resolver_type=kernels)))
    if not references:
        return False
    floor = FLOORS[path.stem.rpartition("-")[2]]
    for got, *wants in zip(run(vivace.lite.Interpreter(path)), *references, strict=True):
        # A set that gives NaN where another does not earns vivace no room.
        spread = max(filter(np.isfinite, starmap(distance, combinations(wants, 2))), default=0)
        largest = np.abs(wants[0][np.isfinite(wants[0])].astype(float)).max(initial=0)
        bound = max(2 * spread, ABSOLUTE + floor * largest)
        error = min(distance(got, want) for want in wants)
        assert error <= bound, f"off by {error:.3g}, allowed {bound:.3g}"
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    passed = failed = 0
    for path in sorted(parser.parse_args().folder.glob("*.tflite")):
        try:
            passed += check_file(path)
        except (AssertionError, RuntimeError) as error:
            failed += 1
            print(f"FAIL {path}: {' '.join(str(error).split())[:400]}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
