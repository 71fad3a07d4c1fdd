"""The functions that a Keras model may call, against what fixtures/make_functions.py recorded."""

import json
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import vivace
from vivace import ops

FIXTURES = Path(__file__).parents[1] / "fixtures/keras"
CALLS = defaultdict(list)
for line in zipfile.ZipFile(FIXTURES / "functions.zip").read("calls.jsonl").splitlines():
    function, *recorded = json.loads(line)
    CALLS[function].append(recorded)


def decode(value, convert):
    if isinstance(value, dict):
        return convert(np.array(value["array"], value["dtype"]))
    return [decode(item, convert) for item in value] if isinstance(value, list) else value


def result_of(name, args, keywords):
    """Calls the function in a custom layer."""

    def layer(config, weights, inputs):
        named = {key: decode(value, ops.convert_to_tensor) for key, value in keywords.items()}
        result = ops._call(name, tuple(decode(args, ops.convert_to_tensor)), **named)
        result = ops.cast(0, result) if isinstance(result, str) else result
        parts = result if isinstance(result, (list, tuple)) else [result]
        return [x if isinstance(x, ops.Tensor) else ops.convert_to_tensor(x) for x in parts]

    path = FIXTURES / "keras3/custom/model.keras"
    layers = {"Gain": lambda config, weights, inputs: inputs[0], "second": layer}
    return list(vivace.load(path, custom_layers=layers).run([np.ones((1, 3))]).values())


@pytest.mark.parametrize("name", CALLS)
def test_each_argument_is_taken_by_position_and_by_keyword(name):
    for args, keywords, result in CALLS[name]:
        if isinstance(result, str):
            result = {"dtype": result, "array": 0}
        expected = decode(result if isinstance(result, list) else [result], lambda x: x)
        for got, want in zip(result_of(name, args, keywords), expected, strict=True):
            strict = isinstance(want, np.ndarray)
            message = f"{args}, {keywords}"
            np.testing.assert_allclose(got, want, 1e-5, 1e-6, err_msg=message, strict=strict)
