"""One reader for every command: a file as typed columns, whole or batch by batch."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.cleaning import cleaned_column, codes_for, merged, observed, record_on, suited
from rulegen.columns.conversion import convert, decoded, kind_of_type
from rulegen.columns.encoding import as_frame, encode, frame_of
from rulegen.columns.inference import read_cells
from rulegen.columns.names import Names
from rulegen.columns.notation import Notation, Origin
from rulegen.columns.required import RequiredColumn, required_columns
from rulegen.columns.words import TEXT, has_any
from rulegen.errors import OptionError, TableError, log, option
from rulegen.files import PathLike
from rulegen.model import NO_CLEANING, Cleaning, DecisionList, Kind
from rulegen.options import Reading, Table, Types
from rulegen.parallel import each_column
from rulegen.tables.formats import opened, reported
from rulegen.tables.layout import check_last_row, check_no_second_header, check_sums, is_unnamed
from rulegen.tables.source import Batch, Source, joined


class ColumnReader:
    """Types the columns of an open table, batch after batch and all alike.

    `needs` are those of any rules. `witnesses` are the columns that may show the file's notation, as in `Notation`.
    """

    def __init__(
        self, source: Source, reading: Reading, needs: Collection[RequiredColumn], witnesses: Mapping[str, Kind | None]
    ) -> None:
        self.source, self.needed_kinds = source, dict[str, Kind]()
        self._needs: dict[str, list[RequiredColumn]] = defaultdict(list)
        for need in needs:
            # A column that two lists read as different types stays text, from which each converts it.
            is_agreed = self.needed_kinds.get(need.column, need.kind) is need.kind
            self.needed_kinds[need.column] = need.kind if is_agreed else Kind.TEXT
            self._needs[need.column].append(need)
        self._notation = Notation(
            reading,
            lambda: (batch.cells for batch in source.batches()),
            source.usual_decimal,
            {**witnesses, **self.needed_kinds},
        )
        # Numbers that the file itself marks as such are spelled with a point, whatever the text around them uses.
        pointed = [name for name, objects in source.mixed.items() if any(map(_is_fraction, objects))]
        for name in (*pointed, *source.kinds):
            self._notation.settled[name, Kind.NUMBER] = "point"

    def batches(self) -> Iterator[Batch]:
        """Yield the batches that have rows. A table that has none with a filled cell is an error."""
        is_empty = True
        for batch in self.source.batches():
            if (filled := batch.without_empty_rows()).cells.num_rows:
                is_empty = False
                if not self.source.is_typed:
                    check_no_second_header(filled)
                    check_last_row(filled)
            if batch.cells.num_rows:
                yield batch
        if is_empty:
            raise TableError("the table has no rows.")

    def columns(self, batch: Batch, kinds: Mapping[str, Kind | None]) -> dict[str, pa.ChunkedArray]:
        """Return these columns of a batch, each as its kind or, for None, as the kind that it shows."""

        def typed(name: str) -> pa.ChunkedArray:
            needs, cells, kind = (
                self._needs.get(name, []),
                batch.cells[name],
                kinds[name] or self.source.kinds.get(name),
            )
            named, cleaning = {word for need in needs for word in need.named}, [need.cleaning for need in needs]
            origin = Origin(name, self._notation, batch.place, named, reduce(merged, cleaning, NO_CLEANING))
            is_raw = cells.type == TEXT and not self.source.is_typed
            return self._without_codes(read_cells(cells, kind, origin) if is_raw else convert(cells, kind, origin))

        return dict(zip(kinds, each_column(typed, kinds, batch.cells.num_rows), strict=True))

    def cleaning(self, name: str, cells: pa.ChunkedArray, values: pa.ChunkedArray) -> Cleaning:
        """Return what was done to a column's cells to make them its values."""
        kind, notation = kind_of_type(values.type), self._notation
        if kind is None:
            return NO_CLEANING
        way = notation.settled.get((name, kind))
        cells, values = notation.vocabularies.get(name, (cells, values))
        # A point is what a file with commas is read with anyway, so it is worth recording only for another.
        is_usual = way == "point" and (
            name in self.source.kinds or (notation.usual_decimal and not (cells.type == TEXT and has_any(cells, ",")))
        )
        parts = [
            self.source.cleanings.get(name, NO_CLEANING),
            observed(cells, values, has_blanks=not self.source.is_typed) if cells.type == TEXT else NO_CLEANING,
            Cleaning(
                missing=codes_for(kind, notation.reading.missing_words),
                notation=None if is_usual else way,
                first_year=notation.first_years.get(name),
            ),
        ]
        cleaning = suited(reduce(merged, parts), kind)
        # A code was seen as text, and is known by its value.
        words = [code for code in cleaning.missing if kind is Kind.TEXT or codes_for(kind, [str(code)]) == (code,)]
        return replace(cleaning, missing=tuple(words))

    def _without_codes(self, values: pa.ChunkedArray) -> pa.ChunkedArray:
        """Blank the user's own missing values. Numbers and dates match by value, so -9999 is also -9999.0."""
        kind, own = kind_of_type(values.type), [word for word in self._notation.reading.missing_words if word]
        if not own or kind in (None, Kind.BOOLEAN):
            return values
        codes = tuple(own) if kind is Kind.TEXT else codes_for(kind, own)
        is_code = cleaned_column(encode("", values), Cleaning(missing=codes)).missing()
        return pc.if_else(is_code, None, decoded(values))


