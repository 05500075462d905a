"""Weka's ARFF, dense or sparse."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rulegen.columns.words import quoted
from rulegen.errors import TableError
from rulegen.model import Kind
from rulegen.options import Reading
from rulegen.tables.source import Attribute, Cells, Source, declared_source
from rulegen.tables.unpacking import PlainFile, as_utf8, lines_of

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_DIRECTIVES = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "EEEE": "%A",
    "E": "%a",
}
_DIRECTIVES |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"numeric": Kind.NUMBER, "real": Kind.NUMBER, "integer": Kind.NUMBER, "string": Kind.TEXT, "date": Kind.DATE}


def read(file: PlainFile, reading: Reading) -> Source:
    path = as_utf8(file, reading)
    numbered = ((number, line.strip()) for number, line in enumerate(lines_of(path), 1))
    lines = ((number, line) for number, line in numbered if line[:1] not in "%" and number not in reading.skipped_rows)
    attributes = list(_attributes(lines))
    if not attributes:
        raise TableError("it declares no @attribute, so it is not ARFF.")
    return declared_source(attributes, _target(attributes), lines, partial(_cells, attributes))


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[Attribute]:
    """Read the header, up to and with @data."""
    for number, line in lines:
        match [*_tokens(line)]:
            case [keyword, *_] if keyword.lower() == "@data":
                return
            case [keyword, *_] if keyword.lower() == "@relation":
                continue
            case [keyword, name, "{", *values, "}"] if keyword.lower() == "@attribute":
                yield Attribute(_unquoted(name), Kind.TEXT, [_unquoted(value) for value in values if value != ","])
            case [keyword, name, kind, pattern] if (keyword.lower(), kind.lower()) == ("@attribute", "date"):
                yield Attribute(_unquoted(name), Kind.DATE, read=_date_reader(_unquoted(pattern), number))
            case [keyword, name, kind, *_] if keyword.lower() == "@attribute" and kind.lower() in _KINDS:
                yield Attribute(_unquoted(name), _KINDS[kind.lower()])
            case _:
                raise TableError(
                    f"line {number}: expected @data, or an @attribute that is numeric, string, date or a list of "
                    f"values in braces, not {quoted(line)}."
                )


def _date_reader(pattern: str, line: int) -> Callable[[str], str]:
    """Return a function that respells a date in Java's `pattern`. A year of two digits stays so, for the reader."""

    def directive(part: re.Match[str]) -> str:
        if not part[1]:
            return part[0].strip("'").replace("%", "%%")
        if (found := _DIRECTIVES.get(part[0][:4]) or _DIRECTIVES.get(part[1])) is None:
            raise TableError(f"line {line}: the part {quoted(part[0])} of the date format is not known.")
        return found

    form = re.sub(r"([A-Za-z])\1*|'[^']*'|%", directive, pattern)

    def read(cell: str) -> str:
        try:
            day = datetime.datetime.strptime(cell, form).date()
        except ValueError:
            raise ValueError(f"{quoted(cell)} is not a date in the format {quoted(pattern)}") from None
        return day.strftime("%d %b %y") if "%y" in form else day.isoformat()

    return read


def _target(attributes: Sequence[Attribute]) -> str:
    """Weka takes the last attribute. Files that put the class elsewhere call it so, or have only numbers after it."""
    named = [attribute for attribute in attributes if attribute.name.lower() == "class"]
    return (named or [attribute for attribute in attributes if attribute.values] or attributes)[-1].name


def _cells(attributes: Sequence[Attribute], line: str) -> Cells:
    tokens = _tokens(line)
    if "{" in tokens[1:]:
        raise ValueError("weights in braces are not read; give the weight an attribute of its own")
    values = [token for token in tokens if token not in ("{", "}", ",")]
    if tokens[0] != "{":
        return [_value(token) for token in values]
    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    cells: Cells = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    if len(values) % 2 or not all(index.isdecimal() and int(index) < len(cells) for index in values[::2]):
        raise ValueError(f"a sparse row holds pairs of an index, from 0 to {len(cells) - 1}, and a value")
    for index, token in zip(values[::2], values[1::2], strict=True):
        cells[int(index)] = _value(token)
    return cells


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str | None:
    return None if token == "?" else _unquoted(token)


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
