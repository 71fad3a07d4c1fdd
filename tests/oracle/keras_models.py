"""Random Keras models, for Keras 2 or 3: `generate(seed)` gives a model and inputs to call it on.

A model grows one recipe at a time (see `keras_recipes`). A recipe that Keras itself refuses for the
tensor at hand is dropped, so the recipes need not know every rule.
"""

import contextlib
import dataclasses
import random
from typing import Any

import keras
import numpy as np
from keras import layers
from keras_recipes import RECIPES, Draw

VOCABULARY = 11


@dataclasses.dataclass
class Sample:
    """A model with random weights, and the inputs of a few calls, each a list in input order."""

    model: keras.Model
    calls: list[list[np.ndarray]]


@dataclasses.dataclass
class Source:
    """One input of a model. `shape` is that of its data, without the batch."""

    kind: str
    shape: tuple[int, ...]
    tensor: Any

    def data(self, rng: np.random.Generator, batch: int) -> np.ndarray:
        shape = (batch, *self.shape)
        if self.kind == "ids":
            return (rng.integers(1, VOCABULARY, shape) * (rng.random(shape) < 0.65)).astype("int32")
        values = rng.normal(size=shape).astype("float32")
        return values * (rng.random((*shape[:2], 1)) < 0.65) if self.kind == "padded" else values


def new_source(draw: Draw, batch: int | None) -> tuple[Source, Any]:
    """An input, and the first float tensor that it gives."""
    kind = draw.one("vector", "ids", "ids", "padded", "sequence", "image", "image", "volume")
    lengths = {"vector": 0, "image": 2, "volume": 3}.get(kind, 1)
    shape = tuple(draw.count(3, 9 if lengths < 3 else 5) for _ in range(lengths))
    declared = (None,) * lengths if batch is None and draw.chance(0.15) else shape
    features = () if kind == "ids" else (draw.count(1, 6),)
    dtype = "int32" if kind == "ids" else "float32"
    x = tensor = keras.Input(declared + features, batch_size=batch, dtype=dtype)
    if kind == "ids":
        x = layers.Embedding(VOCABULARY, draw.count(1, 6), mask_zero=draw.chance(0.8))(x)
    if kind == "padded":
        x = layers.Masking()(x)
    return Source(kind, shape + features, tensor), x


def grow(draw: Draw, x: Any, steps: int) -> Any:
    """Applies `steps` recipes to `x`, some of them as a nested model."""
    for _ in range(steps * 8):
        rank = len(x.shape)
        recipes = [recipe for ranks, recipe in RECIPES if rank in ranks] + [nested]
        with contextlib.suppress(Exception):
            y = draw.one(*recipes)(draw, x)
            if (
                2 <= len(y.shape) <= 5
                and 0 < np.prod([9 if n is None else n for n in y.shape[1:]]) < 3000
            ):
                draw.earlier.append(x)
                x, steps = y, steps - 1
        if steps == 0:
            break
    return x


def nested(draw: Draw, x: Any) -> Any:
    """A model within the model, perhaps partly frozen, perhaps called twice."""
    start = keras.Input(x.shape[1:])
    inner_draw = Draw(random.Random(draw.rng.random()))
    if draw.chance(0.4):
        parts = [layers.Dense(3), layers.BatchNormalization(), layers.Dense(x.shape[-1])]
        inner = keras.Sequential([start, *parts] if draw.chance() else parts)
    else:
        inner = keras.Model(start, grow(inner_draw, start, draw.count(1, 3)))
    y = inner(x)
    if draw.chance(0.2):
        inner.trainable = False
    for layer in inner.layers:
        layer.trainable = layer.trainable != draw.chance(0.3)
    return layers.Add()([y, inner(layers.Activation("tanh")(x))]) if draw.chance(0.3) else y


def randomize(model: keras.Model, rng: np.random.Generator) -> None:
    """Keras starts biases at zero and scales at one, which would hide mistakes."""
    for weight in model.weights:
        values = np.array(weight)
        if values.dtype.kind == "f":
            fan_in = np.prod(values.shape[:-1]) if values.ndim > 1 else 4
            values = rng.normal(size=values.shape) / np.sqrt(fan_in)
            weight.assign(np.abs(values) + 0.2 if "variance" in weight.name else values)
    for layer in model._flatten_layers():
        if isinstance(layer, layers.Normalization):
            layer.finalize_state()


def generate(seed: int) -> Sample:
    """The same model for a seed, under one version of Keras. Keras may still fail to call it."""
    keras.backend.clear_session()
    draw = Draw(random.Random(seed))
    rng = np.random.default_rng(seed)
    batch = draw.count(1, 3) if draw.chance(0.1) else None
    draw.may_keep_state = batch is not None
    sources, outputs = [], []
    for _ in range(draw.one(1, 1, 1, 2)):
        source, x = new_source(draw, batch)
        sources.append(source)
        outputs.append(grow(draw, x, draw.count(1, 5)))
    model = keras.Model([source.tensor for source in sources], outputs + draw.extra_outputs)
    randomize(model, rng)
    batches = [batch] * 2 if batch else [draw.count(1, 6)]
    return Sample(model, [[source.data(rng, size) for source in sources] for size in batches])
