"""Conditions in plain words, for reasons, the report, notebooks and the workbook."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from rulegen.model.conditions import AnyOf, Clause, Condition, Operator
from rulegen.model.values import Value

_WORDS = {
    Operator.EQUAL: "is",
    Operator.NOT_EQUAL: "is not",
    Operator.IN: "is one of",
    Operator.NOT_IN: "is none of",
    Operator.MISSING: "is missing",
    Operator.NOT_MISSING: "is not missing",
    Operator.LESS: "is below",
    Operator.AT_MOST: "is at most",
    Operator.GREATER: "is above",
    Operator.AT_LEAST: "is at least",
    Operator.CONTAINS: "contains",
    Operator.NOT_CONTAINS: "does not contain",
    Operator.STARTS_WITH: "starts with",
    Operator.NOT_STARTS_WITH: "does not start with",
    Operator.ENDS_WITH: "ends with",
    Operator.NOT_ENDS_WITH: "does not end with",
}
_OF_DATES = {
    Operator.LESS: "is before",
    Operator.AT_MOST: "is on or before",
    Operator.GREATER: "is after",
    Operator.AT_LEAST: "is on or after",
}


class Phrase(NamedTuple):
    """Some words, and then the values."""

    words: str
    values: tuple[Value, ...]


def words_for(operator: Operator, *, of_date: bool = False) -> str:
    return _OF_DATES[operator] if of_date and operator in _OF_DATES else _WORDS[operator]


def statements(clauses: Sequence[Clause]) -> list[tuple[str, list[Phrase]] | AnyOf]:
    """Return what is said of each column, so that a range reads "age is above 30 and at most 40"; and each choice."""
    said: dict[str | AnyOf, list[Phrase]] = {}
    for clause in clauses:
        earlier = said.setdefault(clause if isinstance(clause, AnyOf) else clause.column, [])
        if isinstance(clause, Condition):
            words = words_for(clause.operator, of_date=isinstance(clause.value, datetime.date))
            is_plain = all(each.words.startswith("is") or each.words not in _WORDS.values() for each in earlier)
            earlier.append(Phrase(words.removeprefix("is ") if earlier and is_plain else words, clause.values))
    return [subject if isinstance(subject, AnyOf) else (subject, phrases) for subject, phrases in said.items()]


def sentence(clauses: Sequence[Clause]) -> str:
    def choice(among: AnyOf) -> str:
        text = "; or ".join(map(sentence, among.alternatives))
        return text if len(clauses) == 1 else f"({text})"

    said = (
        choice(each) if isinstance(each, AnyOf) else f"{each[0]} {in_words(each[1])}" for each in statements(clauses)
    )
    return ", and ".join(said) or "no rule applies"


def in_words(phrases: Sequence[Phrase]) -> str:
    return " and ".join(f"{words} {', '.join(map(shown, values))}".strip() for words, values in phrases)


def shown(value: Value) -> str:
    return f"“{value}”" if isinstance(value, str) else str(value).lower()
