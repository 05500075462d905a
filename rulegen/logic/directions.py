"""Whether a list's risk only ever rises, or only falls, with a column: on every possible row that has a value there."""

from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import NamedTuple

from rulegen.logic.axes import MISSING, members
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.space import intersect
from rulegen.model import DecisionList, Value

DIRECTIONS = {"increasing": 1, "decreasing": -1}


class Breach(NamedTuple):
    """Some row goes from one rule to another, the wrong way, as a column rises from one value to the next.

    It is not certain if formulas may leave no such row.
    """

    column: str
    direction: str
    values: tuple[Value | None, Value | None]
    rules: tuple[int, int]
    is_certain: bool


def breaches(model: DecisionList) -> Iterator[Breach]:
    """Yield a breach of each direction that the list records and does not keep. May raise `OutOfEffortError`."""
    names = (*model.inputs_of(model.conditions), *(let.name for let in model.used_lets))
    used = {name for name in names if model.kinds[name].is_ordered or name in model.orders}
    for direction, column in model.learned:
        if direction in DIRECTIONS and column in used and model.focus is not None:
            yield from islice(_breaches_of(model, str(column), direction), 1)


def _breaches_of(model: DecisionList, column: str, direction: str) -> Iterator[Breach]:
    if column in model.searched or any(column in let.inputs for let in model.used_lets):
        raise OutOfEffortError  # Other tests would change with it.
    search, risks = RuleSearch(model, wants_rows=False), _risks(model)
    axis = search.space.axes[column]
    admitted = [box.get(column, axis.full) for box in search.boxes[: len(search.owners)]]
    in_order = axis.full & (
        sum(axis.cell(model.cleanings[column].cased(value)) for value in model.orders.get(column, ())) or ~MISSING
    )
    # Two rows that differ only in this column meet the same rules, but for their tests of it.
    search.forget(column)
    for cells in pairwise(members(in_order)):
        low, high = (sum(1 << rule for rule, mask in enumerate(admitted) if mask >> cell & 1) for cell in cells)
        for before, after in product(members(low), members(high)):
            rules = search.owners[before], search.owners[after]
            is_wrong_way = any(DIRECTIONS[direction] * (risk[rules[1]] - risk[rules[0]]) < 0 for risk in risks)
            if is_wrong_way and (low ^ high) >> min(before, after) & 1:
                above = low & ((1 << before) - 1) | high & ((1 << after) - 1)
                if (box := search.escaping(intersect(search.boxes[before], search.boxes[after]), above)) is not None:
                    is_certain = all(search.space.sample({**box, column: 1 << cell}) is not None for cell in cells)
                    yield Breach(column, direction, (axis.samples[cells[0]], axis.samples[cells[1]]), rules, is_certain)


def _risks(model: DecisionList) -> list[list[float]]:
    """Return each measure of the rules' risk: actions are listed riskiest first, and current scores count too."""
    if not model.has_actions:
        return [[label == model.focus for label in model.labels]]
    scores = [rule.score for rule in model.all_rules if rule.score is not None]
    by_outcome: list[list[float]] = [[-model.outcomes.index(label) for label in model.labels]] if model.outcomes else []
    return [*by_outcome, *[scores] * (len(scores) == len(model.labels))]
