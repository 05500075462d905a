import datetime
import json

import numpy as np
import pandas as pd
import pytest
from support.brute_force import all_rows, as_table, decide, small_lists
from support.scope import scaled

from rulegen import UNKNOWN, OptionError, consult, loads


def test_it_agrees_with_predict_and_asks_only_what_can_change_the_deciding_rule():
    for chance, model in small_lists(scaled(120)):
        rows = all_rows(model)
        cases = chance.sample(rows, min(len(rows), 8))
        for case, expected in zip(cases, model.explain(as_table(cases)).itertuples(index=False), strict=True):
            asked = []

            def answer(question, model=model, rows=rows, case=case, asked=asked):
                possible = [row for row in rows if all(row[column] == case[column] for column in asked)]
                assert question.column not in asked
                # Among alternatives, formulas and pieces, one test may make another needless.
                is_plain = not (
                    model.used_lets or model.searched or any(each.conditions != each.tests for each in model.rules)
                )
                assert not is_plain or any(
                    decide(model, row) != decide(model, row | {question.column: other[question.column]})
                    for row in possible
                    for other in possible
                )
                asked.append(question.column)
                return case[question.column]

            result = consult(model, ask=answer)
            assert (result.label, result.rule_id) == tuple(expected)
            assert not any(rejection.rule.holds(model.with_lets(case)) for rejection in result.rejected)


def test_a_dialogue_explains_itself_and_asks_again_after_a_bad_answer(run):
    run("evaluate", "loans.rules", "loans.csv", "--update")
    result = run("consult", "loans.rules", typed="why\n1,250\n\n30\nrnt\nRENT\n")
    assert 'It decides outcome = "bad" if income < 20.' in result.stderr
    assert result.stderr.count("income?") == 4
    assert 'home? ["own" or "rent"; unknown; missing; why]' in result.stderr
    assert 'Did you mean "rent"?' in result.stderr
    assert result.stdout.splitlines() == [
        'Decision: outcome = "bad"',
        'By rule renter: home = "rent" and income < 50',
        "Evidence: probability 82.2%, right on 3 of the 3 rows that it decides (sort key: bound 54.6%)",
        "",
        "Earlier rules that did not apply:",
        "  low needs income < 20, but it is 30",
    ]


def test_a_missing_value_fails_the_tests(run):
    for result in (run("consult", "loans.rules", typed="missing\n"), run("consult", "loans.rules", "--set", "income=")):
        assert "home?" not in result.stderr and "By the default" in result.stdout
        assert "renter needs income < 50, but it is missing" in result.stdout


def test_what_is_not_known_leaves_the_decision_open(run, edit):
    edit("income: number", 'income: number ask "What do they earn?"')
    result = run("consult", "loans.rules", typed="?\nown\n")
    assert "What do they earn? [" in result.stderr
    assert result.stdout.splitlines()[:4] == [
        'No decision yet: outcome may be "bad" or "good".',
        "Knowing income would settle it.",
        '  low gives "bad" if income < 20',
        '  default gives "good" otherwise',
    ]
    answer = json.loads(run("consult", "loans.rules", "--set", "income=?", "--set", "home=?", "--json").stdout)
    assert (answer["prediction"], answer["probability"], answer["unknown"]) == (None, None, ["income", "home"])


def test_the_possible_rules_are_those_of_some_case_that_fits_the_answers():
    for chance, model in small_lists(80):
        rows = all_rows(model)
        for case in chance.sample(rows, min(len(rows), 4)):
            known = {name: value for name, value in case.items() if chance.random() < 0.5}
            result = consult(model, ask=lambda question, known=known: known.get(question.column, UNKNOWN))
            fitting = {decide(model, row)[1] for row in rows if known.items() <= row.items()}
            possible = {rule.id for rule in result.possible}
            assert possible >= fitting if model.used_lets or model.searched else possible == fitting


@pytest.mark.parametrize(("typed", "value"), [("unknown", "unknown"), ("missing", None), ('"boat"', "boat")])
def test_a_known_value_wins_over_a_word_of_the_dialogue(run, edit, typed, value):
    edit('("own"', '("unknown"')
    result = run("consult", "loans.rules", "--set", "income=30", "--json", typed=f"{typed}\n")
    assert json.loads(result.stdout)["answers"]["home"] == value


def test_stale_statistics_are_not_quoted(run, edit):
    run("evaluate", "loans.rules", "loans.csv", "--update")
    edit("income < 20", "income < 25")
    assert "Evidence: none" in run("consult", "loans.rules", "--set", "income=1").stdout
    assert json.loads(run("consult", "loans.rules", "--set", "income=1", "--json").stdout)["statistics"] is None


def test_an_unseen_value_set_ahead_is_taken_as_predict_takes_it(run):
    result = run("consult", "loans.rules", "--set", "Income=30", "--set", "home=Rent")
    assert 'Did you mean "rent"?' in result.stderr
    assert "By the default" in result.stdout


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("incom=1", 'Did you mean "income"?'),
        ("income=lots", "a number"),
        ("income=lots", "a number"),
        ("income", "COL=VALUE"),
        ("income=30", "depends on home"),
    ],
)
def test_a_script_gets_an_error_for_a_bad_or_absent_answer(run, setting, message):
    result = run("consult", "loans.rules", "--set", setting, typed="")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_answers_may_come_from_a_dataframe():
    model = loads(
        "format 1 target y input d: date input x: number input b: boolean input c: text "
        "rule R: if d = 2024-01-31 and x = 9007199254740993 and b = true and c is missing then 1 default 0"
    )
    row = {"d": pd.Timestamp("2024-01-31 23:00"), "x": np.int64(2**53 + 1), "b": np.True_, "c": pd.NA, "other": 1}
    assert consult(model, row).label == 1
    assert (
        consult(model, row | {"d": datetime.date(2024, 2, 1)}).label == consult(model, row | {"x": np.nan}).label == 0
    )
    with pytest.raises(OptionError, match="yes or no"):
        consult(model, row | {"b": "maybe"})
