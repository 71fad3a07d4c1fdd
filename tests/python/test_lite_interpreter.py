"""What a program sees of an Interpreter. Each test runs on vivace's and, if installed, LiteRT's."""

from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[1] / "fixtures/tflite"
ROW = np.float32([[1, 1, 2]])
pytestmark = pytest.mark.filterwarnings("ignore:.*experimental_preserve_all_tensors")


@pytest.fixture(params=["vivace.lite", "ai_edge_litert.interpreter"])
def lite(request):
    return pytest.importorskip(request.param)


@pytest.fixture
def load(lite):
    def load(name, allocate=True, **options):
        interpreter = lite.Interpreter(str(FOLDER / f"{name}.tflite"), **options)
        if allocate:
            interpreter.allocate_tensors()
        return interpreter

    return load


def call(interpreter, *inputs):
    for spec, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(spec["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(spec["index"]) for spec in interpreter.get_output_details()]


def plain(value):
    """With arrays as their dtypes and elements, and dicts as lists, so that order counts."""
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.tolist()
    if isinstance(value, dict):
        return [(key, plain(item)) for key, item in value.items()]
    return [plain(item) for item in value] if isinstance(value, list) else value


def test_runs_from_a_path_or_from_bytes(lite):
    path = FOLDER / "dense.tflite"
    for source in {"model_path": path}, {"model_content": path.read_bytes(), "num_threads": 2}:
        interpreter = lite.Interpreter(**source)
        assert interpreter.allocate_tensors() is None
        assert plain(call(interpreter, ROW, np.float32(1))) == [
            ("float32", [[10.5, 2]]),
            ("float32", [[-10.5, -2]]),
        ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "must be specified"),
        ({"model_path": "a", "model_content": b"a"}, "Can't both provide"),
        ({"model_path": "absent.tflite"}, "Could not open 'absent.tflite'"),
        ({"model_content": b"this is not a model"}, "[Mm]odel"),
        ({"model_path": "a", "num_threads": 0}, "num_threads should >= 1"),
        ({"model_path": "a", "num_threads": 1.5}, "should be int"),
        ({"model_path": "a", "experimental_op_resolver_type": 7}, "Unrecognized"),
    ],
)
def test_wrong_arguments_are_value_errors(lite, arguments, message):
    with pytest.raises(ValueError, match=message):
        lite.Interpreter(**arguments)


