"""What a condition is charged, as a multiple of the price of an ordinary one.

A condition pays for the choice that it had. One that was picked from many is more likely to fit by luck, and more to
read: a long threshold, a large set of values, a column that the trees seldom use.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import count_bits, kernel, subroutine
from rulegen.learning.rounding import unevenness
from rulegen.learning.rules.extract import CATEGORY, LOWER, NO_SET, UPPER, CodedRules, Tests
from rulegen.learning.sample import Encoded, Sample
from rulegen.model import Kind

_A_BIT, A_HALF_DIGIT, _A_VALUE, _A_NEW_THRESHOLD = 0.35, 0.1, 0.25, 0.05
_MOST_HALF_DIGITS = 5
# A rule should name what a text says, rather than all that it does not.
_A_DENIAL = 0.4
# Extras come on top, so the plainest condition is charged less than an ordinary one.
_PLAIN, _LEAST = 0.85, 0.3
# The part of the usage that all columns share alike.
_EVEN_USAGE = 0.1


class Charges(NamedTuple):
    """`by_cut` and `uses` have an entry for the cut after each code, from the column's offset, or else for that value.

    `uses` counts the conditions of the list that cut there. One that shares no other's cut is charged `a_new_cut`.
    """

    columns: np.ndarray
    by_column: np.ndarray
    by_cut: np.ndarray
    uses: np.ndarray
    a_value: float
    a_new_cut: float


def even_charges(columns: np.ndarray) -> Charges:
    cuts = int((columns["codes"] + 1).sum())
    return Charges(columns, np.ones(len(columns)), np.zeros(cuts), np.zeros(cuts, np.int64), 0.0, 0.0)


def charges_for(exact: Sample, binned: Encoded, usage: np.ndarray) -> Charges:
    """`usage` says how much the trees rely on each column."""
    charges, shares = even_charges(binned.columns), usage / usage.sum()
    bits = -np.log2((1 - _EVEN_USAGE) * shares + _EVEN_USAGE / len(shares))
    for index, column in enumerate(exact.problem.training.columns):
        if column.kind is Kind.NUMBER and binned.columns[index]["codes"] > 1:
            values, below = exact.data.tops_of(index), binned.tops_of(index)[:-1]
            half_digits = unevenness(below, values[np.searchsorted(values, below, side="right")])
            first = binned.columns[index]["offset"] + 1
            extra = (half_digits - half_digits.min()).clip(max=_MOST_HALF_DIGITS)
            charges.by_cut[first : first + len(below)] = A_HALF_DIGIT * extra
        elif column.name in exact.problem.training.pieces:
            charges.by_cut[binned.columns[index]["offset"] + 1] = _A_DENIAL
    by_column = (_PLAIN + _A_BIT * (bits - shares @ bits)).clip(_LEAST)
    return charges._replace(by_column=by_column, a_value=_A_VALUE, a_new_cut=_A_NEW_THRESHOLD)


def charges_of_rules(charges: Charges, tests: Tests, rules: CodedRules) -> np.ndarray:
    by_test = np.empty(len(tests.records))
    _charge_each(charges, tests, by_test)
    return (by_test[rules.tests] * (np.arange(rules.tests.shape[1]) < rules.sizes[:, None])).sum(axis=1)


@kernel
def _charge_each(charges: Charges, tests: Tests, by_test: np.ndarray) -> None:
    for index in range(len(by_test)):
        by_test[index] = charge_of(charges, tests.records[index], tests.sets)


@subroutine
def charge_of(charges: Charges, test: np.record, sets: np.ndarray) -> float:
    charge = charges.by_column[test.column]
    if test.side == UPPER or test.side == LOWER:
        return charge + charge_of_cut(charges, cut_of(charges, test))
    if test.set == NO_SET:
        return charge + (test.side == CATEGORY) * charges.by_cut[charges.columns[test.column].offset + test.low]
    size = charges.columns[test.column].codes
    members = count_members(sets[test.set :], size)
    return charge + charges.a_value * max(min(members, size - members) - 1, 0)


@subroutine
def cut_of(charges: Charges, test: np.record) -> int:
    """Return a threshold's entry in `by_cut` and `uses`, or for any other test one that no threshold has."""
    code = test.high if test.side == UPPER else test.low - 1 if test.side == LOWER else 0
    return charges.columns[test.column].offset + code


@subroutine
def charge_of_cut(charges: Charges, cut: int) -> float:
    return charges.by_cut[cut] + (0.0 if charges.uses[cut] else charges.a_new_cut)


@subroutine
def count_members(members: np.ndarray, size: int) -> int:
    count = 0
    for word in range((size >> 6) + 1):
        count += count_bits(members[word] & ~np.uint64(0) >> np.uint64(max(63 - size + 64 * word, 0)))
    return count
