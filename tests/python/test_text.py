import json
import os
import pickle
import random
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import vivace
from vivace.text import Tokenizer, pad_sequences

SAVED = json.loads((Path(__file__).parents[1] / "fixtures/text/tokenizers.json").read_text())
CASES = SAVED["cases"]


def forms(case):
    pickles = [text.encode("latin-1") for text in case["pickles"]]
    return [case["json"].encode(), json.dumps(case["json"]).encode(), *pickles]


def tokenizer_of(words, **options):
    config = {"filters": "", "lower": True, "split": " ", "word_index": json.dumps(words)}
    return Tokenizer.load(json.dumps({"config": config | options}).encode())


@pytest.mark.parametrize("name", CASES)
def test_every_saved_form_gives_the_ids_of_keras(name, tmp_path):
    for data in forms(CASES[name]):
        (tmp_path / "saved").write_bytes(data)
        tokenizer = Tokenizer.load(tmp_path / "saved")
        assert tokenizer.texts_to_sequences(SAVED["texts"]) == CASES[name]["ids"]
        copy = pickle.loads(pickle.dumps(tokenizer))
        assert copy.texts_to_sequences(iter(SAVED["texts"])) == CASES[name]["ids"]


@pytest.mark.parametrize("name", ["limited", "unknown"])
def test_tables_texts_and_matrices_are_those_of_keras(name):
    case = CASES[name]
    config = json.loads(case["json"])["config"]
    for data in forms(case):
        tokenizer = Tokenizer.load(data)
        assert tokenizer.word_index == json.loads(config["word_index"])
        assert tokenizer.word_counts == json.loads(config["word_counts"])
        assert tokenizer.sequences_to_texts([[0, 1, 2, 3, 4, 5, 99], []]) == case["texts"]
        for mode, matrix in case["matrices"].items():
            np.testing.assert_allclose(tokenizer.texts_to_matrix(SAVED["texts"][:4], mode), matrix)


def test_lowers_every_character_as_python_does():
    # Those of Unicode 3.2, which every version of Python and utf8proc knows.
    known = [
        c
        for c in map(chr, range(sys.maxunicode))
        if unicodedata.ucd_3_2_0.category(c) not in ("Cn", "Co", "Cs", "Lo")
    ]
    words = [word for c in known for word in (c, f"a{c}Σ", f"{c}Σ", f"aΣ{c}")]
    ids = {word.lower(): i for i, word in enumerate(words)}
    found = tokenizer_of(ids).texts_to_sequences([[word] for word in words])
    assert [
        word for word, row in zip(words, found, strict=True) if row != [ids[word.lower()]]
    ] == []


def test_tables_are_read_only():
    with pytest.raises(TypeError, match="read-only"):
        tokenizer_of({"a": 1}).word_index["b"] = 2


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(vivace.UnsupportedError, match=r"posix\.mkdir"):
        Tokenizer.load(pickle.dumps(Maker()))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pickle.dumps({"a": 1}), "not that of a Keras Tokenizer"),
        (b'{"a": 1}', "to_json"),
        (b"", "JSON"),
    ],
)
def test_other_files_are_told_apart(data, message):
    with pytest.raises(vivace.FormatError, match=message):
        Tokenizer.load(data)


def test_a_damaged_file_gives_a_tokenizer_or_an_error():
    rng = random.Random(0)
    refused = 0
    for data in forms(CASES["unknown"]) * 200:
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        try:
            Tokenizer.load(bytes(damaged)).texts_to_sequences(SAVED["texts"])
        except vivace.Error:
            refused += 1
    assert refused > 0


def test_a_text_that_is_no_string_is_named():
    with pytest.raises(vivace.InputError, match="text 1 holds a float"):
        tokenizer_of({"a": 1}).texts_to_sequences(["a", float("nan")])


@pytest.mark.parametrize("rows", [list, tuple, np.array])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[1, 2, 3], [0, 0, 0], [0, 0, 4]]),
        ({"maxlen": 2}, [[2, 3], [0, 0], [0, 4]]),
        ({"maxlen": 2, "truncating": "post", "value": -1}, [[1, 2], [-1, -1], [-1, 4]]),
        ({"maxlen": 2, "padding": "post"}, [[2, 3], [0, 0], [4, 0]]),
        ({"maxlen": 1, "dtype": "float32", "value": 0.5}, [[3], [0.5], [4]]),
    ],
)
def test_pads_and_cuts_at_either_end(rows, options, expected):
    padded = pad_sequences([rows([1, 2, 3]), rows([]), rows([4])], **options)
    assert padded.dtype == options.get("dtype", "int32")
    assert padded.tolist() == expected


def test_pads_vectors_and_strings():
    assert pad_sequences([[], [[1, 2]]]).tolist() == [[[0, 0]], [[1, 2]]]
    assert pad_sequences([["a"], []], dtype=object, value="_").tolist() == [["a"], ["_"]]


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        (iter([[1]]), {}, "must be iterable"),
        ([1, 2], {}, "list of iterables"),
        ([], {}, "maxlen"),
        ([[1]], {"maxlen": -1}, "not a length"),
        ([[1]], {"padding": "mid"}, 'Padding type "mid"'),
        ([[1]], {"truncating": "mid"}, 'Truncating type "mid"'),
        ([[1]], {"value": "_"}, "dtype=object"),
        ([[[1, 2]], [[1]]], {}, "position 1"),
    ],
)
def test_padding_raises_value_errors_as_keras_does(sequences, options, message):
    with pytest.raises(ValueError, match=message):
        pad_sequences(sequences, **options)
