"""What a method finds, and its translation from codes back into the table's names, values and short thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulegen.columns.column import Column
from rulegen.learning.rounding import threshold_in
from rulegen.learning.rules.extract import GAP, LOWER, NO_SET, TEST, UPPER, CodedRules, Tests
from rulegen.learning.sample import MISSING, Sample
from rulegen.model import SEARCHES, UPPER_LIMITS, Condition, Operator, Rule, Value
from rulegen.options import Options

_CLOSING = UPPER_LIMITS | {Operator.NOT_CONTAINS}


@dataclass(frozen=True)
class Found:
    """`paths` holds every candidate before pruning, and `origins` each of the `rules` as pruning left it.

    A `default` of None is to be settled on the rows left over.
    """

    sample: Sample
    tests: Tests
    rules: CodedRules
    paths: CodedRules
    origins: CodedRules
    default: int | None

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.sample, self.tests, rounds=self.sample.problem.options.method == "compact")

    def decoded(self) -> list[Rule]:
        """Return the rules, as yet without ids. A column that kept rules test is spelled as they spell it."""
        problem = self.sample.problem
        names = {column.name: asked for asked, column in problem.training.reserved.items()}
        rules = []
        for tests, size, label in zip(*(part.tolist() for part in self.rules), strict=True):
            conditions = self.decoder.conditions(tests[:size])
            spelled = tuple(replace(c, column=names[c.column]) if c.column in names else c for c in conditions)
            rules.append(Rule("", spelled, problem.goal.classes[label]))
        return rules


# What a method's search leaves: the choice of a list from its rules, under any limits and simplicity.
Chooser = Callable[[Options], Found]


def only_default(sample: Sample) -> Found:
    rules = CodedRules(np.empty((0, 1), np.int32), np.empty(0, np.int64), np.empty(0, np.int64))
    tests = Tests(np.empty(0, TEST), np.empty(0, np.uint64))
    return Found(sample, tests, rules, rules, rules, 0 if sample.problem.goal.focus else None)


class Decoder:
    def __init__(self, sample: Sample, tests: Tests, *, rounds: bool = False) -> None:
        """With `rounds`, a threshold may be a training value. The textbook's lie between two."""
        self._data, self._tests, self._rounds = sample.data, tests, rounds
        self._training, self._columns = sample.problem.training, sample.problem.training.columns
        self._conditions: dict[tuple[int, ...], Condition] = {}
        self._thresholds: dict[tuple[int, int], tuple[Value, bool]] = {}
        self._numbers: dict[int, tuple[np.ndarray, bool]] = {}

    def conditions(self, tests: list[int]) -> tuple[Condition, ...]:
        """Return the tests in their order, but with a column's two bounds together, where they read as a range."""
        conditions = list(dict.fromkeys(map(self.condition, tests)))
        searches = [each for each in conditions if each.operator in SEARCHES]
        conditions = [each for each in conditions if not any(_implies(search, each) for search in searches)]
        columns = [condition.column for condition in conditions]
        return tuple(sorted(conditions, key=lambda c: (columns.index(c.column), c.operator in _CLOSING)))

    def condition(self, test: int) -> Condition:
        # Tuning gives each rule tests of its own, but many are alike, and one object is checked and spelled only once.
        if (record := self._tests.records[test].item()) not in self._conditions:
            self._conditions[record] = self._training.of_text(self._decode(*record))
        return self._conditions[record]

    def _decode(self, index: int, side: int, low: int, high: int, first_word: int) -> Condition:
        column = self._columns[index]
        if side == GAP:
            return Condition(column.name, Operator.MISSING if low == MISSING else Operator.NOT_MISSING)
        if side == UPPER:
            threshold, is_above = self._threshold(index, high)
            return Condition(column.name, Operator.LESS if is_above else Operator.AT_MOST, threshold, column.order)
        if side == LOWER:
            threshold, is_above = self._threshold(index, low - 1)
            return Condition(column.name, Operator.AT_LEAST if is_above else Operator.GREATER, threshold, column.order)
        if first_word == NO_SET:
            return Condition(column.name, Operator.EQUAL, column.categories[low - 1])
        size = len(column.categories)
        words = self._tests.sets[first_word : first_word + (size >> 6) + 1].astype("<u8")
        return _membership(column, np.unpackbits(words.view(np.uint8), bitorder="little")[1 : size + 1].view(bool))

    def _threshold(self, index: int, code: int) -> tuple[Value, bool]:
        """Return a value in the gap that follows a code's largest value, and whether it counts as above the cut."""
        if (index, code) not in self._thresholds:
            distinct, is_whole = self._distinct(index)
            top = self._data.tops[self._data.columns["offset"][index] + code]
            after = min(max(distinct.searchsorted(top, "right"), 1), len(distinct) - 1)
            below, above = distinct[after - 1 : after + 1].tolist()
            self._thresholds[index, code] = threshold_in(
                self._columns[index], below, above, is_whole, rounds=self._rounds
            )
        return self._thresholds[index, code]

    def _distinct(self, index: int) -> tuple[np.ndarray, bool]:
        if index not in self._numbers:
            values = np.sort(self._columns[index].numbers)
            distinct = values[np.append(True, values[1:] != values[:-1]) & (values == values)]
            is_whole = distinct.dtype.kind != "f" or bool(
                np.all((distinct == np.rint(distinct)) & (np.isinf(distinct) | (abs(distinct) <= 2**53)))
            )
            self._numbers[index] = distinct, is_whole
        return self._numbers[index]


def _implies(search: Condition, other: Condition) -> bool:
    if (
        other == search
        or other.column != search.column
        or other.operator not in (search.operator, Operator.NOT_MISSING)
    ):
        return False
    inner, outer = (other, search) if search.operator is Operator.CONTAINS else (search, other)
    return other.operator is Operator.NOT_MISSING or inner.piece in outer.piece


def _membership(column: Column, is_member: np.ndarray) -> Condition:
    """Name the members or the others, whichever are fewer."""
    is_negated = 2 * is_member.sum() > len(is_member)
    named = tuple(column.categories[code] for code in np.flatnonzero(is_member != is_negated))
    if is_negated and not named:
        return Condition(column.name, Operator.NOT_MISSING)
    if len(named) == 1:
        return Condition(column.name, Operator.NOT_EQUAL if is_negated else Operator.EQUAL, named[0])
    return Condition(column.name, Operator.NOT_IN if is_negated else Operator.IN, named)
