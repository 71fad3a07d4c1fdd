import contextlib
import gzip
import http.client
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from select import select

import numpy as np
import pytest
from serving import ARITHMETIC, DENSE, wait_until

PREDICT = "/v1/models/serving:predict"


def status_of(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status


def batching(folder, text):
    (folder / "batching").write_text(text)
    return ["--enable_batching", f"--batching_parameters_file={folder / 'batching'}"]


def square(server, index):
    return server.call("serving:predict", {"signature_name": "square", "instances": [index]})


def test_large_requests_are_refused(start):
    server = start(ARITHMETIC, "--max_body_bytes=1000")
    body = b'{"inputs": [[1]]}'.ljust(1001)
    assert server.send("POST", PREDICT, body[:-1])[0] == 200
    assert server.send("POST", PREDICT, body)[0] == 413
    assert server.send("POST", PREDICT, iter([body[:600], body[600:]]))[0] == 413
    assert server.send("POST", PREDICT, gzip.compress(body), {"Content-Encoding": "gzip"})[0] == 429
    assert server.send("GET", "/healthz", headers={"Long": "x" * 70_000})[0] == 431


def test_large_requests_share_a_budget_that_small_ones_do_not_need(start):
    server = start(ARITHMETIC, "--max_held_bytes=300000")
    body = b'{"inputs": [[1]]}'.ljust(200_000)
    with server.socket() as slow:
        slow.sendall(f"POST {PREDICT} HTTP/1.1\r\nContent-Length: 200001\r\n\r\n".encode() + body)
        wait_until(
            lambda: select([slow], [], [], 0)[0] or server.send("POST", PREDICT, body)[0] == 503
        )
        assert server.send("POST", PREDICT, body[:100])[0] == 200
    wait_until(lambda: server.send("POST", PREDICT, body)[0] == 200)
    # The tensor counts too, and this one is twice the size of its text.
    assert server.send("POST", PREDICT, b'{"inputs": [%s1]}' % (b"1," * 60_000))[0] == 503


def send_together(server, path, bodies):
    """Returns the replies to requests that the server finds all at once."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(server.connect())) for _ in bodies]
        for client in clients:
            client.request("GET", "/healthz")
            client.getresponse().read()
        server.process.send_signal(signal.SIGSTOP)
        for client, body in zip(clients, bodies, strict=True):
            client.request("POST", path, json.dumps(body))
        server.process.send_signal(signal.SIGCONT)
        return [client.getresponse().read().decode() for client in clients]


def test_a_request_gets_the_same_bytes_under_any_load(start):
    server = start(DENSE, "--model_name=serving", "--rest_api_num_threads=1")
    rows = np.random.default_rng(0).normal(size=(40, 8)).tolist()
    bodies = [{"instances": rows[i : i + 1 + i % 2]} for i in range(39)] + [{"instances": rows}]
    alone = [server.send("POST", PREDICT, json.dumps(body))[1] for body in bodies]
    for _ in range(3):
        assert send_together(server, PREDICT, bodies) == alone


def test_batched_requests_get_their_own_answers(start, tmp_path):
    flags = batching(tmp_path, "max_batch_size { value: 7 } max_enqueued_batches { value: 40 }")
    server = start(ARITHMETIC, "--rest_api_num_threads=1", *flags)
    for _ in range(3):
        bodies = [{"instances": [[i]] * (1 + i % 3)} for i in range(40)]
        assert [json.loads(reply) for reply in send_together(server, PREDICT, bodies)] == [
            {"predictions": [[i / 2 + 2]] * (1 + i % 3)} for i in range(40)
        ]
    bodies = [{"signature_name": "square", "instances": [i % 4]} for i in range(40)]
    replies = [
        json.loads(text)["predictions"][0] for text in send_together(server, PREDICT, bodies)
    ]
    assert [reply["square"] for reply in replies] == [(i % 4) ** 2 for i in range(40)]
    assert max(reply["rows"] for reply in replies) <= 7


def test_a_short_timeout_lets_a_steady_upload_finish(start):
    def slowly():
        for letter in b'{"inputs": [[1]]}':
            time.sleep(0.1)
            yield bytes([letter])

    assert (
        start(ARITHMETIC, "--rest_api_timeout_in_ms=1000").send("POST", PREDICT, slowly())[0] == 200
    )


@pytest.mark.parametrize(
    ("sent", "status"), [(b"POST /v1/models HTTP/1.1\r\nHost", 408), (b"hello\r\n\r\n", 400)]
)
def test_unfinished_and_malformed_requests_are_refused(start, sent, status):
    with start(ARITHMETIC, "--rest_api_timeout_in_ms=200").socket() as client:
        client.sendall(sent)
        assert status_of(client) == status


def test_a_silent_connection_is_closed(start):
    with start(ARITHMETIC, "--idle_timeout_seconds=0.05").socket() as client:
        assert client.recv(1) == b""


def test_connections_over_the_limit_are_refused(start):
    server = start(ARITHMETIC, "--max_connections=2")
    with server.socket(), server.socket(), server.socket() as third:
        assert status_of(third) == 503
    wait_until(lambda: server.send("GET", "/healthz")[0] == 200)


def test_requests_share_a_batch_and_a_bad_one_fails_alone(start, tmp_path):
    parameters = "max_batch_size { value: 3 } batch_timeout_micros { value: 60000000 }"
    server = start(ARITHMETIC, *batching(tmp_path, parameters))
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda index: square(server, index), [1, 2, 3]))
        assert [reply["predictions"] for _, reply in replies] == [
            [{"rows": 3, "square": index**2}] for index in (1, 2, 3)
        ]
        replies = list(pool.map(lambda index: square(server, index), [2, 99, 3]))
    assert [status for status, _ in replies] == [200, 400, 200]
    assert replies[2][1]["predictions"][0]["square"] == 9


def test_a_full_queue_refuses_and_a_late_request_times_out(start, tmp_path):
    flags = batching(tmp_path, "batch_timeout_micros { value: 1000000 }")
    server = start(ARITHMETIC, "--max_queued_requests=2", "--rest_api_timeout_in_ms=500", *flags)
    with ThreadPoolExecutor(3) as pool:
        statuses = pool.map(lambda index: square(server, index)[0], [1, 2, 3])
    assert sorted(statuses) == [503, 504, 504]


def test_a_call_that_runs_past_its_deadline_is_stopped(start):
    server = start(ARITHMETIC, "--rest_api_timeout_in_ms=100")
    status, reply = server.call("serving:predict", {"signature_name": "slow", "inputs": 2**31 - 1})
    assert status == 504
    assert "timeout" in reply["error"]


def test_sigterm_finishes_what_was_accepted(start):
    server = start(ARITHMETIC)
    body = json.dumps({"signature_name": "slow", "inputs": 200_000}).encode()
    with server.socket() as client:
        client.sendall(f"POST {PREDICT} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n".encode())
        server.process.terminate()
        wait_until(lambda: "Finishing" in server.log.read_text())
        client.sendall(body)
        reply = client.makefile("rb").read()
    assert b"Connection: close" in reply
    assert b'{"outputs": 0.739' in reply  # The fixed point of the cosine.
