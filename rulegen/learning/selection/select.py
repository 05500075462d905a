"""Of all the ordered candidates, keep those that earn their place.

The price of a condition starts high and falls. At each price, candidates that pay are added and the list is tuned, so
broad rules come first and details later. A broad early rule can block a better pair, so a second descent starts afresh
near the final price, where exact rules come first. Of all the lists on the way, the one of least loss wins.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulegen.learning.rules.evidence import UNIT, Evidence
from rulegen.learning.rules.extract import NO_SET, TEST, CodedRules, Tests
from rulegen.learning.rules.order import Ranking
from rulegen.learning.sample import Sample
from rulegen.learning.selection.charges import Charges, charges_of_rules
from rulegen.learning.selection.draft import (
    Terms,
    context,
    costs_by_class,
    new_draft,
    offer,
    remove,
    set_default,
)
from rulegen.learning.selection.tradeoff import Tradeoff
from rulegen.learning.selection.tune import TestPool, tune
from rulegen.options import Estimate
from rulegen.parallel import report

# Entries of the tests' table that are set aside for the tests that tuning makes.
SPARE_TESTS = 4096

# A rule costs half a condition beyond its own conditions.
_RULE_SHARE = 0.5
# A rule with the default's label matters only through the rules below it, which makes a list hard to read and fickle.
_EXCEPTION_SHARE = 4.0
_SCARCITY = 0.5
_PRICE_STEP = 1.5
_SECOND_DESCENT = np.array([2.0, 1.3, 1.0])
# Of the weakest rule's profit. Less than all, since a newcomer gains more once it is tuned and has replaced another.
_RENT_SHARE = 0.05


class Limits(NamedTuple):
    max_rules: float
    max_conditions: float  # In all the rules together.
    min_support: float
    min_precision: float
    default: int | None  # Set when the default is not the learner's to choose.


class Selection(NamedTuple):
    """`origins` gives each rule's place among the candidates."""

    tests: Tests
    rules: CodedRules
    origins: np.ndarray
    default: int


class _Choice(NamedTuple):
    size: float
    errors: float
    selection: Selection


