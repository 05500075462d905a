"""The figures that textbooks and C4.5 Release 8 give for their own small tables."""

import json

import pandas as pd
import pytest

import rulegen
from rulegen.model.bounds import deviate, lower_bound

ENGLISH = ("play-tennis.csv", "play", "day", "outlook", "humidity", "wind")
CHINESE = ("play-tennis-zh.csv", "是否去打球", "编号", "天气", "湿度", "风")
both_languages = pytest.mark.parametrize("names", [ENGLISH, CHINESE], ids=["en", "zh"])


@both_languages
def test_tennis_gains(run, examples, names):
    file, target, number, *columns = names
    result = run("gains", examples / file, "--target", target, "--json")
    gains = json.loads(result.stdout)
    assert round(gains["entropy"], 3) == 0.940
    assert [round(gains["columns"][name]["gain"], 3) for name in columns] == [0.247, 0.152, 0.048]
    assert gains["chosen"] == columns[0]
    assert number not in gains["columns"]
    assert gains["set_aside"] == {number: "a row number"}
    assert number in result.stderr


@both_languages
@pytest.mark.parametrize("options", [(), ("--criterion", "gain"), ("--criterion", "gain", "--prune", "none")])
def test_tennis_tree(run, examples, names, options):
    file, target, _, *columns = names
    tree = json.loads(run("tree", examples / file, "--target", target, "--json", *options).stdout)
    assert (tree["root"], tree["leaves"], tree["errors"]) == (columns[0], 5, 0)
    assert {node["column"] for node in tree["tree"]} == {*columns, None}


def test_gain_flatters_a_row_number(tennis):
    day = rulegen.gains(tennis, "play", use="day", types={"day": "text"}).columns["day"]
    assert (round(day.gain, 3), round(day.split_info, 3)) == (0.940, 3.807)
    assert day.remark == "too few rows in its branches"


def test_one_mislabelled_row_grows_the_id3_tree(tennis):
    tennis.loc[14] = [15, "sunny", "hot", "normal", "strong", "no"]
    assert rulegen.tree(tennis, "play", criterion="gain", prune="none").leaves > 5
    assert rulegen.tree(tennis, "play").leaves == 5


def test_mitchells_temperatures():
    table = pd.DataFrame({"temperature": [40, 48, 60, 72, 80, 90], "play": ["no", "no", "yes", "yes", "yes", "no"]})
    temperature = rulegen.gains(table, "play").columns["temperature"]
    assert round(temperature.gain, 3) == 0.459
    assert 48 < temperature.threshold < 60


@pytest.mark.parametrize(
    ("errors", "rows", "limit"),
    [
        (0, 6, 0.206299),
        (0, 9, 0.142756),
        (0, 1, 0.75),
        (1, 16, 0.156681),
        (5, 14, 0.485357),
        (0.5, 6, 0.297024),
        (1.5, 2, 0.9175),
    ],
)
def test_upper_limits_on_error(errors, rows, limit):
    assert 1 - lower_bound(rows - errors, rows) == pytest.approx(limit, abs=1e-6)


def test_the_default_confidence_is_interpolated():
    assert deviate(0.25) == pytest.approx(0.6925)


def test_quinlans_three_leaves_are_pruned():
    def estimate(errors, rows):
        return rows * (1 - lower_bound(rows - errors, rows))

    assert round(estimate(0, 6) + estimate(0, 9) + estimate(0, 1), 4) == 3.2726
    assert round(estimate(1, 16), 4) == 2.5069
    table = pd.DataFrame({"spending": list("n" * 6 + "y" * 9 + "u"), "party": list("d" * 15 + "r")})
    assert [rulegen.tree(table, "party", prune=prune).leaves for prune in ("none", "pessimistic")] == [3, 1]


def test_golf_outlook(golf):
    outlook = rulegen.gains(golf, "class").columns["outlook"]
    assert [outlook.gain, outlook.split_info, outlook.gain_ratio] == pytest.approx(
        [0.24675, 1.57741, 0.15643], abs=1e-5
    )


def test_golf_with_an_unknown_outlook(golf):
    golf.loc[11, "outlook"] = None
    outlook = rulegen.gains(golf, "class").columns["outlook"]
    assert [outlook.gain, outlook.split_info] == pytest.approx([0.19904, 1.80920], abs=1e-5)
    branches = [node.rows for node in rulegen.tree(golf, "class", prune="none").nodes if node.depth == 1]
    assert branches == pytest.approx([3 + 3 / 13, 5 + 5 / 13, 5 + 5 / 13])


def test_golf_humidity_pays_for_two_cuts(golf):
    humidity = rulegen.gains(golf[golf.outlook == "sunny"], "class").columns["humidity"]
    assert [humidity.gain, humidity.penalty, humidity.net_gain] == pytest.approx([0.97095, 0.2, 0.77095], abs=1e-5)


def test_golf_threshold_parts_the_whole_table_as_75_does(golf):
    tree = rulegen.tree(golf, "class")
    assert (tree.root, tree.leaves, tree.errors) == ("outlook", 5, 0)
    [threshold] = {c.value for node in tree.nodes for c in node.conditions if c.column == "humidity"}
    assert 75 < threshold < 78


def test_a_gain_that_the_penalty_wipes_out_is_still_shown(golf):
    temperature = rulegen.gains(golf, "class").columns["temperature"]
    assert (round(temperature.gain, 3), temperature.threshold) == (0.045, 70)
    assert temperature.net_gain < 0
    assert temperature.remark == "penalty exceeds gain"
    assert round(rulegen.gains(golf, "class", min_cases=1).columns["temperature"].gain, 3) == 0.113


def test_golf_rules_have_release_8s_bounds(golf):
    """Release 8 prints the first four. The classic method selects nothing, so it keeps the fifth leaf's rule too."""
    model = rulegen.learn(golf, "class", method="classic")
    bounds = {(frozenset(c.column for c in rule.conditions), rule.label): rule.bound for rule in model.rules}
    assert bounds == {
        (frozenset({"outlook"}), "Play"): 0.707,
        (frozenset({"outlook", "windy"}), "Play"): 0.63,
        (frozenset({"outlook", "humidity"}), "Don't Play"): 0.63,
        (frozenset({"outlook", "windy"}), "Don't Play"): 0.5,
        (frozenset({"humidity"}), "Play"): 0.546,
    }
    assert model.default == "Play"


def test_the_highest_ratio_loses_if_its_gain_is_below_average():
    classes = "p" * 16 + "q" * 4 + "p" * 4 + "q" * 16
    table = pd.DataFrame({"rare": list("a" * 6 + "b" * 34), "even": list("c" * 10 + "d" * 10 + "e" * 10 + "f" * 10)})
    rare, even = rulegen.gains(table.assign(y=list(classes)), "y").columns.values()
    assert rare.gain < even.gain
    assert rare.gain_ratio > even.gain_ratio
    assert (rare.remark, even.remark) == ("gain below average", "chosen")
