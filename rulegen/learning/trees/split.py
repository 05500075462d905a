"""The best test of each column at a node, and C4.5's choice among them."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ZERO, random_below, record, subroutine, widened
from rulegen.learning.sample import MISSING, Encoded
from rulegen.learning.trees.entropy import (
    CLASS,
    TIE,
    best_cut,
    cut_intervals,
    end_of_code,
    information,
    information_in,
    x_log_x,
)
from rulegen.learning.trees.histogram import CELL, Histogram, fill_histogram, new_histogram
from rulegen.learning.trees.nodes import CASE, PRESENCE, RANGES, SUBSET, VALUES, copy_case

# Release 8's constants.
EPSILON = 0.001
_CUT_SHARE, _CUT_CAP = 0.1, 25.0
_MANY_VALUES = 0.3

# With more than two classes no one order of the values holds the best subset, so several classes each give one.
_CLASSES_TRIED = 8

NO_TEST = -1.0
NO_COLUMN = -1

SPLIT = record(gain=np.float64, info=np.float64, kind=np.int32, picks=np.int32, averaged=np.bool_)
_VALUE = record(start=np.int32, end=np.int32, key=np.float64)


class Growth(NamedTuple):
    """How a tree grows. The defaults are Release 8's."""

    by_ratio: bool = True
    subsets: bool = False
    intervals: bool = False
    presence: bool = False  # Whether `is missing` may be a test.
    min_cases: float = 2.0
    penalty: float = 1.0  # The share of a test's description length that its gain is charged.
    columns_tried: int = 1 << 30
    max_depth: int = 1 << 30
    most_splits: float = math.inf  # A node shares them among its branches by their errors.
    rough_codes: int = 1 << 62  # Columns are compared on this many cuts at most, and only the best is cut exactly.
    cut_cap: float = _CUT_CAP
    collapses: bool = True  # Whether a split goes if its leaves get no more cases right.


class Search(NamedTuple):
    """`splits` holds each column's best test, and `picks`, from the column's offset, its cuts or its set's codes."""

    splits: np.ndarray
    picks: np.ndarray
    order: np.ndarray
    random: np.ndarray
    cases: np.ndarray
    renumbered: np.ndarray
    totals: np.ndarray
    classes: np.ndarray
    values: np.ndarray
    reordered: np.ndarray
    histogram: Histogram
    waiting: np.ndarray | None  # Only for intervals. Given None, Numba compiles none of their code.


def new_search(data: Encoded, rows: int, classes: int, growth: Growth, random: np.ndarray) -> Search:
    sizes = data.columns["codes"]
    splits = np.zeros(len(sizes), SPLIT)
    # Gain flatters a column with nearly a value a row, so such columns do not raise the average that others must reach.
    few_values = data.columns["ordered"] | (sizes < _MANY_VALUES * rows)
    splits["averaged"] = few_values | growth.subsets | ~few_values.any()
    return Search(
        splits,
        np.empty(len(data.tops), np.int64),
        np.arange(len(sizes)),
        random,
        np.empty(rows, CASE),
        np.empty(classes, np.uint32),
        np.empty(classes),
        np.empty(classes, CLASS),
        np.empty(rows, _VALUE),
        np.empty(rows, CELL),
        new_histogram(rows, sizes.max(initial=0)),
        np.empty(rows + 1, np.int64) if growth.intervals else None,
    )


