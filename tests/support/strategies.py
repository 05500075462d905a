"""Hypothesis strategies for valid rule lists."""

import datetime
import re
from dataclasses import replace

from hypothesis import strategies as st

from rulegen.model import (
    LIMITS,
    SEARCHES,
    AnyOf,
    Cleaning,
    Comments,
    Condition,
    Decisions,
    Input,
    Kind,
    Let,
    Operand,
    Operator,
    Rule,
    Statistics,
)
from rulegen.model.formulas import Operation
from rulegen.rule_list import RuleList

AWKWARD_TEXTS = (
    *("a", "A", "b", "a ", " a", "", "a,a", "O'Neil", 'say "hi"', "C:\\users", "back\\", "< 0 DM", "50%", "${x}"),
    *("{{x}}", "=1+1", "</script>", "-- x", "/* x */", "# x", "a`b", "two\nlines", "tab\t", "é", "e\u0301", "ß"),
    *("東京", "आयु", "😀", "NULL", "007", "1.0", "true", "\u2028"),
)
AWKWARD_NAMES = (
    *("x", "age", "Monthly charges", "if", "AND", "Default", "date", "select", "class", "seal", "rows", "2nd", "a.b"),
    *("a`b", 'a"b', "O'Neil", "a]b", "a\\b", "50%", "${x}", "{{x}}", "<b>", "-- x", "#", "two\nlines", "größe", "年齢"),
    *("आयु", "__proto__"),
)
EDGE_NUMBERS = (0, 1, -1, 5, 100, 0.1, 0.5, 53.85, -2.5, 5.0, 1e-7, 1e15, 123456789)

CLEANINGS = {
    Kind.TEXT: (
        *[Cleaning()] * 3,
        Cleaning(trimmed=True, missing=("", "?", "NULL")),
        Cleaning(any_case=True),
        Cleaning(trimmed=True, missing=("NULL",), aliases=(("Süd", "B"),), any_case=True),
        Cleaning(missing=("b", "O'Neil"), aliases=(("north’s", "a"), ("N\u00a0E", "é"))),
    ),
    Kind.NUMBER: (*[Cleaning()] * 3, Cleaning(missing=(-9999, 0.5, "n/a")), Cleaning(notation="comma")),
    Kind.DATE: (
        *[Cleaning()] * 3,
        Cleaning(missing=(datetime.date(2024, 3, 1),)),
        Cleaning(notation="dmy", first_year=1930),
    ),
    Kind.BOOLEAN: (Cleaning(), Cleaning(missing=("unknown",))),
}

any_text = st.sampled_from(AWKWARD_TEXTS) | st.text(max_size=6)
any_name = st.sampled_from(AWKWARD_NAMES) | st.text(min_size=1, max_size=6)
any_number = st.sampled_from(EDGE_NUMBERS) | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
near_days = st.dates(datetime.date(2024, 2, 27), datetime.date(2024, 3, 2))


@st.composite
def rule_lists(
    draw,
    *,
    names=st.sampled_from(AWKWARD_NAMES),  # noqa: B008
    texts=st.sampled_from(AWKWARD_TEXTS),  # noqa: B008
    numbers=st.sampled_from(EDGE_NUMBERS),  # noqa: B008
    days=near_days,
    max_inputs=4,
    max_rules=6,
    max_conditions=4,
):
    """Lists with every kind, operator and label type, with comments, and with sealed, typed and stale statistics.

    The default pools are small, so that rules overlap. Pass `any_name`, `any_text` and `any_number` for arbitrary ones.
    """
    target, *columns = draw(st.lists(names, min_size=1, max_size=max_inputs + 1, unique_by=_loosely))
    values = {Kind.TEXT: texts, Kind.NUMBER: numbers, Kind.DATE: days, Kind.BOOLEAN: st.booleans()}
    labels = draw(st.sampled_from([texts, texts, st.integers(-1, 3), st.sampled_from([0.5, 1, 2.25]), st.booleans()]))
    inputs = tuple(draw(_inputs(column, texts)) for column in columns)
    ids = st.integers(1, 99).map("R{}".format) | names.filter(lambda name: _loosely(name) not in ("", "default"))
    lets = draw(_lets(inputs, numbers, texts))
    tested = (*inputs, *(Input(let.name, Kind.NUMBER) for let in lets))
    rules, reasons = [], st.none() | st.none() | texts.filter(str.strip)
    for rule_id in draw(st.lists(ids, max_size=max_rules if inputs else 0, unique=True)):
        tests = draw(st.lists(clauses(conditions(tested, values)), min_size=1, max_size=max_conditions))
        rule = Rule(rule_id, tuple(tests), draw(labels), draw(_figures(Statistics, st.booleans())))
        rule = replace(rule, recorded_decisions=draw(_figures(Decisions)), because=draw(reasons))
        last_part = len(tests) + 1 + bool(rule.recorded or rule.recorded_decisions)
        rules.append(replace(rule, comments=draw(_comments(texts, last_part))))
    remarks = [draw(_comments(texts)) for _ in range(4)]
    model = RuleList(
        target,
        inputs,
        tuple(rules),
        draw(labels),
        *remarks[:3],
        remarks[3].above,
        default_because=draw(reasons),
        lets=lets,
    )
    if draw(st.booleans()):
        return replace(model, default_decisions=draw(_figures(Decisions)))
    decisions = [rule.recorded_decisions or Decisions(7, 5, 0.625) for rule in model.all_rules]
    return model.counted([rule.recorded for rule in rules], decisions)


