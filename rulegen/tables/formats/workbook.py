"""Excel and OpenDocument workbooks."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rulegen.columns.words import spell
from rulegen.errors import TableError, did_you_mean, option
from rulegen.options import Reading
from rulegen.tables.layout import HEAD_ROWS, find_header
from rulegen.tables.limits import check_density, check_width
from rulegen.tables.source import Source, source_of
from rulegen.tables.unpacking import PlainFile

_INDEX_PARTS = ("workbook.xml", "_rels/workbook.xml.rels")
# How many times its own size a workbook may well unpack to.
_PACKING = 20
_FAR_CELL = "Clear any stray cell far from the table: Ctrl+End goes to the last."


def read(file: PlainFile, reading: Reading) -> Source:
    with _opened(file.path) as workbook:
        sheet, notes = _sheet(workbook, reading.sheet, partial(_load, workbook, file.path))
        grid = _grid(sheet)

    first_number, skipped = sheet.start[0] + 1 if sheet.start else 1, reading.skipped_rows
    filled = {at: cells for at, cells in enumerate(grid, first_number) if at not in skipped and not _is_empty(cells)}
    head = islice(filled.items(), (reading.header_row or 0) + HEAD_ROWS)
    header = find_header([(at, [_text(cell) for cell in cells]) for at, cells in head], reading.header_row)
    body = [at for at in filled if at > header.number]
    # An empty row between two others is a case too.
    numbers = [at for at in range(body[0], body[-1] + 1) if at not in skipped] if body else []
    columns = [
        [filled[at][position] if at in filled else None for at in numbers] for position in range(len(header.headings))
    ]
    return replace(source_of(header, columns, numbers, "row", [at for at in numbers if at not in filled]), notes=notes)


def sheets(path: Path, *names: str) -> list[dict[int, list[Any]]]:
    """Return the cells of some sheets, from column A on, by the number of their row. Errors stay errors."""
    with _opened(path) as workbook:
        for name in (name for name in names if name not in workbook.sheet_names):
            raise TableError(f'there is no sheet "{name}". Start from the workbook that rulegen export writes.')
        return [
            {
                at: [None] * left + [None if cell == "" else cell for cell in cast(list[Any], cells)]
                for at, cells in enumerate(sheet.to_python(preserve_errors=True), top + 1)
            }
            for sheet in (_load(workbook, path, name) for name in names)
            for top, left in [sheet.start or (0, 0)]
        ]


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            yield workbook
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes():
            raise TableError("the workbook has a password. Open it, remove the password, and save a copy.") from error
        raise TableError(f"cannot read it as a workbook: {error}.") from error


def _sheet(
    workbook: CalamineWorkbook, wanted: str | int | None, load: Callable[[str], CalamineSheet]
) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet that was asked for, or else the first that looks like a table, with a note that says which."""
    names = workbook.sheet_names
    if wanted is not None:
        by_spelling = {str(at): name for at, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
        name = by_spelling.get(str(wanted).casefold())
        if name is None:
            hint = did_you_mean(str(wanted), names)
            raise TableError(f'there is no sheet "{wanted}".{hint} The sheets are: {", ".join(names)}.')
        return load(name), []
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    visible = [sheet.name for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == shown]
    if not visible:
        raise TableError(f"the workbook has no visible sheet. Name one with {option.sheet}.")
    sheets = map(load, visible)
    sheet = next((sheet for sheet in sheets if min(sheet.width, sheet.height) > 1), None)
    sheet = sheet or max(map(load, visible), key=lambda sheet: sheet.height)
    note = f'Read the sheet "{sheet.name}"; {option.sheet} chooses among {", ".join(visible)}.'
    return sheet, [note] if len(visible) > 1 else []


def _load(workbook: CalamineWorkbook, path: Path, name: str) -> CalamineSheet:
    xml, awaits_calculation = _sheet_xml(path, name)
    _check_extent(xml)
    _check_formulas(xml, awaits_calculation)
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_width(sheet.width)
    # The other formats have no such look ahead, but most of the memory is taken only from here on.
    check_density(sheet.height, sheet.width, len(xml) or _PACKING * path.stat().st_size, _FAR_CELL)
    return sheet


def _sheet_xml(path: Path, name: str) -> tuple[bytes, bool]:
    """Return a sheet's XML, or nothing if it is in no xlsx file, and whether its formulas await calculation."""
    with (
        suppress(KeyError, StopIteration, zipfile.BadZipFile, ElementTree.ParseError),
        zipfile.ZipFile(path) as archive,
    ):
        sheets, links = (ElementTree.fromstring(archive.read(f"xl/{part}")) for part in _INDEX_PARTS)
        sheet = next(sheet for sheet in sheets.iterfind(".//{*}sheet") if sheet.get("name") == name)
        link = next(
            link
            for link in links
            if any(key.endswith("}id") and link.get("Id") == value for key, value in sheet.items())
        )
        xml = archive.read(posixpath.join("xl", link.get("Target", "")).lstrip("/"))
        return xml, sheets.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    return b"", False


def _check_extent(xml: bytes) -> None:
    """The library fills the whole rectangle between the corner cells, so one far cell could take gigabytes."""
    columns = set(re.findall(rb'<c r="([A-Z]+)\d+"[^>]*(?<!/)>', xml))
    rows = [int(row) for row in re.findall(rb'<row r="(\d+)"[^>]*>(?:<c [^>]*/>)*+<c ', xml)]
    if columns and rows:
        numbers = [reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) for letters in columns]
        check_density(max(rows) - min(rows) + 1, max(numbers) - min(numbers) + 1, len(xml), _FAR_CELL)


def _check_formulas(xml: bytes, awaits_calculation: bool) -> None:
    """Programs that write formulas leave their results out, or write 0 for each."""
    formulas = (
        re.findall(rb'<c r="(\w+)"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?', xml) if b"<f" in xml else []
    )
    unsaved = [cell for cell, attributes, result in formulas if not result and b't="str"' not in attributes]
    if awaits_calculation and {result for *_, result in formulas} == {b"0"}:
        unsaved = [formulas[0][0]]
    if unsaved:
        raise TableError(
            f"the formula in cell {unsaved[0].decode()} has no saved result. "
            "Open the workbook in a spreadsheet, and save it again."
        )


def _grid(sheet: CalamineSheet) -> list[list[Any]]:
    """Return the used cells, with None for empty ones. A cell that is merged downwards counts in each of its rows."""
    grid: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for cells in grid:
        cells[:] = (cell.value if isinstance(cell, CellError) else None if cell == "" else cell for cell in cells)
    top, left = sheet.start or (0, 0)
    with suppress(MergedCellsNotSupported):
        for (first, column), (last, _) in sheet.merged_cell_ranges:
            if first >= top and 0 <= column - left < sheet.width:
                for cells in grid[first - top + 1 : last - top + 1]:
                    cells[column - left] = grid[first - top][column - left]
    return grid


def _text(cell: object) -> str:
    return "" if cell is None else spell(cell)


def _is_empty(cells: list[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and cell.isspace()) for cell in cells)
