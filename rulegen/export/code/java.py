"""One Java 8 class with no dependencies. It is pure ASCII, so that it compiles alike under any source encoding."""

import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from rulegen.errors import ExportError, OptionError, option
from rulegen.export import limits
from rulegen.export.code import (
    COMPARISONS,
    HELPER_CALLS,
    METHODS,
    CodeWriter,
    Language,
    Naming,
    camel_case,
    helpers_for,
    results,
)
from rulegen.export.context import RuleView, fill, rule_views
from rulegen.export.quoting import backslashed, number, one_line, utf16_escapes
from rulegen.model import DecisionList, Kind, Label, Operator, Output, Value
from rulegen.model.conditions import tests_in
from rulegen.model.outputs import MATCHES

# A method holds 64 KB of bytecode, and a value takes up to 20 bytes. Past 8 KB the JIT leaves a method alone.
_VALUES_IN_A_PART = 300
_VALUES_IN_A_RULE = 3000
_LONGEST_STRING = 65535 // 3

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package permits
    private protected public record return sealed short static strictfp super switch synchronized this throw throws
    transient true try var void volatile while yield _
"""
_TYPES_IN_USE = (
    r"ArrayList|Arrays|Boolean|Decision|Double|IllegalArgumentException|List|LocalDate|Locale|Map|Number|Object|Part\d+"
    r"|RuntimeException|String|T"
)
_TYPES = {Kind.TEXT: "String", Kind.NUMBER: "Double", Kind.DATE: "LocalDate", Kind.BOOLEAN: "Boolean"}
_QUOTE = backslashed('"')


@dataclass(frozen=True)
class Part:
    """As many rules as one method should hold."""

    rules: list[RuleView]
    writer: CodeWriter


def render(model: DecisionList, outputs: Sequence[Output], *, class_name: str = "Rules") -> str:
    package, _, name = class_name.rpartition(".")
    _check_class_name(class_name, name)
    _check_values(model)
    types = ["List<String>" if output is MATCHES else _type(output.values(model)) for output in outputs]
    filters = {
        "literal": literal,
        "results": lambda rule: results(rule, outputs, (partial(_result, type_name=each) for each in types)),
        "comment": comment,
        "type": _TYPES.__getitem__,
    }
    parts = [Part(rules, CodeWriter(rules, model, _JAVA)) for rules in _split(rule_views(model, outputs)[:-1])]
    has_sets = any(
        isinstance(condition.value, tuple)
        for part in parts
        for rule in part.rules
        for condition in tests_in(rule.conditions)
    )
    return fill(
        "java.j2",
        model,
        outputs,
        filters,
        package=package,
        name=name,
        types=types,
        parts=parts,
        has_sets=has_sets,
        helpers=helpers_for(model),
    )


def literal(value: Value) -> str:
    """Every number is a double, because a list of Integers contains no Double; and -0.0 would not equal 0.0 there."""
    if isinstance(value, str):
        return _ascii(_QUOTE(value))
    if isinstance(value, datetime.date):
        return f"LocalDate.of({value.year}, {value.month}, {value.day})"
    return str(value).lower() if isinstance(value, bool) else number(value + 0.0)


def comment(text: str) -> str:
    """The compiler reads a backslash and a `u` as an escape even in a comment, unless the backslash is doubled."""
    return _ascii(one_line(text).replace("\\", "\\\\"))


def _ascii(text: str) -> str:
    return re.sub(r"[^ -~]", lambda found: utf16_escapes(found[0]), text)


def _type(values: Sequence[Label]) -> str:
    if isinstance(values[0], str | bool):
        return "String" if isinstance(values[0], str) else "boolean"
    if not all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        return "double"
    return "int" if all(abs(int(value)) < 2**31 for value in values) else "long"


def _result(value: Label, type_name: str) -> str:
    return {"int": f"{value}", "long": f"{value}L"}.get(type_name) or literal(value)


def _split(rules: list[RuleView]) -> Iterator[list[RuleView]]:
    part: list[RuleView] = []
    size = 0
    for rule in rules:
        values = sum(len(condition.values) + 1 for condition in tests_in(rule.conditions))
        if values > _VALUES_IN_A_RULE:
            raise ExportError(f"Rule {rule.id}: a Java method holds at most {_VALUES_IN_A_RULE:,} values. Split it.")
        if part and size + values > _VALUES_IN_A_PART:
            yield part
            part, size = [], 0
        part.append(rule)
        size += values
    yield part


def _check_class_name(class_name: str, name: str) -> None:
    for word in class_name.split("."):
        if not (word.isascii() and word.isidentifier()) or word in _KEYWORDS.split():
            raise OptionError(
                f'"{class_name}" cannot name a Java class, and a class is named as its file. '
                f"Use a name such as ChurnRules, for the file or as {option.class_name}."
            )
    if re.fullmatch(_TYPES_IN_USE, name):
        raise OptionError(
            f"The Java code uses the name {name} itself. Choose another, for the file or as {option.class_name}."
        )


def _check_values(model: DecisionList) -> None:
    limits.refuse_inexact_numbers(model, "the Java code")
    for place, value in limits.values(model):
        if isinstance(value, str) and len(value) > _LONGEST_STRING:
            raise ExportError(f"{place}: a Java literal holds at most {_LONGEST_STRING:,} characters.")


def _variable(words: list[str]) -> str:
    plain = (unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() for word in words)
    return camel_case(list(filter(None, plain)))


_JAVA = Language(
    title="Java",
    literal=literal,
    patterns={
        **COMPARISONS,
        Operator.EQUAL: "{value}.equals({name})",
        Operator.NOT_EQUAL: "!{name}.equals({value})",
        Operator.IN: "{value}.contains({name})",
        Operator.NOT_IN: "!{value}.contains({name})",
        Operator.CONTAINS: "{name}.contains({value})",
        Operator.NOT_CONTAINS: "!{name}.contains({value})",
        **METHODS,
        Operator.MISSING: "{name} == null",
        Operator.NOT_MISSING: "{name} != null",
    },
    by_kind={
        (Kind.NUMBER, Operator.EQUAL): "Double.valueOf({value}).equals({name})",
        (Kind.NUMBER, Operator.NOT_EQUAL): "{name} != {value}",
        (Kind.BOOLEAN, Operator.EQUAL): "Boolean.valueOf({value}).equals({name})",
        (Kind.BOOLEAN, Operator.NOT_EQUAL): "{name} != {value}",
        (Kind.DATE, Operator.LESS): "{name}.isBefore({value})",
        (Kind.DATE, Operator.AT_MOST): "!{name}.isAfter({value})",
        (Kind.DATE, Operator.GREATER): "{name}.isAfter({value})",
        (Kind.DATE, Operator.AT_LEAST): "!{name}.isBefore({value})",
    },
    readers={
        "read": "read{Kind}({0}, {name})",
        "blanking": "blanking({0}, {name}, {values})",
        **HELPER_CALLS,
        "unless": "unless({0}, {values})",
    },
    collection="Arrays.asList({})",
    naming=Naming(_variable, frozenset({*_KEYWORDS.split(), "row", "first", "matches"})),
)
