"""What a method finds, and its translation from codes back into the table's names, values and short thresholds."""

import datetime
import math
import sys
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cached_property

import numpy as np

from rulegen.columns.column import EPOCH, Column
from rulegen.learning.rules.extract import GAP, LOWER, NO_SET, TEST, UPPER, CodedRules, Tests
from rulegen.learning.sample import MISSING, Sample
from rulegen.model import Condition, Kind, Operator, Rule, Value, whole_as_int

_EXACT = Context(prec=800)  # Enough digits for any double.
_FLOAT32_MAX = float(np.finfo(np.float32).max)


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
    def decoder(self) -> "Decoder":
        return Decoder(self.sample, self.tests)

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


def only_default(sample: Sample) -> Found:
    rules = CodedRules(np.empty((0, 1), np.int32), np.empty(0, np.int64), np.empty(0, np.int64))
    tests = Tests(np.empty(0, TEST), np.empty(0, np.uint64))
    return Found(sample, tests, rules, rules, rules, 0 if sample.problem.goal.focus else None)


class Decoder:
    def __init__(self, sample: Sample, tests: Tests) -> None:
        self._data, self._tests, self._problem = sample.data, tests, sample.problem
        self._columns = sample.problem.training.columns
        self._conditions: dict[int, Condition] = {}
        self._thresholds: dict[tuple[int, int], Value] = {}
        self._numbers: dict[int, tuple[np.ndarray, bool]] = {}

    def conditions(self, tests: list[int]) -> tuple[Condition, ...]:
        """Return the tests in their order, but with a column's two bounds together, where they read as a range."""
        conditions = [self.condition(test) for test in tests]
        columns = [condition.column for condition in conditions]
        return tuple(sorted(conditions, key=lambda c: (columns.index(c.column), c.operator is Operator.AT_MOST)))

    def condition(self, test: int) -> Condition:
        if test not in self._conditions:
            self._conditions[test] = self._decode(*self._tests.records[test].item())
        return self._conditions[test]

    def _decode(self, index: int, side: int, low: int, high: int, first_word: int) -> Condition:
        column = self._columns[index]
        if side == GAP:
            return Condition(column.name, Operator.MISSING if low == MISSING else Operator.NOT_MISSING)
        if side == UPPER:
            return Condition(column.name, Operator.AT_MOST, self._threshold(index, high))
        if side == LOWER:
            return Condition(column.name, Operator.GREATER, self._threshold(index, low - 1))
        if first_word == NO_SET:
            return Condition(column.name, Operator.EQUAL, column.categories[low - 1])
        size = len(column.categories)
        words = self._tests.sets[first_word : first_word + (size >> 6) + 1].astype("<u8")
        return _membership(column, np.unpackbits(words.view(np.uint8), bitorder="little")[1 : size + 1].view(bool))

    def _threshold(self, index: int, code: int) -> Value:
        """Return a value in the gap that follows a code's largest value, among all the training rows."""
        if (index, code) not in self._thresholds:
            distinct, is_whole = self._distinct(index)
            top = self._data.tops[self._data.columns[index]["offset"] + code]
            after = int(np.clip(np.searchsorted(distinct, top, side="right"), 1, len(distinct) - 1))
            below, above = distinct[after - 1 : after + 1].tolist()
            if self._columns[index].kind is Kind.DATE:
                self._thresholds[index, code] = EPOCH + datetime.timedelta((below + above) // 2)
            else:
                self._thresholds[index, code] = (whole_threshold if is_whole else decimal_threshold)(below, above)
        return self._thresholds[index, code]

    def _distinct(self, index: int) -> tuple[np.ndarray, bool]:
        if index not in self._numbers:
            values = np.sort(self._columns[index].values)
            distinct = values[np.append(True, values[1:] != values[:-1]) & (values == values)]
            is_whole = distinct.dtype.kind != "f" or bool(
                np.all((distinct == np.rint(distinct)) & (np.isinf(distinct) | (abs(distinct) <= 2**53)))
            )
            self._numbers[index] = distinct, is_whole
        return self._numbers[index]


def _membership(column: Column, is_member: np.ndarray) -> Condition:
    """Name the members or the others, whichever are fewer."""
    is_negated = 2 * is_member.sum() > len(is_member)
    named = tuple(column.categories[code] for code in np.flatnonzero(is_member != is_negated))
    if is_negated and not named:
        return Condition(column.name, Operator.NOT_MISSING)
    if len(named) == 1:
        return Condition(column.name, Operator.NOT_EQUAL if is_negated else Operator.EQUAL, named[0])
    return Condition(column.name, Operator.NOT_IN if is_negated else Operator.IN, named)


def whole_threshold(below: float, above: float) -> int:
    """Return the roundest whole number strictly inside the gap or, between consecutive numbers, the lower."""
    inside = None if above - below <= 1 else _roundest(*_finite(below, above))
    return int(inside) if inside is not None and inside == int(inside) else int(max(below, -sys.float_info.max))


def decimal_threshold(below: float, above: float) -> float | int:
    """Return the shortest decimal strictly inside the gap, clear of both ends even as float32 if there is room."""
    below, above = _finite(below, above)
    inside = None
    if max(abs(below), abs(above)) < _FLOAT32_MAX:
        inward = np.nextafter(*np.array([[below, above], [np.inf, -np.inf]], np.float32))
        inside = _roundest(float(inward[0]), float(inward[1]))
    if inside is None:
        inside = _roundest(below, above)
    return whole_as_int(below if inside is None else float(inside))


def _finite(below: float, above: float) -> tuple[float, float]:
    """Bring an infinite end near the other, since a rule can only name a finite number."""
    if math.isinf(below) and math.isinf(above):
        return -1.0, 1.0
    reach = 2 * max(abs(above if math.isinf(below) else below), 1)
    if math.isinf(below):
        return max(above - reach, -sys.float_info.max), above
    return below, min(below + reach, sys.float_info.max) if math.isinf(above) else above


def _roundest(below: float, above: float) -> Decimal | None:
    """Return, of the numbers with the fewest digits that read as strictly inside the gap, the nearest its middle."""
    if below >= above:
        return None
    middle = _EXACT.divide(_EXACT.add(Decimal(below), Decimal(above)), 2)
    widest = Decimal(max(abs(below), abs(above))).adjusted() + 1
    read = int if isinstance(below, int) else float
    for exponent in range(widest, widest - 21, -1):
        unit = Decimal(1).scaleb(exponent)
        under = middle.quantize(unit, ROUND_FLOOR, _EXACT)
        for number in sorted((under, _EXACT.add(under, unit)), key=lambda number: abs(number - middle)):
            if below < read(number) < above:
                return number
    return None
