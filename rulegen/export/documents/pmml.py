"""A PMML 4.4 RuleSetModel in which the first hit decides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rulegen.export import limits
from rulegen.export.context import fill
from rulegen.export.documents import XML_FILTERS, refuse_control_characters
from rulegen.export.quoting import number, one_line
from rulegen.model import Condition, DecisionList, Kind, Operator, Output, Value
from rulegen.wording import free_name

# Whole numbers are doubles too: an evaluator's integer has 32 bits.
_TYPES = {Kind.TEXT: "string", Kind.NUMBER: "double", Kind.DATE: "date", Kind.BOOLEAN: "boolean"}
_OPTYPES = {Kind.TEXT: "categorical", Kind.NUMBER: "continuous", Kind.DATE: "continuous", Kind.BOOLEAN: "categorical"}
_OPERATORS = {
    Operator.EQUAL: "equal",
    Operator.NOT_EQUAL: "notEqual",
    Operator.LESS: "lessThan",
    Operator.AT_MOST: "lessOrEqual",
    Operator.GREATER: "greaterThan",
    Operator.AT_LEAST: "greaterOrEqual",
    Operator.IN: "isIn",
    Operator.NOT_IN: "isNotIn",
    Operator.MISSING: "isMissing",
    Operator.NOT_MISSING: "isNotMissing",
}
# Evaluators disagree on how these are read inside an Array.
_UNSAFE_IN_AN_ARRAY = re.compile(r'["\\\t\n\r]|^$')


@dataclass(frozen=True)
class Predicate:
    """A `simple` test of one value or none; a `set` in an Array; or an `either` of several simple tests."""

    form: str
    field: str
    operator: str
    values: Sequence[str]


def render(model: DecisionList, outputs: Sequence[Output], **chosen_names: str) -> str:
    refuse_control_characters(model)
    limits.refuse_inexact_numbers(model, "PMML")
    names = limits.output_names(model, outputs, chosen_names, model.target)
    cleaned = [each for each in model.used_inputs if each.cleaning.trimmed or each.cleaning.codes(each.kind)]
    fields: dict[str, str] = {}
    for each in cleaned:
        fields[each.name] = free_name(each.name, {*model.kinds, model.target, *names, *fields.values()}, "cleaned ")
    filters = {
        **XML_FILTERS,
        "value": _text,
        "one_line": one_line,
        "type": _TYPES.__getitem__,
        "optype": _OPTYPES.__getitem__,
        "predicates": lambda conditions: [
            p for c in conditions for p in _predicates(c, fields.get(c.column, c.column))
        ],
    }
    whole = all(type(label) is int and abs(label) < 2**31 for label in model.labels)
    return fill(
        "pmml.j2",
        model,
        outputs,
        filters,
        markup=True,
        label_type="integer" if whole else _TYPES[model.label_kind],
        names=names,
        derived=[(fields[each.name], each) for each in cleaned],
    )


def _text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return number(value) if isinstance(value, int | float) else str(value)


def _predicates(condition: Condition, field: str) -> Iterator[Predicate]:
    """Yield predicates that, all together, say what the condition does."""
    values = list(map(_text, condition.values))
    operator = limits.form_of(condition, _OPERATORS, "PMML")
    if not isinstance(condition.value, tuple):
        yield Predicate("simple", field, operator, values)
    elif all(isinstance(value, str) and not _UNSAFE_IN_AN_ARRAY.search(value) for value in condition.value):
        yield Predicate("set", field, operator, [f'"{value}"' for value in values])
    elif condition.operator is Operator.IN:
        yield Predicate("either" if len(values) > 1 else "simple", field, "equal", values)
    else:
        yield from (Predicate("simple", field, "notEqual", [value]) for value in values)
