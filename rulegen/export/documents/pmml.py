"""A PMML 4.4 RuleSetModel in which the first hit decides. Whatever is more than a comparison is a derived field."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rulegen.export import limits
from rulegen.export.context import fill, rule_views
from rulegen.export.documents import XML_FILTERS, refuse_control_characters
from rulegen.export.quoting import number, one_line
from rulegen.model import SEARCHES, Clause, Condition, DecisionList, Input, Kind, Operator, Output, Value, kind_of
from rulegen.model.conditions import combined
from rulegen.model.formulas import Formula, Operation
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
_PATTERNS = {Operator.CONTAINS: "{}", Operator.STARTS_WITH: r"\A{}", Operator.ENDS_WITH: r"{}\z"}


class Element(NamedTuple):
    """A piece of XML. It holds either text or further elements."""

    tag: str
    attributes: Mapping[str, str]
    content: str | Sequence[Element] = ()


def render(model: DecisionList, outputs: Sequence[Output], **chosen_names: str) -> str:
    refuse_control_characters(model)
    limits.refuse_inexact_numbers(model, "PMML")
    names = limits.output_names(model, outputs, chosen_names, model.target)
    fields = _Fields(model, names)
    predicates = {rule.id: fields.predicate(rule.conditions) for rule in rule_views(model)}
    filters = {
        **XML_FILTERS,
        "value": _text,
        "one_line": one_line,
        "type": _TYPES.__getitem__,
        "optype": _OPTYPES.__getitem__,
    }
    whole = all(type(label) is int and abs(label) < 2**31 for label in model.labels)
    label_type = "integer" if whole else _TYPES[model.label_kind]
    extras = {"label_type": label_type, "names": names, "derived": fields.derived, "predicates": predicates}
    return fill("pmml.j2", model, outputs, filters, markup=True, **extras)


class _Fields:
    """Makes predicates, and the `derived` fields that they test."""

    def __init__(self, model: DecisionList, outputs: Iterable[str]) -> None:
        self._model, self._taken = model, {*model.kinds, model.target, *outputs}
        self.derived: list[Element] = []
        self._names: dict[Hashable, str] = {each.name: each.name for each in model.used_inputs}
        for each in model.used_inputs:
            if each.cleaning.trimmed or each.cleaning.any_case or each.cleaning.codes(each.kind):
                self._derive(each.name, f"cleaned {each.name}", each.kind, _cleaned(each))
        for let in model.used_lets:
            self._derive(let.name, f"let {let.name}", Kind.NUMBER, self._formula(let.formula))

    def predicate(self, clauses: Sequence[Clause]) -> Element:
        return combined(clauses, self._test, partial(_joined, "and"), partial(_joined, "or"))

    def _derive(self, key: Hashable, name: str, kind: Kind, value: Element) -> None:
        self._names[key] = name = free_name(name, self._taken, "_")
        self._taken.add(name)
        self.derived.append(
            Element("DerivedField", {"name": name, "optype": _OPTYPES[kind], "dataType": _TYPES[kind]}, [value])
        )

    def _formula(self, part: Formula) -> Element:
        if isinstance(part, str):
            value = _field(self._names[part])
            year = Element("Constant", {"dataType": "integer"}, "1970")
            return (
                _unless_missing(value, _apply("dateDaysSinceYear", value, year))
                if self._model.kinds[part] is Kind.DATE
                else value
            )
        if not isinstance(part, Operation):
            return _constant(float(part))
        left, right = self._formula(part.left), self._formula(part.right)
        if part.sign == "/":
            # A field of its own spares writing the divisor twice.
            self._derive(part, f"divisor {len(self.derived)}", Kind.NUMBER, right)
            divisor = _field(self._names[part])
            right = _unless_missing(divisor, _apply("if", _apply("notEqual", divisor, _constant(0.0)), divisor))
        return _apply(part.sign, left, right)

    def _test(self, condition: Condition) -> Element:
        field, values = self._names[condition.column], list(map(_text, condition.values))
        if condition.operator in SEARCHES:
            search = replace(condition, operator=SEARCHES[condition.operator])
            if search not in self._names:
                pattern = _PATTERNS[search.operator].format(re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", search.piece))
                self._derive(
                    search,
                    one_line(str(search)),
                    Kind.BOOLEAN,
                    _unless_missing(_field(field), _apply("matches", _field(field), _constant(pattern))),
                )
            return _simple(self._names[search], "equal", _text(search == condition))
        operator = limits.form_of(condition, _OPERATORS, "PMML")
        if not isinstance(condition.value, tuple):
            return _simple(field, operator, *values)
        if all(isinstance(value, str) and not _UNSAFE_IN_AN_ARRAY.search(value) for value in condition.value):
            array = Element(
                "Array", {"type": "string", "n": str(len(values))}, " ".join(f'"{each}"' for each in values)
            )
            return Element("SimpleSetPredicate", {"field": field, "booleanOperator": operator}, [array])
        joint, operator = ("or", "equal") if condition.operator is Operator.IN else ("and", "notEqual")
        return _joined(joint, [_simple(field, operator, value) for value in values])


def _cleaned(declared: Input) -> Element:
    value, cleaning = _field(declared.name), declared.cleaning
    if cleaning.trimmed:
        value = _replaced(value, r"^ +| +\z", "")
    if cleaning.any_case:
        # A Turkish locale would make a dotless letter of I.
        value = _replaced(_apply("lowercase", _replaced(value, "[Iİ]", "i")), "ς", "σ")
    if codes := cleaning.codes(declared.kind):
        value = _apply("if", _apply("isNotIn", value, *map(_constant, codes)), value)
    return _unless_missing(_field(declared.name), value)


def _unless_missing(field: Element, value: Element) -> Element:
    return _apply("if", _apply("isNotMissing", field), value)


def _replaced(text: Element, pattern: str, replacement: str) -> Element:
    return _apply("replace", text, _constant(pattern), _constant(replacement))


def _apply(function: str, *arguments: Element) -> Element:
    return Element("Apply", {"function": function}, arguments)


def _field(name: str) -> Element:
    return Element("FieldRef", {"field": name})


def _constant(value: Value) -> Element:
    return Element("Constant", {"dataType": _TYPES[kind_of(value)]}, _text(value))


def _simple(field: str, operator: str, value: str | None = None) -> Element:
    return Element(
        "SimplePredicate", {"field": field, "operator": operator} | ({} if value is None else {"value": value})
    )


def _joined(joint: str, predicates: Sequence[Element]) -> Element:
    """A compound needs two parts or more."""
    if len(predicates) < 2:
        return predicates[0] if predicates else Element("True", {})
    return Element("CompoundPredicate", {"booleanOperator": joint}, predicates)


def _text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return number(value) if isinstance(value, int | float) else str(value)
