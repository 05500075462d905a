"""Excel and OpenDocument workbooks."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rulegen.columns.words import spell
from rulegen.errors import TableError, did_you_mean, option
from rulegen.options import Reading
from rulegen.tables.layout import HEAD_ROWS, find_header
from rulegen.tables.limits import check_width
from rulegen.tables.source import Source, source_of
from rulegen.tables.unpacking import PlainFile


def read(file: PlainFile, reading: Reading) -> Source:
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheet, notes = _sheet(workbook, reading.sheet)
            check_width(sheet.width)
            grid = _grid(sheet)
    except CalamineError as error:
        raise TableError(f"cannot read it as a workbook: {error}.") from error
    first_number = sheet.start[0] + 1 if sheet.start else 1
    skipped = reading.skipped_rows
    rows = [(at, cells) for at, cells in enumerate(grid, first_number) if at not in skipped and not _is_empty(cells)]
    head = rows[: (reading.header_row or 0) + HEAD_ROWS]
    header = find_header([(at, [_text(cell) for cell in cells]) for at, cells in head], reading.header_row)
    body = [(at, cells) for at, cells in rows if at > header.number]
    columns = [[cells[position] for _, cells in body] for position in range(len(header.headings))]
    return replace(source_of(header, columns, [at for at, _ in body], "row"), notes=notes)


def _sheet(workbook: CalamineWorkbook, wanted: str | int | None) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet that was asked for, or else the first that looks like a table, with a note that says which."""
    names, load = workbook.sheet_names, partial(_load, workbook)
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


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _grid(sheet: CalamineSheet) -> list[list[Any]]:
    """Return the used cells, with None for empty ones. A cell that is merged downwards counts in each of its rows."""
    grid: list[list[Any]] = [
        [cell.value if isinstance(cell, CellError) else None if cell == "" else cell for cell in cells]
        for cells in sheet.to_python(preserve_errors=True)
    ]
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
