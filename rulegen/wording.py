"""Figures, lists and tables as people read them."""

import unicodedata
from collections.abc import Container, Iterable, Sequence

from rulegen.model import DEFAULT_RULE_ID, Value, format_name, format_value

NO_FIGURE = "-"


def percent(share: float | None) -> str:
    """Round to a tenth, without claiming all or none where that is not so."""
    if share is None:
        return NO_FIGURE
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def amount(number: float) -> str:
    """Spell a count of rows, or a sum of their weights."""
    return f"{number:,}" if isinstance(number, int) else f"{number:,.{1 if abs(number) >= 10 else 3}f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    words = list(items)
    if most is not None and len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def loosely(value: Value) -> str:
    """Spell a value without what a reader overlooks: letter case and outer spaces."""
    return str(value).strip().casefold()


def rule_name(rule_id: str) -> str:
    return rule_id if rule_id == DEFAULT_RULE_ID else format_name(rule_id)


def fact(column: str, value: Value | None) -> str:
    return f"{format_name(column)} {'is missing' if value is None else f'= {format_value(value)}'}"


def table(lines: Sequence[Sequence[str]], left: int = 1) -> str:
    """Align the cells of plain text: the first `left` columns to the left, and the others to the right."""
    widths = [max(map(screen_width, column)) for column in zip(*lines, strict=True)]

    def pad(cell: str, column: int) -> str:
        space = " " * (widths[column] - screen_width(cell))
        return cell + space if column < left else space + cell

    return "\n".join("  ".join(pad(cell, column) for column, cell in enumerate(line)).rstrip() for line in lines)


def screen_width(text: str) -> int:
    """Return the number of a terminal's columns that the text takes."""
    return len(text) if text.isascii() else sum(map(_width, text))


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def free_name(name: str, taken: Container[str], prefix: str = "previous_") -> str:
    """Return a name with as many prefixes as make it new."""
    while name in taken:
        name = prefix + name
    return name
