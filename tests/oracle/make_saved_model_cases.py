"""Exports random Keras models as SavedModels, for check_saved_model_cases.py. Needs Keras 2 or 3.

python tests/oracle/make_saved_model_cases.py FOLDER --seeds 0 100
"""

import contextlib
import io
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras_models import Sample
from seeded_cases import run_script, write_each


def write_case(folder: Path, sample: Sample) -> bool:
    """Exports the model, and records its default signature as "call0.in0" and "call0.NAME"."""
    path = str(folder / "saved_model")
    if keras.__version__.startswith("2."):
        sample.model.save(path)
    else:
        with contextlib.redirect_stdout(io.StringIO()):
            sample.model.export(path)
    loaded = tf.saved_model.load(path)
    function = loaded.signatures["serving_default"]
    names = [tensor.name.partition(":")[0] for tensor in sample.model.inputs]
    arrays = {}
    for call, inputs in enumerate(sample.calls):
        outputs = function(**{name: tf.constant(x) for name, x in zip(names, inputs)})
        arrays |= {f"call{call}.in{i}": x for i, x in enumerate(inputs)}
        arrays |= {f"call{call}.out.{name}": y.numpy() for name, y in outputs.items()}
    np.savez_compressed(folder / "calls.npz", **arrays)
    return True


def write_seeds(folder: Path, seeds: range) -> int:
    return write_each(write_case, folder, seeds)


if __name__ == "__main__":
    run_script(write_case, __doc__)