def test_describes_an_input(load):
    assert plain(load("dense").get_input_details()[0]) == plain(
        {
            "name": "t0",
            "index": 0,
            "shape": np.int32([1, 3]),
            "shape_signature": np.int32([-1, 3]),
            "dtype": np.float32,
            "quantization": (0.0, 0),
            "quantization_parameters": {
                "scales": np.float32([]),
                "zero_points": np.int32([]),
                "quantized_dimension": 0,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }
    )


def test_describes_quantized_and_sparse_tensors(load):
    picture, result, weights, *_ = load("int8").get_tensor_details()
    assert (picture["dtype"], picture["quantization"]) == (np.int8, (np.float32(0.03), -9))
    assert result["shape"].tolist() == [1, 3, 4, 4]
    assert weights["quantization"] == (0.0, 0)
    assert len(weights["quantization_parameters"]["scales"]) == 4
    sparsity = load("sparse").get_tensor_details()[2]["sparsity_parameters"]
    assert plain(sparsity["traversal_order"]) == ("int32", [0, 1, 2])
    assert [level["format"] for level in sparsity["dim_metadata"]] == [0, 1, 0]


def test_lists_ops_and_reads_constants(load):
    interpreter = load("dense", allocate=False)
    ops = interpreter._get_ops_details()
    assert [op["op_name"] for op in ops] == ["FULLY_CONNECTED", "ADD", "NEG"]
    assert interpreter.get_tensor(ops[0]["inputs"][1]).tolist() == [[1, 2, 3], [4, 5, 6]]
    assert interpreter.num_subgraphs() == 1


def test_must_be_allocated_first(load):
    interpreter = load("dense", allocate=False)
    with pytest.raises(ValueError, match="Tensor is unallocated"):
        interpreter.set_tensor(0, ROW)
    with pytest.raises(ValueError, match=r"Tensor data is null. Run allocate_tensors\(\) first"):
        interpreter.get_tensor(0)
    with pytest.raises(RuntimeError, match="Invoke called on model that is not ready"):
        interpreter.invoke()


@pytest.mark.parametrize(
    ("index", "value", "message"),
    [
        (0, [[1.0, 2.0, 3.0]], "type FLOAT64 but expected type FLOAT32 for input 0, name: t0"),
        (0, "text", "type STRING but expected type FLOAT32"),
        (0, ROW[0], "Dimension mismatch. Got 1 but expected 2 for input 0."),
        (0, ROW[:, :2], "Dimension mismatch. Got 2 but expected 3 for dimension 1 of input 0."),
        (99, ROW, "Invalid tensor index 99 exceeds max tensor index"),
        (-1, ROW, "Invalid tensor index -1"),
    ],
)
def test_a_value_must_fit_exactly(load, index, value, message):
    with pytest.raises(ValueError, match=message):
        load("dense").set_tensor(index, value)


def test_takes_any_layout_and_gives_scalars(load):
    interpreter = load("dense")
    strided = np.float32([[1, 9, 1, 9, 2, 9]])[:, ::2]
    assert call(interpreter, strided, np.float32(0))[0].tolist() == [[9.5, 1]]
    assert type(interpreter.get_tensor(1)) is np.float32


def test_resizes_again_and_again(load):
    interpreter = load("dense")
    for rows in (3, 1, 5):
        interpreter.resize_tensor_input(0, [rows, 3], strict=True)
        with pytest.raises(RuntimeError, match="not ready"):
            interpreter.invoke()
        interpreter.allocate_tensors()
        assert interpreter.get_output_details()[0]["shape"].tolist() == [rows, 2]
        y, _ = call(interpreter, ROW.repeat(rows, 0), np.float32(0))
        assert y.tolist() == [[9.5, 1]] * rows


def test_refuses_a_wrong_resize(load):
    interpreter = load("dense")
    with pytest.raises(RuntimeError, match="only allows mutating unknown dimensions"):
        interpreter.resize_tensor_input(0, [1, 6], strict=True)
    with pytest.raises(ValueError, match="Shape should be 1D instead of 2"):
        interpreter.resize_tensor_input(0, [[1, 3]])
    interpreter.resize_tensor_input(0, [1, 4])
    with pytest.raises(RuntimeError):
        interpreter.allocate_tensors()


def test_a_view_writes_through_and_must_be_dropped(load):
    interpreter = load("dense")
    interpreter.set_tensor(1, np.float32(0))
    row = interpreter.tensor(0)
    row()[:] = ROW
    view = row()[0]
    for action in interpreter.invoke, interpreter.allocate_tensors:
        with pytest.raises(RuntimeError, match="at least 1 reference to internal data"):
            action()
    del view
    interpreter.invoke()
    assert interpreter.tensor(2)().tolist() == [[9.5, 1]]


def test_preserves_the_tensors_between_ops_on_request(load):
    interpreter = load("dense", experimental_preserve_all_tensors=True)
    call(interpreter, ROW, np.float32(1))
    hidden = interpreter._get_ops_details()[0]["outputs"][0]
    assert interpreter.get_tensor(hidden).tolist() == [[9.5, 1]]


def test_an_output_may_get_its_shape_from_the_data(load):
    interpreter = load("where")
    for flags, places in ([0, 1, 0, 1], [[1], [3]]), ([1, 0, 0, 0], [[0]]):
        assert plain(call(interpreter, np.array(flags, bool))) == [("int64", places)]
        assert interpreter.get_output_details()[0]["shape"].tolist() == [len(places), 1]


def test_strings_go_in_as_text_and_come_out_as_bytes(load):
    interpreter = load("strings")
    assert interpreter.get_input_details()[0]["dtype"] is np.bytes_
    picked = call(interpreter, np.array(["é", "no"]), np.int32([1, 0, 0]))
    assert plain(picked) == [("object", [b"no", "é".encode(), "é".encode()])]
    with pytest.raises(RuntimeError):
        call(interpreter, np.array([b"a", b"b"]), np.int32([0, 0, 2]))


def test_a_fused_lstm_keeps_its_state_until_reset(load):
    interpreter = load("lstm")
    sequence = np.ones((2, 5, 3), np.float32)
    first, second = call(interpreter, sequence), call(interpreter, sequence)
    assert plain(first) != plain(second)
    interpreter.reset_all_variables()
    assert plain(call(interpreter, sequence)) == plain(first)


def test_a_signature_runner_resizes_by_itself(load):
    interpreter = load("dense", allocate=False)
    names = {"inputs": ["x0", "x1"], "outputs": ["y0", "y1"]}
    assert interpreter.get_signature_list() == {"serving_default": names}
    run = interpreter.get_signature_runner()
    results = run(x1=ROW.repeat(2, 0), x0=np.float32(0))
    assert plain(results) == [
        ("y0", ("float32", [[-9.5, -1]] * 2)),
        ("y1", ("float32", [[9.5, 1]] * 2)),
    ]
    assert run.get_input_details()["x1"]["shape"].tolist() == [2, 3]
    with pytest.raises(ValueError, match="expected 2 vs provided 1"):
        run(x1=ROW)
    with pytest.raises(ValueError, match=r"Invalid Input name \(z\)"):
        run(x1=ROW, z=ROW)


def test_signatures_share_variables_across_a_resize(load):
    interpreter = load("variable", allocate=False)
    with pytest.raises(ValueError, match="model has 2 Signatures"):
        interpreter.get_signature_runner()
    with pytest.raises(ValueError, match="Invalid signature_key"):
        interpreter.get_signature_runner("other")
    add, scale = map(interpreter.get_signature_runner, ["add", "scale"])
    assert add(x0=np.float32([3, 4]))["y0"].tolist() == [4, 6]
    assert add(x0=np.float32([1]))["y0"].tolist() == [5, 7]
    assert scale.get_output_details().keys() == {"y0"}


def test_an_unknown_custom_op_fails_the_allocation(load):
    with pytest.raises(RuntimeError, match=r"Encountered unresolved custom op: Sharpen\."):
        load("unknown_ops")


def test_an_interpreter_with_custom_ops_runs_a_model(lite):
    interpreter = lite.InterpreterWithCustomOps([], model_path=str(FOLDER / "dense.tflite"))
    interpreter.allocate_tensors()
    assert call(interpreter, ROW, np.float32(1))[0].tolist() == [[10.5, 2]]
    assert interpreter._get_op_details(0)["index"] == 0
    with pytest.raises((ValueError, OSError)):
        lite.Delegate("libabsent.so")


def test_has_each_public_name_of_litert():
    theirs = pytest.importorskip("ai_edge_litert.interpreter")
    ours = pytest.importorskip("vivace.lite")
    for name, member in vars(theirs).items():
        if getattr(member, "__module__", None) == theirs.__name__ and not name.startswith("_"):
            assert hasattr(ours, name)
    interpreter = ours.Interpreter(str(FOLDER / "dense.tflite"))
    assert [
        x for x in vars(theirs.Interpreter) if x[0] != "_" and not hasattr(interpreter, x)
    ] == []
