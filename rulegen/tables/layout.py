"""Finding the table in a sheet or a text file: its header under any title, and no row of totals at its foot."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.names import Names
from rulegen.columns.vocabulary import missing_words
from rulegen.columns.words import TEXT, quoted, spell
from rulegen.errors import TableError, option
from rulegen.model import Kind
from rulegen.tables.limits import check_width
from rulegen.tables.source import Batch, Header

# The header is looked for among this many rows.
HEAD_ROWS = 100

NumberedRow = tuple[int, list[str]]

_NUMERAL = re.compile(r"[-+(]?\W?\d[\d.,:/' \u00a0\u202f-]*(e[-+]?\d+)?\W{0,3}", re.IGNORECASE)
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum)( général| general)?|average|mean|summe|gesamt(summe|ergebnis)?|totale|totaal"
    r"|итого|合计|总计|合計|總計|총계|합계",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"column \d+")
_FEWEST_SUMMED = 5
_RIVAL_ROWS = 12
_FEWEST_TO_COMPARE = 10


def is_unnamed(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None


def find_header(head: Sequence[NumberedRow], number: int | None) -> Header:
    """Return the header among the first rows, each of which comes with its number. `number` is the user's choice."""
    rows = [(at, cells) for at, cells in head if _filled(cells)]
    if not rows:
        raise TableError("the table is empty: it has no header and no rows.")
    check_width(max(len(cells) for _, cells in rows))
    if number == 0:
        return Header(0, [f"column {position}" for position, _ in enumerate(rows[0][1], 1)])
    if number is not None and number not in dict(rows):
        raise TableError(f"row {number} is empty, so it cannot be the {option.header_row}.")
    header = Header(*_likeliest(rows)) if number is None else Header(number, dict(rows)[number])
    try:
        Names(header.names).require_distinct()
    except TableError as error:
        hint = f"If the names are in another row, pass {option.header_row} (0 for none)."
        raise TableError(f"row {header.number}: {error} {hint}") from None
    if number is None:
        _check_is_header(header, [row for row in rows if row[0] > header.number])
    return header


def _check_is_header(header: Header, below: Sequence[NumberedRow]) -> None:
    """Refuse names that look like a case, and a first case that looks like more names."""
    # A row that repeats the whole header has a message of its own.
    below = [(at, cells) for at, cells in below if len(cells) >= len(header.headings) and cells != header.headings]
    columns = [[cell.strip() for cell in column] for column in zip(*(cells for _, cells in below), strict=False)]
    pairs = [(name.strip(), cells) for name, cells in zip(header.headings, columns, strict=False) if name.strip()]
    confirm = option.header_row(header.number)
    if _looks_like_a_case(pairs):
        raise TableError(
            f"row {header.number} looks like a case, not like the names of columns. If the table has no header, "
            f"pass {option.header_row(0)}. If these are the names, pass {confirm}."
        )
    if len(below) > _FEWEST_TO_COMPARE and _are_distinct_words(below[0][1]):
        repetitive = [cells for _, cells in pairs if 3 * len(set(cells[1:])) <= len(cells)]
        if len(repetitive) > 1 and all(cells[0] and cells[0] not in cells[1:] for cells in repetitive):
            raise TableError(
                f"row {below[0][0]} looks like a second line of names. If it holds the names, pass "
                f"{option.header_row(below[0][0])}, or leave it out with {option.skip_row(below[0][0])}. "
                f"If it is a case, pass {confirm}."
            )


def _looks_like_a_case(columns: Sequence[tuple[str, Sequence[str]]]) -> bool:
    """Given each name with the cells below it, say whether some are like their cells, and none stands out."""
    numerals = [name for name, _ in columns if _NUMERAL.fullmatch(name)]
    # Columns may be numbered, or be named for years.
    is_series = all(map(str.isdecimal, numerals)) and {int(b) - int(a) for a, b in pairwise(numerals)} == {1}
    alike = 0
    for name, cells in columns:
        are_numerals = any(cells) and all(map(_NUMERAL.fullmatch, filter(None, cells)))
        if are_numerals and name not in numerals and name not in missing_words(Kind.NUMBER):
            return False
        alike += (are_numerals and not is_series) or (not are_numerals and name in cells)
    repeats = sum(len(set(cells)) < len(cells) / 2 or name in numerals for name, cells in columns)
    # One word that comes again below itself may be chance.
    return alike > max(repeats / 2, 0 if numerals else 1)


