"""Loads that do not end by themselves."""

import os
import shutil

import grpc
import pytest
from rpc import FLOAT, MODELS, call, connect, health, predict, record, reload_request, tensor
from serving import (
    ARITHMETIC,
    DOUBLING,
    NO_LOOP_LIMIT,
    PATIENCE,
    add_version,
    entries,
    wait_until,
    write_config,
)
from wire import encode

ONE = {"instances": [[1]]}
ANSWER = (200, {"predictions": [[2.5]]})
PATIENT = {"environment": NO_LOOP_LIMIT}
NO_TIMEOUT = "--rest_api_timeout_in_ms=0"  # A warm-up file then has as long as it likes.


def add_endless_version(base, number):
    """Its warm-up file has a request that never ends."""
    folder = add_version(base.parent, "staged", DOUBLING)
    (folder / "assets.extra").mkdir()
    request = record({6: {1: predict(x=tensor(FLOAT, [], {}))}})
    (folder / "assets.extra" / "tf_serving_warmup_requests").write_bytes(request)
    base.mkdir(exist_ok=True)
    shutil.move(folder, base / str(number))


@pytest.mark.parametrize("limit", [1000, 10**15])
def test_a_loop_that_never_ends_on_zeros_is_served(start, limit):
    environment = os.environ | {"VIVACE_MAX_ITERATIONS": str(limit)}
    server = start(DOUBLING, "--model_name=m", environment=environment)
    assert server.call("m:predict", {"inputs": 1}) == (200, {"outputs": 1024})


def test_a_load_holds_up_no_other_model_no_config_and_no_stop(start, tmp_path):
    paths = {name: tmp_path / name for name in ("a", "b")}
    for path in paths.values():
        add_version(path, 1, ARITHMETIC)
    flag = write_config(tmp_path / "config", *entries(**paths))
    server = start(flag, NO_TIMEOUT, "--model_config_file_poll_wait_seconds=0.01", **PATIENT)
    add_endless_version(paths["a"], 2)
    wait_until(lambda: 2 in server.states("a"))
    add_version(paths["b"], 2, ARITHMETIC)
    wait_until(lambda: server.states("b").get(2) == "AVAILABLE")
    write_config(tmp_path / "config", *entries(**paths, c=ARITHMETIC))
    wait_until(lambda: server.call("c:predict", ONE) == ANSWER)
    assert server.states("a") == {2: "LOADING", 1: "AVAILABLE"}
    assert server.call("a:predict", ONE) == ANSWER


def test_a_later_config_interrupts_a_load(start, tmp_path):
    server = start(ARITHMETIC, NO_TIMEOUT, **PATIENT)
    add_endless_version(tmp_path / "m", 2)
    with connect(server) as channel:
        reload = channel.unary_unary(f"/{MODELS}/HandleReloadConfigRequest")
        waiting = reload.future(encode(reload_request(m=tmp_path / "m")))
        wait_until(lambda: server.states() == {2: "LOADING"})
        call(server, "HandleReloadConfigRequest", reload_request(), MODELS)
        assert waiting.exception(PATIENCE).code() == grpc.StatusCode.ABORTED

        waiting = reload.future(encode(reload_request(m=tmp_path / "m")))
        wait_until(lambda: server.states() == {2: "LOADING"})
        call(server, "HandleReloadConfigRequest", reload_request(m=ARITHMETIC), MODELS)
        assert waiting.exception(PATIENCE) is None
    assert server.call("m:predict", ONE) == ANSWER


def test_the_ports_open_without_a_model_that_is_still_loading(start, tmp_path):
    add_endless_version(tmp_path / "a", 1)
    flag = write_config(tmp_path / "config", *entries(a=tmp_path / "a", b=ARITHMETIC))
    server = start(flag, NO_TIMEOUT, **PATIENT)
    assert server.call("b:predict", ONE) == ANSWER
    assert (server.send("GET", "/readyz")[0], health(server)) == (503, "NOT_SERVING")


def test_sigterm_stops_the_first_loads(start, tmp_path):
    add_endless_version(tmp_path / "a", 1)
    flag = write_config(tmp_path / "config", *entries(a=tmp_path / "a", b=ARITHMETIC))
    server = start(flag, NO_TIMEOUT, until="b version 1 is live", **PATIENT)
    assert server.stop() == 0


def test_a_warmup_request_that_never_ends_fails_its_version(start, tmp_path):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    add_endless_version(tmp_path / "m", 2)
    server = start(tmp_path / "m", "--rest_api_timeout_in_ms=50", **PATIENT)
    newest, before = server.call("m")[1]["model_version_status"]
    assert (newest["status"]["error_code"], before["state"]) == ("DEADLINE_EXCEEDED", "AVAILABLE")
