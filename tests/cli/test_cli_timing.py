import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from program import API, ARRAYS, FIXTURES, answer, call, failure, write

import vivace

STORED = FIXTURES / "cli"  # These stand for what users have saved: never write them again.
HOSTILE = '<img src=x onerror="document.title=1">&'


def runtime(times, name="vivace", environment=0):
    rounds = [{"calls": 1, "seconds": t, "samples": [t]} for t in map(float, times)]
    return {
        **{"name": name, "environment": environment, "threads": 1, "libraries": {"lib": name}},
        **{"load_seconds": 1, "first_answer_seconds": 1, "peak_memory_bytes": 1},
        "measurements": [{"method": "run", "batch_size": 1, "callers": 1, "rounds": rounds}],
    }


def save(path, *runtimes, cpu="a", version=1):
    result = {"format": "vivace-bench", "version": version, "model": "m", "inputs": ""}
    return write(path, json.dumps({**result, "machine": {"cpu": cpu}, "runtimes": runtimes}))


def drift(rng):
    """The machine's speed over 15 rounds: a slope of up to 5% either way, and a random walk."""
    return np.exp(
        rng.uniform(-0.05, 0.05) * np.linspace(0, 1, 15) + rng.normal(0, 0.005, 15).cumsum()
    )


def noise(rng):
    """2% in each round, and one round in ten up to three times as slow."""
    return rng.lognormal(0, 0.02, 15) * np.where(rng.random(15) < 0.1, rng.uniform(1.2, 3, 15), 1)


def alarm_rate(folder, slowdown, one_file, trials):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(trials):
        speed = drift(rng)
        before = speed * noise(rng)
        after = (speed if one_file else drift(rng)) * noise(rng) * slowdown
        if one_file:
            files = [save(folder / "a", runtime(before, "old", 1), runtime(after, "new", 2))]
        else:
            files = [save(folder / "a", runtime(before)), save(folder / "b", runtime(after))]
        alarms += answer("compare", *files, status=None)["regression"]
    return alarms / trials


# Results of their own drift apart. That brings the rates near the bounds, and needs more trials.
@pytest.mark.parametrize(("one_file", "trials"), [(False, 1000), (True, 200)])
def test_tells_a_slowdown_from_drift_and_outliers(tmp_path, one_file, trials):
    assert alarm_rate(tmp_path, 1.0, one_file, trials) <= 0.05
    assert alarm_rate(tmp_path, 1.1, one_file, trials) >= 0.9


def test_rank_tests_give_the_textbook_values(tmp_path):
    before = np.linspace(1, 1.09, 10)
    files = [save(tmp_path / "a", runtime(before)), save(tmp_path / "b", runtime(2 * before))]
    point = answer("compare", *files, status=1)["series"][0]["points"][1]
    ratios = np.sort(np.divide.outer(2 * before, before), axis=None)
    assert point["p"] == pytest.approx(2 / 184756)  # 20 choose 10
    assert [point["low"], point["high"]] == pytest.approx([ratios[23], ratios[-24]])  # U = 23
    assert not answer("compare", *files, "--threshold", 150)["regression"]
    assert answer("compare", *files[::-1])["series"][0]["points"][1]["verdict"] == "faster"


def test_finds_a_gradual_decline_that_no_pair_shows(tmp_path):
    wide = np.geomspace(0.5, 2, 15)
    files = [save(tmp_path / str(day), runtime(wide * 1.015**day)) for day in range(8)]
    (series,) = answer("compare", *files, status=1)["series"]
    assert {point["verdict"] for point in series["points"][1:]} == {"unchanged"}
    assert series["trend"]["ratio"] == pytest.approx(1.015**7)
    assert series["trend"]["p"] == pytest.approx(2 / 40320)  # 8!


def test_warns_of_other_machines_and_too_few_rounds(tmp_path):
    files = [save(tmp_path / cpu, runtime([1, 2]), cpu=cpu) for cpu in "ab"]
    warnings = call("compare", *files).stderr
    assert "machines differ" in warnings
    assert "--rounds" in warnings


def test_refuses_what_it_cannot_compare(tmp_path):
    assert "nothing to compare" in failure("compare", save(tmp_path / "a", runtime([1])))
    assert "newer vivace" in failure("compare", save(tmp_path / "a", runtime([1]), version=2))
    assert "0 rounds" in failure("compare", save(tmp_path / "a", runtime([])))
    assert "cannot be a time" in failure("compare", save(tmp_path / "a", runtime([-1])))
    assert "not a vivace-bench" in failure("compare", STORED / "profile-version-1.json")


