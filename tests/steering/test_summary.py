import numpy as np
import pandas as pd
import pytest
from support.made_up import grades, loans, noisy

import rulegen


def notes(table, **options):
    return " ".join(rulegen.summary(table, table.columns[-1], **options).notes)


def test_learn_itself_is_silent(capsys):
    table = loans().assign(id=np.arange(1000))
    assert rulegen.learn(table, "status") == rulegen.summary(table, "status").model
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("method", ["compact", "classic"])
def test_the_options_named_for_a_missed_class_find_it(method):
    text = notes(grades(), method=method)
    assert 'No rule gives "high" or "low" (14.0% of the rows): another class is likelier' in text
    assert "balance=True" in text
    assert notes(grades(), method=method, balance=True) == ""


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        (loans(), {}, "pass balance=True, or focus='bad'."),
        (grades(), {"balance": True, "max_rules": 1}, "max_rules=1 leaves no room"),
        (grades(), {"cost": "low:usual=1.5"}, "another answer is cheaper"),
        (grades(), {"focus": "low", "min_precision": 0.9}, "Lower `min_precision`."),
        (grades(), {"balance": True, "min_support": 900}, "`min_support`"),
        (grades().assign(region="one"), {}, "no input column tells one row from another"),
        (grades().assign(region=np.nan), {"use": "region"}, "no input column tells one row from another"),
        (pd.DataFrame({"x": [1, 2] * 20, "y": ["a"] * 39 + ["b"]}), {}, "1 row of a class is too few"),
        (pd.DataFrame({"x": [1, 2] * 20, "y": list("aabb") * 10}), {}, "nothing was found"),
    ],
)
def test_a_missed_class_is_explained(table, options, reason):
    assert reason in notes(table, **options)


def test_a_class_that_is_hardly_found_is_noted():
    table = pd.DataFrame({"x": [0] * 40 + [1] * 1960, "y": ["rare"] * 500 + ["usual"] * 1500})
    assert 'finds only 8.0% of the "rare" rows' in notes(table, simplicity=0)


def test_columns_set_aside_and_give_aways():
    table = noisy()
    table.insert(0, "order no", [f"A{number}" for number in range(400)])
    table.insert(0, "outcome", table.y.str.upper())
    table.loc[:2, "y"] = None
    result = rulegen.summary(table, "y")
    assert (result.set_aside, result.giveaways) == ({"order no": "an identifier"}, ["outcome"])
    assert "use='order no'" in str(result)
    assert "ignore='outcome'" in str(result)
    assert "Left out 3 rows without a target." in str(result)


def test_a_test_table_may_have_new_classes_gaps_and_weights():
    table = pd.DataFrame({"x": [1, 2] * 20, "w": [1, 3] * 20, "y": ["a", "b"] * 20})
    test = pd.DataFrame({"x": [1, 2, 2, 1], "w": [6, 1, 1, None], "y": ["a", "b", "new", None]})
    weighted = rulegen.summary(table, "y", weight="w", test=test).test
    assert (weighted.rows, weighted.accuracy, weighted.weighted) == (3, 7 / 8, True)
    plain = rulegen.summary(table, "y", weight="w", test=test.drop(columns="w")).test
    assert (plain.accuracy, plain.weighted) == (2 / 3, False)


def test_the_baseline_is_the_best_single_answer_for_the_goal():
    assert rulegen.summary(loans(), "status").training.baseline_label == "good"
    assert rulegen.summary(loans(), "status", cost="bad:good=50").training.baseline_label == "bad"
