"""One suite for every engine: the export gives the label and the rule id that `explain` gives, on every row."""

import datetime
import math
import re
from dataclasses import replace
from itertools import product

import pytest
from support.engines import lists
from support.engines.lists import disagreements, parse, probed
from support.engines.sql import INTEGERS
from support.scope import only_in_the_whole_suite, scaled

from rulegen import ExportError
from rulegen.export.sql.dialects import DIALECTS
from rulegen.model import SEARCHES, Condition, Input, Kind, Operand, Operator
from rulegen.verification.runtimes import in_cells

pytestmark = pytest.mark.filterwarnings("ignore::rulegen.ExportWarning")

# The only awkward names that an engine may refuse, as patterns.
REFUSED_NAMES = {
    "mysql": "😀",
    "spark": r"\$\{",
    "bigquery": r'[!"$()*,./;?@[\\\]^`{}~\r\n]',
    "jsonlogic": r"\.",
    "formula": '[\n"]',
}
# All else that an engine may refuse, as the manual's table of targets says.
REFUSALS = {
    "dmn": "calculates in decimals",
    "zen": "calculates in decimals|digits on either side",
    "jsonlogic": "ignore the letter case|drop the outer spaces|count days|dot in a name",
    "formula": "only 15 digits|holds 15 digits|empty text|A formula holds|heading",
    "spark": "cannot have a column named",
    "bigquery": "cannot have a column named",
}
# These refuse the long list, and take this many of its rules.
LONGEST_LIST = {"formula": 60}
# These refuse arithmetic, which they would not do in 64-bit floats.
INEXACT = {"dmn", "zen", "formula"}
# Values for each input: the first alone where an operator takes one, and all where it takes a set.
OPERANDS = {
    Input("x", Kind.NUMBER): (2.5, 0, -1),
    Input("c", Kind.TEXT): ("é", "ß", "😀"),
    Input("d", Kind.DATE): (datetime.date(2024, 2, 29), datetime.date(1969, 12, 31)),
    Input("b", Kind.BOOLEAN): (True, False),
}
COMBINATIONS = (
    *("b = false", "b not in (false)", 'c = "a"', 'c != "a"', 'c != "a" and c != "b"', "1950-01-01 < d <= 1969-12-31"),
    *("1 < x <= 2", "1 <= x < 2", "x > 1 and x != 3 and x > 2", "x > 5 and x < 3", "x is missing and x > 1"),
)


def every_operator():
    """A rule for each operator of the model on each kind that it applies to, so that a new one is tried unasked."""
    assert {declared.kind for declared in OPERANDS} == set(Kind)
    tests = [
        Condition(declared.name, operator, {Operand.VALUE: values[0], Operand.SET: values}.get(operator.operand))
        for declared, values in OPERANDS.items()
        for operator in Operator
        if operator.applies_to(declared.kind)
    ]
    inputs = (f"input {declared.name}: {declared.kind}" for declared in (Input("case", Kind.NUMBER), *OPERANDS))
    rules = (f'rule R{at}: if case = {at} and {test} then "yes"' for at, test in enumerate([*tests, *COMBINATIONS]))
    return parse("\n".join([*inputs, *rules]))


def accepts(engine, model, allowed=None):
    try:
        engine.export(model)
    except ExportError as error:
        assert allowed is None or re.search(allowed, str(error)), error
        return False
    return True


def assert_agrees(engine, jobs, least=None):
    """With `least`, an engine may refuse the other lists for one of its known reasons."""
    if least is not None:
        jobs = [job for job in jobs if accepts(engine, job[0], REFUSALS.get(engine.name, "^$"))]
        assert len(jobs) >= least
    if engine.name == "formula":
        jobs = [(model, in_cells(rows)) for model, rows in jobs]
    assert not jobs or disagreements(jobs, engine.run(jobs)) == []


def test_random_lists(engine):
    assert_agrees(
        engine, lists.random_lists(), least=scaled(8 if engine.name in ("jsonlogic", "formula", "bigquery") else 20)
    )


def test_every_operator_on_every_kind(engine):
    model = every_operator()
    halves = (replace(model, rules=model.rules[start::2]) for start in range(2))
    assert_agrees(engine, list(map(probed, halves)))


def test_missing_values_overlaps_and_the_default(engine):
    model = parse("""
        input x: number
        input c: text
        rule big: if x > 5 then "yes"
        rule other: if c not in ("p") then "maybe"
    """)
    rows = [(None, None), (math.nan, None), (6.0, "q"), (5.0, "q"), (5.0, "p"), (-0.0, "P")]
    default, big, other = ("no", "default"), ("yes", "big"), ("maybe", "other")
    assert engine.run([(model, rows)]) == [[default, default, big, other, default, other]]


