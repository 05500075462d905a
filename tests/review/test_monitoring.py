"""Hit rates on rows that have no outcome yet. The rows are made up."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.made_up import noisy

import rulegen


@pytest.fixture(scope="module")
def model():
    return rulegen.learn(noisy(rows=3000, classes=3), "y")


def later(seed=1, rows=1500):
    return noisy(seed=seed, rows=rows, classes=3).drop(columns="y")


def shifts(model, rows):
    return [finding.message for finding in rulegen.check(model, rows) if finding.code == "shifted"]


@pytest.mark.parametrize("rows", [20, 200, 20_000])
def test_another_sample_passes(model, rows):
    assert not any(shifts(model, later(seed, rows)) for seed in range(1, 9))


@pytest.mark.parametrize(
    ("column", "change"), [("a", lambda a: a * np.nan), ("a", lambda a: a + 1), ("b", lambda b: b + 3)]
)
def test_a_changed_column_is_named(model, column, change):
    rows = later()
    (message,) = shifts(model, rows.assign(**{column: change(rows[column])}))
    assert message.endswith(f"Look at {column}.")


def test_the_index_is_the_usual_one(model):
    rows = later().assign(a=lambda rows: rows["a"] + 1)
    now = model.explain(rows)["rule_id"].value_counts(normalize=True)[[rule.id for rule in model.all_rules]].to_numpy()
    then = np.array([rule.decisions.decided for rule in model.all_rules]) / 3000
    assert rulegen.evaluate(model, rows).psi == pytest.approx(np.sum((now - then) * np.log(now / then)))


def test_the_commands_take_a_table_without_the_target(run, model):
    model.save("r.rules")
    later().assign(a=np.nan).to_csv("t.csv", index=False)
    assert run("check", "r.rules", "t.csv").exit_code == 1
    assert json.loads(run("evaluate", "r.rules", "t.csv", "--json").stdout)["columns"] == ["a"]
    assert "recorded" in run("evaluate", "r.rules", "t.csv").stdout
    assert "Look at a." in run("report", "r.rules", "t.csv").stdout
    assert run("evaluate", "r.rules", "t.csv", "--update").exit_code == 2
    assert Path("r.rules").read_text() == str(model)


def test_a_table_with_the_target_is_monitored_too(model):
    assert rulegen.evaluate(model, noisy(seed=1, classes=3)).monitoring.rows == 400
