"""Reasoning about pieces of text.

A searched input gets further axes: one for its start, one for its end, and one for each piece that it may contain. On
each, the lowest cell stands for none. They depend on each other only in pairs, as "netflix" brings "flix" with it:
whatever breaks no such pair is true of the pieces joined by a character that none of them has.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

from rulegen.logic.axes import MISSING, Axis, members
from rulegen.model import SEARCHES, Condition, Input, Operator, Value

NONE = MISSING


class PieceAxis(Axis):
    """Which of some pieces is the longest that a text has, in the place that `operator` names."""

    def __init__(self, column: str, operator: Operator, pieces: Sequence[str], *, trimmed: bool) -> None:
        self.operator, self.key = operator, (column, operator, pieces[0] if operator is Operator.CONTAINS else "")
        self._tests = [Condition(column, operator, piece) for piece in sorted(pieces, key=len)]
        outer = {Operator.STARTS_WITH: slice(1), Operator.ENDS_WITH: slice(-1, None)}.get(operator, slice(0))
        super().__init__([None if trimmed and test.piece[outer] == " " else test.piece for test in self._tests])

    def cell(self, value: Any) -> int:
        return max((2 << at for at, test in enumerate(self._tests) if test.holds(value)), default=NONE)

    def having(self, test: Condition) -> int:
        """Return the cells whose piece passes a test."""
        return sum(1 << at for at, piece in enumerate(self.samples) if piece is not None and test.holds(piece))


class SearchedText:
    """An input in which rules look for pieces. `whole` is the axis of its whole values."""

    def __init__(self, declared: Input, whole: Axis, searches: Iterable[Condition]) -> None:
        self._declared, self._whole = declared, whole
        groups: dict[tuple[str, Operator, str], dict[str, None]] = defaultdict(dict)
        for search in searches:
            groups[self._key(search)][search.piece] = None
        self.axes = {
            key: PieceAxis(*key[:2], [*pieces], trimmed=declared.cleaning.trimmed) for key, pieces in groups.items()
        }

    def admitted(self, search: Condition) -> dict[Any, int]:
        axis, affirmed = self.axes[self._key(search)], replace(search, operator=SEARCHES[search.operator])
        cells = axis.having(affirmed) if affirmed == search else axis.full & ~axis.having(affirmed)
        return {self._declared.name: self._whole.full & ~MISSING, axis.key: cells}

    def impossible(self) -> Iterator[dict[Any, int]]:
        """Yield the pairs of cells that no text is in."""
        named = [(value, self._whole.cell(value)) for value in self._whole.samples[1:-1] if value is not None]
        for axis in self.axes.values():
            by_cell: dict[int, int] = defaultdict(int)
            for value, cell in named:
                by_cell[axis.cell(value)] |= cell
            yield from ({self._declared.name: cells, axis.key: axis.full & ~own} for own, cells in by_cell.items())
        pieces = [
            (str(piece), axis, 1 << at) for axis in self.axes.values() for at, piece in enumerate(axis.samples) if piece
        ]
        for inner in (axis for axis in self.axes.values() if axis.operator is Operator.CONTAINS):
            holders = ((axis, cell) for piece, axis, cell in pieces if inner.key[2] in piece and axis is not inner)
            yield from ({axis.key: cell, inner.key: NONE} for axis, cell in holders)

    def sample(self, box: Mapping[Any, int]) -> Value | None:
        """Return a text in a box that has no impossible pair, with as few pieces as can be."""
        whole = self._whole.sample(box.get(self._declared.name, -1))
        if whole is None or whole != self._whole.samples[-1]:
            return whole
        cells = {axis: next(members(box.get(key, NONE))) for key, axis in self.axes.items()}
        start, inner, end = (
            [str(axis.samples[cell]) for axis, cell in cells.items() if cell and axis.operator is place]
            for place in (Operator.STARTS_WITH, Operator.CONTAINS, Operator.ENDS_WITH)
        )
        used = "".join(str(text) for axis in (self._whole, *self.axes.values()) for text in axis.samples)
        used += "".join(self._declared.cleaning.meanings)
        unused = next(mark for mark in chain("~|^", map(chr, count(0x2500))) if mark not in used)
        sure = unused.join([*(start or [""]), *inner, *(end or [""])])
        plain = " ".join([*start, *inner, *end]) or whole
        is_alike = all(axis.cell(plain) == axis.cell(sure) for axis in (self._whole, *self.axes.values()))
        return plain if is_alike and self._declared.cleaning.read(plain) == plain else sure

    @staticmethod
    def _key(search: Condition) -> tuple[str, Operator, str]:
        place = SEARCHES[search.operator]
        return search.column, place, search.piece if place is Operator.CONTAINS else ""
