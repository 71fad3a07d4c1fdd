import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from api_models import ARRAYS, ROOT, assert_close, case

import vivace


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


FORMS = {
    "array": lambda x: x,
    "float64": lambda x: x.astype(np.float64),
    "long double": lambda x: x.astype(np.longdouble),
    "big-endian": lambda x: x.astype(">f4"),
    "objects": lambda x: x.astype(object),
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "matrix subclass": np.ma.array,
    "lists": lambda x: x.tolist(),
    "list of rows": list,
    "list of inputs": lambda x: [x],
    "dict": lambda x: {"features": x},
    "pandas": pd.DataFrame,
    "dlpack": OnlyDLPack,
    "extra axis": lambda x: x[..., None],
}


@pytest.mark.parametrize("form", FORMS)
def test_predict_takes_any_form_of_array(form):
    model, x, y = case("mlp")
    assert_close(model.predict(FORMS[form](x)), y)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", ["mlp", "text"])
def test_every_way_to_call_agrees_with_keras(name, optimize):
    model, x, y = case(name, optimize=optimize)
    assert_close(model(x), y)
    assert_close(model(x, training=False), y)
    assert_close(model.predict_on_batch(x), y)
    assert_close(model.predict(x=x, batch_size=4, verbose=0), y)
    assert_close(model.predict([x[0]]), y[:1])
    assert_close(model.run([x])[model.outputs[0].name], y)
    assert_close(model.session().run({model.inputs[0].name: x})[model.outputs[0].name], y)


def test_several_inputs_go_by_place_name_or_column():
    model, age, y = case("tabular")
    city = ARRAYS["tabular.x1"]
    table = pd.DataFrame({"id": list("abcdef"), "city": city, "age": age[:, 0]})
    for x in ([age, city], (age.tolist(), city), {"city": city, "age": age}, table):
        result = model.predict(x)
        assert set(result) == {"score", "features"}
        assert_close(result["score"], y)


def test_results_are_new_arrays():
    model, x, y = case("mlp")
    first = model.predict(x)
    model.predict(-x)
    assert_close(first, y)
    assert first.flags.writeable


@pytest.mark.parametrize("name", ["mlp", "text"])
def test_an_empty_batch_gives_an_empty_result(name):
    model, x, y = case(name)
    assert_close(model.predict(x[:0]), y[:0])
    assert_close(model.predict([]), y[:0])


def test_nan_spoils_its_own_row_alone():
    model, x, y = case("mlp")
    x[2, 1] = np.nan
    expected = y.copy()
    expected[2] = np.nan
    assert_close(model.predict(x), expected)


@pytest.mark.parametrize("name", ["mlp", "text"])
def test_a_large_batch_gives_each_row_its_answer(name):
    model, x, y = case(name)
    assert_close(model.predict(np.tile(x, (2001, 1))), np.tile(y, (2001, 1)))


def test_a_signal_stops_a_large_batch():
    def stop(*_):
        raise KeyboardInterrupt

    model = vivace.load(ROOT / "examples" / "language" / "language.h5", threads=1)
    x = np.ones((400_000, 100), np.int16)
    x[-1] = 256  # An error, if the call were to get that far.
    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.predict(x)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert model.predict(x[:1]).shape == (1, 11)


@pytest.mark.parametrize(
    ("name", "x", "message"),
    [
        ("mlp", np.zeros((2, 4)), r'"features" has shape \(2, 4\), but .* takes \(batch, 3\)'),
        ("mlp", np.zeros((9000, 4)), r"has shape \(9000, 4\)"),
        ("mlp", np.zeros(3), "add a batch axis"),
        ("mlp", [["a", "b", "c"]], '"features" holds <U1'),
        ("mlp", np.zeros((1, 3), complex), '"features" holds complex128'),
        ("mlp", [[1, None, 3]], "holds None"),
        ("mlp", None, '"features"'),
        ("mlp", [[1, 2, 3], [1]], "rows differ in length"),
        ("mlp", {"feature": np.zeros((1, 3))}, 'no input "feature".* takes "features"'),
        ("mlp", vivace.Ragged([1, 2, 3], [0, 3]), "is ragged"),
        ("text", np.zeros((1, 3)), r"pad_sequences\(rows, maxlen=4\)"),
        ("text", [[1, 2, 20, 3]], '"tokens".*words.*index 20 is out of range.* 0 to 19'),
        ("text", [[1, 2, -21, 3]], '"tokens".*index -21 is out of range'),
        ("tabular", np.zeros((1, 1)), 'takes 2: "age", "city"'),
        ("tabular", [np.zeros((2, 1)), np.zeros(3, int)], "as many rows"),
        ("tabular", [[[1.0]], [2**32 + 1]], 'index 4294967297 of input "city"'),
        ("tabular", [[[1.0]], [np.nan]], 'index nan of input "city"'),
    ],
)
def test_an_input_that_does_not_fit_is_named(name, x, message):
    with pytest.raises(vivace.InputError, match=f"{name}.keras: .*{message}") as caught:
        case(name)[0].predict(x)
    assert isinstance(caught.value, ValueError)


def test_wrong_options_are_refused():
    model, x, _ = case("mlp")
    with pytest.raises(vivace.UnsupportedError, match="training"):
        model(x, training=True)
    with pytest.raises(vivace.InputError, match="batch_size is 0"):
        model.predict(x, batch_size=0)
    with pytest.raises(vivace.InputError, match='no signature "other"'):
        model.run([x], signature="other")
    with pytest.raises(TypeError, match="'steps'"):
        model.predict(x, steps=1)


def test_state_carries_over_in_each_stream_apart():
    model, x, y = case("stateful")
    session = model.session()
    assert_close(model.predict(x[:2]), y[:2])
    assert_close(session.predict(x), y)
    assert_close(model.predict(x[2:]), y[2:])
    model.reset_states()
    assert_close(model.predict(x[:1]), y[:1])


def test_threads_share_a_model():
    model, x, y = case("text")
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda i: model.predict(np.tile(x, (i, 1))), range(200))
        for i, result in enumerate(results):
            assert_close(result, np.tile(y, (i, 1)))


def test_threads_take_turns_at_a_model_with_state():
    model, x, _ = case("stateful")
    threads = [threading.Thread(target=model.predict, args=(x[[0] * 2],)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_close(model.predict(x[:1]), model.session().predict(x[[0] * 9])[-1:])


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    "bad",
    [4294967297, -4294967297, 16777217, 2**63 - 1, np.float32(2**32), 1e30, np.nan, np.inf, 20],
)
def test_a_bad_id_for_a_float_input_is_quoted_as_it_was_passed(bad, optimize):
    model, x, _ = case("text", optimize=optimize)
    x = x.astype(np.asarray(bad).dtype)
    x[1, 2] = bad
    shown = int(bad) if isinstance(bad, np.float32) else bad
    with pytest.raises(vivace.InputError, match=re.escape(f"index {shown} ") + ".*from 0 to 19"):
        model.predict(x)
