"""What every format gives the reader: named columns, in batches that can be gone through more than once."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from rulegen.columns.conversion import spelled
from rulegen.columns.dates import TIMESTAMP
from rulegen.columns.words import TEXT, clean_all
from rulegen.errors import TableError, option
from rulegen.model import LARGEST_EXACT_FLOAT, Kind
from rulegen.tables.limits import check_width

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
    """Cells as the file holds them, and the number by which a person would find each row there."""

    cells: pa.Table
    numbers: np.ndarray
    unit: str = "row"

    def place(self, position: int) -> str:
        return f"{self.unit} {self.numbers[position]}"


@dataclass(frozen=True)
class Source:
    """An open table.

    `names` are tidied, and `headings`, where they differ, are as the file has them. Strings are cells yet to be
    cleaned and typed, unless `is_typed`; a file that `is_text` has nothing else. A column that mixes types comes
    as text, and its own objects are in `mixed`.
    `kinds`, `target` and `ignored` are what the file declares. `usual_decimal` is as in Notation.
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


def joined(batches: Sequence[Batch]) -> Batch:
    cells = pa.concat_tables(batch.cells for batch in batches)
    return Batch(cells, np.concatenate([batch.numbers for batch in batches]), batches[0].unit)


def source_of(header: Header, columns: Sequence[Sequence[object]], numbers: Sequence[int], unit: str) -> Source:
    """A column of one type keeps it. Any other becomes cells of text, to be typed as in a CSV file."""
    names, arrays, mixed = header.names, [], {}
    for name, objects in zip(names, columns, strict=True):
        types = set(map(type, objects)) - {type(None)}
        typed = _typed(objects, types)
        arrays.append(spelled(objects) if typed is None else typed)
        if typed is None and types - {str}:
            mixed[name] = objects
    batch = Batch(pa.table(arrays, names), np.array(numbers), unit)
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
    """`kind` is None for an attribute that the file says to ignore."""

    name: str
    kind: Kind | None
    values: Sequence[str] = ()


def declared_source(
    attributes: Sequence[Attribute], target: str, lines: Iterable[tuple[int, str]], split: Callable[[str], Cells]
) -> Source:
    """Return the numbered lines as a table. `split` cuts a line into cells, or raises ValueError to say why not."""
    check_width(len(attributes))
    rows = {}
    for number, line in lines:
        try:
            rows[number] = cells = split(line)
            if len(cells) != len(attributes):
                raise ValueError(f"it is ragged, with {len(cells)} values for {len(attributes)} attributes")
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
    )
