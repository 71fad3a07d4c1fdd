"""Keras's preprocessing layers, against what fixtures/make_preprocessing.py recorded."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import vivace

FOLDER = Path(__file__).parents[1] / "fixtures/text"


def saved(generation, file):
    with zipfile.ZipFile(FOLDER / f"preprocessing_keras{generation}.zip") as archive:
        return archive.read(file), json.loads(archive.read(f"{file}.json"))


def edited(model, edit):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(name, old.read(name)))
    return result.getvalue()


def check(model, case):
    outputs = model.run(case["inputs"])
    assert outputs.keys() == case["outputs"].keys()
    for name, expected in case["outputs"].items():
        output = outputs[name]
        assert output.dtype == expected["dtype"], name
        if output.dtype == object:
            output = np.vectorize(bytes.decode)(output)
        if output.dtype.kind == "f":
            np.testing.assert_allclose(output, expected["values"], rtol=1e-6, err_msg=name)
        else:
            assert output.tolist() == expected["values"], name


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("file", ["given.h5", "all.keras"])
@pytest.mark.parametrize("generation", [2, 3])
def test_layers_agree_with_keras(generation, file, optimize):
    model, case = saved(generation, file)
    check(vivace.load(model, optimize=optimize), case)


def test_vocabularies_may_have_the_line_ends_of_windows():
    model, case = saved(3, "all.keras")
    model = edited(
        model, lambda name, data: data.replace(b"\n", b"\r\n") if name.endswith(".txt") else data
    )
    check(vivace.load(model), case)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "error", "message"),
    [
        (".txt", "é".encode(), b"\xe9", vivace.UnsupportedError, "code page"),
        (".txt", b"\nthe\n", b"\n", vivace.FormatError, "should have"),
        (
            ".json",
            b'"standardize": "lower"',
            b'"standardize": "tidy"',
            vivace.UnsupportedError,
            "tidy",
        ),
    ],
)
def test_a_vocabulary_or_function_that_is_not_whole_is_refused(suffix, old, new, error, message):
    model = edited(
        saved(3, "all.keras")[0],
        lambda name, data: data.replace(old, new) if name.endswith(suffix) else data,
    )
    with pytest.raises(error, match=message):
        vivace.load(model)


def test_an_unknown_token_with_no_id_set_aside_is_an_input_error():
    model, case = saved(3, "all.keras")
    with pytest.raises(vivace.InputError, match="num_oov_indices is 0"):
        vivace.load(model).run(case["inputs"] | {"ids": [[0, 1, 2, 6]] * 3})
