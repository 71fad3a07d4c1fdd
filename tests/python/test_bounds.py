"""Limits, timeouts and cancellation. The signature "slow" loops as often as it is told."""

import io
import json
import os
import signal
import struct
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest
from api_models import FOLDER, ROOT, assert_close, case

import vivace

FIXTURES = FOLDER.parent
ENDLESS = [np.int32(2**31 - 1)]


@pytest.fixture(autouse=True)
def usual_limits():
    usual = vivace.get_limits()
    yield
    vivace.set_limits(**usual._asdict())


@pytest.fixture(params=[True, False], ids=["optimized", "reference"])
def looper(request):
    """It has no limit on its turns, and must still work afterwards."""
    model = vivace.load(FIXTURES / "serving", optimize=request.param)
    vivace.set_limits(max_iterations=2**62)
    yield model
    assert model.run([np.int32(1)], "slow")["x"] == pytest.approx(np.cos(1))


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import numpy as np, vivace\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_a_loop_takes_as_many_turns_as_the_limit_and_no_more(looper):
    vivace.set_limits(max_iterations=5)
    looper.run([np.int32(5)], "slow")
    with pytest.raises(vivace.LimitError, match=r"max_iterations=5.*VIVACE_MAX_ITERATIONS"):
        looper.run([np.int32(6)], "slow")


@pytest.mark.parametrize("timeout", [0.02, 0, -1])
def test_a_timeout_stops_a_loop(looper, timeout):
    with pytest.raises(vivace.DeadlineError, match="timeout"):
        looper.run(ENDLESS, "slow", timeout=timeout)


def test_another_thread_cancels_a_loop(looper):
    cancel = threading.Event()
    threading.Timer(0.02, cancel.set).start()
    with pytest.raises(vivace.CancelledError):
        looper.run(ENDLESS, "slow", cancel=cancel)


def test_a_signal_stops_a_loop_that_was_quick_before(looper):
    for _ in range(10):
        looper.run([np.int32(0)], "slow")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            looper.run(ENDLESS, "slow")
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("shape", [(1, 3_000_000), (100_000, 100)])
def test_a_timeout_stops_a_recurrent_layer(shape):
    model = vivace.load(ROOT / "examples" / "language" / "language.h5")
    with pytest.raises(vivace.DeadlineError):
        model.predict(np.ones(shape, np.int32), timeout=0.01)
    assert model.predict(np.ones((1, 5), np.int32), timeout=60).shape == (1, 11)


@pytest.mark.parametrize(
    ("limit", "value", "file"),
    [
        ("max_nesting", 3, "api/mlp.keras"),
        ("max_nodes", 2, "api/mlp.keras"),
        ("max_nodes", 2, "serving"),
        ("max_nodes", 2, "tflite/variable.tflite"),
        ("max_memory", 1000, "../../examples/language/language.h5"),
    ],
)
def test_a_file_past_a_limit_loads_once_that_is_raised(limit, value, file):
    usual = vivace.set_limits(**{limit: value})
    with pytest.raises(vivace.LimitError, match=f"{limit}={value}"):
        vivace.load(FIXTURES / file)
    vivace.set_limits(**usual._asdict())
    assert vivace.load(FIXTURES / file).outputs


def test_an_archive_that_unpacks_to_too_much_is_refused():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("saved_model.pb", bytes(2_000_000))
    vivace.set_limits(max_unpacked=1_000_000)
    with pytest.raises(vivace.LimitError, match=r"2000000 bytes.*max_unpacked"):
        vivace.load(bomb.getvalue())


def with_first_layer(change):
    """Return mlp.keras with its first hidden layer changed."""
    changed = io.BytesIO()
    with zipfile.ZipFile(FOLDER / "mlp.keras") as old, zipfile.ZipFile(changed, "w") as new:
        config = json.loads(old.read("config.json"))
        change(config["config"]["layers"][1])
        for name in old.namelist():
            new.writestr(name, json.dumps(config) if name == "config.json" else old.read(name))
    return changed.getvalue()


def test_layers_that_double_at_each_level_are_refused():
    def nest(layer):
        for _ in range(60):
            layer.update(class_name="Bidirectional", config={"layer": dict(layer)})

    vivace.set_limits(max_nodes=10_000)
    with pytest.raises(vivace.LimitError, match="max_nodes"):
        vivace.load(with_first_layer(nest))


