"""The one count: how many rows, and how much weight, a rule covers, decides and gets right.

It works alike on the rows of a frame and on the groups of rows that a database returns.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rulegen.columns.classes import Classes
from rulegen.columns.column import Column
from rulegen.columns.encoding import encode, series_of, values_of
from rulegen.columns.required import actual_labels, input_columns
from rulegen.errors import OptionError, TableError
from rulegen.model import DecisionList, Decisions, Kind, Label, Rule
from rulegen.model.conditions import combined
from rulegen.model.figures import expected_share
from rulegen.scoring.matching import first_holders, pack, tested, unpack

# Rows times rules in one chunk, which keeps each array of covers near 16 MB.
_CHUNK_BITS = 1 << 27
_FEWEST_CHUNK_ROWS = 1 << 15


class Count(NamedTuple):
    """Some rows, those of them that have a label, and the weight of each of the two."""

    rows: int
    correct: int
    weight: float
    correct_weight: float


@dataclass(frozen=True)
class Cases:
    """Rows to count on. `columns` are keyed by the rules' names for them, and `actual` holds the classes.

    A case stands for `repeats` rows, or else for one. If rows are weighted, `weights` holds the sum of a case's
    weights; `squares` holds the sum of their squares, unless a case is one row.
    With a `memory`, which holds while the columns stay, no rule is tested twice.
    """

    actual: Classes
    columns: Mapping[str, Column]
    repeats: np.ndarray | None = None
    weights: np.ndarray | None = None
    squares: np.ndarray | None = None
    memory: dict[Any, Any] | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.actual.values)

    @property
    def rows(self) -> int:
        return len(self) if self.repeats is None else int(self.repeats.sum())

    @property
    def masses(self) -> np.ndarray | None:
        """What each case adds to a weighted sum, or None where that is 1."""
        return self.repeats if self.weights is None else self.weights

    def effective_rows(self, groups: np.ndarray | None = None, group_count: int = 1) -> np.ndarray:
        """Return for each group, or for all cases, how many rows of equal weight would tell as much (Kish)."""
        groups = np.zeros(len(self), np.intp) if groups is None else groups
        if self.weights is None:
            return np.bincount(groups, self.repeats, group_count)
        unit = self.weights.max() or 1.0
        squares = (self.weights / unit) ** 2 if self.squares is None else self.squares / unit**2
        totals, sums_of_squares = (np.bincount(groups, part, group_count) for part in (self.weights / unit, squares))
        return totals**2 / np.where(sums_of_squares > 0, sums_of_squares, 1)

    def take(self, positions: np.ndarray | slice) -> Self:
        columns = {name: column.take(positions) for name, column in self.columns.items()}
        repeats, weights, squares = (
            None if part is None else part[positions] for part in (self.repeats, self.weights, self.squares)
        )
        actual = self.actual.take(positions)
        return replace(
            self, actual=actual, columns=columns, repeats=repeats, weights=weights, squares=squares, memory=None
        )

    def labelled(self) -> Self:
        missing = self.actual.missing()
        if not missing.any():
            return self
        if self.memory is None:
            return self.take(np.flatnonzero(~missing))
        key = ("labelled", *self.columns)
        part = self._remembered(key, lambda: replace(self.take(np.flatnonzero(~missing)), memory={}))
        return replace(part, actual=replace(self.actual, values=self.actual.values[~missing]))

    def _remembered[T](self, key: Hashable, work: Callable[[], T]) -> T:
        if self.memory is None:
            return work()
        if key not in self.memory:
            self.memory[key] = work()
        return self.memory[key]

    def coverer(self, rules: Sequence[Rule]) -> Callable[[Rule], np.ndarray]:
        """Return a function from each of these rules to the set of cases that meet it. The set must not be changed."""
        if (memory := self.memory) is None:
            return tested(rules, self.columns, len(self)).cover
        if new := [rule for rule in rules if rule.conditions not in memory]:
            cover = tested(new, self.columns, len(self)).cover
            memory.update((rule.conditions, cover(rule)) for rule in new)
        return lambda rule: memory[rule.conditions]

    def covers(self, rules: Sequence[Rule]) -> np.ndarray:
        """Return a line for each rule: the set of cases that meet it."""
        return np.array(list(map(self.coverer(rules), rules)), np.uint64).reshape(len(rules), -(-len(self) // 64))

    def chunks(self, model: DecisionList) -> Iterator[tuple[slice, Self]]:
        """Yield the cases in parts so small that the covers of all the rules fit in memory."""
        step = max(_CHUNK_BITS // len(model.all_rules), _FEWEST_CHUNK_ROWS)
        if step >= len(self) or self.memory is not None:
            return iter([(slice(None), self)])
        return ((part := slice(start, start + step), self.take(part)) for start in range(0, len(self), step))

    def deciders(self, model: DecisionList) -> np.ndarray:
        """Return for each case the position in `model.all_rules` of the rule that decides it."""
        return self._remembered(
            ("deciders", *(rule.conditions for rule in model.rules)),
            lambda: first_holders(map(self.coverer(model.rules), model.rules), len(self)).astype(np.int32),
        )

    def forget_all_but(self, *models: DecisionList) -> None:
        """Keep the memory from growing with every edit."""
        wanted: set[Any] = {rule.conditions for model in models for rule in model.all_rules}
        wanted |= {("deciders", *(rule.conditions for rule in model.rules)) for model in models}
        for key, found in list((self.memory or {}).items()):
            if isinstance(found, Cases) and key[1:] == tuple(self.columns):
                found.forget_all_but(*models)
            elif key not in wanted and self.memory:
                del self.memory[key]

    def size(self, chosen: np.ndarray) -> int:
        """Return the number of rows in a set of cases."""
        if self.repeats is None:
            return int(np.bitwise_count(chosen).sum())
        return int(self.repeats[unpack(chosen, len(self))].sum())

    def count(self, chosen: np.ndarray, label: Label, weights: np.ndarray | None = None) -> Count:
        """Count a set of cases, and those of them that have a label. Without `weights`, a row weighs 1."""
        right = chosen & self._having(label)
        rows, correct = self.size(chosen), self.size(right)
        if weights is None:
            return Count(rows, correct, rows, correct)
        return Count(rows, correct, *(float(weights[unpack(part, len(self))].sum()) for part in (chosen, right)))

    def by_class(self, groups: np.ndarray, group_count: int, weights: np.ndarray | None) -> np.ndarray:
        """Given each case's group, return the weight of each group's rows in each class."""
        classes = len(self.actual.categories)
        totals = np.bincount(groups.astype(np.int64) * classes + self.actual.values, weights, group_count * classes)
        return totals.reshape(group_count, classes).astype(np.int64 if weights is None else weights.dtype)

    def decided(self, model: DecisionList, weights: np.ndarray | None) -> np.ndarray:
        """Return the weight that each rule, and last the default, decides in each class."""
        return self.by_class(self.deciders(model), len(model.labels), weights)

    def decisions(self, model: DecisionList, decided: np.ndarray, smoothing: float) -> list[Decisions]:
        """Return the figures of each rule and the default, given the rows that each decides in each class."""
        rows, decided = decided.sum(axis=1).tolist(), np.pad(decided, ((0, 0), (0, 1)))  # For a label that no row has.
        shares = decided.sum(axis=0) / max(decided.sum(), 1)

        def figures(labels: Sequence[Label] | None) -> list[tuple[int | None, float | None]]:
            if labels is None:
                return [(None, None)] * len(rows)
            return [
                (int(line[code]), expected_share(line[code], size, shares[code], smoothing))
                for line, size, code in zip(decided, rows, self.actual.codes_of(labels), strict=True)
            ]

        of_labels = figures(None if model.has_actions else model.labels)
        of_focus = figures(None if model.focus is None else [model.focus] * len(rows))
        return [
            Decisions(size, *own, None, *focused) for size, own, focused in zip(rows, of_labels, of_focus, strict=True)
        ]

    def count_side(self, chosen: np.ndarray, focus: Label, weights: np.ndarray | None) -> Count:
        """Count a ranked list's rule, which is for the focus or for all other classes: whichever weighs more in it."""
        rows, hits, weight, hit_weight = count = self.count(chosen, focus, weights)
        return count if 2 * hit_weight >= weight else Count(rows, rows - hits, weight, weight - hit_weight)

    def _having(self, label: Label) -> np.ndarray:
        if label not in self._sets_by_label:
            self._sets_by_label[label] = pack(self.actual.values == self.actual.codes_of([label])[0])
        return self._sets_by_label[label]

    @cached_property
    def _sets_by_label(self) -> dict[Label, np.ndarray]:
        return {}


