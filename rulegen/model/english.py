"""Conditions in plain words, for reasons, the report, notebooks and the workbook."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from rulegen.model.conditions import Condition, Operator
from rulegen.model.values import Value


class Phrase(NamedTuple):
    """What follows "is": some words, and then the values."""

    words: str
    values: tuple[Value, ...]


def clauses(conditions: Sequence[Condition]) -> dict[str, list[Phrase]]:
    """Return what is said of each column, so that a range reads "age is above 30 and at most 40"."""
    said: dict[str, list[Phrase]] = {}
    for condition in conditions:
        words = _words(condition.operator, of_date=isinstance(condition.value, datetime.date))
        said.setdefault(condition.column, []).append(Phrase(words, condition.values))
    return said


def sentence(conditions: Sequence[Condition]) -> str:
    said = (f"{column} {in_words(phrases)}" for column, phrases in clauses(conditions).items())
    return ", and ".join(said) or "no rule applies"


def in_words(phrases: Sequence[Phrase]) -> str:
    said = (f"{words} {', '.join(map(shown, values))}".strip() for words, values in phrases)
    return f"is {' and '.join(said)}"


def shown(value: Value) -> str:
    return f"“{value}”" if isinstance(value, str) else str(value).lower()


def _words(operator: Operator, *, of_date: bool) -> str:
    match operator:
        case Operator.EQUAL:
            return ""
        case Operator.NOT_EQUAL:
            return "not"
        case Operator.IN:
            return "one of"
        case Operator.NOT_IN:
            return "none of"
        case Operator.MISSING:
            return "missing"
        case Operator.NOT_MISSING:
            return "not missing"
        case Operator.LESS:
            return "before" if of_date else "below"
        case Operator.AT_MOST:
            return "on or before" if of_date else "at most"
        case Operator.GREATER:
            return "after" if of_date else "above"
        case Operator.AT_LEAST:
            return "on or after" if of_date else "at least"
        case _:
            assert_never(operator)
