"""Ranked lists, bands and budgets. The rows are made up."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve
from support.scope import seeded

import rulegen

BANDS = "decline=5%,refer=15%,approve"
controls = st.fixed_dictionaries(
    {},
    optional={
        "max_rules": st.integers(1, 4),
        "max_total_conditions": st.integers(1, 6),
        "max_conditions": st.integers(1, 2),
        "min_support": st.just(30),
        "weight": st.just("amount"),
        "seed": st.integers(0, 3),
    },
)


def loans(rows=4000, seed=0):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "bureau": chance.normal(680, 60, rows).round(),
            "debt": np.where(chance.random(rows) < 0.1, np.nan, chance.beta(2, 5, rows).round(3)),
            "home": chance.choice(["own", "rent", "other"], rows),
            "amount": chance.integers(1, 20, rows) * 1000,
        }
    )
    risk = (650 - table["bureau"]) / 50 + 3 * table["debt"].fillna(0.6) + (table["home"] == "rent") - 2.7
    return table.assign(y=(risk > chance.logistic(size=rows)).astype(int))


def assert_within(model, limits):
    assert len(model.rules) <= limits.get("max_rules", np.inf)
    assert model.condition_count <= limits.get("max_total_conditions", np.inf)
    for rule in model.rules:
        assert len(rule.conditions) <= limits.get("max_conditions", np.inf)
        assert rule.decisions.decided >= limits.get("min_support", 1)
    assert [rule.bound for rule in model.rules] == sorted((rule.bound for rule in model.rules), reverse=True)


@pytest.fixture(scope="module")
def ranked():
    return rulegen.loads(str(rulegen.learn(loans(), "y", rank=1)))


def test_scores_rank_new_rows_and_are_their_rates(ranked):
    rows = loans(40_000, seed=1)
    scored = ranked.explain(rows, outputs=["score"]).assign(y=rows["y"])
    assert roc_auc_score(rows["y"], scored["score"]) > 0.76
    assert abs(scored.groupby("rule_id")["y"].transform("mean") - scored["score"]).mean() < 0.03
    by_label = scored.groupby("prediction")["score"]
    assert by_label.min()["high"] > by_label.max()["low"]


@pytest.mark.parametrize("weight", [None, "amount"])
def test_auc_and_ks_agree_with_scikit_learn(ranked, weight):
    rows = loans(seed=2)
    scores, risk = ranked.explain(rows, outputs=["score"])["score"], rulegen.evaluate(ranked, rows, weight=weight).risk
    false, true, _ = roc_curve(rows["y"], scores, sample_weight=weight and rows[weight])
    assert (risk.auc, risk.ks) == pytest.approx((np.trapezoid(true, false), np.max(true - false)))


@seeded(20)
@given(controls)
def test_bands_keep_their_shares_and_their_order(limits):
    model = rulegen.learn(loans(), "y", rank=1, bands=BANDS, **limits)
    shares = model.predict(loans()).value_counts(normalize=True)
    assert shares.get("decline", 0) <= 0.05 and shares.get("refer", 0) <= 0.15
    by_score = sorted(model.all_rules, key=lambda rule: (-rule.score, model.outcomes.index(rule.label)))
    assert [rule.label for rule in by_score] == sorted(model.labels, key=model.outcomes.index)
    assert_within(model, limits)


@seeded(20)
@given(controls, st.sampled_from([0.02, 0.05, 0.3]))
def test_a_budget_holds(limits, most):
    model = rulegen.learn(loans(), "y", focus=1, max_hit_rate=most, **limits)
    assert model.predict(loans()).mean() <= most
    assert_within(model, limits)


def test_a_budget_is_spent_on_the_richest_rows():
    rows = loans(40_000, seed=1)
    flagged = rulegen.learn(loans(), "y", focus=1, max_hit_rate=0.05).predict(rows) == 1
    assert 0.035 < flagged.mean() < 0.06 and rows["y"][flagged].mean() > 0.6


def test_kept_rules_count_against_the_budget():
    kept = rulegen.loads("format 2 target y input bureau: number rule mine: if bureau < 570 then 1 default 0")
    assert rulegen.learn(loans(), "y", focus=1, max_hit_rate=0.05, keep=kept).predict(loans()).mean() <= 0.05
    with pytest.raises(rulegen.OptionError, match="kept rules alone"):
        rulegen.learn(loans(), "y", focus=1, max_hit_rate=0.01, keep=kept)


def test_budgets_hold_on_all_rows_of_a_sampled_table(tmp_path):
    (rows := loans(20_000)).to_parquet(path := tmp_path / "t.parquet")
    assert 0 < rulegen.learn(path, "y", sample=2000, focus=1, max_hit_rate=0.05).predict(rows).mean() <= 0.05
    model = rulegen.learn(path, "y", sample=2000, rank=1, bands=BANDS)
    assert (model.predict(rows) == "decline").mean() <= 0.05
    assert rulegen.evaluate(model, tmp_path).risk == rulegen.evaluate(model, rows).risk


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank": 1, "bands": "a=60%,b=50%,c"}, "110%"),
        ({"rank": 1, "bands": "a=many,b"}, "percentage"),
        ({"rank": 1, "bands": "a,b"}, "share above 0"),
        ({"bands": BANDS}, "rank"),
        ({"max_hit_rate": 0.05}, "focus"),
        ({"focus": 1, "max_hit_rate": 5}, "between 0 and 1"),
        ({"rank": 1, "focus": 0}, "does not go with"),
        ({"rank": 7}, "no class"),
        ({"rank": 1, "increasing": "home"}, "no order"),
        ({"rank": 1, "increasing": "debt", "decreasing": "debt"}, "both"),
        ({"increasing": "debt"}, "name it with"),
    ],
)
def test_impossible_requests(options, message):
    with pytest.raises(rulegen.OptionError, match=message):
        rulegen.learn(loans(200), "y", **options)


def test_a_class_that_is_named_like_a_label_and_a_third_class():
    rows = loans().assign(y=lambda rows: np.where(rows["y"], "low", np.where(rows["amount"] > 9000, "high", "middle")))
    model = rulegen.learn(rows, "y", rank="low")
    assert rows["y"][model.predict(rows) == "high"].eq("low").mean() > rows["y"].eq("low").mean()
    assert rulegen.evaluate(model, rows).risk.auc > 0.76


def test_an_action_is_not_counted_as_right_or_wrong(ranked):
    difference = rulegen.diff(ranked, rulegen.learn(loans(), "y", rank=1, max_rules=1), loans())
    assert difference.changed_rows and not difference.on_data.has_target


def test_every_command_takes_a_banded_list(run):
    loans().to_csv("t.csv", index=False)
    assert "AUC" in run("learn", "t.csv", "--target", "y", "--rank", "1", "--bands", BANDS, "-o", "r.rules").stderr
    text = Path("r.rules").read_text()
    by_home = run("evaluate", "r.rules", "t.csv", "--update", "--by", "bureau").stdout
    assert Path("r.rules").read_text() == text
    assert by_home.split()[:4] == ["bureau", "rows", '"decline"', "ratio"] and "\nup to 6" in by_home
    outcomes = json.loads(run("evaluate", "r.rules", "t.csv", "--json").stdout)["risk"]["outcomes"]
    assert [each["label"] for each in outcomes] == ["decline", "refer", "approve"]
    assert "Gains" in run("report", "r.rules", "t.csv").stdout
    assert "and score" in run("verify", "r.rules", "--db", "duckdb://").stdout
    assert "AUC" in run("sweep", "t.csv", "--target", "y", "--rank", "1", "--budgets", "1,3", "--cv", "2").stdout
    assert run("check", "r.rules", "t.csv").exit_code == run("diff", "r.rules", "r.rules", "t.csv").exit_code == 0
    assert run("export", "r.rules", "--to", "xlsx", "-o", "r.xlsx").exit_code == 0
    assert run("learn", "t.csv", "--target", "y", "--rank", "1", "--trace").exit_code == 0


def grid():
    """Rows on and beside any threshold that a list can have, with `bureau` rising fastest."""
    debts = [np.nan, *np.linspace(0, 1, 41)]
    axes = {
        "home": ["own", "rent", "other"],
        "amount": [1000, 9000, 19000],
        "debt": debts,
        "bureau": range(450, 900, 5),
    }
    return pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)


def wavy():
    """The risk falls with `bureau`, but for a stretch where it leaps."""
    rows = loans()
    return rows.assign(y=rows["y"] | rows["bureau"].between(700, 725) & (rows["home"] != "own"))


def rises_somewhere(model):
    risk = model.explain(grid(), outputs=["score"])["score"] if model.has_actions else model.predict(grid())
    return (np.diff(risk.to_numpy(float).reshape(-1, 90)) > 0).any()


@seeded(20)
@given(
    controls,
    st.sampled_from(
        [
            {"rank": 1},
            {"rank": 1, "bands": BANDS},
            {"focus": 1},
            {"focus": 1, "max_hit_rate": 0.1},
            {"focus": 1, "method": "classic"},
        ]
    ),
)
def test_a_direction_holds_on_every_row(limits, goal):
    model = rulegen.learn(wavy(), "y", decreasing=["Bureau"], increasing="debt", **goal, **limits)
    assert not rises_somewhere(model)
    assert "direction" not in [finding.code for finding in rulegen.check(model)]


@pytest.mark.parametrize("goal", [{"rank": 1}, {"focus": 1}])
def test_check_finds_a_direction_that_a_list_does_not_keep(goal):
    free = rulegen.learn(wavy(), "y", **goal)
    claimed = rulegen.loads(str(free).replace("learned (", 'learned (decreasing = "bureau", '))
    assert rises_somewhere(claimed)
    assert "direction" in [finding.code for finding in rulegen.check(claimed)]
    assert "bureau" in rulegen.learn(wavy(), "y", decreasing="bureau", **goal).kinds


@pytest.mark.parametrize(("last", "is_breach"), [("z > 0", False), ("z > 1", True)])
def test_a_contrary_test_is_a_breach_only_if_some_row_shows_it(last, is_breach):
    model = rulegen.loads(
        'format 2 target y focus 1 learned (increasing = "x") input x: number input z: number '
        f"rule a: if x < 5 and z > 0 then 1 rule b: if {last} then 1 default 0"
    )
    assert ("direction" in [finding.code for finding in rulegen.check(model)]) == is_breach


def test_a_direction_holds_on_a_sampled_table(tmp_path):
    wavy().to_parquet(path := tmp_path / "t.parquet")
    assert not rises_somewhere(rulegen.learn(path, "y", sample=1000, rank=1, decreasing="bureau"))


@pytest.mark.parametrize("seed", range(3))
def test_budgets_and_directions_hold_on_a_database(scratch_database, seed):
    rows, chance = wavy().astype({"y": int}), random.Random(seed)
    values = ", ".join(str(row).replace("nan", "NULL") for row in rows.itertuples(index=False, name=None))
    columns = "bureau DOUBLE PRECISION, debt DOUBLE PRECISION, home VARCHAR(9), amount INTEGER, y INTEGER"
    scratch_database.run(f"CREATE TABLE t ({columns})", f"INSERT INTO t VALUES {values}")
    limits = {"max_rules": chance.randint(2, 6), "min_support": 20, "weight": chance.choice([None, "amount"])}
    shared = {"db": scratch_database.url, "sample": 1500, "decreasing": "bureau", "seed": seed, **limits}
    budgeted = rulegen.learn("t", "y", focus=1, max_hit_rate=0.05, **shared)
    banded = rulegen.learn("t", "y", rank=1, bands=BANDS, **shared)
    assert 0 < budgeted.predict(rows).mean() <= 0.05 and (banded.predict(rows) == "decline").mean() <= 0.05
    for model in (budgeted, banded):
        assert model.rules and not rises_somewhere(model)
        assert_within(model, limits)


def test_check_finds_scores_that_no_longer_hold(ranked):
    def off_score(rows):
        return [finding for finding in rulegen.check(ranked, rows) if finding.code == "off-score"]

    assert not any(off_score(loans(seed=seed)) for seed in range(1, 6))
    rows = loans(seed=1)
    assert off_score(rows.assign(y=rows["y"] | (rows["amount"] > 15_000)))
    assert off_score(rows.assign(y=rows["y"] & (rows["amount"] > 15_000)))
