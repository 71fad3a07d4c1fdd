import json
import pickle
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import vivace

FIXTURES = Path(__file__).parent.parent / "fixtures" / "keras"
each_generation = pytest.mark.parametrize("generation", ["keras2", "keras3"])
each_format = pytest.mark.parametrize("file", ["model.h5", "model.keras"])


def numbered(arrays, prefix):
    return [arrays[f"{prefix}{i}"] for i in range(sum(key.startswith(prefix) for key in arrays))]


def assert_agrees(model, case):
    with np.load(case / "calls.npz") as arrays:
        for call in sorted({key.split(".")[0] for key in arrays if key.startswith("call")}):
            results = model.run(numbered(arrays, f"{call}.in")).values()
            for got, want in zip(results, numbered(arrays, f"{call}.out"), strict=True):
                np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)
        for got, want in zip(model.get_weights(), numbered(arrays, "weight"), strict=True):
            np.testing.assert_array_equal(got, want)


def rewritten(path, tmp_path, edit):
    """A copy of a .keras file, after `edit` of its list of layers."""
    copy = tmp_path / "edited.keras"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        config = json.loads(old.read("config.json"))
        edit(config["config"]["layers"])
        new.writestr("config.json", json.dumps(config))
        for name in ("metadata.json", "model.weights.h5"):
            new.writestr(name, old.read(name))
    return copy


@each_generation
@each_format
@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", ["masked", "picture", "nested", "stateful"])
def test_computes_what_keras_did(generation, file, name, optimize):
    case = FIXTURES / generation / name
    assert_agrees(vivace.load(case / file, optimize=optimize), case)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    "file",
    [
        "theano/model.h5",
        *(f"keras3/{name}/model.keras" for name in ("ternary", "saturated")),
        *(f"keras3/{name}/model.keras" for name in ("negative_ids", "flat_channel")),
    ],
)
def test_computes_what_one_keras_alone_did(file, optimize):
    assert_agrees(vivace.load(FIXTURES / file, optimize=optimize), (FIXTURES / file).parent)


@each_generation
def test_nested_models_may_share_a_layer(generation):
    case = FIXTURES / generation / "shared"
    assert_agrees(vivace.load(case / "model.keras"), case)


@each_generation
@pytest.mark.parametrize("weights", ["saved.weights.h5", "model.h5"])
def test_architecture_and_weights_may_be_two_files(generation, weights):
    case = FIXTURES / generation / "split"
    assert_agrees(vivace.load(case / "architecture.json", weights=case / weights), case)


def test_weights_may_be_in_shards(tmp_path):
    case = shutil.copytree(FIXTURES / "keras3" / "sharded", tmp_path / "case")
    load = partial(vivace.load, case / "architecture.json", weights=case / "saved.weights.json")
    assert_agrees(load(), case)
    (case / "saved_00001.weights.h5").unlink()
    with pytest.raises(vivace.FormatError, match=r"saved_00001.* is missing"):
        load()


@each_generation
def test_half_of_a_model_says_what_is_missing(generation):
    case = FIXTURES / generation / "split"
    with pytest.raises(vivace.FormatError, match="weights="):
        vivace.load(case / "architecture.json")
    with pytest.raises(vivace.FormatError, match="no architecture"):
        vivace.load(case / "saved.weights.h5")


def test_an_archive_may_be_unzipped_or_zipped_again(tmp_path):
    case = FIXTURES / "keras3" / "masked"
    shutil.unpack_archive(case / "model.keras", tmp_path / "top" / "model", "zip")
    assert_agrees(vivace.load(tmp_path / "top" / "model"), case)
    assert_agrees(
        vivace.load(shutil.make_archive(tmp_path / "again", "zip", tmp_path / "top")), case
    )


@each_format
def test_a_pickle_needs_no_file(file):
    case = FIXTURES / "keras3" / "nested"
    assert_agrees(pickle.loads(pickle.dumps(vivace.load((case / file).read_bytes()))), case)


@each_generation
def test_predict_nests_outputs_as_the_model_does(generation):
    model = vivace.load(FIXTURES / generation / "nested" / "model.keras")
    assert set(model.predict(np.zeros((1, 3)))) == {"z", "a"}


@each_generation
@each_format
def test_every_missing_layer_is_named_at_once(generation, file):
    with pytest.raises(vivace.UnsupportedError, match=r'Gain \("first"\), Attention \("second"\)'):
        vivace.load(FIXTURES / generation / "custom" / file)


def set_option(index, **options):
    return lambda layers: layers[index]["config"].update(options)


@pytest.mark.parametrize(
    ("edit", "error", "message"),
    [
        (set_option(1, use_bias=False), vivace.FormatError, "which no layer takes"),
        (set_option(1, filters=4), vivace.FormatError, r"\(3, 3, 2, 3\) in the file"),
        (set_option(1, strides=[0, 1]), vivace.FormatError, "strides is"),
        (set_option(1, activation="mine"), vivace.UnsupportedError, 'activation "mine"'),
        (set_option(1, dtype="int8_from_float32"), vivace.UnsupportedError, "quantized"),
        (set_option(2, renorm=True), vivace.FormatError, "lacks .* moving_stddev"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(tmp_path, edit, error, message):
    with pytest.raises(error, match=message):
        vivace.load(rewritten(FIXTURES / "keras3" / "picture" / "model.keras", tmp_path, edit))


def test_a_cycle_of_layers_is_refused(tmp_path):
    def feed_back(layers):
        layers[1]["inbound_nodes"] = [[[layers[-1]["name"], 0, 0, {}]]]

    with pytest.raises(vivace.FormatError, match="cycle"):
        vivace.load(rewritten(FIXTURES / "keras2" / "masked" / "model.keras", tmp_path, feed_back))


def test_an_hdf5_file_with_lora_factors():
    assert_agrees(vivace.load(FIXTURES / "keras3/lora/model.h5"), FIXTURES / "keras3/lora")


def zipped(case, tmp_path, *folders):
    with zipfile.ZipFile(case / "model.keras") as old, zipfile.ZipFile(tmp_path / "a", "w") as new:
        new.writestr("docs/README", "")
        for folder in folders:
            for name in old.namelist():
                new.writestr(zipfile.ZipInfo(folder + name), old.read(name))
    return tmp_path / "a"


@pytest.mark.parametrize("folder", ["./", "./model/", "name/1/", "content/drive/name/1/"])
def test_a_model_anywhere_in_a_zip(folder, tmp_path):
    case = FIXTURES / "keras3/nested"
    assert_agrees(vivace.load(zipped(case, tmp_path, folder)), case)


def test_a_zip_of_several_models_names_them(tmp_path):
    with pytest.raises(vivace.FormatError, match='2 models, such as "name/1/" and "name/2/"'):
        vivace.load(zipped(FIXTURES / "keras3/nested", tmp_path, "name/1/", "name/2/"))
