"""Models that were traced from a user's own code open with no Keras."""

from pathlib import Path

import numpy as np
import pytest

import vivace

FILES = sorted((Path(__file__).parents[1] / "fixtures" / "traced").glob("*.vivace"))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_computes_what_keras_did(path, optimize):
    with np.load(path.with_suffix(".npz")) as call:
        y = vivace.load(path, optimize=optimize).predict(call["x"])
        np.testing.assert_allclose(y, call["y"], rtol=1e-4, atol=1e-5)
