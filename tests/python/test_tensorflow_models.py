"""Whole SavedModels and frozen graphs, as fixtures/tensorflow_cases/models.py defines them."""

import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import vivace

ARCHIVE = zipfile.ZipFile(Path(__file__).parents[1] / "fixtures/tensorflow/models.zip")
SHARD = "variables/variables.data-00000-of-00001"
ROWS, BIAS, SCORES = [[0, 2], [], [1, 1]], [0.5, 0.25, 0.0], [101.5, 0.25, 20.0]


@pytest.fixture
def files(tmp_path):
    ARCHIVE.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def module(files):
    return vivace.load(files / "module")


def test_predict_takes_nested_lists_in_the_order_of_the_arguments(module):
    assert [spec.ragged_rank for spec in module.inputs] == [1, 0]
    assert module.predict([ROWS, BIAS]).tolist() == SCORES


def test_a_ragged_input_is_also_taken_in_parts(module):
    parts = {"rows": [0, 2, 1, 1], "rows_1": [0, 2, 2, 4], "bias": BIAS}
    assert module.run(parts)["score"].tolist() == SCORES
    with pytest.raises(vivace.InputError, match="row splits"):
        module.run(parts | {"rows_1": [0, 2, 2, 9]})


def test_the_parts_may_be_arrays_in_a_list(module):
    values, splits, bias = np.array([0, 2, 1, 1]), np.array([0, 2, 2, 4]), np.array(BIAS)
    assert module.run([values, splits, bias])["score"].tolist() == SCORES
    with pytest.raises(vivace.InputError, match="must be integers"):
        module.run([values, splits + 0.5, bias])


def test_tables_come_from_assets_and_from_the_checkpoint(module):
    results = module.run([["two one", "six"]], "words")
    assert results["ids"].values.tolist() == [2, 1, -1]
    assert results["ids"].row_splits.tolist() == [0, 2, 3]
    assert results["halves/indices"].tolist() == [[0, 0], [0, 1], [1, 0]]
    assert results["halves/values"].tolist() == [-1, 0.5, -1]


def test_variables_carry_over_unless_an_assertion_fails(module):
    module.run([1, 2.0], "add")
    with pytest.raises(vivace.InputError, match="only gains count"):
        module.run([0, -1.0], "add")
    assert module.run([1, 3.0], "add")["total"].tolist() == [0, 5]
    module.reset_states()
    assert module.run([0, 1.0], "add")["total"].tolist() == [1, 0]


def test_a_refused_signature_names_all_that_it_lacks(module):
    with pytest.raises(vivace.UnsupportedError, match=r"MatrixSquareRoot.*PyFunc.*WriteFile"):
        module.run([np.eye(2)], "python")


def test_the_graph_file_and_a_zip_stand_for_the_folder(files):
    archive = Path(shutil.make_archive(files / "zipped", "zip", files, "module"))
    for source in (files / "module/saved_model.pb", archive, archive.read_bytes()):
        assert vivace.load(source).predict([ROWS, BIAS]).tolist() == SCORES


def test_a_pickle_holds_only_what_the_signatures_reach(files, module):
    pickled = pickle.dumps(module)
    assert np.arange(2000.0).tobytes() not in pickled
    shutil.rmtree(files / "module")
    copy = pickle.loads(pickled)
    assert copy.predict([ROWS, BIAS]).tolist() == SCORES
    assert copy.run([["two"]], "words")["ids"].values.tolist() == [2]


@pytest.mark.parametrize(
    "part", ["saved_model.pb", "variables/variables.index", SHARD, "assets/words.txt"]
)
def test_a_missing_part_is_named(files, part):
    (files / "module" / part).unlink()
    with pytest.raises(vivace.FormatError, match=f"{part}.* is missing"):
        vivace.load(files / "module")


@pytest.mark.parametrize("part", ["variables/variables.index", SHARD])
def test_a_short_part_is_named(files, part):
    path = files / "module" / part
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(vivace.FormatError, match=f"{part}.* cut short"):
        vivace.load(files / "module")


