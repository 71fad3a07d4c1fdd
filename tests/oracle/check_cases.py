"""Runs saved cases through vivace and compares with their recorded outputs. Needs no TensorFlow.

    python tests/oracle/check_cases.py FOLDER

A case is a folder with calls.npz and one model in any number of formats, each named model.*.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import vivace

RELATIVE = 1e-4  # Of the largest magnitude in an output.
ABSOLUTE = 1e-5


def numbered(arrays: dict[str, np.ndarray], prefix: str) -> list[np.ndarray]:
    return [arrays[f"{prefix}{i}"] for i in range(sum(key.startswith(prefix) for key in arrays))]


def check_model(path: Path, optimize: bool = True) -> None:
    """Raises AssertionError if the model at `path` disagrees with the calls.npz beside it."""
    with np.load(path.parent / "calls.npz") as file:
        arrays = dict(file)
    model = vivace.load(path, optimize=optimize)
    for call in sorted({key.split(".")[0] for key in arrays if key.startswith("call")}):
        results = model.run(numbered(arrays, f"{call}.in"))
        expected = numbered(arrays, f"{call}.out")
        for (name, got), want in zip(results.items(), expected, strict=True):
            bound = ABSOLUTE + RELATIVE * np.abs(want[np.isfinite(want)]).max(initial=0)
            assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{name}: {got.shape}"
            np.testing.assert_allclose(got, want, rtol=0, atol=bound, err_msg=f"{call}, {name}")
    if path.suffix in (".h5", ".keras") and "weight0" in arrays:
        for got, want in zip(model.get_weights(), numbered(arrays, "weight"), strict=True):
            np.testing.assert_array_equal(got, want, err_msg="get_weights")


def models_in(folder: Path) -> Iterator[Path]:
    for calls in sorted(folder.rglob("calls.npz")):
        yield from sorted(calls.parent.glob("model.*"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reference", action="store_true", help="load with optimize=False")
    arguments = parser.parse_args()
    paths = list(models_in(arguments.folder))
    failures = 0
    for path in paths:
        try:
            check_model(path, optimize=not arguments.reference)
        except (AssertionError, ValueError, vivace.Error) as error:
            failures += 1
            print(f"FAIL {path}: {' '.join(str(error).split())[:400]}", flush=True)
    cases = len({path.parent for path in paths})
    print(f"{cases} models in {len(paths)} files, {failures} failed")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
