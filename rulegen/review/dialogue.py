"""The questions of a consultation, and how people's answers are read."""

import datetime
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from typing import Any

from rulegen.columns.vocabulary import BOOLEAN_WORDS, UNKNOWN_WORDS
from rulegen.errors import OptionError, did_you_mean, in_shell, inert, option
from rulegen.model import Kind, Value, format_name, format_value, kind_of
from rulegen.model.values import PLAIN_FORMS, is_value
from rulegen.wording import listed, loosely

FORMS = {Kind.NUMBER: "a number, such as 1250.5", Kind.DATE: "a date, such as 2024-01-31", Kind.BOOLEAN: "yes or no"}
_GAPS = ("NAType", "NaTType")  # By name, so that a consultation does not load pandas.
_CHOICES_SHOWN = 20
# A column may have the usual words among its own values.
_UNKNOWN_WORDS, _MISSING_WORDS = (*UNKNOWN_WORDS, "??"), ("missing", "none", "--")


class Unknown(Enum):
    """The answer "I don't know": the input may have any value. None says that it has none."""

    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN


@dataclass(frozen=True)
class Question:
    """`choices` holds the known values of a text column. They are `declared` if the rule file lists them all.

    `wording` is the input's `ask`, or else its name as a question.
    """

    column: str
    kind: Kind
    choices: tuple[str, ...]
    declared: bool
    why: str
    wording: str


def as_value(column: str, kind: Kind, answer: Any, known: Collection[str] = ()) -> Value | None:
    """Return an answer as a value of its input's type, as `predict` would read it. Text is taken exactly as it is."""
    if answer is None or type(answer).__name__ in _GAPS or answer != answer:
        return None
    if is_value(answer) and kind_of(answer) is kind:
        return answer
    text = answer.strip().casefold() if isinstance(answer, str) else None
    if text in ("", *UNKNOWN_WORDS):
        return None
    try:
        if text is not None and kind is Kind.BOOLEAN and text in BOOLEAN_WORDS:
            return BOOLEAN_WORDS[text]
        if text is not None and kind.is_ordered and re.fullmatch(PLAIN_FORMS[kind], text):
            return datetime.date.fromisoformat(text[:10]) if kind is Kind.DATE else _plain_number(text)
        from rulegen.columns.encoding import convert_one  # Only an unusual answer waits for pandas to load.

        return convert_one(column, answer, kind, known)
    except ValueError:
        raise OptionError(
            f"{format_name(column)} cannot be {format_value(str(answer))}. It is {FORMS[kind]}."
        ) from None


def _plain_number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def means_unknown(answer: object, choices: Collection[str]) -> bool:
    return answer is UNKNOWN or (
        isinstance(answer, str) and loosely(answer) in _UNKNOWN_WORDS and answer not in choices
    )


def ask_at_terminal(question: Question) -> Value | Unknown | None:
    """Ask until the answer makes sense. Questions go to stderr, which leaves stdout to the decision."""
    while True:
        answer = _prompt(question)
        if answer.casefold() == "why" and answer not in question.choices:
            print(f"  {question.why}", file=sys.stderr)
            continue
        try:
            return _understand(question, answer)
        except OptionError as error:
            print(f"  {error}", file=sys.stderr)


def _prompt(question: Question) -> str:
    name = format_name(question.column)
    unknown, missing = (
        next((word for word in words if word not in question.choices), words[-1])
        for words in (_UNKNOWN_WORDS, _MISSING_WORDS)
    )
    print(
        f"{inert(question.wording)} [{_form(question)}; {unknown}; {missing}; why] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    try:
        answer = input()
    except EOFError, UnicodeError:
        print(file=sys.stderr)
        way = "--set COL=VALUE" if in_shell.get() else option.answers
        raise OptionError(f"The decision depends on {name}, and no answer came. Give it with {way}.") from None
    if not sys.stdin.isatty():
        print(file=sys.stderr)  # No one pressed Enter.
    return answer.strip()


def _form(question: Question) -> str:
    if not question.choices:
        return FORMS.get(question.kind, "any text")
    choices = listed(map(format_value, question.choices), "or", _CHOICES_SHOWN)
    return choices if question.declared else f"any text, such as {choices}"


def _understand(question: Question, answer: str) -> Value | Unknown | None:
    if not answer:
        raise OptionError("Give a value, or ? if it is not known.")
    if means_unknown(answer, question.choices):
        return UNKNOWN
    if answer.casefold() in _MISSING_WORDS and loosely(answer) not in map(loosely, question.choices):
        return None
    if question.kind is not Kind.TEXT:
        return as_value(question.column, question.kind, answer)
    if answer in question.choices:
        return answer
    if len(answer) > 1 and answer[0] == answer[-1] == '"':
        return answer[1:-1]
    alike = [choice for choice in question.choices if loosely(choice) == loosely(answer)]
    if len(alike) == 1:
        return alike[0]
    if question.declared:
        hint = did_you_mean(answer, question.choices)
        raise OptionError(f"That is not one of the known values.{hint} To give a new one, put it in double quotes.")
    return answer
