"""How a list's errors are weighed against its size."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulegen.learning.sample import Sample

_SLOPE, _LEAST_PRICE = 0.6, 0.14
# A larger table has more errors to show, so the same slope would buy it ever longer lists for ever smaller gains.
_USUAL_ROWS, _BY_ROWS = 1000, 0.08
_BY_BITS, _FULL_SKILL = 0.9, 0.5
# Where the trees surely do no better than guessing, what a list would find is luck, and must be far better to stay.
_NO_SKILL, _AGAINST_NOISE = (0.1, 0.15), 6
# The target and the default read like two conditions, so the first real ones cost no more than their share.
_OVERHEAD = 2


@dataclass(frozen=True)
class Tradeoff:
    """A list's loss is sqrt(errors) + slope * sqrt(size), where the size is the sum of what its conditions are charged.

    That is the shape of the bound on a learner's error on new rows: each condition is a chance to fit noise, and the
    more errors there are, the more noise there is to fit. Prices below `least_price` are not tried.

    Under a lower slope, the best list would leap from the pattern to all of the noise. So a `simplicity` below 1
    discounts the price that the usual list paid instead, and with that `price` the loss is errors + price * size.
    """

    slope: float
    least_price: float
    unavoidable: float = 0.0  # Costs that no list can save.
    discount: float = 1.0
    price: float | None = None

    def loss(self, errors: float, size: float) -> float:
        if self.price is not None:
            return errors + self.price * size
        return math.sqrt(max(errors - self.unavoidable, 0)) + self.slope * math.sqrt(size + _OVERHEAD)

    def fair_price(self, errors: float, size: float) -> float:
        """Return the errors that one more condition must save to leave the loss as it is."""
        price = self.slope * math.sqrt(max(errors - self.unavoidable, 0) / (size + _OVERHEAD))
        return max(price, self.least_price) if self.price is None else self.price

    def discounted(self, errors: float, size: float) -> Tradeoff:
        """Return the trade-off at the discount, given the best list without it."""
        price = max(self.fair_price(errors, size) * self.discount, self.least_price / 5)
        return replace(self, price=price)


def tradeoff_for(sample: Sample, unavoidable: float, skill: float) -> Tradeoff:
    simplicity, rows = sample.problem.options.simplicity, sample.learning
    # Where a few rows weigh much, chance moves the errors in larger steps.
    design_effect = sample.problem.goal.design_effect
    # Among many classes, a right answer is less often luck, unless the trees too can only guess.
    costs = sample.class_costs
    shares = costs[costs > 0] / costs.sum()
    bits = 1 + max(0.0, -float(shares @ np.log2(shares)) - 1) * min(max(skill / _FULL_SKILL, 0), 1)
    slope = _SLOPE * max(simplicity, 1) * design_effect * (len(rows) / _USUAL_ROWS) ** _BY_ROWS / bits**_BY_BITS
    if sample.problem.goal.weights is None and not sample.problem.goal.focus:
        at_most = max(skill, 0) + 1 / math.sqrt(len(rows))
        slope *= float(np.interp(at_most, _NO_SKILL, (_AGAINST_NOISE, 1)))
    least_price = _LEAST_PRICE * design_effect * min(max(simplicity, 1), 2)
    return Tradeoff(slope, least_price, unavoidable, min(simplicity, 1) ** 1.7)


def price_of_condition(errors: float, size: int, design_effect: float, simplicity: float) -> float:
    """Return about what the learner would have a condition save, in a list of this size with these errors."""
    return Tradeoff(_SLOPE * simplicity * design_effect, _LEAST_PRICE).fair_price(errors, size)
