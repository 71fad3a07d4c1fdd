"""The ways in which a random Keras model grows: each recipe takes a tensor and gives another."""

import dataclasses
import random
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import layers

KERAS_3 = keras.__version__.startswith("3")
ACTIVATIONS = ["linear", "relu", "tanh", "sigmoid", "hard_sigmoid", "elu", "selu", "softplus"]
ACTIVATIONS += ["softsign", "swish", "gelu", "mish", "softmax", "leaky_relu", "relu6"]
if KERAS_3:
    ACTIVATIONS += ["hard_silu", "log_softmax", "celu", "hard_tanh", "log_sigmoid", "squareplus"]
    ACTIVATIONS += ["soft_shrink", "sparse_plus", "sparse_sigmoid", "tanh_shrink", "sparsemax"]


@dataclasses.dataclass
class Draw:
    """Random choices, and what recipes share while one model grows."""

    rng: random.Random
    earlier: list[Any] = dataclasses.field(default_factory=list)
    extra_outputs: list[Any] = dataclasses.field(default_factory=list)
    may_keep_state: bool = False

    def one(self, *options: Any) -> Any:
        return self.rng.choice(options)

    def chance(self, probability: float = 0.5) -> bool:
        return self.rng.random() < probability

    def count(self, low: int, high: int) -> int:
        return self.rng.randint(low, high)

    def counts(self, axes: int, low: int, high: int) -> tuple[int, ...]:
        return tuple(self.count(low, high) for _ in range(axes))

    def activation(self) -> str:
        return self.one(*ACTIVATIONS)

    def data_format(self) -> str:
        return self.one("channels_last", "channels_last", "channels_first")

    def partner(self, x: Any) -> Any:
        """A tensor of the shape of `x`, which may have another mask or none."""
        alike = [
            y for y in self.earlier if y.shape[:-1] == x.shape[:-1] and None not in y.shape[1:]
        ]
        y = self.one(x, *alike)
        return layers.Dense(x.shape[-1])(layers.Masking()(y) if self.chance(0.1) else y)


Recipe = Callable[[Draw, Any], Any]
RECIPES: list[tuple[range, Recipe]] = []


def recipe(lowest_rank: int, highest_rank: int, weight: int = 1) -> Callable[[Recipe], Recipe]:
    def add(function: Recipe) -> Recipe:
        RECIPES.extend([(range(lowest_rank, highest_rank + 1), function)] * weight)
        return function

    return add


def spatial(name: str, x: Any, suffix: str = "") -> Any:
    """The class for as many spatial axes as `x` has."""
    return getattr(layers, f"{name}{len(x.shape) - 2}D{suffix}")


@recipe(2, 5)
def dense(draw: Draw, x: Any) -> Any:
    if len(x.shape) == 3 and draw.chance(0.3):
        bias_axes = draw.one(None, "d", "e", "de")
        return layers.EinsumDense("abc,cde->abde", (None, 2, 3), "tanh", bias_axes)(x)
    activation = layers.PReLU() if draw.chance(0.05) else draw.activation()
    layer = layers.Dense(draw.count(1, 19), activation, use_bias=draw.chance(0.8))
    return layers.SpectralNormalization(layer)(x) if draw.chance(0.1) else layer(x)


@recipe(2, 5)
def activation(draw: Draw, x: Any) -> Any:
    return draw.one(
        lambda: layers.Activation(draw.activation()),
        lambda: layers.ReLU(draw.one(None, 0.7), draw.one(0.0, 0.1), draw.one(0.0, 0.3)),
        lambda: layers.LeakyReLU(0.15),
        lambda: layers.ELU(0.6),
        lambda: layers.PReLU(shared_axes=draw.one(None, [1])),
        lambda: layers.Softmax(draw.one(-1, 1, [1, 2])),
        lambda: layers.ThresholdedReLU(0.4),
        lambda: layers.Dropout(0.3),
        lambda: layers.GaussianNoise(0.3),
        lambda: layers.Identity(),
        lambda: layers.Rescaling(0.5, -1),
    )()(x)


@recipe(2, 5)
def normalization(draw: Draw, x: Any) -> Any:
    axis = draw.one(-1, -1, 1)
    affine = {"center": draw.chance(0.7), "scale": draw.chance(0.7)}
    return draw.one(
        lambda: layers.BatchNormalization(axis, **affine),
        lambda: layers.LayerNormalization(draw.one(-1, 1, [1, 2]), **affine),
        lambda: layers.LayerNormalization(rms_scaling=True),
        lambda: layers.GroupNormalization(draw.one(-1, 1, 2, 3), axis, **affine),
        lambda: layers.RMSNormalization(),
        lambda: layers.UnitNormalization(axis),
        lambda: layers.Normalization(draw.one(axis, None), invert=draw.chance(0.3)),
        lambda: layers.Normalization(mean=0.3, variance=2.0),
    )()(x)


