"""CSV text as rows of cells. Arrow parses it, a block of whole rows at a time."""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rulegen.columns.words import TEXT
from rulegen.errors import TableError
from rulegen.scoring.matching import pack
from rulegen.tables.limits import MAX_LINE_LENGTH, check_width

# Arrow splits at one byte, so any other delimiter is swapped for this one.
_STAND_IN = "\x1f"
_OPENED = rb'"[^"]*+(?:""[^"]*+)*+'
_ON_ONE_LINE = rb'"[^"\r\n]*+(?:""[^"\r\n]*+)*+"'


class ParsedRows(NamedTuple):
    """Rows of one width, each with its position in its block."""

    cells: pa.Table
    positions: np.ndarray


def blocks_of(path: Path, delimiter: str, size: int) -> Iterator[bytes | None]:
    """Yield a UTF-8 file in blocks of whole rows, and at last None if the next row opens a quote and never closes it.

    Arrow would let such a quote swallow the rows below it, and would not see a quote that follows a space.
    """
    mark = re.escape(_byte_for(delimiter).encode())
    starts_cell = rb"(?<![^%b\r\n])" % mark
    padded = re.compile(rb'%b *+(%b"?)' % (starts_cell, _OPENED))
    # A quote in the middle of a cell is a letter. Text may follow a closing quote only if the cell has one line.
    quoted = rb'%b(?:%b"(?= *+(?:[%b\r\n]|\Z))|%b)' % (starts_cell, _OPENED, mark, _ON_ONE_LINE)
    closed = re.compile(rb'(?:[^"]++|%b|(?<=[^%b\r\n])")*+' % (quoted, mark))
    with path.open("rb") as file:
        data = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        while data := data + (more := file.read(max(size, len(data)))):
            if not delimiter.isascii():
                data = data.replace(delimiter.encode(), _STAND_IN.encode())
            end, has_quotes = _last_line_start(data) if more else len(data), b'"' in data
            if has_quotes and not _has_plain_quotes(data, end, ord(_byte_for(delimiter))):
                data = padded.sub(rb"\1", data)
                end = _last_line_start(data) if more else len(data)
                while (opening := cast(re.Match, closed.match(data, 0, end)).end()) < end:
                    end = _line_start(data, opening)
            if end:
                yield with_single_spaces(data[:end]) if delimiter == " " else data[:end]
                data = data[end:]
            elif not more or len(data) > MAX_LINE_LENGTH:
                if not has_quotes:
                    raise TableError(f"a line is longer than the limit of {MAX_LINE_LENGTH:,} bytes.")
                yield None
                return


def with_single_spaces(block: bytes) -> bytes:
    """Where blanks part the cells, make one space of each run between two cells, and drop those at a line's ends."""
    ends = rb"(?<![^\r\n])[ \t]++|[ \t]++(?![^\r\n])"
    return re.sub(rb"(%b)|%b|([ \t])[ \t]*+" % (_ON_ONE_LINE, ends), lambda m: m[1] or (b" " if m[2] else b""), block)


def parse(block: bytes, delimiter: str, width: int) -> list[ParsedRows]:
    """Return the rows that have `width` cells, and then those of each other width. An empty line counts as `width`."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: Any) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    cells = _cells(block, delimiter, width, set_aside)
    odd = [position for rows in others.values() for position in rows]
    parts = [ParsedRows(cells, np.delete(np.arange(len(cells) + len(odd)), odd))]
    for other_width, rows in others.items():
        check_width(other_width)
        parts.append(
            ParsedRows(_cells("\n".join(rows.values()).encode(), delimiter, other_width), np.array(list(rows)))
        )
    return parts


def as_lists(block: bytes, delimiter: str) -> list[list[str]]:
    """Return every row of a small block, in order."""
    rows: dict[int, list[str]] = {}
    for cells, positions in parse(block, delimiter, 1):
        lines = zip(*(column.fill_null("").to_pylist() for column in cells.columns), strict=True)
        rows.update(zip(positions.tolist(), map(list, lines), strict=True))
    return [rows[position] for position in sorted(rows)]


def _cells(block: bytes, delimiter: str, width: int, on_other_width: Callable[[Any], str] | None = None) -> pa.Table:
    names = [str(position) for position in range(width)]
    cells = csv.read_csv(
        pa.py_buffer(block if block.endswith((b"\n", b"\r")) else block + b"\n"),
        csv.ReadOptions(column_names=names, block_size=len(block) + 2, use_threads=False),
        csv.ParseOptions(
            delimiter=_byte_for(delimiter),
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_other_width,
        ),
        # In a single column, an empty cell in quotes is a row, and an empty line is not.
        csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, TEXT),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=width > 1,
        ),
    )
    if delimiter.isascii():
        return cells
    return pa.table([pc.replace_substring(column, _STAND_IN, delimiter) for column in cells.columns], names)


def _byte_for(delimiter: str) -> str:
    return delimiter if delimiter.isascii() else _STAND_IN


def _has_plain_quotes(data: bytes, end: int, delimiter: int) -> bool:
    """Say whether every other quote starts a cell or doubles a quote, and the next one follows on the same line.

    Nearly every file is so, and on bits this takes a tenth of the time of following the quotes one by one.
    """
    text = np.frombuffer(data, np.uint8, end)
    quotes, line_ends = pack(text == ord('"')), pack((text == ord("\n")) | (text == ord("\r")))
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    is_left_open = np.bitwise_xor.accumulate(inside >> 63)
    inside[1:] ^= -is_left_open[:-1]
    before_opening = quotes | line_ends | pack(text == delimiter)
    may_open = before_opening << 1 | np.append(np.uint64(1), before_opening[:-1] >> 63)[: len(quotes)]
    return not (is_left_open[-1:].any() or (inside & (line_ends | quotes & ~may_open)).any())


def _last_line_start(data: bytes) -> int:
    return _line_start(data, len(data) - data.endswith(b"\r"))  # A CR at the very end may be half of a line end.


def _line_start(data: bytes, offset: int) -> int:
    line_feed = data.rfind(b"\n", 0, offset)
    return max(line_feed, data.rfind(b"\r", line_feed + 1, offset)) + 1
