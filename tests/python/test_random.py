"""Models that draw random numbers."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import vivace

FIXTURES = Path(__file__).parents[1] / "fixtures"
NOISY = FIXTURES / "api" / "noisy.keras"
ZEROS = np.zeros((100, 3), "float32")


def draws(model):
    return np.stack([model(ZEROS), model.predict(ZEROS), model.session()(ZEROS)])


def test_each_call_row_and_load_draws_afresh():
    rows = np.concatenate([draws(vivace.load(NOISY)) for _ in range(2)]).reshape(-1, 3)
    assert len(np.unique(rows, axis=0)) == len(rows)
    assert abs(rows.mean()) < 0.2
    assert 0.85 < rows.std() < 1.15


def test_a_seed_repeats_with_any_threads_and_passes():
    first = vivace.load(NOISY, seed=5)
    others = [vivace.load(NOISY, seed=5, threads=1), vivace.load(NOISY, seed=5, optimize=False)]
    others.append(pickle.loads(pickle.dumps(first)))
    expected = draws(first)
    for model in others:
        np.testing.assert_array_equal(draws(model), expected)
    assert not np.array_equal(draws(vivace.load(NOISY, seed=6)), expected)


@pytest.mark.parametrize("seed", [-1, 2**64, 0.5, "5"])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(vivace.InputError, match="seed is"):
        vivace.load(NOISY, seed=seed)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_each_forked_child_draws_afresh():
    model = vivace.load(NOISY)
    model(ZEROS)
    read, write = os.pipe()
    for _ in range(2):
        if (child := os.fork()) == 0:
            os.write(write, model(ZEROS[:1]).tobytes())
            os._exit(0)
        os.waitpid(child, 0)
    assert len({os.read(read, 12), os.read(read, 12), model(ZEROS[:1]).tobytes()}) == 3


def test_the_summary_says_that_answers_are_random():
    assert "answers are random" in vivace.load(NOISY).summary(None)
    assert "random" not in vivace.load(NOISY.with_name("sum.keras")).summary(None)


def test_tensorflow_lite_draws_too():
    model = vivace.load(FIXTURES / "tflite" / "random.tflite", seed=0)
    uniform, normal, classes = model.predict([[0, np.log(3)]])
    moments = [uniform.mean(), uniform.var(), normal.mean(), normal.var(), classes.mean()]
    np.testing.assert_allclose(moments, [1 / 2, 1 / 12, 0, 1, 3 / 4], atol=0.05)
