"""Selection for risk work: rules are chosen by the groups of rows that they decide, and not by errors.

A ranking wants groups of unlike rates, which is a low log-loss. A budget wants the richest rows that fit in it.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rulegen.learning.kernels import ZERO, bitsets, kernel
from rulegen.learning.rules.directions import leanings
from rulegen.learning.rules.evidence import UNIT, Evidence, fill_cover, weigh_both
from rulegen.learning.rules.extract import CodedRules, Tests
from rulegen.learning.rules.order import Ranking, order
from rulegen.learning.rules.prune import neighbours
from rulegen.learning.sample import Sample
from rulegen.learning.selection.charges import Charges, charges_of_rules
from rulegen.learning.selection.select import limits_of
from rulegen.parallel import each_slice, report
from rulegen.scoring.matching import first_matches
from rulegen.settings import bands_in

# The nats that a condition must add to the log-likelihood: so many, so many a root of the entropy, and so many a row.
_PRICE, _PRICE_BY_ROOT, _PRICE_A_ROW = 0.3, 0.024, 0.00014
_RULE_SHARE = 0.25
_PRIOR_ROWS = 4
# After a look at all candidates, the next few rules come from those that gained most.
_SHORTLIST, _STEPS_A_REVIEW = 200, 3
# In nats, what a hit beyond chance is worth for each band that its group is above the last.
_A_HIT_IN_A_BAND = 0.3
# A budget takes the rule with the highest rate, less this many standard errors for each root of its charge.
_CAUTION = 2.0
_FULL = 0.97


class GroupSelector:
    """`chosen` lists candidates in their order. Counts have the other classes first and the focus second."""

    def __init__(
        self, sample: Sample, evidence: Evidence, meets: np.ndarray, tests: Tests, charges: Charges, ranking: Ranking
    ) -> None:
        self._sample, self._evidence, self._meets, self._limits = sample, evidence, meets, limits_of(sample)
        self._tests, self._test_charges, self.chosen = tests, charges, list[int]()
        self._scales = 1 / (UNIT * sample.problem.goal.class_weights.clip(1e-12))
        self._choose_among(ranking)

    def select(self) -> tuple[CodedRules, CodedRules]:
        """Return the rules, and the candidate that each started as."""
        problem = self._sample.problem
        if problem.options.rank is None:
            self._fill(problem.rows_to_flag * self._sample.share * (1 - problem.held.mean()))
            return self._rules, self._rules
        bands = [share for _, share in bands_in(problem.options.bands)]
        self._rank(bands)
        if not self.chosen:
            return self._rules, self._rules
        first = self._rules
        near, sources = neighbours(first, self._tests)
        self._choose_among(order(self._evidence, self._meets, near.distinct(), problem.options.rule_estimate))
        self.chosen = np.flatnonzero(np.isin(self._ranking.rules.digests(), first.digests())).tolist()
        self._rank(bands)
        source_of = dict(zip(near.digests().tolist(), sources.tolist(), strict=True))
        return self._rules, first.take(np.array([source_of[each] for each in self._rules.digests().tolist()], np.intp))

    @property
    def _rules(self) -> CodedRules:
        return self._ranking.rules.take(np.array(self.chosen, np.intp))

    def _choose_among(self, ranking: Ranking) -> None:
        self._ranking, self._leanings = ranking, np.sign(leanings(self._sample, self._tests, ranking.rules).sum(axis=1))
        self._charges = charges_of_rules(self._test_charges, self._tests, ranking.rules) + _RULE_SHARE

    def _rank(self, bands: Sequence[float]) -> None:
        """Add the rule that gains most until none pays. Then let each rule give way to a better one."""
        everyone, simplicity = np.arange(len(self._charges)), max(self._sample.problem.options.simplicity, 0.1)
        entropy, rows = max(-_worth(self._counts([]), ()), 0), self._counts([]).sum()
        price = simplicity * (_PRICE + _PRICE_BY_ROOT * math.sqrt(entropy) + _PRICE_A_ROW * rows) * self._unevenness
        report("Selecting rules", 0.0)
        while len(shortlist := self._add_best(everyone, bands, price)):
            for _ in range(_STEPS_A_REVIEW):
                shortlist = self._add_best(shortlist, bands, price) if len(shortlist) else shortlist
            self._drop_idle(bands, price)
        for rule in list(self.chosen):
            self.chosen.remove(rule)
            self._add_best(everyone, bands, price)

    def _add_best(self, candidates: np.ndarray, bands: Sequence[float], price: float) -> np.ndarray:
        """Add the candidate that gains most, and return the most promising ones; or none if none pays."""
        counts, taken = self._counts(self.chosen), self._taken(candidates, self._evidence.costs) * self._scales
        after = np.concatenate([counts - taken, taken.sum(axis=1, keepdims=True)], axis=1)
        gains = _worth(after, bands) - _worth(counts, bands) - price * self._charges[candidates]
        gains[~self._may_join(candidates, after[:, -1].sum(axis=1))] = -np.inf
        if self._leanings.any():
            gains[self._turns_back(candidates, after)] = -np.inf
        if gains.max() <= 0:
            return candidates[:0]
        self.chosen = sorted([*self.chosen, int(candidates[gains.argmax()])])
        return candidates[np.argsort(-gains, kind="stable")[:_SHORTLIST]]

    def _fill(self, budget: float) -> None:
        """Add the rule whose further rows are richest in the focus, while they fit in a budget of rows."""
        everyone, left, share = np.arange(len(self._charges)), budget, self._sample.problem.goal.shares[1]
        while left > (1 - _FULL) * budget:
            # Only what a rule takes from the default is new, wherever it stands.
            counts = self._taken(everyone, self._evidence.costs, last_only=True)[:, 0] * self._scales
            rows = self._taken(everyone, self._evidence.free_rows, last_only=True)[:, 0].sum(axis=1) / UNIT
            rates = (counts[:, 1] + _PRIOR_ROWS * share) / (counts.sum(axis=1) + _PRIOR_ROWS)
            doubt = _CAUTION * np.sqrt(self._charges * self._unevenness * rates * (1 - rates) / rows.clip(1))
            # With few rules left, each must take its part of the budget.
            least = left / 2 / min(self._limits.max_rules - len(self.chosen) or 1, 8)
            is_fit = (
                (least <= rows)
                & (rows <= left)
                & (rates >= self._limits.min_precision)
                & self._may_join(everyone, rows)
            )
            worth = np.where(is_fit, rates - doubt, -np.inf)
            if worth.max() <= share:
                return
            self.chosen, left = sorted([*self.chosen, int(worth.argmax())]), left - rows[worth.argmax()]

    @property
    def _unevenness(self) -> float:
        weights = self._sample.row_weights
        return 1.0 if weights is None else float(np.mean(weights**2))

    def _may_join(self, candidates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        sizes, limits = self._ranking.rules.sizes, self._limits
        has_room = sizes[candidates] <= limits.max_conditions - sizes[self.chosen].sum()
        return has_room & (rows >= limits.min_support) & (len(self.chosen) < limits.max_rules)

    def _turns_back(self, candidates: np.ndarray, after: np.ndarray) -> np.ndarray:
        """A rule that leans to the riskier side must be riskier than each group below it, and the reverse."""
        rates, groups = after[..., 1] / after.sum(axis=-1).clip(1e-12), len(self.chosen) + 1
        own_places = np.searchsorted(self.chosen, candidates) - 0.5
        places = np.column_stack([np.tile(np.arange(groups), (len(candidates), 1)), own_places])
        leanings = np.column_stack(
            [np.tile([*self._leanings[self.chosen], 0], (len(candidates), 1)), self._leanings[candidates]]
        )
        turns = np.zeros(len(candidates), bool)
        for group in range(groups + 1):
            is_wrong_way = leanings[:, [group]] * (rates[:, [group]] - rates) < 0
            turns |= (is_wrong_way & (places > places[:, [group]])).any(axis=1)
        return turns

    def _drop_idle(self, bands: Sequence[float], price: float) -> None:
        worth = _worth(self._counts(self.chosen), bands)
        for rule in list(self.chosen):
            others = [each for each in self.chosen if each != rule]
            if (without := _worth(self._counts(others), bands)) > worth - price * self._charges[rule]:
                self.chosen, worth = others, without

    def _groups(self, chosen: list[int]) -> np.ndarray:
        tests, sizes, _ = self._ranking.rules
        covers = [np.bitwise_and.reduce(self._meets[tests[rule, : sizes[rule]]]) for rule in chosen]
        return first_matches(np.array([*covers, self._evidence.present]) & self._evidence.present)

    def _counts(self, chosen: list[int]) -> np.ndarray:
        by_word, middle = np.bitwise_count(self._groups(chosen)) * self._evidence.costs, self._evidence.starts[1]
        return np.stack([by_word[:, :middle].sum(axis=1), by_word[:, middle:].sum(axis=1)], axis=1) * self._scales

    def _taken(self, candidates: np.ndarray, weights: np.ndarray, *, last_only: bool = False) -> np.ndarray:
        """Return the weight that each candidate would take from each group below its place, in each class."""
        groups = self._groups(self.chosen)[-1 if last_only else 0 :]
        places = np.searchsorted(self.chosen, candidates) * (not last_only)
        taken, rules = np.zeros((len(candidates), len(groups), 2)), self._ranking.rules.take(candidates)

        def weigh(part: slice) -> None:
            cover = bitsets(1, groups.shape[1])[0]
            _weigh_taken(
                self._evidence, weights, self._meets, rules.take(part), places[part], groups, cover, taken[part]
            )

        each_slice(None, weigh, len(candidates), groups.size)
        return taken


@kernel
def _weigh_taken(
    evidence: Evidence,
    weights: np.ndarray,
    meets: np.ndarray,
    rules: CodedRules,
    places: np.ndarray,
    groups: np.ndarray,
    cover: np.ndarray,
    taken: np.ndarray,
) -> None:
    for rule in range(len(places)):
        fill_cover(evidence.present, meets, rules.tests[rule, : rules.sizes[rule]], ZERO, len(cover), cover)
        for group in range(places[rule], len(groups)):
            for label in range(2):
                own = slice(evidence.starts[label], evidence.starts[label + 1])
                taken[rule, group, label] = weigh_both(cover[own], groups[group][own], weights[own])


def _worth(counts: np.ndarray, bands: Sequence[float]) -> Any:
    """Return the log-likelihood of groups, and what they catch in the bands. The last two axes are group and class."""
    others, hits = counts[..., 0], counts[..., 1]
    rows = others + hits
    share = hits.sum(axis=-1, keepdims=True) / rows.sum(axis=-1, keepdims=True)
    rates = ((hits + _PRIOR_ROWS * share) / (rows + _PRIOR_ROWS)).clip(1e-12, 1 - 1e-12)
    worth = hits * np.log(rates) + others * np.log1p(-rates)
    if bands:
        worth += _A_HIT_IN_A_BAND * (hits - share * rows) * (len(bands) - 1 - assign_bands(rows, rates, bands))
    return worth.sum(axis=-1)


def assign_bands(rows: np.ndarray, scores: np.ndarray, bands: Sequence[float]) -> np.ndarray:
    """Return each group's band. Riskiest first, groups fill a band until one would take it past its share."""
    riskiest = np.argsort(-scores, axis=-1, kind="stable")
    shares = np.take_along_axis(rows / rows.sum(axis=-1, keepdims=True), riskiest, axis=-1)
    in_order = np.zeros(rows.shape, np.intp)
    for band, most in enumerate(bands[:-1]):
        in_order += (in_order == band) & (np.cumsum(shares * (in_order == band), axis=-1) > most + 1e-12)
    return np.take_along_axis(in_order, np.argsort(riskiest, axis=-1), axis=-1)
