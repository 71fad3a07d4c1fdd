"""Each TensorFlow Lite op, against what fixtures/make_tflite.py recorded from LiteRT."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import vivace

ARCHIVE = zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/tflite/ops.zip")
CASES = [name.removesuffix(".json") for name in ARCHIVE.namelist() if name.endswith(".json")]

# With dynamic-range weights LiteRT rounds the other operand to 8 bits, and vivace does not.
RELATIVE = {"dynamic_range": 0.02}
# LiteRT's integer arithmetic rounds more than once.
STEPS = {"quantized": 1, "recurrent": 1, "sixteen_bits": 1}


def decode(tensor):
    flat = [item.encode() if isinstance(item, str) else item for item in tensor["flat"]]
    return np.array(flat, tensor["dtype"]).reshape(tensor["shape"])


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_op_agrees_with_litert(case, optimize):
    family = case.partition("/")[0]
    recorded = json.loads(ARCHIVE.read(f"{case}.json"))
    session = vivace.load(ARCHIVE.read(f"{case}.tflite"), optimize=optimize).session()
    for call in recorded["calls"]:
        results = session.run([decode(tensor) for tensor in recorded["inputs"]])
        for got, want in zip(results.values(), map(decode, call), strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            if want.dtype.kind == "f":
                bound = RELATIVE.get(family, 1e-5) * np.abs(want[np.abs(want) < 1e30]).max()
                np.testing.assert_allclose(got, want, rtol=0, atol=bound)
            elif want.dtype.kind in "iu":
                assert np.abs(got.astype(np.int64) - want).max() <= STEPS.get(family, 0)
            else:
                assert got.tolist() == want.tolist()
