"""A rule list as an expert system: it asks what it needs to know, decides, and says why."""

import datetime
import math
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from rulegen.columns.vocabulary import BOOLEAN_WORDS, UNKNOWN
from rulegen.errors import OptionError, did_you_mean, in_shell, inert, log, option
from rulegen.language.printer import format_conditions, format_evidence
from rulegen.logic.space import Space
from rulegen.model import (
    AnyOf,
    Clause,
    Condition,
    DecisionList,
    Input,
    Kind,
    Label,
    Row,
    Rule,
    Value,
    format_name,
    format_value,
    kind_of,
)
from rulegen.model.conditions import combined
from rulegen.model.values import PLAIN_FORMS, is_value
from rulegen.wording import fact, listed, loosely

FORMS = {Kind.NUMBER: "a number, such as 1250.5", Kind.DATE: "a date, such as 2024-01-31", Kind.BOOLEAN: "yes or no"}

_GAPS = ("NAType", "NaTType")  # By name, so that a consultation does not load pandas.

_CHOICES_SHOWN = 20
_UNKNOWN = (*UNKNOWN, "??")  # A column may have the usual words among its own values.


@dataclass(frozen=True)
class Question:
    """`choices` holds the known values of a text column. They are `declared` if the rule file lists them all."""

    column: str
    kind: Kind
    choices: tuple[str, ...]
    declared: bool
    why: str


def as_value(column: str, kind: Kind, answer: Any, known: Collection[str] = ()) -> Value | None:
    """Return an answer as a value of its input's type, as `predict` would read it. Text is taken exactly as it is."""
    if answer is None or type(answer).__name__ in _GAPS or answer != answer:
        return None
    if is_value(answer) and kind_of(answer) is kind:
        return answer
    text = answer.strip().casefold() if isinstance(answer, str) else None
    if text in ("", *UNKNOWN):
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


def ask_at_terminal(question: Question) -> Value | None:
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
    unknown = next((word for word in _UNKNOWN if word not in question.choices), "?")
    print(f"{name}? [{_form(question)}; {unknown}; why] ", end="", file=sys.stderr, flush=True)
    try:
        answer = input()
    except (EOFError, UnicodeError):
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


def _understand(question: Question, answer: str) -> Value | None:
    if not answer:
        raise OptionError("Give a value, or ? if it is not known.")
    if question.kind is not Kind.TEXT:
        return as_value(question.column, question.kind, answer)
    if answer in question.choices:
        return answer
    if len(answer) > 1 and answer[0] == answer[-1] == '"':
        return answer[1:-1]
    if answer.casefold() in _UNKNOWN:
        return None
    alike = [choice for choice in question.choices if loosely(choice) == loosely(answer)]
    if len(alike) == 1:
        return alike[0]
    if question.declared:
        hint = did_you_mean(answer, question.choices)
        raise OptionError(f"That is not one of the known values.{hint} To give a new one, put it in double quotes.")
    return answer


@dataclass(frozen=True)
class Rejection:
    """A rule that did not apply, and the condition that failed: None if its conditions contradict each other."""

    rule: Rule
    failed: Clause | None


@dataclass(frozen=True)
class Consultation:
    """`rule` is None when the default decided. `answers` holds None for what was unknown."""

    target: str
    label: Label
    decider: Rule
    answers: Row
    rejected: tuple[Rejection, ...]

    @property
    def rule(self) -> Rule | None:
        """The deciding rule, or None if the default decides."""
        return None if self.decider.is_default else self.decider

    @property
    def probability(self) -> float | None:
        """The chance that the decision is right, if the rule file has a current figure."""
        return self.decider.probability

    @property
    def rule_id(self) -> str:
        """The id of the deciding rule, or `default`."""
        return self.decider.id

    def as_dict(self) -> dict[str, Any]:
        """Return the decision as `rulegen consult --json` prints it."""
        statistics = self.decider.statistics
        return {
            "prediction": self.label,
            "rule_id": self.rule_id,
            "probability": self.probability,
            "reason": self.decider.reason,
            "statistics": statistics
            and {name: getattr(statistics, name) for name in ("rows", "correct", "bound", "weighted")},
            "answers": {name: str(v) if v in (math.inf, -math.inf) else v for name, v in self.answers.items()},
            "rejected": [{"id": item.rule.id, "failed": item.failed and str(item.failed)} for item in self.rejected],
        }

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"Decision: {fact(self.target, self.label)}"
        if self.rule is None:
            yield "By the default: no rule applies."
        else:
            yield f"By rule {format_name(self.rule.id)}: {format_conditions(self.rule.conditions)}"
        if self.decider.because:
            yield f"Because: {inert(self.decider.because)}"
        yield f"Evidence: {_evidence(self.decider)}"
        if self.rejected:
            yield "\nEarlier rules that did not apply:"
        for rejection in self.rejected:
            yield f"  {format_name(rejection.rule.id)} {self._reason(rejection.failed)}"

    def _reason(self, failed: Clause | None) -> str:
        if failed is None:
            return "has conditions that contradict each other"
        if isinstance(failed, AnyOf):
            return f"needs {format_conditions([failed])}, and none of that holds"
        value = self.answers.get(failed.column)
        return f"needs {failed}, but it is {'unknown' if value is None else format_value(value)}"


