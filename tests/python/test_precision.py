"""Large weights: narrowed on request, held once, and shared."""

import json
import os
import pickle
import subprocess

import numpy as np
import pytest

import vivace

RNG = np.random.default_rng(0)
SHAPES = [(4096, 64), (64, 2048), (2048,), (2048, 64), (64,), (64, 3), (3,)]
WEIGHTS = [
    (RNG.normal(size=shape) / (8 if len(shape) > 1 else 100)).astype("f4") for shape in SHAPES
]
IDS = RNG.integers(0, 4096, (4, 9))
# The most that the outputs may move, as a share of their norm.
LOSSES = {"float16": 1e-3, "bfloat16": 1e-2, "int8": 3e-2, "int4": 0.25}


class Described:
    """What from_keras reads of a Keras 2 model: an embedding and three dense layers."""

    __module__ = "keras"
    weights = SHAPES

    def to_json(self):
        layers = [
            ("InputLayer", {"batch_input_shape": [None, None], "dtype": "int32"}),
            ("Embedding", {"input_dim": 4096, "output_dim": 64}),
            ("Dense", {"units": 2048, "activation": "relu"}),
            ("Dense", {"units": 64}),
            ("Dense", {"units": 3}),
        ]
        listed = [
            {"class_name": kind, "config": {"name": f"layer{i}", **config}}
            for i, (kind, config) in enumerate(layers)
        ]
        config = {"name": "model", "layers": listed}
        return json.dumps({"class_name": "Sequential", "config": config, "keras_version": "2.15.0"})

    def get_weights(self):
        return WEIGHTS


STORED = vivace.from_keras(Described(), optimize=False).serialize()
EXPECTED = vivace.load(STORED, optimize=False).predict(IDS)


def loss(model):
    return np.linalg.norm(model.predict(IDS) - EXPECTED) / np.linalg.norm(EXPECTED)


@pytest.mark.parametrize("precision", LOSSES)
def test_narrows_the_large_layers_alone(precision):
    model = vivace.load(STORED, precision=precision)
    kernels = [step.kernel for step in model.profile(IDS, 0).steps]
    assert kernels[-4:] == ["narrow table", *[f"{precision} gemm"] * 2, "packed gemm"]
    assert LOSSES[precision] / 30 < loss(model) < LOSSES[precision]


@pytest.mark.parametrize("precision", LOSSES)
def test_a_saved_model_keeps_its_precision(tmp_path, precision):
    model = vivace.from_keras(Described(), precision=precision)
    model.save(tmp_path / "model.vivace")
    for again in (vivace.load(tmp_path / "model.vivace"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.predict(IDS), model.predict(IDS))


@pytest.mark.parametrize("precision", [None, "int8"])
def test_new_weights_are_stored_as_the_first_were(precision):
    model = vivace.load(STORED, precision=precision)
    before = model.predict(IDS)
    model.set_weights([weight * 0 for weight in WEIGHTS])
    assert not model.predict(IDS).any()
    model.set_weights(WEIGHTS)
    np.testing.assert_array_equal(model.predict(IDS), before)


def test_by_default_nothing_is_lost_of_weights_that_are_held_packed():
    model = vivace.load(STORED)
    assert loss(model) < 1e-6
    assert model.serialize() == STORED
    for got, given in zip(model.get_weights(), WEIGHTS, strict=True):
        np.testing.assert_array_equal(got, given)


def test_verify_reports_what_a_precision_costs(tmp_path):
    (tmp_path / "model.vivace").write_bytes(STORED)
    np.save(tmp_path / "ids.npy", IDS)
    command = [
        os.environ["VIVACE_PROGRAM"],
        "verify",
        "model.vivace",
        "ids.npy",
        "--precision=int4",
    ]
    found = json.loads(subprocess.check_output([*command, "--json"], cwd=tmp_path))
    narrow = vivace.load(STORED, precision="int4").predict(IDS)
    lengths = np.linalg.norm(narrow, axis=-1) * np.linalg.norm(EXPECTED, axis=-1)
    expected = {
        "largest_error": abs(narrow - EXPECTED).max(),
        "relative_error": np.linalg.norm(narrow - EXPECTED) / np.linalg.norm(EXPECTED),
        "lowest_cosine": ((narrow * EXPECTED).sum(-1) / lengths).min(),
        "same_top_class": (narrow.argmax(-1) == EXPECTED.argmax(-1)).mean(),
    }
    assert {key: found["outputs"][0][key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert "On 4 rows, int4 is" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_a_precision_that_cannot_be_had_is_refused():
    with pytest.raises(vivace.InputError, match=r'"int3", but must be .* int4'):
        vivace.load(STORED, precision="int3")
    with pytest.raises(vivace.InputError, match="optimize=False"):
        vivace.load(STORED, precision="int8", optimize=False)
