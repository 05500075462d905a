"""Of all the ordered candidates, keep those that earn their place.

The price of a condition starts high and falls. At each price, candidates that pay are added and the list is tuned, so
broad rules come first and details later. A broad early rule can block a better pair, so a second descent starts afresh
near the final price, where exact rules come first. Of all the lists on the way, the one of least loss wins.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learning.rules.evidence import UNIT, Evidence
from rulegen.learning.rules.extract import NO_SET, TEST, CodedRules, Tests
from rulegen.learning.rules.order import Ranking
from rulegen.learning.sample import Sample
from rulegen.learning.selection.draft import (
    Terms,
    context,
    costs_by_class,
    new_draft,
    offer,
    remove,
    set_default,
)
from rulegen.learning.selection.tune import TestPool, tune
from rulegen.options import Estimate
from rulegen.parallel import report

# Entries of the tests' table that are set aside for the tests that tuning makes.
SPARE_TESTS = 4096

# A rule costs half a condition beyond its own conditions.
_RULE_SHARE = 0.5
_PRICE_STEP = 1.5
_SECOND_DESCENT = (2.0, 1.3, 1.0)
# Of the weakest rule's profit. Less than all, since a newcomer gains more once it is tuned and has replaced another.
_RENT_SHARE = 0.05

# At a simplicity of 1.
_SLOPE, _LEAST_PRICE = 0.6, 0.14
# The target and the default read like two conditions, so the first real ones cost no more than their share.
_OVERHEAD = 2


@dataclass(frozen=True)
class Tradeoff:
    """A list's loss is sqrt(errors) + slope * sqrt(conditions).

    That is the shape of the bound on a learner's error on new rows: each condition is a chance to fit noise, and the
    more errors there are, the more noise there is to fit. Prices below `least_price` are not tried.
    """

    slope: float
    least_price: float
    unavoidable: float = 0.0  # Stakes that no list can win.

    def loss(self, errors: float, conditions: int) -> float:
        return math.sqrt(max(errors - self.unavoidable, 0)) + self.slope * math.sqrt(conditions + _OVERHEAD)

    def fair_price(self, errors: float, conditions: int) -> float:
        """Return the errors that one more condition must save to leave the loss as it is."""
        return self.slope * math.sqrt(max(errors - self.unavoidable, 0) / (conditions + _OVERHEAD))


class Limits(NamedTuple):
    max_rules: int | None
    min_support: float
    min_precision: float
    default: int | None  # Set when the default is not the learner's to choose.


class Selection(NamedTuple):
    """`origins` gives each rule's place among the candidates."""

    tests: Tests
    rules: CodedRules
    origins: np.ndarray
    default: int


class _Best(NamedTuple):
    loss: float
    size: int
    errors: float
    selection: Selection


