"""Small models of the kinds that Keras's tutorials build, each with code of its own.

They use keras.ops, so they run on any back end of Keras 3.
"""

import keras
import numpy as np
from keras import layers, ops

EXAMPLES = {}


def example(*calls):
    """Register a function that builds a model. Each of `calls` makes inputs from a generator."""

    def register(build):
        EXAMPLES[build.__name__] = (build, calls)
        return build

    return register


def ids(*shape):
    def make(random):
        x = random.integers(1, 40, shape).astype("int32")
        x[0, -2:] = 0
        return x

    return make


def reals(*shape):
    return lambda random: random.normal(size=shape).astype("float32")


def several(*makers):
    return lambda random: [make(random) for make in makers]


class TransformerBlock(layers.Layer):
    def __init__(self, width, heads, **options):
        super().__init__(**options)
        self.supports_masking = True
        self.attention = layers.MultiHeadAttention(heads, width // heads)
        self.hidden = keras.Sequential([layers.Dense(4 * width, "relu"), layers.Dense(width)])
        self.norms = [layers.LayerNormalization(), layers.LayerNormalization()]
        self.dropout = layers.Dropout(0.1)

    def call(self, x, training=None):
        x = self.norms[0](x + self.dropout(self.attention(x, x), training=training))
        return self.norms[1](x + self.hidden(x))


class TokensAndPositions(layers.Layer):
    def __init__(self, width, masks=False, **options):
        super().__init__(**options)
        self.masks = masks
        self.tokens = layers.Embedding(40, width)
        self.positions = layers.Embedding(64, width)

    def call(self, x):
        return self.tokens(x) + self.positions(ops.arange(0, ops.shape(x)[-1]))

    def compute_mask(self, x, mask=None):
        return ops.not_equal(x, 0) if self.masks else None


@example(ids(1, 9), ids(4, 31))
def text_transformer():
    x = keras.Input((None,), dtype="int32")
    y = TransformerBlock(16, 2)(TokensAndPositions(16)(x))
    return keras.Model(x, layers.Dense(2, "softmax")(layers.GlobalAveragePooling1D()(y)))


class Decoder(layers.Layer):
    def __init__(self, width, **options):
        super().__init__(**options)
        self.supports_masking = True
        self.own = layers.MultiHeadAttention(2, width)
        self.cross = layers.MultiHeadAttention(2, width)
        self.norm = layers.LayerNormalization()

    def call(self, inputs, mask=None):
        x, memory = inputs
        steps = ops.arange(ops.shape(x)[1])
        causal = ops.cast(steps[:, None] >= steps, "int32")
        causal = ops.tile(causal[None], [ops.shape(x)[0], 1, 1])
        x = self.norm(x + self.own(x, x, attention_mask=causal))
        return x + self.cross(x, memory, value_mask=mask[1] if mask else None)

    def compute_mask(self, inputs, mask=None):
        return None


@example(several(ids(2, 9), ids(2, 4)), several(ids(5, 6), ids(5, 20)))
def translator():
    source, target = (keras.Input((None,), dtype="int32") for _ in range(2))
    memory = TransformerBlock(16, 2)(TokensAndPositions(16, True)(source))
    y = Decoder(16)([TokensAndPositions(16, True)(target), memory])
    return keras.Model([source, target], layers.Dense(40, "softmax")(y))


class Patches(layers.Layer):
    def call(self, images):
        patches = ops.image.extract_patches(images, 4)
        rows, height, width, _ = ops.shape(images)
        return ops.reshape(patches, (rows, (height // 4) * (width // 4), 48))


class ClassToken(layers.Layer):
    def build(self, shape):
        self.token = self.add_weight((1, 1, shape[-1]))
        self.positions = self.add_weight((shape[1] + 1, shape[-1]))

    def call(self, x):
        token = ops.broadcast_to(self.token, (ops.shape(x)[0], 1, x.shape[-1]))
        return ops.concatenate([token, x], 1) + self.positions


@example(reals(1, 12, 12, 3), reals(5, 12, 12, 3))
def vision_transformer():
    x = keras.Input((12, 12, 3))
    y = ClassToken()(layers.Dense(16)(Patches()(layers.RandomFlip()(x))))
    return keras.Model(x, layers.Dense(5)(TransformerBlock(16, 4)(y)[:, 0]))


class WindowAttention(layers.Layer):
    def build(self, shape):
        self.qkv = layers.Dense(24)
        self.table = self.add_weight((9, 2))
        places = np.stack(np.meshgrid(range(2), range(2), indexing="ij")).reshape(2, -1)
        offsets = places[:, :, None] - places[:, None] + 1
        self.index = 3 * offsets[0] + offsets[1]
        self.qkv.build((None, 4, 8))

    def call(self, x):
        windows = ops.reshape(ops.roll(x, [-1, -1], [1, 2]), (-1, 2, 2, 2, 2, 8))
        windows = ops.reshape(ops.transpose(windows, (0, 1, 3, 2, 4, 5)), (-1, 4, 8))
        q, k, v = ops.unstack(
            ops.transpose(ops.reshape(self.qkv(windows), (-1, 4, 3, 2, 4)), (2, 0, 3, 1, 4)), 3
        )
        bias = ops.transpose(ops.take(self.table, self.index, 0), (2, 0, 1))
        weights = ops.softmax(q * 0.5 @ ops.swapaxes(k, -1, -2) + bias)
        return ops.reshape(ops.transpose(weights @ v, (0, 2, 1, 3)), (-1, 4, 4, 8))


@example(reals(1, 4, 4, 8), reals(3, 4, 4, 8))
def shifted_windows():
    return keras.Sequential([keras.Input((4, 4, 8)), WindowAttention(), layers.Flatten()])


class Fourier(layers.Layer):
    def call(self, x):
        return x + ops.fft2((x, ops.zeros_like(x)))[0]


@example(ids(2, 7), ids(3, 16))
def fnet():
    inner = [TokensAndPositions(8), Fourier(), layers.LayerNormalization()]
    return keras.Sequential([keras.Input((None,), dtype="int32"), *inner])


class SpatialGate(layers.Layer):
    def build(self, shape):
        self.across = layers.Dense(shape[1])
        self.across.build((None, None, shape[1]))

    def call(self, x):
        u, v = ops.split(ops.gelu(x), 2, 2)
        return u * ops.transpose(self.across(ops.transpose(v, (0, 2, 1))), (0, 2, 1))


@example(reals(1, 6, 8), reals(4, 6, 8))
def gated_mlp():
    return keras.Sequential([keras.Input((6, 8)), layers.Dense(16), SpatialGate()])


class Distance(layers.Layer):
    def call(self, a, b):
        return ops.abs(a - b)


@example(
    several(reals(1, 9, 9, 1), reals(1, 9, 9, 1)), several(reals(6, 9, 9, 1), reals(6, 9, 9, 1))
)
def siamese():
    tower = keras.Sequential([layers.Conv2D(4, 3), layers.BatchNormalization(), layers.Flatten()])
    a, b = keras.Input((9, 9, 1)), keras.Input((9, 9, 1))
    return keras.Model([a, b], layers.Dense(1, "sigmoid")(Distance()(tower(a), tower(b))))


def dueling_head(streams):
    value, advantage = streams
    return value + advantage - ops.mean(advantage, 1, keepdims=True)


@example(reals(1, 4), reals(32, 4))
def dueling_dqn():
    x = keras.Input((4,))
    hidden = layers.Dense(16, "relu")(x)
    streams = [layers.Dense(1)(hidden), layers.Dense(3)(hidden)]
    return keras.Model(x, layers.Lambda(dueling_head)(streams))


class Quantizer(layers.Layer):
    def build(self, shape):
        self.codes = self.add_weight((shape[-1], 7), "random_normal")

    def call(self, x):
        flat = ops.reshape(x, (-1, x.shape[-1]))
        distances = ops.sum(self.codes**2, 0) - 2 * flat @ self.codes
        chosen = ops.one_hot(ops.argmin(distances, 1), 7) @ ops.transpose(self.codes)
        chosen = ops.reshape(chosen, ops.shape(x))
        self.add_loss(ops.mean((chosen - x) ** 2))
        return x + ops.stop_gradient(chosen - x)


@example(reals(1, 8, 8, 1), reals(2, 14, 10, 1))
def vq_vae():
    inner = [layers.Conv2D(4, 3, 2, "same"), Quantizer(), layers.Conv2DTranspose(1, 3, 2, "same")]
    return keras.Sequential([keras.Input((None, None, 1)), *inner])


@keras.saving.register_keras_serializable("examples")
class MinimalCell(layers.Layer):
    def __init__(self, units, **options):
        super().__init__(**options)
        self.state_size, self.output_size = [units, units], units

    def build(self, shape):
        self.kernel = self.add_weight((shape[-1], self.output_size))
        self.gate = layers.Dense(self.output_size, "sigmoid")
        self.gate.build((None, self.output_size))

    def call(self, x, states):
        gate = self.gate(states[0])
        h = gate * states[0] + (1 - gate) * ops.tanh(x @ self.kernel)
        return h + states[1], [h, 0.5 * (h + states[1])]


@example(ids(1, 6), ids(4, 17))
def custom_cell():
    both = layers.Bidirectional(layers.RNN(MinimalCell(5), return_sequences=True))
    inner = [layers.Embedding(40, 6, mask_zero=True), both, layers.RNN(MinimalCell(3))]
    return keras.Sequential([keras.Input((None,), dtype="int32"), *inner])


class AttentionPool(layers.Layer):
    def build(self, shape):
        self.query = self.add_weight((shape[-1], 1))

    def call(self, x, mask=None):
        scores = ops.where(mask[..., None], ops.tanh(x) @ self.query, -1e9)
        return ops.sum(ops.softmax(scores, 1) * x, 1)

    def compute_mask(self, x, mask=None):
        return None


class MaskedSteps(layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.words = layers.Embedding(40, 8)
        self.both = layers.Bidirectional(layers.LSTM(8, return_sequences=True))
        self.pool = AttentionPool()

    def call(self, x):
        return self.pool(self.both(self.words(x), mask=x != 0), mask=x != 0)


@example(ids(1, 6), ids(4, 17))
def bilstm_with_attention():
    return keras.Sequential([keras.Input((None,), dtype="int32"), MaskedSteps(), layers.Dense(1)])


def snake(x):
    return x + ops.square(ops.sin(x))


@example(reals(1, 9, 2), reals(3, 20, 2))
def custom_activations():
    inner = [layers.Conv1D(4, 3, activation=snake), layers.GRU(3, snake), layers.Dense(2, snake)]
    return keras.Sequential([keras.Input((None, 2)), *inner])


class Antirectifier(layers.Layer):
    def call(self, x):
        x = x - ops.mean(x, -1, keepdims=True)
        return ops.concatenate([ops.relu(x), ops.relu(-x)], -1)


@example(reals(1, 3, 5), reals(2, 3, 5))
def time_distributed():
    return keras.Sequential([keras.Input((3, 5)), layers.TimeDistributed(Antirectifier())])


class Capsules(layers.Layer):
    def build(self, shape):
        self.poses = self.add_weight((3, shape[1], 4, shape[2]))

    def call(self, x):
        votes = ops.einsum("bni,cnoi->bcno", x, self.poses)
        agreement = ops.zeros((ops.shape(x)[0], 3, x.shape[1]))
        for _ in range(3):
            sums = ops.einsum("bcn,bcno->bco", ops.softmax(agreement, 1), votes)
            norms = ops.sum(sums**2, -1, keepdims=True)
            y = sums * ops.sqrt(norms) / (1 + norms)
            agreement += ops.einsum("bco,bcno->bcn", y, votes)
        return y


@example(reals(1, 6, 2), reals(4, 6, 2))
def capsules():
    return keras.Sequential([keras.Input((6, 2)), Capsules()])


class Sinusoids(layers.Layer):
    def call(self, time):
        angles = time * ops.exp(ops.linspace(0.0, 3.0, 4))
        return ops.concatenate([ops.sin(angles), ops.cos(angles)], -1)


@example(several(reals(1, 4, 4, 3), reals(1, 1)), several(reals(3, 8, 6, 3), reals(3, 1)))
def diffusion_unet():
    image, time = keras.Input((None, None, 3)), keras.Input((1,))
    x = layers.Conv2D(8, 3, padding="same")(image) + layers.Reshape((1, 1, 8))(Sinusoids()(time))
    x = layers.GroupNormalization(2)(layers.Activation("swish")(x))
    return keras.Model([image, time], layers.Conv2D(3, 1)(x))


class GraphConvolution(layers.Layer):
    def build(self, shapes):
        self.kernel = self.add_weight((shapes[0][-1], 6))

    def call(self, inputs):
        features, edges = inputs
        edges = ops.abs(edges) + ops.eye(ops.shape(edges)[1])
        return ops.relu(edges / ops.sum(edges, -1, keepdims=True) @ features @ self.kernel)


@example(several(reals(1, 5, 3), reals(1, 5, 5)), several(reals(2, 9, 3), reals(2, 9, 9)))
def graph_network():
    inputs = [keras.Input((None, 3)), keras.Input((None, None))]
    return keras.Model(inputs, layers.GlobalMaxPooling1D()(GraphConvolution()(inputs)))


class Experts(layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.router = layers.Dense(4, "softmax")
        self.experts = [layers.Dense(3, "tanh") for _ in range(4)]

    def call(self, x):
        shares, chosen = ops.top_k(self.router(x), 2)
        weights = ops.sum(ops.one_hot(chosen, 4) * shares[..., None], -2)
        return ops.einsum("bte,btef->btf", weights, ops.stack([f(x) for f in self.experts], 2))


@example(reals(1, 4, 6), reals(3, 9, 6))
def mixture_of_experts():
    return keras.Sequential([keras.Input((None, 6)), Experts()])


class Standardized(layers.Conv2D):
    def call(self, x):
        kernel = ops.convert_to_tensor(self.kernel)
        mean, variance = ops.moments(kernel, [0, 1, 2], keepdims=True)
        return self.convolution_op(x, (kernel - mean) * ops.rsqrt(variance + 1e-5)) + self.bias


@example(reals(1, 7, 7, 2), reals(2, 10, 12, 2))
def weight_standardization():
    return keras.Sequential(
        [keras.Input((None, None, 2)), Standardized(3, 3), layers.MaxPooling2D()]
    )


class Residual(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.convolutions = [layers.Conv2D(4, 3, padding="same") for _ in range(2)]
        self.norm = layers.BatchNormalization()
        self.head = layers.Dense(3)

    def call(self, x, training=False):
        x = self.convolutions[0](x)
        x = ops.relu(x + self.norm(self.convolutions[1](x), training=training))
        features = ops.mean(x, (1, 2))
        return {"logits": self.head(features), "features": features}


@example(reals(2, 8, 8, 3), reals(5, 11, 6, 3))
def subclassed_resnet():
    return Residual()


class Generator(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.words = layers.Embedding(40, 8)
        self.gru = layers.GRU(12, return_sequences=True)
        self.head = layers.Dense(40)

    def call(self, x):
        y = self.gru(self.words(x))
        return self.head(y), y[:, -1]


@example(ids(2, 8), ids(1, 25))
def subclassed_generator():
    return Generator()


OBJECTS = {
    name: x for name, x in list(globals().items()) if getattr(x, "__module__", "") == __name__
}
