"""Where outputs may go."""

import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from program import API, PROGRAM, call, write


@pytest.mark.parametrize(
    "command",
    [
        "profile m.keras -o m.keras",
        "profile m.keras --flame-graph ./m.keras",
        "bench m.keras -o link",
        "bench m.keras -o other.h5",
        "run m.keras x.csv -o x.csv",
        "run m.keras x=x.csv -o x.csv",
        "run m.keras x.csv --labels labels.txt -o labels.txt",
        "run m.keras x.csv --format csv -o saved/variables/variables.index",
        "profile m.keras --against x.csv -o x.csv",
        "compare x.csv labels.txt --html x.csv",
        "profile m.keras -o new --flame-graph ./new",
    ],
)
def test_no_output_replaces_a_model_an_input_or_another_output(tmp_path, command):
    shutil.copy(API / "sum.keras", tmp_path / "m.keras")
    (tmp_path / "link").symlink_to("m.keras")
    (tmp_path / "saved" / "variables").mkdir(parents=True)
    names = "x.csv labels.txt other.h5 saved/saved_model.pb saved/variables/variables.index"
    for name in names.split():
        write(tmp_path / name, "1,0,2\n")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    error = call(*command.split(), cwd=tmp_path, status=2).stderr
    assert "no output may replace" in error or "two outputs" in error
    assert contents() == before


def test_a_signal_during_the_last_write_leaves_the_old_file_and_no_other(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((10_000, 3)))
    write(tmp_path / "y.csv", "old")

    def limit():  # The one signal whose moment a test can choose.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [PROGRAM, "run", API / "sum.keras", "x.npy", "-o", "y.csv"]
    assert subprocess.call(command, cwd=tmp_path, preexec_fn=limit) == -signal.SIGXFSZ
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.npy", "y.csv"]
    assert (tmp_path / "y.csv").read_text() == "old"
