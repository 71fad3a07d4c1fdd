"""One model runs the same steps from each of its files. See fixtures/make_exported.py."""

from pathlib import Path

import numpy as np
import pytest

import vivace

FOLDER = Path(__file__).parents[1] / "fixtures/exported"
STEPS = "Dense Dense Dense Attention Dense LayerNorm Dense Dense LayerNorm"


@pytest.mark.parametrize("file", ["model.keras", "model.tflite", "saved_model.zip"])
@pytest.mark.parametrize("library", ["keras2", "keras3"])
def test_every_format_gives_the_same_steps_and_answers(library, file):
    model = vivace.load(FOLDER / library / file)
    call = np.load(FOLDER / library / "call.npz")
    assert [step.op for step in model.profile(call["x"], 0.001).steps] == STEPS.split()
    np.testing.assert_allclose(model.predict(call["x"]), call["y"], rtol=0, atol=1e-5)
