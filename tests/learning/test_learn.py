"""What every learned list promises, on made-up tables."""

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen.learning import compact
from rulegen.model.bounds import lower_bound

METHODS = ["compact", "classic"]


def made_up(rows, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": np.where(random.random(rows) < 0.1, np.nan, random.normal(50, 15, rows).round(1)),
            "age": random.integers(18, 80, rows),
            "region": random.choice(["north", "south", "east", "west", None], rows),
            "member": random.random(rows) < 0.4,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D"),
        }
    )
    is_bad = table.income.isna() | ((table.age <= 40) & table.region.isin(["north", "east"]))
    return table.assign(risk=np.where(is_bad ^ (random.random(rows) < noise), "bad", "good"))


def assert_counted_and_sorted(model, table):
    for rule in model.rules:
        alone = rulegen.RuleList(model.target, model.inputs, (rule,), model.default)
        covered = table[alone.explain(table).rule_id == rule.id]
        rows, correct = len(covered), (covered[model.target] == rule.label).sum()
        assert (rule.statistics.rows, rule.statistics.correct) == (rows, correct)
        assert rule.bound == pytest.approx(lower_bound(correct, rows), abs=0.0005)
    bounds = [rule.bound for rule in model.rules]
    assert bounds == sorted(bounds, reverse=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("rows", "seed"), [(120, 0), (400, 1), (3000, 2), (12_000, 3)])
def test_a_list_is_true_to_its_table(rows, seed, method):
    table = made_up(rows, seed)
    model = rulegen.learn(table, "risk", method=method)
    assert model.rules
    assert_counted_and_sorted(model, table)
    assert rulegen.loads(str(model)) == model
    assert model.inputs == model.used_inputs
    for rule in model.rules:
        sides = [(condition.column, condition.operator) for condition in rule.conditions]
        assert len(set(sides)) == len(sides)


def test_the_planted_rules_are_found_through_noise():
    model = rulegen.learn(made_up(4000), "risk")
    fresh = made_up(4000, seed=9, noise=0)
    assert (model.predict(fresh) == fresh.risk).mean() > 0.995
    assert model.condition_count <= 4
    assert "income is missing" in str(model)


def test_noise_alone_gives_few_rules():
    assert rulegen.learn(made_up(3000, noise=0.5), "risk").condition_count <= 6


def test_many_small_classes_are_not_given_up():
    random = np.random.default_rng(0)
    centres, labels = random.random((100, 6)), np.repeat(np.arange(100), 30)
    table = pd.DataFrame(centres[labels] + random.normal(0, 0.06, (len(labels), 6))).add_prefix("x")
    table["kind"] = [f"kind {label}" for label in labels]
    model = rulegen.learn(table[np.arange(len(table)) % 3 > 0], "kind")
    assert (model.predict(table[::3]) == table.kind[::3]).mean() > 0.75


def test_higher_simplicity_gives_shorter_lists():
    table = made_up(1500, noise=0.25)
    sizes = [rulegen.learn(table, "risk", simplicity=level).condition_count for level in (0, 1, 50)]
    assert sizes[0] > sizes[1] > sizes[2] == 0


@pytest.mark.parametrize("rows", [500, 40_000])
def test_threads_and_column_order_change_no_rule(rows):
    table = made_up(rows, noise=0.2)
    options = {"target": "risk", "simplicity": 0.2}
    model = rulegen.learn(table, threads=1, **options)
    assert str(rulegen.learn(table, threads=3, **options)) == str(model)
    assert rulegen.learn(table[table.columns[::-1]], **options).rules == model.rules


def test_the_seed_counts():
    table = made_up(500, noise=0.3)
    assert rulegen.learn(table, "risk", simplicity=0, seed=1) != rulegen.learn(table, "risk", simplicity=0)


def test_a_sampled_table_is_counted_whole_and_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(compact, "SAMPLE_ROWS", 3000)
    table = made_up(60_000, noise=0)
    table.loc[(table.age == 79) & (table.income > 65), "risk"] = "rare"
    model = rulegen.learn(table, "risk")
    assert_counted_and_sorted(model, table)
    assert (model.predict(table)[table.risk == "rare"] == "rare").mean() > 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": "a"}),
        pd.DataFrame({"x": [1.5], "y": "a"}),
        pd.DataFrame({"x": 1, "c": "same", "y": ["a", "a", "b"]}),
        pd.DataFrame({"y": ["a", "a", "b"]}),
    ],
    ids=["one class", "one row", "constant columns", "no inputs"],
)
def test_nothing_to_learn_gives_only_a_default(table, method):
    model = rulegen.learn(table, "y", method=method)
    assert (model.rules, model.default) == ((), "a")
    assert rulegen.loads(str(model)) == model


@pytest.mark.parametrize("method", METHODS)
def test_a_split_that_changes_no_majority_is_in_no_rule(method):
    table = pd.DataFrame({"side": np.repeat(["left", "right"], 100), "y": ["a"] * 170 + ["b"] * 30})
    assert rulegen.learn(table, "y", method=method).rules == ()


@pytest.mark.parametrize("method", METHODS)
def test_awkward_values_are_learned_unchanged(method):
    values = ["a,a", "O'Neil", "C:\\users", "< 0 DM", "50%", "${x}", "=1+1", "</script>"]
    table = pd.DataFrame({"odd `name`": values * 10, "y": [*values[1:], values[0]] * 10})
    assert rulegen.loads(str(rulegen.learn(table, "y", method=method))).predict(table).tolist() == table.y.tolist()


@pytest.mark.parametrize("labels", [[False, True], [3, 7], ["1", "2"]])
def test_labels_keep_their_type(labels):
    table = pd.DataFrame({"x": ["p", "q"] * 10, "y": labels * 10})
    assert repr(rulegen.learn(table, "y").predict(table).tolist()) == repr(labels * 10)


def test_a_tree_thousands_of_levels_deep_needs_no_recursion():
    steps = np.repeat(np.arange(1500) + 0.5, 30)
    table = pd.DataFrame({"x": steps, "y": steps.astype(int) % 2 == 0})
    model = rulegen.learn(table, "y", method="classic")
    assert (model.predict(table) == table.y).all()


def test_an_unknown_option_is_named():
    with pytest.raises(rulegen.OptionError, match='Did you mean "simplicity"'):
        rulegen.learn(made_up(20), "risk", simplicty=2)
