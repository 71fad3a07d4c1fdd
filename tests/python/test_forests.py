"""Decision forests, against what fixtures/make_forests.py recorded from TensorFlow."""

import gzip
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import vivace

ARCHIVE = zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/tensorflow/forests.zip")
CALLS = {
    member.split("/")[0]: json.loads(ARCHIVE.read(member))
    for member in ARCHIVE.namelist()
    if member.endswith("call.json")
}


@pytest.fixture
def folder(name, tmp_path):
    ARCHIVE.extractall(tmp_path, [x for x in ARCHIVE.namelist() if x.startswith(name + "/")])
    return tmp_path / name


def assert_answers(model, name, rows=slice(None)):
    results = model.run({key: x[rows] for key, x in CALLS[name]["inputs"].items()})
    for key, recorded in CALLS[name]["outputs"].items():
        want = np.array(recorded)[rows]
        if want.dtype.kind == "f":
            np.testing.assert_allclose(results[key], want, rtol=1e-5, atol=1e-6, err_msg=key)
        else:
            assert results[key].astype(want.dtype).tolist() == want.tolist(), key


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", CALLS)
def test_a_forest_agrees_with_tensorflow(name, folder, optimize):
    model = vivace.load(folder, optimize=optimize)
    assert_answers(model, name)
    assert_answers(model, name, slice(3, 4))


@pytest.mark.parametrize("name", ["boosted-classes"])
@pytest.mark.parametrize("kind", ["S", "U", "O"])
def test_columns_of_text_may_be_any_kind_of_array(name, folder, kind):
    model, lists = vivace.load(folder), CALLS[name]["inputs"]
    arrays = {
        x.name: np.array(lists[x.name], kind if x.dtype == "O" else x.dtype) for x in model.inputs
    }
    np.testing.assert_equal(model.run(arrays), model.run(lists))


@pytest.mark.parametrize("name", ["boosted-sets"])
def test_a_pickled_forest_needs_no_files(name, folder):
    pickled = pickle.dumps(vivace.load(folder))
    for file in (folder / "assets").iterdir():
        file.unlink()
    assert_answers(pickle.loads(pickled), name)


@pytest.mark.parametrize("name", ["boosted-binary"])
def test_compressed_nodes_are_read(name, folder):
    (nodes,) = folder.glob("assets/*nodes-*")
    nodes.write_bytes(b"BS\1\0\1\0\0\0" + gzip.compress(nodes.read_bytes()[8:]))
    assert_answers(vivace.load(folder), name)


@pytest.mark.parametrize("name", ["boosted-binary"])
@pytest.mark.parametrize(("size", "message"), [(-3, "cut short"), (8, "lacks some")])
def test_a_file_of_nodes_that_is_cut_off_is_named_as_damage(name, folder, size, message):
    (nodes,) = folder.glob("assets/*nodes-*")
    nodes.write_bytes(nodes.read_bytes()[:size])
    with pytest.raises(vivace.FormatError, match=message):
        vivace.load(folder)
