"""A list in the making, which can say at once what a rule would gain at any place in it.

A rule at place k decides the rows that it covers and that are still open there. It gains those of its own class that
the list below would get wrong, and loses those of other classes that the list below would get right. Both sets are
kept for every place, and brought up to date only as far as they are asked for.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import NO, YES, ZERO, bitsets, count_bits, kernel, record, subroutine
from rulegen.learning.rules.evidence import Evidence, count, fill_cover
from rulegen.learning.rules.order import Ranking
from rulegen.learning.trees.nodes import enlarged
from rulegen.parallel import each_slice

RULE = record(origin=np.int64, length=np.int64, label=np.int64, bound=np.float64, charge=np.float64)
_STATE = record(length=np.int64, default=np.int64, open_known=np.int64, right_known=np.int64)

# Past the end of the list, `slots` names free slots. This many are always there to try rules out in.
SPARE_SLOTS = 2

# Losses are counted in this many stretches of words, so that a hopeless candidate is given up early.
_STRETCHES = 4


class Draft(NamedTuple):
    """The rule at place k is in slot `slots[k]` of `rules`, `tests` and `covers`.

    `open[k]` holds the rows that the first k rules leave; `right[k]`, those that the last k and the default get right.
    """

    states: np.ndarray
    slots: np.ndarray
    rules: np.ndarray
    tests: np.ndarray
    covers: np.ndarray
    open: np.ndarray
    right: np.ndarray

    @property
    def listed(self) -> np.ndarray:
        return self.slots[: self.states[0]["length"]]


class Terms(NamedTuple):
    """What a rule must do for its place. Prices are in the units of the evidence's costs.

    An exception is a rule that gives the default's label, to shield rows from the rules below it.
    """

    condition_price: float
    rule_price: float
    min_support: float
    min_precision: float
    exception_price: float


def new_draft(evidence: Evidence, width: int, default: int) -> Draft:
    room, words = 64, len(evidence.present)
    sets = [bitsets(room, words) for _ in range(3)]
    draft = Draft(np.zeros(1, _STATE), np.arange(room), np.zeros(room, RULE), np.zeros((room, width), np.int32), *sets)
    draft.open[0] = evidence.present
    set_default(evidence, draft, default)
    return draft


def with_more_room(draft: Draft) -> Draft:
    room, words = draft.covers.shape
    sets = [bitsets(2 * room, words) for _ in range(3)]
    for larger, old in zip(sets, (draft.covers, draft.open, draft.right), strict=True):
        larger[:room] = old
    slots = np.append(draft.slots, room + np.arange(room))
    return Draft(draft.states, slots, enlarged(draft.rules), enlarged(draft.tests), *sets)


def set_default(evidence: Evidence, draft: Draft, default: int) -> None:
    own = slice(*evidence.starts[default : default + 2])
    draft.right[0] = 0
    draft.right[0, own] = evidence.present[own]
    draft.states[0]["default"], draft.states[0]["right_known"] = default, 0


def costs_by_class(evidence: Evidence, rows: np.ndarray) -> np.ndarray:
    running = np.append(0, np.cumsum(np.bitwise_count(rows) * evidence.costs))
    return np.diff(running[evidence.starts])


@kernel
def context(evidence: Evidence, draft: Draft, place: int) -> None:
    """Bring up to date the rows that are open at a place, and those that the list from there on gets right."""
    state = draft.states[0]
    while state.open_known < place:
        _subtract(
            draft.open[state.open_known], draft.covers[draft.slots[state.open_known]], draft.open[state.open_known + 1]
        )
        state.open_known += 1
    while state.right_known < state.length - place:
        slot = draft.slots[state.length - 1 - state.right_known]
        right, cover, label = draft.right[state.right_known + 1], draft.covers[slot], draft.rules[slot].label
        _subtract(draft.right[state.right_known], cover, right)
        for word in range(evidence.starts[label], evidence.starts[label + 1]):
            right[np.uint64(word)] |= cover[np.uint64(word)]
        state.right_known += 1


@subroutine
def _subtract(rows: np.ndarray, removed: np.ndarray, left: np.ndarray) -> None:
    for word in range(len(left)):
        left[word] = rows[word] & ~removed[word]


@subroutine
def changed(evidence: Evidence, draft: Draft, cover: np.ndarray, place: int, start: int, end: int, own: bool) -> int:
    """Return the costs, in these words, of the rows that a rule would put right (its `own` class) or wrong."""
    rows, costs = cover[start:end], evidence.costs[start:end]
    still_open, right = draft.open[place, start:end], draft.right[draft.states[0].length - place, start:end]
    flip = ~np.uint64(0) if own else np.uint64(0)
    total = 0
    for word in range(len(rows)):
        total += count_bits(rows[word] & still_open[word] & (right[word] ^ flip)) * costs[word]
    return total


@subroutine
def profit(evidence: Evidence, draft: Draft, slot: int, place: int, terms: Terms) -> float:
    """Return what the rule in a free slot would gain at a place, less its price; -inf if it breaks a limit."""
    context(evidence, draft, place)
    rule, cover = draft.rules[slot], draft.covers[slot]
    edges = (ZERO, evidence.starts[rule.label], evidence.starts[rule.label + 1], len(cover))
    gain = 0
    for part in range(3):
        costs = changed(evidence, draft, cover, place, edges[part], edges[part + 1], part == 1)
        gain += costs if part == 1 else -costs
    earned = gain - terms.rule_price - terms.condition_price * rule.charge
    if rule.label == draft.states[0].default:
        earned -= terms.exception_price
    if earned > 0:
        if count(cover, draft.open[place], evidence.free_rows, evidence.starts, rule.label)[1] < terms.min_support:
            return -np.inf
        for among_open in range(2 if terms.min_precision else 0):
            rows = draft.open[place] if among_open else cover
            weights = evidence.free_weights if among_open else evidence.weights
            correct, covered = count(cover, rows, weights, evidence.starts, rule.label)
            if correct < terms.min_precision * covered:
                return -np.inf
    return earned


@subroutine
def place_for(draft: Draft, bound: float, near: int) -> int:
    """Return the place nearest to `near` that keeps the list sorted."""
    while near > 0 and draft.rules[draft.slots[near - 1]].bound < bound:
        near -= 1
    while near < draft.states[0].length and draft.rules[draft.slots[near]].bound > bound:
        near += 1
    return near


@subroutine
def insert(draft: Draft, place: int) -> None:
    """Put the rule in the first free slot into the list."""
    state, slots = draft.states[0], draft.slots
    for index in range(state.length, place, -1):
        slots[index], slots[index - 1] = slots[index - 1], slots[index]
    _forget_beyond(draft, place)
    state.length += 1


@kernel
def remove(draft: Draft, place: int) -> None:
    """Take a rule out of the list. Its slot becomes the first free one."""
    state, slots = draft.states[0], draft.slots
    state.length -= 1
    for index in range(place, state.length):
        slots[index], slots[index + 1] = slots[index + 1], slots[index]
    _forget_beyond(draft, place)


@subroutine
def _forget_beyond(draft: Draft, place: int) -> None:
    state = draft.states[0]
    state.open_known = min(state.open_known, place)
    state.right_known = min(state.right_known, state.length - place)


def offer(
    evidence: Evidence, draft: Draft, meets: np.ndarray, ranking: Ranking, charges: np.ndarray, terms: Terms
) -> Draft:
    """Threads screen the candidates against the list as it stands; the few that pay are then tried one by one."""
    is_exception = ranking.rules.labels == draft.states[0]["default"]
    prices = terms.rule_price + terms.condition_price * charges + terms.exception_price * is_exception
    hopeful, words = np.flatnonzero(ranking.savings > prices), len(evidence.present)
    pays = np.zeros(len(prices), bool)
    context(evidence, draft, 0)
    context(evidence, draft, len(draft.listed))

    def screen(part: slice) -> None:
        _screen(evidence, draft, meets, ranking, hopeful[part], prices, bitsets(1, words)[0], pays)

    each_slice(None, screen, len(hopeful), 4 * words)
    waiting = np.flatnonzero(pays)
    while len(waiting := waiting[_add(evidence, draft, meets, ranking, charges, waiting, terms) :]):
        draft = with_more_room(draft)
    return draft


@kernel
def _screen(
    evidence: Evidence,
    draft: Draft,
    meets: np.ndarray,
    ranking: Ranking,
    candidates: np.ndarray,
    prices: np.ndarray,
    cover: np.ndarray,
    pays: np.ndarray,
) -> None:
    rules, place, words = ranking.rules, ZERO, len(cover)
    stretch = words // _STRETCHES + 16
    for index in range(len(candidates)):
        candidate = candidates[index]
        tests, label = rules.tests[candidate, : rules.sizes[candidate]], rules.labels[candidate]
        place = place_for(draft, ranking.bounds[candidate], place)
        # All gains lie in the rule's own class, so that comes first; the other words, round the end, can only lose.
        own_start, end = evidence.starts[label], evidence.starts[label + 1]
        start, earned, is_own, left = own_start, -prices[candidate], YES, words
        while left and (is_own or earned > 0):
            fill_cover(evidence.present, meets, tests, start, end, cover)
            costs = changed(evidence, draft, cover, place, start, end, is_own)
            earned += costs if is_own else -costs
            left -= end - start
            start, is_own = end % words, NO
            end = min(start + min(stretch, left), words)
        pays[candidate] = earned > 0


@kernel
def _add(
    evidence: Evidence,
    draft: Draft,
    meets: np.ndarray,
    ranking: Ranking,
    charges: np.ndarray,
    candidates: np.ndarray,
    terms: Terms,
) -> int:
    """Insert each candidate that still pays. Return how many were tried before the draft ran out of room."""
    state, rules, place = draft.states[0], ranking.rules, ZERO
    for index in range(len(candidates)):
        if state.length + SPARE_SLOTS >= len(draft.slots):
            return index
        candidate, slot = candidates[index], draft.slots[state.length]
        rule, cover = draft.rules[slot], draft.covers[slot]
        rule.origin, rule.length, rule.label = candidate, rules.sizes[candidate], rules.labels[candidate]
        rule.bound, rule.charge = ranking.bounds[candidate], charges[candidate]
        for test in range(rule.length):
            draft.tests[slot, test] = rules.tests[candidate, test]
        fill_cover(evidence.present, meets, draft.tests[slot, : rule.length], ZERO, len(cover), cover)
        place = place_for(draft, rule.bound, place)
        if profit(evidence, draft, slot, place, terms) > 0:
            insert(draft, place)
    return len(candidates)
