"""Keras 1 and TensorFlow.js, against what those libraries computed."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from test_keras import numbered

import vivace

FIXTURES = Path(__file__).parents[1] / "fixtures"
KERAS1 = sorted((FIXTURES / "keras" / "keras1").iterdir())
TFJS = sorted((FIXTURES / "tfjs").iterdir())
by_name = {"ids": lambda case: case.name}


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("case", KERAS1, **by_name)
def test_computes_what_keras_1_did(case, optimize):
    model = vivace.load(case / "model.h5", optimize=optimize)
    model.set_weights(model.get_weights())
    with np.load(case / "calls.npz") as arrays:
        results = model.run(numbered(arrays, "call0.in"))
        for (name, got), want in zip(results.items(), numbered(arrays, "call0.out"), strict=True):
            assert got.shape == want.shape, name
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, err_msg=name)


def assert_answers_as_tfjs(model, case):
    call = json.loads((case / "call.json").read_text())
    results = model.run([call["input"]])
    assert list(results) == list(call["outputs"])
    for name, want in call["outputs"].items():
        np.testing.assert_allclose(results[name], want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("case", TFJS, **by_name)
def test_computes_what_tensorflow_js_did(case, tmp_path):
    archive = shutil.make_archive(tmp_path / "model", "zip", case.parent, case.name)
    for source in (case / "model.json", case, Path(archive).read_bytes()):
        assert_answers_as_tfjs(pickle.loads(pickle.dumps(vivace.load(source))), case)


@pytest.mark.parametrize("name", ["layers-uint8", "graph-uint16"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda shard: shard.unlink(), "shard1of.* is missing"),
        (lambda shard: shard.write_bytes(shard.read_bytes()[1:]), 'weight ".*its shard'),
        (lambda shard: shard.write_bytes(shard.read_bytes() + b"\r"), "more bytes than"),
    ],
)
def test_a_damaged_shard_is_named(name, damage, message, tmp_path):
    case = shutil.copytree(FIXTURES / "tfjs" / name, tmp_path / name)
    damage(next(case.glob("*shard1of*")))
    with pytest.raises(vivace.FormatError, match=message):
        vivace.load(case)


def test_a_shard_must_lie_in_the_models_folder(tmp_path):
    case = shutil.copytree(FIXTURES / "tfjs" / "layers-own", tmp_path / "model")
    (case / "weights.bin").rename(tmp_path / "weights.bin")
    text = (case / "model.json").read_text()
    (case / "model.json").write_text(text.replace("./weights.bin", "../weights.bin"))
    with pytest.raises(vivace.FormatError, match="is missing"):
        vivace.load(case)
    (case / "model.json").write_text(text)
    (case / "weights.bin").symlink_to(tmp_path / "weights.bin")
    with pytest.raises(vivace.FormatError, match=r"weights\.bin"):
        vivace.load(case)
