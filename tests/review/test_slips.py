"""The ordinary slips of someone who edits a list or scores a batch. The rows are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rulegen

ROWS = pd.DataFrame({"plan": ["Monthly", "Yearly"] * 30, "x": range(60), "y": ["Yes", "No"] * 30})


def written(body):
    return f"format 2 target y input plan: text input x: number {body}"


def faults(text, rows=None):
    return [(each.code, each.rule) for each in rulegen.check(rulegen.loads(text), rows) if each.level != "note"]


def test_a_misspelt_label_fails_the_check(run):
    text = str(rulegen.learn(ROWS, "y"))
    for right, wrong in (('"Yes"\n', '"Yse"\n'), ('"No"\n', '"no"\n')):
        Path("r.rules").write_text(text.replace(right, wrong).replace(right[:-1] + " [", wrong[:-1] + " ["))
        result = run("check", "r.rules")
        assert result.exit_code == 1 and f"Did you mean {right[:-1]}" in result.output


def test_a_misspelt_label_is_found_without_declared_outcomes():
    rules = 'rule a: if x > 1 and plan = "Yearly" then "No" rule b: if x > 0 then "Yes" default "no"'
    assert "lookalike-label" in dict(faults(written(rules)))
    assert ("unknown-label", "a") in faults(written('rule a: if x > 1 then "Yse" default "No"'), ROWS)


def test_a_value_that_no_row_has_is_a_finding():
    text = written('rule a: if plan != "Mnthly" and x > 5 then "No" default "Yes"')
    assert faults(text, ROWS) == [("absent-value", "a")]


def test_learned_rules_that_a_new_rule_starves_are_findings():
    model = rulegen.learn(ROWS, "y")
    policy = 'input x: number rule policy: if x >= 0 then "No"\nrule R1'
    found = faults(str(model).replace("rule R1", policy), ROWS)
    assert [rule for code, rule in found if code == "idle"] == [rule.id for rule in model.rules]


def test_predict_counts_the_values_that_it_does_not_know(run):
    rulegen.learn(ROWS, "y").save("r.rules")
    Path("t.csv").write_text("plan,x\nMONTHLY,1\nMONTHLY,2\nYearly,3\n")
    assert 'do not know in 2 rows: "MONTHLY"' in run("predict", "r.rules", "t.csv").stderr


def test_a_column_filled_in_after_the_outcome_is_named():
    chance = np.random.default_rng(0)
    left = chance.random(2000) < 0.25
    reason = pd.Series(chance.choice(["price", "moved"], 2000)).where(left ^ (chance.random(2000) < 0.02))
    summary = rulegen.summary(pd.DataFrame({"reason": reason, "x": chance.random(2000), "y": left}), "y")
    assert any('"reason"' in note and "after" in note for note in summary.notes)


def test_comparing_two_columns_says_how():
    with pytest.raises(rulegen.RuleFileError, match="a - b") as raised:
        rulegen.loads("format 2 target y input a: number input b: number rule r: if a > b then 1 default 0")
    assert "quotes" not in str(raised.value)


def test_several_files_are_all_checked(run):
    Path("a.rules").write_text(written('rule a: if x > 1 and plan = "a" then 1 default 0'))
    Path("b.rules").write_text(written('rule a: if x > 1 and x < 0 and plan = "a" then 1 default 0'))
    result = run("check", "a.rules", "b.rules")
    assert result.exit_code == 1 and "b.rules:1:" in result.stdout


def test_an_update_keeps_the_goal(tmp_path):
    rows, path = ROWS.assign(w=np.arange(60) % 7 + 1), tmp_path / "r.rules"
    rulegen.learn(rows, "y", weight="w").save(path)
    before = rulegen.load(path)
    rulegen.evaluate(path, rows, update=True)
    assert [rule.bound for rule in rulegen.load(path).rules] == [rule.bound for rule in before.rules]
    with pytest.raises(rulegen.OptionError, match='"w"'):
        rulegen.evaluate(path, ROWS, update=True)


def test_reordering_says_first_what_it_would_spoil(run):
    pd.DataFrame({"x": range(100), "y": ["a" if n < 4 else "b" for n in range(100)]}).to_csv("t.csv", index=False)
    text = 'format 2 target y input x: number\nrule few: if x < 4 then "a"\nrule many: if x < 99 then "b"\ndefault "b"'
    Path("r.rules").write_text(text)
    result = run("evaluate", "r.rules", "t.csv", "--reorder")
    assert (result.exit_code, Path("r.rules").read_text()) == (2, text)
    assert "96.0%" in result.stderr and "--force" in result.stderr
    assert run("evaluate", "r.rules", "t.csv", "--reorder", "--force").exit_code == 0
    assert rulegen.load("r.rules").rules[0].id == "many"
