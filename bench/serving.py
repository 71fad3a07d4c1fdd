"""Load vivace-server on one core from another, beside nginx and FastAPI, all on loopback."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import workloads

BILSTM = workloads.WORKLOADS[0]
PREDICT = "/v1/models/m:predict"
CONNECTIONS = 32
SERVER_CPU, CLIENT_CPU = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))

WRK_SCRIPT = """
local requests, last = {}, 0
function init(args)
  for body in io.lines(args[1]) do table.insert(requests, wrk.format("POST", nil, nil, body)) end
end
function request()
  last = last % #requests + 1
  return requests[last]
end
"""
NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; keepalive_requests 1000000000; default_type application/json;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server { listen 127.0.0.1:PORT; return 200 '{"predictions": [[0.501234567]]}'; }
}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def ask(port: int, path: str, body: str | None = None) -> Any:
    """Return the reply to one request, trying until the port opens."""
    deadline = time.monotonic() + 120
    while True:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            try:
                connection.request("POST" if body else "GET", path, body)
                return json.load(connection.getresponse())
            except ConnectionRefusedError:
                if time.monotonic() > deadline:
                    raise
        time.sleep(0.0005)


@contextlib.contextmanager
def running(cpu: int, command: Sequence[object]) -> Iterator[subprocess.Popen[str]]:
    words = ["taskset", "-c", str(cpu), *map(str, command)]
    output = subprocess.PIPE
    with subprocess.Popen(words, stdout=output, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def field(number: int, data: bytes) -> bytes:
    """Return a length-delimited field of a protocol buffer, of under 16 KiB."""
    return bytes([number << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data


class Bench:
    """The measurements, each of which prints its result."""

    def __init__(self, server: Path, models: Path, folder: Path, seconds: int) -> None:
        self.server, self.models, self.folder, self.seconds = server, models, folder, seconds
        self.model = workloads.keras_model(BILSTM, models).resolve()
        self.port, self.grpc_port = free_port(), free_port()
        self.bodies = [json.dumps({"instances": x.tolist()}) for x in BILSTM.inputs()]
        (folder / "bodies").write_text("\n".join(self.bodies))
        (folder / "wrk.lua").write_text(WRK_SCRIPT)

    def vivace(self, model: Path, *flags: str) -> Any:
        ports = [f"--port={self.grpc_port}", f"--rest_api_port={self.port}"]
        return running(SERVER_CPU, [self.server, model, "--model_name=m", *ports, *flags])

    def wrk(self, port: int, seconds: int, connections: int = CONNECTIONS) -> Any:
        options = ["-t1", f"-c{connections}", f"-d{seconds}", "-s", self.folder / "wrk.lua"]
        url = f"http://127.0.0.1:{port}{PREDICT}"
        return running(CLIENT_CPU, ["wrk", *options, url, "--", self.folder / "bodies"])

    def rate(self, port: int, connections: int = CONNECTIONS) -> float:
        ask(port, PREDICT, self.bodies[0])
        with self.wrk(port, self.seconds, connections) as wrk:
            report = wrk.communicate()[0]
        if "errors" in report or "Non-2xx" in report:
            sys.exit(f"Some requests failed:\n{report}")
        return float(re.findall(r"Requests/sec: *(\S+)", report)[0])

    def startup(self) -> None:
        """From starting the process to the first answer of the ragged SavedModel."""
        model, times = workloads.ragged_model(self.models), []
        for _ in range(11):
            start = time.perf_counter()
            with self.vivace(model):
                rows = ask(self.port, PREDICT, '{"instances": [[1, 2, 3], [4]]}')["predictions"]
                times.append(1000 * (time.perf_counter() - start))
        print(f"first answer: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
        print(f"  which was {rows}")

    def rest(self) -> None:
        """Against nginx with a fixed reply, in alternating rounds."""
        port = free_port()
        (self.folder / "nginx.conf").write_text(NGINX_CONFIG.replace("PORT", str(port)))
        program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
        if not program:  # Installing it starts a web server, so `make` leaves that to the user.
            sys.exit("This comparison needs nginx. Install it, or leave it out with --only.")
        nginx = [program, "-p", self.folder, "-e", "stderr"]
        with self.vivace(self.model), running(SERVER_CPU, [*nginx, "-c", "nginx.conf"]):
            rounds = [(self.rate(self.port), self.rate(port)) for _ in range(5)]
        ours, theirs = np.median(rounds, axis=0)
        ratios = ", ".join(f"{a / b:.2f}" for a, b in rounds)
        print(f"REST: {ours:.0f} requests/s; nginx: {theirs:.0f}; ratio in each round: {ratios}")

    def grpc(self) -> None:
        """With h2load, which repeats one request."""
        ids = BILSTM.inputs()[0]
        shape = b"".join(field(2, bytes([8, size])) for size in ids.shape)
        tensor = b"\x08\x03" + field(2, shape) + field(4, ids.tobytes())
        with self.vivace(self.model):
            metadata = ask(self.port, "/v1/models/m/metadata")["metadata"]
            (name,) = metadata["signature_def"]["signature_def"]["serving_default"]["inputs"]
            entry = field(1, name.encode()) + field(2, tensor)
            request = field(1, field(1, b"m")) + field(2, entry)
            (self.folder / "request").write_bytes(len(request).to_bytes(5, "big") + request)
            url = f"http://127.0.0.1:{self.grpc_port}/tensorflow.serving.PredictionService/Predict"
            headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
            options = ["-c4", "-m8", f"-D{self.seconds}", "-d", self.folder / "request"]
            time.sleep(0.2)  # The gRPC port opens second.
            with running(CLIENT_CPU, ["h2load", *headers, *options, url]) as h2load:
                report = h2load.communicate()[0]
        if "(0) data" in report:  # A failed call has headers alone.
            sys.exit(f"The calls failed:\n{report}")
        print("gRPC:", re.findall(r"(\d+)\.\d+ req/s", report)[0], "requests/s")

    def fastapi(self) -> None:
        """Keras behind FastAPI, which must agree with vivace."""
        with self.vivace(self.model):
            ours = ask(self.port, PREDICT, self.bodies[0])["predictions"]
        script = Path(__file__).with_name("serving_fastapi.py")
        with running(SERVER_CPU, [sys.executable, script, self.model, self.port]):
            theirs = ask(self.port, PREDICT, self.bodies[0])["predictions"]
            np.testing.assert_allclose(ours, theirs, atol=1e-5)
            print(f"FastAPI with Keras: {self.rate(self.port, 4):.0f} requests/s")

    def swaps(self) -> None:
        """Under load: 100 new versions, every fifth half-copied at first, and then SIGTERM."""
        base, memory = self.folder / "versions", []
        (base / "0").mkdir(parents=True)
        (base / "0" / "model.h5").symlink_to(self.model)
        with self.vivace(base, "--file_system_poll_wait_seconds=0.02") as server:
            self.await_state(0, "AVAILABLE")
            with self.wrk(self.port, 3600) as wrk:
                for version in range(1, 101):
                    self.swap(base, version)
                    status = Path(f"/proc/{server.pid}/status").read_text()
                    memory.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) // 1024)
                wrk.send_signal(signal.SIGINT)
                report = wrk.communicate()[0]
            with ThreadPoolExecutor(CONNECTIONS) as pool:
                clients = [pool.submit(self.call_until_refused) for _ in range(CONNECTIONS)]
                time.sleep(1)
                server.terminate()
            answered, exit_status = sum(client.result() for client in clients), server.wait()
        failures = re.findall(r"Socket errors.*|Non-2xx.*", report) or "none"
        print("swaps:", re.findall(r"\d+ requests in [^,]+", report)[0], "; failures:", failures)
        print("  resident MB after every tenth:", memory[9::10])
        print(f"  SIGTERM: all {answered} accepted requests answered; exit status {exit_status}")

    def swap(self, base: Path, version: int) -> None:
        path = base / str(version) / "model.h5"
        path.parent.mkdir()
        if version % 5 == 0:
            with self.model.open("rb") as source, path.open("wb", buffering=0) as copy:
                copy.write(source.read(self.model.stat().st_size // 2))
                self.await_state(version, "END")
                copy.write(source.read())
        else:
            path.symlink_to(self.model)
        self.await_state(version, "AVAILABLE")
        shutil.rmtree(base / str(version - 1))

    def await_state(self, version: int, state: str) -> None:
        while f'"{state}"' not in json.dumps(ask(self.port, f"/v1/models/m/versions/{version}")):
            time.sleep(0.01)

    def call_until_refused(self) -> int:
        """Return how many calls were answered. A call that is lost raises an error."""
        connection, answered = http.client.HTTPConnection("127.0.0.1", self.port), 0
        with contextlib.suppress(ConnectionRefusedError):
            while True:
                connection.request("POST", PREDICT, self.bodies[0])
                answered += len(json.load(connection.getresponse())["predictions"])
        return answered


def main() -> None:
    parts = ["startup", "rest", "grpc", "fastapi", "swaps"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path, help="the path of vivace-server")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--models", type=Path, default=Path("build/workloads"))
    parser.add_argument("--seconds", type=int, default=3, help="for each round")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.server, arguments.models, Path(folder), arguments.seconds)
        os.sched_setaffinity(0, {CLIENT_CPU})
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
