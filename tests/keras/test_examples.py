"""Models with code of their own: live, from a file, and saved for a process that has no Keras."""

import pickle
import subprocess
import sys

import keras
import numpy as np
import pytest
from agreement import assert_same, shaken
from examples import EXAMPLES, OBJECTS

import vivace

WITHOUT_KERAS = """
import pickle, sys, vivace
model = vivace.load(sys.argv[1])
pickle.dump([model.predict(x) for x in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
assert not {"keras", "tensorflow", "jax", "torch"} & set(sys.modules)
"""


def built(name):
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    build, calls = EXAMPLES[name]
    model, inputs = build(), [make(random) for make in calls]
    model.predict_on_batch(inputs[0])
    shaken(model, random)
    return model, inputs


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_agrees_with_keras(name, tmp_path):
    model, inputs = built(name)
    expected = [model.predict_on_batch(x) for x in inputs]
    model.save(tmp_path / "model.keras")
    live = vivace.from_keras(model)
    opened = vivace.load(tmp_path / "model.keras", custom_objects=OBJECTS)
    opened.save(tmp_path / "model.vivace")
    command = [sys.executable, "-c", WITHOUT_KERAS, tmp_path / "model.vivace"]
    alone = pickle.loads(subprocess.check_output(command, input=pickle.dumps(inputs)))
    for x, want, saved in zip(inputs, expected, alone, strict=True):
        for got in (live.predict(x), opened.predict(x), saved):
            assert_same(got, want)

    live.set_weights(shaken(model, np.random.default_rng(1)))
    assert_same(live.predict(inputs[1]), model.predict_on_batch(inputs[1]))


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("text_transformer", {"Attention": 1, "LayerNorm": 2, "Softmax": 1, "MatMul": 0}),
        ("bilstm_with_attention", {"Recurrent": 1, "Loop": 0}),
        ("subclassed_generator", {"Recurrent": 1, "Loop": 0}),
    ],
)
def test_built_in_layers_keep_their_kernels(name, steps):
    model, inputs = built(name)
    ops = [step.op for step in vivace.from_keras(model).profile(inputs[0], 0).steps]
    assert {op: ops.count(op) for op in steps} == steps
