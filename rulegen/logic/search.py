"""The search for a row that meets some rules and escapes others.

This is satisfiability, so it runs like DPLL: narrow the box as far as is forced, then split it. A set of rules is a
bit mask, which makes one step cost a few integer operations a column, however long the list.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, chain
from operator import and_, xor
from typing import Any

from rulegen.logic.axes import MISSING, members
from rulegen.logic.space import Box, Space, intersect, is_empty
from rulegen.model import DecisionList, kind_of

# The search starts with the first allowance, and gains the second for each question that it is asked.
STEPS_AT_START = 50_000
STEPS_A_QUESTION = 200
# The index takes a few bits for each rule and cell, so this keeps it below a gigabyte.
_MOST_RULES_TIMES_CELLS = 1 << 30
_MASKS_REMEMBERED = 512
_STEPS_A_SAMPLE = 50


class OutOfEffortError(Exception):
    """The question is not settled: the steps ran out, the rules are too many, or formulas leave it open."""


class RuleSearch:
    """The rules of one or more lists, as boxes that are numbered in order. Each list ends with its default.

    A rule with `or` has several boxes, and one that contradicts itself has none. To the search, each box is a rule.
    """

    def __init__(self, *models: DecisionList, wants_rows: bool = True) -> None:
        """Without `wants_rows`, a box that is found may have no real row. That there is none is a proof either way."""
        self.space, self._wants_rows = Space(*models), wants_rows
        rules = [rule for model in models for rule in model.all_rules]
        by_rule = [self.space.boxes(rule.conditions) for rule in rules]
        self.starts = [0, *accumulate(map(len, by_rule))]
        self.owners = [position for position, boxes in enumerate(by_rule) for _ in boxes]
        self.labels = [rules[owner].label for owner in self.owners]
        self.boxes = [*chain(*by_rule), *(box for box in self.space.impossible if not is_empty(box))]
        self._all = (1 << len(self.boxes)) - 1
        self._impossible = self._all >> len(self.owners) << len(self.owners)
        self._by_label: dict[object, int] = defaultdict(int)
        for rule, label in enumerate(self.labels):
            self._by_label[kind_of(label), label] |= 1 << rule
        self._steps_left = STEPS_AT_START
        self._needed = 0

    def branches(self, position: int) -> range:
        """Return the numbers of a rule's boxes, given its position among the lists' rules."""
        return range(self.starts[position], self.starts[position + 1])

    def span(self, first: int, end: int) -> int:
        """Return the set of the boxes of the rules from one position up to another."""
        return (1 << self.starts[end]) - (1 << self.starts[first])

    def reaching(self, position: int, within: Callable[[Box], Box] = dict) -> Box | None:
        """Return rows that a rule decides, or None if it can decide none. `within` may change each of its boxes."""
        found = (
            self.escaping(within(self.boxes[branch]), self.span(0, position)) for branch in self.branches(position)
        )
        return next((box for box in found if box is not None), None)

    def refutes(self, box: Box) -> bool:
        """Say whether it is proven that a box has no row."""
        with suppress(OutOfEffortError):
            return is_empty(box) or (bool(self._impossible) and self.escaping(box, 0) is None)
        return False

    def misses(self, box: Box, position: int) -> bool:
        """Say whether it is plain, without a search, that no rule above a position has a row of the box."""
        with suppress(OutOfEffortError):
            return not self._touching(box) & (self.span(0, position) | self._impossible)
        return False

    def clashes(self, count: int) -> Iterator[tuple[int, int]]:
        """Yield the pairs among the first rules that may share a row, and give it different labels."""
        for branch in range(self.starts[count]):
            label = self.labels[branch]
            rivals = self._touching(self.boxes[branch]) & ((1 << branch) - 1) & ~self._by_label[kind_of(label), label]
            for rival in members(rivals):
                if not self.refutes(intersect(self.boxes[rival], self.boxes[branch])):
                    yield self.owners[rival], self.owners[branch]

    def forget(self, column: str) -> None:
        """Drop every test of a column, before any question is asked."""
        self.boxes = [{name: cells for name, cells in box.items() if name != column} for box in self.boxes]

    def escaping(self, box: Box, avoided: int) -> Box | None:
        """Return a part of the box that meets none of the avoided rules, or None if they cover it."""
        self._steps_left += STEPS_A_QUESTION
        return self._search(box, avoided)

    def blockers(self, position: int) -> list[int]:
        """Return the positions of earlier rules that together take all of a rule's rows, or none if they do not."""
        self._needed = 0
        if self.reaching(position) is not None:
            return []
        return sorted({self.owners[branch] for branch in members(self._needed & ~self._impossible)})

    def decided_otherwise(self, rule: int, avoided: int, listed: int, within: Box) -> Box | None:
        """Return rows that meet `rule` and escape `avoided`, to which the `listed` rules give another label."""
        self._steps_left += STEPS_A_QUESTION
        box = intersect(self.boxes[rule], within)
        if is_empty(box):
            return None
        touching, holding = self._touching(box), self._holding(box)
        alike = listed & self._by_label[kind_of(self.labels[rule]), self.labels[rule]]
        first_holding = holding & listed & -(holding & listed)
        rivals = touching & listed & ~alike & ~avoided & (2 * first_holding - 1)
        for rival in members(rivals):
            found = self._search(intersect(box, self.boxes[rival]), avoided | (alike & ((1 << rival) - 1)))
            if found is not None:
                return found
        return None

    def _touching(self, box: Box) -> int:
        """Return the rules that share a row with the box."""
        return reduce(and_, (self._columns[name].relate(cells)[0] for name, cells in box.items()), self._all)

    def _holding(self, box: Box) -> int:
        """Return the rules that hold all of the box."""
        return reduce(and_, (column.relate(box.get(name))[1] for name, column in self._columns.items()), self._all)

    def _search(self, start: Box, avoided: int) -> Box | None:
        waiting, is_settled = [] if is_empty(start) else [(dict(start), avoided | self._impossible)], True
        while waiting:
            if self._steps_left <= 0:
                raise OutOfEffortError
            self._steps_left -= 1
            box, threats = waiting.pop()
            threats = self._leave_blank(box, threats & self._touching(box))
            if threats:
                waiting += ((part, threats) for part in self._split(box, threats))
            elif not (self._wants_rows and self.space.entangled) or self.space.sample(box) is not None:
                return box
            else:
                self._steps_left, is_settled = self._steps_left - _STEPS_A_SAMPLE, False
        if not is_settled:
            raise OutOfEffortError
        return None

    def _leave_blank(self, box: dict[Any, int], threats: int) -> int:
        """A missing value escapes every rule that tests its column, unless one asks for just that."""
        for name, column in self._columns.items():
            may_be_blank = threats & column.testers and box.get(name, MISSING) & MISSING
            if may_be_blank and not threats & column.want_missing and name not in self.space.entangled:
                box[name] = MISSING
                threats &= ~column.testers
        return threats

    def _split(self, box: dict[Any, int], threats: int) -> list[dict[Any, int]]:
        """Cut the box at the rule that has the fewest ways of escape. The more promising part comes last."""
        exits = {name: threats ^ (threats & column.relate(box.get(name))[1]) for name, column in self._columns.items()}
        one = two = three = 0  # The rules that can be escaped through at least this many columns.
        for rules in exits.values():
            one, two, three = one | rules, two | one & rules, three | two & rules
        rule = next(members(threats & ~one or one & ~two or two & ~three or threats))
        self._needed |= 1 << rule
        name = next((name for name in self.boxes[rule] if exits[name] >> rule & 1), None)
        if name is None:
            return []
        cells, admitted = box.get(name, self.space.axes[name].full), self.boxes[rule][name]
        outside = {**box, name: cells & ~admitted}
        return [{**box, name: cells & admitted}, outside] if two >> rule & 1 else [outside]

    @cached_property
    def _columns(self) -> dict[Any, _Column]:
        if len(self.boxes) * sum(len(axis.samples) for axis in self.space.axes.values()) > _MOST_RULES_TIMES_CELLS:
            raise OutOfEffortError
        tests: dict[Any, dict[int, int]] = defaultdict(dict)
        for rule, box in enumerate(self.boxes):
            for name, cells in box.items():
                tests[name][rule] = cells
        return {name: _Column(tests[name], axis.full, self._all) for name, axis in self.space.axes.items()}