def test_a_tflite_file_whose_tables_all_share_one_long_name_is_refused():
    count = length = 200_000
    # The field lists of the model, of a subgraph and of a signature; then those three tables.
    lists = struct.pack("<10H2H6H", 20, 16, 4, 0, 8, 0, 0, 0, 0, 12, 4, 4, 10, 8, 0, 0, 4, 0)
    model = struct.pack("<4I", 36, 3, 8, 16) + struct.pack("<3I", 1, 4, 40)
    offsets = struct.pack(f"<{count + 1}I", count, *range(4 * count, 0, -4))
    signature = struct.pack("<3I", 44 + 4 * count, 4, length) + b"a" * length + bytes(4)
    with pytest.raises(vivace.FormatError, match="far more data than it holds"):
        vivace.load(struct.pack("<I4s", 44, b"TFL3") + lists + model + offsets + signature)


def test_nesting_is_bounded_by_the_stack_whatever_the_limit():
    vivace.set_limits(max_nesting=10**9)
    with pytest.raises(vivace.LimitError, match="larger stack"):
        vivace.load(FIXTURES / "tflite" / "endless.tflite")


def test_a_call_past_the_memory_limit_leaves_the_model_working():
    model, x, y = case("mlp")
    many = np.tile(x, (1_000_000 // len(x), 1))
    vivace.set_limits(max_memory=1_000_000)
    with pytest.raises(MemoryError, match="max_memory") as caught:
        model.run([many])
    assert isinstance(caught.value, vivace.LimitError)
    vivace.set_limits(max_memory=1_000_000_000)
    assert_close(model.predict(x), y)
    assert_close(model.predict_on_batch(many)[: len(x)], y)


@pytest.mark.counts_memory
def test_a_call_that_the_system_has_no_memory_for_leaves_the_model_working():
    result = run_python(f"""
import resource
model = vivace.load({str(FOLDER / "sum.keras")!r}, threads=1)
many = np.zeros((100_000_000, 3), np.float32)
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 100_000_000, -1))
try:
    model.run([many])
except MemoryError:
    print(model.predict(np.ones((1, 3))).tolist())
""")
    assert result.stdout == "[[16.0]]\n", result.stderr


def test_limits_start_from_the_environment():
    show = "print(vivace.get_limits().max_memory)"
    assert run_python(show, VIVACE_MAX_MEMORY="3G").stdout == f"{3 * 2**30}\n"
    assert 'VIVACE_MAX_MEMORY is "lots"' in run_python(show, VIVACE_MAX_MEMORY="lots").stderr
    with pytest.raises(vivace.InputError, match="max_nodes is 0"):
        vivace.set_limits(max_nodes=0)


@pytest.fixture
def module(tmp_path):
    zipfile.ZipFile(FIXTURES / "tensorflow" / "models.zip").extractall(tmp_path)
    return tmp_path / "module"


@pytest.mark.parametrize("linked", ["assets", "assets/words.txt"])
def test_a_link_out_of_the_folder_is_not_read_as_an_asset(module, linked):
    outside = (module / linked).rename(module.parent / "module-outside")
    (module / linked).symlink_to(outside)
    for path in (module, module / "saved_model.pb"):
        with pytest.raises(vivace.FormatError, match="leads out of the model's folder"):
            vivace.load(path)


@pytest.mark.parametrize("path", [b"../../s.t", b"/../../st", b"..\\..\\s.t"])
def test_an_assets_name_cannot_climb_out_of_the_folder(module, path):
    for name in ("s.t", "st"):
        (module.parent / name).write_text("two\none\n")
    graph = module / "saved_model.pb"
    graph.write_bytes(graph.read_bytes().replace(b"words.txt", path))
    with pytest.raises(vivace.FormatError, match="is missing"):
        vivace.load(module)


def test_a_model_in_a_cache_may_be_made_of_links(module):
    blobs = module.parent / "blobs"
    blobs.mkdir()
    for file in [path for path in module.rglob("*") if path.is_file()]:
        file.symlink_to(file.rename(blobs / file.name))
    assert vivace.load(module).run([["two one"]], "words")["ids"].values.tolist() == [2, 1]


def test_a_keras_folder_reads_no_asset_through_a_link_out(tmp_path):
    zipfile.ZipFile(FOLDER / "sum.keras").extractall(tmp_path / "model")
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "vocabulary.txt").write_text("private")
    (tmp_path / "model" / "assets").symlink_to(tmp_path / "private")
    with pytest.raises(vivace.FormatError, match="leads out"):
        vivace.load(tmp_path / "model")
