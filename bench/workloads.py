"""The models that the benchmark races, and the files that each peer needs of them.

They are built with Keras 2 (`tf_keras`), whose converter gives LiteRT its fused LSTM.
"""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
VOCABULARY = 500_000


@dataclass(frozen=True)
class Workload:
    """A model, and the call that is made of it."""

    name: str
    build: Callable[[Any], Any]  # From the keras module to a model.
    shape: tuple[int, ...]
    dtype: str = "float32"
    form: str = "h5"  # What vivace opens: "h5", "float32" (.tflite) or "int8" (.tflite).

    def inputs(self) -> list[Array]:
        """Return many different inputs, so that nothing is faster for being repeated."""
        rng = np.random.default_rng(0)
        count = int(np.clip(2_000_000 // np.prod(self.shape), 8, 4096))
        if self.dtype == "int32":
            return list(rng.integers(1, VOCABULARY, (count, *self.shape), dtype=np.int32))
        if self.dtype == "int8":
            return list(rng.integers(-128, 128, (count, *self.shape), dtype=np.int8))
        return list(rng.uniform(-1, 1, (count, *self.shape)).astype(self.dtype))


def text_model(keras: Any, masked: bool = False) -> Any:
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((50,), dtype="int32"),
            layers.Embedding(VOCABULARY, 34, mask_zero=masked),
            layers.Bidirectional(layers.LSTM(12)),
            layers.Dense(1, "sigmoid"),
        ]
    )


def recurrent(cell: str, units: int, steps: int, features: int, both: bool) -> Callable[[Any], Any]:
    def build(keras: Any) -> Any:
        layer = getattr(keras.layers, cell)(units)
        layer = keras.layers.Bidirectional(layer) if both else layer
        return keras.Sequential([keras.Input((steps, features)), layer, keras.layers.Dense(1)])

    return build


def mlp(*widths: int, last: str | None = None) -> Callable[[Any], Any]:
    def build(keras: Any) -> Any:
        hidden = [keras.layers.Dense(width, "relu") for width in widths[1:-1]]
        output = keras.layers.Dense(widths[-1], last)
        return keras.Sequential([keras.Input((widths[0],)), *hidden, output])

    return build


def application(name: str) -> Callable[[Any], Any]:
    """One of Keras's image classifiers, with its logits as the output."""

    def build(keras: Any) -> Any:
        model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
        # Untrained statistics would let the signal fade to nothing, and any answer would agree.
        for layer in model.layers:
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.momentum = 0.0
        pictures = np.random.default_rng(0).uniform(-1, 1, (2, *model.input_shape[1:]))
        model(pictures.astype(np.float32), training=True)
        return model

    return build


def encoder(depth: int, tokens: int, width: int, heads: int) -> Callable[[Any], Any]:
    def build(keras: Any) -> Any:
        layers = keras.layers
        x = source = keras.Input((tokens, width))
        for _ in range(depth):
            attended = layers.MultiHeadAttention(heads, width // heads)(x, x)
            x = layers.LayerNormalization()(layers.Add()([x, attended]))
            mixed = layers.Dense(width)(layers.Dense(4 * width, "relu")(x))
            x = layers.LayerNormalization()(layers.Add()([x, mixed]))
        return keras.Model(source, x)

    return build


WORKLOADS = [
    Workload("bilstm", text_model, (1, 50), "int32"),
    Workload("bilstm-batch-256", text_model, (256, 50), "int32"),
    Workload("lstm-128", recurrent("LSTM", 128, 100, 64, True), (1, 100, 64)),
    Workload("tiny", mlp(4, 2, 1, last="sigmoid"), (32, 4), "float64"),
    Workload("dqn", mlp(8, 64, 64, 4), (1, 8)),
    Workload("lstm-50-batch-32", recurrent("LSTM", 50, 60, 5, False), (32, 60, 5)),
    Workload("gru-64", recurrent("GRU", 64, 40, 16, False), (1, 40, 16)),
    Workload("mlp-512-batch-64", mlp(784, 512, 256, 10), (64, 784)),
    Workload("mobilenet", application("MobileNetV2"), (1, 224, 224, 3), form="float32"),
    Workload("mobilenet-int8", application("MobileNetV2"), (1, 224, 224, 3), "int8", "int8"),
    Workload("resnet50", application("ResNet50"), (1, 224, 224, 3)),
    Workload("transformer", encoder(4, 128, 256, 4), (1, 128, 256)),
]


def keras_model(workload: Workload, folder: Path) -> Path:
    """Return the workload's .h5 file, building it unless it is there."""
    path = folder / f"{workload.name}.h5"
    if not path.exists():
        import tf_keras

        tf_keras.utils.set_random_seed(0)
        workload.build(tf_keras).save(path)
    return path


def ragged_model(folder: Path) -> Path:
    """Return a SavedModel that takes ragged ids, building it unless it is there."""
    path = folder / "ragged"
    if not path.exists():
        import tensorflow as tf
        import tf_keras

        layers = tf_keras.layers
        ids = tf_keras.Input((None,), dtype="int64", ragged=True, name="ids")
        mean = tf.reduce_mean(layers.Embedding(10_000, 32)(ids), axis=1)
        tf_keras.Model(ids, layers.Dense(1)(layers.Dense(32, "relu")(mean))).save(path)
    return path


def tflite_model(workload: Workload, folder: Path) -> Path:
    """Return the workload's .tflite file, for its batch size, converting it unless it is there."""
    path = folder / f"{workload.name}.tflite"
    if path.exists():
        return path
    import tensorflow as tf
    import tf_keras

    model = tf_keras.models.load_model(keras_model(workload, folder), compile=False)
    spec = tf.TensorSpec(workload.shape, model.inputs[0].dtype)
    function = tf.function(lambda x: model(x, training=False)).get_concrete_function(spec)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], model)
    if workload.form == "int8":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: (
            [x.astype(np.float32) / 128] for x in workload.inputs()[:4]
        )
        converter.inference_input_type = converter.inference_output_type = tf.int8
    with contextlib.redirect_stdout(io.StringIO()):
        path.write_bytes(converter.convert())
    return path