def consultation(model: DecisionList, answers: Mapping[str, Any], ask: Callable[[Question], Any]) -> Consultation:
    space, known, rejected = Space(model), dict[str, Value | None](), list[Rejection]()

    def hear(column: str, answer: Any) -> None:
        cleaning = model.cleanings[column]
        is_code = (
            isinstance(answer, str) and model.kinds[column] is not Kind.TEXT and answer.strip() in cleaning.missing
        )
        known[column] = cleaning.read(
            None if is_code else as_value(column, model.kinds[column], answer, model.known_values[column])
        )
        known.update(model.with_lets(known))

    def holds(rule: Rule) -> bool:
        """Ask for the rule's inputs one by one, until an answer rules it out."""
        while (rejection := _rejection(rule, space, known)) is None:
            column = next(
                (name for name in model.inputs_of(_open_tests(rule.conditions, known)) if name not in known), None
            )
            if column is None:
                return True
            hear(column, ask(_question(model, rule, column)))
        rejected.append(rejection)
        return False

    for declared in model.inputs:
        if declared.name in answers:
            hear(declared.name, answers[declared.name])
            _note_if_unlisted(declared, known[declared.name])
    rule = model.first_match(holds)
    return Consultation(model.target, rule.label, rule, known, tuple(rejected))


def _note_if_unlisted(declared: Input, answer: Value | None) -> None:
    if declared.values and answer is not None and answer not in [*map(declared.cleaning.cased, declared.values)]:
        hint = did_you_mean(str(answer), declared.values)
        log.info(f"{format_value(answer)} is not among the known values of {format_name(declared.name)}.{hint}")


def _truth(clauses: Iterable[Clause], known: Row) -> int:
    """Return 1 if the clauses hold, -1 if they fail, and 0 if that depends on further answers."""
    return combined(
        clauses, lambda test: 2 * test.holds(known[test.column]) - 1 if test.column in known else 0, min, max
    )


def _open_tests(clauses: Iterable[Clause], known: Row) -> Iterator[Condition]:
    """Yield the tests that can still settle whether the clauses hold."""
    for clause in (clause for clause in clauses if not _truth([clause], known)):
        if isinstance(clause, Condition):
            yield clause
        else:
            yield from _open_tests(chain(*(each for each in clause.alternatives if not _truth(each, known))), known)


def _rejection(rule: Rule, space: Space, known: Row) -> Rejection | None:
    for clause in rule.conditions:
        if _truth([clause], known) < 0:
            return Rejection(rule, clause)
    return None if space.boxes(rule.conditions) else Rejection(rule, None)


def _question(model: DecisionList, rule: Rule, column: str) -> Question:
    declared = next(declared for declared in model.inputs if declared.name == column)
    why = (
        f"Rule {format_name(rule.id)} comes next. It decides {fact(model.target, rule.label)} "
        f"if {format_conditions(rule.conditions)}."
    )
    return Question(
        column, declared.kind, model.known_values[column], bool(declared.values) and column not in model.searched, why
    )


def _evidence(rule: Rule) -> str:
    state = "the list was edited after it was counted" if rule.stale or rule.displaced else "it has not been counted"
    return format_evidence(rule) or f"none, as {state}. rulegen evaluate --update counts it."
