"""A server on free loopback ports, and ways to call it."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures"
ARITHMETIC = FIXTURES / "serving"  # See make_serving.py.
DOUBLING = FIXTURES / "serving_doubling"
COUNTER = FIXTURES / "serving_counter"
DENSE = FIXTURES / "serving_dense"
MLP = FIXTURES / "api" / "mlp.keras"
PATIENCE = 30  # Seconds. Only a failing test waits this long.
# With this, only the server can stop a loop that does not end.
NO_LOOP_LIMIT = os.environ | {"VIVACE_MAX_ITERATIONS": str(10**15)}


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def add_version(base, number, model):
    folder = base / str(number)
    if model.is_dir():
        return shutil.copytree(model, folder, dirs_exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(model, folder)
    return folder


def write_config(path, *entries):
    """Returns the flag that names the file."""
    configs = "\n".join(f'config {{ {entry} model_platform: "tensorflow" }}' for entry in entries)
    path.with_suffix(".new").write_text(f"# Models.\nmodel_config_list {{ {configs} }}")
    path.with_suffix(".new").replace(path)
    return f"--model_config_file={path}"


def entries(**paths):
    return [f'name: "{name}" base_path: "{path}"' for name, path in paths.items()]


def metrics(folder):
    (folder / "monitoring").write_text('prometheus_config { enable: true, path: "/metrics" }')
    return f"--monitoring_config_file={folder}/monitoring"


class Server:
    def __init__(self, log, *arguments, environment=None, host="127.0.0.1", until="gRPC is on"):
        self.log, self.host = log, host
        self.rest_port, self.grpc_port = free_ports(2)
        command = [os.environ["VIVACE_SERVER"], f"--host={host}", f"--port={self.grpc_port}"]
        command += [f"--rest_api_port={self.rest_port}", "--file_system_poll_wait_seconds=0.01"]
        with log.open("w") as errors:
            self.process = subprocess.Popen([*command, *arguments], stderr=errors, env=environment)
        wait_until(lambda: until in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def connect(self):
        return http.client.HTTPConnection(self.host, self.rest_port, timeout=PATIENCE)

    def socket(self):
        return socket.create_connection((self.host, self.rest_port), PATIENCE)

    def send(self, method, path, body=None, headers=None):
        """Returns the status and the text."""
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def call(self, path, body=None):
        """GETs, or POSTs JSON, under /v1/models/. Returns the status and the parsed reply."""
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        status, reply = self.send(method, f"/v1/models/{path}", text)
        return status, json.loads(reply)

    def begin(self, path, body):
        """POSTs, and returns the connection without waiting for the reply."""
        connection = self.connect()
        connection.request("POST", f"/v1/models/{path}", json.dumps(body))
        return connection

    def count(self, model, status):
        """How many requests have ended so. The server needs the flag that `metrics` gives."""
        name = f':tensorflow:serving:request_count{{model_name="{model}",status="{status}"}} '
        lines = self.send("GET", "/metrics")[1].splitlines()
        return sum(int(line.removeprefix(name)) for line in lines if line.startswith(name))

    def states(self, model="m"):
        versions = self.call(model)[1].get("model_version_status", [])
        return {int(version["version"]): version["state"] for version in versions}