def test_reads_results_of_version_1():
    found = answer("compare", STORED / "bench-version-1.json", status=1)
    assert [point["label"] for point in found["series"][0]["points"]] == ["old", "new"]
    assert "bilstm" in call("profile", STORED / "profile-version-1.json").stdout


def test_bench_saves_every_combination_for_compare(tmp_path):
    flags = ["--batch-size=1,8", "--callers=1,2", "--rounds=3", "--round-time=0.001"]
    call("bench", API / "text.keras", *flags, "-o", tmp_path / "a.json")
    (measured,) = json.loads((tmp_path / "a.json").read_text())["runtimes"]
    cases = [(m["batch_size"], m["callers"], len(m["rounds"])) for m in measured["measurements"]]
    assert cases == [(1, 1, 3), (1, 2, 3), (8, 1, 3), (8, 2, 3)]
    assert all(0 < m["p50"] <= m["p95"] <= m["p99"] for m in measured["measurements"])
    assert len(answer("compare", tmp_path / "a.json", tmp_path / "a.json")["series"]) == 4


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_report_with_names_as_text(tmp_path):
    times = np.linspace(1, 1.1, 10)
    result = save(tmp_path / "a", runtime(times, "old", 1), runtime(2 * times, HOSTILE, 2))
    call("compare", result, "--html", tmp_path / "report.html", status=1)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/browser"]
    command = ["chromium", *flags, (tmp_path / "report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "Regression: 1 slowdown" in page
    assert page.count("<circle") == 20
    assert "&lt;img src=x" in page
    assert "<img" not in page


def test_profiles_count_arithmetic_under_the_users_layer_names():
    # 6 rows of 4 steps in 2 directions, with 4 gates of 2 units over 3 features and 2 states.
    expected = 6 * 4 * 2 * (4 * 2) * (3 + 2)
    steps = answer("profile", API / "text.keras", "--batch-size=6", "--time=0")["steps"]
    assert sum(step["multiply_adds"] for step in steps) == expected
    profile = vivace.load(API / "text.keras").profile(ARRAYS["text.x0"], seconds=0)
    assert sum(step.multiply_adds for step in profile.steps) == expected
    assert "words + bidirectional" in repr(profile)


@pytest.mark.parametrize("command", ["bench", "profile"])
def test_refuses_a_batch_size_that_the_model_fixes_otherwise(command):
    assert "fixed at 1" in failure(command, API / "total.h5", "--batch-size=2", status=2)


def test_names_what_runs_on_reference_loops(tmp_path):
    steps = (
        vivace.Step("a", "Dense", "k", 0, 3, 0),
        vivace.Step("b", "Scan", "reference", 0, 1, 0),
    )
    vivace.Profile("model", steps).save(tmp_path / "saved")
    assert "On reference loops: Scan 25.0%" in call("profile", tmp_path / "saved").stdout


def test_a_profile_leaves_the_state_alone():
    model = vivace.load(API / "total.h5")
    model.profile([[[5.0]]], seconds=0.001)
    assert model.predict([[[1.0]]]) == 1


def test_shows_the_change_between_profiles_and_draws_names_as_text(tmp_path):
    def saved(name, seconds):
        loop = vivace.Step(HOSTILE, "Loop", "reference", 0, seconds, 0)
        steps = (
            vivace.Step("a", "Dense", "k", 0, 1, 0),
            loop,
            vivace.Step("b", "Op", "k", 1, 1, 0),
        )
        vivace.Profile("model", steps).save(tmp_path / name)
        return tmp_path / name

    graph = tmp_path / "graph.svg"
    found = answer("profile", saved("new", 3), "--against", saved("old", 2), "--flame-graph", graph)
    assert found["changes"][0] == {"layer": HOSTILE, "before": 2, "after": 3}
    boxes = ElementTree.parse(graph).findall("{*}g")
    widths = {box.findtext("{*}title"): float(box.find("{*}rect").get("width")) for box in boxes}
    assert widths[f"{HOSTILE}: 3.00 s, was 2.00 s"] == 0.75 * widths["model: 4.00 s, was 3.00 s"]
