"""What a reviewer relies on: sensible rules, round thresholds, the same list again, and true figures."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from support.made_up import noisy

import rulegen

EXAMPLES = Path(__file__).parents[2] / "examples"
IRIS = load_iris(as_frame=True).frame


def accuracy(model, rows):
    return rulegen.evaluate(model, rows).accuracy


def loans(rows, seed=0):
    """Made up: the risk rises with the rate, and the state is noise."""
    chance = np.random.default_rng(seed)
    rate, state = chance.gamma(9, 1.4, rows).round(2), chance.integers(50, size=rows)
    is_bad = chance.random(rows) < 1 / (1 + np.exp(5 - rate / 6))
    return pd.DataFrame({"rate": rate, "state": [f"s{each}" for each in state], "y": np.where(is_bad, "bad", "good")})


def test_low_debt_is_no_ground_to_deny_a_mortgage():
    tests = [str(condition) for condition in rulegen.learn(EXAMPLES / "mortgages.csv", "denied").conditions]
    assert tests and not any(test.startswith("debt_to_income <") for test in tests)


def test_the_textbook_table_is_learned_whole():
    rows = rulegen.read_table(EXAMPLES / "play-tennis.csv")
    assert accuracy(rulegen.learn(rows, rows.columns[-1]), rows) == 1


def test_two_columns_that_matter_only_together():
    rows = pd.DataFrame([(a, b, (a < 10) == (b < 10)) for a in range(20) for b in range(20)], columns=["a", "b", "y"])
    model = rulegen.learn(rows, "y")
    assert (len(model.rules), accuracy(model, rows), {each.value for each in model.conditions}) == (2, 1, {10})


def test_the_default_decides_some_rows():
    assert rulegen.learn(IRIS, "target").all_rules[-1].decisions.decided > 0


def test_one_dear_mistake_leaves_rules_for_the_cheap_ones():
    model = rulegen.learn(IRIS, "target", cost={(2, 1): 1000})
    assert set(model.labels) == {0, 1, 2}
    assert rulegen.evaluate(model, IRIS).confusion[2][1] == 0


@pytest.mark.parametrize(
    "options", [{}, {"balance": True}, {"method": "classic"}, {"prune": "reduced-error"}, {"weight": "w"}]
)
def test_the_order_of_the_rows_changes_nothing(options):
    rows = noisy(classes=3).assign(w=lambda rows: np.arange(len(rows)) % 5 + 1)
    assert str(rulegen.learn(rows.sample(frac=1, random_state=1), "y", **options)) == str(
        rulegen.learn(rows, "y", **options)
    )


def test_the_order_of_the_rows_changes_no_sample(monkeypatch):
    monkeypatch.setattr("rulegen.learning.compact.SAMPLE_ROWS", 300)
    rows = noisy()
    assert rulegen.learn(rows[::-1], "y") == rulegen.learn(rows, "y")


@pytest.mark.parametrize("rows", [3000, 100_000])
def test_a_policy_comes_back_in_its_own_numbers(rows):
    chance = np.random.default_rng(0)
    table = pd.DataFrame({"score": chance.integers(500, 800, rows), "amount": chance.lognormal(9, 1, rows).round(2)})
    table["y"] = np.where((table["score"] >= 680) & (table["amount"] < 10_000), "pay", "check")
    assert sorted(map(str, rulegen.learn(table, "y").conditions)) == ["amount < 10000", "score >= 680"]


@pytest.mark.parametrize("options", [{"focus": "bad"}, {"cost": {("bad", "good"): 8}}])
def test_a_set_of_values_pays_for_its_choice(options):
    assert set(rulegen.learn(loans(8000), "y", **options).kinds) == {"rate"}


def test_a_lower_least_precision_still_finds_rules():
    assert all(
        rulegen.learn(loans(8000), "y", focus="bad", min_precision=limit).rules
        for limit in (0.2, 0.21, 0.22, 0.23, 0.24)
    )


@pytest.mark.parametrize("balance", [False, True])
def test_size_rises_smoothly_as_simplicity_falls(balance):
    rows = noisy(rows=3000)
    sizes = [
        rulegen.learn(rows, "y", balance=balance, simplicity=tenths / 10).condition_count for tenths in range(10, 3, -1)
    ]
    assert all(after <= 3 * before + 10 for before, after in pairwise(sizes))


def test_noise_is_called_noise():
    rows = noisy()
    summary = rulegen.summary(rows.assign(y=np.random.default_rng(0).permutation(len(rows)) % 2), "y")
    assert "nothing was found" in str(summary) and "simplicity" not in str(summary)


def test_rules_that_end_at_a_date_are_named():
    days = pd.date_range("2020-01-01", periods=300)
    summary = rulegen.summary(pd.DataFrame({"booked": days, "y": days < "2020-03-01"}), "y")
    assert "booked < 2020-03-01" in str(summary.model)
    assert any(note.startswith("R1 holds only up to") and "test" in note for note in summary.notes)


@pytest.mark.parametrize("method", ["compact", "classic"])
def test_a_budget_of_conditions_is_kept_and_used(method):
    rows = noisy(rows=2000, classes=3)
    models = [rulegen.learn(rows, "y", method=method, max_total_conditions=most) for most in (0, 1, 4)]
    assert all(model.condition_count <= most for model, most in zip(models, (0, 1, 4), strict=True))
    assert accuracy(models[0], rows) < accuracy(models[2], rows)


def test_figures_count_the_rows_that_a_rule_decides():
    rows = noisy(classes=3)
    model = rulegen.loads(str(rulegen.learn(rows, "y", balance=True)))
    decided = model.explain(rows, outputs=["probability"])
    for rule in model.all_rules:
        own = decided["rule_id"] == rule.id
        right, share, smoothing = (
            (rows["y"][own] == rule.label).sum(),
            (rows["y"] == rule.label).mean(),
            model.smoothing,
        )
        assert (rule.decisions.decided, rule.decisions.right) == (own.sum(), right)
        assert set(decided["probability"][own]) == {round((right + smoothing * share) / (own.sum() + smoothing), 3)}


def test_probabilities_do_not_share_the_optimism_of_training_accuracy():
    stated, counted = [], []
    for seed in range(4):
        rows = noisy(rows=6000, classes=3, seed=seed)
        model = rulegen.learn(rows[:2000], "y")
        for rule, found in zip(model.rules, rulegen.evaluate(model, rows[2000:]).rules, strict=False):
            stated.append(rule.probability - found.precision)
            counted.append(rule.decisions.right / rule.decisions.decided - found.precision)
    assert np.mean(counted) > 0 and -0.1 < np.mean(stated) < 0.01


def test_an_edit_outdates_the_figures_from_there_down(tmp_path):
    rows, path = noisy(rows=2000, classes=3), tmp_path / "r.rules"
    model = rulegen.learn(rows, "y")
    edited = replace(model, rules=(model.rules[0], *model.rules[2:]))
    assert [rule.probability is None for rule in edited.all_rules] == [False] + [True] * len(edited.rules)
    assert all(rule.statistics for rule in edited.rules)
    assert [finding.code for finding in rulegen.check(edited) if finding.level != "note"] == ["stale"]
    assert edited.export("python").count("probability") == 1
    with pytest.raises(rulegen.OptionError, match="evaluate --update"):
        edited.explain(rows, outputs=["probability"])
    edited.save(path)
    rulegen.evaluate(path, rows, update=True)
    assert all(rule.probability for rule in rulegen.load(path).all_rules)


def test_another_missing_code_outdates_the_figures():
    model = rulegen.learn(loans(8000), "y", focus="bad")
    edited = rulegen.loads(str(model).replace("rate: number", "rate: number missing (20)"))
    assert not any(rule.statistics or rule.decisions for rule in edited.all_rules)


def test_counting_again_does_not_bring_the_optimism_back(tmp_path):
    rows, path = noisy(), tmp_path / "r.rules"
    (model := rulegen.learn(rows, "y", balance=True)).save(path)
    rulegen.evaluate(path, rows, update=True)
    assert path.read_text() == str(model)


def test_a_balanced_list_is_judged_by_its_goal():
    rows = loans(8000)
    model = rulegen.learn(rows, "y", balance=True)
    evaluation = rulegen.evaluate(model, rows)
    assert evaluation.accuracy < (rows["y"] == "good").mean()
    assert all(rule.loss > 0 for rule in evaluation.rules[:-1])
    assert str(evaluation).startswith("Balanced accuracy") and "<dt>Balanced accuracy" in rulegen.report(model, rows)


def test_every_way_to_score_gives_the_same_probability(run):
    rows = noisy()
    estimator = rulegen.RuleClassifier().fit(rows.drop(columns="y"), rows["y"])
    model = estimator.rules_
    stated = model.predict(rows, outputs=["probability"])["probability"]
    model.save("r.rules")
    rows.to_csv("t.csv", index=False)
    run("predict", "r.rules", "t.csv", "--with", "probability", "-o", "out.csv")
    assert list(pd.read_csv("out.csv")["probability"]) == list(stated)
    assert estimator.predict_proba(rows.drop(columns="y")).max(axis=1) == pytest.approx(stated.to_numpy())
    assert rulegen.consult(model, rows.iloc[0].to_dict()).probability == stated[0]
    assert "label, rule and probability" in run("verify", "r.rules", "--db", "sqlite://").output


def test_cross_validation_says_how_often_a_rule_recurs():
    summary = rulegen.summary(EXAMPLES / "mortgages.csv", "denied", cv=4)
    first = summary.model.rules[0]
    assert summary.cross_validation.recurrence(first) == 4
    assert summary.cross_validation.recurrence(replace(first, label="other")) == 0
    assert "R1 in 4" in str(summary)
