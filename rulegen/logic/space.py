"""Which rows some conditions admit, with no data: as boxes, each a set of cells on each of some axes.

For inputs and pieces of text this is exact. A formula, or a choice too vast to multiply out, gets an axis as if it
were one more input. Then an empty box still proves that there is no row, but a box has one only if `sample` finds it.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from rulegen.logic.axes import MISSING, Axis, Numbers, axis_of, members
from rulegen.logic.pieces import SearchedText
from rulegen.logic.solving import solved
from rulegen.model import SEARCHES, AnyOf, Clause, Condition, DecisionList, Input, Kind, Row, Value
from rulegen.model.conditions import combined, tests_in
from rulegen.model.formulas import as_number

# The cells that each axis may take. One that is left out may take any.
Box = Mapping[Any, int]
_MOST_BOXES = 512
_TRIES = 60
_PLAIN_NUMBERS = (0, 1, 2, 10, 100, 1000, -1, 0.5, 1e6)


class Space:
    """Every possible row, as far as the conditions of some lists can tell rows apart.

    No row is in any of the `impossible` boxes. `entangled` holds the axes that are tied in further ways.
    """

    def __init__(self, *models: DecisionList) -> None:
        self._inputs = {declared.name: declared for model in models for declared in model.used_inputs}
        self._lets = {let.name: let for model in models for let in model.used_lets}
        tests = defaultdict(list)
        for test in dict.fromkeys(condition.plain for model in models for condition in model.conditions):
            tests[test.column].append(test)
        named = (*self._inputs.values(), *(Input(name, Kind.NUMBER) for name in self._lets))
        self.axes: dict[Any, Axis] = {declared.name: axis_of(declared, tests[declared.name]) for declared in named}
        self._texts = {
            name: SearchedText(declared, self.axes[name], searches)
            for name, declared in self._inputs.items()
            if (searches := [test for test in tests[name] if test.operator in SEARCHES])
        }
        self.axes |= {key: axis for text in self._texts.values() for key, axis in text.axes.items()}
        self.impossible: list[Box] = [box for text in self._texts.values() for box in text.impossible()]
        self.impossible += (
            {name: MISSING, let.name: self.axes[let.name].full & ~MISSING}
            for let in self._lets.values()
            for name in let.inputs
        )
        self.entangled: dict[Any, None] = {
            name: None for let in self._lets.values() for name in (let.name, *let.inputs)
        }
        self.admitted = cache(self._admitted)

    def _admitted(self, condition: Condition) -> Box:
        if condition.operator in SEARCHES:
            return self._texts[condition.column].admitted(condition.plain)
        return {condition.column: self.axes[condition.column].admitted(condition.plain)}

    def boxes(self, clauses: Iterable[Clause]) -> list[Box]:
        """Return boxes that together hold the rows that meet the clauses. None of them is empty."""
        boxes: list[Box] = [{}]
        for clause in clauses:
            options = [self.admitted(clause)] if isinstance(clause, Condition) else self._options(clause)
            if len(options) > 1 and len(boxes) * len(options) > _MOST_BOXES:
                options = [self._as_one_test(clause)]
            boxes = [both for box in boxes for option in options if not is_empty(both := intersect(box, option))]
        return [{key: cells for key, cells in box.items() if cells != self.axes[key].full} for box in boxes]

    def _options(self, choice: AnyOf) -> list[Box]:
        """Alternatives that test one and the same axis make one box."""
        others, by_axis = [], defaultdict[Any, int](int)
        for box in (box for alternative in choice.alternatives for box in self.boxes(alternative)):
            if len(box) == 1:
                by_axis[next(iter(box))] |= next(iter(box.values()))
            else:
                others.append(box)
        return [*({key: cells} for key, cells in by_axis.items()), *others]

    def _as_one_test(self, choice: Clause) -> Box:
        axis = self.axes.setdefault(choice, axis_of(Input("", Kind.BOOLEAN), ()))
        self.entangled |= dict.fromkeys([choice, *(key for test in tests_in([choice]) for key in self.admitted(test))])
        return {choice: axis.cell(True)}

    def complete_rows(self) -> Box:
        return {name: self.axes[name].full & ~MISSING for name in self._inputs}

    def box_of(self, known: Row) -> Box:
        """Return the rows that have these values, and any others in the remaining columns."""
        names = {key: key if isinstance(key, str) else key[0] for key in self.axes if not isinstance(key, AnyOf)}
        return {key: self.axes[key].cell(known[name]) for key, name in names.items() if name in known}

    def rough_sample(self, box: Box) -> dict[str, Value | None]:
        """Return a value for each input, with no regard to what is entangled. The box must not be impossible."""
        return {name: self._value(name, box) for name in self._inputs}

    def sample(self, box: Box) -> dict[str, Value | None] | None:
        """Return a row of a box, with values rather than gaps where it has the choice; or None if none is found."""
        row, chance = self.rough_sample(box), random.Random(0)
        free = [name for name in self._inputs if name in self.entangled]
        for _ in range(_TRIES):
            for let in self._lets.values():
                if not self._is_within(box, let.name, row):
                    name, wanted = chance.choice(let.inputs), self._any_value(let.name, box, chance)
                    value = None if wanted is None else solved(let, row, name, as_number(wanted))
                    row = changed if self._is_within(box, name, changed := row | {name: value}) else row
            if all(self._is_within(box, key, row) for key in (box if self.entangled else ())):
                return row
            row |= {name: self._any_value(name, box, chance) for name in free if chance.random() < 0.5}
        return None

    def _value(self, name: str, box: Box) -> Value | None:
        return self._texts[name].sample(box) if name in self._texts else self.axes[name].sample(box.get(name, -1))

    def _any_value(self, name: str, box: Box, chance: random.Random) -> Value | None:
        axis = self.axes[name]
        cells = box.get(name, axis.full) & axis.full
        values = [self._value(name, {**box, name: 1 << cell}) for cell in members(cells)]
        if type(axis) is Numbers:
            values += (number for number in _PLAIN_NUMBERS if axis.cell(number) & cells)
        return chance.choice(values)

    def _is_within(self, box: Box, key: Any, row: Row) -> bool:
        def value_of(name: str) -> Value | None:
            return self._lets[name].value(row) if name in self._lets else row[name]

        if isinstance(key, AnyOf):
            value: Value | None = combined([key], lambda test: test.holds(value_of(test.column)), all, any)
        else:
            value = value_of(key if isinstance(key, str) else key[0])
        is_moot = value is None and isinstance(key, tuple)  # A missing text meets no rule that names a piece.
        return is_moot or bool(self.axes[key].cell(value) & box.get(key, -1) & self.axes[key].full)


def intersect(first: Box, second: Box) -> Box:
    return {**first, **{column: cells & first.get(column, cells) for column, cells in second.items()}}


def is_empty(box: Box) -> bool:
    return not all(box.values())
