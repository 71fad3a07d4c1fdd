import copy
import os
import pickle
import shutil
import sys

import numpy as np
import pytest
from api_models import FOLDER, ROOT, assert_close, case

import vivace

sys.path.insert(0, str(ROOT / "examples"))
from custom_layers import CUSTOM_LAYERS


def test_a_model_describes_itself(capsys):
    model = case("tabular")[0]
    described = [(spec.name, spec.dtype, spec.shape, spec.ragged) for spec in model.inputs]
    assert described == [("age", np.float32, (None, 1), False), ("city", np.int32, (None,), False)]
    assert list(model.signatures) == ["serving_default"]
    text = model.summary()
    assert "Embedding" in text
    assert text.split()[-2:] == ["Total", "24"]
    assert capsys.readouterr().out == text + "\n"


def test_the_format_is_told_from_the_content(tmp_path):
    _, x, y = case("mlp")
    path = shutil.copy(FOLDER / "mlp.keras", tmp_path / "modèle.h5")
    data = path.read_bytes()
    for source in (path, str(path), data, bytearray(data), memoryview(data)):
        assert_close(vivace.load(source).predict(x), y)
    assert_close(vivace.load(path, mmap=True).predict(x), y)


def test_what_is_not_a_model_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.h5"):
        vivace.load(tmp_path / "absent.h5")
    for data in (b"", b"hello", (FOLDER / "mlp.keras").read_bytes()[:-100]):
        (tmp_path / "bad.keras").write_bytes(data)
        with pytest.raises(vivace.FormatError, match=r"bad\.keras"):
            vivace.load(tmp_path / "bad.keras")


def test_a_model_outlives_its_file(tmp_path):
    _, x, y = case("text")
    path = shutil.copy(FOLDER / "text.keras", tmp_path / "model.keras")
    model = vivace.load(path)
    path.write_bytes(b"")
    assert_close(model.predict(x), y)
    assert_close(pickle.loads(pickle.dumps(model)).predict(x), y)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_after_a_threaded_call_answers():
    model = vivace.load(ROOT / "examples" / "language" / "language.h5", threads=2)
    x = np.random.default_rng(0).integers(1, 256, (256, 40))
    y = model.predict(x)
    child = os.fork()
    if child == 0:
        os._exit(0 if np.array_equal(model.predict(x), y) else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_new_weights_reach_a_folded_batch_normalization():
    model, x, _ = case("mlp")
    session = model.session()
    session.predict(x)
    weights = [np.abs(w[::-1]).astype(np.float64) for w in model.get_weights()]
    model.set_weights(weights)
    kernel, bias, gamma, beta, mean, variance, last_kernel, last_bias = weights
    hidden = (x @ kernel + bias - mean) / np.sqrt(variance + 1e-3) * gamma + beta
    expected = (np.maximum(hidden, 0) @ last_kernel + last_bias).astype(np.float32)
    for runner in (model, session, copy.deepcopy(model)):
        assert_close(runner.predict(x), expected)


def test_weights_that_do_not_fit_change_nothing():
    model, x, y = case("mlp")
    zeros = [np.zeros_like(w) for w in model.get_weights()]
    with pytest.raises(vivace.InputError, match="7 weights were given, but the model has 8"):
        model.set_weights(zeros[1:])
    with pytest.raises(vivace.InputError, match=r"weight 7 is float64 of shape \(1,\)"):
        model.set_weights([*zeros[:-1], [0.0]])
    assert_close(model.predict(x), y)


def test_a_pickle_of_the_first_version_still_opens():
    _, x, y = case("mlp")
    assert_close(pickle.loads((FOLDER / "mlp-version-1.pickle").read_bytes()).predict(x), y)


def test_custom_layers_are_named_until_they_are_given():
    with pytest.raises(vivace.UnsupportedError, match="custom_layers") as caught:
        case("custom")
    assert all(name in str(caught.value) for name in CUSTOM_LAYERS)
    model, x, y = case("custom", custom_layers=CUSTOM_LAYERS)
    assert_close(model.predict(x), y)
    assert_close(pickle.loads(pickle.dumps(model)).predict(x), y)


@pytest.mark.parametrize(
    ("layer", "error", "message"),
    [
        (lambda c, w, x: x[0] @ w[0][1:], vivace.InputError, "attention1d.*cannot be multiplied"),
        (lambda c, w, x: w["missing"], vivace.InputError, "0 weights are named 'missing'"),
        (lambda c, w, x: vivace.ops.nonsense(x), vivace.UnsupportedError, "no 'nonsense'"),
        (lambda c, w, x: None, vivace.InputError, "returned None"),
        (lambda c, w, x: x[0] if x[0] > 0 else 0, TypeError, "ops.where"),
        (lambda c, w, x: 1 / 0, ZeroDivisionError, "division"),
        (dict, vivace.InputError, "must be a function"),
    ],
)
def test_a_faulty_custom_layer_raises(layer, error, message):
    with pytest.raises(error, match=message):
        case("custom", custom_layers={**CUSTOM_LAYERS, "Attention1D": layer})


def test_a_tensor_kept_after_loading_is_refused():
    kept = []

    def layer(config, weights, inputs):
        kept.extend(inputs)
        return CUSTOM_LAYERS["Attention1D"](config, weights, inputs)

    case("custom", custom_layers={**CUSTOM_LAYERS, "Attention1D": layer})
    with pytest.raises(vivace.Error, match="outside the call"):
        _ = kept[0].shape
    with pytest.raises(vivace.Error, match="only inside"):
        _ = kept[0] + 1


def test_a_live_keras_model_needs_no_file():
    keras = pytest.importorskip("keras")
    stack = [keras.layers.GRU(3), keras.layers.BatchNormalization(), keras.layers.Dense(2)]
    live = keras.Sequential([keras.Input((4, 2)), *stack])
    model = vivace.from_keras(live)
    x = np.random.default_rng(0).normal(size=(5, 4, 2))
    assert_close(model.predict(x), live.predict(x, verbose=0))
    live.set_weights([np.abs(w) + 0.1 for w in live.get_weights()])
    model.set_weights(live.get_weights())
    assert_close(model.predict(x), live.predict(x, verbose=0))


def test_a_live_keras_model_brings_its_lora_factors():
    keras = pytest.importorskip("keras")
    ids = keras.Input((3,), dtype="int32")
    words, attention = keras.layers.Embedding(9, 4), keras.layers.MultiHeadAttention(2, 2)
    head = keras.layers.Dense(2)
    x = words(ids)
    live = keras.Model(ids, head(attention(x, x)))
    for layer in (words, attention.query_dense, attention.value_dense, head):
        layer.enable_lora(2, lora_alpha=5)
    model = vivace.from_keras(live)
    rng = np.random.default_rng(0)
    live.set_weights([rng.uniform(-0.5, 0.5, w.shape) for w in live.get_weights()])
    model.set_weights(live.get_weights())
    x = np.array([[1, 8, 3]])
    for each in (model, vivace.from_keras(live), vivace.load(model.serialize())):
        assert_close(each.predict(x), live.predict(x, verbose=0))


def test_a_live_keras_model_brings_what_it_adapted():
    keras = pytest.importorskip("keras")
    texts = np.array([["the cat"], ["the dog the"], ["a new bird"]], object)
    words = keras.layers.TextVectorization(output_mode="tf_idf")
    words.adapt(texts[:2])
    live = keras.Sequential([keras.Input((1,), dtype="string"), words])
    assert_close(vivace.from_keras(live).predict(texts), np.array(words(texts)))