def read_frame(
    path: PathLike,
    reading: Reading,
    types: Types | None = None,
    ignore: Iterable[str] = (),
    rules: DecisionList | None = None,
) -> pd.DataFrame:
    """Read a file, giving each column the type that all its cells show, unless `types` or `rules` say otherwise.

    The frame carries a record of how each column was cleaned, for the rules that are learned from it.
    """
    with opened(path, reading) as source, reported(path):
        names = Names(source.names)
        ignored, typed = names.find_all(ignore, "to ignore"), names.kinds(types)
        kinds: dict[str, Kind | None] = {name: None for name in source.names if name not in source.ignored}
        witnesses = {name: typed.get(name) for name in kinds if name not in ignored}
        reader = ColumnReader(source, reading, required_columns(rules, names) if rules else [], witnesses)
        batch = joined(list(reader.batches())).without_empty_rows()
        columns = reader.columns(batch, kinds | _as_text(batch, ignored) | typed | reader.needed_kinds)
        frame = _frame(source, batch, columns)
        cleanings = each_column(
            lambda name: reader.cleaning(name, batch.cells[name], columns[name]), columns, len(frame)
        )
        record_on(frame, dict(zip(columns, cleanings, strict=True)))
        return frame


def reader_for(source: Source, reading: Reading, *models: DecisionList, with_target: bool = False) -> ColumnReader:
    """Only the columns that the lists declare may show the notation: of any other, nothing is known."""
    names = Names(source.names)
    needs = [need for model in models for need in required_columns(model, names, with_target=with_target)]
    declared = {each.name: each.kind for model in models for each in model.inputs if each.name in source.names}
    return ColumnReader(source, reading, needs, declared)


def frame_for(
    table: Table,
    reading: Reading,
    *models: DecisionList,
    with_target: bool = False,
    types: Types | None = None,
    keeps_empty_rows: bool = False,
) -> pd.DataFrame:
    """Return a table to be scored. In a file, the columns that the rules need have the types that they declare.

    Columns keep the file's own names. Any other cells of text stay text, unless `types` says otherwise.
    """
    if not isinstance(table, str | os.PathLike):
        frame = as_frame(table)
        if reading.missing:
            raise OptionError(
                f"{option.missing} is for a file. For a table in memory, list the codes in the rule file."
            )
        return frame
    with opened(table, reading) as source, reported(table):
        names = Names(source.names)
        reader = reader_for(source, reading, *models, with_target=with_target)
        batch = joined(list(reader.batches()))
        batch = batch if keeps_empty_rows else batch.without_empty_rows()
        kinds = dict.fromkeys(source.names) | _as_text(batch, set(source.names) - set(source.kinds))
        return _frame(source, batch, reader.columns(batch, kinds | names.kinds(types) | reader.needed_kinds))


def _as_text(batch: Batch, names: Iterable[str]) -> dict[str, Kind]:
    return {name: Kind.TEXT for name in names if batch.cells[name].type == TEXT}


def _frame(source: Source, batch: Batch, columns: Mapping[str, pa.ChunkedArray]) -> pd.DataFrame:
    columns = {name: values for name, values in columns.items() if not _is_margin(name, values)}
    if not source.is_typed:
        check_sums(batch, list(columns.values()))
    frame = frame_of(columns, batch.cells.num_rows)
    frame.attrs = {key: value for key, value in (("target", source.target), ("notes", tuple(source.notes))) if value}
    for note in source.notes:
        log.info(note)
    return frame


def _is_margin(name: str, values: pa.ChunkedArray) -> bool:
    return values.null_count == len(values) and is_unnamed(name)


def _is_fraction(cell: object) -> bool:
    return isinstance(cell, float) and cell % 1 > 0
