"""Each TensorFlow op, against what fixtures/make_tensorflow.py recorded from TensorFlow."""

import contextlib
import json
import zipfile
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
import test_forests
from odd_inputs import decode, odd_inputs

import vivace
from vivace import _core

ARCHIVE = zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/tensorflow/ops.zip")
CASES = {
    f"{member.removesuffix('.json')}/{name}": case
    for member in ARCHIVE.namelist()
    for name, case in json.loads(ARCHIVE.read(member)).items()
}
REFUSED = json.loads((Path(ARCHIVE.filename).parent / "refusals.json").read_text())
# These have an empty result for an empty input, which TensorFlow's kernels do not get as far as.
TAKE_EMPTY_INPUTS = (
    "array/ReverseSequence",
    "array/BatchToSpace",
    "indexing/GatherNd",
    "control/map",
)


def load(name, optimize=True):
    model = b64decode(CASES[name]["model"])
    outputs = None if model.startswith(b"PK") else list(CASES[name]["calls"][0])
    return vivace.load(model, outputs=outputs, optimize=optimize)


def inputs_of(name, **replaced):
    return {key: decode(tensor) for key, tensor in CASES[name]["inputs"].items()} | replaced


def assert_agrees(got, want, name):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    if want.dtype.kind in "fc":
        bound = 1e-5 * np.abs(want[np.abs(want) < np.float64(1e30)]).max(initial=0)
        np.testing.assert_allclose(got, want, rtol=0, atol=bound, err_msg=name)
    else:
        assert got.tolist() == want.tolist(), name


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_op_agrees_with_tensorflow(name, optimize):
    model = load(name, optimize)
    for call in CASES[name]["calls"]:
        results = model.run(inputs_of(name))
        for key, tensor in call.items():
            assert_agrees(results[key], decode(tensor), key)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    ("name", "shape"),
    [("array/Roll", (2**38, 3, 0)), ("image/ExtractImagePatches", (2**38, 6, 5, 0))],
)
def test_an_empty_input_takes_no_time_however_long_its_other_axes(name, shape, optimize):
    x = np.empty(shape, inputs_of(name)["x0"].dtype)
    y = load(name, optimize).run(inputs_of(name, x0=x))["y0"]
    assert (len(y), y.size) == (2**38, 0)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", REFUSED)
def test_op_refuses_what_tensorflow_refuses(name, optimize):
    model, calls = load(name, optimize), odd_inputs(inputs_of(name))
    answered = []
    for label in REFUSED[name]:
        if name.startswith(TAKE_EMPTY_INPUTS) and calls[label]["x0"].size == 0:
            continue
        with contextlib.suppress(vivace.InputError):
            model.run(calls[label])
            answered.append(label)
    assert answered == []


@pytest.mark.parametrize(("op", "expected"), [("Lower", b"a"), ("Upper", b"A")])
def test_a_nul_byte_ends_a_utf8_string_whose_case_changes(op, expected):
    assert load(f"string/String{op}").predict([b"A\0b"]).tolist() == [expected]


def test_a_ragged_range_of_floats_is_a_running_sum():
    start, step = np.float32(0), np.float32(0.1)
    results = load("ragged/RaggedRange-floats").run([start, np.float32([100, 0.25]), step])
    sums = np.cumsum([start] + [step] * 999, dtype="float32")
    assert sums[-1] == np.float32(99.89905)  # What TensorFlow gives.
    assert results["y1"].tolist() == [*sums, *sums[:3]]


def test_predict_does_not_loop_over_rows_that_hold_nothing():
    assert load("elementwise/Neg").predict(np.empty((2**38, 0), "f4")).shape == (2**38, 0)


def test_every_op_has_a_case():
    known = {op for family in _core.tensorflow_ops().values() for op in family}
    cases = [*CASES.values(), *test_forests.CALLS.values()]
    assert known - {op for case in cases for op in case["ops"]} == set()


@pytest.mark.parametrize(
    ("name", "op"),
    [
        ("recurrent/lstm-loop", "Recurrent<lstm"),
        ("recurrent/gru-loop", "Recurrent<gru"),
        ("recurrent/peephole-loop", "Loop("),
        ("ragged/repeat", "RepeatedPositions("),
        ("network/dilated-pool", "MoveBlocks<"),
    ],
)
def test_a_pattern_becomes_one_op_only_if_it_computes_the_same(name, op):
    assert op in load(name).graph()


@pytest.mark.parametrize("name", ["network/dilated", "network/dilated-any-size"])
def test_a_convolution_over_blocks_becomes_a_dilated_one(name):
    assert "BatchToSpaceND" in CASES[name]["ops"]
    assert "MoveBlocks" not in load(name).graph()


@pytest.mark.parametrize(
    ("name", "x", "message"),
    [
        ("string/DecodeCSV", ["1,2"], "only 2 fields"),
        ("string/DecodeCSV", ["1,2,3,"], "more than 3 fields"),
        ("string/DecodeCSV", ['1,2,"3'], "never closed"),
        ("string/DecodeCSV", ['1,2,"3"4'], "after a closing quote"),
        ("string/DecodeCSV", ['1,2,3"'], "not quoted"),
        ("string/DecodeCSV", ["x,2,3"], "cannot be read as int32"),
        ("string/DecodeCSV-some", [[";;"]], "lacks field 0"),
        ("matrix/MatrixInverse", np.ones((1, 2, 2)), "not invertible"),
        ("image/DecodeGif", b"GIF89a", "GIF file"),
        ("image/DecodeGif", b"BM", "do not start a GIF"),
        ("image/DecodePng-gif", inputs_of("image/DecodeGif")["x0"], "of 3 frames"),
        ("image/DecodeImage", inputs_of("image/DecodeGif")["x0"], "expand_animations=False"),
    ],
)
def test_an_input_that_an_op_cannot_take_is_named(name, x, message):
    with pytest.raises(vivace.InputError, match=message):
        load(name).run(inputs_of(name, x0=x))


def test_each_session_has_its_own_table_and_a_reset_restores_it():
    name = "table/changed"
    model, first = load(name), decode(CASES[name]["calls"][0]["y0"]).tolist()
    session = model.session()
    assert model.run(inputs_of(name))["y0"].tolist() == first
    assert session.run(inputs_of(name))["y0"].tolist() == first
    assert model.run(inputs_of(name))["y0"].tolist() != first
    model.reset_states()
    assert model.run(inputs_of(name))["y0"].tolist() == first


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("table/")])
def test_a_session_carries_a_table_over(name):
    session = load(name).session()
    for call in CASES[name]["calls"]:
        results = session.run(inputs_of(name))
        for key, tensor in call.items():
            assert_agrees(results[key], decode(tensor), key)


def test_a_call_that_fails_leaves_a_table_as_it_was():
    name = "table/changed-checked"
    model = load(name)
    for call in CASES[name]["calls"]:
        with pytest.raises(vivace.InputError, match="too large"):
            model.run(inputs_of(name, x1=np.int64([10**6] * 4)))
        results = model.run(inputs_of(name))
        for key, tensor in call.items():
            assert_agrees(results[key], decode(tensor), key)
