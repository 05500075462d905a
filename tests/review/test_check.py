import itertools
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from support.brute_force import all_rows, decide, meets, small_lists
from support.figures import counted
from support.scope import only_in_the_whole_suite, scaled, seeded
from support.strategies import any_number, rule_lists

from rulegen import check, learn, loads, read_table
from rulegen.review.check import NEVER_FIRES

HEAD = 'format 1 target y input x: number input d: date input b: boolean input c: text ("red", "green")\n'


def findings(*tests, default="no"):
    rules = "".join(f'rule R{number}: if {test} then "yes"\n' for number, test in enumerate(tests, 1))
    model = loads(f'{HEAD}{rules}default "{default}"')
    return [found for found in check(model) if found.code != "unused-input"]


def test_dead_and_useless_rules_are_those_that_brute_force_finds():
    seen = Counter()
    for _, model in small_lists(scaled(400)):
        rows, found = all_rows(model), check(model)
        decisions = [decide(model, row) for row in rows]
        dead = {rule.id for rule in model.rules} - {rule_id for _, rule_id in decisions}
        useless = {
            rule.id
            for rule in model.rules
            if all(
                decide(model, row, rule)[0] == rule.label
                for row, (_, by) in zip(rows, decisions, strict=True)
                if by == rule.id
            )
        }
        assert {f.rule for f in found if f.code in NEVER_FIRES} == dead
        assert {f.rule for f in found if f.code == "no-effect"} == useless - dead
        seen.update("several" if "together" in f.message else f.code for f in found)
    assert min(seen[code] for code in (*NEVER_FIRES, "no-effect", "several")) > scaled(20)


def test_the_rules_that_are_blamed_do_cover_the_dead_one():
    for _, model in small_lists(150):
        rules = {rule.id: rule for rule in model.rules}
        for found in check(model):
            if found.code == "shadowed" and " more " not in found.message:
                blamed = [rules[name] for name in re.findall(r"(R\d+) \(line", found.message)]
                rows = [row for row in all_rows(model) if meets(rules[found.rule], row)]
                assert all(any(meets(rule, row) for rule in blamed) for row in rows)


@pytest.mark.parametrize(
    ("tests", "code", "words"),
    [
        (["x > 1", "x > 5"], "shadowed", "R1 (line"),
        (["x > 1 and b = true", "b = true and x > 1.0"], "duplicate", "duplicate of R1"),
        (["x <= 1", "x > 1", "x is not missing and b = true"], "shadowed", "together"),
        (["x <= 1", "x > 1", "x is missing", "b = true"], "shadowed", "together"),
        (["b = true", "b = false", "b is not missing"], "shadowed", "together"),
        (["d <= 2024-01-31", "d >= 2024-02-01", "d is not missing"], "shadowed", "together"),
        (["x > 5 and b = true and x < 3"], "contradiction", "no row meets 5 < x < 3"),
        (["2024-01-31 < d < 2024-02-01"], "contradiction", "never fire"),
        (["d > 9999-12-31"], "contradiction", "never fire"),
        (['c is missing and c != "red"'], "contradiction", "never fire"),
        (["x > 5 and x > 3"], "redundant", "does not need x > 3"),
        (["x > 5 and x > 5"], "redundant", "does not need x > 5"),
        (["x is not missing and x > 5"], "redundant", "does not need x is not missing"),
        (['c = "gren"'], "unknown-value", 'Did you mean "green"?'),
    ],
)
def test_findings(tests, code, words):
    [found] = [found for found in findings(*tests) if found.code != "no-effect"]
    assert (found.rule, found.code, found.level) == (f"R{len(tests)}", code, "warning")
    assert words in found.message


@pytest.mark.parametrize(
    "tests",
    [
        ["x <= 1", "x > 1", "b = true"],
        ["x <= 1", "x >= 2", "x is not missing"],
        ['c = "red"', 'c = "green"', "c is not missing"],
        ["9007199254740992 < x < 9007199254740994"],
    ],
    ids=["a gap", "a fraction", "an unseen value", "a large whole number"],
)
def test_a_rule_lives_if_any_row_at_all_reaches_it(tests):
    assert not [found for found in findings(*tests) if found.code in NEVER_FIRES]


def test_a_label_in_other_letter_case_is_pointed_out():
    assert [found.code for found in findings("x > 1", default="Yes")] == ["lookalike-label"]


