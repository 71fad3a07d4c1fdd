import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import ARITHMETIC, DOUBLING, MLP, add_version, entries, wait_until, write_config

import vivace

ONE = {"instances": [[1]]}
ANSWER = (200, {"predictions": [[2.5]]})


def serve(start, base):
    return start("--model_name=m", f"--model_base_path={base}")


def test_swaps_lose_no_request(start, tmp_path):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    server = serve(start, tmp_path / "m")

    def swap():
        for number in range(2, 8):
            add_version(tmp_path / "m", number, ARITHMETIC)
            wait_until(lambda number=number: server.states().get(number) == "AVAILABLE")

    with ThreadPoolExecutor(1) as pool:
        swapping = pool.submit(swap)
        while not swapping.done():
            assert server.call("m:predict", ONE) == ANSWER
        swapping.result()
    assert list(server.states().values()) == ["AVAILABLE"] + ["END"] * 6


@pytest.mark.parametrize(
    "name",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
def test_a_half_copied_version_waits_until_it_is_whole(start, tmp_path, name):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    server = serve(start, tmp_path / "m")
    partial = add_version(tmp_path, "partial", ARITHMETIC)
    os.truncate(partial / name, 2 if "data" in name else (partial / name).stat().st_size // 2)
    partial.rename(tmp_path / "m" / "2")
    wait_until(lambda: server.states() == {2: "END", 1: "AVAILABLE"})
    assert server.call("m")[1]["model_version_status"][0]["status"]["error_code"] == "DATA_LOSS"
    assert server.call("m:predict", ONE) == ANSWER

    add_version(tmp_path / "m", 2, ARITHMETIC)
    wait_until(lambda: server.states() == {2: "AVAILABLE", 1: "END"})


def test_removing_a_version_goes_back_to_the_one_before(start, tmp_path):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    add_version(tmp_path / "m", 2, MLP)
    server = serve(start, tmp_path / "m")
    assert server.call("m:predict", {"instances": [[1, 2, 3]]})[0] == 200
    shutil.rmtree(tmp_path / "m" / "2")
    wait_until(lambda: server.call("m:predict", ONE) == ANSWER)


def test_it_is_not_ready_until_it_has_a_model(start, tmp_path):
    server = serve(start, tmp_path / "m")
    assert [server.send("GET", path)[0] for path in ("/healthz", "/readyz")] == [200, 503]
    add_version(tmp_path / "m", 1, ARITHMETIC)
    wait_until(lambda: server.send("GET", "/readyz")[0] == 200)


def test_policies_labels_and_bad_entries(start, tmp_path):
    for number in (1, 2, 3):
        add_version(tmp_path / "m", number, ARITHMETIC if number == 1 else MLP)
    (tmp_path / "broken" / "1").mkdir(parents=True)
    base = f'base_path: "{tmp_path}/m"'
    flag = write_config(
        tmp_path / "config",
        'name: "relative" base_path: "m"',
        f'name: "broken" base_path: "{tmp_path}/broken"',
        f'name: "all" {base} model_version_policy {{ all {{}} }}',
        f'name: "two" {base} model_version_policy: {{ latest {{ num_versions: 2 }} }}',
        f"name: 'm' {base} model_version_policy {{ specific {{ versions: [1, 3] }} }}"
        ' version_labels { key: "stable" value: 1 }',
    )
    server = start(flag, "--model_config_file_poll_wait_seconds=0.01")
    found = {name: list(server.states(name)) for name in ("relative", "all", "two", "m")}
    assert found == {"relative": [], "all": [3, 2, 1], "two": [3, 2], "m": [3, 1]}
    assert server.states("broken") == {1: "END"}
    assert server.call("m/labels/stable:predict", ONE) == ANSWER

    (tmp_path / "config").write_text("model_config_list { konfig {} }")
    wait_until(lambda: 'line 1: there is no field "konfig"' in server.log.read_text())
    assert server.call("m/versions/1:predict", ONE) == ANSWER
    write_config(tmp_path / "config", f'name: "new" {base}')
    wait_until(lambda: server.states("new") == {3: "AVAILABLE"})
    assert server.states("m") == {}


def test_numbered_versions_win_over_a_stray_model(start, tmp_path):
    add_version(tmp_path, "m", ARITHMETIC)
    add_version(tmp_path / "m", 7, MLP)
    server = serve(start, tmp_path / "m")
    assert server.states() == {7: "AVAILABLE"}
    assert "itself is ignored" in server.log.read_text()
    shutil.rmtree(tmp_path / "m" / "7")
    wait_until(lambda: "has no version to serve" in server.log.read_text())
    assert server.states() == {7: "AVAILABLE"}


def test_an_empty_base_path_unloads_nothing(start, tmp_path):
    add_version(tmp_path / "m", 1, ARITHMETIC)
    server = serve(start, tmp_path / "m")
    shutil.rmtree(tmp_path / "m" / "1")
    wait_until(lambda: "has no version to serve" in server.log.read_text())
    assert server.call("m:predict", ONE) == ANSWER
    add_version(tmp_path / "m", 2, ARITHMETIC)
    wait_until(lambda: server.states() == {2: "AVAILABLE", 1: "END"})


def test_a_version_that_is_removed_from_among_others_is_unloaded(start, tmp_path):
    for number in (1, 2):
        add_version(tmp_path / "m", number, ARITHMETIC)
    entry = entries(m=tmp_path / "m")[0] + " model_version_policy { all {} }"
    server = start(write_config(tmp_path / "config", entry))
    shutil.rmtree(tmp_path / "m" / "2")
    wait_until(lambda: server.states() == {2: "END", 1: "AVAILABLE"})


def test_a_config_may_use_the_whole_text_format(start, tmp_path):
    add_version(tmp_path / "m?", 16, ARITHMETIC)
    entry = rf"""
        name: "m" base_path: "file://{tmp_path}/m\?"
        model_version_policy {{ specific {{ versions: 0x10 }} }}
        logging_config {{
          sampling_config {{ sampling_rate: 1e+0 }}
          custom_logging_config {{ [type.googleapis.com/some.Config] {{ on: t }} }}
        }}"""
    assert start(write_config(tmp_path / "config", entry)).states() == {16: "AVAILABLE"}


def test_a_version_may_be_a_saved_vivace_file(start, tmp_path):
    (tmp_path / "m/3").mkdir(parents=True)
    vivace.load(DOUBLING).save(tmp_path / "m/3/doubling.vivace")
    server = start(tmp_path / "m")
    assert server.call("m:predict", {"instances": [4.0]}) == (200, {"predictions": [1024.0]})
