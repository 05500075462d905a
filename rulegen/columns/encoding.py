"""The one edge between tables of other libraries and plain arrays: any table as a frame, and a series as a Column."""

import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.column import MISSING_CODE, Column, code_type
from rulegen.columns.conversion import convert, decoded, is_rounded_as_float, is_string, kind_of_type, spelled
from rulegen.columns.inference import read_cells
from rulegen.columns.names import Names
from rulegen.columns.notation import Notation, Origin
from rulegen.columns.words import TEXT
from rulegen.errors import TableError
from rulegen.model import Kind, Value
from rulegen.options import Reading
from rulegen.parallel import each, each_column

_TEXT_DTYPE = pd.StringDtype("pyarrow", na_value=np.nan)

type Values = np.ndarray | pa.ChunkedArray

_BOOLEANS = (False, True)
# Comparing Arrow's view of every string with a few short words beats hashing it. Views reach only so far into the text.
_FEW_WORDS, _SHORT_WORD, _REACH_OF_VIEWS = 16, 12, 1 << 31
_CHUNK_ROWS = 1 << 17


def as_frame(table: Any) -> pd.DataFrame:
    """Return a pandas, Polars or Arrow table as a DataFrame that shares its memory."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        arrow = without_index(pa.table(table))
        columns = dict(enumerate(map(pd.arrays.ArrowExtensionArray, arrow.columns)))
        frame = pd.DataFrame(columns, pd.RangeIndex(len(arrow)), copy=False)
        frame.columns = pd.Index(arrow.column_names)  # Two may have the same name.
        return frame
    raise TableError(f"expected a pandas, Polars or Arrow table, or the path of a file, not {type(table).__name__}.")


def series_of(frame: pd.DataFrame, wanted: object, purpose: str = "in the table") -> tuple[str, pd.Series]:
    """Return the table's name for a column, and the column. `purpose` completes "there is no column X ..."."""
    names = Names(frame.columns)
    name = names.find(wanted, purpose)
    return name, frame.iloc[:, names.all.index(name)]


def without_index(table: pa.Table) -> pa.Table:
    """Drop the unnamed index that pandas stores with a table. A named index stays, as a column."""
    stored = [name for name in table.column_names if name.startswith("__index_level_")]
    return table.drop_columns(stored).replace_schema_metadata()


def frame_of(columns: Mapping[str, pa.ChunkedArray], row_count: int) -> pd.DataFrame:
    """Return Arrow columns as a DataFrame, with the types that pandas users expect wherever those lose nothing."""
    arrays = dict(zip(columns, each_column(_pandas_array, columns.values(), row_count), strict=True))
    return pd.DataFrame(arrays, index=pd.RangeIndex(row_count), copy=False)


def _pandas_array(values: pa.ChunkedArray) -> Any:
    held = values.type
    if is_string(held):
        return values.cast(TEXT).to_pandas(types_mapper={TEXT: _TEXT_DTYPE}.get)
    if pa.types.is_boolean(held) and values.null_count:
        return values.to_pandas(types_mapper={held: pd.BooleanDtype()}.get)
    if pa.types.is_decimal(held) or kind_of_type(held) is None or is_rounded_as_float(values):
        return pd.arrays.ArrowExtensionArray(values)
    if pa.types.is_dictionary(held) or getattr(held, "tz", None):
        return values.to_pandas().copy()
    # Arrow may lend its memory read-only, and a user may want to edit the frame.
    return np.require(values.to_numpy(), requirements="W")


