"""What a long-running service relies on: flat memory, forking, and the CPUs that it is given."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

import pytest
from api_models import FOLDER, ROOT

LANGUAGE = str(ROOT / "examples" / "language" / "language.h5")

# Its call is large enough for several threads.
PRELUDE = f"""
import json, os, pathlib
import numpy as np, vivace

def pool_threads():
    names = pathlib.Path("/proc/self/task").glob("*/comm")
    return sum(name.read_text() == "vivace\\n" for name in names)

def call(model):
    return model.predict(np.arange(512 * 100).reshape(512, 100) % 200 + 1)[-1].tolist()

LANGUAGE = {LANGUAGE!r}
"""


def output_of(code, wrapper=()):
    environment = {key: value for key, value in os.environ.items() if key != "VIVACE_THREADS"}
    command = [*wrapper, sys.executable, "-c", PRELUDE + code]
    return json.loads(subprocess.check_output(command, env=environment))


@pytest.mark.counts_memory
@pytest.mark.parametrize(
    "path",
    [LANGUAGE, FOLDER / "text.keras", FOLDER / "../serving", FOLDER / "../tflite/lstm.tflite"],
)
def test_a_thousand_loads_leave_resident_memory_flat(path):
    growth = output_of(f"""
def cycle(count):
    for _ in range(count):
        model = vivace.load({str(path)!r})
        model.run([
            np.full([n or 1 for n in spec.shape], "a" if spec.dtype == object else 1, spec.dtype)
            for spec in model.inputs
        ])
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")

settled = cycle(50)
print(cycle(1000) - settled)
""")
    assert growth < 256 << 10


@pytest.mark.counts_memory
@pytest.mark.parametrize("calls", [1, 3])
def test_large_calls_on_threads_that_have_ended_leave_no_resident_memory(calls):
    peak, left = output_of(f"""
import re, threading
def megabytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024

model = vivace.load(LANGUAGE, threads=1)
short, long = np.full((1, 10), 101, "int32"), np.full((1, 100_000), 101, "int32")
model.predict(short)
before, tasks = megabytes("VmRSS"), len(os.listdir("/proc/self/task"))
work = lambda: [model.predict(long) for _ in range({calls})]
threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
while len(os.listdir("/proc/self/task")) > tasks:  # join returns before a thread is quite gone.
    pass
for _ in range(20):
    model.predict(short)
print([megabytes("VmHWM") - before, megabytes("VmRSS") - before])
""")
    assert peak > 50
    assert left < 10


# While `release` is not set, a thread is held in the middle of a call of `target`.
HELD_IN_MID_CALL = f"""
import signal, threading
model = vivace.load({str(FOLDER / "stateful.keras")!r})
x = np.ones((1, 1, 2), "float32")
in_call, release = threading.Event(), threading.Event()

class Hold:
    looks = 0
    def is_set(self):
        self.looks += 1
        if self.looks > 3:
            in_call.set()
            release.wait()
        return release.is_set()

def hold(target):
    def call():
        try:
            target.predict(np.ones((5_000_000, 1, 2), "float32"), cancel=Hold())
        except vivace.CancelledError:
            pass
    threading.Thread(target=call).start()
    in_call.wait()
"""


@pytest.mark.parametrize("target", ["model", "model.session()"])
def test_a_child_forked_in_mid_call_has_the_state_of_the_parent(target):
    child, settled = output_of(f"""{HELD_IN_MID_CALL}
target = {target}
settled = model.session().predict(np.ones((1000, 1, 2), "float32"))[-1].tolist()
hold(target)
if os.fork() == 0:
    signal.alarm(20)
    print(json.dumps([target.predict(x)[0].tolist(), settled]), flush=True)
    os._exit(0)
os.wait()
release.set()
""")
    assert child == pytest.approx(settled, abs=1e-5)


def test_a_timeout_covers_the_wait_for_a_turn():
    assert "timeout of 0.05 s" in output_of(f"""{HELD_IN_MID_CALL}
signal.alarm(20)
hold(model)
try:
    model.predict(x, timeout=0.05)
except vivace.DeadlineError as error:
    print(json.dumps(str(error)))
release.set()
""")


@pytest.mark.parametrize("when", ["before loading", "after loading"])
def test_one_cpu_means_one_thread(when):
    steps = [
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])",
        "model = vivace.load(LANGUAGE)",
    ]
    ordered = steps if when == "before loading" else steps[::-1]
    assert output_of("\n".join([*ordered, "call(model)", "print(pool_threads())"])) == 0


@pytest.mark.parametrize(("quota", "pool"), [("100000", False), ("max", True)])
def test_a_quota_of_one_cpu_means_one_thread(tmp_path, quota, pool):
    # In a mount namespace of its own, the child sees this folder as its cgroup.
    (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    points = [
        point
        for _, point, kind, options, *_ in mounts
        if kind == "cgroup2" or (kind == "cgroup" and "cpu" in options.split(","))
    ]
    script = 'mount --bind "$0" "$1" && shift && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path, *points[:1]]
    if len(os.sched_getaffinity(0)) < 2 or not points or subprocess.call([*wrapper, "true"]) != 0:
        pytest.skip("needs two CPUs, a cgroup and a mount namespace")
    assert (output_of("call(vivace.load(LANGUAGE)); print(pool_threads())", wrapper) > 0) == pool


def test_gunicorn_serves_a_model_that_the_parent_has_called(tmp_path):
    pytest.importorskip("gunicorn")
    (tmp_path / "app.py").write_text(f"""{PRELUDE}
import time

model = vivace.load(LANGUAGE)
parents = [call(model), pool_threads() > 0]

def app(environ, start_response):
    own = [call(model), pool_threads() > 0]
    # A worker takes one request at a time, so this has all four of them answer.
    pathlib.Path(f"{{os.getpid()}}.worker").touch()
    while len(list(pathlib.Path().glob("*.worker"))) < 4:
        time.sleep(0.01)
    start_response("200 OK", [])
    return [json.dumps([os.getpid(), own, parents]).encode()]
""")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        flags = ["--preload", "--workers=4", "--timeout=120", f"--bind=fd://{listener.fileno()}"]
        command = [sys.executable, "-m", "gunicorn", *flags, "app:app"]
        environment = os.environ | {"HOME": str(tmp_path)}  # It keeps a control socket there.
        with subprocess.Popen(
            command, cwd=tmp_path, env=environment, pass_fds=[listener.fileno()]
        ) as server:
            try:
                with ThreadPoolExecutor(4) as pool:
                    replies = list(
                        pool.map(lambda _: json.load(urlopen(url, timeout=120)), range(4))
                    )
            finally:
                server.terminate()
    assert len({worker for worker, _, _ in replies}) == 4
    assert all(own == parents for _, own, parents in replies)


@pytest.mark.counts_memory
def test_another_re2_in_the_process_is_not_called(tmp_path):
    """As when TensorFlow 2.21 has been imported."""
    (tmp_path / "other.c").write_text("void _ZN3re23RE2D1Ev(void) { __builtin_trap(); }")
    subprocess.run(["cc", "-shared", "other.c", "-o", "other.so"], cwd=tmp_path, check=True)
    program = f"""
import ctypes, sys
ctypes.CDLL("{tmp_path}/other.so", ctypes.RTLD_GLOBAL)
sys.path.insert(0, "{Path(__file__).parent}")
import test_tensorflow_ops as ops
print(*ops.load("tokenizers/regex").run(["a, b"])["y0"])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "b'a' b',' b'b'\n"
