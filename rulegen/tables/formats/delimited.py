"""CSV and TSV: which character parts the cells, where the header is, and which of the rows below it are data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.errors import TableError, option
from rulegen.options import Reading
from rulegen.parallel import in_order, thread_count
from rulegen.tables.formats.records import ParsedRows, as_lists, blocks_of, parse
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
    header = _without_trailing_blanks(find_header(head, reading.header_row))
    widths = Counter(len(cells) for number, cells in head if number > header.number and any(cells))
    width = max([len(header.headings), *(width for width, _ in widths.most_common(1))])
    body = _Body(path, delimiter, header.number, header.names, width, skipped)
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    usual_decimal = None if delimiter == ";" else "point"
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


@dataclass(frozen=True)
class _Body:
    """The rows under the header. `width` counts a usual row's cells, with those after its trailing separators."""

    path: Path
    delimiter: str
    header_row: int
    names: list[str]
    width: int
    skipped: Collection[int]

    def batches(self) -> Iterator[Batch]:
        blocks = blocks_of(self.path, self.delimiter, max(_BLOCK_BYTES, self.width * _BLOCK_BYTES_A_COLUMN))
        first = 1
        for parts in in_order(self._parse, blocks, min(thread_count(), _MOST_BLOCKS)):
            if parts is None:
                raise _open_quote(first)
            if kept := [batch for part in parts if (batch := self._data(part.cells, part.positions + first))]:
                yield kept[0] if len(kept) == 1 else _in_order(joined(kept))
            first += sum(len(part.positions) for part in parts)

    def _parse(self, block: bytes | None) -> list[ParsedRows] | None:
        return None if block is None else parse(block, self.delimiter, self.width)

    def _data(self, cells: pa.Table, numbers: np.ndarray) -> Batch | None:
        """Keep the rows that are data, given some of one width. One that does not fit the header is an error."""
        count = len(self.names)
        is_empty = _are_blank(cells.columns, len(cells))
        if count == 1 == cells.num_columns:
            is_empty &= pc.not_equal(cells[0], "").fill_null(True).to_numpy()
        is_data = ~is_empty & (numbers > self.header_row) & ~np.isin(numbers, list(self.skipped))
        fits = _are_blank(cells.columns[count:], len(cells)) & (cells.num_columns >= count)
        for number in numbers[is_data & ~fits][:1].tolist():
            cause = "" if cells.num_columns < count else f" A cell that holds {self.delimiter!r} needs quotes."
            raise TableError(
                f"row {number} is ragged: it has {counted(cells.num_columns, 'cell')}, but the header names "
                f"{count}.{cause} Correct the row, or leave it out with {option.skip_row(number)}. "
                f"If the layout was misjudged, pass {option.delimiter} or {option.header_row}."
            )
        rows = np.flatnonzero(is_data)
        if not len(rows):
            return None
        cells = pa.table(cells.columns[:count], self.names)
        is_one_run = rows[-1] - rows[0] == len(rows) - 1
        batch = Batch(cells.slice(rows[0], len(rows)) if is_one_run else cells.filter(is_data), numbers[rows])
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
    return Batch(batch.cells.take(order), batch.numbers[order])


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
