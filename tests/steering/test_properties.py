"""Whatever the table, and however the controls are combined, the promises about the final list hold."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up import noisy
from support.scope import seeded

import rulegen
from rulegen.model.bounds import lower_bound

POLICY = rulegen.loads("""\
# Agreed with the auditors.
format 1
target Y

input A: number  # spelled unlike the table
input c: text ("p")
input b: text

# Never waive this.
rule R1: if A > 1.2 and c = "p" then "k"  # beside
rule legal: if c is missing then "l" [rows 10, correct 9, bound 75.0%]

default "k"
""")


@st.composite
def cases(draw):
    classes, rows = draw(st.integers(2, 4)), draw(st.sampled_from([25, 120, 400]))
    table = noisy(draw(st.integers(0, 99)), rows, classes, draw(st.sampled_from([0.05, 0.4])))
    labels = sorted(set(table.y))
    mistakes = st.tuples(st.sampled_from(labels), st.sampled_from(labels)).filter(lambda pair: pair[0] != pair[1])
    choices = {
        "method": st.just("classic"),
        "simplicity": st.just(0),
        "max_rules": st.integers(0, 6),
        "max_conditions": st.integers(1, 3),
        "min_support": st.sampled_from([2, 10, 25]),
        "balance": st.just(True),
        "cost": st.dictionaries(mistakes, st.sampled_from([0, 0.3, 4, 50]), min_size=1, max_size=min(3, classes - 1)),
        "weight": st.just(np.random.default_rng(0).choice([0, 0.2, 1, 7], rows)),
        "focus": st.sampled_from(labels),
        "keep": st.just(POLICY),
    }
    options = {name: draw(values) for name, values in choices.items() if draw(st.booleans())}
    if "focus" in options:
        options["min_precision"] = draw(st.sampled_from([None, 0.3, 0.7, 0.9, 1]))
    if "keep" in options and "max_rules" in options:
        options["max_rules"] += len(POLICY.rules)
    return table, options


def learned_rules(model, options):
    return model.rules[len(POLICY.rules) if "keep" in options else 0 :]


def covered_by(model, rule, table):
    return (replace(model, rules=(rule,)).explain(table).rule_id == rule.id).to_numpy()


@seeded(120)
@given(cases())
def test_limits_hold_and_statistics_are_true(case):
    table, options = case
    model = rulegen.learn(table, "y", **options)
    assert rulegen.loads(str(model)) == model
    assert len(model.rules) <= options.get("max_rules", np.inf)
    deciders, weights = model.explain(table).rule_id, options.get("weight", np.ones(len(table)))
    rules = learned_rules(model, options)
    assert [rule.bound for rule in rules] == sorted((rule.bound for rule in rules), reverse=True)
    for rule in rules:
        covered, decided, right = covered_by(model, rule, table), deciders == rule.id, table.y == rule.label
        assert len(rule.conditions) <= options.get("max_conditions", np.inf)
        assert decided.sum() >= options.get("min_support", 0)
        assert (rule.statistics.rows, rule.statistics.correct) == (covered.sum(), (covered & right).sum())
        assert rule.label == options.get("focus", rule.label)
        for rows in (covered, decided):
            assert weights[rows & right].sum() >= (options.get("min_precision") or 0) * weights[rows].sum() - 1e-9
    assert model.default != options.get("focus")


@seeded(50)
@given(cases())
def test_kept_rules_stay_on_top_unchanged(case):
    table, options = case
    options = {**options, "keep": POLICY, "max_rules": options.get("max_rules", 50) + 2}
    model = rulegen.loads(str(rulegen.learn(table, "y", **options)))
    assert model.rules[:2] == POLICY.rules
    assert model.format_comments == POLICY.format_comments
    assert model.inputs[0] == POLICY.inputs[0]
    assert len({rule.id.casefold() for rule in model.rules}) == len(model.rules)
    before, after = POLICY.explain(table), model.explain(table)
    assert after[before.rule_id != "default"].equals(before[before.rule_id != "default"])


@seeded(50)
@given(cases(), st.sampled_from([1, 1.0, 0.1, 250]))
def test_equal_weights_change_nothing(case, weight):
    table, options = case
    options = {name: value for name, value in options.items() if name != "weight"}
    weighted = rulegen.learn(table.assign(w=weight), "y", weight="w", **options)
    assert weighted.all_rules == rulegen.learn(table, "y", **options).all_rules


@seeded(25)
@given(cases())
def test_threads_change_nothing(case):
    table, options = case
    assert rulegen.learn(table, "y", threads=1, **options) == rulegen.learn(table, "y", threads=3, **options)


@pytest.mark.parametrize("method", ["compact", "classic"])
def test_weights_enter_the_bound_at_mean_one(method):
    table, weights = noisy(), np.random.default_rng(1).uniform(10, 90, 400)
    model = rulegen.learn(table, "y", weight=weights, method=method)
    assert len(model.rules) > 1
    scaled = weights / weights.mean()
    for rule in model.rules:
        covered = covered_by(model, rule, table)
        expected = lower_bound(scaled[covered & (table.y == rule.label)].sum(), scaled[covered].sum())
        assert rule.statistics.weighted
        assert rule.bound == pytest.approx(expected, abs=0.00051)
