"""Requests that never end, and what goes on beside them. No test here measures a time."""

import contextlib
import json
import os
import socket

import pytest
from rpc import FLOAT, INT32, PREDICTION, call, connect, predict, tensor
from serving import ARITHMETIC, COUNTER, NO_LOOP_LIMIT, entries, metrics, wait_until, write_config
from wire import encode, select

STEPS = 2**31 - 1  # Minutes of work.
ENDLESS = {"signature_name": "slow", "inputs": STEPS}
MORE_THAN_WORKERS = max(len(os.sched_getaffinity(0)), 2) + 4


@pytest.fixture
def serve(start, tmp_path):
    def serve_with(*flags):
        config = write_config(
            tmp_path / "config", *entries(m=ARITHMETIC, other=ARITHMETIC, counter=COUNTER)
        )
        threads = ["--rest_api_num_threads=1", "--grpc_max_threads=1"]
        flags = [config, metrics(tmp_path), "--rest_api_timeout_in_ms=0", *threads, *flags]
        return start(*flags, environment=NO_LOOP_LIMIT)

    return serve_with


@contextlib.contextmanager
def occupied(server, model, count):
    """The clients leave at the end."""
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(contextlib.closing(server.begin(f"{model}:predict", ENDLESS)))
        # One thread reads them all, so by the second of these it has seen them.
        assert [server.send("GET", "/healthz")[0] for _ in range(2)] == [200, 200]
        yield


def test_a_slow_request_of_a_quick_size_leaves_rest_running(serve):
    server = serve()
    for _ in range(5):
        assert server.call("m:predict", ENDLESS | {"inputs": 1})[0] == 200
    with occupied(server, "m", 1):
        assert server.call("m:predict", {"inputs": [[2]]}) == (200, {"outputs": [[3]]})


def test_a_call_that_waits_for_its_models_state_leaves_rest_running(serve):
    server = serve()
    assert server.call("counter:predict", {"inputs": 5})[1] == {"outputs": 5}
    with occupied(server, "counter", 1):
        waiting = server.begin("counter:predict", {"inputs": 1})
        assert [server.send("GET", "/healthz")[0] for _ in range(2)] == [200, 200]
    # The call that was stopped left no trace.
    assert json.load(waiting.getresponse()) == {"outputs": 6}
    waiting.close()


def test_a_busy_model_takes_neither_the_workers_nor_the_queue_of_another(serve):
    server = serve("--max_queued_requests=2")
    with occupied(server, "m", MORE_THAN_WORKERS):
        assert server.call("m:predict", ENDLESS)[0] == 503
        assert server.call("other:predict", ENDLESS | {"inputs": 1000})[0] == 200
        assert server.call("other:predict", {"inputs": [[2]] * 50_000})[0] == 200


def test_a_waiting_request_times_out_though_no_worker_comes_free(serve):
    server = serve("--rest_api_timeout_in_ms=200")
    request = encode(predict("slow", steps=tensor(INT32, [], {7: STEPS})))
    with connect(server) as channel:
        method = channel.unary_unary(f"/{PREDICTION}/Predict")
        running = [method.future(request) for _ in range(MORE_THAN_WORKERS)]
        wait_until(lambda: server.call("m:predict", ENDLESS | {"inputs": 1})[0] == 504)
        assert not any(future.done() for future in running)


def test_rest_requests_end_when_their_clients_go(serve):
    server = serve()
    with occupied(server, "m", MORE_THAN_WORKERS):
        assert server.count("m", "CANCELLED") == 0
    wait_until(lambda: server.count("m", "CANCELLED") == MORE_THAN_WORKERS)


def test_grpc_calls_end_when_they_are_cancelled(serve):
    server = serve("--max_queued_requests=1")
    request = encode(predict("slow", steps=tensor(INT32, [], {7: STEPS})))
    with connect(server) as channel:
        method = channel.unary_unary(f"/{PREDICTION}/Predict")
        futures = [method.future(request) for _ in range(MORE_THAN_WORKERS)]
        wait_until(lambda: server.count("m", "UNAVAILABLE") == 3)
        for future in futures:
            future.cancel()
        wait_until(lambda: server.count("m", "CANCELLED") == MORE_THAN_WORKERS - 3)


def test_a_client_that_only_stops_sending_is_answered(serve, tmp_path):
    (tmp_path / "batching").write_text("batch_timeout_micros { value: 500000 }")
    server = serve("--enable_batching", f"--batching_parameters_file={tmp_path}/batching")
    with server.socket() as client:
        client.sendall(
            b'POST /v1/models/m:predict HTTP/1.1\r\nContent-Length: 16\r\n\r\n{"inputs":[[2]]}'
        )
        client.shutdown(socket.SHUT_WR)
        reply = client.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 200 OK\r\n")
    assert reply.endswith(b'{"outputs": [[3.0]]}\n')


def test_a_small_request_may_stand_for_a_large_tensor(server):
    reply = call(server, "Predict", predict(x=tensor(FLOAT, [100_000, 1], {5: 2.0})))
    assert len(select(reply, 1, 2, 5)[0]) == 400_000
