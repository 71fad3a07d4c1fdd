"""Each TensorFlow op, against what fixtures/make_tensorflow.py recorded from TensorFlow."""

import json
import zipfile
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest

import vivace

ARCHIVE = zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/tensorflow/ops.zip")
CASES = {
    f"{member.removesuffix('.json')}/{name}": case
    for member in ARCHIVE.namelist()
    for name, case in json.loads(ARCHIVE.read(member)).items()
}


def decode(tensor):
    chunks = [b64decode(chunk) for chunk in tensor["bytes"]]
    text = tensor["dtype"] == "object"
    flat = np.array(chunks, object) if text else np.frombuffer(chunks[0], tensor["dtype"])
    return flat.reshape(tensor["shape"])


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_op_agrees_with_tensorflow(name, optimize):
    case = CASES[name]
    model = vivace.load(b64decode(case["graph"]), outputs=list(case["outputs"]), optimize=optimize)
    results = model.run({key: decode(tensor) for key, tensor in case["inputs"].items()})
    for key, tensor in case["outputs"].items():
        got, want = results[key], decode(tensor)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), key
        if want.dtype.kind in "fc":
            bound = 1e-5 * np.abs(want[np.abs(want) < np.float64(1e30)]).max(initial=0)
            np.testing.assert_allclose(got, want, rtol=0, atol=bound, err_msg=key)
        else:
            assert got.tolist() == want.tolist(), key


@pytest.mark.parametrize(
    ("name", "op"),
    [
        ("recurrent/lstm-loop", "Recurrent<lstm"),
        ("recurrent/gru-loop", "Recurrent<gru"),
        ("recurrent/peephole-loop", "Loop("),
        ("ragged/repeat", "RepeatedPositions("),
    ],
)
def test_a_pattern_becomes_one_op_only_if_it_computes_the_same(name, op):
    case = CASES[name]
    assert op in vivace.load(b64decode(case["graph"]), outputs=list(case["outputs"])).graph()
