import os
import socket
import subprocess

import pytest
from serving import ARITHMETIC, MLP, PATIENCE, add_version, has_ipv6

ONE = {"instances": [[1]]}
ANSWER = (200, {"predictions": [[2.5]]})


def test_the_docker_variables_and_idle_flags(start, tmp_path):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    environment = {"MODEL_NAME": "m", "MODEL_BASE_PATH": str(tmp_path)}
    server = start("--enable_profiler=false", "--enable_profiler", environment=environment)
    assert server.call("m:predict", ONE) == ANSWER
    assert server.log.read_text().count("--enable_profiler has no effect") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a MODEL"),
        (["--port=many"], '--port cannot be "many"'),
        ([__file__], "not a model"),
        ([ARITHMETIC, "--saved_model_tags=serve,gpu"], 'tagged "serve"'),
        ([MLP, "--enable_batching=yes"], '--enable_batching cannot be "yes"'),
        ([MLP, "--model_base_path=/m"], "not both"),
        ([MLP, "--precision=int3"], "must be"),
        ([MLP, MLP], "unexpected argument"),
        ([MLP, "--use_alts_credentials"], "ALTS is not supported"),
        ([MLP, "--batching_parameters_file=b"], "needs --enable_batching"),
    ],
)
def test_a_failed_start_exits_with_255(arguments, message):
    command = [os.environ["VIVACE_SERVER"], "--host=127.0.0.1", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, env={})
    assert result.returncode == 255
    assert message in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--rest_api_timeout_in_ms=0"],
        ["--rest_api_timeout_in_ms=-1"],
        ["--enable_batching=TRUE"],
        ["--enable_batching", "true"],
        ["--model_config_file=", "--enable_model_warmup=0"],
        ["--max_num_load_retries=+3", "--grpc_max_threads= 08"],
        ["--saved_model_tags="],
        ["--per_process_gpu_memory_fraction=0.5", "--no_such_flag=1", "--no_such_switch"],
        ["tensorflow_model_server", "", "-v=1"],
    ],
    ids=" ".join,
)
def test_what_tensorflow_serving_starts_with(start, flags):
    server = start(
        "--model_name=other", *flags, "--model_name=m", f"--model_base_path={ARITHMETIC}"
    )
    assert server.call("m:predict", ONE) == ANSWER


@pytest.mark.parametrize(
    ("word", "on"), [("", True), ("=tRuE", True), ("=1", True), ("=FALSE", False), ("=0", False)]
)
def test_the_spellings_of_a_bool(start, word, on):
    connection = start(ARITHMETIC, f"--rest_api_enable_cors_support{word}").connect()
    connection.request("GET", "/healthz")
    assert (connection.getresponse().getheader("Access-Control-Allow-Origin") == "*") == on
    connection.close()


def test_the_tags_of_a_graph_may_be_named(start, tmp_path):
    folder = add_version(tmp_path / "m", 1, ARITHMETIC)
    saved = (folder / "saved_model.pb").read_bytes()
    # In place of the one tag, two of the same length in all.
    (folder / "saved_model.pb").write_bytes(saved.replace(b'"\5serve', b'"\1a"\2bc', 1))
    assert start(tmp_path / "m", "--saved_model_tags=bc,a").call("m:predict", ONE) == ANSWER


@pytest.mark.skipif(not has_ipv6(), reason="This host has no IPv6")
def test_the_default_address_is_of_both_families(start):
    server = start(ARITHMETIC, "--host=0.0.0.0", "--port=0", until="REST is on")
    for host in ("127.0.0.1", "::1"):
        with socket.create_connection((host, server.rest_port), PATIENCE) as client:
            client.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            assert client.makefile("rb").read().endswith(b"ok\n")