@subroutine
def choose_column(data: Encoded, cases: np.ndarray, counts: np.ndarray, growth: Growth, search: Search) -> int:
    """Return the column to split on: that of the highest gain ratio among those of at least average gain."""
    # Deep nodes hold few of the classes. Numbering those afresh makes the search independent of how many there are.
    classes = ZERO
    for label in range(len(counts)):
        search.renumbered[label], search.totals[classes] = classes, counts[label]
        classes += counts[label] > 0
    if classes < len(counts):
        for index in range(len(cases)):
            copy_case(cases[index], search.cases[index])
            search.cases[index].label = min(search.renumbered[cases[index].label], classes - 1)
        cases = search.cases[: len(cases)]

    order, splits = search.order, search.splits
    drawn, varying, valid, total_gain = 0, 0, 0, 0.0
    while drawn < len(order) and varying < growth.columns_tried:
        if growth.columns_tried < len(order):
            other = drawn + random_below(search.random, len(order) - drawn)
            order[drawn], order[other] = order[other], order[drawn]
        column = order[drawn]
        drawn += 1
        shift = ZERO
        while data.columns[column].ordered and data.columns[column].codes >> shift > growth.rough_codes:
            shift += 1
        varying += _best_test(data, column, cases, shift, search.classes[:classes], growth, search)
        if splits[column].gain != NO_TEST and splits[column].averaged:
            valid += 1
            total_gain += splits[column].gain

    least_gain = 0.0 if not growth.by_ratio else total_gain / valid if valid else np.inf
    best, best_worth = widened(NO_COLUMN), -EPSILON
    for index in range(drawn):
        split = splits[order[index]]
        if split.gain > least_gain - EPSILON and split.info > (EPSILON if growth.by_ratio else 0.0):
            worth = split.gain / split.info if growth.by_ratio else split.gain
            if worth > best_worth + TIE:
                best, best_worth = order[index], worth
    if best != NO_COLUMN and data.columns[best].codes > growth.rough_codes:
        _best_test(data, best, cases, ZERO, search.classes[:classes], growth, search)
        return NO_COLUMN if splits[best].gain == NO_TEST else best
    return best


@subroutine
def _best_test(
    data: Encoded, column: int, cases: np.ndarray, shift: int, classes: np.ndarray, growth: Growth, search: Search
) -> bool:
    """Leave the column's best test in `search`, and say whether the cases differ in it at all."""
    split, about = search.splits[column], data.columns[column]
    filled = fill_histogram(cases, data.codes[column], about.codes, shift, len(classes), search.histogram)
    cells, picks, split.gain = search.histogram.cells[:filled], search.picks[about.offset :], NO_TEST
    if cells[0].code == cells[filled - 1].code:
        return False
    first_known = end_of_code(cells, ZERO) if cells[0].code == MISSING else 0
    for label in range(len(classes)):
        classes[label].total = search.totals[label]
    known, whole_information = information_in(classes)
    unknown, unknown_information, before = 0.0, 0.0, whole_information
    if first_known:
        unknown, unknown_information = information(cells[:first_known], classes)
        cells = cells[first_known:]
        known, before = information(cells, classes)
    weight = known + unknown

    # Each search returns the information left, its penalty included, and the sum of x log x over branch weights.
    if about.ordered:
        least = max(growth.min_cases, min(_CUT_SHARE * known / len(search.classes), growth.cut_cap))
        split.kind, tops = RANGES, data.tops[about.offset :]
        after, branch_terms, split.picks = _cuts(cells, classes, known, least, growth, tops, picks, search.waiting)
    elif growth.subsets and about.codes > 2:
        split.kind = SUBSET
        after, branch_terms, split.picks = _subset(
            cells, classes, known, growth, search.values, search.reordered, picks
        )
    else:
        split.kind = VALUES
        after, branch_terms = _branch_a_value(cells, classes, growth.min_cases)
    # As in Release 8, a branch a value stays valid with no gain; a test that was searched for must gain.
    if after < before - TIE * weight or (split.kind == VALUES and after < np.inf):
        split.gain = max(before - after, 0.0) / weight
        split.info = (x_log_x(weight) - branch_terms - x_log_x(unknown)) / weight

    if growth.presence and min(known, unknown) >= growth.min_cases:
        gain = (whole_information - before - unknown_information) / weight
        if gain > max(split.gain, TIE):
            split.kind, split.gain = PRESENCE, gain
            split.info = (x_log_x(weight) - x_log_x(known) - x_log_x(unknown)) / weight
    return True


