"""vivace.load on the .tflite files that fixtures/make_tflite.py describes."""

import contextlib
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import vivace

FOLDER = Path(__file__).parents[1] / "fixtures/tflite"
ROW = np.float32([[1, 1, 2]])


def load(name, **options):
    return vivace.load(FOLDER / f"{name}.tflite", **options)


def test_the_default_call_has_the_files_order_and_the_signatures_names():
    model = load("dense")
    assert [(spec.name, spec.shape) for spec in model.inputs] == [("x1", (None, 3)), ("x0", ())]
    results = model.run([ROW, 1.0])
    assert [(name, y.tolist()) for name, y in results.items()] == [
        ("y1", [[10.5, 2]]),
        ("y0", [[-10.5, -2]]),
    ]


@pytest.mark.parametrize("mmap", [False, True])
def test_reads_buffers_past_the_flatbuffer_and_pickles_them(mmap):
    model = pickle.loads(pickle.dumps(load("buffers_last", mmap=mmap)))
    assert model.run({"t0": ROW, "t1": 0.0})["t2"].tolist() == [[9.5, 1]]


def test_gives_the_quantization_of_inputs():
    quantization = load("int8").inputs[0].quantization
    assert (quantization.scale, quantization.zero_point) == (np.float32(0.03), -9)


def test_a_fused_lstm_starts_afresh_except_in_a_session():
    model, sequence = load("lstm"), np.ones((2, 5, 3), np.float32)
    first, session = model(sequence), model.session()
    assert model(sequence).tolist() == session(sequence).tolist() == first.tolist()
    assert session(sequence).tolist() != first.tolist()


def test_signatures_share_variables_until_reset():
    model, x = load("variable"), np.float32([3, 4])
    assert model.run([x], "add")["y0"].tolist() == [4, 6]
    assert model.run([x], "scale")["y0"].tolist() == [12, 24]
    model.reset_states()
    assert model.run([x], "scale")["y0"].tolist() == [3, 8]


def test_knows_labels_and_the_roles_of_a_detectors_outputs():
    model = load("detector")
    names = [spec.name for spec in model.outputs]
    assert model.labels == ["cat", "dog", "traffic light"]
    assert model.detector_outputs == dict(zip(["scores", "boxes", "count", "classes"], names))


def test_takes_roles_from_the_metadata_and_does_without_absent_labels():
    model = load("named_outputs")
    assert (model.labels, model.detector_outputs) == ([], {"scores": "t2", "boxes": "t3"})
    assert load("dense").detector_outputs == {}


def test_computes_an_op_borrowed_from_tensorflow():
    x = [-1.0, 0.2, 0.7]
    np.testing.assert_allclose(load("flex")(x), [*map(math.erf, x)], rtol=1e-6)


def test_names_every_op_that_it_lacks():
    with pytest.raises(vivace.UnsupportedError, match=r'2 ops .*"Sharpen" \(custom\), LSH_PROJ'):
        load("unknown_ops")


def test_refuses_a_subgraph_that_calls_itself():
    with pytest.raises(vivace.LimitError, match="max_nesting"):
        load("endless")


@pytest.mark.parametrize("name", ["buffers_last", "detector", "int8", "sparse", "lstm", "variable"])
def test_damage_gives_a_model_or_an_error(name):
    data = (FOLDER / f"{name}.tflite").read_bytes()
    with pytest.raises(vivace.FormatError, match="cut short"):
        vivace.load(data[: len(data) // 2])
    for place in range(len(data)):
        damaged = data[:place] + bytes([data[place] ^ 1 << place % 3]) + data[place + 1 :]
        with contextlib.suppress(vivace.FormatError, vivace.UnsupportedError):
            vivace.load(damaged)


def test_tensorflow_servings_op_for_examples():
    has_word = b"\n\x11\n\x0f\n\x04word\x12\x07\n\x05\n\x03cat"
    results = load("examples").run([[has_word, b""]], "serving_default")
    assert results["word"].tolist() == [[b"cat"], [b"none"]]
    assert results["size"].tolist() == [[0.5, 1.5]] * 2
