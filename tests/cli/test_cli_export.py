"""`vivace export`, and the options of a random model. tests/keras has custom code."""

import numpy as np
from program import API, answer, call

import vivace


def test_export_writes_a_file_that_gives_the_same_answers(tmp_path):
    path = tmp_path / "sum.vivace"
    assert answer("export", API / "sum.keras", "-o", path) == {"output": str(path)}
    assert vivace.load(path).predict([[1, 1, 1]]).tolist() == [[16]]
    assert "would replace" in call("export", path, "-o", path, status=2).stderr


def test_a_random_model_says_so_and_repeats_with_a_seed(tmp_path):
    noisy, rows = API / "noisy.keras", tmp_path / "rows.npy"
    np.save(rows, np.zeros((2, 3), "float32"))
    assert answer("inspect", noisy)["signatures"][0]["random"]
    assert "answers are random" in call("inspect", noisy).stdout
    runs = [call("run", noisy, rows, *seed).stdout for seed in (["--seed", 5], ["--seed", 5], [])]
    assert runs[0] == runs[1] != runs[2]
    assert "are random" in call("verify", noisy, rows, "--expected", rows, status=2).stderr
