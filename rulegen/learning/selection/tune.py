"""Each chosen rule is fitted to its place: thresholds move, sets change, and what does not pay goes."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ONE, ZERO, bit, count_bits, kernel, lowest_bit, subroutine
from rulegen.learning.rules.evidence import Evidence, fill_cover, meet
from rulegen.learning.rules.extract import LOWER, NO_SET, UPPER, Tests
from rulegen.learning.rules.order import bound_of
from rulegen.learning.selection.charges import Charges, charge_of, charge_of_cut, count_members, cut_of
from rulegen.learning.selection.draft import Draft, Terms, context, insert, place_for, profit, remove
from rulegen.options import Estimate


class TestPool(NamedTuple):
    """`free[1 : 1 + free[0]]` are unused entries of `tests` and `meets`, each with a set's room from `set_starts`."""

    codes: np.ndarray
    charges: Charges
    tests: Tests
    meets: np.ndarray
    set_starts: np.ndarray
    free: np.ndarray
    gains: np.ndarray  # Scratch: by code, what admitting the code would gain.


@kernel
def tune(
    evidence: Evidence, draft: Draft, pool: TestPool, terms: Terms, estimate: Estimate, edit: bool, profits: np.ndarray
) -> None:
    """Go down the list once. Drop each rule that does not pay, and record by slot the profit of each that does."""
    state, slots = draft.states[0], draft.slots
    visited = ZERO
    for cut in range(len(pool.charges.uses)):
        pool.charges.uses[cut] = 0
    for place in range(state.length):
        _count_uses(draft, pool, slots[place], 1 + ZERO)
    # A rule that an edit moves down is met again.
    for _ in range(3 * state.length):
        if visited == state.length:
            break
        place = visited
        remove(draft, place)
        _count_uses(draft, pool, slots[state.length], ZERO - 1)
        _charge(draft, pool, slots[state.length])
        earned = profit(evidence, draft, slots[state.length], place, terms)
        for index in range(draft.rules[slots[state.length]].length - 1 if edit else -1, -1, -1):
            held, trial = slots[state.length], slots[state.length + 1]
            context(evidence, draft, place)
            if not _propose(evidence, draft, pool, held, trial, index, place, terms.condition_price):
                continue
            rule = draft.rules[trial]
            _charge(draft, pool, trial)
            rule.bound = bound_of(evidence, draft.covers[trial], rule.label, estimate)
            # An edit changes the bound, and so the place: it stands only if it pays there.
            new_place = place_for(draft, rule.bound, place)
            new_earned = profit(evidence, draft, trial, new_place, terms)
            if new_earned > earned:
                pool.free[0] -= rule.length == draft.rules[held].length
                slots[state.length], slots[state.length + 1] = trial, held
                earned, place = new_earned, new_place
        if earned > 0:
            profits[slots[state.length]] = earned
            _count_uses(draft, pool, slots[state.length], 1 + ZERO)
            insert(draft, place)
            visited += place <= visited


@subroutine
def _count_uses(draft: Draft, pool: TestPool, slot: int, change: int) -> None:
    for index in range(draft.rules[slot].length):
        pool.charges.uses[cut_of(pool.charges, pool.tests.records[draft.tests[slot, index]])] += change


@subroutine
def _charge(draft: Draft, pool: TestPool, slot: int) -> None:
    rule = draft.rules[slot]
    rule.charge = 0.0
    for index in range(rule.length):
        rule.charge += charge_of(pool.charges, pool.tests.records[draft.tests[slot, index]], pool.tests.sets)


