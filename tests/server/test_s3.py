"""Models in a real S3 server."""

import collections
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import ARITHMETIC, DOUBLING, MLP, entries, wait_until, write_config
from stores import Seaweed, environment, files_of

import vivace

pytestmark = pytest.mark.skipif(
    not os.path.isfile(os.environ.get("VIVACE_WEED", "")), reason="needs SeaweedFS"
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("store"))
    yield server
    server.stop()


@pytest.fixture
def serve(start, store, tmp_path):
    def serve_one(*arguments, **variables):
        return start(*arguments, environment=environment(tmp_path, **store.variables | variables))

    return serve_one


def predict(server, model="m"):
    return server.call(f"{model}:predict", {"instances": [4.0]})


def test_versions_are_served_from_a_prefix_with_odd_characters(store, serve, tmp_path):
    prefix = "a b/ü+&=%"
    store.upload(f"{prefix}/7", ARITHMETIC)
    store.put(f"{prefix}/7/assets.extra/", b"")
    store.upload(f"{prefix}x/9", DOUBLING)
    server = serve("--model_name=m", f"--model_base_path=s3://models/{prefix}/")
    assert server.states() == {7: "AVAILABLE"}
    store.upload(f"{prefix}/8", DOUBLING)
    wait_until(lambda: server.states() == {7: "END", 8: "AVAILABLE"})
    assert predict(server) == (200, {"predictions": [1024.0]})
    assert list((tmp_path / "downloads").iterdir()) == []


def test_every_format_is_served_from_a_config(store, serve, tmp_path):
    vivace.load(MLP).save(tmp_path / "mlp.vivace")
    store.upload("saved/1", tmp_path / "mlp.vivace")
    store.upload("files", MLP)
    store.upload("bare", DOUBLING)
    paths = {"saved": "saved", "file": f"files/{MLP.name}", "bare": "bare"}
    urls = {name: f"s3://models/{path}" for name, path in paths.items()}
    server = serve(write_config(tmp_path / "config", *entries(**urls)))
    assert [server.states(name) for name in paths] == [{1: "AVAILABLE"}] * 3


def test_a_listing_of_many_pages_is_read_to_its_end(store, serve):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: store.put(f"many/1{i:04}/x", b""), range(1100)))
    store.upload("many/99999", DOUBLING)
    assert serve("s3://models/many").states("many") == {99999: "AVAILABLE"}


def test_a_wrong_secret_is_reported_without_it(store, serve):
    store.upload("locked/1", DOUBLING)
    server = serve("s3://models/locked", AWS_SECRET_ACCESS_KEY="mistaken")
    assert "403" in server.log.read_text()
    assert "mistaken" not in server.log.read_text()
    assert server.send("GET", "/readyz")[0] == 503


def cut_off_upload(store, key):
    """A connection that ends in the middle of its body."""
    url = store.client.generate_presigned_url("put_object", {"Bucket": "models", "Key": key})
    target = url.split(store.endpoint)[1]
    with socket.create_connection(("127.0.0.1", int(store.endpoint.split(":")[1]))) as connection:
        head = f"PUT {target} HTTP/1.1\r\nHost: {store.endpoint}\r\nContent-Length: 9999\r\n\r\n"
        connection.sendall(head.encode() + b"\x08\x01")


def test_a_hundred_swaps_under_load_lose_no_request(store, serve):
    store.upload("swaps/1", ARITHMETIC)
    server = serve("--model_name=m", "--model_base_path=s3://models/swaps")
    first = predict(server)
    replies, done = collections.Counter(), threading.Event()

    def load():
        while not done.is_set():
            replies[str(predict(server))] += 1

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(load) for _ in range(2)]
        try:
            for number in range(2, 102):
                model = ARITHMETIC if number % 2 else DOUBLING
                if number % 5 == 0:
                    store.put(
                        f"swaps/{number}/saved_model.pb", files_of(model)["saved_model.pb"][:99]
                    )
                    cut_off_upload(store, f"swaps/{number}/variables/variables.index")
                    wait_until(lambda n=number: server.states().get(n) == "END")
                    assert server.states()[number - 1] == "AVAILABLE"
                store.upload(f"swaps/{number}", model)
                if number == 52:
                    store.stop()
                    wait_until(lambda: "connect" in server.log.read_text())
                    assert server.send("GET", "/readyz")[0] == 200
                    store.start()
                wait_until(lambda n=number: server.states().get(n) == "AVAILABLE")
        finally:
            done.set()
        for client in clients:
            client.result()
    assert set(replies) == {str(first), str((200, {"predictions": [1024.0]}))}
    print(replies.total(), "requests")