def check_no_second_header(batch: Batch) -> None:
    """Refuse a row that repeats the names, as where two exports were pasted together."""
    names, first = batch.cells.column_names, batch.cells.columns[0]
    position = pc.index(first, names[0]).as_py() if first.type == TEXT and len(names) > 1 else -1
    if position >= 0 and [str(cells[position].as_py()).strip() for cells in batch.cells.columns] == names:
        raise TableError(
            f"{batch.place(position)} repeats the header. "
            f"Delete it, or leave it out with {option.skip_row(int(batch.numbers[position]))}."
        )


def check_last_row(batch: Batch) -> None:
    """Refuse a last row that is a word such as "Total" and then nothing but numbers."""
    if batch.cells.num_rows < 3:
        return
    last = [(cells, spell(cells[-1].as_py()).strip()) for cells in batch.cells.columns if cells[-1].is_valid]
    filled = [(cells, text) for cells, text in last if text.strip("-–")]
    words = [(cells, text) for cells, text in filled if not _NUMERAL.fullmatch(text)]
    if len(words) == 1 < len(filled):
        cells, text = words[0]
        if _TOTAL.fullmatch(text.rstrip(":：")) and pc.index(cells, cells[-1]).as_py() == len(cells) - 1:
            raise _totals(batch, f"it says {quoted(text)}")


def check_sums(batch: Batch, columns: Sequence[pa.ChunkedArray]) -> None:
    """Refuse a last row whose numbers are the sums of those above, whatever its label says."""
    filled = [values for values in columns if values[-1].is_valid]
    numbers = [values for values in filled if values.type in (pa.int64(), pa.float64())]
    is_striking = len(numbers) > 1 or (len(numbers) == 1 and len(filled) < len(columns) and len(filled) <= 2)
    if is_striking and all(map(_ends_in_sum, numbers)):
        raise _totals(batch, "its numbers are the sums of those above")


def _filled(cells: Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, cells)))


def _likeliest(rows: Sequence[NumberedRow]) -> NumberedRow:
    """Take the first row that fills most of the table's width, unless a row soon after it has a better claim."""
    # Where most cells are empty, only the row of names shows how wide the table is.
    wordy = [len(_filled(cells)) for _, cells in rows[:_RIVAL_ROWS] if _are_distinct_words(cells)]
    usual = max([sorted(len(_filled(cells)) for _, cells in rows)[len(rows) * 3 // 4], *wordy])
    wide = [row for row in rows if 2 * _width(row[1]) > usual and not _is_detail(row[1])] or list(rows)
    header = wide[0]
    for position, row in enumerate(wide[1:_RIVAL_ROWS], 1):
        below = [cells for _, cells in wide[position + 1 :]]
        is_fuller = _width(row[1]) > _width(header[1]) and _width(header[1]) < usual
        follows_gap = row[0] > wide[position - 1][0] + 1 and _width(row[1]) == _width(header[1]) and row[1] != header[1]
        if (is_fuller or (follows_gap and _has_numbers(below))) and _could_head(row[1], below):
            header = row
    return header


def _width(cells: Sequence[str]) -> int:
    """Count the filled cells. The column of row labels that pandas and R write has no name, yet counts."""
    return len(_filled(cells)) + (len(cells) > 1 and not cells[0].strip() and bool(cells[1].strip()))


def _is_detail(cells: Sequence[str]) -> bool:
    filled = _filled(cells)
    return len(filled) <= 2 and filled[0].endswith((":", "：")) and not filled[-1].endswith((":", "："))


def _are_distinct_words(cells: Sequence[str]) -> bool:
    filled = _filled(cells)
    return len(set(filled)) == len(filled) and not any(map(_NUMERAL.fullmatch, filled))


def _could_head(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are distinct words, and do not come again as values in their columns."""
    if not below or not _are_distinct_words(cells):
        return False
    return not any(name.strip() and name == cell for row in below for name, cell in zip(cells, row, strict=False))


def _has_numbers(rows: Sequence[Sequence[str]]) -> bool:
    return all(any(map(_NUMERAL.fullmatch, _filled(cells))) for cells in rows)


def _ends_in_sum(values: pa.ChunkedArray) -> bool:
    above, last = values[:-1].cast(pa.float64(), safe=False), values[-1].as_py()
    if not math.isclose(pc.sum(above).as_py() or 0, last, rel_tol=1e-6):
        return False
    return pc.sum(pc.not_equal(above, 0), min_count=0).as_py() >= _FEWEST_SUMMED and last > pc.max(above).as_py()


def _totals(batch: Batch, evidence: str) -> TableError:
    return TableError(
        f"{batch.place(-1)} is a row of totals, not a case: {evidence}. "
        f"Delete it, or leave it out with {option.skip_row(int(batch.numbers[-1]))}."
    )
