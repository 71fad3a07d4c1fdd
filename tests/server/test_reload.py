"""Who may replace the config. The server listens on loopback alone."""

import contextlib
import ipaddress
import json
import socket
import subprocess
import threading
from select import select

import grpc
import pytest
from rpc import MODELS, reload_request
from serving import ARITHMETIC, PATIENCE, has_ipv6
from wire import encode

NO_PROXY = [("grpc.enable_http_proxy", 0)]


@pytest.fixture(scope="module")
def own_address():
    """One of this host's that is not loopback."""
    words = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout.split()
    addresses = [word for word in words if ipaddress.ip_address(word).version == 4]
    return addresses[0] if addresses else pytest.skip("This host has only loopback")


@contextlib.contextmanager
def seen_from(address, server):
    """Gives a port that relays one connection to the server, which sees it come from `address`."""

    def relay():
        target = ("127.0.0.1", server.grpc_port)
        with (
            contextlib.suppress(ConnectionError),
            listener.accept()[0] as near,
            socket.create_connection(target, source_address=(address, 0)) as far,
        ):
            while data := (ready := select([near, far], [], [])[0][0]).recv(1 << 16):
                (far if ready is near else near).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def reloads(server, target, credentials=None):
    channel = (
        grpc.secure_channel(target, credentials, NO_PROXY)
        if credentials
        else grpc.insecure_channel(target, NO_PROXY)
    )
    with channel:
        channel.unary_unary(f"/{MODELS}/GetModelStatus")(encode({1: {1: "serving"}}), PATIENCE)
        method = channel.unary_unary(f"/{MODELS}/HandleReloadConfigRequest")
        error = method.future(encode(reload_request(m=ARITHMETIC)), PATIENCE).exception()
    if error:
        assert error.code() == grpc.StatusCode.PERMISSION_DENIED
        assert "--allow_remote_reload" in error.details()
    assert (bool(server.states("serving")), bool(server.states("m"))) == (bool(error), not error)
    return not error


@pytest.mark.parametrize("allowed", [False, True])
def test_a_remote_client_needs_the_flag(start, own_address, allowed):
    server = start(ARITHMETIC, *["--allow_remote_reload"] * allowed)
    with seen_from(own_address, server) as target:
        assert reloads(server, target) == allowed


@pytest.mark.parametrize("verified", [False, True])
def test_tls_is_enough_only_with_a_verified_certificate(start, tmp_path, own_address, verified):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    key, certificate = ((tmp_path / name).read_text() for name in ("key", "certificate"))
    config = {"server_key": key, "server_cert": certificate, "custom_ca": certificate}
    config["client_verify"] = verified
    (tmp_path / "tls").write_text("\n".join(f"{k}: {json.dumps(v)}" for k, v in config.items()))
    server = start(ARITHMETIC, f"--ssl_config_file={tmp_path / 'tls'}")
    credentials = grpc.ssl_channel_credentials(*map(str.encode, (certificate, key, certificate)))
    with seen_from(own_address, server) as target:
        assert reloads(server, target, credentials) == verified


def test_a_client_on_a_unix_socket_is_local(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "socket"
    assert reloads(start(ARITHMETIC, f"--grpc_socket_path={path}"), f"unix:{path}")


@pytest.mark.skipif(not has_ipv6(), reason="This host has no IPv6")
def test_a_client_on_ipv6_loopback_is_local(start):
    server = start(ARITHMETIC, host="::1")
    assert reloads(server, f"[::1]:{server.grpc_port}")
