"""A rule file's text, and places in it. A place is an offset in characters."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rulegen.errors import RuleFileError
from rulegen.model import DecisionList
from rulegen.wording import screen_width

LINE_BREAK = re.compile(r"\r\n?|\n")
_EXCERPT_REACH = 70


@dataclass(frozen=True)
class Source:
    text: str
    name: str = "<text>"
    encoding: str = "utf-8"

    def as_bytes(self) -> bytes:
        return self.text.encode(self.encoding)

    def locate(self, offset: int) -> tuple[int, int]:
        """Return the line and column of a place, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        """Return the place at a line and column, as near as the text has one."""
        return min(self._line_starts[min(line, len(self._line_starts)) - 1] + max(column - 1, 0), len(self.text))

    def line_around(self, offset: int) -> tuple[str, str]:
        """Return the text of a place's line before it, and from it on."""
        start = offset - self.locate(offset)[1] + 1
        end = LINE_BREAK.search(self.text, offset)
        return self.text[start:offset], self.text[offset : end.start() if end else None]

    def error(self, offset: int, message: str) -> RuleFileError:
        """Return an error that shows the line, with a caret under the place."""
        line, column = self.locate(offset)
        before, after = self.line_around(offset)
        before = _visible(before if len(before) <= _EXCERPT_REACH else "..." + before[-_EXCERPT_REACH:])
        after = _visible(after if len(after) <= _EXCERPT_REACH else after[:_EXCERPT_REACH] + "...")
        caret = " " * screen_width(before) + "^"
        shown = f"{self.name}:{line}:{column}: {_visible(message)}\n  {before}{after}\n  {caret}"
        return RuleFileError(shown, self.name, line, column, message)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in LINE_BREAK.finditer(self.text))]


def _visible(text: str) -> str:
    """Keep tabs from moving the caret, and control characters from reaching the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\t", " "))


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class RulePlaces:
    """Where a rule stands. `extent` takes in the comments that belong to it."""

    extent: Span
    heading: Span
    conditions: tuple[Span, ...]
    tests: tuple[Span, ...]
    label: Span
    statistics: Span | None


@dataclass(frozen=True)
class Document:
    """`inputs`, `lets` and `rules` hold the places of those parts of the model, in the same order.

    `statements` holds those of the statements that a file has once, such as `default`, by their keywords.
    """

    model: DecisionList
    source: Source
    inputs: tuple[Span, ...]
    rules: tuple[RulePlaces, ...]
    statements: Mapping[str, Span]
    lets: tuple[Span, ...]
