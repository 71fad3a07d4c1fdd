"""The models of fixtures/make_api_models.py, with their inputs and Keras's outputs."""

from pathlib import Path

import numpy as np

import vivace

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "fixtures" / "api"
ARRAYS = dict(np.load(FOLDER / "arrays.npz"))


def case(name, **options):
    """Return the model, its first input, and Keras's output."""
    model = vivace.load(FOLDER / f"{name}.keras", **options)
    return model, ARRAYS[f"{name}.x0"].copy(), ARRAYS[f"{name}.y"]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, strict=True)
