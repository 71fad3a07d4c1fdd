"""What tracing refuses, and what it must leave alone. For Keras 3, on any back end."""

import base64
import json
import marshal
import os
import pickle
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest
from agreement import assert_same, assert_same_distribution
from keras import layers, ops

import vivace

X = np.random.default_rng(0).normal(size=(5, 4)).astype("float32")


def around(*inner, shape=(4,)):
    x = y = keras.Input(shape)
    for layer in inner:
        y = layer(y)
    return keras.Model(x, y)


class Plain(layers.Layer):
    def compute_output_shape(self, shape):
        return shape

    def call(self, x):
        return 2 * x


class Branching(Plain):
    def call(self, x):
        return x if ops.sum(x) > 0 else -x


class Converting(Plain):
    def call(self, x):
        return x * float(ops.convert_to_numpy(ops.max(x)))


class Counting(Plain):
    calls = 0

    def call(self, x):
        self.calls += 1
        return x if self.calls < 1000 else -x


class Remembering(Plain):
    last = 0

    def call(self, x):
        y, self.last = x + self.last, ops.mean(x)
        return y


class Accumulating(Plain):
    def build(self, shape):
        self.total = self.add_weight((), "zeros", trainable=False)

    def call(self, x):
        self.total.assign(self.total + ops.mean(x))
        return x + self.total


class Drawing(Plain):
    def call(self, x):
        return x + np.float32(np.random.normal())


class SingleRow(Plain):
    def call(self, x):
        return -x if x.shape[0] == 2 else x


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Branching, "branches on"),
        (Converting, "cannot be traced"),
        (Counting, "keeps state in Python.*calls"),
        (Remembering, "differs from Keras"),
        (Accumulating, "keeps state.*variable"),
        (Drawing, "differs from Keras"),
        (SingleRow, "differs from Keras|branches on"),
    ],
)
def test_python_that_is_no_graph_is_refused(kind, cause):
    model = around(kind())
    before = model.get_weights()
    with pytest.raises(vivace.UnsupportedError, match=cause):
        vivace.from_keras(model)
    assert all(map(np.array_equal, model.get_weights(), before))


def test_the_live_model_is_left_as_it_was():
    class Noting(Plain):
        def build(self, shape):
            self.norm = layers.BatchNormalization()
            self.norm.build(shape)

        def call(self, x):
            self.seen = x
            return self.norm(x, training=True)

    model = around(Noting())
    before = model.get_weights()
    traced = vivace.from_keras(model)
    assert all(map(np.array_equal, model.get_weights(), before))
    assert ops.convert_to_numpy(model.layers[1].seen).shape[1] == 4
    assert_same(traced.predict(X), model.predict_on_batch(X))


def test_code_may_read_the_batch_size_from_shape():
    class Reshaping(Plain):
        def call(self, x):
            return ops.reshape(ops.flip(ops.reshape(x, (x.shape[0], 2, 2)), 1), (x.shape[0], 4))

    traced = vivace.from_keras(around(Reshaping()))
    assert traced(X).tolist() == X[:, [2, 3, 0, 1]].tolist()


def test_a_function_with_a_built_in_name_is_the_users(tmp_path):
    def gelu(x):
        return x * x

    model = around(layers.Activation(gelu))
    model.save(tmp_path / "model.keras")
    assert_same(vivace.from_keras(model).predict(X), X * X)
    assert_same(
        vivace.load(tmp_path / "model.keras", custom_objects={"gelu": gelu}).predict(X), X * X
    )


def test_an_example_says_what_a_subclassed_model_takes():
    class Two(keras.Model):
        def call(self, inputs):
            return ops.take(inputs["table"], inputs["ids"][0], 1)

    example = {"table": X, "ids": np.int32([[1, 0, 1]] * 5)}
    traced = vivace.from_keras(Two(), example)
    assert [(x.name, x.dtype) for x in traced.inputs] == [("ids", "int32"), ("table", "float32")]
    assert_same(traced.predict({"table": X[:1], "ids": [[3, 2]]}), X[:1, [3, 2]])
    with pytest.raises(vivace.UnsupportedError, match="not built"):
        vivace.from_keras(Two())


def test_a_stateful_layer_carries_over_from_zeros():
    model = keras.Sequential([keras.Input((2, 2), 5), Plain(), layers.LSTM(3, stateful=True)])
    traced = vivace.from_keras(model)
    for _ in range(2):
        assert_same(
            traced.predict(X.reshape(5, 2, 2)), ops.convert_to_numpy(model(X.reshape(5, 2, 2)))
        )


