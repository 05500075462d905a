"""Values that come typed: which kind they are, and how they become another when a declared type asks for it."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.inference import read_cells
from rulegen.columns.notation import Origin
from rulegen.columns.vocabulary import BOOLEAN_WORDS
from rulegen.columns.words import TEXT, spell
from rulegen.errors import TableError
from rulegen.model import LARGEST_EXACT_FLOAT, Kind

_NUMERAL = re.compile(r"[-+]?\d+(\.\d*)?")


def kind_of_type(held: pa.DataType) -> Kind | None:
    """Return the kind of an Arrow type, or None for what no rule can test, such as lists."""
    if pa.types.is_dictionary(held):
        return kind_of_type(held.value_type)
    if is_string(held) or pa.types.is_time(held) or pa.types.is_null(held):
        return Kind.TEXT
    if pa.types.is_integer(held) or pa.types.is_floating(held) or pa.types.is_decimal(held):
        return Kind.NUMBER
    if pa.types.is_date(held) or pa.types.is_timestamp(held):
        return Kind.DATE
    return Kind.BOOLEAN if pa.types.is_boolean(held) else None


def is_string(held: pa.DataType) -> bool:
    return pa.types.is_large_string(held) or pa.types.is_string(held) or pa.types.is_string_view(held)


def is_rounded_as_float(values: pa.ChunkedArray) -> bool:
    """Whole numbers with gaps become floats in NumPy. Say whether that would change any of them."""
    if not pa.types.is_integer(values.type) or values.null_count in (0, len(values)):
        return False
    return max(map(abs, pc.min_max(values).as_py().values())) > LARGEST_EXACT_FLOAT


def decoded(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the values without a dictionary, and strings in the one layout that every Arrow function takes."""
    if pa.types.is_dictionary(values.type):
        held = TEXT if is_string(values.type.value_type) else values.type.value_type
        return pa.chunked_array([chunk.dictionary.cast(held).take(chunk.indices) for chunk in values.chunks], held)
    return values.cast(TEXT) if is_string(values.type) else values


def spelled(objects: Iterable[object]) -> pa.ChunkedArray:
    """Return Python objects as text, with null for None and NaN."""
    return pa.chunked_array([[None if value is None or value != value else spell(value) for value in objects]], TEXT)


def convert(values: pa.ChunkedArray, kind: Kind | None, origin: Origin) -> pa.ChunkedArray:
    """Return the values as `kind`. They go by way of text, so that a frame reads just as its CSV file would."""
    if kind is Kind.TEXT and values.type == pa.binary():
        values = values.cast(TEXT)
    held = kind_of_type(values.type)
    if kind in (None, held):
        return values
    if held is None:
        raise TableError(f'column "{origin.name}" holds {values.type}, which cannot be read as {kind}.')
    values = decoded(values)
    if held is Kind.BOOLEAN and kind is Kind.NUMBER:
        return values.cast(pa.int8())
    if held is Kind.BOOLEAN and kind is Kind.TEXT:
        return pc.if_else(values, *(pa.scalar(_word_for(truth, origin), TEXT) for truth in (True, False)))
    if values.type == TEXT or pa.types.is_null(values.type):
        return read_cells(values.cast(TEXT), kind, origin)
    distinct = values.unique()
    # NumPy's float32 spells itself 0.1, where Python's float would say 0.10000000149011612.
    objects = np.asarray(distinct) if pa.types.is_float32(distinct.type) else distinct.to_pylist()
    words = spelled(objects).chunk(0)
    if held is Kind.NUMBER and kind is Kind.TEXT:
        _check_spellings(words, origin)
    text = words.take(pc.index_in(values, distinct))
    return text if kind is Kind.TEXT else read_cells(text, kind, origin)


def _word_for(truth: bool, origin: Origin) -> str:
    """Many importers turn Yes and No into booleans. Return the word that the rules know this one by."""
    words = sorted(word for word in origin.named if BOOLEAN_WORDS.get(word.lower()) is truth)
    if len(words) > 1:
        raise TableError(
            f'column "{origin.name}" holds booleans, but the rules tell the text "{words[0]}" from "{words[1]}". '
            "Store the column as text, so that it keeps its spelling."
        )
    return words[0] if words else spell(truth)


def _check_spellings(words: pa.Array, origin: Origin) -> None:
    """Refuse to compare the number 1234 with the text "01234": whoever made it a number lost the difference."""
    present = set(words.to_pylist())
    for named in sorted(set(origin.named) - present):
        as_typed = spell(float(named)) if _NUMERAL.fullmatch(named) else named
        if as_typed in present and as_typed not in origin.named:
            raise TableError(
                f'column "{origin.name}" holds the number {as_typed}, but the rules compare it with the text '
                f'"{named}". Store the column as text, so that it keeps its spelling.'
            )
