"""Writing batches of rows as CSV, Parquet or xlsx, with every cell as it came."""

import datetime
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.conversion import decoded, kind_of_type, spelled
from rulegen.columns.words import TEXT, has_any, spell, string_buffers
from rulegen.errors import OutputError
from rulegen.export.documents.xlsx import write_cell
from rulegen.files import PathLike
from rulegen.model import Kind
from rulegen.model.values import PLAIN_FORMS

# Excel's own limits.
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
_MAX_DIGITS = 15
_FIRST_YEAR = 1901

# A number that a spreadsheet shows just as it is written: no leading zeros, and no trailing ones after a point.
_PLAIN_NUMBER = re.compile(rf"(?=.{{1,{_MAX_DIGITS}}}$)(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])")
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}


@dataclass(frozen=True)
class Sheet:
    """A table to write, in at least one batch. Columns go by position, since headings may be blank.

    `mixed` holds the objects of columns that mix types. `untyped` columns are cells of a text file.
    """

    headings: Sequence[str]
    batches: Iterable[pa.Table]
    mixed: Mapping[int, Sequence[object]] = field(default_factory=dict)
    untyped: frozenset[int] = frozenset()


Writer = Callable[[Path, Sheet], None]

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".ndjson", ".arff", ".zip", ".xz", ".feather")


def writer_for(path: PathLike) -> Writer:
    """Return the writer that a file's extension asks for. Any that is not a known format means CSV."""
    name = Path(Path(path).name.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    suffix = name.with_suffix("").suffix if compression else name.suffix
    if suffix in _NOT_WRITTEN or (compression and suffix in (".xlsx", ".parquet")):
        raise OutputError(f"{path}: cannot write this format. Use .csv, .csv.gz, .tsv, .parquet or .xlsx.")
    if suffix == ".xlsx":
        return _write_xlsx
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    return partial(_write_delimited, delimiter="\t" if suffix == ".tsv" else ",", compression=compression)


def _write_parquet(path: Path, rows: Sheet) -> None:
    from pyarrow import parquet

    batches: Iterator[pa.Table] = iter(rows.batches)
    first = next(batches)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _write_delimited(path: Path, rows: Sheet, delimiter: str, compression: str | None) -> None:
    """Arrow's own writer puts every string in quotes, so lines are joined here, with quotes only where needed."""
    heading_row = [pa.chunked_array([[heading]], TEXT) for heading in rows.headings]
    with path.open("wb") as file, pa.output_stream(file, compression=compression) as output:
        for columns in chain([heading_row], (batch.columns for batch in rows.batches)):
            texts = (_as_text(values) if at in rows.untyped else _disarmed(values) for at, values in enumerate(columns))
            cells = [_with_quotes(text, delimiter) for text in texts]
            cells[-1] = _join([cells[-1], _text("\n")], "")
            for lines in _join(cells, delimiter).chunks:
                output.write(string_buffers(lines)[1])


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    values = decoded(values)
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(values.cast(TEXT), r"\.0+(Z|[-+]\d+)?$", r"\1")
    is_plain = values.type == TEXT or pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    return values.cast(TEXT) if is_plain or values.type in (pa.bool_(), pa.date32()) else spelled(values.to_pylist())


def _disarmed(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the values as text, with an apostrophe before any that a spreadsheet would take for a formula."""
    cells = _as_text(values)
    if kind_of_type(values.type) is not Kind.TEXT:
        return cells
    starts = (
        characters.take(offsets[:-1], mode="clip")
        for offsets, characters in map(string_buffers, cells.chunks)
        if len(characters)
    )
    if not any(np.isin(first, list(b"=+-@\t\r")).any() for first in starts):
        return cells
    is_number = pc.match_substring_regex(cells, f"^{PLAIN_FORMS[Kind.NUMBER]}%?$")
    is_formula = pc.and_not(pc.match_substring_regex(cells, r"(?s)^[\t\r]*[-=+@].*[\pL\pN]"), is_number)
    return pc.if_else(is_formula, _join([_text("'"), cells], ""), cells)


def _with_quotes(cells: pa.ChunkedArray, delimiter: str) -> pa.ChunkedArray:
    special = f'{delimiter}"\r\n'
    if not has_any(cells, special):
        return cells
    enclosed = _join([_text('"'), pc.replace_substring(cells, '"', '""'), _text('"')], "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), enclosed, cells)


def _join(parts: Sequence[pa.ChunkedArray | pa.Scalar], separator: str) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*parts, _text(separator), null_handling="replace")


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, TEXT)


def _write_xlsx(path: Path, rows: Sheet) -> None:
    """Text is always written as text, so a cell that starts with = is no formula."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import XlsxFileError

    if len(rows.headings) > _MAX_COLUMNS:
        raise _too_large(f"{_MAX_COLUMNS:,} columns")
    # The batches are gathered first, so that a table that is too long is refused before the slow part.
    batches, row_count = [], 1
    for batch in rows.batches:
        batches.append(batch)
        if (row_count := row_count + len(batch)) > _MAX_ROWS:
            raise _too_large(f"{_MAX_ROWS:,} rows")
    try:
        with (
            tempfile.TemporaryDirectory(prefix="rulegen-") as scratch,
            Workbook(path, {"constant_memory": True, "tmpdir": scratch}) as workbook,
        ):
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
            for column, heading in enumerate(rows.headings):
                sheet.set_column(column, column, min(max(len(heading) + 2, 18), 50))
            for row, cells in enumerate(_cells(rows, batches)):
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, formats)
    except XlsxFileError as error:
        raise OutputError(f"cannot write the workbook: {error}") from error


def _cells(rows: Sheet, batches: Sequence[Any]) -> Iterator[Sequence[object]]:
    yield rows.headings
    for batch in batches:
        columns = [rows.mixed.get(position) or values.to_pylist() for position, values in enumerate(batch.columns)]
        for position in rows.untyped:
            columns[position] = [_number_if_plain(cell) for cell in columns[position]]
        yield from zip(*columns, strict=True)


def _number_if_plain(cell: Any) -> object:
    return float(cell) if cell and _PLAIN_NUMBER.fullmatch(cell) else cell


def _write_cell(sheet: Any, row: int, column: int, cell: Any, formats: dict[type, Any]) -> None:
    if cell is None or cell != cell:
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif _is_sheet_number(cell):
        sheet.write_number(row, column, float(cell))
    elif _is_sheet_date(cell):
        sheet.write_datetime(row, column, cell, formats.get(type(cell), formats[datetime.datetime]))
    elif len(text := spell(cell)) > _MAX_CELL_LENGTH:
        raise _too_large(f"{_MAX_CELL_LENGTH:,} characters in a cell, and row {row + 1} has more")
    else:
        write_cell(sheet, row, column, text, None)


def _is_sheet_number(cell: object) -> bool:
    if isinstance(cell, int | Decimal):
        whole, _, decimals = f"{Decimal(cell):f}".partition(".")
        return len((whole + decimals.rstrip("0")).lstrip("-0")) <= _MAX_DIGITS
    return isinstance(cell, float) and math.isfinite(cell)


def _is_sheet_date(cell: object) -> bool:
    """A sheet has no time zones and no early dates; those go in as text."""
    if not isinstance(cell, datetime.date | datetime.time):
        return False
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", _FIRST_YEAR) >= _FIRST_YEAR


def _too_large(limit: str) -> OutputError:
    return OutputError(f"an Excel sheet holds at most {limit}. Write .csv or .parquet instead.")
