"""Edits to a rule file that leave the rest of its text exactly as it was typed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import fields, replace

from rulegen.errors import RuleFileError
from rulegen.language.printer import dumps, format_figures, format_head, format_learned, format_rule, format_tail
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


def with_model(document: Document, model: DecisionList) -> Document:
    """Return the file of a changed list. A rule that is as it was keeps its layout, as do the parts above and below."""
    source, old, places = document.source, document.model, document.rules
    line_break = _line_break(source)

    def part(spell: Callable[[DecisionList], str], span: slice) -> str:
        return source.text[span].strip() if places and spell(old) == spell(model) else printed(spell(model))

    def printed(text: str) -> str:
        return text.strip().replace("\n", line_break)

    typed = {rule: source.text[slice(*own.extent)] for rule, own in zip(old.rules, places, strict=True)}
    parts = [
        part(format_head, slice(places[0].extent.start if places else 0)),
        *(typed.get(rule) or printed(format_rule(rule)) for rule in model.rules),
        part(format_tail, slice(places[-1].extent.end if places else 0, None)),
    ]
    # A file that has other statements among its rules would lose them so, and is laid out afresh.
    with suppress(RuleFileError):
        edited = parse_document(replace(source, text=(2 * line_break).join(parts) + line_break))
        if all(getattr(edited.model, each.name) == getattr(model, each.name) for each in fields(model)):
            return edited
    return parse_document(replace(source, text=printed(dumps(model)) + line_break))


def with_text(document: Document, text: str) -> Document:
    """Return the file with other text, in its own encoding and with its own line breaks."""
    return parse_document(replace(document.source, text=LINE_BREAK.sub(_line_break(document.source), text)))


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
