"""Each control moves the list the way that a user would expect."""

import numpy as np
import pandas as pd
import pytest
from support.made_up import grades, loans, noisy

import rulegen

both_methods = pytest.mark.parametrize("method", ["compact", "classic"])


def accuracy(model, table):
    return (model.predict(table) == table[model.target]).mean()


def by_region(model):
    return model.predict(pd.DataFrame({"region": ["north", "south", "centre"]})).tolist()


@both_methods
def test_five_rules_of_two_conditions(method):
    table = noisy(rows=3000, classes=3, noise=0.05)
    free = rulegen.learn(table, "y", method=method)
    assert len(free.rules) > 5
    assert max(len(rule.conditions) for rule in free.rules) > 2
    capped = rulegen.learn(table, "y", method=method, max_rules=5, max_conditions=2)
    assert 0 < len(capped.rules) <= 5
    assert max(len(rule.conditions) for rule in capped.rules) <= 2


@both_methods
def test_a_budget_beats_cutting_the_list_short(method):
    table = noisy(rows=3000, classes=3, noise=0.05)
    free = rulegen.learn(table, "y", method=method)
    cut = max(accuracy(rulegen.RuleList("y", free.inputs, free.rules[:3], label), table) for label in "klm")
    assert accuracy(rulegen.learn(table, "y", method=method, max_rules=3), table) > cut


@both_methods
@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        ([], ["usual", "usual", "usual"]),
        (["low:usual=5"], ["low", "usual", "usual"]),
        (["high:usual=5"], ["usual", "high", "usual"]),
        (["low:usual=5", "high:usual=5"], ["low", "high", "usual"]),
        (["low:usual=30", "low:high=30"], ["low", "low", "usual"]),
    ],
)
def test_other_costs_give_other_rules(method, cost, expected):
    assert by_region(rulegen.learn(grades(), "grade", method=method, cost=cost)) == expected


def test_the_cheapest_answer_may_be_a_class_that_is_hardly_there():
    model = rulegen.learn(grades(), "grade", cost=["low:usual=5", "usual:low=9", "low:high=0.1"])
    assert by_region(model) == ["high", "usual", "usual"]


def test_costs_may_be_a_mapping_a_string_or_any_iterable():
    forms = [{("low", "usual"): 5}, "low:usual=5", iter(["LOW:Usual=5"])]
    assert [by_region(rulegen.learn(grades(), "grade", cost=cost))[0] for cost in forms] == ["low"] * 3


@pytest.mark.parametrize(
    ("labels", "cost"),
    [((1, 0), "1:0=9"), ((1.0, 0.0), "1.0:0.0=9"), ((True, False), "true:false=9"), (("a:b=", "c"), "a:b=:c=9")],
)
def test_a_command_line_can_name_any_class(labels, cost):
    table = loans().assign(status=lambda rows: rows.status.map(dict(zip(("bad", "good"), labels, strict=True))))
    assert labels[0] in set(rulegen.learn(table, "status", cost=cost).predict(table))


@both_methods
def test_balance_finds_the_rare_classes(method):
    assert by_region(rulegen.learn(grades(), "grade", method=method, balance=True)) == ["low", "high", "usual"]


def test_balance_does_not_learn_the_rare_rows_by_heart():
    model = rulegen.learn(loans(rows=4000), "status", balance=True)
    assert len(model.rules) <= 3
    assert model.default == "good"
    new = loans(seed=1)
    assert (model.predict(new).eq("bad") == new.income.isna()).mean() > 0.98


@both_methods
def test_weights_decide_between_rows_that_disagree(method):
    table = grades()
    weights = np.where(table.grade == "high", 4, 1)
    assert by_region(rulegen.learn(table, "grade", method=method, weight=weights)) == ["usual", "high", "usual"]
    from_column = rulegen.learn(table.assign(w=weights), "grade", method=method, weight="w")
    assert [declared.name for declared in from_column.inputs] == ["region"]


@both_methods
def test_rows_of_weight_zero_teach_nothing(method):
    true = pd.DataFrame({"x": np.tile(np.arange(10), 10), "w": 1}).assign(y=lambda rows: rows.x > 4)
    false = pd.concat([true] * 3).assign(y=lambda rows: rows.x < 2, w=0)
    assert accuracy(rulegen.learn(pd.concat([true, false]), "y", weight="w", method=method), true) == 1


def test_focus_finds_a_rare_class_where_income_is_missing():
    model = rulegen.learn(loans(), "status", focus="bad", min_precision=0.15, min_support=30)
    assert [str(condition) for condition in model.rules[0].conditions] == ["income is missing"]
    assert ({rule.label for rule in model.rules}, model.default) == ({"bad"}, "good")


@both_methods
def test_focus_leaves_every_other_class_to_the_default(method):
    assert by_region(rulegen.learn(grades(), "grade", method=method, focus="high")) == ["usual", "high", "usual"]
    assert not rulegen.learn(grades(), "grade", method=method, focus="high", min_precision=0.5).rules


