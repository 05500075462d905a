"""A GoRules decision table with the first hit policy. A cell that fails to run just fails, so each has a guard."""

import datetime
import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

from rulegen.errors import ExportError
from rulegen.export import limits
from rulegen.export.context import heading, list_comments, rule_views, signature
from rulegen.export.documents.dmn import literal as feel
from rulegen.export.engines import ExpressionWriter, Syntax, comparisons
from rulegen.export.limits import without_or
from rulegen.export.quoting import capitals_left
from rulegen.model import SEARCHES, Condition, DecisionList, Kind, Operator, Output, Value, kind_of

_SMALLEST, _LARGEST = 1e-11, 1e28
_KEYWORDS = frozenset({"and", "or", "not", "in", "true", "false", "null"})
_ANCHORS = {Operator.CONTAINS: "{}", Operator.STARTS_WITH: "^{}", Operator.ENDS_WITH: "{}$"}


class _Writer(ExpressionWriter):
    def test(self, test: Condition) -> str:
        """ZEN cannot replace the letters that its `lower` treats otherwise, so a pattern names each letter's cases."""
        cleaning = self._model.cleanings[test.column]
        if not cleaning.any_case:
            return super().test(test)
        cases = {small: f"[{small}" for small in "".join(map(str, test.values))}
        for big, small in capitals_left(test.values, "$^"):
            cases[small] = cases.get(small, "[") + big
        words = (
            "".join(
                f"{cases[c]}]" if len(cases[c]) > 2 else re.sub(r"[][\\.+*?(){}|^$]", r"\\\g<0>", c) for c in str(value)
            )
            for value in test.values
        )
        pattern = _ANCHORS.get(SEARCHES.get(test.operator, test.operator), "^{}$").format(f"(?:{'|'.join(words)})")
        text = self._column(test.column)
        found = f"matches({str(_SYNTAX.trimmed).format(text) if cleaning.trimmed else text}, {_literal(pattern)})"
        return f"not({found})" if test.operator.startswith(("not", "!")) else found


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    for place, value in limits.values(model):
        if kind_of(value) is Kind.NUMBER and value and not _SMALLEST <= abs(cast(float, value)) <= _LARGEST:
            raise ExportError(f"{place}: ZEN has 28 digits on either side of the point, too few for {value}.")
    # A column's cells test its field as `$`. There, ZEN fails whatever joins tests inside brackets, as `is missing`
    # does for an input with codes. Such a column has no field, and nor has a formula's: its cells name their inputs.
    of_inputs, of_formulas = _Writer(model, _SYNTAX, lambda _: "$"), _Writer(model, _SYNTAX, _field)
    sought = {test.column for test in model.conditions if test.operator is Operator.MISSING}
    fields = {
        each.name: _field(each.name)
        for each in model.used_inputs
        if not (each.cleaning.missing and each.name in sought)
    }
    ids = {name: f"input-{at}" for at, name in enumerate(dict.fromkeys(test.column for test in model.conditions), 1)}
    rows: list[dict[str, str]] = []
    for rule in rule_views(model, outputs):
        for tests in without_or(rule.id, rule.conditions, "ZEN"):
            row = {"_id": f"rule-{len(rows) + 1}", "_description": "\n".join([heading(rule), *rule.comments])}
            for name, column in ids.items():
                own = [test for test in tests if test.column == name]
                row[column] = (of_inputs if name in fields else of_formulas).expression(own) if own else ""
            rows.append(
                row | {output.name: _literal(value) for output, value in zip(outputs, rule.outputs, strict=True)}
            )
    table = {
        "hitPolicy": "first",
        "inputs": [
            {"id": column, "name": name} | ({"field": fields[name]} if name in fields else {})
            for name, column in ids.items()
        ],
        "outputs": [{"id": output.name, "name": output.name, "field": output.name} for output in outputs],
        "rules": rows,
    }
    about = "\n".join([signature(model), *list_comments(model)])
    nodes: list[dict[str, Any]] = [
        {"id": "request", "name": "Request", "type": "inputNode"},
        {"id": "table", "name": model.target, "type": "decisionTableNode", "description": about, "content": table},
        {"id": "response", "name": "Response", "type": "outputNode"},
    ]
    graph = {
        "nodes": [node | {"position": {"x": 100 + 300 * at, "y": 100}} for at, node in enumerate(nodes)],
        "edges": [
            {"id": f"to-{end['id']}", "sourceId": start["id"], "targetId": end["id"]} for start, end in pairwise(nodes)
        ],
    }
    return json.dumps(graph, ensure_ascii=False, indent=2) + "\n"


def _field(name: str) -> str:
    return name if name.isascii() and name.isidentifier() and name not in _KEYWORDS else f"$root[{_literal(name)}]"


def _literal(value: Value) -> str:
    """A string has no escapes, so one with both kinds of quote is joined from pieces."""
    if not isinstance(value, str):
        return f'd("{value}")' if isinstance(value, datetime.date) else feel(value)
    pieces = [f"'{piece}'" if '"' in piece else f'"{piece}"' for piece in re.findall(r"""[^"]+|[^']+""", value)]
    return '""' if not pieces else pieces[0] if len(pieces) == 1 else f"({' + '.join(pieces)})"


_SYNTAX = Syntax(
    "ZEN",
    _literal,
    every=("{}", " and "),
    some=("({})", " or "),
    negation="not({})",
    present=dict.fromkeys(Kind, "{} != null"),
    tests={
        **comparisons("{} SIGN {}", "=="),
        Operator.NOT_EQUAL: "{} != {}",
        Operator.IN: "{} in [{}]",
        Operator.NOT_IN: "{} not in [{}]",
        Operator.CONTAINS: "contains({}, {})",
        Operator.STARTS_WITH: "startsWith({}, {})",
        Operator.ENDS_WITH: "endsWith({}, {})",
    },
    readings={Kind.DATE: "d({}[0:9])"},
    trimmed='extract({}, "(?s)^ *(.*?) *$")[1]',
    days='{}.diff({}, "day")',
    inexact="calculates in decimals",
)
