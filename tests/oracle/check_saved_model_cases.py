"""Compares vivace with what make_saved_model_cases.py recorded. Needs no TensorFlow.

python tests/oracle/check_saved_model_cases.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import vivace

RELATIVE = 1e-4
ABSOLUTE = 1e-6


def check_case(folder: Path, optimize: bool) -> None:
    """Raises unless every call agrees. Inputs are passed by position, in Keras's order."""
    model = vivace.load(folder / "saved_model", optimize=optimize)
    arrays = np.load(folder / "calls.npz")
    for call in sorted({key.partition(".")[0] for key in arrays}):
        outputs = model.run([arrays[f"{call}.in{i}"] for i in range(len(model.inputs))])
        for name, got in outputs.items():
            want = arrays[f"{call}.out.{name}"]
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            got, want = got.astype(np.float64), want.astype(np.float64)
            largest = np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got, want, rtol=0, atol=ABSOLUTE + RELATIVE * largest)


def cases_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("*/calls.npz"))


def main() -> int:
    cases = cases_in(Path(sys.argv[1]))
    failed = 0
    for case in cases:
        try:
            check_case(case, optimize=True)
            check_case(case, optimize=False)
        except (AssertionError, vivace.Error) as error:
            failed += 1
            print(f"FAIL {case.name}: {' '.join(str(error).split())[:400]}")
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
