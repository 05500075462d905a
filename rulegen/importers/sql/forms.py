"""Recognising the ways in which a dialect reads a column or searches text.

The patterns are those that the export writes with, and a few that people use, so whatever goes out can come back.
"""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from rulegen.export.sql.dialects import Dialect
from rulegen.importers.sql.manners import Manners
from rulegen.model import Operator

_HOLE = "hole_"
_COMMON = (
    ("trimmed", "TRIM({})"),
    ("trimmed", "LTRIM(RTRIM({}))"),
    ("trimmed", "RTRIM(LTRIM({}))"),
    ("as_date", "DATE({})"),
    ("days", "DATE_DIFF('day', {1}, {0})"),
    ("lower", "LOWER({})"),
    ("upper", "UPPER({})"),
    (Operator.CONTAINS, "POSITION({piece} IN {text}) > 0"),
    (Operator.CONTAINS, "CONTAINS({text}, {piece})"),
    (Operator.STARTS_WITH, "STARTS_WITH({text}, {piece})"),
    (Operator.STARTS_WITH, "LEFT({text}, {letters}) = {piece}"),
    (Operator.STARTS_WITH, "SUBSTRING({text}, 1, {letters}) = {piece}"),
    (Operator.ENDS_WITH, "ENDS_WITH({text}, {piece})"),
    (Operator.ENDS_WITH, "RIGHT({text}, {letters}) = {piece}"),
)
_OWN = (
    "lower",
    "trimmed",
    "before_lower",
    "days",
    "as_number",
    "as_date",
    "as_double",
    "without_nan",
    "as_text",
    "yes_or_no",
)

# What stands in each place of a pattern, by its name or number.
Parts = dict[str, exp.Expr]


class Forms:
    def __init__(self, dialect: Dialect, manners: Manners, *, is_ours: bool) -> None:
        own = [(name, getattr(dialect, name)) for name in _OWN if getattr(dialect, name) not in (None, "{}")]
        patterns = [*dialect.searches.items(), *own, *_COMMON]
        if is_ours:
            patterns += [("is_boolean", dialect.is_boolean)] * bool(dialect.is_boolean)
            patterns += (("misfit", pattern) for pattern in dialect.misfits.values())
        self._by_type: dict[type, list[tuple[str, exp.Expr]]] = defaultdict(list)
        holes = {name: _HOLE + name for name in ("text", "piece", "letters", "bytes", "units")}
        for meaning, pattern in patterns:
            with suppress(SqlglotError, IndexError):  # Not every dialect has each common form.
                sql = pattern.format(f"{_HOLE}0", f"{_HOLE}1", double=dialect.double, **holes)
                tree = sqlglot.parse_one(sql, manners.parser).unnest()
                tree = _around_holes(tree) if meaning == "days" else tree
                if not (isinstance(tree, exp.Sub) and isinstance(tree.this, exp.Column)):  # That is for numbers too.
                    self._by_type[type(tree)].append((meaning, tree))

    def find(self, node: exp.Expr) -> tuple[str, Parts]:
        """Return the meaning of the first pattern that a node fits, and its parts; or nothing."""
        for meaning, pattern in self._by_type.get(type(node), ()):
            if _fits(pattern, node, parts := Parts()):
                return meaning, parts
        return "", {}


def _fits(pattern: Any, node: Any, parts: Parts) -> bool:
    if isinstance(pattern, list):
        return (
            isinstance(node, list)
            and len(node) == len(pattern)
            and all(map(partial(_fits, parts=parts), pattern, node, strict=True))
        )
    if not isinstance(pattern, exp.Expr) or not isinstance(node, exp.Expr):
        return str(pattern or "").lower() == str(node or "").lower()
    pattern, node = pattern.unnest(), node.unnest()
    if isinstance(pattern, exp.Column) and pattern.name.startswith(_HOLE):
        known = parts.setdefault(pattern.name.removeprefix(_HOLE), node)
        return known is node or known == node
    if type(pattern) is not type(node):
        return False
    return all(_fits(pattern.args.get(key), node.args.get(key), parts) for key in {*pattern.args, *node.args})


def _around_holes(tree: exp.Expr) -> exp.Expr:
    """Return the least part of a pattern that has both its holes, without the cast that the export adds."""
    return [part for part in tree.walk() if len(list(part.find_all(exp.Column))) >= 2][-1]
