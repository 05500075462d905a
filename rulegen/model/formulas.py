"""Numbers that a list works out from its inputs, in 64-bit floats. A date counts as a number of days."""

import datetime
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rulegen.model.rules import NO_COMMENTS, Comments
from rulegen.model.values import Kind, Row, Value, format_name, format_value

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
MOST_OPERATIONS = 100


@dataclass(frozen=True)
class Operation:
    """One of `+ - * /`, with a formula on each side."""

    sign: str
    left: Formula
    right: Formula


# Text is the name of an input.
Formula = Operation | str | int | float


@dataclass(frozen=True)
class Let:
    """A named formula, which rules test as they do a number input."""

    name: str
    formula: Formula
    comments: Comments = NO_COMMENTS

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The inputs that it is worked out from."""
        return tuple(dict.fromkeys(part for part in parts_of(self.formula) if isinstance(part, str)))

    def value(self, row: Row) -> float | None:
        """Work it out for one row. It is missing if an input is, or on division by zero."""
        result = calculated(self.formula, lambda name: as_number(row[name]), lambda divisor: divisor or math.nan)
        return None if math.isnan(result) else result

    def __str__(self) -> str:
        return f"{format_name(self.name)} = {format_formula(self.formula)}"


def as_number(value: Value | None) -> float:
    if isinstance(value, datetime.date):
        return float(value.toordinal())
    return math.nan if value is None else float(value)


def calculated(formula: Formula, number_of: Callable[[str], Any], without_zero: Callable[[Any], Any]) -> Any:
    """Work out a formula on floats, or on arrays of them. NaN stands for a missing value."""
    if not isinstance(formula, Operation):
        return number_of(formula) if isinstance(formula, str) else float(formula)
    left, right = (calculated(side, number_of, without_zero) for side in (formula.left, formula.right))
    return ARITHMETIC[formula.sign](left, without_zero(right) if formula.sign == "/" else right)


def parts_of(formula: Formula) -> Iterator[Formula]:
    """Yield a formula and all those inside it, with the names from left to right."""
    waiting = [formula]
    while waiting:
        yield (part := waiting.pop())
        waiting += (part.right, part.left) if isinstance(part, Operation) else ()


def renamed(formula: Formula, new_name: Callable[[str], str]) -> Formula:
    if isinstance(formula, Operation):
        return Operation(formula.sign, renamed(formula.left, new_name), renamed(formula.right, new_name))
    return new_name(formula) if isinstance(formula, str) else formula


def is_days(formula: Formula, kinds: Mapping[str, Kind]) -> bool:
    """Say whether a formula is one date less another."""
    if not isinstance(formula, Operation) or formula.sign != "-":
        return False
    return all(isinstance(side, str) and kinds.get(side) is Kind.DATE for side in (formula.left, formula.right))


def format_formula(formula: Formula) -> str:
    return infix(formula, lambda part: None if isinstance(part, Operation) else _spelled(part))


def _spelled(term: str | float) -> str:
    return format_name(term) if isinstance(term, str) else format_value(term)


def infix(formula: Formula, term: Callable[[Any], str | None], divisor: str = "") -> str:
    """Spell a formula with just the brackets that keep its order of work, as floats are not associative.

    `term` spells each name and constant, and any operation that has a form of its own. A divisor that could be zero
    is put into the pattern `divisor`, if there is one.
    """

    def spell(part: Any, binding: int) -> str:
        if (whole := term(part)) is not None:
            return whole
        own = 2 if part.sign in "*/" else 1
        is_guarded = divisor and part.sign == "/" and (isinstance(part.right, Operation | str) or not part.right)
        right = divisor.format(spell(part.right, 0)) if is_guarded else spell(part.right, own + 1)
        text = f"{spell(part.left, own)} {part.sign} {right}"
        return f"({text})" if own < binding else text

    return spell(formula, 0)
