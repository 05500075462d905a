"""`check`, `diff` and `consult` on pieces of text, formulas and alternatives."""

import pandas as pd
import pytest

import rulegen
from rulegen.review.evaluate import recounted

HEAD = "format 2 target y input c: text any case input a: number input b: number input d: date input e: date "


def listed(*tests, lets="let r = a / b let days = d - e"):
    rules = " ".join(f"rule R{at}: if {test} then {at}" for at, test in enumerate(tests, 1))
    return rulegen.loads(f"{HEAD}{lets} {rules} default 0")


@pytest.mark.parametrize(
    ("tests", "codes"),
    [
        (['c contains "flix"', 'c starts with "NETFLIX"'], ["shadowed"]),
        (['c contains "netflix"', 'c contains "flix"'], []),
        (['c contains "ab"', 'c in ("xaby", "AB")'], ["shadowed"]),
        (['c starts with "a" and c starts with "b"'], ["contradiction"]),
        (['c starts with "a" and c ends with "b" and c not contains "ab"'], []),
        (['c contains "netflix" and c contains "flix"'], ["redundant"]),
        (["a > 1 or b > 1", "a > 2", "b > 0"], ["shadowed"]),
        (["a > 1", "b > 1", "a > 2 or b > 2"], ["shadowed"]),
        (["r > 1", "r > 2"], ["shadowed"]),
        (
            [
                "r > 0.45 and a > 1000",
                "r = 0.25 and b < 0",
                "days > 30 and d < 2020-01-01",
                "r is missing and a > 0 and b >= 0",
            ],
            [],
        ),
        (["a is missing and r > 1"], ["contradiction"]),
        (["a > 10 and 0 < b < 1 and r < 1"], ["unsettled"]),
    ],
)
def test_check(tests, codes):
    assert [each.code for each in rulegen.check(listed(*tests)) if each.code != "unused-input"] == codes


@pytest.mark.parametrize(
    ("old", "new", "equivalent"),
    [
        (listed('c contains "a" or c contains "AB"'), listed('c contains "A"'), True),
        (listed('c contains "ab"'), listed('c starts with "ab" or c ends with "ab"'), False),
        (listed("r > 1"), listed("q > 1", lets="let q = a / b"), True),
        (listed("r > 1"), listed("r >= 1"), False),
        (listed("r > 1"), listed("r > 1", lets="let r = b / a"), False),
        (listed("r > 1", lets="let r = a + b"), listed("r > 1", lets="let r = b + a"), None),
    ],
)
def test_diff_is_exact_or_unsettled(old, new, equivalent):
    difference = rulegen.diff(old, new)
    assert difference.equivalent is equivalent
    if equivalent is False:
        row = pd.DataFrame([difference.example.row], dtype=object)
        assert old.predict(row)[0] == difference.example.old != new.predict(row)[0] == difference.example.new


def test_a_vast_choice_is_not_multiplied_out():
    vast = " and ".join(f"(a != {at} or b != {at})" for at in range(40))
    assert rulegen.diff(listed(vast), listed(vast, "a > 1 and a < 0")).equivalent is True
    assert rulegen.diff(listed(vast), listed(f"{vast} and a < 50")).equivalent is False
    with pytest.raises(rulegen.ExportError, match="a row for each way"):
        listed(vast).export("dmn")


def test_an_edit_to_a_formula_or_to_letter_case_outdates_the_figures():
    rows = pd.DataFrame({"a": [1, 4], "b": [2, 2], "c": ["x", "X"], "y": [0, 1]})
    model = listed("r > 1", 'c contains "x"')
    text = str(recounted(model, rulegen.evaluate(model, rows)))
    for old, new, stale in (("a / b", "a * b", [True, False]), (" any case", "", [False, True])):
        assert [rule.stale for rule in rulegen.loads(text.replace(old, new)).rules] == stale


def test_consult_asks_for_inputs_and_only_while_they_matter():
    asked, answers = [], {"c": "POS Netflix", "a": 3, "b": 2}
    model = listed('(c contains "netflix" or d > 2020-01-01) and r > 1')
    result = rulegen.consult(model, ask=lambda question: asked.append(question.column) or answers[question.column])
    assert (asked, result.label) == (["c", "a", "b"], 1)


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        ("a-1", "a - 1"),
        ("a -1*b", "a - 1 * b"),
        ("(a*b)+(1)", "a * b + 1"),
        ("a-(b- -2)", "a - (b - -2)"),
        ("-a/(d-e)", "(0 - a) / (d - e)"),
    ],
)
def test_formulas_as_people_type_them(formula, printed):
    assert str(listed("r > 1", lets=f"let r = {formula}").lets[0]) == f"r = {printed}"


@pytest.mark.parametrize(
    ("lets", "message"),
    [
        ("let r = a / c", "declared as text"),
        ("let r = a + d", "one date less another"),
        ("let r = a / bb", "Did you mean b"),
        ("let q = a let r = q * 2", "uses only inputs"),
        ("let a = b", "already in use"),
        ("let r = 2", "no input"),
        ("let r = a ^ 2", r"only \+"),
        ("let r = log(a)", r"only \+"),
        ("let r: a", "let r = debt"),
        ("let r = a" + " + 1" * 5000, "more than 100"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_in_formulas(lets, message):
    with pytest.raises(rulegen.RuleFileError, match=message):
        listed("a > 1", lets=lets)
