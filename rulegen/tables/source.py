"""What every format gives the reader: named columns, in batches that can be gone through more than once."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa

from rulegen.columns.conversion import spelled
from rulegen.columns.dates import TIMESTAMP
from rulegen.columns.words import TEXT, clean_all
from rulegen.errors import TableError, option
from rulegen.model import LARGEST_EXACT_FLOAT, Cleaning, Kind
from rulegen.tables.limits import check_density, check_width

Cells = list[str | None]


@dataclass(frozen=True)
class Header:
    """`number` is the header's row, or 0 if there is none."""

    number: int
    headings: list[str]

    @property
    def names(self) -> list[str]:
        return [name or f"column {position}" for position, name in enumerate(clean_all(self.headings), 1)]


@dataclass(frozen=True)
class Batch:
    """Cells as the file holds them, and the number by which a person would find each row there.

    `empty` has the numbers of the rows with no cell filled, which are to be scored but say nothing else.
    """

    cells: pa.Table
    numbers: np.ndarray
    unit: str = "row"
    empty: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def without_empty_rows(self) -> Batch:
        is_kept = ~np.isin(self.numbers, self.empty)
        return Batch(self.cells.filter(is_kept), self.numbers[is_kept], self.unit) if len(self.empty) else self

    def place(self, position: int) -> str:
        return f"{self.unit} {self.numbers[position]}"


@dataclass(frozen=True)
class Source:
    """An open table.

    `names` are tidied, and `headings`, where they differ, are as the file has them. Strings are cells yet to be
    cleaned and typed, unless `is_typed`; a file that `is_text` has nothing else. A column that mixes types comes
    as text, and its own objects are in `mixed`.
    `kinds`, `target` and `ignored` are what the file declares. `usual_decimal` is as in Notation.
    `cleanings` says what the format's own parser did to a column.
    """

    names: Sequence[str]
    batches: Callable[[], Iterator[Batch]]
    headings: Sequence[str] | None = None
    is_typed: bool = False
    is_text: bool = False
    mixed: Mapping[str, Sequence[object]] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    target: str | None = None
    ignored: Sequence[str] = ()
    usual_decimal: str | None = "point"
    notes: Sequence[str] = ()
    cleanings: Mapping[str, Cleaning] = field(default_factory=dict)


def joined(batches: Sequence[Batch]) -> Batch:
    cells = pa.concat_tables(batch.cells for batch in batches)
    numbers, empty = (np.concatenate(parts) for parts in zip(*((b.numbers, b.empty) for b in batches), strict=True))
    return Batch(cells, numbers, batches[0].unit, empty)


def source_of(
    header: Header, columns: Sequence[Sequence[object]], numbers: Sequence[int], unit: str, empty: Sequence[int] = ()
) -> Source:
    """A column of one type keeps it. Any other becomes cells of text, to be typed as in a CSV file."""
    names, arrays, mixed = header.names, [], {}
    for name, objects in zip(names, columns, strict=True):
        types = set(map(type, objects)) - {type(None)}
        typed = _typed(objects, types)
        arrays.append(spelled(objects) if typed is None else typed)
        if typed is None and types - {str}:
            mixed[name] = objects
    batch = Batch(pa.table(arrays, names), np.array(numbers), unit, np.array(empty, np.int64))
    return Source(names, lambda: iter([batch]), header.headings, mixed=mixed)


def _typed(objects: Sequence, types: set[type]) -> pa.Array | None:
    if types == {bool}:
        return pa.array(objects, pa.bool_())
    if types and types <= {int, float}:
        with suppress(OverflowError, pa.ArrowInvalid):
            return _numbers(pa.array(objects, from_pandas=True))
    if types == {datetime.date}:
        return pa.array(objects, pa.date32())
    if types and types <= {datetime.date, datetime.datetime}:
        return pa.array(np.array(objects, "M8[us]"), TIMESTAMP, from_pandas=True)
    return None


def _numbers(values: pa.Array) -> pa.Array:
    """A workbook holds every number as a float, even in a column of whole numbers."""
    floats = values.drop_null().to_numpy()
    is_whole = (floats == np.floor(floats)).all() and (abs(floats) <= LARGEST_EXACT_FLOAT).all()
    return values.cast(pa.int64()) if is_whole else values


@dataclass(frozen=True)
class Attribute:
    """`kind` is None for an attribute that the file says to ignore. `read` respells each of its cells."""

    name: str
    kind: Kind | None
    values: Sequence[str] = ()
    read: Callable[[str], str] | None = None


def declared_source(
    attributes: Sequence[Attribute], target: str, lines: Iterable[tuple[int, str]], split: Callable[[str], Cells]
) -> Source:
    """Return the numbered lines as a table. `split` cuts a line into cells, or raises ValueError to say why not."""
    check_width(len(attributes))
    rows: dict[int, Cells] = {}
    size, is_padded = 0, False
    respelled = [(position, cache(attribute.read)) for position, attribute in enumerate(attributes) if attribute.read]
    for number, line in lines:
        size, is_padded = size + len(line), is_padded or ", " in line
        check_density(len(rows) + 1, len(attributes), size)
        try:
            rows[number] = cells = split(line)
            if len(cells) != len(attributes):
                raise ValueError(f"it is ragged, with {len(cells)} values for {len(attributes)} attributes")
            for position, read in respelled:
                cells[position] = cells[position] and read(cells[position])
        except ValueError as error:
            raise TableError(
                f"line {number}: {error}. Correct it, or leave it out with {option.skip_row(number)}."
            ) from None
    names = [attribute.name for attribute in attributes]
    columns = [pa.array([cells[position] for cells in rows.values()], TEXT) for position in range(len(names))]
    batch = Batch(pa.table(columns, names), np.array(list(rows)), "line")
    return Source(
        names,
        lambda: iter([batch]),
        is_typed=True,
        kinds={attribute.name: attribute.kind for attribute in attributes if attribute.kind},
        target=target,
        ignored=[attribute.name for attribute in attributes if attribute.kind is None],
        cleanings={
            name: Cleaning(is_padded, ("?",) * bool(cells.null_count))
            for name, cells in zip(names, columns, strict=True)
        },
    )