@recipe(2, 5, weight=2)
def merge(draw: Draw, x: Any) -> Any:
    inputs = [x, draw.partner(x)]
    draw.rng.shuffle(inputs)
    name = draw.one("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Dot", "", "")
    if name == "Dot":
        return layers.Dot(draw.one(-1, 1), normalize=draw.chance())(inputs)
    if name != "Subtract" and draw.chance(0.3):
        inputs.append(draw.partner(x))
    return (getattr(layers, name)() if name else layers.Concatenate(draw.one(-1, -1, 1)))(inputs)


@recipe(2, 5)
def reshaping(draw: Draw, x: Any) -> Any:
    axes = len(x.shape) - 2
    margins = draw.one(1, tuple(draw.counts(2, 0, 1) for _ in range(axes)))
    if axes == 1:
        margins = draw.one(1, draw.counts(2, 0, 1))
    options = {"data_format": draw.data_format()} if axes > 1 else {}
    return draw.one(
        lambda: layers.Flatten(draw.data_format()),
        lambda: layers.Reshape(draw.one((-1, 2), (2, -1, 1), (3, 1, -1))),
        lambda: layers.Permute(draw.rng.sample(range(1, axes + 2), axes + 1)),
        lambda: layers.RepeatVector(draw.count(1, 4)),
        lambda: spatial("ZeroPadding", x)(margins, **options),
        lambda: spatial("Cropping", x)(margins, **options),
        lambda: spatial("UpSampling", x)(draw.count(1, 2), **options),
    )()(x)


@recipe(3, 5, weight=2)
def convolution(draw: Draw, x: Any) -> Any:
    axes = len(x.shape) - 2
    options = {
        "kernel_size": draw.counts(axes, 1, 4),
        "padding": draw.one("same", "valid", "causal" if axes == 1 else "same"),
        "activation": draw.activation(),
        "use_bias": draw.chance(0.8),
        draw.one("strides", "dilation_rate"): (draw.count(1, 3),) * axes,
    }
    if KERAS_3 and draw.chance(0.2):  # Keras 2 cannot run this on a CPU.
        options["data_format"] = "channels_first"
    filters, multiplier = draw.count(1, 4), draw.count(1, 2)
    output_padding = draw.one(None, 0, 1) if "strides" in options else None
    local = {"strides": draw.count(1, 2), "data_format": draw.data_format()}
    local["implementation"] = draw.count(1, 3)
    local["padding"] = draw.one("valid", "same") if local["implementation"] == 2 else "valid"
    y = draw.one(
        lambda: spatial("Conv", x)(filters, **options),
        lambda: spatial("Conv", x)(2 * filters, groups=2, **options),
        lambda: spatial("Conv", x, "Transpose")(filters, output_padding=output_padding, **options),
        lambda: spatial("DepthwiseConv", x)(depth_multiplier=multiplier, **options),
        lambda: spatial("SeparableConv", x)(filters, depth_multiplier=multiplier, **options),
        lambda: spatial("LocallyConnected", x)(filters, options["kernel_size"], **local),
    )()(x)
    if "data_format" in options and y.shape[1] == y.shape[-1]:
        raise ValueError("On TensorFlow, Keras 3 would add the bias along the wrong axis.")
    return y


@recipe(3, 5)
def pooling(draw: Draw, x: Any) -> Any:
    axes = len(x.shape) - 2
    name = draw.one("MaxPooling", "AveragePooling", "AveragePooling")
    window = draw.counts(axes, 1, 3), draw.one(None, draw.counts(axes, 1, 3))
    return draw.one(
        lambda: spatial(name, x)(*window, padding=draw.one("same", "valid")),
        lambda: spatial("Global" + name, x)(draw.data_format(), keepdims=draw.chance()),
        lambda: spatial("Adaptive" + name, x)(draw.count(1, 3)),
    )()(x)


@recipe(4, 4)
def image(draw: Draw, x: Any) -> Any:
    size = draw.counts(2, 2, 9)
    method = draw.one("bilinear", "nearest", "bicubic")
    fit = {draw.one("crop_to_aspect_ratio", "pad_to_aspect_ratio"): True} if draw.chance() else {}
    return draw.one(
        lambda: layers.Resizing(*size, method, **fit),
        lambda: layers.CenterCrop(*size),
        lambda: layers.RandomCrop(*size) if not KERAS_3 else layers.AutoContrast((-1, 1)),
        lambda: layers.RandomFlip(),
        lambda: layers.UpSampling2D(draw.counts(2, 1, 3), draw.data_format(), method),
    )()(x)


