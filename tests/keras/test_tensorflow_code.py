"""Code that is written with tf and K, under Keras 2 and 3."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from agreement import assert_same, assert_same_distribution, shaken

import vivace

tf = pytest.importorskip("tensorflow")
keras2 = pytest.importorskip("tf_keras")
K = keras2.backend
X = np.random.default_rng(0).normal(size=(3, 7, 4)).astype("float32")
LATENT = 2


@pytest.fixture(params=["tf_keras", "keras"])
def keras(request):
    module = pytest.importorskip(request.param)
    if module.backend.backend() != "tensorflow":
        pytest.skip("it needs the TensorFlow back end")
    module.utils.set_random_seed(0)
    return module


def assert_traces(model, inputs, objects, tmp_path, suffixes=("h5", "keras")):
    shaken(model, np.random.default_rng(0))
    models = [vivace.from_keras(model)]
    for suffix in suffixes:
        model.save(tmp_path / f"model.{suffix}")
        models.append(vivace.load(tmp_path / f"model.{suffix}", custom_objects=objects))
    for x in inputs:
        for traced in models:
            assert_same(traced.predict(x), model.predict_on_batch(x))
    return models[-1]


def test_attention_with_a_mask_after_a_bilstm(keras, tmp_path):
    class Attention(keras.layers.Layer):  # It has the name of a built-in layer.
        def build(self, shape):
            self.w = self.add_weight(name="w", shape=(shape[-1], 1))
            self.b = self.add_weight(name="b", shape=(1,), trainable=False)

        def call(self, x, mask=None):
            weights = tf.exp(tf.tanh(tf.tensordot(x, self.w, 1) + self.b))
            if mask is not None:
                weights *= tf.cast(mask, "float32")[..., None]
            return tf.reduce_sum(x * weights, 1) / tf.reduce_sum(weights, 1)

        def compute_mask(self, x, mask=None):
            return None

    layers = keras.layers
    both = layers.Bidirectional(layers.LSTM(6, return_sequences=True))
    model = keras.Sequential(
        [keras.Input((None,)), layers.Embedding(9, 4, mask_zero=True), both, Attention()]
    )
    inputs = [
        np.float32([[3, 1, 0, 0]]),
        np.float32([[1, 2, 3, 4, 5, 8, 7], [0, 0, 0, 0, 2, 2, 1]]),
    ]
    traced = assert_traces(model, inputs, {"Attention": Attention}, tmp_path)
    assert "Loop" not in traced.graph()


def test_a_custom_cell_and_a_loop_over_time(keras, tmp_path):
    class Cell(keras.layers.Layer):
        state_size = 3

        def build(self, shape):
            self.kernel = self.add_weight(name="kernel", shape=(shape[-1] + 3, 3))

        def call(self, x, states):
            h = tf.sin(tf.concat([x, states[0]], 1) @ self.kernel)
            return h, [h]

    class Decay(keras.layers.Layer):
        def call(self, x):
            total = tf.zeros_like(x[:, 0])
            for t in tf.range(tf.shape(x)[1]):
                total = 0.5 * total + x[:, t]
            return total

        def compute_output_shape(self, shape):
            return shape[0], shape[2]

    inner = [keras.layers.RNN(Cell(), return_sequences=True)]
    inner += [Decay()] if keras is keras2 else []  # Keras 3 itself runs no such loop.
    model = keras.Sequential([keras.Input((None, 4)), *inner])
    assert_traces(model, [X, X[:1, :2]], {"Cell": Cell, "Decay": Decay}, tmp_path)


def test_a_text_vectorization_with_its_own_standardize(keras, tmp_path):
    def strip_html(text):
        return tf.strings.regex_replace(tf.strings.lower(text), "<br />|[!,]", " ")

    words = keras.layers.TextVectorization(standardize=strip_html, output_sequence_length=5)
    words.adapt(["A fine film", "a dull<br />film!"])
    inner = [words, keras.layers.Embedding(9, 4), keras.layers.GlobalAveragePooling1D()]
    model = keras.Sequential([keras.Input((1,), dtype="string"), *inner])
    model.save(tmp_path / "model.keras")
    texts = [["DULL,<br />dull film"], ["unheard of, fine"]]
    for traced in (
        vivace.from_keras(model),
        vivace.load(tmp_path / "model.keras", custom_objects={"strip_html": strip_html}),
    ):
        assert_same(traced.predict(texts), model.predict_on_batch(tf.constant(texts)))


def test_ragged_inputs_and_outputs():
    class Doubled(keras2.layers.Layer):
        def call(self, x):
            return tf.concat([x, x], 1)

    x = keras2.Input((None,), dtype="int32", ragged=True)
    model = keras2.Model(x, Doubled()(x))
    assert vivace.from_keras(model).predict([[1, 2], [], [3]]).to_list() == [
        [1, 2, 1, 2],
        [],
        [3, 3],
    ]


def test_a_subclassed_model_of_keras_2_with_a_metric():
    class Net(keras2.Model):
        def __init__(self):
            super().__init__()
            self.gru = keras2.layers.GRU(3)

        def call(self, x):
            self.add_metric(K.mean(x), name="level")
            return K.l2_normalize(self.gru(x), -1)

    model = Net()
    model.predict(X, verbose=0)
    traced = vivace.from_keras(model)
    assert traced.inputs[0].shape == (None, None, 4)
    assert_same(traced.predict(X[:2, :3]), model.predict_on_batch(X[:2, :3]))


def sampling(moments):
    noise = K.random_normal((K.shape(moments[0])[0], LATENT))
    return moments[0] + K.exp(moments[1] / 2) * noise


@pytest.mark.parametrize("objects", [{"sampling": sampling}, {"LATENT": LATENT}])
def test_a_vae_that_samples_in_a_lambda(objects, tmp_path):
    x = keras2.Input((4,))
    model = keras2.Model(
        x, keras2.layers.Lambda(sampling)([keras2.layers.Dense(2)(x) for _ in range(2)])
    )
    model.save(tmp_path / "vae.h5")
    rows = np.tile(X[0, :1], (4000, 1))
    ours = vivace.load(tmp_path / "vae.h5", custom_objects=objects, seed=0).predict(rows)
    assert_same_distribution(ours, model.predict_on_batch(rows))


@pytest.mark.parametrize(
    "make",
    [
        lambda: keras2.layers.LSTM(3, dropout=0.5),
        lambda: keras2.layers.LSTM(3, "relu", dropout=0.5),
        lambda: keras2.layers.GRU(3, dropout=0.2, recurrent_dropout=0.5),
        lambda: keras2.layers.Dropout(0.5, (None, 1, None)),
    ],
)
def test_dropout_that_is_left_on_in_keras_2(make, tmp_path):
    keras2.utils.set_random_seed(0)
    x = keras2.Input((7, 4))
    model = keras2.Model(
        x, keras2.layers.Dense(2)(keras2.layers.Flatten()(make()(x, training=True)))
    )
    model.save(tmp_path / "model.h5")
    rows = np.tile(X[:1] + 1, (8000, 1, 1))
    assert_same_distribution(
        vivace.load(tmp_path / "model.h5", seed=0).predict(rows), model.predict_on_batch(rows)
    )


def test_verify_compares_the_distributions_of_a_random_model(tmp_path):
    keras = pytest.importorskip("keras")
    x = keras.Input((4,))
    keras.Model(x, keras.layers.Dense(3)(keras.layers.Dropout(0.3)(x, training=True))).save(
        tmp_path / "m.keras"
    )
    line = ["verify", tmp_path / "m.keras", "--python", sys.executable, "--json"]
    finding = json.loads(subprocess.check_output([os.environ["VIVACE_PROGRAM"], *line]))
    assert (finding["agrees"], finding["draws"]) == (True, 400)


def test_dense_features(tmp_path):
    column = tf.feature_column
    word = column.categorical_column_with_vocabulary_list("word", ["x", "y"], num_oov_buckets=2)
    known = column.categorical_column_with_vocabulary_list("word2", ["x", "y"])
    bucket = column.bucketized_column(column.numeric_column("pair", (2,)), [-0.5, 0.5])
    number = column.categorical_column_with_identity("id", 4, default_value=1)
    hashed = column.categorical_column_with_hash_bucket("code", 5, tf.int64)
    columns = [column.numeric_column("size"), bucket, column.indicator_column(word)]
    columns += [column.indicator_column(column.crossed_column([bucket, known, number], 11))]
    columns += [
        column.embedding_column(hashed, 3, "sqrtn"),
        column.embedding_column(known, 2, max_norm=0.3),
    ]
    columns += [column.embedding_column(column.weighted_categorical_column(number, "size2"), 2)]
    table = {
        "size": X[:, 0, :1],
        "size2": X[:, 1, :1],
        "pair": X[:, 2, :2],
        "id": np.int64([[0], [7], [3]]),
    }
    table |= {"word": np.array([["y"], ["other"], [""]]), "word2": np.array([["x"], ["z"], [""]])}
    table["code"] = np.int64([[12], [-1], [99]])
    inputs = {
        name: keras2.Input(x.shape[1:], name=name, dtype=tf.constant(x).dtype)
        for name, x in table.items()
    }
    inner = [keras2.layers.DenseFeatures(columns), keras2.layers.Dense(3)]
    for model in (keras2.Model(inputs, inner[1](inner[0](inputs))), keras2.Sequential(inner)):
        expected = model.predict_on_batch(table)
        model.save(tmp_path / "model.h5")
        assert_same(vivace.load(tmp_path / "model.h5").predict(table), expected)


def test_sparse_inputs(keras):
    sparse = pytest.importorskip("scipy.sparse")
    model = keras.Sequential([keras.Input((3000,), sparse=True), keras.layers.Dense(2)])
    matrix = sparse.random(2000, 3000, 0.002, "csr", "float32", 0)
    rows, columns = matrix.nonzero()
    tensor = tf.SparseTensor(np.stack([rows, columns], 1), matrix.data, matrix.shape)
    for x in (matrix, tensor, matrix.toarray()):
        assert_same(vivace.from_keras(model).predict(x), model.predict_on_batch(tensor))
