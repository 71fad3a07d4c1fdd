"""Converts random Keras models to .tflite files, for check_tflite_cases.py. Needs Keras 2 or 3.

python tests/oracle/make_tflite_cases.py FOLDER --seeds 0 100
"""

import argparse
import contextlib
import io
import multiprocessing
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras_models import Sample, generate

KINDS = ["float", "dynamic", "int8"]
SECONDS_EACH = 30


def wide_head(y: Any) -> Any:
    return keras.layers.Dense(32)(keras.layers.Dense(48, "relu")(y))


def convert(sample: Sample, kind: str) -> bytes:
    """The model for the shapes of its first call. The int8 one has float inputs and outputs."""
    inputs = sample.calls[0]
    fixed = [keras.Input(x.shape[1:], batch_size=len(x), dtype=x.dtype.name) for x in inputs]
    outputs = sample.model(fixed if len(fixed) > 1 else fixed[0])
    if kind == "dynamic":  # Only weights of 1024 elements or more are quantized.
        outputs = [wide_head(y) for y in tf.nest.flatten(outputs)]
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(fixed, outputs))

    def examples() -> Iterator[dict[str, np.ndarray]]:
        yield {tensor.name: x for tensor, x in zip(fixed, inputs)}

    if kind != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "int8":
        converter.representative_dataset = examples
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def write_seed(folder: Path, seed: int) -> None:
    with contextlib.suppress(Exception):  # The converter refuses many models.
        sample = generate(seed)
        for kind in KINDS:
            name = f"keras{keras.__version__}-{seed}-{kind}.tflite"
            (folder / name).write_bytes(convert(sample, kind))


def write_seeds(folder: Path, seeds: range) -> None:
    """Converts each model in a process of its own, since some crash the converter."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        child = multiprocessing.get_context("fork").Process(target=write_seed, args=(folder, seed))
        child.start()
        child.join(SECONDS_EACH)
        child.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True, metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    write_seeds(arguments.folder, range(*arguments.seeds))
    print(f"{len(list(arguments.folder.glob('*.tflite')))} files")


if __name__ == "__main__":
    main()