class _Column:
    """Which rules admit which cells of one column."""

    def __init__(self, cells_by_rule: dict[int, int], full: int, rules: int) -> None:
        self.testers = sum(1 << rule for rule in cells_by_rule)
        self._rules, self._indifferent, self._width = rules, rules & ~self.testers, full.bit_length()
        edges = [self._indifferent] + [0] * self._width
        for rule, cells in cells_by_rule.items():
            for cell in members(cells ^ cells << 1):
                edges[cell] ^= 1 << rule
        self._admitting = list(accumulate(edges, xor))
        self.want_missing = self._admitting[0] & self.testers
        self._runs: dict[tuple[int, int], tuple[int, int]] = {}
        self.relate = lru_cache(_MASKS_REMEMBERED)(self._relate)

    def _relate(self, cells: int | None) -> tuple[int, int]:
        """Return the rules that admit some of the cells, and those that admit them all."""
        if cells is None:
            return self._rules, self._indifferent  # A box leaves out a column that it does not limit.
        return self._fold(cells, 0, self._width)

    def _fold(self, cells: int, start: int, width: int) -> tuple[int, int]:
        """Halve the cells and remember the unbroken halves, so that a long range costs a few look-ups."""
        if not cells:
            return 0, self._rules
        if width == 1:
            return self._admitting[start], self._admitting[start]
        is_run = cells.bit_count() == width
        if is_run and (start, width) in self._runs:
            return self._runs[start, width]
        half = width // 2
        low = self._fold(cells & ((1 << half) - 1), start, half)
        high = self._fold(cells >> half, start + half, width - half)
        related = low[0] | high[0], low[1] & high[1]
        if is_run:
            self._runs[start, width] = related
        return related
