"""Saves random Keras models with Keras's own outputs, for check_cases.py. Needs Keras 2 or 3.

python tests/oracle/make_keras_cases.py FOLDER --seeds 0 100
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from keras_models import Sample
from seeded_cases import run_script, write_each


def record(sample: Sample) -> dict[str, np.ndarray]:
    """The inputs and the outputs of each call, as "call0.in0" and "call0.out0", and "weight0"."""
    arrays = {}
    for call, inputs in enumerate(sample.calls):
        outputs = sample.model([tf.constant(x) for x in inputs], training=False)
        for y, declared in zip(tf.nest.flatten(outputs), sample.model.outputs):
            y.shape.assert_is_compatible_with(declared.shape)  # Or Keras contradicts itself.
        arrays |= {f"call{call}.in{i}": x for i, x in enumerate(inputs)}
        arrays |= {
            f"call{call}.out{i}": np.array(y) for i, y in enumerate(tf.nest.flatten(outputs))
        }
    # Last, as Keras builds some layers only when they are first run.
    return arrays | {f"weight{i}": weight for i, weight in enumerate(sample.model.get_weights())}


def write_case(folder: Path, sample: Sample, suffixes: tuple[str, ...] = ("h5", "keras")) -> bool:
    """Writes the model in each format that Keras can, and tells whether there was one."""
    arrays = record(sample)
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in suffixes:
        path = folder / f"model.{suffix}"
        try:
            sample.model.save(path)
        except Exception:  # Keras cannot save some of its own layers in one format or the other.
            path.unlink(missing_ok=True)
    if not any(folder.glob("model.*")):
        return False
    np.savez_compressed(folder / "calls.npz", **arrays)
    return True


def write_seeds(folder: Path, seeds: range) -> int:
    return write_each(write_case, folder, seeds)


if __name__ == "__main__":
    run_script(write_case, __doc__)
