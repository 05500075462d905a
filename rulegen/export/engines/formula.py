"""One spreadsheet formula, for a further column of a table whose headings are the inputs."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace

from rulegen.errors import ExportError
from rulegen.export import limits
from rulegen.export.context import rule_views
from rulegen.export.engines import ExpressionWriter, Syntax, comparisons
from rulegen.export.limits import fits_a_cell
from rulegen.export.quoting import COMMON_CAPITALS, doubling
from rulegen.model import PREDICTION, DecisionList, Kind, Operator, Output, Value
from rulegen.wording import loosely

_LONGEST, _LONGEST_TEXT, _MOST_BRANCHES = 8192, 255, 127
# TRIM also shortens the runs of spaces inside a text. This cuts from the first letter that it leaves to the last.
_EXACT_TRIM = (
    "IFERROR(MID(LEFT({0},FIND(CHAR(1),SUBSTITUTE({0},RIGHT(TRIM({0})),CHAR(1),"
    'LEN({0})-LEN(SUBSTITUTE({0},RIGHT(TRIM({0})),""))))),FIND(LEFT(TRIM({0})),{0}),LEN({0})),"")'
)


def render(model: DecisionList, _outputs: Sequence[Output], *, only: Output = PREDICTION) -> str:
    _check(model)
    has_spaces = any(" " in value for _, value in limits.values(model) if isinstance(value, str))
    writer = ExpressionWriter(model, replace(_SYNTAX, trimmed=_EXACT_TRIM) if has_spaces else _SYNTAX, _column)
    *rules, default = rule_views(model, [only])
    # Text among numbers would pass for a missing value. It gives an error instead.
    misfits = [
        "AND("
        + ",".join([f"ISTEXT({cell})", *(f"NOT(EXACT(TRIM({cell}),{_literal(word)}))" for word in ("", *words))])
        + ")"
        for cell, words in (
            (_column(each.name), each.cleaning.codes(Kind.TEXT))
            for each in model.used_inputs
            if each.kind is not Kind.TEXT
        )
    ]
    branches = [
        *[f"OR({','.join(misfits)}),NA()"] * bool(misfits),
        *(f"{writer.expression(rule.conditions)},{_literal(rule.outputs[0])}" for rule in rules),
        # N makes 0 of any text, which is how a formula carries a comment.
        f'N("rulegen digest {model.digest}")=0,{_literal(default.outputs[0])}',
    ]
    text = f"=IFS({','.join(branches)})"
    if len(text) > _LONGEST or len(branches) > _MOST_BRANCHES:
        raise ExportError(
            f"A formula holds {_LONGEST:,} characters and {_MOST_BRANCHES} branches, and this one needs {len(text):,} "
            f"and {len(branches):,}. Use a shorter list."
        )
    return f"{text}\n"


def _check(model: DecisionList) -> None:
    limits.refuse_characters(model, r"[\x00\x01\r]", "a spreadsheet")
    names = [each.name for each in model.used_inputs]
    for name in (
        name
        for name in names
        if not name.isprintable()
        or '"' in name
        or name != name.strip()
        or [*map(loosely, names)].count(loosely(name)) > 1
    ):
        raise ExportError(f"{name!r} cannot be the heading of a table's column, or not beside the others.")
    for place, value in limits.values(model):
        if value == "" and not place.startswith("The input"):
            raise ExportError(f"{place}: an empty cell is a missing value, so a spreadsheet cannot have empty text.")
        is_long = isinstance(value, str) and len(value) > _LONGEST_TEXT
        if is_long or not fits_a_cell(value):
            raise ExportError(
                f"{place}: a formula holds 15 digits, {_LONGEST_TEXT} characters and dates from March 1900."
            )


def _column(name: str) -> str:
    return "[@[" + re.sub(r"[][#'@]", r"'\g<0>", name) + "]]"


def _literal(value: Value) -> str:
    if isinstance(value, str):
        pieces = re.split(r"([\x01-\x1f])", value)
        parts = [f"CHAR({ord(piece)})" if at % 2 else doubling('"')(piece) for at, piece in enumerate(pieces) if piece]
        return "&".join(parts) or '""'
    return f"DATE({value.year},{value.month},{value.day})" if isinstance(value, datetime.date) else repr(value).upper()


_SYNTAX = Syntax(
    "A spreadsheet",
    _literal,
    every=("AND({})", ","),
    some=("OR({})", ","),
    negation="NOT({})",
    present={Kind.TEXT: '{}<>""', Kind.NUMBER: "ISNUMBER({})", Kind.DATE: "ISNUMBER({})", Kind.BOOLEAN: '{}<>""'},
    tests={
        **comparisons("{}SIGN{}", "="),
        Operator.CONTAINS: "ISNUMBER(FIND({1},{0}))",
        Operator.STARTS_WITH: "EXACT(LEFT({0},LEN({1})),{1})",
        Operator.ENDS_WITH: "EXACT(RIGHT({0},LEN({1})),{1})",
    },
    by_kind={(Kind.TEXT, Operator.EQUAL): "EXACT({},{})"},
    readings={Kind.DATE: "INT(N({}))"},
    trimmed="TRIM({})",
    lower="LOWER({})",
    lowers=f"[{COMMON_CAPITALS}]",
    replacement="SUBSTITUTE({},{},{})",
    days="{}-{}",
    inexact="compares only 15 digits",
)
