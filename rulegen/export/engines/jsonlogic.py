"""A JsonLogic rule. Its own comparisons take null for 0, so each has a guard."""

import json
from collections.abc import Sequence

from rulegen.errors import ExportError
from rulegen.export.context import RuleView, rule_views
from rulegen.export.engines import ExpressionWriter, Syntax, comparisons
from rulegen.model import DecisionList, Kind, Operator, Output
from rulegen.model.formulas import ARITHMETIC


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    for name in (each.name for each in model.used_inputs if "." in each.name or not each.name):
        raise ExportError(f"JsonLogic reads a dot in a name as a path, so it cannot have the input {name!r}.")
    writer = ExpressionWriter(model, _SYNTAX, lambda name: _literal({"var": name}))
    *rules, default = rule_views(model, outputs)

    def answer(rule: RuleView) -> str:
        """An object with several keys is data. The format has no comments, so the digest goes with each answer."""
        return _literal(
            {output.name: value for output, value in zip(outputs, rule.outputs, strict=True)} | {"digest": model.digest}
        )

    branches = "".join(f"  {writer.expression(rule.conditions)},\n  {answer(rule)},\n\n" for rule in rules)
    return f'{{"if": [\n{branches}  {answer(default)}\n]}}\n'


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _call(operator: str, *arguments: str) -> str:
    return f'{{{{"{operator}": [{", ".join(arguments)}]}}}}'


_SYNTAX = Syntax(
    "JsonLogic",
    _literal,
    every=(_call("and", "{}"), ", "),
    some=(_call("or", "{}"), ", "),
    negation=_call("!", "{}"),
    present=dict.fromkeys(Kind, _call("!==", "{}", "null")),
    tests={
        **comparisons(_call("SIGN", "{}", "{}"), "==="),
        Operator.NOT_EQUAL: _call("!==", "{}", "{}"),
        Operator.IN: _call("in", "{}", "[{}]"),
        Operator.CONTAINS: _call("in", "{1}", "{0}"),
        Operator.STARTS_WITH: _call("===", _call("substr", "{}", "0", "{units}"), "{}"),
        Operator.ENDS_WITH: _call("===", _call("substr", "{}", "-{units}"), "{}"),
    },
    readings={Kind.DATE: _call("substr", "{}", "0", "10")},
    arithmetic={sign: _call(sign, "{}", "{}") for sign in ARITHMETIC},
)