def sweep_options(draw: Draw) -> dict[str, Any]:
    return {
        "return_sequences": draw.chance(0.7),
        "return_state": draw.chance(0.25),
        "go_backwards": draw.chance(0.3),
        "stateful": draw.may_keep_state and draw.chance(0.7),
    }


def cell_options(draw: Draw, name: str) -> dict[str, Any]:
    options = {"units": draw.count(1, 9), "use_bias": draw.chance(0.8)}
    if draw.chance(0.4):
        options["activation"] = draw.one("relu", "softsign", "linear", "softmax")
    if name != "SimpleRNN" and draw.chance(0.3):
        options["recurrent_activation"] = "hard_sigmoid"
    if name == "GRU":
        options["reset_after"] = draw.chance()
    return options


def first_of(draw: Draw, result: Any) -> Any:
    """The first result. The others become outputs of the model."""
    first, *rest = tf.nest.flatten(result)
    draw.extra_outputs += rest
    return first


@recipe(3, 3, weight=4)
def recurrent(draw: Draw, x: Any) -> Any:
    name = draw.one("LSTM", "GRU", "SimpleRNN")
    cell, sweep = cell_options(draw, name), sweep_options(draw)
    if draw.chance(0.15):
        cells = [layers.GRUCell(3), getattr(layers, name + "Cell")(**cell)]
        return first_of(draw, layers.RNN(draw.one(cells, cells[1]), **sweep)(x))
    layer = getattr(layers, name)(zero_output_for_mask=draw.chance(0.2), **cell, **sweep)
    states = 2 if name == "LSTM" else 1
    if draw.chance(0.35):
        layer = layers.Bidirectional(layer, draw.one("concat", "sum", "mul", "ave", None))
        states *= 2
    if draw.chance(0.75):
        return first_of(draw, layer(x))
    summary = layers.GlobalMaxPooling1D()(x)
    initial = [layers.Dense(cell["units"])(summary) for _ in range(states)]
    return first_of(draw, layer(x, initial_state=initial))


@recipe(4, 5)
def conv_lstm(draw: Draw, x: Any) -> Any:
    kind = getattr(layers, f"ConvLSTM{len(x.shape) - 3}D")
    options = {"padding": draw.one("same", "valid"), "strides": draw.count(1, 2)}
    return first_of(
        draw, kind(draw.count(1, 3), draw.count(1, 3), **options, **sweep_options(draw))(x)
    )


@recipe(3, 5)
def time_distributed(draw: Draw, x: Any) -> Any:
    inner = draw.one(
        lambda: layers.Dense(3),
        lambda: layers.Flatten(),
        lambda: layers.BatchNormalization(),
        lambda: layers.Conv1D(2, 2),
        lambda: layers.GRU(2),
    )
    return layers.TimeDistributed(inner())(x)


@recipe(3, 4, weight=2)
def attention(draw: Draw, x: Any) -> Any:
    value = draw.one(x, draw.partner(x))
    key = [draw.partner(x)] if draw.chance(0.3) else []
    call = {"use_causal_mask": draw.chance(0.3), "return_attention_scores": draw.chance(0.2)}
    heads = {"use_bias": draw.chance(0.8), "dropout": draw.one(0.0, 0.1)}
    if KERAS_3 and draw.chance(0.2):
        heads |= draw.one({"use_gate": True}, {"sliding_window": 2})
    shapes = {"value_dim": draw.one(None, 2), "output_shape": draw.one(None, (4,), (2, 2))}
    shapes["attention_axes"] = draw.one(None, (1,))
    mode = draw.one("dot", "concat")
    result = draw.one(
        lambda: layers.Attention(draw.chance(), score_mode=mode)([x, value, *key], **call),
        lambda: layers.AdditiveAttention(draw.chance())([x, value, *key], **call),
        lambda: layers.MultiHeadAttention(2, 3, **heads)(x, value, *key, **call),
        lambda: layers.MultiHeadAttention(3, 2, **heads, **shapes)(x, value, *key, **call),
        lambda: layers.GroupQueryAttention(3, 4, 2, **heads)(x, value, *key, **call),
    )()
    y = first_of(draw, result)
    return layers.Add()([x, y]) if y.shape == x.shape and draw.chance() else y


