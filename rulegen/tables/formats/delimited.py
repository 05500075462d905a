"""CSV and TSV: which character parts the cells, where the header is, and which of the rows below it are data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.words import has_any
from rulegen.errors import TableError, option
from rulegen.options import Reading
from rulegen.parallel import in_order, thread_count
from rulegen.tables.formats.records import ParsedRows, as_lists, blocks_of, parse, with_single_spaces
from rulegen.tables.layout import HEAD_ROWS, NumberedRow, find_header
from rulegen.tables.limits import MAX_CELL_LENGTH
from rulegen.tables.source import Batch, Header, Source, joined
from rulegen.tables.unpacking import PlainFile, as_utf8, lines_of
from rulegen.wording import counted

# In a tie the rarer character wins: commas also turn up in titles and in numbers.
_DELIMITERS = "\t;|,"
_HEAD_BYTES = 1 << 14
_BLOCK_BYTES = 2 << 20
_BLOCK_BYTES_A_COLUMN = 4 << 10
# Each thread holds a block, so their number sets the memory that streaming takes.
_MOST_BLOCKS = 4
# A pattern can count no further.
_WIDEST_SWALLOWED = 1000
_BLANK = " \t\u00a0\x1a"


def read(file: PlainFile, reading: Reading) -> Source:
    path, head_rows = as_utf8(file, reading), (reading.header_row or 0) + HEAD_ROWS
    lines = list(islice(lines_of(path), head_rows))
    if lines and re.match(r"\s*<(!doctype|html|table|\?xml)", lines[0], re.IGNORECASE):
        raise TableError("it is a web page or XML, not a table. Open it in a spreadsheet and save it as CSV or xlsx.")
    announced = re.match(r'"?sep=(.)"?\W*$', lines[0], re.IGNORECASE) if lines else None
    delimiter = reading.delimiter or (announced[1] if announced else _detect_delimiter("".join(lines)))
    skipped = reading.skipped_rows | ({1} if announced else set())
    head = [row for row in islice(_first_rows(path, delimiter), head_rows) if row[0] not in skipped]
    if reading.delimiter is None and not announced:
        _check_not_parted_by_spaces(head)
    header = _without_trailing_blanks(find_header(head, reading.header_row))
    widths = Counter(len(cells) for number, cells in head if number > header.number and any(cells))
    width = max([len(header.headings), *(width for width, _ in widths.most_common(1))])
    body = _Body(
        path, delimiter, header.number, header.names, width, skipped, trusts_quotes=reading.delimiter is not None
    )
    # Where the comma is the decimal mark, spreadsheets write semicolons or tabs.
    usual_decimal = None if delimiter in ";\t" else "point"
    return Source(header.names, body.batches, header.headings, is_text=True, usual_decimal=usual_decimal)


def _detect_delimiter(head: str) -> str:
    """Return the character that splits the most lines, and most evenly."""

    def evenness(delimiter: str) -> int:
        unpadded = head.replace(f'{delimiter} "', f'{delimiter}"')
        widths = Counter(len(cells) for cells in as_lists(unpadded.encode(), delimiter) if any(cells))
        split = [rows for width, rows in widths.items() if width > 1]
        return sum(split) + max(split) if sum(split) * 3 > widths[1] else 0

    scores = {delimiter: evenness(delimiter) for delimiter in _DELIMITERS if delimiter in head}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _check_not_parted_by_spaces(head: Sequence[NumberedRow]) -> None:
    """A table of one column, in which every cell has the same number of words, is more likely one of several."""
    rows = [cells for _, cells in head if any(cells)]
    if len(rows) > 2 and all(len(cells) == 1 for cells in rows):
        lines = as_lists(with_single_spaces("\n".join(cells[0] for cells in rows).encode()), " ")
        if len(set(map(len, lines))) == 1 < len(lines[0]):
            raise TableError(
                f"its cells seem to be parted by spaces. If they are, pass {option.delimiter('space')}. "
                f"If it has one column, pass {option.delimiter(',')}."
            )


def _first_rows(path: Path, delimiter: str) -> Iterator[NumberedRow]:
    """Yield each row with the number that a spreadsheet would show for it."""
    number = 0
    for block in blocks_of(path, delimiter, _HEAD_BYTES):
        if block is None:
            raise _open_quote(number + 1)
        for cells in as_lists(block, delimiter):
            number += 1
            yield number, cells


def _without_trailing_blanks(header: Header) -> Header:
    last = max(position for position, heading in enumerate(header.headings) if heading.strip())
    return Header(header.number, header.headings[: last + 1])


class _Part(NamedTuple):
    """Rows of one width. A line with no separator is no row, and `swallowing` is one that a stray quote has merged."""

    rows: ParsedRows
    is_row: np.ndarray
    is_empty: np.ndarray
    swallowing: int | None


@dataclass(frozen=True)
class _Body:
    """The rows under the header. `width` counts a usual row's cells, with those after its trailing separators."""

    path: Path
    delimiter: str
    header_row: int
    names: list[str]
    width: int
    skipped: Collection[int]
    trusts_quotes: bool

    def batches(self) -> Iterator[Batch]:
        blocks = blocks_of(self.path, self.delimiter, max(_BLOCK_BYTES, self.width * _BLOCK_BYTES_A_COLUMN))
        first = 1
        for parts in in_order(self._parse, blocks, min(thread_count(), _MOST_BLOCKS)):
            if parts is None:
                raise _open_quote(first)
            if kept := [batch for part in parts if (batch := self._data(part, part.rows.positions + first))]:
                yield kept[0] if len(kept) == 1 else _in_order(joined(kept))
            first += sum(len(part.rows.positions) for part in parts)

    def _parse(self, block: bytes | None) -> list[_Part] | None:
        if block is None:
            return None
        parts = []
        for rows in parse(block, self.delimiter, self.width):
            cells, is_empty = rows.cells, _are_blank(rows.cells.columns, len(rows.cells))
            is_row = ~is_empty | (cells.num_columns >= len(self.names))
            if cells.num_columns == 1:
                # The cell `""` is how a table of one column writes a gap.
                is_row = ~is_empty | (is_row & pc.equal(cells[0], "").fill_null(False).to_numpy())
                is_empty = ~is_row
            elif is_empty.any():
                # Arrow gives an empty line the same cells as a row of nothing but separators.
                is_row &= ~np.isin(rows.positions, parse(block, self.delimiter, 1)[0].positions)
            is_trusted = self.trusts_quotes or b'"' not in block
            parts.append(_Part(rows, is_row, is_empty, None if is_trusted else self._swallowing(cells)))
        return parts

    def _swallowing(self, cells: pa.Table) -> int | None:
        """Return the first row with a cell that looks like the rest of its own line, and the lines below it."""
        found, mark = [], rf"\x{{{ord(self.delimiter):x}}}"
        cell = rf"[^\n{mark}]*"
        for before, column in enumerate(cells.columns):
            if cells.num_columns <= _WIDEST_SWALLOWED and has_any(column, "\n"):
                after, whole = cells.num_columns - 1 - before, cells.num_columns - 1
                first, middle, last = (f"{cell}({mark}{cell}){{{count}}}" for count in (after, whole, before))
                lines = rf"^{first}\n({middle}\n){'+' if whole < 2 else '*'}{last}$"
                found.append(pc.index(pc.match_substring_regex(column, lines), True).as_py())
        return min((row for row in found if row >= 0 and cells.num_columns > 1), default=None)

    def _data(self, part: _Part, numbers: np.ndarray) -> Batch | None:
        """Keep the rows that are data, given some of one width. One that does not fit the header is an error."""
        cells, count = part.rows.cells, len(self.names)
        is_data = part.is_row & (numbers > self.header_row) & ~np.isin(numbers, list(self.skipped))
        fits = _are_blank(cells.columns[count:], len(cells)) & (cells.num_columns >= count)
        for number in numbers[is_data & ~fits][:1].tolist():
            cause = "" if cells.num_columns < count else f" A cell that holds {self.delimiter!r} needs quotes."
            raise TableError(
                f"row {number} is ragged: it has {counted(cells.num_columns, 'cell')}, but the header names "
                f"{count}.{cause} Correct the row, or leave it out with {option.skip_row(number)}. "
                f"If the layout was misjudged, pass {option.delimiter} or {option.header_row}."
            )
        if part.swallowing is not None and is_data[part.swallowing]:
            raise TableError(
                f'row {numbers[part.swallowing]} opens a quote (") that runs on through what look like further rows. '
                f"Remove the quote or, if the cell really has several lines, pass {option.delimiter(self.delimiter)}."
            )
        rows = np.flatnonzero(is_data)
        if not len(rows):
            return None
        cells = pa.table(cells.columns[:count], self.names)
        is_one_run = rows[-1] - rows[0] == len(rows) - 1
        batch = Batch(
            cells.slice(rows[0], len(rows)) if is_one_run else cells.filter(is_data),
            numbers[rows],
            empty=numbers[is_data & part.is_empty],
        )
        _check_cell_lengths(batch)
        return batch


def _are_blank(columns: Sequence[pa.ChunkedArray], row_count: int) -> np.ndarray:
    rows = np.arange(row_count)
    for cells in columns:
        cells = cells if len(rows) == row_count else cells.take(rows)
        rows = rows[pc.equal(pc.utf8_ltrim(cells, _BLANK), "").fill_null(True).to_numpy()]
        if not len(rows):
            break
    return np.bincount(rows, minlength=row_count) > 0


def _in_order(batch: Batch) -> Batch:
    order = np.argsort(batch.numbers)
    return replace(batch, cells=batch.cells.take(order), numbers=batch.numbers[order])


def _check_cell_lengths(batch: Batch) -> None:
    for cells in batch.cells.columns:
        if cells.nbytes > MAX_CELL_LENGTH:
            position = pc.index(pc.greater(pc.utf8_length(cells), MAX_CELL_LENGTH), True).as_py()
            if position >= 0:
                raise TableError(
                    f"{batch.place(position)}: a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters."
                )


def _open_quote(number: int) -> TableError:
    return TableError(
        f'row {number} opens a quote (") that is not closed at the end of its cell. '
        'Close it; a quote inside a quoted cell is written twice ("").'
    )
