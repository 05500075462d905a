"""Whether a list's risk only ever rises, or only falls, with a column: on every possible row that has a value there."""

from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import NamedTuple

from rulegen.logic.search import RuleSearch
from rulegen.logic.space import MISSING, intersect, members
from rulegen.model import DecisionList, Value

DIRECTIONS = {"increasing": 1, "decreasing": -1}


class Breach(NamedTuple):
    """Some row goes from one rule to another, the wrong way, as a column rises from one value to the next."""

    column: str
    direction: str
    values: tuple[Value | None, Value | None]
    rules: tuple[int, int]


def breaches(model: DecisionList) -> Iterator[Breach]:
    """Yield a breach of each direction that the list records and does not keep. May raise `OutOfEffortError`."""
    used = {declared.name for declared in model.used_inputs if declared.kind.is_ordered or declared.ordered}
    for direction, column in model.learned:
        if direction in DIRECTIONS and column in used and model.focus is not None:
            yield from islice(_breaches_of(model, str(column), direction), 1)


def _breaches_of(model: DecisionList, column: str, direction: str) -> Iterator[Breach]:
    search, risks = RuleSearch(model), _risks(model)
    axis = search.space.axes[column]
    admitted = [box.get(column, axis.full) for box in search.boxes]
    in_order = axis.full & (sum(map(axis.cell, model.orders.get(column, ()))) or ~MISSING)
    # Two rows that differ only in this column meet the same rules, but for their tests of it.
    search.forget(column)
    for cells in pairwise(members(in_order)):
        low, high = (sum(1 << rule for rule, mask in enumerate(admitted) if mask >> cell & 1) for cell in cells)
        for before, after in product(members(low), members(high)):
            is_wrong_way = any(DIRECTIONS[direction] * (risk[after] - risk[before]) < 0 for risk in risks)
            if is_wrong_way and (low ^ high) >> min(before, after) & 1:
                above = low & ((1 << before) - 1) | high & ((1 << after) - 1)
                if search.escaping(intersect(search.boxes[before], search.boxes[after]), above) is not None:
                    yield Breach(column, direction, (axis.samples[cells[0]], axis.samples[cells[1]]), (before, after))


def _risks(model: DecisionList) -> list[list[float]]:
    """Return each measure of the rules' risk: actions are listed riskiest first, and current scores count too."""
    if not model.has_actions:
        return [[label == model.focus for label in model.labels]]
    scores = [rule.score for rule in model.all_rules if rule.score is not None]
    by_outcome: list[list[float]] = [[-model.outcomes.index(label) for label in model.labels]] if model.outcomes else []
    return [*by_outcome, *[scores] * (len(scores) == len(model.labels))]
