"""CLIPS rules. Salience gives the order, and the first decision shuts out the others."""

import datetime
import re
from collections.abc import Sequence

from rulegen.errors import ExportError
from rulegen.export import limits
from rulegen.export.code import Naming, variables
from rulegen.export.context import Filters, fill
from rulegen.export.engines import ExpressionWriter, Syntax, comparisons
from rulegen.export.quoting import number, one_line
from rulegen.model import DecisionList, Kind, Operator, Output, Value
from rulegen.model.formulas import ARITHMETIC

_MOST_RULES = 10_000
_NAMING = Naming("-".join, frozenset({"and", "or", "not", "test", "declare", "object", "exists", "forall", "logical"}))


def render(model: DecisionList, outputs: Sequence[Output]) -> str:
    if len(model.rules) > _MOST_RULES:
        raise ExportError(f"CLIPS has saliences for {_MOST_RULES:,} rules, and the list has {len(model.rules):,}.")
    limits.refuse_characters(model, r"[\x00\x08]", "CLIPS")
    slots = slot_names(model)
    writer = ExpressionWriter(model, _SYNTAX, lambda name: f"?{slots[name]}")
    filters: Filters = {
        "comment": one_line,
        "literal": _literal,
        "test": writer.expression,
        "slots": lambda conditions: [slots[name] for name in model.inputs_of(conditions)],
    }
    return fill(
        "clips.j2",
        model,
        outputs,
        filters,
        slots=slots,
        names=variables((rule.id for rule in model.all_rules), _NAMING),
    )


def slot_names(model: DecisionList) -> dict[str, str]:
    return variables((each.name for each in model.used_inputs), _NAMING)


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
    if isinstance(value, datetime.date):
        return f'(day "{value}")'
    return str(value).upper() if isinstance(value, bool) else number(value)


_SYNTAX = Syntax(
    "CLIPS",
    _literal,
    every=("(and {})", " "),
    some=("(or {})", " "),
    negation="(not {})",
    present=dict.fromkeys(Kind, "(neq {} nil)"),
    tests={
        **comparisons("(SIGN {} {})", "="),
        Operator.CONTAINS: "(neq (str-index {1} {0}) FALSE)",
        Operator.STARTS_WITH: "(eq (str-index {1} {0}) 1)",
        Operator.ENDS_WITH: "(ends-with {} {})",
    },
    by_kind={(kind, Operator.EQUAL): "(eq {} {})" for kind in (Kind.TEXT, Kind.BOOLEAN)},
    readings={Kind.DATE: "(day {})", Kind.NUMBER: "(float {})"},
    trimmed="(trimmed {})",
    lower="(lowcase {})",
    lowers="[A-Z]",
    replacement="(str-replace {} {} {})",
    days="(- {} {})",
    arithmetic={sign: f"({sign} {{}} {{}})" for sign in ARITHMETIC},
)
