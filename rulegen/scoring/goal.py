"""What counts as a good list: how much each row weighs, what each mistake costs, which classes get rules."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from rulegen.errors import OptionError, TableError, did_you_mean, option
from rulegen.model import Label
from rulegen.options import Aims
from rulegen.scoring.counting import Cases
from rulegen.settings import prices_in
from rulegen.wording import listed

# With no other word on it, `focus` takes rows where its class is this many times as common as in the whole table,
# or the other classes this many times as rare.
_FOCUS_LIFT = 2.0
# A rule at the least precision must still pay for its conditions. So rules break even lower: this far along the way
# from the class's share to that limit.
_WAY_TO_THE_LIMIT = 0.6
_CLASSES_LISTED = 12


@dataclass(frozen=True)
class Goal:
    """`costs[actual, predicted]` is what one mistake costs, a unit of row weight; `weights` are those that bounds use.

    With a `focus`, there are two classes: 0 for all the others, and 1 for the focus. `classes` then names the
    commonest of the others, which is the default. `row_weights` have a mean of 1, or are None if they are all alike.
    """

    classes: tuple[Label, ...]
    labels: np.ndarray
    row_weights: np.ndarray | None
    costs: np.ndarray
    weights: np.ndarray | None
    focus: bool
    min_precision: float
    shares: np.ndarray

    @cached_property
    def class_weights(self) -> np.ndarray:
        return _mean_costs(self.costs)

    @cached_property
    def has_uneven_costs(self) -> bool:
        """Whether it matters which wrong answer a row gets."""
        return not np.allclose(self.costs, self.class_weights[:, None] * (1 - np.eye(len(self.classes))))

    @cached_property
    def design_effect(self) -> float:
        """How many rows of uneven weight tell as much as one of even weight: Kish's design effect, 1 or more.

        Among many classes, the heavy rows of one are in few of the list's decisions, so the excess is shared out.
        """
        if self.row_weights is None and not np.ptp(self.class_weights):
            return 1.0
        costs = self.class_weights[self.labels] * (1 if self.row_weights is None else self.row_weights)
        excess = np.mean(costs**2) / np.mean(costs) ** 2 - 1 if costs.any() else 0.0
        return 1 + round(float(excess), 9) / max(len(self.classes) - 1, 1)

    def expected_costs(self, chances: np.ndarray) -> np.ndarray:
        """Given each row's chance of each class, return the cost of each answer, up to a constant for the row."""
        if self.has_uneven_costs:
            return np.einsum("ra,ap->rp", chances, self.costs)
        return chances * -self.class_weights


def set_goal(cases: Cases, aims: Aims) -> Goal:
    """Return the goal on cases that all have a class."""
    classes, labels, row_weights = cases.actual.categories, cases.actual.values, _scaled_weights(cases)
    masses = cases.repeats if row_weights is None else row_weights
    shares = np.bincount(labels, masses, len(classes)) / cases.rows
    costs = cost_matrix(classes, aims.cost)
    has_focus = aims.focus is not None or aims.rank is not None
    if has_focus:
        focus = (
            find_class(aims.focus, classes, option.focus)
            if aims.rank is None
            else find_class(aims.rank, classes, option.rank)
        )
        classes, shares, costs = _against_the_rest(focus, classes, shares, costs)
        labels = (labels == focus).astype(np.int8)
    costs = _scaled_costs(costs, shares, aims)
    weights = row_weights
    if aims.focus is None and np.ptp(by_class := _mean_costs(costs)) > 1e-12:
        weights = by_class[labels] * (1 if masses is None else masses)
    return Goal(classes, labels, row_weights, costs, weights, has_focus, aims.min_precision or 0.0, shares)


def _scaled_weights(cases: Cases) -> np.ndarray | None:
    weights = cases.weights
    if weights is None:
        return None
    if not weights.any():
        raise TableError("every weight is 0, so no row counts.")
    scaled = weights / (weights.sum() / cases.rows)
    return None if math.isclose(cases.effective_rows()[0], cases.rows, rel_tol=1e-12) else scaled


