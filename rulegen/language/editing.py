"""Edits to a rule file that leave the rest of its text exactly as it was typed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rulegen.language.printer import format_learned, format_statistics
from rulegen.language.reader import parse_document
from rulegen.language.source import LINE_BREAK, Document, RulePlaces, Source, Span
from rulegen.model import FORMAT_VERSION, Statistics, Value

_Edit = tuple[Span, str]


def with_statistics(document: Document, statistics: Sequence[Statistics]) -> Document:
    """Give each rule new statistics."""
    pairs = zip(document.rules, statistics, strict=True)
    return _edited(document, (_statistics_edit(document.source, places, format_statistics(s)) for places, s in pairs))


def with_learned(document: Document, settings: Sequence[tuple[str, Value]]) -> Document:
    """Record other options. That takes the present format, which reads all that an earlier one said."""
    if tuple(settings) == document.model.learned:
        return document
    source, places = document.source, document.statements
    line_end = places["target"].end + len(source.line_around(places["target"].end)[1])
    is_alone = source.text[places["target"].end : line_end].strip()[:1] in ("", "#")
    below_target = Span(line_end, line_end) if is_alone else Span(places["target"].end, places["target"].end)
    statement = format_learned(settings) if settings else ""
    edit = (places["learned"], statement) if "learned" in places else (below_target, _line_break(source) + statement)
    version = Span(places["format"].end - 1, places["format"].end)
    return _edited(document, [(version, str(FORMAT_VERSION)), edit])


def with_order(document: Document, order: Sequence[int]) -> Document:
    """Put the rule at position `order[k]`, with its comments, in the place of rule k."""
    source, extents = document.source, [places.extent for places in document.rules]
    moves = ((extents[place], extents[rule]) for place, rule in enumerate(order) if place != rule)
    return _edited(document, (_on_own_lines(source, place, source.text[slice(*rule)]) for place, rule in moves))


def _statistics_edit(source: Source, places: RulePlaces, statistics: str) -> _Edit:
    if places.statistics is not None:
        comments = re.findall(r"#.*?(?:\r\n?|\n)", source.text[slice(*places.statistics)])
        return places.statistics, "".join(comments) + statistics
    before_label, _ = source.line_around(places.label.start)
    if own_line := re.fullmatch(r"(\s*)then\s*", before_label, re.IGNORECASE):
        return Span(places.extent.end, places.extent.end), _line_break(source) + own_line[1] + statistics
    return Span(places.label.end, places.label.end), f" {statistics}"


def _on_own_lines(source: Source, place: Span, rule: str) -> _Edit:
    """A rule may start or end with a comment, which must not share a line with another statement."""
    (before, _), (_, after) = source.line_around(place.start), source.line_around(place.end)
    return place, _line_break(source) * bool(before.strip()) + rule + _line_break(source) * bool(after.strip())


def _line_break(source: Source) -> str:
    first = LINE_BREAK.search(source.text)
    return first[0] if first else "\n"


def _edited(document: Document, edits: Iterable[_Edit]) -> Document:
    text, pieces, done = document.source.text, [], 0
    for (start, end), replacement in edits:
        pieces += [text[done:start], replacement]
        done = end
    return parse_document(replace(document.source, text="".join(pieces) + text[done:]))
