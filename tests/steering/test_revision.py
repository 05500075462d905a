"""`--from`: a list changes only where that clearly pays."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rulegen

POLICY = """format 2
target status
input score: number
input debt: number
input home: text
# From the handbook.
rule R1: if score < 600 then "bad" because "Low score"
rule heavy:
  if debt > 0.45  # was 0.5
  and home in ("rent", "other")  # not owners
  then "bad"
rule R9: if debt > 0.9 or score < 620 and home = "other" then "bad"
default "good"
"""


def applications(policy=POLICY, rows=4000, noise=0.05, seed=0):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "score": chance.integers(500, 850, rows),
            "debt": chance.random(rows).round(2),
            "home": chance.choice(["own", "rent", "other", "family"], rows),
            "age": chance.integers(18, 80, rows),
        }
    )
    is_bad = (rulegen.loads(policy).predict(table) == "bad") ^ (chance.random(rows) < noise)
    return table.assign(status=np.where(is_bad, "bad", "good"))


def revise(table, policy=POLICY, **options):
    return rulegen.summary(table, start_from=rulegen.loads(policy), **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_list_that_still_holds_is_only_counted(seed):
    summary = revise(applications(seed=seed, noise=0.15))
    assert summary.edits == () and summary.model.digest == rulegen.loads(POLICY).digest
    assert summary.model.rules[0].decisions.decided > 1000 and "No edit clearly pays." in str(summary)


@pytest.mark.parametrize(
    ("was", "now", "edit"),
    [
        ("score < 600", "score < 650", "R1: score < 600 becomes score < 650"),
        ("debt > 0.45", "debt >= 0.6", "heavy: debt > 0.45 becomes debt >= 0.6"),
        ("debt > 0.9", "debt >= 0.8", "R9: debt > 0.9 becomes debt >= 0.8"),
        ('"rent", "other")', '"rent", "other", "family")', 'becomes home in ("rent", "other", "family")'),
        ("score < 600", 'score < 600 and home != "own"', 'R1: added home != "own"'),
        ("default", 'input age: number rule n: if age < 25 then "bad" default', "Added R10 above default: if age < 25"),
    ],
)
def test_a_planted_change_is_the_one_edit(was, now, edit):
    changed = POLICY.replace(was, now.removeprefix("input age: number ")).replace(
        "input home", "input age: number input home"
    )
    summary = revise(applications(changed))
    assert len(summary.edits) == 1 and edit in str(summary.edits[0]), summary
    before, after = (
        rulegen.evaluate(each, applications(changed)).correct for each in (rulegen.loads(POLICY), summary.model)
    )
    assert summary.edits[0].gain == after - before > 0
    assert all(
        text in str(summary.model) for text in ("# From the handbook.", "# was 0.5", "# not owners", "Low score")
    )


def test_the_id_of_a_dropped_rule_is_never_given_again():
    without = POLICY.replace('debt > 0.9 or score < 620 and home = "other"', "debt > 7")
    first = revise(
        applications(without),
        POLICY.replace(
            'debt > 0.9 or score < 620 and home = "other" then "bad"', 'score > 0 and debt < 0.2 then "bad" because "x"'
        ),
    )
    assert [rule.id for rule in first.model.rules] == ["R1", "heavy"]
    again = revise(applications(without.replace("debt > 7", "score > 800")), str(first.model))
    assert [rule.id for rule in again.model.rules] == ["R1", "heavy", "R10"]


def test_a_rule_with_a_label_of_the_users_own_stays():
    policy = POLICY.replace("rule R1", 'rule ask: if debt < 0.2 then "refer"\nrule R1')
    assert revise(applications(), policy).edits == ()


def test_the_options_of_the_list_and_the_limits_hold():
    table = applications(POLICY.replace("score < 600", "score < 700")).assign(leak=lambda rows: rows["status"])
    recorded = POLICY.replace(
        "target status", 'target status focus "bad" learned (ignore = "leak", max_hit_rate = 0.5)'
    )
    model = revise(table, recorded).model
    assert "leak" not in model.kinds and ("ignore", "leak") in model.learned
    assert (model.predict(table) == "bad").mean() <= max(0.5, (rulegen.loads(POLICY).predict(table) == "bad").mean())


def test_a_ranked_list_keeps_its_actions():
    ranked = rulegen.learn(applications(), "status", rank="bad", bands="decline=30%,approve")
    model = rulegen.learn(applications(seed=1), start_from=ranked)
    assert model.has_actions and model.outcomes == ranked.outcomes and model.rules[0].score is not None


def test_the_command_prints_each_edit_and_works_in_a_database(run, tmp_path):
    import duckdb

    Path("old.rules").write_text(POLICY)
    applications(POLICY.replace("600", "650")).to_csv("t.csv", index=False)
    duckdb.connect("t.duckdb").execute("CREATE TABLE t AS FROM 't.csv'").close()
    from_file = run("learn", "t.csv", "--from", "old.rules")
    assert "R1: score < 600 becomes score < 650" in from_file.stderr
    in_place = run("learn", "--db", "duckdb:///t.duckdb", "--table", "t", "--sample", 3000, "--from", "old.rules")
    assert rulegen.loads(in_place.stdout).all_rules == rulegen.loads(from_file.stdout).all_rules
    assert run("learn", "t.csv", "--from", "old.rules", "-o", "old.rules").exit_code == 2
    assert "does not go with" in run("learn", "t.csv", "--from", "old.rules", "--keep", "old.rules").stderr
