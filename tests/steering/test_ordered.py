"""Text that has an order. The rows are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rulegen

GRADES = ["AA", "A", "B", "C", "D"]
TEXT = 'format 2 target y input g: text ordered ("AA", "A", "B") rule r: if g >= "A" then 1 default 0'
EVERY = pd.DataFrame({"g": [*GRADES, "unknown", None]})


def graded():
    """No row has the worst grade."""
    grades = np.random.default_rng(0).choice(GRADES[:-1], 400)
    return pd.DataFrame({"g": grades, "y": np.isin(grades, ["B", "C"]) & (np.arange(400) % 8 > 0)})


def test_a_limit_follows_the_order_and_other_text_fails_it():
    model = rulegen.loads(TEXT)
    assert list(model.predict(EVERY)) == [0, 1, 1, 0, 0, 0, 0]
    assert [rulegen.consult(model, {"g": grade}).label for grade in ("AA", "B")] == [0, 1]
    assert rulegen.loads(str(model)) == model
    assert rulegen.diff(model, rulegen.loads(TEXT.replace('>= "A"', 'in ("A", "B")'))).equivalent


@pytest.mark.parametrize(("old", "new"), [('>= "A"', '>= "Z"'), ('>= "A"', '> "B"'), ('"AA", ', '"A", ')])
def test_a_limit_needs_a_place_in_a_true_order(old, new):
    with pytest.raises(rulegen.RuleFileError, match="order"):
        rulegen.loads(TEXT.replace(old, new))


@pytest.mark.parametrize("options", [{}, {"method": "classic"}, {"focus": True, "increasing": "g"}])
def test_the_worst_grade_is_not_exempt_for_want_of_rows(options):
    model = rulegen.learn(graded(), "y", ordered={"g": GRADES}, **options)
    assert list(model.predict(EVERY[:5])) == [False, False, True, True, True]
    assert model == rulegen.learn(graded().astype({"g": pd.CategoricalDtype(GRADES, ordered=True)}), "y", **options)


def test_a_new_order_outdates_the_figures_and_can_break_a_direction():
    text = str(rulegen.learn(graded(), "y", ordered={"g": GRADES}, focus=True, increasing="g"))
    assert rulegen.loads(text.replace('"A", "B"', '"B", "A"')).rules[0].stale
    assert "direction" in [finding.code for finding in rulegen.check(rulegen.loads(text.replace(">=", "<")))]


def test_the_command_takes_an_order_and_names_a_value_that_it_lacks(run):
    graded().to_csv("t.csv", index=False)
    learn = ("learn", "t.csv", "--target", "y", "--ordered")
    assert run(*learn, "g=AA,A,B,C,D", "--cv", "2", "--trace", "-o", "r.rules").exit_code == 0
    assert 'g >= "B"' in Path("r.rules").read_text()
    assert 'also has "C"' in run(*learn, "g=AA,A,B").stderr


def test_the_textbook_commands_take_an_ordered_categorical():
    rows = graded().astype({"g": pd.CategoricalDtype(GRADES, ordered=True)})
    assert rulegen.tree(rows, "y").leaves and rulegen.gains(rows, "y").chosen
