import pytest

pytest.importorskip("tensorflow")
pytest.importorskip("keras")

from check_saved_model_cases import cases_in, check_case
from make_saved_model_cases import write_seeds


def test_exports_of_random_models_agree_with_tensorflow(tmp_path):
    assert write_seeds(tmp_path, range(15)) >= 10
    for case in cases_in(tmp_path):
        check_case(case, optimize=True)
