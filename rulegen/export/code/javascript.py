"""An ES module with no imports, which can also stand inside a page's script element."""

import datetime
import re
from collections.abc import Sequence
from itertools import repeat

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
from rulegen.export.context import Filters, fill, rule_views
from rulegen.export.quoting import backslashed, escape_unprintable, number, one_line
from rulegen.model import DecisionList, Operator, Output, Value

_RESERVED = """
    arguments await break case catch class const continue debugger default delete do else enum eval export extends
    false finally for function if implements import in instanceof interface let new null package private protected
    public return static super switch this throw true try typeof undefined var void while with yield
    row first matches read asText asNumber asDate asBoolean blanking trimmed unless
    lowered real day divisor result
"""
_QUOTE = backslashed('"')


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    limits.refuse_inexact_numbers(model, "JavaScript")
    writer = CodeWriter(rule_views(model), model, _JAVASCRIPT)
    filters: Filters = {
        "literal": literal,
        "results": lambda rule: results(rule, outputs, repeat(literal)),
        "comment": comment,
        "variable": writer.variables.__getitem__,
        "reading": writer.reading,
        "formula": writer.formula,
        "branch": writer.branch,
    }
    return fill("javascript.j2", model, outputs, filters, sets=writer.sets, helpers=helpers_for(model))


def literal(value: Value) -> str:
    """Dates are ISO strings, which sort as the days do."""
    if isinstance(value, str | datetime.date):
        return _without_tags(escape_unprintable(_QUOTE(str(value))))
    return str(value).lower() if isinstance(value, bool) else number(value)


def comment(text: str) -> str:
    return _without_tags(one_line(text))


def _without_tags(text: str) -> str:
    return re.sub(r"(?i)<(?=/|!--|script)", r"\\u003c", text)


_JAVASCRIPT = Language(
    title="JavaScript",
    literal=literal,
    patterns={
        **COMPARISONS,
        Operator.EQUAL: "{name} === {value}",
        Operator.NOT_EQUAL: "{name} !== {value}",
        Operator.IN: "{value}.includes({name})",
        Operator.NOT_IN: "!{value}.includes({name})",
        Operator.CONTAINS: "{name}.includes({value})",
        Operator.NOT_CONTAINS: "!{name}.includes({value})",
        **METHODS,
        Operator.MISSING: "{name} === null",
        Operator.NOT_MISSING: "{name} !== null",
    },
    readers={
        "read": "read({0}, {name}, as{Kind})",
        "blanking": "blanking({0}, {name}, [{values}])",
        **HELPER_CALLS,
        "unless": "unless({0}, [{values}])",
    },
    collection="[{}]",
    naming=Naming(camel_case, frozenset(_RESERVED.split())),
)
