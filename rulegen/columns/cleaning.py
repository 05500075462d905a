"""What the reader does to a column: finding it out, carrying it on a frame, and doing it again."""

import datetime
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.column import MISSING_CODE, Column, as_held
from rulegen.columns.encoding import encode
from rulegen.columns.pieces import folded_texts
from rulegen.columns.words import TEXT
from rulegen.model import LARGEST_EXACT_FLOAT, NO_CLEANING, Cleaning, Kind, Value, kind_of
from rulegen.model.rules import NOTATIONS_OF
from rulegen.model.values import PLAIN_FORMS, value_as

_KEY = "cleaning"


def cleaned_column(column: Column, cleaning: Cleaning) -> Column:
    """Return a column as `Cleaning.read` reads each of its values."""
    if column.kind is Kind.TEXT and cleaning.changes_values:
        meanings = encode(column.name, pa.chunked_array([cleaned_texts(pa.array(column.categories, TEXT), cleaning)]))
        codes = np.append(meanings.values, MISSING_CODE).astype(column.values.dtype)
        return replace(column, values=codes[column.values], categories=meanings.categories)
    numbers = list(map(as_held, cleaning.codes(column.kind)))
    if not (column.is_ordered and numbers and (is_code := np.isin(column.held, numbers)).any()):
        return column
    is_large = column.held.dtype.kind in "iu" and np.abs(column.held).max() > LARGEST_EXACT_FLOAT
    return replace(column, values=np.where(is_code, np.nan, column.values), exact=column.held if is_large else None)


def cleaned_texts(texts: pa.Array, cleaning: Cleaning) -> pa.Array:
    """Return Arrow strings as `Cleaning.read` reads each."""
    texts = pc.ascii_trim(texts, " ") if cleaning.trimmed else texts
    texts = folded_texts(texts) if cleaning.any_case else texts
    if not cleaning.meanings:
        return texts
    found = pc.index_in(texts, pa.array(cleaning.meanings.keys(), TEXT))
    if found.null_count == len(found):
        return texts
    return pc.if_else(found.is_null(), texts, pa.array(cleaning.meanings.values(), TEXT).take(found))


def codes_for(kind: Kind, words: Iterable[str]) -> tuple[Value, ...]:
    """Return the words that a user gave for no value, each as a value of the kind if it is one."""
    codes: list[Value] = []
    for word in filter(None, words):
        is_moment = kind is Kind.DATE and re.fullmatch(PLAIN_FORMS[kind], word)
        if kind.is_ordered and (value := value_as(word[:10] if is_moment else word, kind)) is not None:
            codes.append(value)
        elif value_as(word, Kind.NUMBER) is None:
            codes.append(word)
    return tuple(codes)


def observed(cells: pa.Array, values: pa.Array, *, has_blanks: bool) -> Cleaning:
    """Return what turned a file's cells of text into these values. With `has_blanks`, a null was an empty cell."""
    missing: set[str] = set()
    if values.null_count > cells.null_count:
        missing.update(word.strip(" ") for word in cells.filter(values.is_null()).unique().drop_null().to_pylist())
    if values.type != TEXT:
        return Cleaning(missing=tuple(sorted(missing - {""})))
    if has_blanks and cells.null_count:
        missing.add("")
    bare = pc.utf8_trim(cells, " ")
    respelled = pc.not_equal(bare, values)
    aliases = dict(zip(bare.filter(respelled).to_pylist(), values.filter(respelled).to_pylist(), strict=True))
    return Cleaning(not bare.equals(cells), tuple(sorted(missing)), tuple(sorted(aliases.items())))


def merged(first: Cleaning, second: Cleaning) -> Cleaning:
    return Cleaning(
        first.trimmed or second.trimmed,
        tuple(dict.fromkeys((*first.missing, *second.missing))),
        tuple((dict(first.aliases) | dict(second.aliases)).items()),
        first.notation or second.notation,
        first.first_year or second.first_year,
        first.any_case or second.any_case,
    )


def record_on(frame: pd.DataFrame, cleanings: Mapping[str, Cleaning]) -> None:
    """pandas copies a frame's `attrs` at every step and saves them in Parquet, so they go in as one piece of JSON."""
    if done := {name: asdict(cleaning) for name, cleaning in cleanings.items() if cleaning != NO_CLEANING}:
        frame.attrs[_KEY] = json.dumps(done, default=lambda day: [day.year, day.month, day.day])


def recorded_on(frame: pd.DataFrame) -> dict[str, Cleaning]:
    cleanings = {}
    for name, parts in json.loads(frame.attrs.get(_KEY, "{}")).items():
        missing = (datetime.date(*code) if isinstance(code, list) else code for code in parts["missing"])
        cleanings[name] = Cleaning(
            **parts | {"missing": tuple(missing), "aliases": tuple(map(tuple, parts["aliases"]))}
        )
    return cleanings


def suited(cleaning: Cleaning, kind: Kind) -> Cleaning:
    """Return the parts that bear on a column of this kind, which a user may have converted since it was read."""
    is_text = kind is Kind.TEXT
    return Cleaning(
        is_text and cleaning.trimmed,
        tuple(code for code in cleaning.missing if kind_of(code) in (kind, Kind.TEXT) and (is_text or code != "")),
        cleaning.aliases if is_text else (),
        cleaning.notation if cleaning.notation in NOTATIONS_OF.get(kind, ()) else None,
        cleaning.first_year if kind is Kind.DATE else None,
        is_text and cleaning.any_case,
    )