def test_a_question_too_hard_for_the_search_gets_a_note_and_no_verdict(monkeypatch):
    monkeypatch.setattr("rulegen.logic.search.STEPS_AT_START", 500)
    pigeons = range(8)  # They cannot each have one of seven holes.
    inputs = "".join(f"input p{pigeon}: number " for pigeon in pigeons)
    clashes = [f"p{a} = {hole} and p{b} = {hole}" for hole in range(7) for a, b in itertools.combinations(pigeons, 2)]
    housed = " and ".join(f"p{pigeon} in (0, 1, 2, 3, 4, 5, 6)" for pigeon in pigeons)
    rules = "".join(f"rule R{number}: if {test} then 1 " for number, test in enumerate(clashes))
    found = check(loads(f"format 1 target y {inputs}{rules} rule last: if {housed} then 1 default 0"))[-1]
    assert (found.rule, found.code, found.level) == ("last", "unsettled", "note")


@seeded(50)
@given(rule_lists(numbers=any_number))
def test_exactly_the_stale_rules_of_any_list_are_reported(model):
    stale = [found.rule for found in check(model) if found.code == "stale"]
    edited = {rule.id for rule in model.rules if rule.stale}
    assert edited <= set(stale) <= edited | {rule.id for rule in model.all_rules if rule.displaced}
    assert bool(stale) == any(rule.stale or rule.displaced for rule in model.all_rules)


@pytest.mark.parametrize(
    ("recorded", "correct", "rows", "fallen"),
    [
        ("bound 80%", 75, 100, False),
        ("bound 80%", 1, 2, False),
        ("bound 80%", 60, 100, True),
        ("bound 80%", 7500, 10_000, True),
        ("bound 100%", 9, 10, True),
        ("weighted bound 99%", 84, 100, False),
        ("weighted bound 20%", 60, 100, True),
    ],
)
def test_a_rule_has_fallen_only_when_chance_cannot_explain_it(recorded, correct, rows, fallen):
    model = loads(
        f"format 1 target y input x: number rule R: if x > 0 then 1 [rows 100, correct 85, {recorded}] default 0"
    )
    table = pd.DataFrame({"x": 1, "y": [1] * correct + [0] * (rows - correct)})
    assert [found.code for found in check(model, table)] == ["fallen"] * fallen


def test_a_harmless_rule_is_only_a_note_once_it_has_been_counted():
    model = loads("format 1 target y input x: number rule R: if x > 0 then 0 default 0")
    assert [found.level for found in check(model) + check(counted(model, 5, 5, 0.7))] == ["warning", "note"]


def test_a_clean_file_exits_with_0(run):
    result = run("check", "loans.rules", "loans.csv")
    assert (result.exit_code, result.stdout) == (0, "")


@pytest.mark.parametrize("method", ["compact", "classic"])
def test_a_freshly_learned_file_is_clean_and_counts_as_evaluate_does(run, folder, method):
    data = str(Path(__file__).parents[2] / "examples" / "mortgages.csv")
    model = learn(read_table(data), target="denied", method=method)
    model.save("learned.rules")
    result = run("check", "learned.rules", data)
    assert (result.exit_code, result.stdout) == (0, "")
    assert run("evaluate", "learned.rules", data, "--reorder").exit_code == 0
    assert (folder / "learned.rules").read_text() == str(model)


def test_harmless_findings_are_listed_on_request(run, edit):
    edit('default "good"', 'default "bad"')
    run("evaluate", "loans.rules", "loans.csv", "--update")
    assert "--notes lists 2 harmless findings" in run("check", "loans.rules").stderr
    result = run("check", "loans.rules", "--notes")
    assert (result.exit_code, result.stdout.count(": note: ")) == (0, 2)


def test_findings_are_placed_and_exit_with_1(run, edit):
    edit('home = "rent"', 'home = "Rent"')
    edit("input income", "input age: number\ninput income")
    result = run("check", "loans.rules")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "loans.rules:4:1: The input age is unused.",
        'loans.rules:13:17: Rule renter names "Rent", which is not among the values of home. Did you mean "rent"?',
    ]


def test_data_without_the_target_shows_idle_rules_and_unseen_values(run, folder):
    (folder / "new.csv").write_text("income,home\n10,rent\n90,boat\n95,boat\n")
    found = json.loads(run("check", "loans.rules", "new.csv", "--json").stdout)["findings"]
    assert [finding["message"] for finding in found] == [
        'The data has values that home does not list: "boat" (2 rows).',
        "Rule renter never fires on this data: earlier rules decide its 1 row.",
    ]


def test_without_data_no_array_library_is_loaded(folder):
    only_in_the_whole_suite()
    code = (
        "import sys, rulegen; path = 'loans.rules'; rulegen.check(path); str(rulegen.diff(path, path));"
        "str(rulegen.consult(path, {'income': 1})); print({'numpy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
