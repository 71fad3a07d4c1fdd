"""Two layers that people often write themselves, each in Keras and again for vivace.

A model file holds a custom layer's weights but not its code. `custom_layers=` takes a function that
builds the layer from `vivace.ops`, whose functions are those of `keras.ops`.

    python examples/custom_layers.py
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import vivace
from vivace import ops
from vivace.ops import Tensor, Weights


def attention(config: dict[str, Any], weights: Weights, inputs: list[Tensor]) -> Tensor:
    """Additive attention over time: a weighted mean of the steps that are not masked."""
    (x,) = inputs
    kernel, bias, context = weights
    scores = ops.sum(ops.tanh(x @ kernel + bias) * context, axis=-1)
    if x.mask is not None:
        scores = ops.where(x.mask, scores, -1e9)
    result: Tensor = ops.sum(x * ops.softmax(scores)[..., None], axis=1)
    return result


def transformer_block(config: dict[str, Any], weights: Weights, inputs: list[Tensor]) -> Tensor:
    """Self-attention, then two dense layers, each with a residual and a normalization.

    The weights are named as in a .keras file: by the attributes that lead to them.
    """

    def project(x: Tensor, name: str, equation: str = "bti,io->bto") -> Tensor:
        result: Tensor = ops.einsum(equation, x, weights[f"{name}/vars/0"])
        return result + weights[f"{name}/vars/1"]

    def normalize(x: Tensor, name: str) -> Tensor:
        centred: Tensor = x - ops.mean(x, axis=-1, keepdims=True)
        scale: Tensor = ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + 1e-6)
        return centred * scale * weights[f"{name}/vars/0"] + weights[f"{name}/vars/1"]

    (x,) = inputs
    query, key, value = (
        project(x, f"{r}_dense", "bti,ihd->bthd") for r in ("query", "key", "value")
    )
    scores = ops.einsum("bqhd,bkhd->bhqk", query * config["key_dim"] ** -0.5, key)
    mixed = ops.einsum("bhqk,bkhd->bqhd", ops.softmax(scores), value)
    x = normalize(x + project(mixed, "output_dense", "bthd,hdo->bto"), "norm1")
    return normalize(x + project(ops.relu(project(x, "expand")), "contract"), "norm2")


CUSTOM_LAYERS = {"Attention1D": attention, "TransformerBlock": transformer_block}


def keras_model() -> Any:
    """Return a Keras 3 model that uses both layers, with random weights."""
    import keras
    from keras import layers

    class Attention1D(layers.Layer):  # type: ignore[misc]
        def build(self, shape: tuple[int, ...]) -> None:
            self.kernel = self.add_weight((shape[-1], 8), name="kernel")
            self.bias = self.add_weight((8,), name="bias")
            self.context = self.add_weight((8,), name="context")

        def call(self, x: Any, mask: Any = None) -> Any:
            hidden = keras.ops.tanh(keras.ops.matmul(x, self.kernel) + self.bias)
            scores = keras.ops.sum(hidden * self.context, axis=-1)
            if mask is not None:
                scores = keras.ops.where(mask, scores, -1e9)
            return keras.ops.sum(x * keras.ops.softmax(scores)[..., None], axis=1)

        def compute_mask(self, x: Any, mask: Any = None) -> None:
            return None

    class TransformerBlock(layers.Layer):  # type: ignore[misc]
        def __init__(self, width: int, key_dim: int, **options: Any) -> None:
            super().__init__(**options)
            self.attention = layers.MultiHeadAttention(2, key_dim)
            self.expand, self.contract = layers.Dense(2 * width, "relu"), layers.Dense(width)
            self.norm1 = layers.LayerNormalization(epsilon=1e-6)
            self.norm2 = layers.LayerNormalization(epsilon=1e-6)

        def call(self, x: Any) -> Any:
            x = self.norm1(x + self.attention(x, x))
            return self.norm2(x + self.contract(self.expand(x)))

    ids = keras.Input((None,), dtype="int32")
    words = layers.Embedding(50, 8, mask_zero=True)(ids)
    pooled = Attention1D()(words)
    encoded = TransformerBlock(width=8, key_dim=4)(layers.Embedding(50, 8)(ids))
    both = layers.Concatenate()([pooled, layers.GlobalAveragePooling1D()(encoded)])
    return keras.Model(ids, layers.Dense(3)(both))


def main() -> None:
    original = keras_model()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.keras"
        original.save(path)
        model = vivace.load(path, custom_layers=CUSTOM_LAYERS)
    x = np.array([[0, 0, 7, 12, 3], [4, 9, 1, 30, 8]])
    difference = np.abs(model.predict(x) - original.predict(x, verbose=0)).max()
    print(f"The largest difference from Keras is {difference:.1e}.")


if __name__ == "__main__":
    main()
