"""VIVACE_TENSORFLOW_PYTHON names a Python with Keras 3, for the tests that need the real thing."""

import os
import sys

import numpy as np
import pytest
from program import API, ARRAYS, FIXTURES, answer, call, failure, write

import vivace

TENSORFLOW = os.environ.get("VIVACE_TENSORFLOW_PYTHON")

# A Keras that computes text.keras's embedding in NumPy, and then goes wrong.
MOCK_KERAS = """
import types
import numpy as np
__version__ = "0.1"
print("Libraries print things.")
table = np.load(__file__.replace("keras.py", "table.npy"))
layers = [
    types.SimpleNamespace(name="words", call=lambda x: table[x.astype(int)]),
    types.SimpleNamespace(name="{second}", call=lambda x: np.ones((len(x), 4), "float32")),
]
class Network:
    layers = layers
    def __call__(self, x, **options):
        return layers[1].call(layers[0].call(x))
    predict = predict_on_batch = __call__
models = types.SimpleNamespace(load_model=lambda *arguments, **options: Network())
"""


@pytest.fixture
def mock_python(tmp_path):
    model = API / "text.keras"
    np.save(tmp_path / "table.npy", vivace.load(model).get_weights()[0])
    write(tmp_path / "keras.py", MOCK_KERAS.format(second=vivace.load(model).outputs[0].name))
    packages = os.path.dirname(os.path.dirname(np.__file__))
    for name in ("numpy", "numpy.libs"):  # And not a TensorFlow that may be beside them.
        (tmp_path / name).symlink_to(f"{packages}/{name}")
    script = f'#!/bin/sh\nPYTHONPATH="{tmp_path}" exec "{sys.executable}" -S "$@"\n'
    write(tmp_path / "python", script).chmod(0o755)
    return tmp_path / "python"


def test_names_the_first_layer_that_departs(mock_python):
    found = answer("verify", API / "text.keras", "--python", mock_python, status=1)
    assert (found["reference"], found["agrees"]) == ("Keras 0.1", False)
    assert found["first_layer_to_depart"]["name"].startswith("bidirectional")


def test_bench_measures_each_way_to_call_each_python(mock_python):
    pythons = ["--python", mock_python] * 2
    found = answer("bench", API / "text.keras", *pythons, "--rounds=2", "--round-time=0")
    methods = [[one["method"] for one in each["measurements"]] for each in found["runtimes"]]
    assert methods == [["run"], *[["predict_on_batch", "predict", "call"]] * 2]
    assert found["runtimes"][1]["libraries"]["numpy"] == np.__version__


def test_reports_a_python_that_is_missing_or_dies(tmp_path):
    arguments = ["verify", API / "mlp.keras", "--python", tmp_path / "python"]
    assert "No such file" in failure(*arguments)
    write(tmp_path / "python", "#!/bin/sh\necho Illegal instruction >&2\n").chmod(0o755)
    assert "Illegal instruction" in failure(*arguments)


@pytest.mark.parametrize(("error", "status"), [(0, 0), (0.01, 1), (np.nan, 1)])
def test_checks_against_saved_outputs(tmp_path, error, status):
    expected = ARRAYS["mlp.y"].copy()
    expected[5, 1] += error
    np.save(tmp_path / "x.npy", ARRAYS["mlp.x0"])
    np.save(tmp_path / "y.npy", expected)
    arguments = ["verify", API / "mlp.keras", "x.npy", "--expected=y.npy", "--rows=4"]
    text = call(*arguments, cwd=tmp_path, status=status).stdout
    assert ("at (5, 1)" if status else "agrees with y.npy on 6 rows") in text
    assert ("The input that fails is x.npy: row 6." in text) == bool(status)


@pytest.mark.skipif(not TENSORFLOW, reason="needs VIVACE_TENSORFLOW_PYTHON")
@pytest.mark.parametrize("model", ["api/tabular.keras", "tflite/dense.tflite"])
def test_agrees_with_tensorflow(model):
    assert answer("verify", FIXTURES / model, "--python", TENSORFLOW)["agrees"]


def verify_changed(folder, name, change):
    model, rng = vivace.load(FIXTURES / "tflite" / name), np.random.default_rng(0)
    inputs = {
        spec.name: (rng.random([size or 1 for size in spec.shape]) * top).astype(spec.dtype)
        for spec in model.inputs
        for top in [1 if np.dtype(spec.dtype).kind == "f" else 127]
    }
    outputs = model.run(inputs)
    change(model, outputs)
    np.savez(folder / "x.npz", **inputs)
    np.savez(folder / "y.npz", **outputs)
    arguments = ["verify", FIXTURES / "tflite" / name, "x.npz", "--expected=y.npz"]
    return answer(*arguments, cwd=folder, status=None)


@pytest.mark.parametrize(("steps", "agrees"), [(2, True), (60, False)])
def test_judges_a_quantized_model_by_its_steps(tmp_path, steps, agrees):
    def change(model, outputs):
        values = outputs[model.outputs[0].name].reshape(-1)
        values[0] += -steps if values[0] > 0 else steps

    assert verify_changed(tmp_path, "int8.tflite", change)["agrees"] == agrees


@pytest.mark.parametrize("moved", [0, 0.1])
def test_matches_detections_as_sets(tmp_path, moved):
    def change(model, outputs):
        raw = {role: outputs[name][0] for role, name in model.detector_outputs.items()}
        assert raw["count"] > 1
        raw["boxes"][0] += moved
        for role in ("boxes", "classes", "scores"):
            raw[role][:2] = raw[role][1::-1].copy()

    (found,) = verify_changed(tmp_path, "detector.tflite", change)["outputs"]
    assert (found["name"], found["agrees"]) == ("detections", not moved)
    assert ("x.npz" in found["input"]) == bool(moved)
