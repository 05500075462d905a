"""The search for a row that meets some rules and escapes others.

This is satisfiability, so it runs like DPLL: narrow the box as far as is forced, then split it. A set of rules is a
bit mask, which makes one step cost a few integer operations a column, however long the list.
"""

from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import xor

from rulegen.logic.space import MISSING, Box, Space, intersect, is_empty, members
from rulegen.model import DecisionList, kind_of

# The search starts with the first allowance, and gains the second for each question that it is asked.
STEPS_AT_START = 50_000
STEPS_A_QUESTION = 200
# The index takes a few bits for each rule and cell, so this keeps it below a gigabyte.
_MOST_RULES_TIMES_CELLS = 1 << 30
_MASKS_REMEMBERED = 512


class OutOfEffortError(Exception):
    """The steps ran out before the question was settled, or the rules are too many to index."""


class RuleSearch:
    """The rules of one or more lists, numbered in order. Each list ends with its default, a rule that admits all."""

    def __init__(self, *models: DecisionList) -> None:
        inputs = {declared.name: declared for model in models for declared in model.used_inputs}
        self.space = Space(inputs.values(), (condition for model in models for condition in model.conditions))
        self.boxes = [self.space.box(rule.conditions) for model in models for rule in model.all_rules]
        self.labels = [label for model in models for label in model.labels]
        self._possible = sum(1 << rule for rule, box in enumerate(self.boxes) if not is_empty(box))
        self._by_label: dict[object, int] = defaultdict(int)
        for rule, label in enumerate(self.labels):
            self._by_label[kind_of(label), label] |= 1 << rule
        self._steps_left = STEPS_AT_START
        self._needed = 0

    def forget(self, column: str) -> None:
        """Drop every test of a column, before any question is asked."""
        self.boxes = [{name: cells for name, cells in box.items() if name != column} for box in self.boxes]

    def escaping(self, box: Box, avoided: int) -> Box | None:
        """Return a part of the box that meets none of the avoided rules, or None if they cover it."""
        self._steps_left += STEPS_A_QUESTION
        return self._search(box, avoided)

    def covering(self, box: Box, avoided: int) -> int:
        """Return those of the rules that together cover the box, or none if they do not."""
        self._needed = 0
        return self._needed if self.escaping(box, avoided) is None else 0

    def decided_otherwise(self, rule: int, avoided: int, listed: int, within: Box) -> Box | None:
        """Return rows that meet `rule` and escape `avoided`, to which the `listed` rules give another label."""
        self._steps_left += STEPS_A_QUESTION
        box = intersect(self.boxes[rule], within)
        touching, holding = self._relate(box)
        alike = listed & self._by_label[kind_of(self.labels[rule]), self.labels[rule]]
        first_holding = holding & listed & -(holding & listed)
        rivals = touching & listed & ~alike & ~avoided & (2 * first_holding - 1)
        for rival in members(rivals):
            found = self._search(intersect(box, self.boxes[rival]), avoided | (alike & ((1 << rival) - 1)))
            if found is not None:
                return found
        return None

    def _relate(self, box: Box) -> tuple[int, int]:
        """Return the rules that share a row with the box, and those that hold all of it."""
        touching = holding = 0 if is_empty(box) else self._possible
        for name, column in self._columns.items():
            some, every = column.relate(box.get(name))
            touching, holding = touching & some, holding & every
        return touching, holding

    def _search(self, start: Box, avoided: int) -> Box | None:
        waiting = [] if is_empty(start) else [(dict(start), avoided & self._possible)]
        while waiting:
            if self._steps_left <= 0:
                raise OutOfEffortError
            self._steps_left -= 1
            box, threats = waiting.pop()
            threats &= self._relate(box)[0]
            threats = self._leave_blank(box, threats)
            if not threats:
                return box
            waiting += ((part, threats) for part in self._split(box, threats))
        return None

    def _leave_blank(self, box: dict[str, int], threats: int) -> int:
        """A missing value escapes every rule that tests its column, unless one asks for just that."""
        for name, column in self._columns.items():
            if box.get(name, MISSING) & MISSING and threats & column.testers and not threats & column.want_missing:
                box[name] = MISSING
                threats &= ~column.testers
        return threats

    def _split(self, box: dict[str, int], threats: int) -> list[dict[str, int]]:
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
    def _columns(self) -> dict[str, "_Column"]:
        if len(self.boxes) * sum(len(axis.samples) for axis in self.space.axes.values()) > _MOST_RULES_TIMES_CELLS:
            raise OutOfEffortError
        tests: dict[str, dict[int, int]] = defaultdict(dict)
        for rule, box in enumerate(self.boxes):
            for name, cells in box.items():
                tests[name][rule] = cells
        return {name: _Column(tests[name], axis.full, self._possible) for name, axis in self.space.axes.items()}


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
            return self._rules, self._indifferent  # No condition admits both values and gaps.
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
