"""A real S3 server on loopback, and a stand-in for the services around Amazon's and Google's."""

import contextlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import botocore.config
from serving import free_ports, wait_until

KEY, SECRET = "tester", "not/a+secret"


def environment(tmp_path, **variables):
    """Has nothing of the machine's own, and keeps the server from any cloud's metadata address."""
    (tmp_path / "downloads").mkdir(exist_ok=True)
    closed = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    closed |= {
        "GCE_METADATA_HOST": "127.0.0.1:1",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:1",
    }
    own = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path / "downloads")}
    return {name: value for name, value in (closed | own | variables).items() if value is not None}


class Seaweed:
    def __init__(self, folder):
        self.folder = folder
        self.ports = free_ports(8)
        self.endpoint = f"127.0.0.1:{self.ports[-2]}"
        self.variables = {"S3_ENDPOINT": self.endpoint, "S3_USE_HTTPS": "0"}
        self.variables |= {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        user = {
            "name": KEY,
            "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "users.json").write_text(json.dumps({"identities": [user]}))
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://{self.endpoint}",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            config=botocore.config.Config(
                proxies={}, retries={"max_attempts": 0}, defaults_mode="legacy"
            ),
        )
        self.start()
        self.client.create_bucket(Bucket="models")

    def start(self):
        flags = [
            f"{part}.port{kind}"
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        ]
        command = [
            os.environ["VIVACE_WEED"],
            "server",
            f"-dir={self.folder}",
            "-s3",
            "-ip=127.0.0.1",
        ]
        command += [
            "-ip.bind=127.0.0.1",
            f"-s3.config={self.folder}/users.json",
            "-s3.port.iceberg=0",
        ]
        command += [
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=0",
            "-volume.minFreeSpace=0",
        ]
        command += [f"-{flag}={port}" for flag, port in zip(flags, self.ports)]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        wait_until(self.answers)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with contextlib.suppress(Exception):
            return bool(self.client.list_buckets())
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def put(self, key, contents):
        self.client.put_object(Bucket="models", Key=key, Body=contents)

    def upload(self, prefix, model):
        for name, contents in files_of(model).items():
            self.put(f"{prefix}/{name}", contents)


def files_of(model):
    if model.is_file():
        return {model.name: model.read_bytes()}
    return {str(path.relative_to(model)): path.read_bytes() for path in sorted(model.rglob("*.*"))}


class StandIn(ThreadingHTTPServer):
    """Replies with `answer(request)`: a status, headers and a body. Keeps every request."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests = answer, []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(self)
        status, headers, body = self.server.answer(self)
        body = body.encode() if isinstance(body, str) else body
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