def stakes(cases: Cases, rule: Rule, among: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield for each test of a rule the set of cases for which it alone settles the rule, and those that pass it."""
    passed = cases.covers([Rule("", (test,), "") for test in rule.tests])

    def meeting(at: int, forced: np.ndarray) -> np.ndarray:
        sets = iter([*passed[:at], forced, *passed[at + 1 :]])
        return combined(rule.conditions, lambda _: next(sets), np.bitwise_and.reduce, np.bitwise_or.reduce)

    for at, own in enumerate(passed):
        yield among & meeting(at, among) & ~meeting(at, np.zeros_like(among)), own


def cases_in(model: DecisionList, frame: pd.DataFrame, weight: Any = None, *, needs_target: bool = True) -> Cases:
    """Return all of a frame's rows as the list reads them. `weight` is a column, or a number for each row."""
    if not len(frame):
        raise TableError("the table has no rows.")
    actual = actual_labels(model, frame, required=needs_target)
    weights = None
    if weight is not None:
        weights, labelled = np.zeros(len(frame)), ~actual.missing()
        weights[labelled] = read_weights(frame, weight, labelled)
    return Cases(actual, input_columns(model, frame), weights=weights)


def read_weights(frame: pd.DataFrame, weight: Any, rows: np.ndarray | slice) -> np.ndarray:
    """Return the weights of these rows. The others need none."""
    if np.ndim(weight) == 0:
        name, series = series_of(frame, weight, "to use as the weight")
        shown = f'the weight column "{name}"'
    elif np.shape(weight) != (len(frame),):
        raise OptionError(f"the weights must be one number for each of the {len(frame):,} rows.")
    elif isinstance(weight, pd.Series) and not weight.index.equals(frame.index):
        raise OptionError("the weights' index is not the table's. Align them, or pass an array in the rows' order.")
    else:
        name, series, shown = "weight", pd.Series(np.asarray(weight)), "the weights"
    weights = encode(name, values_of(name, series, Kind.NUMBER), Kind.NUMBER).values.astype(float)
    for row in np.arange(len(weights))[rows][~(np.isfinite(weights) & (weights >= 0))[rows]][:1]:
        value = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise TableError(f"{shown} must hold a number, 0 or more, for every row, but row {row + 1:,} is {value}.")
    return weights[rows]
