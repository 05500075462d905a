"""What a rule list means, one row and one condition at a time: the slow, obvious twin of rulegen.scoring."""

import datetime
import operator
import re
from decimal import Decimal

import numpy as np
import pandas as pd

from rulegen.model import DEFAULT_RULE_ID, AnyOf, Operator

_COMPARISONS = {
    Operator.LESS: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.GREATER: operator.gt,
    Operator.AT_LEAST: operator.ge,
}


_PIECES = {"contains": "{}", "starts with": r"\A{}", "ends with": r"{}\Z"}


def small(text):
    return "".join({"İ": "i", "ς": "σ"}.get(letter) or letter.lower() for letter in text)


def cleaned(cell, cleaning):
    if pd.isna(cell):
        return None
    value = _plain(cell)
    if not isinstance(value, str):
        return None if value in cleaning.missing else cell
    value, case = value.strip(" ") if cleaning.trimmed else value, small if cleaning.any_case else str
    if case(value) in map(case, cleaning.missing):
        return None
    return next((meaning for raw, meaning in cleaning.aliases if case(raw) == case(value)), value)


def holds(condition, cell):
    if pd.isna(cell):
        return condition.operator is Operator.MISSING
    if condition.operator in (Operator.MISSING, Operator.NOT_MISSING):
        return condition.operator is Operator.NOT_MISSING
    value = _plain(cell)
    named = [float(number) for number in condition.values] if isinstance(value, float) else condition.values
    if condition.any_case:
        value, named = small(value), list(map(small, named))
    if form := _PIECES.get(condition.operator.removeprefix("not ")):
        return bool(re.search(form.format(re.escape(named[0])), value)) != condition.operator.startswith("not")
    if condition.operator in _COMPARISONS:
        return _COMPARISONS[condition.operator](value, named[0])
    return (value in named) == (condition.operator in (Operator.EQUAL, Operator.IN))


def meets(rule, row):
    def is_true(clause):
        if isinstance(clause, AnyOf):
            return any(all(map(is_true, alternative)) for alternative in clause.alternatives)
        return holds(clause, row[clause.column])

    return all(map(is_true, rule.conditions))


def worked_out(formula, row):
    if isinstance(formula, str):
        value = None if pd.isna(row[formula]) else _plain(row[formula])
        return value.toordinal() if isinstance(value, datetime.date) else value
    if isinstance(formula, int | float):
        return formula
    left, right = worked_out(formula.left, row), worked_out(formula.right, row)
    if left is None or right is None or (formula.sign == "/" and right == 0):
        return None
    return getattr(operator, {"+": "add", "-": "sub", "*": "mul", "/": "truediv"}[formula.sign])(
        float(left), float(right)
    )


def explain(model, row):
    """Return the label and the rule id for a mapping from column names to typed values."""
    row = {**row, **{each.name: cleaned(row[each.name], each.cleaning) for each in model.used_inputs}}
    row = {**row, **{let.name: worked_out(let.formula, row) for let in model.used_lets}}
    return next(((rule.label, rule.id) for rule in model.rules if meets(rule, row)), (model.default, DEFAULT_RULE_ID))


def explain_all(model, frame):
    columns = {name: list(frame[name].array) for name in frame.columns}
    return [explain(model, {name: cells[row] for name, cells in columns.items()}) for row in range(len(frame))]


def _plain(cell):
    if isinstance(cell, datetime.datetime):
        return cell.date()
    if isinstance(cell, Decimal):
        return float(cell)
    return cell.item() if isinstance(cell, np.generic) else cell
