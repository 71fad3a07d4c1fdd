"""A list is taken only where the model orders its inputs. See fixtures/make_named_inputs.py."""

import pickle

import numpy as np
import pytest
from api_models import FOLDER

import vivace
from vivace._inputs import in_input_order

NAMED = {"age": np.float32([[1]]), "tenure": np.float32([[2]]), "spend": np.float32([[3]])}


@pytest.mark.parametrize("file", ["dict.keras", "dict.h5", "dict.pb"])
def test_inputs_that_were_a_dict_are_not_taken_as_a_list(file):
    model = vivace.load(FOLDER / "named" / file)
    assert model.predict(NAMED).tolist() == [[321]]
    copy = pickle.loads(pickle.dumps(model))
    for call in (model.predict, model, model.run, model.profile, model.session().run, copy.predict):
        for given in (list(NAMED.values()), tuple(NAMED.values()), [[[1]], [[2]], [[3]]]):
            with pytest.raises(vivace.InputError, match='dict of "age", "spend", "tenure"'):
                call(given)


@pytest.mark.parametrize(("file", "order"), [("sorted.keras", sorted), ("list.pb", list)])
def test_a_list_is_taken_where_it_can_mean_one_thing(file, order):
    model = vivace.load(FOLDER / "named" / file)
    assert model.predict([NAMED[name] for name in order(NAMED)]).tolist() == [[321]]


def test_the_columns_of_a_table_go_by_name():
    signature = vivace.load(FOLDER / "named/dict.keras").signatures["serving_default"]
    assert in_input_order(list(NAMED), {}, signature) == ["age", "spend", "tenure"]
    assert in_input_order(["tenure", "age"], {"spend": "b"}, signature) == ["age", "b", "tenure"]
    with pytest.raises(vivace.InputError, match="as a keyword"):
        in_input_order(["a", "b", "c"], {}, signature)
