import datetime
import json

import numpy as np
import pandas as pd
import pytest
from support.brute_force import all_rows, as_table, decide, holds, small_lists

from rulegen import OptionError, consult, loads


def test_it_agrees_with_predict_and_asks_only_what_can_change_the_deciding_rule():
    for chance, model in small_lists(120):
        rows = all_rows(model)
        cases = chance.sample(rows, min(len(rows), 8))
        for case, expected in zip(cases, model.explain(as_table(cases)).itertuples(index=False), strict=True):
            asked = []

            def answer(question, model=model, rows=rows, case=case, asked=asked):
                possible = [row for row in rows if all(row[column] == case[column] for column in asked)]
                assert question.column not in asked
                assert any(
                    decide(model, row) != decide(model, row | {question.column: other[question.column]})
                    for row in possible
                    for other in possible
                )
                asked.append(question.column)
                return case[question.column]

            result = consult(model, ask=answer)
            assert (result.label, result.rule_id) == tuple(expected)
            assert not any(holds(r.failed, case[r.failed.column]) for r in result.rejected if r.failed)


def test_a_dialogue_explains_itself_and_asks_again_after_a_bad_answer(run):
    run("evaluate", "loans.rules", "loans.csv", "--update")
    result = run("consult", "loans.rules", typed="why\n1,250\n\n30\nrnt\nRENT\n")
    assert 'It decides outcome = "bad" if income < 20.' in result.stderr
    assert result.stderr.count("income?") == 4
    assert 'home? ["own" or "rent"; unknown; why]' in result.stderr
    assert 'Did you mean "rent"?' in result.stderr
    assert result.stdout.splitlines() == [
        'Decision: outcome = "bad"',
        'By rule renter: home = "rent" and income < 50',
        "Evidence: probability 82.2%, right on 3 of the 3 rows that it decides (sort key: bound 54.6%)",
        "",
        "Earlier rules that did not apply:",
        "  low needs income < 20, but it is 30",
    ]


def test_unknown_is_a_missing_value(run):
    result = run("consult", "loans.rules", typed="unknown\n")
    assert "home?" not in result.stderr
    assert "renter needs income < 50, but it is unknown" in result.stdout


@pytest.mark.parametrize(("typed", "value"), [("unknown", "unknown"), ("?", None), ('"boat"', "boat")])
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
