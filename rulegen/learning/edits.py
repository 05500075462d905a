"""The edits that could be made to a list, each with what it would gain. Revision and the workbench choose among them.

A row is worth to a rule what the rule saves on it, against the rule below that would decide it otherwise.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.columns.column import Column
from rulegen.language.printer import format_conditions
from rulegen.learning.compact import search_compact
from rulegen.learning.problem import Problem
from rulegen.learning.rounding import threshold_in, unevenness
from rulegen.learning.selection.charges import A_HALF_DIGIT
from rulegen.learning.selection.tradeoff import price_of_condition
from rulegen.learning.words import with_pieces
from rulegen.model import (
    LIMITS,
    UPPER_LIMITS,
    Condition,
    DecisionList,
    Kind,
    Label,
    Operator,
    Rule,
    format_value,
)
from rulegen.model.algebra import both, membership
from rulegen.model.conditions import EXCLUDING
from rulegen.model.decision_list import last_number
from rulegen.parallel import interruptibly
from rulegen.scoring.counting import stakes
from rulegen.scoring.matching import first_holders, first_matches, pack, runners_up, unpack
from rulegen.wording import rule_name

_POOL_SIMPLICITY = 0.5


class Change(StrEnum):
    THRESHOLD = "threshold"
    VALUES = "values"
    ADD_CONDITION = "add condition"
    DROP_CONDITION = "drop condition"
    LABEL = "label"
    ADD_RULE = "add rule"
    DROP_RULE = "drop rule"
    REPLACE_RULE = "replace rule"


@dataclass(frozen=True)
class Edit:
    """A change to the rule `old`, which becomes `new`, or goes. An added rule stands above `old`.

    `gain` is the number of mistakes that it saves, weighed by the list's goal, and `noise` is its standard error.
    """

    change: Change
    old: Rule
    new: Rule | None
    gain: float
    noise: float

    @property
    def growth(self) -> int:
        """The conditions that the list gains."""
        return len(self.new.tests if self.new else ()) - len(self.old.tests) * (self.change is not Change.ADD_RULE)

    def named_for(self, model: DecisionList) -> Edit:
        """Give a new rule an id that the list has never had."""
        return (
            replace(self, new=replace(self.new, id=f"R{last_number(model) + 1}"))
            if self.new and not self.new.id
            else self
        )

    def applied(self, rules: Sequence[Rule]) -> list[Rule]:
        """Return `all_rules` after the edit."""
        at = [rule.id for rule in rules].index(self.old.id)
        return [*rules[:at], *filter(None, [self.new]), *rules[at + (self.change is not Change.ADD_RULE) :]]

    def __str__(self) -> str:
        name, old, new = rule_name(self.old.id), self.old, self.new
        if new is None:
            return f"Dropped {name}"
        if self.change in (Change.ADD_RULE, Change.REPLACE_RULE):
            where = "above" if self.change is Change.ADD_RULE else "in place of"
            text = f"if {format_conditions(new.conditions)} then {format_value(new.label)}"
            return f"Added {rule_name(new.id)} {where} {name}: {text}"
        if self.change is Change.LABEL:
            return f"{name}: {format_value(old.label)} becomes {format_value(new.label)}"
        gone, come = (
            [each for each in one.tests if each not in other.tests] for one, other in ((old, new), (new, old))
        )
        was, now = format_conditions(gone), format_conditions(come)
        return f"{name}: {f'{was} becomes {now}' if gone and come else f'added {now}' if come else f'dropped {was}'}"


class Editor:
    """Judges edits on a problem's rows. `rules` are a list's `all_rules`, and may be set anew."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._cases, self._goal = problem, problem.cases, problem.goal
        self._weights = ~problem.held * (1.0 if problem.goal.row_weights is None else problem.goal.row_weights)

    def look_at(self, model: DecisionList) -> None:
        self.model, self._rules = model, model.all_rules
        met = self._cases.covers(self._rules)
        self._deciders = first_holders(met, len(self._cases))
        self._runners_up = runners_up(met, first_matches(met), len(self._cases))
        self._costs = self._costs_of(model, self._deciders)
        self._losses = self._row_costs(self._costs, self._deciders)
        errors = float(self._losses.sum())
        self.price = price_of_condition(
            errors, model.condition_count, self._goal.design_effect, self._problem.options.simplicity
        )

    def _costs_of(self, model: DecisionList, deciders: np.ndarray) -> np.ndarray:
        """Return what a row of each class costs under each rule. That is NaN under a label that is no class."""
        if not model.has_actions:
            return np.array([self._cost_of(label) for label in model.labels])
        counts = np.bincount(2 * deciders.astype(np.intp) + self._goal.labels, self._weights, 2 * len(model.labels))
        smoothed = counts.reshape(-1, 2) + max(model.smoothing, 1) * self._goal.shares
        return -np.log(smoothed / smoothed.sum(axis=1, keepdims=True))

    def _cost_of(self, label: Label) -> np.ndarray:
        if label not in self._problem.training.target.categories:
            return np.full(len(self._goal.classes), np.nan)
        classes = self._goal.classes
        return self._goal.costs[:, int(label == classes[1]) if self._goal.focus else classes.index(label)]

    def _row_costs(self, costs: np.ndarray, deciders: np.ndarray) -> np.ndarray:
        return np.nan_to_num(costs[deciders, self._goal.labels]) * self._weights

    def measured(self, edit: Edit, model: DecisionList) -> Edit:
        """Return an edit with the gain of the list that it makes, counted in full."""
        deciders = self._cases.deciders(model)
        costs = self._costs_of(model, deciders)
        saved = self._losses - self._row_costs(costs, deciders)
        # Rows that a person's own label decides stay theirs, so handing rows to one or from one gains nothing.
        saved[np.isnan(costs[deciders, 0] + self._costs[self._deciders, 0])] = 0
        return replace(edit, **_sums(saved))

    def _worth(self, rows: np.ndarray, position: int, costs: np.ndarray | None = None) -> np.ndarray:
        """Return what each of these open rows is worth to the rule at a position, or to one with other costs."""
        deciders, labels = self._deciders[rows], self._goal.labels[rows]
        below = np.where(deciders == position, self._runners_up[rows], deciders)
        own = self._costs[position] if costs is None else costs
        return np.nan_to_num(self._costs[below, labels] - own[labels]) * self._weights[rows]

    def of_conditions(self, position: int) -> Iterator[Edit]:
        """Yield for each of a rule's tests its best other threshold or value, and the rule without it."""
        rule, size = self._rules[position], len(self._cases)
        for at, (stake, passed) in enumerate(stakes(self._cases, rule, pack(self._deciders >= position))):
            rows, test = np.flatnonzero(unpack(stake, size)), rule.tests[at]
            passes, worth = unpack(passed, size)[rows], self._worth(rows, position)
            for change, other, admits in self._variants(test, rows, worth):
                yield Edit(change, rule, rule.with_test(at, [other]), **_sums(worth * (admits.astype(int) - passes)))
            if len(rule.conditions) > 1 and any(test is clause for clause in rule.conditions):
                yield Edit(Change.DROP_CONDITION, rule, rule.with_test(at, []), **_sums(worth[~passes]))

    def _variants(
        self, test: Condition, rows: np.ndarray, worth: np.ndarray
    ) -> Iterator[tuple[Change, Condition, np.ndarray]]:
        column = self._cases.columns[test.column].take(rows)
        if test.order and set(column.categories) <= set(test.order) and not test.any_case:
            column = replace(column, order=test.order)
        if test.operator in LIMITS and (column.is_ordered or column.order):
            for limit, admits in self._limits(test.column, column, worth, [test.operator in UPPER_LIMITS]):
                yield Change.THRESHOLD, limit, admits
        elif test.operator not in LIMITS and test.whole_values and column.kind is Kind.TEXT:
            passes = np.array([*map(test.holds, column.categories), False])
            flips = np.bincount(column.values + 1, worth, len(passes))[1:] * np.where(passes[:-1], -1, 1)
            if len(flips) and flips[code := int(flips.argmax())] > 0:
                value, cased = column.categories[code], self.model.cleanings[test.column].cased
                named = [each for each in test.values if cased(each) != value]
                named += [value] if passes[code] == (test.operator in EXCLUDING) else []
                passes[code] ^= True
                if named:
                    yield Change.VALUES, membership(test, named), passes[column.values]

    def _limits(
        self, name: str, column: Column, worth: np.ndarray, sides: Iterable[bool]
    ) -> Iterator[tuple[Condition, np.ndarray]]:
        """Yield the best upper limit for a side of True and lower limit for False, with the rows that each admits."""
        numbers = column.numbers
        known = np.isfinite(numbers)
        values, ranks = np.unique(numbers[known], return_inverse=True)
        if len(values) < 2:
            return
        running = np.cumsum(np.bincount(ranks, worth[known]))[:-1]
        digits = unevenness(values[:-1].astype(float), values[1:].astype(float)) if column.kind is Kind.NUMBER else 0
        for is_upper in sides:
            cut = int(np.argmax((running if is_upper else -running) - A_HALF_DIGIT * self.price * digits))
            below, above = values[cut : cut + 2].tolist()
            value, is_above = threshold_in(column, below, above, bool((values % 1 == 0).all()), rounds=True)
            sign = Operator.LESS if is_above else Operator.AT_MOST
            yield (
                Condition(name, sign if is_upper else sign.opposite, value, column.order),
                numbers <= below if is_upper else numbers > below,
            )

    def further_conditions(self, position: int) -> Iterator[Edit]:
        """Yield the best conditions on each column that a rule could take on."""
        rule, rows = self._rules[position], np.flatnonzero(self._deciders == position)
        worth = self._worth(rows, position)
        training = self._searchable.training
        for column in training.columns if (worth < 0).any() else ():
            for test, admits in self._tests_of(column.take(rows), worth):
                test = training.of_text(test)
                test = replace(test, column=self._problem.spelling(test.column))
                new = rule.with_conditions(both(rule.conditions, (test,)) or rule.conditions)
                if len(new.tests) > len(rule.tests):
                    yield Edit(Change.ADD_CONDITION, rule, new, **_sums(-worth[~admits]))

    def _tests_of(self, column: Column, worth: np.ndarray) -> Iterator[tuple[Condition, np.ndarray]]:
        if (missing := column.missing()).any():
            yield Condition(column.name, Operator.MISSING), missing
            yield Condition(column.name, Operator.NOT_MISSING), ~missing
        if column.is_ordered or column.order:
            yield from self._limits(column.name, column, worth, (True, False))
        elif column.categories:
            by_value = np.bincount(column.values + 1, worth, len(column.categories) + 1)[1:]
            best, worst = int(by_value.argmax()), int(by_value.argmin())
            yield Condition(column.name, Operator.EQUAL, column.categories[best]), column.values == best
            if len(column.categories) > 2:
                yield (
                    Condition(column.name, Operator.NOT_EQUAL, column.categories[worst]),
                    (column.values != worst) & ~missing,
                )

    def of_whole_rule(self, position: int) -> Iterator[Edit]:
        """Yield the list without a rule, and the rule or the default with its best label, unless it has a reason."""
        rule, rows = self._rules[position], np.flatnonzero(self._deciders == position)
        if not rule.is_default:
            yield Edit(Change.DROP_RULE, rule, None, **_sums(-self._worth(rows, position)))
        labels, weights = self._goal.labels[rows], self._weights[rows]
        best = int((np.bincount(labels, weights, len(self._goal.classes)) @ self._goal.costs).argmin())
        if not (self._goal.focus or rule.because or np.isnan(self._costs[position, 0])):
            saved = (self._costs[position] - self._goal.costs[:, best])[labels] * weights
            yield Edit(Change.LABEL, rule, replace(rule, label=self._goal.classes[best]), **_sums(saved))

    def new_rules(self) -> Iterator[Edit]:
        """Yield the rules of a fresh list, and of one for the default's rows, each at the lowest place that is best."""
        left_over = self._learned(replace(self._searchable, taken=self._deciders < len(self.model.rules)))
        for rule, rows in (*left_over, *self._pool):
            deciders, labels = self._deciders[rows], self._goal.labels[rows]
            saved = (
                np.nan_to_num(self._costs[deciders, labels] - self._cost_of(rule.label)[labels]) * self._weights[rows]
            )
            from_below = np.cumsum(np.bincount(deciders, saved, len(self._rules))[::-1])
            # It goes above no rule whose label is a person's own.
            own = np.flatnonzero(np.isnan(self._costs[:-1, 0]))
            place = len(self._rules) - 1 - int(from_below[: len(self._rules) - 1 - own.max(initial=-1)].argmax())
            yield Edit(Change.ADD_RULE, self._rules[place], rule, **_sums(saved[deciders >= place]))

    def replacements(self, position: int) -> Iterator[Edit]:
        """Yield each of the learner's own rules that would decide some of a rule's rows as it does, in its place."""
        old, decided = self._rules[position], self._deciders == position
        loss = np.zeros(len(decided))
        loss[decided] = self._worth(np.flatnonzero(decided), position)
        for rule, covered in self._pool:
            rows = covered[self._deciders[covered] >= position]
            if rule.label == old.label and decided[rows].any() and set(rule.conditions) != set(old.conditions):
                saved = -loss
                saved[rows] += self._worth(rows, position)
                yield Edit(Change.REPLACE_RULE, old, rule, **_sums(saved))

    @cached_property
    def _searchable(self) -> Problem:
        options = replace(
            self._problem.options,
            start_from=None,
            max_rules=None,
            max_total_conditions=None,
            simplicity=_POOL_SIMPLICITY,
        )
        return with_pieces(replace(self._problem, kept=None, options=options))

    @cached_property
    def _pool(self) -> list[tuple[Rule, np.ndarray]]:
        return self._learned(self._searchable)

    def _learned(self, problem: Problem) -> list[tuple[Rule, np.ndarray]]:
        """Return the learner's own rules, each with its rows. It knows no actions, so a list of those gets none."""
        rules = (
            [] if self.model.has_actions else interruptibly(lambda: search_compact(problem)(problem.options)).decoded()
        )
        covers = (unpack(cover, len(self._cases)) for cover in self._cases.covers(rules))
        return [(rule, np.flatnonzero(cover).astype(np.int32)) for rule, cover in zip(rules, covers, strict=True)]


def _sums(saved: np.ndarray) -> dict[str, Any]:
    return {"gain": round(float(saved.sum()), 6), "noise": math.sqrt(saved @ saved)}
