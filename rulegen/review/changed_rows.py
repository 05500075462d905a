"""The rows of a table that two rule lists decide differently."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rulegen.columns.column import MISSING_CODE
from rulegen.model import DecisionList, Label, Row, Value, kind_of
from rulegen.scoring.counting import Cases


@dataclass(frozen=True)
class Shift:
    """The rows that go from one label to another. `better` and `worse` are None without a target, or for actions."""

    old: Label
    new: Label
    rows: int
    better: int | None
    worse: int | None


@dataclass(frozen=True)
class ChangedRow:
    """`row` counts the table's rows from 1."""

    row: int
    old: Label
    old_rule: str
    new: Label
    new_rule: str
    actual: Value | None
    values: Row


class _Decided(NamedTuple):
    model: DecisionList
    cases: Cases
    deciders: np.ndarray


class ChangedRows:
    """The rows whose label changes. `positions` holds the changed rows, counted from 0 as `DataFrame.iloc` does."""

    def __init__(self, old: DecisionList, new: DecisionList, cases_for: Callable[[DecisionList], Cases]) -> None:
        self._old, self._new = (_Decided(each, cases := cases_for(each), cases.deciders(each)) for each in (old, new))
        self._actual = self._new.cases.actual
        self._codes: dict[object, int] = {}
        self._labels: list[Label] = []
        self._before, self._after = self._decisions(self._old), self._decisions(self._new)
        self.has_target = bool(self._actual.categories) and not (old.has_actions or new.has_actions)
        self.table_rows = len(self._before)
        self.positions = np.flatnonzero(self._before != self._after)
        self.shifts = self._shifts()

    def __len__(self) -> int:
        return len(self.positions)

    def verdict(self) -> tuple[int, int] | tuple[None, None]:
        """Return how many rows become right, and how many stop being right."""
        if not self.has_target:
            return None, None
        return sum(shift.better or 0 for shift in self.shifts), sum(shift.worse or 0 for shift in self.shifts)

    def first(self, count: int) -> list[ChangedRow]:
        """Return the first changed rows, with their decisions and values."""
        return [self._row(position) for position in self.positions[:count].tolist()]

    def _row(self, position: int) -> ChangedRow:
        """Only the columns that the two deciding rules test are shown, since a list may use dozens."""
        old, new = (side.model.all_rules[side.deciders[position]] for side in (self._old, self._new))
        values = {
            condition.column: side.cases.columns[condition.column].value_at(position)
            for side, rule in ((self._old, old), (self._new, new))
            for condition in rule.tests
        }
        return ChangedRow(position + 1, old.label, old.id, new.label, new.id, self._actual.value_at(position), values)

    def _decisions(self, side: _Decided) -> np.ndarray:
        return np.array([self._code(label) for label in side.model.labels], np.int32)[side.deciders]

    def _code(self, label: Label) -> int:
        code = self._codes.setdefault((kind_of(label), label), len(self._codes))
        if code == len(self._labels):
            self._labels.append(label)
        return code

    def _shifts(self) -> tuple[Shift, ...]:
        before, after = self._before[self.positions], self._after[self.positions]
        actual = np.array([*map(self._code, self._actual.categories), MISSING_CODE])[
            self._actual.values[self.positions]
        ]
        changes = pd.DataFrame({"rows": 1, "better": after == actual, "worse": before == actual})
        totals = changes.groupby([before, after]).sum().sort_values("rows", ascending=False, kind="stable")
        return tuple(
            Shift(self._labels[old], self._labels[new], rows, *(verdicts if self.has_target else (None, None)))
            for (old, new), (rows, *verdicts) in zip(totals.index, totals.to_numpy().tolist(), strict=True)
        )
