import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.brute_force import all_rows, as_table, decide, meets, small_lists
from support.figures import counted
from support.made_up import noisy
from support.scope import only_in_the_whole_suite, seeded
from support.strategies import rule_lists

from rulegen import OptionError, evaluate, learn, load, read_table
from rulegen.language.editing import with_figures, with_order
from rulegen.language.printer import dumps, format_figures
from rulegen.language.reader import as_document, parse_document
from rulegen.language.source import Source
from rulegen.review.evaluate import recounted
from rulegen.scoring.metrics import wilson_interval


def assert_matches_counting_by_hand(evaluation, model, rows):
    rows = [row for row in rows if row["y"] is not None]

    def right(rules, without=None):
        return sum(decide(replace(model, rules=rules), row, without)[0] == row["y"] for row in rows)

    assert (evaluation.rows, evaluation.correct) == (len(rows), right(model.rules))
    for position, (rule, found) in enumerate(zip(model.rules, evaluation.rules, strict=False)):
        covered = [row["y"] for row in rows if meets(rule, row)]
        decided = [row["y"] for row in rows if decide(model, row)[1] == rule.id]
        assert (found.covered, found.covered_correct) == (len(covered), covered.count(rule.label))
        assert (found.decided, found.correct) == (len(decided), decided.count(rule.label))
        assert found.loss == evaluation.correct - right(model.rules, without=rule)
        assert evaluation.steps[position + 1].accuracy == right(model.rules[: position + 1]) / len(rows)
    labels, pairs = [found.label for found in evaluation.classes], Counter((r["y"], decide(model, r)[0]) for r in rows)
    assert evaluation.confusion == tuple(tuple(pairs[actual, given] for given in labels) for actual in labels)


@pytest.mark.parametrize("chunk_rows", [100, 1000])
def test_every_count_matches_counting_by_hand(monkeypatch, chunk_rows):
    only_in_the_whole_suite()
    monkeypatch.setattr("rulegen.scoring.counting._CHUNK_BITS", 0)
    monkeypatch.setattr("rulegen.scoring.counting._FEWEST_CHUNK_ROWS", chunk_rows)
    for chance, model in small_lists(12):
        rows = chance.choices(all_rows(model), k=192)
        rows = [row | {"y": chance.choice([*"pqs", None]), "g": chance.choice("AB")} for row in rows]
        evaluation = evaluate(model, as_table(rows), by="g")
        assert_matches_counting_by_hand(evaluation, model, rows)
        for group in "AB":
            assert_matches_counting_by_hand(evaluation.groups[group], model, [row for row in rows if row["g"] == group])


def test_the_interval_matches_newcombes_worked_examples():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)


def test_overlapping_rules_report_both_their_own_rows_and_those_they_decide(run):
    result = json.loads(run("evaluate", "loans.rules", "loans.csv", "--json").stdout)
    assert (result["rows"], result["unlabelled"], result["accuracy"], result["baseline"]) == (9, 1, 6 / 9, 5 / 9)
    figures = [[rule[key] for key in ("id", "covered", "decided", "correct", "loss")] for rule in result["rules"]]
    assert figures == [["low", 3, 3, 1, -1], ["renter", 5, 3, 3, 3], ["default", 3, 3, 2, None]]
    assert result["rules"][1]["lift"] == pytest.approx((4 / 5) / (5 / 9))
    assert [(found["precision"], found["recall"]) for found in result["classes"]] == [(4 / 6, 4 / 5), (2 / 3, 2 / 4)]


def test_dates_are_grouped_by_month(run):
    groups = json.loads(run("evaluate", "loans.rules", "loans.csv", "--by", "Opened", "--json").stdout)["groups"]
    assert {name: group["rows"] for name, group in groups.items()} == {"2024-01": 3, "2024-02": 5, "(missing)": 1}
    assert [groups["2024-01"]["rules"][0][key] for key in ("hit_rate", "precision")] == [2 / 3, 1 / 2]
    assert "2024-02" in run("evaluate", "loans.rules", "loans.csv", "--by", "opened").stdout


@pytest.mark.parametrize(
    ("cells", "options", "groups"),
    [
        (["10", "9"], [], ["9", "10"]),
        (["1", "2", "3+"], [], ["1", "2", "3+"]),
        (["01/02/2024", "01/03/2024"], ["--date-order", "dmy"], ["2024-02", "2024-03"]),
        (["01/02/2024", "01/03/2024"], [], ["01/02/2024", "01/03/2024"]),
    ],
)
def test_groups_of_other_kinds(run, folder, cells, options, groups):
    (folder / "g.csv").write_text("income,home,outcome,g\n" + "".join(f"1,own,bad,{cell}\n" for cell in cells))
    assert (
        list(json.loads(run("evaluate", "loans.rules", "g.csv", "--by", "g", "--json", *options).stdout)["groups"])
        == groups
    )


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_update_touches_nothing_but_the_statistics(run, folder, encoding, line_end):
    path = folder / "loans.rules"
    before = path.read_text()
    path.write_bytes(before.replace("\n", line_end).encode(encoding))
    for _ in range(2):
        assert run("evaluate", "loans.rules", "loans.csv", "--update").exit_code == 0
        low, renter, default = map(format_figures, load(path).all_rules)
        assert "rows 3, correct 1, bound 6.7%" in low and renter.startswith("[decides 3, right 3, ")
        after = before.replace("for now", f"for now\n  {low}").replace('50 then "bad"', f'50 then "bad" {renter}')
        after = after.replace('default "good"', f'default "good" {default}').replace("format 1", "format 2")
        assert path.read_bytes() == after.replace("\n", line_end).encode(encoding)


