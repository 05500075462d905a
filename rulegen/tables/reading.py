"""One reader for every command: a file as typed columns, whole or batch by batch."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.conversion import convert, decoded, kind_of_type
from rulegen.columns.encoding import as_frame, frame_of
from rulegen.columns.inference import read_cells
from rulegen.columns.names import Names
from rulegen.columns.notation import Notation, Origin, blanked
from rulegen.columns.required import RequiredColumn, required_columns
from rulegen.columns.words import TEXT
from rulegen.errors import TableError, log
from rulegen.files import PathLike
from rulegen.model import DecisionList, Kind
from rulegen.options import Reading, Table, Types
from rulegen.parallel import each_column
from rulegen.tables.formats import opened, reported
from rulegen.tables.layout import check_last_row, check_no_second_header, check_sums, is_unnamed
from rulegen.tables.source import Batch, Source, joined


class ColumnReader:
    """Types the columns of an open table, batch after batch and all alike. `needs` are those of any rules."""

    def __init__(self, source: Source, reading: Reading, needs: Collection[RequiredColumn]) -> None:
        self.source = source
        self.needed_kinds: dict[str, Kind] = {}
        self.named: dict[str, frozenset[str]] = defaultdict(frozenset)
        for need in needs:
            # A column that two lists read as different types stays text, from which each converts it.
            is_agreed = self.needed_kinds.get(need.column, need.kind) is need.kind
            self.needed_kinds[need.column] = need.kind if is_agreed else Kind.TEXT
            self.named[need.column] |= need.named
        self.notation = Notation(reading, lambda: (batch.cells for batch in source.batches()), source.usual_decimal)
        # Numbers that the file itself marks as such are spelled with a point, whatever the text around them uses.
        pointed = [name for name, objects in source.mixed.items() if any(map(_is_fraction, objects))]
        for name in (*pointed, *source.kinds):
            self.notation.settled[name, Kind.NUMBER] = "point"

    def batches(self) -> Iterator[Batch]:
        """Yield the batches that have rows. A table that has none is an error."""
        is_empty = True
        for batch in self.source.batches():
            if batch.cells.num_rows:
                is_empty = False
                if not self.source.is_typed:
                    check_no_second_header(batch)
                    check_last_row(batch)
                yield batch
        if is_empty:
            raise TableError("the table has no rows.")

    def columns(self, batch: Batch, kinds: Mapping[str, Kind | None]) -> dict[str, pa.ChunkedArray]:
        """Return these columns of a batch, each as its kind or, for None, as the kind that it shows."""

        def typed(name: str) -> pa.ChunkedArray:
            origin = Origin(name, self.notation, batch.place, self.named.get(name, ()))
            return self._column(batch.cells[name], kinds[name] or self.source.kinds.get(name), origin)

        return dict(zip(kinds, each_column(typed, kinds, batch.cells.num_rows), strict=True))

    def _column(self, cells: pa.ChunkedArray, kind: Kind | None, origin: Origin) -> pa.ChunkedArray:
        if cells.type == TEXT and not self.source.is_typed:
            return read_cells(cells, kind, origin)
        own = [word for word in self.notation.reading.missing_words if word]
        if own and kind_of_type(cells.type) in (Kind.TEXT, Kind.NUMBER):
            cells = decoded(cells)
            cells = pc.if_else(blanked(cells.cast(TEXT), own).is_valid(), cells, None)
        return convert(cells, kind, origin)


def read_frame(
    path: PathLike,
    reading: Reading,
    types: Types | None = None,
    ignore: Iterable[str] = (),
    rules: DecisionList | None = None,
) -> pd.DataFrame:
    """Read a file, giving each column the type that all its cells show, unless `types` or `rules` say otherwise."""
    with opened(path, reading) as source, reported(path):
        names = Names(source.names)
        reader = ColumnReader(source, reading, required_columns(rules, names) if rules else [])
        batch = joined(list(reader.batches()))
        kinds: dict[str, Kind | None] = {name: None for name in source.names if name not in source.ignored}
        kinds |= _as_text(batch, names.find_all(ignore, "to ignore"))
        return _frame(reader, batch, kinds | names.kinds(types) | reader.needed_kinds)


def frame_for(
    table: Table, reading: Reading, *models: DecisionList, with_target: bool = False, types: Types | None = None
) -> pd.DataFrame:
    """Return a table to be scored. In a file, the columns that the rules need have the types that they declare.

    Columns keep the file's own names. Any other cells of text stay text, unless `types` says otherwise.
    """
    if not isinstance(table, str | os.PathLike):
        return as_frame(table)
    with opened(table, reading) as source, reported(table):
        names = Names(source.names)
        needs = [need for model in models for need in required_columns(model, names, with_target=with_target)]
        reader = ColumnReader(source, reading, needs)
        batch = joined(list(reader.batches()))
        kinds = dict.fromkeys(source.names) | _as_text(batch, set(source.names) - set(source.kinds))
        return _frame(reader, batch, kinds | names.kinds(types) | reader.needed_kinds)


def _as_text(batch: Batch, names: Iterable[str]) -> dict[str, Kind]:
    return {name: Kind.TEXT for name in names if batch.cells[name].type == TEXT}


def _frame(reader: ColumnReader, batch: Batch, kinds: Mapping[str, Kind | None]) -> pd.DataFrame:
    source = reader.source
    columns = {name: values for name, values in reader.columns(batch, kinds).items() if not _is_margin(name, values)}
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