def test_a_changed_weight_fails_its_checksum(files):
    path = files / "module" / SHARD
    path.write_bytes(path.read_bytes().replace(np.float32(100).tobytes(), b"1234", 1))
    with pytest.raises(vivace.FormatError, match="checksum"):
        vivace.load(files / "module")


def test_variables_saved_in_slices_are_put_together(files):
    rows = vivace.load(files / "partitioned").predict([0, 67, 199])
    assert rows.tolist() == [[0, 1], [134, 135], [398, 399]]


@pytest.mark.parametrize("optimize", [True, False])
def test_frames_become_loops_and_branches(files, optimize):
    model = vivace.load(files / "frames.pb", optimize=optimize)
    assert [spec.name for spec in model.outputs] == ["sums"]
    assert model.predict([[1, 2], [10, 20], [3, 4]]).tolist() == [[-1, -2], [9, 18], [6, 14]]


def test_a_frozen_graph_draws_only_in_calls_that_ask_for_it(files):
    model = vivace.load(files / "dropouts.pb", outputs=["y"], seed=0)
    inputs = {"x": np.ones(1000), "training": False}
    assert (
        set(model.run(inputs)["y"])
        == set(model.run(inputs | {"keep": 1.0}, "all_inputs")["y"])
        == {2}
    )
    assert "uniform" not in model.graph()
    dropped = model.run(inputs | {"keep": 0.5}, "all_inputs")["y"]
    assert set(dropped) == {0, 4}
    assert 1.7 < dropped.mean() < 2.3
    assert len({model.run(inputs | {"training": True})["y"][0] for _ in range(5)}) == 5


def test_queues_and_iterators_are_inputs_unless_others_are_named(files):
    model = vivace.load(files / "queued.pb", outputs="y")
    specs = [(x.name, x.dtype, x.shape) for x in model.inputs]
    assert specs == [
        ("batch", "float32", (None, 2)),
        ("batch:1", "int32", (None,)),
        ("rows", "int64", (None,)),
    ]
    assert model.predict([[[1, 2]], [3], [10]]).tolist() == [[13.5, -np.inf]]
    cut = pickle.loads(
        pickle.dumps(vivace.load(files / "queued.pb", inputs=["rows:0", "hidden"], outputs="y"))
    )
    assert cut.predict([[1], [[2, 2]]]).tolist() == [[3.5, -np.inf]]
    with pytest.raises(vivace.FormatError, match="nowhere"):
        vivace.load(files / "queued.pb", inputs="nowhere", outputs="y")
    with pytest.raises(vivace.FormatError, match="goes with a frozen graph"):
        vivace.load(files / "module", inputs="x")


@pytest.mark.parametrize(
    ("path", "outputs"),
    [
        ("checkpoint/model.ckpt.meta", "y"),
        ("checkpoint/model.ckpt", "y"),
        ("checkpoint", "y"),
        ("text/graph.pbtxt", None),
        ("saved_text", None),
        ("saved_text/saved_model.pbtxt", None),
    ],
)
def test_opens_a_checkpoint_and_graphs_in_text(files, path, outputs):
    model = pickle.loads(pickle.dumps(vivace.load(files / path, outputs=outputs)))
    assert model.predict([[1, 2], [3, 4]]).tolist() == [[21.5], [43.5]]


def test_a_text_graph_may_come_from_an_editor(files):
    text = (files / "text/graph.pbtxt").read_text()
    edited = ("\ufeff# A comment.\n\n" + text).replace("\n", "\r\n").encode()
    assert vivace.load(edited).predict([[1, 2]]).tolist() == [[21.5]]
    with pytest.raises(vivace.FormatError, match=r'line \d+: type cannot be "DT_REAL"'):
        vivace.load(text.replace("DT_FLOAT", "DT_REAL").encode())
    with pytest.raises(vivace.FormatError, match="Name its outputs"):
        vivace.load(files / "checkpoint")


def test_an_unknown_output_is_answered_with_those_there_are(files):
    with pytest.raises(vivace.Error, match=r'no output "sum".*"sums"'):
        vivace.load(files / "frames.pb", outputs=["sum"])
