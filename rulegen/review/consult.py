"""A rule list as an expert system: it asks what it needs to know, decides, and says why."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from rulegen.errors import did_you_mean, inert, log
from rulegen.language.printer import format_conditions, format_evidence
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.space import Space, intersect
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
)
from rulegen.model.conditions import combined
from rulegen.review.dialogue import UNKNOWN, Question, as_value, ask_at_terminal, means_unknown
from rulegen.wording import fact, listed, rule_name


@dataclass(frozen=True)
class Rejection:
    """A rule that did not apply, and the condition that failed: None if its conditions contradict each other."""

    rule: Rule
    failed: Clause | None


@dataclass(frozen=True)
class Consultation:
    """`answers` holds None for a missing value, and `unknown` the inputs whose value nobody could give.

    `possible` has the rules that may decide, the default among them. Where every answer is known, that is just one.
    """

    target: str
    possible: tuple[Rule, ...]
    answers: Row
    rejected: tuple[Rejection, ...]
    unknown: tuple[str, ...] = ()

    @property
    def outcomes(self) -> tuple[Label, ...]:
        """The labels that are still possible."""
        return tuple(dict.fromkeys(rule.label for rule in self.possible))

    @property
    def label(self) -> Label | None:
        """The decision, or None if it rests on what is unknown."""
        return self.outcomes[0] if len(self.outcomes) == 1 else None

    @property
    def decider(self) -> Rule | None:
        """The deciding rule or the default, or None if it is not known which that is."""
        return self.possible[0] if len(self.possible) == 1 else None

    @property
    def rule(self) -> Rule | None:
        """The deciding rule, unless the default decides."""
        return None if self.decider is None or self.decider.is_default else self.decider

    @property
    def probability(self) -> float | None:
        """The chance that the decision is right, if one rule decides and the file has a current figure."""
        return None if self.decider is None else self.decider.probability

    @property
    def rule_id(self) -> str | None:
        """The id of the deciding rule, or `default`."""
        return None if self.decider is None else self.decider.id

    def as_dict(self) -> dict[str, Any]:
        """Return the decision as `rulegen consult --json` prints it."""
        statistics = self.decider and self.decider.statistics
        return {
            "prediction": self.label,
            "rule_id": self.rule_id,
            "probability": self.probability,
            "reason": self.decider and self.decider.reason,
            "statistics": statistics
            and {name: getattr(statistics, name) for name in ("rows", "correct", "bound", "weighted")},
            "answers": {name: str(v) if v in (math.inf, -math.inf) else v for name, v in self.answers.items()},
            "rejected": [{"id": item.rule.id, "failed": item.failed and str(item.failed)} for item in self.rejected],
            "possible": [{"id": rule.id, "label": rule.label} for rule in self.possible],
            "unknown": self.unknown,
        }

    def __str__(self) -> str:
        lines = [*(self._open() if self.decider is None else self._decided(self.decider))]
        lines += ["\nEarlier rules that did not apply:"] * bool(self.rejected)
        lines += (f"  {format_name(each.rule.id)} {self._reason(each.failed)}" for each in self.rejected)
        return "".join(f"{line}\n" for line in lines)

    def _decided(self, rule: Rule) -> Iterator[str]:
        yield f"Decision: {fact(self.target, rule.label)}"
        if rule.is_default:
            yield "By the default: no rule applies."
        else:
            yield f"By rule {format_name(rule.id)}: {format_conditions(rule.conditions)}"
        if rule.because:
            yield f"Because: {inert(rule.because)}"
        yield f"Evidence: {_evidence(rule)}"

    def _open(self) -> Iterator[str]:
        unknown = listed(map(format_name, self.unknown))
        if self.label is None:
            outcomes = listed(map(format_value, self.outcomes), "or")
            yield f"No decision yet: {format_name(self.target)} may be {outcomes}."
            yield f"Knowing {unknown} would settle it."
        else:
            yield f"Decision: {fact(self.target, self.label)}"
            yield f"Which rule gives it depends on {unknown}."
        for rule in self.possible:
            when = "otherwise" if rule.is_default else f"if {format_conditions(rule.conditions)}"
            yield f"  {rule_name(rule.id)} gives {format_value(rule.label)} {when}"

    def _reason(self, failed: Clause | None) -> str:
        if failed is None:
            return "has conditions that contradict each other"
        if isinstance(failed, AnyOf):
            return f"needs {format_conditions([failed])}, and none of that holds"
        value = self.answers.get(failed.column)
        return f"needs {failed}, but it is {'missing' if value is None else format_value(value)}"


def consultation(model: DecisionList, answers: Mapping[str, Any], ask: Callable[[Question], Any]) -> Consultation:
    search, known, unknown = RuleSearch(model, wants_rows=False), dict[str, Value | None](), set[str]()

    def hear(column: str, answer: Any) -> None:
        if answer is UNKNOWN:
            return unknown.add(column)
        cleaning, kind = model.cleanings[column], model.kinds[column]
        is_code = isinstance(answer, str) and kind is not Kind.TEXT and answer.strip() in cleaning.missing
        known[column] = cleaning.read(None if is_code else as_value(column, kind, answer, model.known_values[column]))
        return known.update(model.with_lets(known))

    def may_decide(position: int) -> bool:
        """The earlier rules that are still open may leave no case for this one."""
        with suppress(OutOfEffortError):
            return search.reaching(position, partial(intersect, search.space.box_of(known))) is not None
        return True

    for declared in (declared for declared in model.inputs if declared.name in answers):
        hear(declared.name, answers[declared.name])
        _note_if_unlisted(declared, known.get(declared.name))
    reached, rejected = list[int](), list[Rejection]()
    for position, rule in enumerate(model.all_rules):
        # Ask for the rule's inputs one by one, until an answer rules it out.
        while (rejection := _rejection(rule, search.space, known)) is None and (not reached or may_decide(position)):
            needed = model.inputs_of(_open_tests(rule.conditions, known))
            column = next((name for name in needed if name not in known and name not in unknown), None)
            if column is None:
                reached.append(position)
                break
            answer = ask(_question(model, rule, column))
            # The terminal has told the words of the dialogue from quoted text already.
            hear(
                column,
                UNKNOWN if ask is not ask_at_terminal and means_unknown(answer, model.known_values[column]) else answer,
            )
        if rejection is not None:
            rejected.append(rejection)
        elif _truth(rule.conditions, known) > 0:
            break
    possible = [model.all_rules[at] for at in reached if len(reached) == 1 or may_decide(at)]
    open_inputs = model.inputs_of(test for rule in possible[:-1] for test in _open_tests(rule.conditions, known))
    return Consultation(
        model.target, tuple(possible), known, tuple(rejected), tuple(name for name in open_inputs if name in unknown)
    )


def _note_if_unlisted(declared: Input, answer: Value | None) -> None:
    if declared.values and answer is not None and answer not in [*map(declared.cleaning.cased, declared.values)]:
        hint = did_you_mean(str(answer), declared.values)
        log.info(f"{format_value(answer)} is not among the known values of {format_name(declared.name)}.{hint}")


def _truth(clauses: Iterable[Clause], known: Row) -> int:
    """Return 1 if the clauses hold, -1 if they fail, and 0 if that depends on further answers."""
    return combined(
        clauses,
        lambda test: 2 * test.holds(known[test.column]) - 1 if test.column in known else 0,
        partial(min, default=1),
        max,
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
    is_listed, wording = (
        bool(declared.values) and column not in model.searched,
        declared.ask or f"{format_name(column)}?",
    )
    return Question(column, declared.kind, model.known_values[column], is_listed, why, wording)


def _evidence(rule: Rule) -> str:
    state = "the list was edited after it was counted" if rule.stale or rule.displaced else "it has not been counted"
    return format_evidence(rule) or f"none, as {state}. rulegen evaluate --update counts it."
