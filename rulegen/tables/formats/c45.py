"""Quinlan's pair of files: NAME.names declares the classes and attributes, and NAME.data or NAME.test holds rows."""

import re
from collections.abc import Iterator

from rulegen.columns.words import quoted
from rulegen.errors import TableError, option, together
from rulegen.model import Kind
from rulegen.options import Reading
from rulegen.tables.source import Attribute, Cells, Source, declared_source
from rulegen.tables.unpacking import PlainFile, as_utf8, lines_of, unpacked

_CLASS = "class"
_KINDS = {"continuous": Kind.NUMBER, "date": Kind.DATE, "timestamp": Kind.DATE, "ignore": None, "label": None}


def read(file: PlainFile, reading: Reading) -> Source:
    def sibling(suffix: str) -> PlainFile:
        return unpacked(file.name.with_suffix(suffix.upper() if file.name.suffix.isupper() else suffix), file.scratch)

    names, data = (file, sibling(".data")) if file.name.suffix.lower() == ".names" else (sibling(".names"), file)
    attributes, target = _declarations(names, reading)
    rows = ((number, line) for number, line in _lines(data, reading) if number not in reading.skipped_rows)
    return declared_source(attributes, target, rows, _cells)


def _lines(file: PlainFile, reading: Reading) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that hold more than a comment."""
    for number, line in enumerate(lines_of(as_utf8(file, reading)), 1):
        if content := _split(line, "|")[0].strip():
            yield number, content


def _declarations(file: PlainFile, reading: Reading) -> tuple[list[Attribute], str]:
    """The first entry lists the classes, which come last in each row. In C5.0 it may name an attribute instead."""
    # An entry ends at a period before a space, or at the end of a line that does not stop in mid-list.
    text = re.sub(r"([,:])\n", r"\1 ", "".join(f"{line}\n" for _, line in _lines(file, reading)))
    entries = [entry.strip() for entry in re.split(r"(?<!\\)\.\s|\n", text) if entry.strip()]
    attributes = [_attribute(entry, file) for entry in entries[1:]]
    if not attributes:
        raise _not_names(file, "it declares no attributes")
    names = [attribute.name for attribute in attributes]
    if _unescaped(entries[0]) in names:
        return attributes, _unescaped(entries[0])
    target = _CLASS if _CLASS not in names else f"{_CLASS} label"
    return [*attributes, Attribute(target, Kind.TEXT)], target


def _attribute(entry: str, file: PlainFile) -> Attribute:
    name, *definition = _split(entry, ":")
    if not definition or definition[0].startswith("="):
        raise _not_names(file, f"{quoted(entry)} is not NAME: continuous, or NAME: and a list of values")
    return Attribute(_unescaped(name), _KINDS.get(definition[0].strip().lower(), Kind.TEXT))


def _not_names(file: PlainFile, reason: str) -> TableError:
    return TableError(
        f"{file.name.name} is not a C4.5 names file: {reason}. "
        f"To read the rows without it, pass {together(option.format('csv'), option.header_row(0))}."
    )


def _cells(line: str) -> Cells:
    cells = _split(line if line.endswith("\\.") else line.removesuffix("."), ",")
    return [None if cell.strip() in ("?", "N/A", "") else _unescaped(cell) for cell in cells]


def _split(text: str, mark: str) -> list[str]:
    return re.split(rf"(?<!\\)[{mark}]", text) if "\\" in text else text.split(mark)


def _unescaped(text: str) -> str:
    plain = " ".join(text.split())
    return re.sub(r"\\(.)", r"\1", plain) if "\\" in plain else plain