@both_methods
@pytest.mark.parametrize("min_precision", [None, 0.01, 1])
def test_focus_on_the_commonest_class_does_not_take_every_row(method, min_precision):
    model = rulegen.learn(grades(), "grade", method=method, focus="usual", min_precision=min_precision)
    assert [label == "usual" for label in by_region(model)] == [False, False, True]


def test_a_high_precision_still_finds_the_pure_groups():
    table = noisy(rows=1500, noise=1)
    table.loc[table.b == 9, "y"] = "k"
    model = rulegen.learn(table, "y", focus="k", min_precision=1)
    assert (model.predict(table)[table.b == 9] == "k").all()


@both_methods
def test_the_learner_handles_the_rows_that_kept_rules_leave(method):
    table = pd.DataFrame({"x": np.tile(np.arange(10), 20)}).assign(y=lambda t: np.where(t.x.between(7, 8), "a", "b"))
    policy = rulegen.loads('format 1 target y input x: number rule mine: if x <= 6 then "b" default "b"')
    model = rulegen.learn(table, "y", keep=policy, method=method)
    assert accuracy(model, table) == 1
    assert all(len(rule.conditions) == 1 for rule in model.rules)


def test_a_kept_rule_about_one_id_does_not_make_ids_an_input():
    table = noisy().assign(customer_id=np.arange(400) + 1000)
    policy = rulegen.loads(
        'format 1 target y input customer_id: number rule vip: if customer_id = 1007 then "k" default "k"'
    )
    assert list(rulegen.summary(table, "y", keep=policy).set_aside) == ["customer_id"]


def policy(text):
    return rulegen.loads(f"format 1 {text}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rules": -1}, "`max_rules` must be a whole number, 0 or more"),
        ({"max_rules": 2.5}, "`max_rules` must be a whole number"),
        ({"max_conditions": 0}, "`max_conditions` must be a whole number, 1 or more"),
        ({"min_support": 1001}, "min_support=1001 is more than the 1,000 rows"),
        ({"max_rule": 3}, 'Did you mean "max_rules"'),
        ({"seed": None}, "`seed` must be a whole number"),
        ({"balance": "no"}, "`balance` must be True or False"),
        ({"focus": "baad"}, 'no class "baad", only "bad" and "good". Did you mean "bad"'),
        ({"min_precision": 0.5}, "name that class with `focus`"),
        ({"focus": "bad", "min_precision": 80}, "as in 0.8 for 80%"),
        ({"cost": "bad:fine=2"}, 'no class "fine"'),
        ({"cost": "bad:good"}, "ACTUAL:PREDICTED=NUMBER"),
        ({"cost": "bad=2"}, "name two classes"),
        ({"cost": 5}, "`cost`"),
        ({"cost": "bad:bad=2"}, "prices a right answer"),
        ({"cost": "bad:good=-2"}, "must be a number, 0 or more"),
        ({"cost": "bad:good=nan"}, "must be a number, 0 or more"),
        ({"cost": ["bad:good=2", "bad:good=3"]}, "given twice"),
        ({"cost": ["bad:good=0", "good:bad=0"]}, "every mistake free"),
        ({"weight": "aeg"}, 'no column "aeg" to use as the weight. Did you mean "age"'),
        ({"weight": "region"}, "is not a number"),
        ({"weight": "income"}, "is missing"),
        ({"weight": "status"}, "both the target and the weight"),
        ({"weight": [1, 2]}, "one number for each of the 1,000 rows"),
        ({"weight": [1, 1, -3] + [1] * 997}, "row 3 is -3"),
        ({"weight": pd.Series(range(1000))[::-1]}, "index is not the table's"),
        ({"weight": [0] * 1000}, "every weight is 0"),
        ({"keep": 5}, "`keep` takes a rule file"),
        ({"keep": policy('target other default "bad"')}, 'predict "other"'),
        ({"keep": policy('target status input z: number rule a: if z > 1 then "bad" default "good"')}, 'no column "z"'),
        (
            {"keep": policy('target status input age: number rule a: if age > 1 then "Bad" default "good"')},
            'rule a: there is no class "Bad"',
        ),
        ({"keep": policy("target status input age: number rule a: if age > 1 then 1 default 0")}, "number labels"),
        (
            {
                "keep": policy('target status input age: number rule a: if age > 1 then "bad" default "good"'),
                "max_rules": 0,
            },
            "more than max_rules=0",
        ),
    ],
)
def test_impossible_settings_get_a_clear_error(options, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        rulegen.learn(loans(), "status", **options)


def test_kept_rules_read_a_boolean_column_as_their_own_words():
    kept = rulegen.loads(
        'format 1\ntarget y\ninput d: text ("No", "Yes")\nrule policy: if d = "Yes" then "k"\ndefault "l"'
    )
    table = noisy()
    spelled = table.assign(d=table.d.map({False: "No", True: "Yes"}))
    assert rulegen.learn(table, "y", keep=kept) == rulegen.learn(spelled, "y", keep=kept)
    assert table.d.dtype == bool