def test_raw_values_are_read_as_the_learner_read_them(engine):
    model = parse("""
        input x: number missing (-9999)
        input c: text trimmed missing ("", "?") reads ("O’Neil" as "O'Neil")
        rule low: if x <= 499 then "yes"
        rule named: if c = "O'Neil" then "yes"
        rule other: if c != "p" then "maybe"
        rule gaps: if x is missing and c is missing then "maybe"
    """)
    rows = [(-9999.0, " p "), (-9998.0, "p"), (500.0, " O’Neil"), (500.0, " ?"), (-9999.0, "  "), (None, "q")]
    if engine.name == "jsonlogic":
        assert not accepts(engine, model, "outer spaces")
        return
    (answers,) = engine.run([(model, rows)])
    assert [rule for _, rule in answers] == ["default", "low", "named", "default", "gaps", "other"]
    assert_agrees(engine, [(model, rows), probed(model)])


def test_ordered_text(engine):
    model = parse("""
        input g: text ordered ("low", "middle", "High")
        rule top: if g > "middle" then "yes"
        rule rest: if "low" < g <= "High" then "maybe"
    """)
    rows = [("low",), ("middle",), ("High",), ("other",), (None,)]
    assert [rule for _, rule in engine.run([(model, rows)])[0]] == ["default", "rest", "top", "default", "default"]


def cases(declarations, tests):
    """A list in which the input `case` chooses the test."""
    rules = (f'rule R{at}: if case = {at} and ({test}) then "yes"' for at, test in enumerate(tests))
    return parse("\n".join(["input case: number", declarations, *rules]))


def crossed(model, *values):
    return model, list(product(map(float, range(len(model.rules))), *values))


@pytest.mark.parametrize("reading", ["", "any case", 'trimmed any case missing ("N/A") reads ("Süd" as "a_b")'])
def test_pieces_of_text_have_no_wildcards_and_one_letter_case(engine, reading):
    pieces = ("%", "a_b", "\\", "\\%", "[a]", ".*", "É", "e", "ß", "οδος", "İk", "я ", "東", "😀", "'", "|", "\n")
    texts = (
        *pieces,
        "50%",
        "aXb",
        "xA_B",
        "a",
        "é",
        "E\u0301",
        "SS",
        "ẞ",
        "ΟΔΟΣ",
        "ΟΔΟΣΑ",
        "IK",
        "i\u212a",
        "ık",
        "Я X",
    )
    texts += ("", " e ", "e|", "\nx", "x\n", "n/a", "SÜD", "東京😀", "😁", None)
    tests = [Condition("c", operator, piece) for operator in (*SEARCHES, "=") for piece in pieces]
    # A formula is short, so there each test gets its own.
    parts = [[test] for test in tests[:: 1 + 2 * bool(reading)]] if engine.name == "formula" else [tests]
    jobs = [crossed(cases(f"input c: text {reading}", map(str, part)), texts) for part in parts]
    jobs = [(model, rows[:: 1 + 4 * (engine.name == "dmn")]) for model, rows in jobs]
    assert_agrees(engine, jobs, least=0 if reading and engine.name == "jsonlogic" else len(jobs))


def test_any_case_ignores_case_and_nothing_else(engine):
    model = parse('input c: text any case\nrule R1: if c in ("Café", "ΟΔΟΣ", "İzmir") or c ends with "ÄI" then "yes"')
    if engine.name == "jsonlogic":
        assert not accepts(engine, model, "letter case")
        return
    rows = [("CAFÉ",), ("οδος",), ("IZMIR",), ("xäİ",), ("CAFE",), ("café ",), ("ızmır",)]
    assert [label for label, _ in engine.run([(model, rows)])[0]] == ["yes"] * 4 + ["no"] * 3


def test_formulas_are_in_floats_and_missing_on_division_by_zero(engine):
    lets = "let ratio = a / b let mixed = (a + 0.1) * -b - 1 / 2 let nested = 1 / (a - b / 3) let never = a / (1 - 1)"
    tests = (
        "ratio > 0.45",
        "ratio >= 3",
        "ratio != 0",
        "ratio is missing",
        "ratio = 0.5",
        "mixed <= -1.1",
        "nested < 0",
    )
    model = cases(f"input a: number missing (-9) input b: number {lets}", (*tests, "never is missing or a = 1"))
    if engine.name in INEXACT:
        assert not accepts(engine, model)
        return
    numbers = (None, math.nan, 0.0, -0.0, 1.0, 2.0, 3.0, 0.1, 0.3, 0.2, 45.0, 100.0, -9.0)
    assert_agrees(engine, [crossed(model, numbers, numbers), probed(model)])
    half = parse('input a: number input b: number let r = a / b rule R1: if r > 0.33333 then "yes"')
    how = {"number_type": INTEGERS.get(engine.name, "INTEGER")} if engine.name in DIALECTS else {}
    assert engine.run([(half, [(1.0, 3.0), (1.0, 0.0)])], **how) == [[("yes", "R1"), ("no", "default")]]


