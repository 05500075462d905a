"""A DMN 1.3 decision table with the FIRST hit policy."""

import datetime
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from rulegen.errors import ExportWarning
from rulegen.export.code import Naming, is_settled_letter, variables, words
from rulegen.export.context import fill, rule_views
from rulegen.export.documents import XML_FILTERS, refuse_control_characters
from rulegen.export.limits import form_of, refuse_arithmetic, without_or
from rulegen.export.quoting import backslashed
from rulegen.model import (
    LOWER_LIMITS,
    SEARCHES,
    UPPER_LIMITS,
    Condition,
    DecisionList,
    Input,
    Kind,
    Let,
    Operator,
    Output,
    Value,
)
from rulegen.model.formulas import parts_of

_KEYWORDS = (
    "and between else every external false for function if in instance not null of or return satisfies some then true"
)
_TYPES = {Kind.TEXT: "string", Kind.NUMBER: "number", Kind.DATE: "date", Kind.BOOLEAN: "boolean"}
# In FEEL a null passes not(...), unless it is one of the values.
_UNARY_TESTS = {
    Operator.EQUAL: "{}",
    Operator.IN: "{}",
    Operator.LESS: "< {}",
    Operator.AT_MOST: "<= {}",
    Operator.GREATER: "> {}",
    Operator.AT_LEAST: ">= {}",
    Operator.NOT_EQUAL: "not({}, null)",
    Operator.NOT_IN: "not({}, null)",
    Operator.MISSING: "null",
    Operator.NOT_MISSING: "not(null)",
    # FEEL has functions of the same names.
    **{
        operator: f"? != null and {affirmed}(?, {{}})" + " = false" * (operator is not affirmed)
        for operator, affirmed in SEARCHES.items()
    },
}
_QUOTE = backslashed('"')

# An input, and which of its table columns: it needs a second one for a rule whose tests do not fit one cell.
_TableColumn = tuple[str, int]


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    refuse_control_characters(model)
    refuse_arithmetic(model, "DMN")
    names = feel_names(model)
    if renamed := [f"{name!r} as {names[name]}" for name in names if names[name] != name and name != model.target]:
        message = f"DMN does not allow every column's name. Pass {', '.join(renamed)}."
        warnings.warn(message, ExportWarning, stacklevel=2)
    cells = {rule.id: list(map(_cells, without_or(rule.id, rule.conditions, "DMN"))) for rule in rule_views(model)}
    readings = {declared.name: reading(names[declared.name], declared) for declared in model.used_inputs}
    readings |= {let.name: _days(let, readings) for let in model.used_lets}
    order = {name: at for at, name in enumerate(readings)}
    columns = sorted(
        {column for rows in cells.values() for row in rows for column in row}, key=lambda c: (order[c[0]], c[1])
    )
    filters = {**XML_FILTERS, "feel": literal, "type": _TYPES.__getitem__}
    return fill(
        "dmn.j2",
        model,
        outputs,
        filters,
        markup=True,
        names=names,
        kinds=model.kinds,
        columns=columns,
        cells=cells,
        readings=readings,
        decision="_".join(["decide", *filter(str.isascii, words(model.target))]),
        known={
            each.name: model.known_values[each.name]
            for each in model.used_inputs
            if each.values and not each.cleaning.any_case
        },
        labels=model.outcomes or list(dict.fromkeys(model.labels)),
    )


def feel_names(model: DecisionList) -> dict[str, str]:
    """Return the name in DMN of each input and of the target: its own, wherever that is an identifier.

    Drools reads names with spaces and hyphens too, but Camunda does not.
    """
    # An input named as a function would hide it.
    uses = {
        "date": any(each.kind is Kind.DATE for each in model.used_inputs),
        "replace": any(each.cleaning.changes_values for each in model.used_inputs),
        "contains": model.searched,
        "duration": model.used_lets,
    }
    reserved = frozenset((*_KEYWORDS.split(), *filter(uses.get, uses)))
    names = [*(declared.name for declared in model.used_inputs), model.target]
    kept = {
        name: name
        for name in names
        if (name[:1] == "_" or name[:1].isalpha()) and all(map(_is_name_part, name)) and name not in reserved
    }
    return kept | variables((name for name in names if name not in kept), Naming("_".join, reserved | set(kept)))


def literal(value: Value) -> str:
    if isinstance(value, str):
        return _QUOTE(value)
    if isinstance(value, datetime.date):
        return f'date("{value}")'
    # Not every engine reads an exponent.
    return str(value).lower() if isinstance(value, bool) else f"{Decimal(repr(value)):f}"


def reading(name: str, declared: Input) -> str:
    """Return the expression for an input as the rules see it."""
    value = f'replace({name}, "^ +| +$", "")' if declared.cleaning.trimmed else name
    if declared.cleaning.any_case:
        value = f'replace(lower case(replace({value}, "İ", "i")), "ς", "σ")'
    codes = [f"{value} = {literal(code)}" for code in declared.cleaning.codes(declared.kind)]
    return f"if {' or '.join([f'{name} = null', *codes])} then null else {value}" if codes or value != name else name


def _days(let: Let, readings: Mapping[str, str]) -> str:
    later, earlier = (f"({readings[name]})" for name in parts_of(let.formula) if isinstance(name, str))
    return f'if {later} = null or {earlier} = null then null else ({later} - {earlier}) / duration("P1D")'


def _is_name_part(character: str) -> bool:
    if character < "À":
        return character.isascii() and (character.isalnum() or character == "_")
    letter = is_settled_letter(character.lower()[0]) or unicodedata.category(character) in ("Mc", "Mn")
    return letter and character <= "\ufdcf"


def _cells(conditions: Sequence[Condition]) -> dict[_TableColumn, str]:
    by_input: dict[str, list[Condition]] = {}
    for condition in conditions:
        by_input.setdefault(condition.column, []).append(condition)
    return {(name, at): test for name, tests in by_input.items() for at, test in enumerate(_unary_tests(tests))}


def _unary_tests(conditions: list[Condition]) -> Iterable[str]:
    lower = next((condition for condition in conditions if condition.operator in LOWER_LIMITS), None)
    upper = next((condition for condition in conditions if condition.operator in UPPER_LIMITS), None)
    if lower and upper:
        opening = "(" if lower.operator is Operator.GREATER else "["
        closing = ")" if upper.operator is Operator.LESS else "]"
        yield f"{opening}{literal(lower.values[0])}..{literal(upper.values[0])}{closing}"
        conditions = [condition for condition in conditions if condition not in (lower, upper)]
    for condition in conditions:
        yield form_of(condition, _UNARY_TESTS, "DMN").format(", ".join(map(literal, condition.values)))
