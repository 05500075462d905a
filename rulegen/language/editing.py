"""Edits to a rule file that leave the rest of its text exactly as it was typed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rulegen.language.printer import format_figures, format_learned
from rulegen.language.reader import parse_document
from rulegen.language.source import LINE_BREAK, Document, RulePlaces, Source, Span
from rulegen.model import FORMAT_VERSION, DecisionList, Value

_Edit = tuple[Span, str]


def with_figures(document: Document, counted: DecisionList) -> Document:
    """Give each rule, and the default, the figures that it has in a list of the same rules."""
    source, places, (*figures, of_default) = (
        document.source,
        document.statements,
        map(format_figures, counted.all_rules),
    )
    edits = [_figures_edit(source, *each) for each in zip(document.rules, figures, strict=True)]
    if "default figures" in places:
        edits.append(_replacing(source, places["default figures"], of_default))
    else:
        edits.append((Span(places["default"].end, places["default"].end), f" {of_default}"))
    return _edited(document, [_present_format(document), *edits])


def with_learned(document: Document, settings: Sequence[tuple[str, Value]]) -> Document:
    """Record other options."""
    if tuple(settings) == document.model.learned:
        return document
    source, places = document.source, document.statements
    line_end = places["target"].end + len(source.line_around(places["target"].end)[1])
    is_alone = source.text[places["target"].end : line_end].strip()[:1] in ("", "#")
    below_target = Span(line_end, line_end) if is_alone else Span(places["target"].end, places["target"].end)
    statement = format_learned(settings) if settings else ""
    edit = (places["learned"], statement) if "learned" in places else (below_target, _line_break(source) + statement)
    return _edited(document, [_present_format(document), edit])


def with_order(document: Document, order: Sequence[int]) -> Document:
    """Put the rule at position `order[k]`, with its comments, in the place of rule k."""
    source, extents = document.source, [places.extent for places in document.rules]
    moves = ((extents[place], extents[rule]) for place, rule in enumerate(order) if place != rule)
    return _edited(document, (_on_own_lines(source, place, source.text[slice(*rule)]) for place, rule in moves))


def _present_format(document: Document) -> _Edit:
    """The present format reads all that an earlier one said."""
    end = document.statements["format"].end
    return Span(end - 1, end), str(FORMAT_VERSION)


def _replacing(source: Source, place: Span, figures: str) -> _Edit:
    return place, "".join(re.findall(r"#.*?(?:\r\n?|\n)", source.text[slice(*place)])) + figures


def _figures_edit(source: Source, places: RulePlaces, statistics: str) -> _Edit:
    if places.statistics is not None:
        return _replacing(source, places.statistics, statistics)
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