@recipe(2, 3)
def spectrogram(draw: Draw, x: Any) -> Any:
    if len(x.shape) == 2:
        window = draw.one("hann", "hamming")
        return layers.MelSpectrogram(8, 3, draw.one(None, 5, 6), window, 800, 3, mag_exp=1.5)(x)
    mode = draw.one("log", "magnitude", "psd", "real", "imag", "stft")
    options = {"expand_dims": draw.chance(), "padding": draw.one("same", "valid")}
    return layers.STFTSpectrogram(mode, 3, 2, **options)(x)


def keras_ops(x: Any, y: Any) -> list[Callable[[], Any]]:
    ops = keras.ops
    return [
        lambda: ops.concatenate([x, ops.square(y)], axis=-1),
        lambda: ops.stack([x, y], axis=1),
        lambda: ops.split(x, [1], axis=-1)[1],
        lambda: ops.expand_dims(ops.max(x, axis=-1), 1),
        lambda: x - ops.mean(x, axis=1, keepdims=True) * ops.std(y, axis=1, keepdims=True),
        lambda: ops.where(x > 0.1, ops.sqrt(ops.abs(x) + 1), ops.clip(y, -0.5, 0.5)),
        lambda: ops.matmul(x, ops.swapaxes(y, -1, -2)) if len(x.shape) > 2 else ops.sin(x),
        lambda: ops.einsum("...i,...j->...ij", x, y),
        lambda: ops.softmax(x, axis=1) + ops.gelu(y) + ops.leaky_relu(x, 0.3),
        lambda: ops.pad(x, [(0, 0)] * (len(x.shape) - 1) + [(1, 2)], constant_values=2),
        lambda: ops.take(x, [0, -1, 0], axis=1),
        lambda: ops.cumsum(ops.flip(x, axis=1), axis=-1) + ops.roll(y, 1, axis=1),
        lambda: ops.tile(ops.repeat(x, 2, axis=1), [1, 2]),
        lambda: ops.normalize(x + 3) * ops.logsumexp(y, axis=-1, keepdims=True),
        lambda: ops.cast(ops.maximum(x, 0.5) > 0.6, "float32") + ops.ones_like(y),
        lambda: ops.moveaxis(ops.log1p(ops.relu(x)), 1, -1),
        lambda: keras.activations.relu(x, 0.1, 0.8) + keras.activations.mish(y),
    ]


def tensorflow_ops(x: Any, y: Any) -> list[Callable[[], Any]]:
    backend = keras.backend
    return [
        lambda: tf.concat([x, tf.square(y)], axis=-1),
        lambda: tf.stack([x, y], axis=1),
        lambda: tf.split(x, [1, -1], axis=-1)[1],
        lambda: tf.unstack(x, axis=1)[-1],
        lambda: tf.expand_dims(tf.reduce_max(x, axis=-1), 1),
        lambda: x - backend.mean(x, 1, keepdims=True) * tf.math.reduce_std(y, 1, keepdims=True),
        lambda: tf.where(x > 0.1, backend.sqrt(tf.abs(x) + 1), tf.clip_by_value(y, -0.5, 0.5)),
        lambda: tf.matmul(x, y, transpose_b=True) if len(x.shape) > 2 else tf.sin(x),
        lambda: tf.nn.softmax(x, axis=1) + tf.nn.gelu(y) + tf.nn.leaky_relu(x, 0.3),
        lambda: tf.pad(x, [(0, 0)] * (len(x.shape) - 1) + [(1, 2)], constant_values=2),
        lambda: tf.gather(x, [0, 0], axis=1),
        lambda: tf.cumsum(tf.reverse(x, [1]), axis=-1) + tf.roll(y, 1, axis=1),
        lambda: tf.reshape(x, [tf.shape(x)[0], -1, x.shape[-1]]),
        lambda: tf.math.l2_normalize(x + 3, -1) * tf.reduce_logsumexp(y, -1, keepdims=True),
        lambda: tf.cast(tf.maximum(x, 0.5) > 0.6, tf.float32) + tf.ones_like(y),
        lambda: backend.batch_dot(x, y, 1),
        lambda: backend.hard_sigmoid(x) + keras.activations.relu(y, 0.1, 0.8),
    ]


@recipe(2, 5, weight=2)
def operations(draw: Draw, x: Any) -> Any:
    y = draw.partner(x)
    operators = [
        lambda: 1 - x * y / 2 + (-x) ** 2,
        lambda: x[:, ::-1],
        lambda: x[..., None][:, 1:],
        lambda: x[:, -1],
    ]
    return draw.one(*operators, *(keras_ops if KERAS_3 else tensorflow_ops)(x, y))()
