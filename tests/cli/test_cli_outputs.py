import csv
import io
import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from program import API, ARRAYS, FIXTURES, PROGRAM, answer, assert_close, call, failure, png, write

import vivace

MLP = API / "mlp.keras"


@pytest.fixture
def x(tmp_path):
    np.save(tmp_path / "x.npy", ARRAYS["mlp.x0"])
    return tmp_path / "x.npy"


def only(mapping):
    (value,) = mapping.values()
    return value


READERS = {
    "npy": np.load,
    "npz": lambda path: only(dict(np.load(path))),
    "json": lambda path: only(json.loads(path.read_text())),
    "jsonl": lambda path: [only(json.loads(line)) for line in path.read_text().splitlines()],
    "csv": lambda path: np.loadtxt(path, delimiter=",", skiprows=1),
    "txt": lambda path: np.loadtxt(path, skiprows=1)[:, 1:],
}


@pytest.mark.parametrize("kind", READERS)
def test_writes_what_keras_computes(tmp_path, x, kind):
    call("run", MLP, x, "--batch-size", 4, "-o", tmp_path / f"y.{kind}")
    assert_close(READERS[kind](tmp_path / f"y.{kind}"), ARRAYS["mlp.y"])


def test_a_failure_leaves_the_old_output(tmp_path):
    old = write(tmp_path / "y.csv", "old")
    failure("run", MLP, write(tmp_path / "x.csv", "1,2,3\n" * 999 + "1,2,x\n"), "-o", old)
    assert old.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.csv", "y.csv"]


def test_ranks_classes_and_keeps_labels_text(tmp_path, x):
    labels = write(tmp_path / "labels.txt", '=cmd("a")\n\x1b[31mred\n')
    arguments = ["run", MLP, x, "--labels", labels, "--top", 2]
    rows = list(csv.DictReader(io.StringIO(call(*arguments, "--format=csv").stdout)))
    assert [int(row["class"]) for row in rows] == np.argsort(-ARRAYS["mlp.y"]).ravel().tolist()
    assert '\'=cmd("a")' in {row["label"] for row in rows}
    assert "\x1b" not in call(*arguments).stdout
    assert "each of the 3 labels" in failure("run", MLP, x, "--labels", write(labels, "a\nb\nc"))


def test_lists_a_detectors_confident_boxes_under_its_own_labels(tmp_path):
    path = FIXTURES / "tflite" / "detector.tflite"
    model, rng = vivace.load(path), np.random.default_rng(0)
    inputs = {spec.name: rng.random(spec.shape).astype(spec.dtype) for spec in model.inputs}
    np.savez(tmp_path / "x.npz", **inputs)
    outputs = model.run(inputs)
    raw = {role: outputs[name][0] for role, name in model.detector_outputs.items()}
    found = answer("run", path, tmp_path / "x.npz", "--top=1", "--min-score=0.01")["detections"]
    assert len(found) == raw["count"] > 0
    for one, box, number in zip(found, raw["boxes"], raw["classes"]):
        assert one["label"] == model.labels[int(number)]
        assert_close([one[side] for side in ("top", "left", "bottom", "right")], box)


def test_draws_boxes_on_the_picture_at_its_own_size(tmp_path):
    path, grey = FIXTURES / "tflite" / "detector.tflite", png([160] * 3, 90)
    inputs = [write(tmp_path / "x.png", grey)] * len(vivace.load(path).inputs)
    drawn = []
    for least in (0.01, 2):
        flags = ["--pixels=0:1", "--min-score", least, "--draw", tmp_path / "y.png"]
        call("run", path, *inputs, *flags)
        drawn.append((tmp_path / "y.png").read_bytes())
    assert drawn[0] != drawn[1]
    assert drawn[0][:24] == drawn[1][:24] == grey[:24]  # The header, up to the size.


def test_inspect_describes_the_model_and_its_kernels():
    found = answer("inspect", API / "text.keras")
    (signature,) = found["signatures"]
    assert found["writer"].startswith("Keras 3")
    assert signature["inputs"][0]["shape"] == [None, 4]
    assert found["parameters"] == 20 * 3 + 2 * 4 * (3 + 2 + 1) * 2
    assert any(s["op"] == "Recurrent" and s["kernel"] != "reference" for s in signature["steps"])
    assert "Bidirectional" in call("inspect", API / "text.keras").stdout


def test_inspect_lists_everything_unsupported():
    (message,) = answer("inspect", FIXTURES / "tflite/unknown_ops.tflite", status=1)["unsupported"]
    assert "Sharpen" in message
    assert "LSH_PROJECTION" in message


def test_fetches_a_keras_layer(tmp_path):
    ids = write(tmp_path / "x.json", "[[3, 1, 4, 1]]")
    table = vivace.load(API / "text.keras").get_weights()[0]
    found = answer("run", API / "text.keras", ids, "--outputs=words")
    assert_close(found["words"], table[None, [3, 1, 4, 1]])
    assert '"nope"' in failure("run", API / "text.keras", ids, "--outputs=nope")


def test_version_tells_the_instruction_set_and_threads():
    environment = {**os.environ, "VIVACE_ISA": "baseline", "VIVACE_THREADS": "1"}
    text = call("--version", env=environment).stdout
    assert text == f"vivace {vivace.__version__} (baseline, 1 thread)\n"


@pytest.mark.parametrize("arguments", [[], ["fly"], ["run"], ["run", MLP], ["verify", MLP]])
def test_a_wrong_call_exits_with_2(arguments):
    assert failure(*arguments, status=2)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colours_a_terminal_unless_told_not_to(x, no_color, coloured):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([PROGRAM, "run", MLP, x], stdout=theirs, env=environment, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_serve_hands_its_arguments_to_the_server_beside_it(tmp_path):
    command = [shutil.copy(PROGRAM, tmp_path), "serve", "--model_name=a b", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": str(tmp_path)})
    assert (done.returncode, "vivace-server" in done.stderr) == (1, True)
    write(tmp_path / "vivace-server", '#!/bin/sh\necho "$1|$2"\n').chmod(0o755)
    assert subprocess.check_output(command, text=True) == "--model_name=a b|--help\n"
