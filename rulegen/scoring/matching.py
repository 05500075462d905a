"""Which rows each rule covers, and which rule comes first for each row.

Rows are tested in chunks that fit the processor's cache. Each distinct condition is evaluated once a chunk and packed
into bits, so that a rule costs only a few operations on 64 rows at a time. In such a set of rows, row r is bit r % 64
of the uint64 r // 64, and the bits past the last row are 0.
"""

import datetime
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegen.columns.column import EPOCH, MISSING_CODE, Column
from rulegen.columns.pieces import Pieces
from rulegen.columns.required import input_columns
from rulegen.columns.words import TEXT
from rulegen.model import OUTPUTS, SEARCHES, Condition, DecisionList, Operator, Output, Rule, Value
from rulegen.model.conditions import combined
from rulegen.model.outputs import MATCHES
from rulegen.parallel import in_order, thread_count

R = TypeVar("R")
_Test = Callable[[Column], np.ndarray]
_CHUNK_ROWS = 1 << 18
# A longer list gets shorter chunks, so that their covers take no more memory.
_RULES_AT_FULL_LENGTH = 1024
# Up to this many values, comparing with each beats looking every row up in a table.
_FEW_VALUES = 12
_EVERY, _SOME = partial(reduce, operator.and_), partial(reduce, operator.or_)


def explain(model: DecisionList, frame: pd.DataFrame, outputs: Sequence[Output] = OUTPUTS) -> pd.DataFrame:
    """Return the outputs of each row, on the frame's index."""
    inputs = input_columns(model, frame, only_to_test=True)
    deciders = deciding_rules(model, inputs, len(frame))
    columns = {
        output.name: pd.arrays.ArrowExtensionArray(matching_rules(model, inputs, len(frame)))
        if output is MATCHES
        else pd.Series(output.values(model)).array.take(deciders)
        for output in outputs
    }
    return pd.DataFrame(columns, index=frame.index, copy=False)


def matching_rules(model: DecisionList, columns: Mapping[str, Column], row_count: int) -> pa.ChunkedArray:
    """Return for each row the ids of all the rules that it meets."""
    ids = pa.array([rule.id for rule in model.rules], pa.string())

    def listed(met: np.ndarray, count: int) -> pa.Array:
        members = [np.flatnonzero(unpack(cover, count)) for cover in met]
        owners = np.concatenate(members)
        by_row = np.repeat(np.arange(len(met)), list(map(len, members)))[np.argsort(owners, kind="stable")]
        # Every row meets the default, which is no match.
        ends = np.cumsum(np.bincount(owners) - 1)
        return pa.ListArray.from_arrays(np.append(0, ends), ids.take(by_row[by_row < len(ids)]))

    return pa.chunked_array(list(_by_chunk(model.all_rules, columns, row_count, listed)), pa.list_(pa.string()))


def deciding_rules(model: DecisionList, columns: Mapping[str, Column], row_count: int) -> np.ndarray:
    """Return for each row the position in `model.all_rules` of the first rule that it meets."""
    parts = _by_chunk(model.all_rules, columns, row_count, lambda met, count: holders(first_matches(met), count))
    return np.concatenate([np.empty(0, np.int32), *parts])


