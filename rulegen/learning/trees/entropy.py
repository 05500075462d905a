"""Information in bits, and the cuts of a histogram that leave least. Every amount is weight times entropy."""

import math

import numpy as np

from rulegen.learning.kernels import ZERO, inlined, record, subroutine

_TABULATED = 1 << 12
_X_LOG_X = np.arange(_TABULATED) * np.log2(np.arange(_TABULATED).clip(1))

# Sums of fractional weights are inexact. Differences this small are ties, which go to the first candidate.
TIE = 1e-9

CLASS = record(total=np.float64, left=np.float64, term=np.float64)


@inlined
def x_log_x(x: float) -> float:
    if x == np.floor(x) and 0 <= x < _TABULATED:
        return _X_LOG_X[np.uint64(np.int64(x))]
    return x * math.log2(x) if x > 0 else 0.0


@subroutine
def information(cells: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """Return the weight of the cells and the information in their classes; leave each class's `total`."""
    for label in range(len(classes)):
        classes[label].total = 0
    for index in range(len(cells)):
        classes[cells[index].label].total += cells[index].weight
    return information_in(classes)


@inlined
def information_in(classes: np.ndarray) -> tuple[float, float]:
    weight, terms = 0.0, 0.0
    for label in range(len(classes)):
        weight += classes[label].total
        terms += x_log_x(classes[label].total)
    return weight, x_log_x(weight) - terms


@subroutine
def best_cut(cells: np.ndarray, classes: np.ndarray, weight: float, least: float) -> tuple[int, float, float, int]:
    """Find the change of code that leaves the least information, with weight `least` or more on both sides.

    `classes` holds the cells' totals. Return the first cell after the cut (0 if there is none), the information
    left, the weight before the cut, and how many cuts were admissible.
    """
    terms = 0.0
    for label in range(len(classes)):
        counted = classes[label]
        counted.left, counted.term = 0, x_log_x(counted.total)
        terms += counted.term
    best, best_information, best_left, admissible = 0, np.inf, 0.0, 0
    left = 0.0
    for index in range(len(cells) - 1):
        cell = cells[index]
        counted = classes[cell.label]
        counted.left += cell.weight
        term = x_log_x(counted.left) + x_log_x(counted.total - counted.left)
        terms += term - counted.term
        counted.term = term
        left += cell.weight
        if cell.code != cells[index + 1].code and min(left, weight - left) >= least - TIE:
            admissible += 1
            remaining = x_log_x(left) + x_log_x(weight - left) - terms
            if remaining < best_information - TIE * weight:
                best, best_information, best_left = index + 1, remaining, left
    return best, best_information, best_left, admissible


@inlined
def end_of_code(cells: np.ndarray, start: int) -> int:
    end = start + 1
    while end < len(cells) and cells[end].code == cells[start].code:
        end += 1
    return end


@subroutine
def cut_intervals(
    cells: np.ndarray, classes: np.ndarray, min_cases: float, cuts: np.ndarray, waiting: np.ndarray
) -> tuple[float, float, int]:
    """Cut in two, and each part again, while a cut saves more bits than it costs: Fayyad and Irani's rule.

    `cuts` receives the first cell after each cut. Return the information left (infinite with no cut), the sum of
    x log x over the intervals' weights, and the number of cuts.
    """
    after, branch_terms, count = 0.0, 0.0, 0
    start, waiting[0], parts = ZERO, len(cells), 1  # `waiting` holds the ends of the parts still to be looked at.
    while parts:
        part = cells[start : waiting[parts - 1]]
        weight, before = information(part, classes)
        cut, remaining, _, _ = best_cut(part, classes, weight, min_cases)
        if cut and before - remaining > _cost(part, cut, classes, weight):
            waiting[parts] = start + cut
            parts += 1
            continue
        after, branch_terms = after + before, branch_terms + x_log_x(weight)
        parts -= 1
        start = waiting[parts]
        if parts:
            cuts[count] = start
            count += 1
    return after if count else np.inf, branch_terms, count


@subroutine
def _cost(cells: np.ndarray, cut: int, classes: np.ndarray, weight: float) -> float:
    """Return the bits that name a cut, the classes on each side of it, and their code books."""
    bits = math.log2(max(weight - 1, 1.0))
    for side, (start, end) in enumerate(((ZERO, len(cells)), (ZERO, cut), (cut, len(cells)))):
        side_weight, side_information = information(cells[start:end], classes)
        present = 0.0
        for label in range(len(classes)):
            present += classes[label].total > 0
        code_book = present * side_information / side_weight
        bits += code_book if side else present * math.log2(3) + math.log2(1 - 2 / 3**present) - code_book
    return bits