@subroutine
def _propose(
    evidence: Evidence, draft: Draft, pool: TestPool, held: int, trial: int, index: int, place: int, price: float
) -> bool:
    """Put in slot `trial` the rule with its test `index` dropped or changed, if either looks better where it stands."""
    draft.rules[trial] = draft.rules[held]
    rule, tests, cover = draft.rules[trial], draft.tests[trial], draft.covers[trial]
    rule.length -= 1
    for other in range(rule.length):
        tests[other] = draft.tests[held, other + (other >= index)]
    fill_cover(evidence.present, pool.meets, tests[: rule.length], ZERO, len(cover), cover)

    test = pool.tests.records[draft.tests[held, index]]
    gains, codes = pool.gains[: pool.charges.columns[test.column].codes + 1], pool.codes[test.column]
    for code in range(len(gains)):
        gains[code] = 0
    can_change = pool.free[0] > 0 and (test.side == UPPER or test.side == LOWER or test.set != NO_SET)
    still_open, right, covered = draft.open[place], draft.right[draft.states[0].length - place], draft.covers[held]
    own_start, own_end, by_dropping = evidence.starts[rule.label], evidence.starts[rule.label + 1], 0
    for word in range(len(cover)):
        own = own_start <= word < own_end
        rows = cover[word] & still_open[word] & (~right[word] if own else right[word])
        if rows:
            gain_a_row = evidence.costs[word] if own else -evidence.costs[word]
            by_dropping += gain_a_row * count_bits(rows & ~covered[word])
            while rows and can_change:
                gains[codes[np.uint64(64 * word + lowest_bit(rows))]] += gain_a_row
                rows &= rows - ONE
    dropping = by_dropping + price * charge_of(pool.charges, test, pool.tests.sets) if rule.length else -np.inf

    changing, entry = 0.0, pool.free[pool.free[0]]
    if can_change:
        pool.tests.records[entry] = test
        new = pool.tests.records[entry]
        if test.set == NO_SET:
            changing = _move_threshold(gains, new, pool.charges, price)
        else:
            new.set = pool.set_starts[entry]
            members, edited = pool.tests.sets[test.set :], pool.tests.sets[new.set :]
            changing = _edit_set(gains, members, edited, pool.charges.a_value * price)
    if changing <= max(dropping, 0.0):
        return dropping > 0
    meet(pool.codes, pool.tests.records[entry], pool.tests.sets, pool.meets[entry])
    rule.length += 1
    for other in range(rule.length):
        tests[other] = entry if other == index else draft.tests[held, other]
    fill_cover(evidence.present, pool.meets, tests[: rule.length], ZERO, len(cover), cover)
    return True


@subroutine
def _move_threshold(gains: np.ndarray, test: np.record, charges: Charges, price: float) -> float:
    """Move a bound to where it earns most, midway along any level stretch, and return the improvement."""
    size, offset = len(gains) - 1, charges.columns[test.column].offset
    gain, present, best, first, last = 0, 0.0, -np.inf, 0, 0
    for admitted in range(1, size):
        gain += gains[admitted if test.side == UPPER else size + 1 - admitted]
        earned = gain - price * charge_of_cut(charges, offset + (admitted if test.side == UPPER else size - admitted))
        if admitted == test.high - test.low + 1:
            present = earned
        if earned > best:
            best, first, last = earned, admitted, admitted
        elif earned == best and last == admitted - 1:
            last = admitted
    if test.side == UPPER:
        test.high = (first + last) // 2
    else:
        test.low = size + 1 - (first + last) // 2
    return best - present


@subroutine
def _edit_set(gains: np.ndarray, members: np.ndarray, edited: np.ndarray, value_price: float) -> float:
    """A rule names the members or the others, whichever are fewer. Each value that it names must earn its price."""
    size, improvement = len(gains) - 1, 0.0
    price_of_member = value_price if 2 * count_members(members, size) <= size else -value_price
    for word in range((size >> 6) + 1):
        edited[word] = members[word]
    for code in range(1, size + 1):
        as_member = gains[code] - price_of_member
        by_flipping = -as_member if members[code >> 6] & bit(code) else as_member
        if by_flipping > 0:
            edited[code >> 6] ^= bit(code)
            improvement += by_flipping
    # A set that names no value says only `is not missing`, or nothing.
    return improvement if 0 < count_members(edited, size) < size else 0.0
