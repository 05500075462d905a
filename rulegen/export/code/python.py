"""A typed Python module that needs only the standard library."""

import datetime
import keyword
import re
from collections.abc import Sequence
from itertools import repeat

from rulegen.export.code import COMPARISONS, HELPER_CALLS, METHODS, CodeWriter, Language, Naming, helpers_for, results
from rulegen.export.context import Filters, fill, rule_views
from rulegen.export.quoting import backslashed, one_line
from rulegen.model import Clause, DecisionList, Kind, Label, Operator, Output, Value
from rulegen.model.outputs import MATCHES

_LINE_LENGTH = 88
_DIRECTIVE = re.compile(r"(?i)(type|mypy|ruff|fmt|yapf|isort|flake8|pyright)\s*:|noqa")


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    writer = CodeWriter(rule_views(model), model, _PYTHON)
    filters: Filters = {
        "literal": literal,
        "results": lambda rule: results(rule, outputs, repeat(literal)),
        "comment": comment,
        "variable": writer.variables.__getitem__,
        "reading": writer.reading,
        "formula": writer.formula,
        "header": lambda conditions: _header(writer, conditions),
    }
    return fill(
        "python.j2",
        model,
        outputs,
        filters,
        sets=writer.sets,
        helpers=helpers_for(model),
        types=["list[str]" if output is MATCHES else _type(output.values(model)) for output in outputs],
    )


def literal(value: Value) -> str:
    if isinstance(value, str):
        return one_line(_SINGLE(value) if value.count('"') > value.count("'") else _DOUBLE(value))
    if isinstance(value, datetime.date):
        return f"date({value.year}, {value.month}, {value.day})"
    return repr(value).replace("e+", "e")


def comment(text: str) -> str:
    """Type checkers and linters obey a comment that starts with one of their words."""
    return f"Note: {one_line(text)}" if _DIRECTIVE.match(text) else one_line(text)


def _type(values: Sequence[Label]) -> str:
    types = {type(value).__name__ for value in values}
    return "float" if "float" in types else types.pop()


def _header(writer: CodeWriter, conditions: Sequence[Clause]) -> list[str]:
    """Return the lines of a rule's `if`: one where it fits, else a line for each test."""
    joint, tests = writer.branch(conditions)
    joined = joint.join(tests)
    if len(f"    if {joined}:") <= _LINE_LENGTH:
        return [f"if {joined}:"]
    lines = (
        [joined]
        if len(f"        {joined}") <= _LINE_LENGTH
        else [tests[0], *(f"{joint.lstrip()}{test}" for test in tests[1:])]
    )
    return ["if (", *(f"    {line}" for line in lines), "):"]


_DOUBLE, _SINGLE = backslashed('"'), backslashed("'")

_PYTHON = Language(
    title="Python",
    literal=literal,
    patterns={
        **COMPARISONS,
        Operator.EQUAL: "{name} == {value}",
        Operator.NOT_EQUAL: "{name} != {value}",
        Operator.IN: "{name} in {value}",
        Operator.NOT_IN: "{name} not in {value}",
        Operator.CONTAINS: "{value} in {name}",
        Operator.NOT_CONTAINS: "{value} not in {name}",
        **{operator: form.replace("With", "with").replace("!", "not ") for operator, form in METHODS.items()},
        Operator.MISSING: "{name} is None",
        Operator.NOT_MISSING: "{name} is not None",
    },
    by_kind={
        (Kind.BOOLEAN, Operator.EQUAL): "{name} is {value}",
        (Kind.BOOLEAN, Operator.NOT_EQUAL): "{name} is not {value}",
    },
    readers={
        "read": "_{kind}({0}, {name})",
        "blanking": "_blanking({0}, {name}, {values})",
        **{name: f"_{call}" for name, call in HELPER_CALLS.items()},
        "unless": "_unless({0}, {values})",
    },
    joints=(" and ", " or "),
    collection="{{{}}}",
    naming=Naming(
        "_".join,
        frozenset(
            {
                *keyword.kwlist,
                "date",
                "row",
                "l",
                "isnan",
                "first",
                "matches",
                "list",
                "str",
                "tuple",
                "int",
                "float",
                "bool",
            }
        ),
    ),
)
