"""Arithmetic on the cases of two values, with each engine's own way of dividing."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sqlglot import exp

from rulegen.importers.sql.manners import Manners
from rulegen.importers.sql.terms import Calculation, Cases, Columns, Read, Term, UntranslatableError
from rulegen.model import Operator
from rulegen.model.algebra import ALWAYS, both
from rulegen.model.formulas import ARITHMETIC, parts_of


def calculated(columns: Columns, left: Cases, sign: str, right: Cases, node: exp.Expr, **how: bool) -> Cases:
    return [
        (both(g, h, test), term)
        for g, a in left
        for h, b in right
        for test, term in _operation(columns, a, sign, b, node, **how)
    ]


def _operation(
    columns: Columns, left: Term, sign: str, right: Term, node: exp.Expr, by_ieee: bool = False, as_days: bool = False
) -> Cases:
    varying = [term for term in (left, right) if isinstance(term, Read | Calculation)]
    if not varying:
        return [(ALWAYS, result) for result in _folded(left, sign, right, columns.manners, by_ieee, node)]
    is_infinite = any(isinstance(term, float) and not math.isfinite(term) for term in (left, right))
    if is_infinite or (by_ieee and sign == "/" and right == 0):
        # The result rests only on the sign of the other side.
        return [
            (both(columns.compared(varying[0], test, 0, node), inner), term)
            for test, example in ((Operator.GREATER, 1.0), (Operator.LESS, -1.0), (Operator.EQUAL, 0.0))
            for inner, term in _operation(
                columns,
                example if varying[0] is left else left,
                sign,
                right if varying[0] is left else example,
                node,
                by_ieee,
            )
        ]
    cases: Cases = [(ALWAYS, columns.calculated(left, sign, right, node, as_days=as_days))]
    if by_ieee and sign == "/" and right in varying:
        if isinstance(right, Calculation) and any(
            getattr(part, "sign", "+") in "*/" for part in parts_of(right.formula)
        ):
            raise UntranslatableError(
                node, "Dividing by a zero gives an infinity here, of a sign that a rule cannot know. Use NULLIF"
            )
        is_zero = columns.compared(right, Operator.EQUAL, 0, node)
        cases += ((both(is_zero, test), term) for test, term in _operation(columns, left, sign, 0.0, node, by_ieee))
    return cases


def _folded(left: Any, sign: str, right: Any, manners: Manners, by_ieee: bool, node: exp.Expr) -> list[Term]:
    """Work out an operation on two constants. It has no result if that is NULL."""
    if sign == "+" and manners.parser == "tsql" and isinstance(left, str) and isinstance(right, str):
        return [left + right]
    if not {type(left), type(right)} <= {int, float, Decimal}:
        raise UntranslatableError(node, "A rule cannot calculate with this")
    if sign == "/" and not right:
        return [float(left) * math.inf] * by_ieee
    if sign == "/" and manners.divides_whole_numbers and isinstance(left, int) and isinstance(right, int):
        return [int(Fraction(left, right))]
    is_float = sign == "/" or float in (type(left), type(right))
    return [ARITHMETIC[sign](float(left), float(right)) if is_float else ARITHMETIC[sign](left, right)]
