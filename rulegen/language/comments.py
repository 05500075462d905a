"""Which statement each comment belongs to."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence

from lark import Token

from rulegen.language.source import LINE_BREAK, Source, Span
from rulegen.language.syntax import end_of, start_of
from rulegen.model import NO_COMMENTS, Comments


class CommentQueue:
    """Hands a file's comments to its statements, which must ask in the order of the file."""

    def __init__(self, comments: Iterable[Token], source: Source) -> None:
        self._waiting = deque(comments)
        self._text = source.text

    def take(self, parts: Sequence[Span]) -> tuple[Comments, Span]:
        """Return the comments of the statement made of `parts`, and its extent with them."""
        start, end = parts[0].start, parts[-1].end
        above = self._take_before(start)
        beside = self._take_before(end) + self._take_trailing(end)
        if not above and not beside:
            return NO_COMMENTS, Span(start, end)
        starts = [part.start for part in parts]
        comments = Comments(
            tuple(comment[1:] for comment in above),
            tuple((bisect_right(starts, start_of(comment)) - 1, comment[1:]) for comment in beside),
        )
        return comments, Span(start_of(above[0]) if above else start, max(end, end_of(beside[-1]) if beside else 0))

    def rest(self) -> tuple[str, ...]:
        return tuple(comment[1:] for comment in self._waiting)

    def _take_before(self, offset: int) -> list[Token]:
        taken = []
        while self._waiting and start_of(self._waiting[0]) < offset:
            taken.append(self._waiting.popleft())
        return taken

    def _take_trailing(self, end: int) -> list[Token]:
        """Take a comment on the statement's last line, and the indented ones that continue it."""
        taken: list[Token] = []
        while self._waiting and self._follows(end, start_of(self._waiting[0]), on_next_line=bool(taken)):
            taken.append(self._waiting.popleft())
            end = end_of(taken[-1])
        return taken

    def _follows(self, end: int, start: int, *, on_next_line: bool) -> bool:
        if on_next_line and (line_break := LINE_BREAK.match(self._text, end)):
            end = line_break.end()
            if end == start:
                return False
        return all(self._text[offset] in " \t\xa0" for offset in range(end, start))