@subroutine
def _cuts(
    cells: np.ndarray,
    classes: np.ndarray,
    weight: float,
    least: float,
    growth: Growth,
    tops: np.ndarray,
    picks: np.ndarray,
    waiting: np.ndarray | None,
) -> tuple[float, float, int]:
    """Find one threshold or, given `waiting`, several; pick the last code below each."""
    if waiting is None:
        picks[0], after, left, admissible = best_cut(cells, classes, weight, least)
        after += growth.penalty * math.log2(max(admissible, 1))
        branch_terms, count = x_log_x(left) + x_log_x(weight - left), min(admissible, 1)
    else:
        after, branch_terms, count = cut_intervals(cells, classes, growth.min_cases, picks, waiting)
    for index in range(count):
        picks[index] = code_at_midpoint(tops, widened(cells[picks[index] - 1].code), widened(cells[picks[index]].code))
    return after, branch_terms, count


@subroutine
def code_at_midpoint(tops: np.ndarray, below: int, above: int) -> int:
    """Return the last code, of the whole training set, that is not above the midpoint of two codes' values."""
    midpoint = tops[below] / 2 + tops[above] / 2
    while above - below > 1:
        middle = (below + above) >> 1
        if tops[middle] <= midpoint:
            below = middle
        else:
            above = middle
    return below


@subroutine
def _branch_a_value(cells: np.ndarray, classes: np.ndarray, min_cases: float) -> tuple[float, float]:
    after, branch_terms, large_enough, start = 0.0, 0.0, 0, ZERO
    while start < len(cells):
        end = end_of_code(cells, start)
        weight, remaining = information(cells[start:end], classes)
        after += remaining
        branch_terms += x_log_x(weight)
        large_enough += weight >= min_cases - TIE
        start = end
    return after if large_enough >= 2 else np.inf, branch_terms


@subroutine
def _subset(
    cells: np.ndarray,
    classes: np.ndarray,
    weight: float,
    growth: Growth,
    values: np.ndarray,
    reordered: np.ndarray,
    picks: np.ndarray,
) -> tuple[float, float, int]:
    """Order the values by their share of one class and cut that order; pick the lighter side's codes."""
    count, start = 0, ZERO
    while start < len(cells):
        values[count].start, values[count].end = start, end_of_code(cells, start)
        start = values[count].end
        count += 1
    best_after, best_left, picked = np.inf, 0.0, 0
    for label in range(1 if min(len(classes), count) == 2 else min(len(classes), _CLASSES_TRIED)):
        _reorder(cells, values[:count], label, reordered)
        cut, after, left, _ = best_cut(reordered[: len(cells)], classes, weight, growth.min_cases)
        if after < best_after - TIE * weight:
            best_after, best_left, picked = after, left, 0
            first, last = (0, cut) if left <= weight - left else (cut, len(cells))
            for index in range(first, last):
                if index == first or reordered[index].code != reordered[index - 1].code:
                    picks[picked] = reordered[index].code
                    picked += 1
    # Naming one of the 2^(count - 1) - 1 ways to part the values.
    choice = count - 1 + math.log2(1 - 0.5 ** float(count - 1)) if count > 1 else 0.0
    return best_after + growth.penalty * choice, x_log_x(best_left) + x_log_x(weight - best_left), picked


@subroutine
def _reorder(cells: np.ndarray, values: np.ndarray, label: int, reordered: np.ndarray) -> None:
    """Copy the cells with their values in the order of `label`'s share, by Shell sort."""
    for place in range(len(values)):
        own, total = 0.0, 0.0
        for index in range(values[place].start, values[place].end):
            own += cells[index].weight * (cells[index].label == label)
            total += cells[index].weight
        values[place].key = own / total
    gap = len(values)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for place in range(gap, len(values)):
            start, end, key = values[place].start, values[place].end, values[place].key
            while place >= gap and (
                values[place - gap].key > key or (values[place - gap].key == key and values[place - gap].start > start)
            ):
                moved = values[place - gap]
                values[place].start, values[place].end, values[place].key = moved.start, moved.end, moved.key
                place -= gap
            values[place].start, values[place].end, values[place].key = start, end, key
    filled = 0
    for place in range(len(values)):
        for index in range(values[place].start, values[place].end):
            cell, copy = cells[index], reordered[filled]
            copy.code, copy.label, copy.weight = cell.code, cell.label, cell.weight
            filled += 1