def values_of(name: str, series: pd.Series, kind: Kind | None = None) -> Values:
    """Return NumPy's own numbers and booleans as they are, and anything else as Arrow holds it."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return series.to_numpy()
    held = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    if isinstance(held, pd.IntervalDtype | pd.PeriodDtype):
        return _spelled(series)
    try:
        values = pa.array(series.to_numpy() if dtype == np.dtype(object) else series.array, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, ValueError:
        # Objects of several types are typed like the cells of a workbook, so a word among numbers is an error.
        text = _spelled(series)
        typed = text if kind else read_cells(text, None, Origin(name))
        return text if typed.type == TEXT else typed
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def as_arrow(values: Values) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(values, from_pandas=True)]) if isinstance(values, np.ndarray) else values


def kind_in(values: Values) -> Kind | None:
    if isinstance(values, np.ndarray):
        return Kind.BOOLEAN if values.dtype.kind == "b" else Kind.NUMBER
    return kind_of_type(values.type)


def encode(name: str, values: Values, kind: Kind | None = None, origin: Origin | None = None) -> Column:
    """Return the values as a column of `kind`, or of the kind that they come as."""
    if kind not in (None, kind_in(values)):
        values = convert(as_arrow(values), kind, origin or Origin(name))
    if isinstance(values, np.ndarray):
        return _from_numpy(name, values)
    match kind_of_type(values.type):
        case Kind.TEXT:
            return _from_text(name, values)
        case Kind.NUMBER:
            return _from_numbers(name, Kind.NUMBER, decoded(values))
        case Kind.DATE:
            # A timestamp counts as the day that its own time zone's calendar shows.
            return _from_numbers(name, Kind.DATE, decoded(values).cast(pa.date32(), safe=False).cast(pa.int32()))
        case Kind.BOOLEAN:
            codes = decoded(values).cast(pa.int8()).fill_null(MISSING_CODE)
            return Column(name, Kind.BOOLEAN, codes.to_numpy(), _BOOLEANS)
    raise TableError(f'column "{name}" holds {values.type}, and rules test only text, numbers, dates and booleans.')


def encode_among(name: str, strings: pa.ChunkedArray, words: Collection[str]) -> Column:
    """Tell only these words apart, and give all other text one last category."""
    categories, strings = sorted(words), strings.cast(TEXT)
    codes = np.full(len(strings), len(categories), code_type(len(categories) + 1))

    def find_from(start: int) -> None:
        chunk, own = strings[start : start + _CHUNK_ROWS], codes[start : start + _CHUNK_ROWS]
        for code, is_word in enumerate(_equal_to(chunk, [word.encode() for word in categories])):
            own -= is_word.view(np.int8) * np.int8(len(categories) - code)

    if not are_few_and_short(categories) or strings.nbytes >= _REACH_OF_VIEWS:
        codes[:] = pc.index_in(strings, pa.array(categories, TEXT)).fill_null(len(categories)).to_numpy()
    elif categories:
        each(None, find_from, range(0, len(codes), _CHUNK_ROWS))
    if strings.null_count:
        codes[strings.is_null().to_numpy()] = MISSING_CODE
    return Column(name, Kind.TEXT, codes, (*categories, f"{max(categories, default='')} and others"))


def are_few_and_short(words: Collection[str]) -> bool:
    return len(words) <= _FEW_WORDS and all(len(word.encode()) <= _SHORT_WORD for word in words)


def _equal_to(strings: pa.ChunkedArray, words: Iterable[bytes]) -> Iterator[np.ndarray]:
    """Yield for each word a mask of the strings that are it. A view is a length and 12 bytes, padded with zeros."""
    views = strings.combine_chunks().cast(pa.string_view())
    heads, tails = np.frombuffer(views.buffers()[1], np.uint64, 2 * len(views)).reshape(-1, 2).T
    heads = heads.copy()  # Side by side, they compare several times as fast.
    for word in words:
        head, tail = np.frombuffer(struct.pack("=i12s", len(word), word), np.uint64)
        yield (heads == head) & (tails == tail) if len(word) > 4 else heads == head


def _spelled(series: pd.Series) -> pa.ChunkedArray:
    return spelled([None if is_gap else value for value, is_gap in zip(series, series.isna(), strict=True)])


def _from_numpy(name: str, values: np.ndarray) -> Column:
    if values.dtype.kind == "b":
        return Column(name, Kind.BOOLEAN, values.view(np.int8), _BOOLEANS)
    is_odd = not values.dtype.isnative or (values.dtype.kind == "f" and values.itemsize not in (4, 8))
    return Column(name, Kind.NUMBER, values.astype(float) if is_odd else values)


def _from_numbers(name: str, kind: Kind, values: pa.ChunkedArray) -> Column:
    if pa.types.is_decimal(values.type):
        # Arrow's direct cast can miss the nearest double by one step, which would move a value across a threshold.
        values = read_cells(values.cast(TEXT), kind, Origin(name, Notation(Reading(decimal="point"))))
    exact = values.fill_null(0).to_numpy() if is_rounded_as_float(values) else None
    return Column(name, kind, _from_numpy(name, values.to_numpy()).values, exact=exact)


def _from_text(name: str, values: pa.ChunkedArray) -> Column:
    if values.null_count == len(values):
        return Column(name, Kind.TEXT, np.full(len(values), MISSING_CODE, np.int8))
    is_coded = pa.types.is_dictionary(values.type) and values.type.value_type in (pa.string(), TEXT)
    if not is_coded:
        values = decoded(values) if pa.types.is_dictionary(values.type) else values
        values = (values if is_string(values.type) else spelled(values.to_pylist())).dictionary_encode()
    chunks = (values.unify_dictionaries() if is_coded else values).chunks
    words = chunks[0].dictionary.cast(TEXT)
    # A caller's dictionary may list words that no row has.
    categories = (values.unique().cast(TEXT).unique() if is_coded else words).drop_null().sort()
    found = pc.index_in(words, categories).fill_null(MISSING_CODE).to_numpy()
    codes = np.append(found, MISSING_CODE).astype(code_type(len(categories)))
    parts = [codes.take(_positions(chunk.indices)) for chunk in chunks]
    return Column(
        name, Kind.TEXT, parts[0] if len(parts) == 1 else np.concatenate(parts), tuple(categories.to_pylist())
    )


def _positions(indices: pa.Array) -> np.ndarray:
    """Return a dictionary's indices, with -1 for null."""
    return (indices.cast(pa.int32()).fill_null(-1) if indices.null_count else indices).to_numpy()


def convert_one(name: str, value: object, kind: Kind, named: Collection[str] = ()) -> Value | None:
    """Return one value as `kind`, just as a column of such values would be read."""
    return encode(
        name, values_of(name, pd.Series([value], dtype=object), kind), kind, Origin(name, named=named)
    ).value_at(0)