class Selector:
    def __init__(
        self,
        evidence: Evidence,
        codes: np.ndarray,
        sizes: np.ndarray,
        tests: Tests,
        meets: np.ndarray,
        ranking: Ranking,
        estimate: Estimate,
        limits: Limits,
    ) -> None:
        self._evidence, self._ranking, self._estimate, self._limits = evidence, ranking, estimate, limits
        self._class_costs = costs_by_class(evidence, evidence.present)
        self._spare = np.arange(len(tests.records), len(meets))
        self._pool = _new_pool(codes, sizes, tests, meets)

    def select(self, tradeoff: Tradeoff, *, edit: bool) -> Selection:
        errors = self._restart()
        best = _Best(tradeoff.loss(errors, 0), 0, errors, self._selection())
        top_price = max(errors / len(self._class_costs) / 2, tradeoff.least_price * 4)
        steps = math.ceil(math.log(top_price / tradeoff.least_price, _PRICE_STEP))
        prices = tradeoff.least_price * _PRICE_STEP ** np.arange(steps, -1, -1.0)
        best = self._descend(prices, tradeoff, edit, best)
        self._restart()
        fair_price = max(tradeoff.fair_price(best.errors, best.size), tradeoff.least_price)
        return self._descend(fair_price * np.array(_SECOND_DESCENT), tradeoff, edit, best).selection

    def _restart(self) -> float:
        """Begin with a list of no rules, and return its errors."""
        default = int(self._class_costs.argmax()) if self._limits.default is None else self._limits.default
        self._draft = new_draft(self._evidence, self._ranking.rules.tests.shape[1], default)
        return self._settle()

    def _descend(self, prices: np.ndarray, tradeoff: Tradeoff, edit: bool, best: _Best) -> _Best:
        rent = 0.0
        for number, price in enumerate(prices):
            report("Selecting rules", number / len(prices))
            limits = self._limits
            terms = Terms(price * UNIT, _RULE_SHARE * price * UNIT, limits.min_support, limits.min_precision)
            entry = terms._replace(rule_price=terms.rule_price + rent)
            self._draft = offer(self._evidence, self._draft, self._pool.meets, self._ranking, entry)
            rent = self._tune(terms, edit)
            errors, size = self._settle(), int(self._draft.rules["length"][self._draft.listed].sum())
            if (loss := tradeoff.loss(errors, size)) < best.loss:
                best = _Best(loss, size, errors, self._selection())
            # Well past the best list, and at prices far too low to bring a better one.
            if size > 2 * best.size + 50 and price < tradeoff.fair_price(errors, size) / 2:
                break
        return best

    def _tune(self, terms: Terms, edit: bool) -> float:
        """Tune the list and cut it to its limit. If it is full, return the profit that a newcomer must promise."""
        draft, profits = self._draft, np.zeros(len(self._draft.slots))
        while True:
            self._collect_free_tests()
            tune(self._evidence, draft, self._pool, terms, self._estimate, edit, profits)
            excess = -1 if self._limits.max_rules is None else len(draft.listed) - self._limits.max_rules
            if excess <= 0:
                return _RENT_SHARE * float(min(profits[draft.listed], default=math.inf)) if excess == 0 else 0.0
            # Rules stand in for each other, so only a few of the least profitable go before the rest are weighed anew.
            for place in np.sort(np.argsort(profits[draft.listed], kind="stable")[: 1 + excess // 3])[::-1]:
                remove(draft, place)
            self._settle()

    def _collect_free_tests(self) -> None:
        draft = self._draft
        in_use = np.zeros(len(self._pool.meets), bool)
        tests = draft.tests[draft.listed]
        in_use[tests[np.arange(tests.shape[1]) < draft.rules["length"][draft.listed, None]]] = True
        free = self._spare[~in_use[self._spare]][::-1]
        self._pool.free[0], self._pool.free[1 : 1 + len(free)] = len(free), free

    def _settle(self) -> float:
        """Give the default to the class that costs most among the rows that no rule decides; return the errors."""
        evidence, draft, length = self._evidence, self._draft, len(self._draft.listed)
        if self._limits.default is None:
            context(evidence, draft, length)
            left = costs_by_class(evidence, draft.open[length])
            if left.max() > left[draft.states[0]["default"]]:
                set_default(evidence, draft, int(left.argmax()))
        context(evidence, draft, 0)
        return (self._class_costs.sum() - costs_by_class(evidence, draft.right[length]).sum()) / UNIT

    def _selection(self) -> Selection:
        draft, chosen = self._draft, self._draft.rules[self._draft.listed]
        tests = Tests(*(array.copy() for array in self._pool.tests))
        rules = CodedRules(draft.tests[draft.listed], chosen["length"], chosen["label"])
        return Selection(tests, rules, chosen["origin"], int(draft.states[0]["default"]))


def _new_pool(codes: np.ndarray, sizes: np.ndarray, tests: Tests, meets: np.ndarray) -> TestPool:
    spare = len(meets) - len(tests.records)
    set_words = (int(sizes[tests.records["column"][tests.records["set"] != NO_SET]].max(initial=0)) >> 6) + 1
    roomy = Tests(
        np.append(tests.records, np.zeros(spare, TEST)), np.append(tests.sets, np.zeros(spare * set_words, np.uint64))
    )
    set_starts = len(tests.sets) + set_words * (np.arange(len(meets)) - len(tests.records))
    free, gains = np.zeros(spare + 1, np.int64), np.zeros(sizes.max(initial=0) + 1, np.int64)
    return TestPool(codes, sizes, roomy, meets, set_starts, free, gains)


def tradeoff_for(sample: Sample, unavoidable: float) -> Tradeoff:
    simplicity, rows = sample.problem.options.simplicity, sample.learning
    # Where a few rows weigh much, chance moves the errors in larger steps.
    design_effect = sample.problem.goal.design_effect
    # Among many classes, a right answer is less often luck.
    costs = np.bincount(sample.labels[rows], np.broadcast_to(sample.costs(rows), len(rows)))
    shares = costs[costs > 0] / costs.sum()
    bits = max(1.0, -float(shares @ np.log2(shares)))
    least_price = _LEAST_PRICE * design_effect * min(max(simplicity, 0.2), 2)
    return Tradeoff(_SLOPE * simplicity * design_effect / math.sqrt(bits), least_price, unavoidable)


def limits_of(sample: Sample) -> Limits:
    problem, most = sample.problem, sample.problem.options.max_rules
    return Limits(
        max_rules=most if most is None or problem.kept is None else most - len(problem.kept.rules),
        min_support=max(1.0, (problem.options.min_support or 0) * sample.share),
        min_precision=float(problem.goal.min_precision),
        default=problem.default,
    )