def test_the_days_between_two_dates(engine):
    model = cases("input d: date input e: date let days = d - e", ("days > 1", "days = -1", "days is missing"))
    days = (None, datetime.date(2024, 2, 28), datetime.date(2024, 3, 1), datetime.datetime(2024, 2, 29, 23, 59))
    assert_agrees(
        engine,
        [crossed(model, days, (*days, datetime.date(1960, 1, 1))), probed(model)],
        least=2 * (engine.name != "jsonlogic"),
    )


def test_alternatives_with_missing_values(engine):
    tests = (
        "x > 1 or y > 1",
        "x is missing or x < 2",
        "x > 1 and y != 2 or y is missing",
        "x != 2 or x > 1 and (y < 2 or x = 2)",
    )
    model = cases(
        "input x: number input y: number",
        (*tests, " or ".join(f"y = {at}" for at in range(2, 200 if engine.name == "formula" else 500))),
    )
    assert_agrees(engine, [crossed(model, *[(None, math.nan, 1.0, 2.0)] * 2)])


def test_matches_names_every_rule_that_holds(engine):
    if engine.name not in (*DIALECTS, "python", "javascript", "java"):
        with pytest.raises(ExportError, match="matches"):
            parse("").export(
                engine.name, **{"only": "matches"} if engine.name == "formula" else {"outputs": ["matches"]}
            )
        return
    rules = "".join(f'rule `R\'{at}`: if x > {at} then "l{at}" ' for at in range(200))
    long, empty = parse(f"input x: number {rules}"), parse("")
    all_ids = ",".join(rule.id for rule in long.rules)
    assert engine.run([(long, [(None,), (1.5,), (900.0,)]), (empty, [()])], ["matches"]) == [
        [("no", "default", ""), ("l0", "R'0", "R'0,R'1"), ("l0", "R'0", all_ids)],
        [("no", "default", "")],
    ]


def test_a_timestamp_counts_as_its_day(engine):
    model = parse('input d: date\nrule old: if d <= 1969-12-31 then "yes"')
    rows = [(datetime.datetime(1969, 12, 31, 23, 59, 59),), (datetime.datetime(1970, 1, 1),)]
    assert engine.run([(model, rows)]) == [[("yes", "old"), ("no", "default")]]


def test_thresholds_of_every_size(engine):
    only_in_the_whole_suite()
    model, _ = lists.numbers()
    held = tuple(
        rule for rule in model.rules if accepts(engine, replace(model, rules=(rule,)), REFUSALS.get(engine.name, "^$"))
    )
    assert len(held) >= 20
    assert_agrees(engine, [probed(replace(model, rules=held))])


def test_labels_keep_their_type(engine):
    pairs = [("true", "false"), ("-1", "3000000000"), ("0.1", "2"), ("1", "0"), ('"1"', '"true"')]
    jobs = [probed(parse(f"input x: number\nrule R1: if x > 0 then {label}", default)) for label, default in pairs]
    assert_agrees(engine, jobs)


def test_a_list_without_rules(engine):
    jobs = [(parse("input x: number", default), [(), ()]) for default in ('"no"', "true", "2.5")]
    assert engine.run(jobs) == [[(label, "default")] * 2 for label in ("no", True, 2.5)]


def test_awkward_values_labels_and_comments_stay_text(engine):
    parts = [[text] for text in lists.TEXTS if text and "\r" not in text] if engine.name == "formula" else [lists.TEXTS]
    assert_agrees(engine, [probed(lists.with_values(part)) for part in parts])


def test_awkward_names_stay_names_or_are_refused(engine):
    only_in_the_whole_suite()
    names = [name for name in lists.NAMES if accepts(engine, lists.with_names([name]))]
    assert set(lists.NAMES) - set(names) == set(
        filter(re.compile(REFUSED_NAMES.get(engine.name, "^$")).search, lists.NAMES)
    )
    model = lists.with_names(names)
    assert_agrees(engine, [(model, [tuple(2.0 * (name == chosen) for name in names) for chosen in names])])


def test_a_long_list(engine):
    model = lists.long_list()
    if engine.name in LONGEST_LIST:
        assert not accepts(engine, model)
        model = replace(model, rules=model.rules[: LONGEST_LIST[engine.name]])
    # Trino gets a warning above this. BigQuery's analyzer runs here as WebAssembly, whose stack is small.
    model = replace(model, rules=model.rules[: {"trino": 250, "bigquery": 100}.get(engine.name)])
    assert_agrees(engine, [probed(model, 600)])


def test_a_long_set(engine):
    members = ", ".join(f'"v{at}"' for at in range(2000))
    job = probed(parse(f'input c: text\nrule R1: if c not in ({members}) then "yes"'), 200)
    assert_agrees(engine, [job], least=engine.name != "formula")


def test_learned_lists(engine):
    assert all(model.rules for model, _ in lists.learned())
    assert_agrees(engine, lists.learned(), least=4 if engine.name == "formula" else len(lists.learned()))
