"""The rules, as the file will have them, are counted on every row, sorted and closed with a default.

Whatever was sampled, binned or rounded on the way, the statistics, the order and the limits are exact from here on.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from rulegen.errors import OptionError
from rulegen.learning.declaring import OF_ACTIONS, as_list
from rulegen.learning.problem import Problem
from rulegen.learning.selection.groups import assign_bands
from rulegen.logic.directions import breaches
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.model import (
    Decisions,
    Rule,
)
from rulegen.model.figures import smoothing_for
from rulegen.options import Options
from rulegen.rule_list import RuleList
from rulegen.scoring.counting import Count
from rulegen.scoring.matching import first_holders, first_matches, pack
from rulegen.scoring.metrics import ratio
from rulegen.settings import bands_in

# The covers of a classic list may not fit in memory together, and are then made again whenever they are needed.
_BITS_HELD = 1 << 29


def finish(problem: Problem, rules: Sequence[Rule], default: int | None) -> tuple[RuleList, list[int]]:
    """Return the list, and the position in `rules` of each learned rule in it. A `default` of None is settled here."""
    finisher = _Finisher(problem, rules)
    return finisher.finished(sorted(range(len(rules)), key=lambda at: -problem.bound(finisher.counts[at])), default)


class _Finisher:
    """`positions` always names some of the rules, in the order of the list."""

    def __init__(self, problem: Problem, rules: Sequence[Rule]) -> None:
        kept = problem.kept.rules if problem.kept else ()
        cover = problem.cases.coverer([*kept, *rules])
        self._problem, self._rules, self._kept = problem, rules, list(map(cover, kept))
        self._cover = lru_cache(_BITS_HELD // len(problem.cases))(lambda at: cover(rules[at]))
        self._labels = [problem.goal.classes.index(rule.label) for rule in rules]
        self.counts = [problem.count(self._cover(at), rule.label) for at, rule in enumerate(rules)]

    def finished(self, positions: list[int], default: int | None) -> tuple[RuleList, list[int]]:
        problem, options = self._problem, self._problem.options
        if options.min_support or problem.goal.min_precision or options.chooses_groups:
            positions = self._within_limits(positions)
        default = self._cheapest_class(positions) if default is None else default
        if options.method == "classic":
            positions = self._able_to_fire(positions)
        elif options.rank is None:
            # Dropping a rule hands its rows down, which can spoil a lower rule's precision, and so on.
            while positions != (fewer := self._changing_decisions(positions, default)):
                positions = self._within_limits(fewer) if problem.goal.min_precision else fewer
        deciders = self._deciders(positions)
        is_selected = options.method == "compact" and not problem.goal.focus
        if is_selected and positions and deciders.max() < len(self._kept) + len(positions):
            # A last rule that takes all the remaining rows is the default in disguise.
            return self.finished(positions[:-1], self._labels[positions[-1]])
        model = as_list(problem, [self._rules[at] for at in positions], problem.goal.classes[default])
        model = _counted(problem, model, [self.counts[at] for at in positions], deciders)
        # Selection went by rates, and smoothing or more rows may have turned two scores round.
        for breach in breaches(model) if problem.kept or options.rank is not None else ():
            if (place := min(breach.rules) - len(self._kept)) < 0:
                raise OptionError(f'the kept rules go against the {breach.direction} direction of "{breach.column}".')
            return self.finished(positions[:place] + positions[place + 1 :], default)
        return model, positions

    def _deciders(self, positions: list[int]) -> np.ndarray:
        """Return the place of the rule that decides each case, in the list that begins with the kept rules."""
        return first_holders(chain(self._kept, map(self._cover, positions)), len(self._problem.cases))

    def _within_limits(self, positions: list[int]) -> list[int]:
        """Keep the rules that decide enough rows, and are precise enough both on those and on all that they cover."""
        problem = self._problem
        still_open, staying, room = pack(~problem.taken), [], problem.rows_to_flag
        least = problem.options.min_support or int(problem.options.chooses_groups)
        for at in positions:
            cover = self._cover(at)
            decided = problem.count(cover & still_open, self._rules[at].label)
            precision = min(ratio(part.correct_weight, part.weight) or 0.0 for part in (self.counts[at], decided))
            if precision >= problem.goal.min_precision and least <= decided.rows <= room:
                staying.append(at)
                room -= decided.rows
                still_open &= ~cover
        return staying

    def _cheapest_class(self, positions: list[int]) -> int:
        """Return the best answer for the rows that no rule decides. Ties go to the best answer for all rows."""
        problem, goal = self._problem, self._problem.goal
        masses = problem.cases.repeats if goal.row_weights is None else goal.row_weights
        is_left = self._deciders(positions) == len(self._kept) + len(positions)
        costs = []
        for rows in (slice(None), is_left & ~problem.held):
            by_class = np.bincount(goal.labels[rows], None if masses is None else masses[rows], len(goal.classes))
            costs.append(np.round(by_class @ goal.costs, 6))
        return int(np.lexsort(costs)[0])

    def _changing_decisions(self, positions: list[int], default: int) -> list[int]:
        """Keep the rules without which some row would get another label."""
        classes = np.arange(len(self._problem.goal.classes), dtype=np.int64)
        # Each label as a line of all ones or all zeros for each of its binary digits.
        spread = -(classes[:, None, None] >> np.arange(len(classes).bit_length())[:, None] & 1).view(np.uint64)
        covers = np.array([pack(self._problem.taken), *map(self._cover, positions)])
        below = np.repeat(spread[default], covers.shape[1], axis=1)  # Each row's label from here down.
        staying = []
        for at, cover, rows in zip(positions[::-1], covers[::-1], first_matches(covers)[::-1], strict=False):
            differences = below ^ spread[self._labels[at]]
            if (differences & rows).any():
                staying.append(at)
                below ^= differences & cover
        return staying[::-1]

    def _able_to_fire(self, positions: list[int]) -> list[int]:
        """Keep the rules that some row, seen or not, could reach."""
        first = len(self._kept)
        idle = np.flatnonzero(
            np.bincount(self._deciders(positions), minlength=first + len(positions) + 1)[first:-1] == 0
        )
        if not len(idle):
            return positions
        draft = as_list(self._problem, [self._rules[at] for at in positions], self._problem.goal.classes[0])
        search, shadowed = RuleSearch(draft, wants_rows=False), set()
        for place in idle.tolist():
            with suppress(OutOfEffortError):
                if search.reaching(first + place) is None:
                    shadowed.add(place)
        return [at for place, at in enumerate(positions) if place not in shadowed]


def _counted(problem: Problem, model: RuleList, counts: Sequence[Count], deciders: np.ndarray) -> RuleList:
    """Kept rules keep their statistics, but what they decide is counted on these rows too."""
    cases, kept = problem.cases, model.rules[: len(model.rules) - len(counts)]
    if not isinstance(problem.own_rows, slice):
        cases, deciders = cases.take(problem.own_rows), deciders[problem.own_rows]
    decided = cases.by_class(deciders, len(model.all_rules), cases.repeats)
    rows, by_groups = decided.sum(axis=1), problem.options.chooses_groups
    right = decided[
        np.arange(len(rows)), cases.actual.codes_of([problem.goal.classes[1]] if by_groups else model.labels)
    ]
    # A group's label is not its likelier class, so it says nothing of the noise.
    errors = int((np.minimum(right, rows - right) if by_groups else rows - right).sum())
    smoothing = smoothing_for(errors, cases.rows, model.condition_count, len(model.rules), decided.shape[1])
    if problem.options.rank is not None:
        model = _with_actions(model, cases.decisions(model, decided, smoothing), problem.options)
    statistics = [*[None] * len(kept), *map(problem.statistics, counts)]
    return model.counted(statistics, cases.decisions(model, decided, smoothing), smoothing)


def _with_actions(model: RuleList, decisions: Sequence[Decisions], options: Options) -> RuleList:
    """Label each group by its band or, without bands, by whether its score is above the rate of all rows."""
    rows, hits, scores = np.array([(each.decided, each.hits, each.score) for each in decisions], float).T
    labels, bands = ("high", "low"), (scores <= hits.sum() / rows.sum() + 1e-3 * (len(rows) == 1)).astype(int)
    if options.bands is not None:
        labels, shares = zip(*bands_in(options.bands), strict=True)
        bands = assign_bands(rows, scores, shares)
    learned = (*(each for each in options.record() if each[0] in OF_ACTIONS), *model.learned)
    rules = tuple(replace(rule, label=labels[band]) for rule, band in zip(model.rules, bands, strict=False))
    return replace(model, rules=rules, default=labels[bands[-1]], outcomes=labels, learned=learned)