@st.composite
def conditions(draw, inputs, values):
    """A condition on one of `inputs`; `values` maps each kind to a strategy."""
    declared = draw(st.sampled_from(inputs))
    fitting = [operator for operator in Operator if operator.applies_to(declared.kind)]
    operator = draw(st.sampled_from([*(operator for operator in fitting if operator in LIMITS), *fitting]))
    value = st.sampled_from(declared.values) | values[Kind.TEXT] if declared.values else values[declared.kind]
    if operator in SEARCHES:
        value = value.filter(bool)
    if operator.operand is Operand.NOTHING:
        return Condition(declared.name, operator)
    if operator.operand is Operand.SET:
        value = st.lists(value, min_size=1, max_size=3, unique=True).map(tuple)
    return Condition(declared.name, operator, draw(value))


def clauses(tests, depth=2):
    """Mostly a condition, and sometimes alternatives."""
    if not depth:
        return tests
    alternative = st.lists(clauses(tests, depth - 1), min_size=1, max_size=2).map(tuple)
    choices = st.lists(alternative, min_size=2, max_size=3).map(tuple).map(AnyOf)
    return st.integers(0, 5).flatmap(lambda draw: choices if draw == 5 else tests)


@st.composite
def _lets(draw, inputs, numbers, texts):
    amounts, days = ([each.name for each in inputs if each.kind is kind] for kind in (Kind.NUMBER, Kind.DATE))
    terms = [*amounts, *(Operation("-", later, earlier) for later in days for earlier in days)]
    if not terms or draw(st.booleans()):
        return ()
    formula = draw(st.sampled_from(terms))
    constants = numbers.filter(lambda number: abs(number) < 2**53)
    for sign in draw(st.lists(st.sampled_from("+-*/"), max_size=3)):
        formula = Operation(sign, *draw(st.permutations([formula, draw(st.sampled_from(terms) | constants)])))
    return (Let("the formula", formula, draw(_comments(texts))),)


@st.composite
def _inputs(draw, name, texts):
    kind = draw(st.sampled_from(Kind))
    listed = draw(st.lists(texts, max_size=3, unique=True)) if kind is Kind.TEXT else ()
    return Input(
        name,
        kind,
        tuple(listed),
        draw(_comments(texts)),
        draw(st.sampled_from(CLEANINGS[kind])),
        ask=draw(st.none() | texts.filter(str.strip)),
    )


@st.composite
def _figures(draw, kind, *further):
    """None, or figures that were typed, or whose seal is that of something else."""
    rows, seal = draw(st.integers(0, 10_000)), draw(st.sampled_from([None, "0badc0"]))
    figures = kind(rows, draw(st.integers(0, rows)), round(draw(st.floats(0, 1)), 4), *map(draw, further), seal)
    return draw(st.sampled_from([None, figures]))


@st.composite
def _comments(draw, texts, last_part=0):
    if draw(st.integers(0, 3)) < 3:
        return Comments()
    line = texts.map(lambda text: re.sub(r"[\x00-\x08\x0a-\x1f\x7f]", " ", text))
    beside = draw(st.lists(st.tuples(st.integers(0, last_part), line), max_size=3))
    return Comments(tuple(draw(st.lists(line, max_size=2))), tuple(sorted(beside, key=lambda pair: pair[0])))


def _loosely(name):
    """Tables match column names despite case and spaces, so names must differ by more."""
    return "".join(name.casefold().split())