def covers(rules: Sequence[Rule], columns: Mapping[str, Column], row_count: int) -> np.ndarray:
    """Return a line for each rule: the set of rows that meet it, whatever stands above it."""
    whole = np.empty((len(rules), -(-row_count // 64)), np.uint64)
    start = 0
    for met in _by_chunk(rules, columns, row_count, lambda met, _: met):
        whole[:, start : (start := start + met.shape[1])] = met
    return whole


def first_matches(met: np.ndarray) -> np.ndarray:
    """Given the rows that each rule covers, in the list's order, return those that it decides."""
    decided = np.bitwise_or.accumulate(met)
    for line in range(len(decided) - 1, 0, -1):
        decided[line] ^= decided[line - 1]
    return decided


def holders(sets: np.ndarray, row_count: int) -> np.ndarray:
    """Given sets that share no row, return the position of the one that holds each row, or 0 if none does."""
    positions, found = np.arange(len(sets)), np.zeros(row_count, np.min_scalar_type(len(sets)))
    # Positions are put together one binary digit at a time, which unpacks far less than a mask a rule would.
    for digit in reversed(range((len(sets) - 1).bit_length())):
        found += found
        found += unpack(np.bitwise_or.reduce(sets[positions >> digit & 1 == 1]), row_count).view(np.uint8)
    return found


def pack(mask: np.ndarray) -> np.ndarray:
    """Return a mask of rows as a set."""
    packed = np.packbits(mask, bitorder="little")
    if spare := -len(packed) % 8:
        packed = np.concatenate([packed, np.zeros(spare, np.uint8)])
    return packed.view("<u8")


def unpack(rows: np.ndarray, row_count: int) -> np.ndarray:
    """Return a set of rows as a mask."""
    return np.unpackbits(rows.view(np.uint8), count=row_count, bitorder="little").view(bool)


def _by_chunk(
    rules: Sequence[Rule], columns: Mapping[str, Column], row_count: int, use: Callable[[np.ndarray, int], R]
) -> Iterator[R]:
    """Yield what `use` makes of each chunk, given the rows of it that each rule covers, and its length."""
    conditions = dict.fromkeys(test for rule in rules for test in rule.tests)
    searches = defaultdict(list)
    for search in (each for each in conditions if each.operator in SEARCHES):
        searches[search.column].append(search)
    searchers = {name: _Searcher(own, columns[name]) for name, own in searches.items()}
    tests = {each: _test(each.plain, columns[each.column]) for each in conditions if each.operator not in SEARCHES}

    def cover_from(start: int) -> R:
        rows = slice(start, min(start + starts.step, row_count))
        chunk = {name: column.take(rows) for name, column in columns.items()}
        passed = {condition: pack(test(chunk[condition.column])) for condition, test in tests.items()}
        for name, searcher in searchers.items():
            passed |= searcher.passed(chunk[name])
        met = np.tile(pack(np.ones(rows.stop - start, bool)), (len(rules), 1))
        for cover, rule in zip(met, rules, strict=True):
            for clause in rule.conditions:
                cover &= combined([clause], passed.__getitem__, _EVERY, _SOME)
        return use(met, rows.stop - start)

    starts = range(0, row_count, max(_CHUNK_ROWS >> (len(rules) // _RULES_AT_FULL_LENGTH).bit_length(), 64))
    return in_order(cover_from, starts, thread_count()) if len(starts) > 1 else map(cover_from, starts)


class _Searcher:
    """Makes all the searches of one column at once: in each of its values, or else in each row's own text."""

    def __init__(self, searches: Sequence[Condition], column: Column) -> None:
        numbers: dict[str, int] = {}
        self._searches = {search: numbers.setdefault(search.plain.piece, len(numbers)) for search in searches}
        self._pieces = Pieces(list(numbers))
        self._by_value = dict(self._having(pa.array(column.categories, TEXT))) if column.texts is None else {}

    def passed(self, chunk: Column) -> dict[Condition, np.ndarray]:
        """Return for each search the set of rows that pass it."""
        if chunk.texts is None:
            having: Iterable = ((search, marks.take(chunk.values)) for search, marks in self._by_value.items())
        else:
            having = self._having(chunk.texts)
        present = pack(~chunk.missing())
        return {
            search: present & (rows if SEARCHES[search.operator] is search.operator else ~rows)
            for search, marks in having
            for rows in [pack(marks[: len(chunk.values)])]
        }

    def _having(self, texts: pa.Array) -> Iterator[tuple[Condition, np.ndarray]]:
        """Yield for each search a mask of the texts that have its piece in its place, and last, of a missing one."""
        finds = self._pieces.found_in(texts)
        order = np.argsort(finds.pieces.astype(np.min_scalar_type(len(self._searches))), kind="stable")
        by_piece = np.split(order, np.cumsum(np.bincount(finds.pieces, minlength=len(self._searches))))
        places = {Operator.STARTS_WITH: finds.at_start, Operator.ENDS_WITH: finds.at_end}
        for search, number in self._searches.items():
            own, marks = by_piece[number], np.zeros(len(texts) + 1, bool)
            own = own[places[place][own]] if (place := SEARCHES[search.operator]) in places else own
            marks[finds.rows[own]] = True
            yield search, marks


def _test(condition: Condition, column: Column) -> _Test:
    """Return a function from a chunk of the column to the mask of its rows that pass."""
    match condition.operator:
        case Operator.MISSING:
            return Column.missing
        case Operator.NOT_EQUAL | Operator.NOT_IN | Operator.NOT_MISSING:
            is_named = _membership(condition, column)
            return lambda chunk: ~(is_named(chunk) | chunk.missing())
        case Operator.EQUAL | Operator.IN:
            test = _membership(condition, column)
        case Operator.LESS:
            test = _comparison(condition, column, operator.lt, math.ceil)
        case Operator.AT_MOST:
            test = _comparison(condition, column, operator.le, math.floor)
        case Operator.GREATER:
            test = _comparison(condition, column, operator.gt, math.floor)
        case Operator.AT_LEAST:
            test = _comparison(condition, column, operator.ge, math.ceil)
        case _:
            raise NotImplementedError(condition.operator)
    return test if column.exact is None else lambda chunk: test(chunk) & ~chunk.missing()


def _comparison(
    condition: Condition, column: Column, compare: Callable[[Any, Any], np.ndarray], to_whole: Callable[[float], int]
) -> _Test:
    """`to_whole` is the rounding of the threshold that leaves the answer for whole numbers unchanged."""
    number = _number(condition.values[0])
    # A NumPy double makes float32 values widen; a Python int compares exactly with integers of any width.
    threshold = to_whole(number) if _is_whole(column) else np.float64(number)
    return lambda chunk: compare(chunk.held, threshold)


def _membership(condition: Condition, column: Column) -> _Test:
    wanted: list[Any]
    if not column.is_ordered:
        named = set(condition.values)
        wanted = [code for code, category in enumerate(column.categories) if category in named]
        if len(wanted) > _FEW_VALUES:
            is_wanted = np.isin(np.r_[: len(column.categories), MISSING_CODE], wanted)
            return lambda chunk: is_wanted.take(chunk.values)
    elif _is_whole(column):
        wanted = [int(number) for number in map(_number, condition.values) if number == int(number)]
    else:
        wanted = [np.float64(number) for number in map(_number, condition.values)]
    return lambda chunk: _equals_any(chunk.held, wanted)


def _equals_any(values: np.ndarray, wanted: list[Any]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for value in wanted:
        found |= values == value
    return found


def _is_whole(column: Column) -> bool:
    return column.held.dtype.kind in "iu"


def _number(value: Value) -> Any:
    return (value - EPOCH).days if isinstance(value, datetime.date) else value
