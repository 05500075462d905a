import json
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from support.brute_force import all_rows, as_table, decide, small_lists, small_rule
from support.scope import scaled

from rulegen import diff, loads

A, B, C, D = 'x > 1 and c = "a" then 1', "x < 0 then 2", 'c in ("b", "d") then 1', "x is missing then 2"


def listed(*rules, default=0, kind="number"):
    text = "".join(f"rule R{number}: if {rule} " for number, rule in enumerate(rules, 1))
    return loads(f"format 1 target y input x: {kind} input c: text {text} default {default}")


def edited(chance, model):
    rules = list(model.rules)
    if rules and chance.random() < 0.7:
        rule = rules.pop(chance.randrange(len(rules)))
        if chance.random() < 0.6:
            rules.insert(chance.randint(0, len(rules)), rule)
    if chance.random() < 0.4:
        rules.insert(chance.randint(0, len(rules)), small_rule(chance, model.inputs, "new"))
    return replace(model, rules=tuple(rules), default=chance.choice([model.default] * 5 + ["r"]))


def test_equivalence_and_changed_rows_are_those_that_brute_force_finds():
    verdicts = Counter()
    for number, (chance, old) in enumerate(small_lists(scaled(500))):
        new, rows = edited(chance, old), all_rows(old)
        changed = [position for position, row in enumerate(rows) if decide(old, row)[0] != decide(new, row)[0]]
        difference = diff(old, new)
        assert difference.equivalent == (not changed)
        if example := difference.example:
            assert decide(old, example.row) == (example.old, example.old_rule)
            assert decide(new, example.row) == (example.new, example.new_rule)
            assert example.old != example.new
        if number < scaled(60):
            assert diff(old, new, as_table(rows)).on_data.positions.tolist() == changed
        verdicts[difference.equivalent] += old != new
    assert min(verdicts[True], verdicts[False]) > scaled(80)


def test_rules_are_matched_by_content_whatever_their_ids():
    difference = diff(listed(A, B, C), listed(D, 'c = "a" and x > 1.0 then 1', B, 'c in ("d", "b") then 1'))
    assert [rule.id for rule in difference.added] == ["R1"]
    assert [(change.old.id, change.new.id) for change in difference.renamed] == [
        ("R1", "R2"),
        ("R2", "R3"),
        ("R3", "R4"),
    ]
    assert difference.removed == difference.changed == difference.moved == ()


def test_one_rule_that_jumps_is_the_only_one_moved():
    [move] = diff(listed(A, B, C, D), listed(B, C, D, A)).moved
    assert (move.old.position, move.new.position) == (1, 4)


@pytest.mark.parametrize("new", [A.replace("> 1", ">= 2"), A.replace("then 1", "then 2"), "x > 1 then 1"])
def test_an_edited_rule_is_changed_not_replaced(new):
    difference = diff(listed(A, B), listed(B, new))
    assert [(change.old.id, change.new.id) for change in difference.changed] == [("R1", "R2")]
    assert difference.added == difference.removed == ()


def test_an_unrelated_rule_under_the_same_id_is_a_replacement():
    difference = diff(listed(B), listed(C))
    assert (len(difference.removed), len(difference.added), difference.changed) == (1, 1, ())


def test_true_is_not_the_label_1():
    difference = diff(listed(default=1), listed(default="true"), pd.DataFrame({"x": [1]}))
    assert (difference.equivalent, difference.changed_rows) == (False, 1)
    assert "Changed default: 1 -> true" in str(difference)


def test_lists_that_read_a_column_as_two_types_are_compared_only_on_data(run, folder):
    listed("x = 1 then 1").save("old.rules")
    listed('x = "1" then 1', kind="text").save("new.rules")
    (folder / "x.csv").write_text("x\n1\n1.0\n2\n")
    assert "they read x as different types" in run("diff", "old.rules", "new.rules").stdout
    assert json.loads(run("diff", "old.rules", "new.rules", "x.csv", "--json").stdout)["changed_row_numbers"] == [2]


def test_the_command_says_which_rows_change_and_whether_for_the_better(run, edit, folder):
    (folder / "old.rules").write_text((folder / "loans.rules").read_text())
    edit("income < 20", "income < 11")
    edit("income < 50", "income < 42")
    result = json.loads(run("diff", "old.rules", "loans.rules", "loans.csv", "--json").stdout)
    assert (result["changed_rows"], result["changed_row_numbers"]) == (2, [3, 6])
    assert result["shifts"] == [{"old": "bad", "new": "good", "rows": 2, "better": 1, "worse": 1}]
    text = run("diff", "old.rules", "loans.rules", "loans.csv").stdout
    assert "2 of 10 rows (20.0%): 1 for the better, 1 for the worse" in text
    assert '3    "bad" (low)     "good" (default)  "good"  income = 12' in text


def test_a_file_is_the_same_as_itself(run):
    assert run("diff", "loans.rules", "loans.rules", "loans.csv").stdout.split("\n\n") == [
        "The rules are the same.",
        "The lists always decide alike.",
        "The decision changes for 0 of 10 rows (0.0%).\n",
    ]