class Selector:
    def __init__(
        self,
        evidence: Evidence,
        codes: np.ndarray,
        charges: Charges,
        tests: Tests,
        meets: np.ndarray,
        ranking: Ranking,
        estimate: Estimate,
        limits: Limits,
    ) -> None:
        self._evidence, self._ranking, self._estimate, self._limits = evidence, ranking, estimate, limits
        self._class_costs = costs_by_class(evidence, evidence.present)
        self._spare = np.arange(len(tests.records), len(meets))
        # Tuning counts the uses of each cut, and another selection may follow on the same charges.
        self._pool = _new_pool(codes, charges._replace(uses=charges.uses.copy()), tests, meets)
        self._charges = charges_of_rules(charges, tests, ranking.rules)
        self._undiscounted: dict[Tradeoff, _Choice] = {}

    def select(self, tradeoff: Tradeoff, *, edit: bool) -> Selection:
        """Every discount starts from the list that has none, which is found only once."""
        usual = replace(tradeoff, discount=1.0)
        if usual not in self._undiscounted:
            self._rent = 0.0  # What a newcomer must promise once the list is full. The second descent inherits it.
            self._restart()
            best = self._as_it_stands()
            top_price = max(best.errors / len(self._class_costs) / 2, usual.least_price * 4)
            best = self._descend(_prices(top_price, usual.least_price), usual, edit, best)
            prices = usual.fair_price(best.errors, best.size) * _SECOND_DESCENT
            self._undiscounted[usual] = self._descend(prices, usual, edit, best)
        best = self._undiscounted[usual]
        if tradeoff.discount < 1:
            self._rent = 0.0
            cheaper = tradeoff.discounted(best.errors, best.size)
            prices = _prices(4 * usual.fair_price(best.errors, best.size), cheaper.fair_price(0, 0))
            best = self._descend(prices, cheaper, edit, best)
        return best.selection

    def _restart(self) -> None:
        """Begin with a list of no rules."""
        default = int(self._class_costs.argmax()) if self._limits.default is None else self._limits.default
        self._draft = new_draft(self._evidence, self._ranking.rules.tests.shape[1], default)

    def _descend(self, prices: np.ndarray, tradeoff: Tradeoff, edit: bool, best: _Choice) -> _Choice:
        def loss(choice: _Choice) -> float:
            return tradeoff.loss(choice.errors, choice.size)

        self._restart()
        for number, price in enumerate(prices):
            report("Selecting rules", number / len(prices))
            terms = self._terms(price)
            self._offer(terms._replace(rule_price=terms.rule_price + self._rent), math.inf)
            self._rent, room = self._tune(terms, edit)
            best = min(best, latest := self._as_it_stands(), key=loss)
            if room:  # Cutting the list to its budget has left some, which a shorter rule may use.
                self._offer(terms, room)
                self._tune(terms, edit)
                best = min(best, self._as_it_stands(), key=loss)
            # Full or well past the best list, and at prices far too low to bring a better one.
            if (self._rent or latest.size > 1.5 * best.size + 3) and price < tradeoff.fair_price(
                latest.errors, latest.size
            ) / 2:
                break
        return best

    def _offer(self, terms: Terms, longest: float) -> None:
        charges = np.where(self._ranking.rules.sizes > longest, np.inf, self._charges)
        self._draft = offer(self._evidence, self._draft, self._pool.meets, self._ranking, charges, terms)

    def _terms(self, price: float) -> Terms:
        limits, price = self._limits, price * UNIT
        return Terms(price, _RULE_SHARE * price, limits.min_support, limits.min_precision, _EXCEPTION_SHARE * price)

    def _tune(self, terms: Terms, edit: bool) -> tuple[float, float]:
        """Tune the list and cut it to its limits.

        Return the profit that a newcomer must promise if the list is full, and the conditions to spare after a cut.
        """
        was_cut = False
        draft, limits, profits = self._draft, self._limits, np.zeros(len(self._draft.slots))
        while True:
            self._collect_free_tests()
            tune(self._evidence, draft, self._pool, terms, self._estimate, edit, profits)
            lengths, worth = draft.rules["length"][draft.listed], profits[draft.listed]
            extra_rules, extra_conditions = len(lengths) - limits.max_rules, lengths.sum() - limits.max_conditions
            if max(extra_rules, extra_conditions) <= 0:
                is_full = max(extra_rules, extra_conditions) == 0
                rent = _RENT_SHARE * float(min(worth, default=math.inf)) if is_full else 0.0
                return rent, -extra_conditions if was_cut else 0
            if extra_conditions > 0:
                # Conditions are scarce, so each has the further price of the weakest rule's. A rule may shed some.
                worth, was_cut = worth / lengths, True
                terms = terms._replace(condition_price=terms.condition_price + _SCARCITY * worth.min())
            # Rules stand in for each other, so only a few of the least profitable go before the rest are weighed anew.
            going = 1 + int(max(extra_rules, extra_conditions / lengths.mean()) // 3)
            for place in np.sort(np.argsort(worth, kind="stable")[:going])[::-1]:
                remove(draft, place)
            self._settle()

    def _collect_free_tests(self) -> None:
        draft = self._draft
        if self._pool.free[0] > 3 * len(draft.listed) * draft.tests.shape[1]:  # More than tuning could use.
            return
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

    def _as_it_stands(self) -> _Choice:
        errors, draft = self._settle(), self._draft
        chosen, default = draft.rules[draft.listed], int(draft.states[0]["default"])
        # Records are copied much faster as plain numbers.
        tests = Tests(self._pool.tests.records.view(np.int32).copy().view(TEST), self._pool.tests.sets.copy())
        rules = CodedRules(draft.tests[draft.listed], chosen["length"], chosen["label"])
        size = chosen["charge"].sum() + _EXCEPTION_SHARE * np.sum(chosen["label"] == default)
        return _Choice(size, errors, Selection(tests, rules, chosen["origin"], default))


def _prices(top: float, last: float) -> np.ndarray:
    return last * _PRICE_STEP ** np.arange(math.ceil(math.log(top / last, _PRICE_STEP)), -1, -1.0)


def _new_pool(codes: np.ndarray, charges: Charges, tests: Tests, meets: np.ndarray) -> TestPool:
    spare, sizes = len(meets) - len(tests.records), charges.columns["codes"]
    set_words = (int(sizes[tests.records["column"][tests.records["set"] != NO_SET]].max(initial=0)) >> 6) + 1
    roomy = Tests(
        np.append(tests.records, np.zeros(spare, TEST)), np.append(tests.sets, np.zeros(spare * set_words, np.uint64))
    )
    set_starts = len(tests.sets) + set_words * (np.arange(len(meets)) - len(tests.records))
    free, gains = np.zeros(spare + 1, np.int64), np.zeros(sizes.max(initial=0) + 1, np.int64)
    return TestPool(codes, charges, roomy, meets, set_starts, free, gains)


def limits_of(sample: Sample) -> Limits:
    problem, options, kept = sample.problem, sample.problem.options, sample.problem.kept
    rules, conditions = (
        math.inf if most is None else most for most in (options.max_rules, options.max_total_conditions)
    )
    default = problem.default
    if default is None and sample.classes == 2 and options.method == "compact":
        # The rules describe the lesser class. Left free, the two sides would trade places from one sample to the next.
        default = int(sample.class_costs.argmax())
    return Limits(
        max_rules=rules - (len(kept.rules) if kept else 0),
        max_conditions=conditions - (kept.condition_count if kept else 0),
        min_support=max(1.0, (options.min_support or 0) * sample.share),
        min_precision=float(problem.goal.min_precision),
        default=default,
    )