def test_reorder_sorts_by_bound_moves_comments_along_and_counts_the_changed_rows(run, edit):
    edit('income < 20\n  then "bad"', 'income < 20\n  then "good"')
    result = run("evaluate", "loans.rules", "loans.csv", "--reorder", "--json")
    renter, low = load("loans.rules").rules
    assert (renter.id, low.comments.above, low.comments.beside) == ("renter", (" Low earners.",), ((2, " for now"),))
    assert "changes the decision for 2 rows" in result.stderr
    assert json.loads(result.stdout)["rules"][0]["decided"] == 5


@seeded(60)
@given(rule_lists(), st.randoms())
def test_editing_the_text_is_editing_the_list(model, random):
    order = random.sample(range(len(model.rules)), len(model.rules))
    expected = counted(replace(model, rules=tuple(model.rules[place] for place in order)), 2, 1, 0.1)
    assert dumps(with_figures(with_order(as_document(model), order), expected).model) == str(expected)


def test_comments_survive_in_a_cramped_file():
    text = "format 1 target y input x: number rule A: if x > 1 then 1 rule B: if x > 2 then 2 [rows 1, # in\n"
    document = parse_document(Source(text + "correct 1, bound 1%] # after\ndefault 0"))
    second, first = with_order(with_figures(document, counted(document.model, 2, 1, 0.1)), [1, 0]).model.rules
    assert (first.id, [text for _, text in second.comments.beside]) == ("A", [" in", " after"])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("income,home\n1,own\n", [], 'no column "outcome"'),
        ("income,home,outcome\n1,own,\n", [], "no row has a value"),
        ("income,home,outcome\n", [], "no rows"),
        ("income,home,outcome\n1,own,bad\n", ["--by", "hom"], 'Did you mean "home"?'),
        ("income,home,outcome\n1,own,bad\n", ["--confidence", "2"], "between 0 and 1"),
        ("income,home,outcome\n" + "".join(f"1,h{n},bad\n" for n in range(501)), ["--by", "home"], "at most 500"),
        ("income,home,outcome\n1,own,Bad\n2,own,Good\n", [], "none of the list's labels"),
    ],
    ids=range(7),
)
def test_unusable_input_leaves_the_file_alone(run, folder, table, options, message):
    (folder / "bad.csv").write_text(table)
    before = (folder / "loans.rules").read_bytes()
    result = run("evaluate", "loans.rules", "bad.csv", "--update", *options)
    assert (result.exit_code, (folder / "loans.rules").read_bytes()) == (2, before)
    assert message in result.stderr


def test_a_list_in_memory_has_no_file_to_update(folder):
    with pytest.raises(OptionError, match="pass its path"):
        evaluate(load("loans.rules"), read_table("loans.csv"), update=True)


def test_weights_and_costs_match_counting_by_hand():
    for chance, model in small_lists(8):
        rows = [
            row | {"y": chance.choice("pqr"), "mass": chance.choice([0, 0.5, 4])}
            for row in chance.choices(all_rows(model), k=90)
        ]
        evaluation = evaluate(model, as_table(rows), weight="mass", cost={("p", "q"): 7})
        total = sum(row["mass"] for row in rows)
        answers = [decide(model, row) for row in rows]
        prices = [
            7 if (row["y"], label) == ("p", "q") else row["y"] != label
            for row, (label, _) in zip(rows, answers, strict=True)
        ]
        assert evaluation.cost == pytest.approx(
            sum(row["mass"] * price for row, price in zip(rows, prices, strict=True)) / total
        )
        assert evaluation.accuracy == pytest.approx(
            sum(row["mass"] * (not price) for row, price in zip(rows, prices, strict=True)) / total
        )
        assert evaluation.rows == 90 and evaluation.weighted
        for found in evaluation.rules:
            decided = [row for row, (_, rule_id) in zip(rows, answers, strict=True) if rule_id == found.id]
            weight, right = (
                sum(row["mass"] for row in decided if wanted in (None, row["y"])) for wanted in (None, found.label)
            )
            assert (found.decided, found.hit_rate) == (len(decided), pytest.approx(weight / total))
            assert found.precision == (pytest.approx(right / weight) if weight else None)


def test_one_heavy_row_widens_the_interval(folder):
    table = read_table("loans.csv").dropna(subset="outcome")
    plain, even, uneven = (evaluate("loans.rules", table, weight=w) for w in (None, [5] * 9, [100] + [1] * 8))
    assert even.interval == pytest.approx(plain.interval) and not even.has_weighted_bounds
    assert uneven.interval[1] - uneven.interval[0] > 0.7 > plain.interval[1] - plain.interval[0]


@pytest.mark.parametrize("goal", [{"weight": "b"}, {"cost": "k:l=4"}, {"balance": True, "weight": "b"}])
def test_counting_again_by_the_same_goal_gives_the_learned_statistics(goal):
    table = noisy(rows=600)
    model = learn(table, "y", **goal)
    assert model.rules[0].statistics.weighted and recounted(model, evaluate(model, table, **goal)) == model


def test_the_command_prints_the_cost(run):
    assert (
        "Cost a row 0.778, against 0.444 for the baseline"
        in run("evaluate", "loans.rules", "loans.csv", "--cost", "bad:good=5").stdout
    )
