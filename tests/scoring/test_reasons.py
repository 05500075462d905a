from pathlib import Path

import pandas as pd
import pytest

import rulegen

TEXT = """format 2 target y input x: number input c: text
rule high: if x > 9 then "no" because "Debt is high"  # Section 4.
rule middle: if 3 < x <= 9 and c in ("p", "q") then "no"
default "yes" because "=Nothing stands out"
"""
ROWS = pd.DataFrame({"x": [10, 5, 1], "c": "p", "y": ["no", "no", "yes"]})
REASONS = ["Debt is high", "x is above 3 and at most 9, and c is one of “p”, “q”", "=Nothing stands out"]


def test_a_reason_is_the_because_or_the_conditions():
    assert list(rulegen.loads(TEXT).explain(ROWS, outputs=["reason"])["reason"]) == REASONS


def test_reasons_survive_counting_and_reach_every_reader(run):
    Path("r.rules").write_text(TEXT)
    ROWS.to_csv("t.csv", index=False)
    assert run("evaluate", "r.rules", "t.csv", "--update").exit_code == 0
    assert [rule.reason for rule in rulegen.load("r.rules").all_rules] == REASONS
    assert "'=Nothing stands out" in run("predict", "r.rules", "t.csv", "--with", "reason").stdout
    for command in (("consult", "--set", "x=10"), ("report", "t.csv"), ("export", "--to", "java")):
        assert "Because: Debt is high" in run(command[0], "r.rules", *command[1:]).stdout


def test_a_new_reason_leaves_the_figures_current():
    model = rulegen.learn(pd.concat([ROWS] * 20), "y")
    edited = rulegen.loads(str(model).replace("\n  [", ' because "So" ['))
    assert all(rule.because == "So" and rule.decisions for rule in edited.all_rules)


def test_verify_proves_reasons_that_nobody_wrote():
    model = rulegen.loads('format 2 target y input x: number rule r: if x > 1 then "a" default "b"')
    assert "label, rule and reason" in str(rulegen.verify(model, to="python", outputs=["reason"]))


@pytest.mark.parametrize("reason", ["Debt is high", '""'])
def test_a_reason_is_text_in_quotes(reason):
    with pytest.raises(rulegen.RuleFileError, match="double quotes"):
        rulegen.loads(TEXT.replace('"Debt is high"', reason))


OVERLAPPING = "format 2 target y input x: number rule a: if x > 2 then 1 rule b: if x > 1 then 2 default 0"


def test_matches_lists_every_rule_that_holds(run, monkeypatch):
    monkeypatch.setattr("rulegen.scoring.matching._CHUNK_ROWS", 64)
    model, rows = rulegen.loads(OVERLAPPING), pd.DataFrame({"x": [3, None, 1.5] * 50})
    assert model.explain(rows, outputs=["matches"])["matches"].tolist() == [["a", "b"], [], ["b"]] * 50
    assert model.predict(rows[:0], outputs=["matches"]).shape == (0, 2)
    model.save("r.rules")
    printed = run("predict", "r.rules", "-", "--with", "matches", input="x\n3\n0\n").stdout
    assert printed.splitlines()[1:] == ['3,1,a,"a,b"', "0,0,default,"]
    for engine in (["--to", "python"], ["--db", "sqlite://"]):
        assert "rule and matches" in run("verify", "r.rules", *engine, "--with", "matches").stdout


def test_matches_on_spark(spark):
    scored = rulegen.loads(OVERLAPPING).predict(
        spark.createDataFrame([(3.0,), (0.0,)], "x double"), outputs=["matches"]
    )
    assert [row.matches for row in scored.collect()] == [["a", "b"], []]