class Sampling(layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.seeds = keras.random.SeedGenerator(1337)

    def call(self, x):
        return x + ops.exp(0.5 * x) * keras.random.normal(ops.shape(x), seed=self.seeds)


def test_a_vae_samples_afresh_unless_it_is_given_a_seed():
    model = around(layers.Dense(3), Sampling())
    rows = np.tile(X[:1], (4000, 1))
    assert_same_distribution(
        vivace.from_keras(model, seed=1).predict(rows), model.predict_on_batch(rows)
    )
    a, b, c, d = (vivace.from_keras(model, seed=seed) for seed in (5, 5, None, None))
    assert_same(a(X), b(X))
    assert len({m(X).tobytes() for m in (a, c, c, d)}) == 4


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.Dropout(0.3),
        lambda: layers.SpatialDropout1D(0.4),
        lambda: layers.AlphaDropout(0.2),
        lambda: layers.GaussianDropout(0.2),
        lambda: layers.GaussianNoise(0.5),
        lambda: layers.LSTM(3, dropout=0.4),
        lambda: layers.LSTM(3, dropout=0.2, recurrent_dropout=0.5),
        lambda: layers.GRU(3, recurrent_dropout=0.5),
        lambda: layers.SimpleRNN(3, dropout=0.3, recurrent_dropout=0.3),
    ],
)
def test_noise_that_is_left_on_has_kerass_distribution(make):
    keras.utils.set_random_seed(0)
    x = keras.Input((5, 4))
    model = keras.Model(x, layers.Dense(2)(layers.Flatten()(make()(x, training=True))))
    rows = np.tile(X, (8000, 1, 1))
    assert_same_distribution(
        vivace.from_keras(model, seed=0).predict(rows), model.predict_on_batch(rows)
    )


def edited(tmp_path, model, edit):
    """Save a model, and change the config of its second layer."""
    model.save(tmp_path / "saved.keras")
    with (
        zipfile.ZipFile(tmp_path / "saved.keras") as saved,
        zipfile.ZipFile(tmp_path / "model.keras", "w") as copy,
    ):
        for name in saved.namelist():
            data = saved.read(name)
            if name == "config.json":
                config = json.loads(data)
                edit(config["config"]["layers"][1])
                data = json.dumps(config)
            copy.writestr(name, data)
    return tmp_path / "model.keras"


def test_a_files_lambda_is_translated_and_never_unmarshalled(tmp_path, monkeypatch):
    model = around(layers.Lambda(lambda x: x[:, :2] + 1, (2,)), Plain(), layers.Dense(2))
    model.save(tmp_path / "model.keras")
    function = json.loads(model.to_json())["config"]["layers"][1]["config"]["function"]
    code, loads = base64.b64decode(function["config"]["code"]), marshal.loads
    monkeypatch.setattr(
        marshal, "loads", lambda data: pytest.fail() if data == code else loads(data)
    )
    traced = vivace.load(tmp_path / "model.keras", custom_objects={"Plain": Plain})
    assert_same(pickle.loads(pickle.dumps(traced)).predict(X), model.predict_on_batch(X))


@pytest.mark.parametrize(
    "members",
    [
        {"module": "planted", "class_name": "Dense"},
        {"module": "keras.src.utils.file_utils", "class_name": "get_file"},
        {"module": "keras.layers", "class_name": "TorchModuleWrapper"},
        {"config": {"x": {"module": "planted", "class_name": "function", "config": "relu"}}},
        {"config": {"x": {"class_name": "__lambda__", "config": {"value": ["", None, None]}}}},
        {"config": {"x": {"class_name": "__typespec__", "spec_name": "print", "config": []}}},
    ],
)
def test_nothing_that_a_file_names_is_imported_or_called(members, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    path = edited(tmp_path, around(layers.Dense(2), Plain()), lambda entry: entry.update(members))
    with pytest.raises(vivace.UnsupportedError, match="was not passed as custom_objects"):
        vivace.load(path, custom_objects={"Plain": Plain})
    assert not (tmp_path / "planted.py.ran").exists()


def test_the_refusal_gives_the_line_to_type_and_that_works(tmp_path):
    around(Plain()).save(tmp_path / "model.keras")
    with pytest.raises(vivace.UnsupportedError, match=r"Plain(.|\n)*vivace export MODEL -o"):
        vivace.load(tmp_path / "model.keras")
    source = (
        "import keras\nclass Plain(keras.Layer):\n    def call(self, x):\n        return 2 * x\n"
    )
    (tmp_path / "layers.py").write_text(source + "assert __name__ != '__main__'\n")
    line = [
        "export",
        "model.keras",
        "-o",
        "model.vivace",
        "--python",
        sys.executable,
        "--import",
        "layers.py",
    ]
    subprocess.run([os.environ["VIVACE_PROGRAM"], *line], cwd=tmp_path, check=True)
    assert_same(vivace.load(tmp_path / "model.vivace").predict(X), 2 * X)


def test_a_feature_space_opens_by_itself(tmp_path):
    tf = pytest.importorskip("tensorflow")
    space = keras.utils.FeatureSpace
    features = {"a": "float_normalized", "b": space.float_discretized(3), "k": "string_categorical"}
    features |= {"i": space.integer_hashed(5), "f": "float", "j": "integer_categorical"}
    model = space(features, crosses=[("k", "i")], crossing_dim=4)
    table = {
        "a": X[:, 0],
        "b": X[:, 1],
        "f": X[:, 2],
        "k": [*"xyzxy"],
        "i": [1, 2, 3, 4, 5],
        "j": [4, 4, 5, 6, 9],
    }
    model.adapt(tf.data.Dataset.from_tensor_slices(table).take(3))
    model.save(tmp_path / "space.keras")
    expected = ops.convert_to_numpy(model({name: tf.constant(x) for name, x in table.items()}))
    assert_same(vivace.load(tmp_path / "space.keras").predict(table), expected)