def _scaled_costs(costs: np.ndarray, shares: np.ndarray, aims: Aims) -> np.ndarray:
    """Apply `balance` or `focus`, and scale so that a mistake on the average row costs 1."""
    if aims.balance or aims.rank is not None:
        costs = costs / np.where(shares > 0, shares, 1)[:, None]
    elif aims.focus is not None and not aims.cost:
        even = _break_even(shares[1], aims.min_precision)
        costs = np.array([[0, even], [1 - even, 0]])
    mean_cost = shares @ _mean_costs(costs)
    return costs / mean_cost if mean_cost > 0 else costs


def _break_even(share: float, min_precision: float | None) -> float:
    """Return the precision from which a rule for the focus pays. Below its share, a rule for all rows would."""
    if min_precision is None:
        return min(_FOCUS_LIFT * share, 1 - (1 - share) / _FOCUS_LIFT)
    return share + _WAY_TO_THE_LIMIT * max(min_precision - share, 0)


def cost_matrix(
    classes: Sequence[Label], cost: Mapping[tuple[Label, Label], float] | Iterable[str] | None
) -> np.ndarray:
    """Return the price of each mistake: 1 unless `cost` says otherwise."""
    costs = 1 - np.eye(len(classes))
    given: dict[tuple[int, int], float] = {}
    for pair, price in prices_in(cost):
        actual, predicted = mistake = _find_mistake(pair, classes)
        shown = f"{option.cost} {classes[actual]}:{classes[predicted]}"
        if actual == predicted:
            raise OptionError(f"{shown} prices a right answer, which costs nothing. Name two different classes.")
        if not (isinstance(price, Real) and 0 <= float(price) < math.inf):
            raise OptionError(f"{shown} must be a number, 0 or more; it is {price!r}.")
        if given.setdefault(mistake, float(price)) != price:
            raise OptionError(f"{shown} is given twice, with different prices.")
        costs[mistake] = price
    if given and not costs.any():
        raise OptionError(f"{option.cost} makes every mistake free, so no list is better than another.")
    return costs


def find_class(wanted: object, classes: Sequence[Label], asker: object) -> int:
    found = _matching_class(wanted, classes)
    if found is None:
        raise unknown_class(wanted, classes, asker)
    return found


def unknown_class(wanted: object, classes: Sequence[Label], asker: object) -> OptionError:
    names = [str(label) for label in classes]
    known = listed((f'"{name}"' for name in names), most=_CLASSES_LISTED)
    return OptionError(f'{asker}: there is no class "{wanted}", only {known}.{did_you_mean(str(wanted), names)}')


def _matching_class(wanted: object, classes: Sequence[Label]) -> int | None:
    """A command line gives every class as text, so spellings are compared: exactly, then loosely."""
    for spell in (str, _loosely):
        found = [index for index, label in enumerate(classes) if label == wanted or spell(label) == spell(wanted)]
        if len(found) == 1:
            return found[0]
    return None


def _loosely(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def _find_mistake(pair: object, classes: Sequence[Label]) -> tuple[int, int]:
    if isinstance(pair, str):
        # A class may itself hold a colon, so every colon is tried.
        parts = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == ":"]
        known = [names for names in parts if all(_matching_class(name, classes) is not None for name in names)]
        pair = next(iter(known or parts), pair)
    if not (isinstance(pair, tuple) and len(pair) == 2):
        raise OptionError(f'{option.cost} "{pair}": name two classes, as ACTUAL:PREDICTED=NUMBER.')
    return find_class(pair[0], classes, option.cost), find_class(pair[1], classes, option.cost)


def _mean_costs(costs: np.ndarray) -> np.ndarray:
    return costs.sum(axis=1) / (len(costs) - 1) if len(costs) > 1 else np.ones(1)


def _against_the_rest(
    focus: int, classes: tuple[Label, ...], shares: np.ndarray, costs: np.ndarray
) -> tuple[tuple[Label, ...], np.ndarray, np.ndarray]:
    others = np.where(np.arange(len(classes)) == focus, 0, shares)
    if not others.any():
        raise OptionError(f'every row is "{classes[focus]}", so there is nothing to tell it from.')
    default = int(others.argmax())
    false_alarm = others @ costs[:, focus] / others.sum()
    two_costs = np.array([[0, false_alarm], [costs[focus, default], 0]])
    return (classes[default], classes[focus]), np.array([others.sum(), shares[focus]]), two_costs
