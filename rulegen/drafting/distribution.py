"""How the rows that reach a rule are spread over one column: the picture on which a reviewer sets a condition."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rulegen.columns.column import Column, as_held, from_held
from rulegen.model import (
    LIMITS,
    SEARCHES,
    UPPER_LIMITS,
    Condition,
    DecisionList,
    Kind,
    Operand,
    Operator,
    Value,
)
from rulegen.model.values import folded
from rulegen.scoring.counting import Cases, stakes
from rulegen.scoring.matching import pack, unpack

_BINS, _VALUES_SHOWN, _ROWS_FOR_RANGE = 40, 30, 5000
_TAILS = (0.01, 0.99)


class Bar(NamedTuple):
    """`value` is a text, or the edge that closes a bin. `hits` are the rows that have the class in question."""

    value: Value
    rows: int
    hits: int
    passes: bool


class Distribution(NamedTuple):
    """The first and the last bin take all beyond them. `others` counts the rows of values that have no bar."""

    bars: list[Bar]
    missing: int
    others: int = 0


def rows_at_stake(cases: Cases, model: DecisionList, position: int) -> Iterator[np.ndarray]:
    """Yield for each test of a rule the rows that no earlier rule takes, and for which that test decides."""
    rule, still_open = model.all_rules[position], pack(cases.deciders(model) >= position)
    for stake, _ in stakes(cases, rule, still_open):
        yield np.flatnonzero(unpack(stake, len(cases)))


def distribution(column: Column, is_hit: np.ndarray, test: Condition, known: Sequence[str]) -> Distribution:
    present = ~column.missing()
    values, is_hit, missing = column.values[present], is_hit[present], int(len(present) - present.sum())
    if not column.is_ordered:
        rows, hits = _counts(values, is_hit, len(column.categories))
        codes: dict[Value, int] = {value: code for code, value in enumerate(column.categories)}
        commonest = (column.categories[code] for code in np.argsort(-rows, kind="stable")[:_VALUES_SHOWN] if rows[code])
        named = (
            (*test.order, *test.whole_values)
            if test.order
            else (*commonest, *known[:_VALUES_SHOWN], *test.whole_values)
        )
        shown = {folded(each) if test.any_case and isinstance(each, str) else each: each for each in named}
        rows, hits = np.append(rows, 0), np.append(hits, 0)
        found = ((value, codes.get(key, -1)) for key, value in shown.items())
        bars = [Bar(value, int(rows[code]), int(hits[code]), test.holds(value)) for value, code in found]
        return Distribution(bars, missing, len(values) - sum(bar.rows for bar in bars))
    edges = _edges(values, column.kind, test)
    # A row on an edge belongs to the side on which the test puts it.
    side: Any = "right" if test.operator in (Operator.LESS, Operator.AT_LEAST) else "left"
    rows, hits = _counts(np.searchsorted(edges, values, side), is_hit, len(edges) + 1)
    ends = [from_held(float(edge), column.kind) for edge in (*edges, edges[-1])]
    is_below = [*(end <= test.value for end in ends[:-1]), False] if test.operator in LIMITS else []  # type: ignore[operator]
    passes = [below == (test.operator in UPPER_LIMITS) for below in is_below] or [True] * len(ends)
    return Distribution(list(map(Bar, ends, rows.tolist(), hits.tolist(), passes, strict=True)), missing)


def _counts(codes: np.ndarray, is_hit: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    both = np.bincount(2 * codes.astype(np.intp) + is_hit, minlength=2 * size).reshape(size, 2)
    return both.sum(axis=1), both[:, 1]


def _edges(values: np.ndarray, kind: Kind, test: Condition) -> np.ndarray:
    """Return round numbers over the bulk of the values, and among them the test's own threshold."""
    sample = values[:: len(values) // _ROWS_FOR_RANGE + 1].astype(float)
    sample = sample[np.isfinite(sample)]
    own = [float(as_held(each)) for each in test.values[:1]]
    low, high = np.quantile(sample, _TAILS) if len(sample) else (*own, 0.0)[:1] * 2
    least = max((high - low) / _BINS, 1.0 if kind is Kind.DATE or (sample % 1 == 0).all() else 1e-300)
    power = math.floor(math.log10(least))
    step = next(step for digit in (1, 2, 5, 10) if (step := Decimal(digit).scaleb(power)) >= least * 0.999)
    first, last = (int(Decimal(end) / step) for end in (low, high))
    return np.unique([*(float(number * step) for number in range(first, last + 1)), *own])


def opening_test(name: str, column: Column, operator: Operator | None = None) -> Condition:
    """Return a test for a reviewer to start from: against a middling number, or the commonest value or word."""
    values = column.values[~column.missing()]
    if not len(values) or (operator and operator.operand is Operand.NOTHING):
        return Condition(name, operator if operator and operator.operand is Operand.NOTHING else Operator.NOT_MISSING)
    value: Value
    if column.is_ordered:
        edges = _edges(values, column.kind, Condition(name, Operator.MISSING))
        value = from_held(float(edges[np.abs(edges - np.median(values)).argmin()]), column.kind)
    else:
        value = column.categories[np.bincount(values).argmax()]
    operator = operator or (Operator.AT_LEAST if column.is_ordered else Operator.EQUAL)
    value = max(str(value).split(), key=len, default="?") if operator in SEARCHES else value
    return Condition(name, operator, (value,) if operator.operand is Operand.SET else value)
