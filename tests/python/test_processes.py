"""What a long-running service relies on: flat memory, forking, and the CPUs that it is given."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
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
    script = 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    if len(os.sched_getaffinity(0)) < 2 or subprocess.call([*wrapper, "true"]) != 0:
        pytest.skip("needs two CPUs and a mount namespace")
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
