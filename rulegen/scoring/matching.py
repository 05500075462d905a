"""Which rows each rule covers, and which rule comes first for each row.

Rows are tested in chunks that fit the processor's cache. Each distinct condition is evaluated once a chunk and packed
into bits, so that a rule costs only a few operations on 64 rows at a time. In such a set of rows, row r is bit r % 64
of the uint64 r // 64, and the bits past the last row are 0.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.column import MISSING_CODE, Column, as_held
from rulegen.columns.pieces import Pieces
from rulegen.columns.required import input_columns
from rulegen.columns.words import TEXT
from rulegen.model import OUTPUTS, SEARCHES, Condition, DecisionList, Kind, Operator, Output, Rule
from rulegen.model.conditions import combined
from rulegen.model.outputs import MATCHES
from rulegen.parallel import each

_Test = Callable[[Column], np.ndarray]
_CHUNK_ROWS = 1 << 18
# A list with more tests gets shorter chunks, so that their sets take no more memory.
_TESTS_AT_FULL_LENGTH = 2048
# Up to this many values, comparing with each beats looking every row up in a table.
_FEW_VALUES = 12
_EVERY, _SOME = partial(reduce, operator.and_), partial(reduce, operator.or_)


class Tested(NamedTuple):
    """For some `rows` of a table, the set of those that pass each of some tests, and the set of them all."""

    rows: range
    passed: Mapping[Condition, np.ndarray]
    everyone: np.ndarray

    def cover(self, rule: Rule) -> np.ndarray:
        """Return the set of rows that meet a rule, whatever stands above it. It may be one of `passed` itself."""
        return combined(rule.conditions, self.passed.__getitem__, _EVERY, _SOME) if rule.conditions else self.everyone

    def deciders(self, model: DecisionList) -> np.ndarray:
        return first_holders(map(self.cover, model.rules), len(self.rows))

    def matches(self, model: DecisionList) -> pa.Array:
        """Return for each row the ids of all the rules that it meets."""
        ids = pa.array([rule.id for rule in model.rules], pa.string())
        members = [np.flatnonzero(unpack(self.cover(rule), len(self.rows))) for rule in model.all_rules]
        owners = np.concatenate(members)
        by_row = np.repeat(np.arange(len(members)), list(map(len, members)))[np.argsort(owners, kind="stable")]
        # Every row meets the default, which is no match.
        ends = np.cumsum(np.bincount(owners) - 1)
        return pa.ListArray.from_arrays(np.append(0, ends), ids.take(by_row[by_row < len(ids)]))


def explain(model: DecisionList, frame: pd.DataFrame, outputs: Sequence[Output] = OUTPUTS) -> pd.DataFrame:
    """Return the outputs of each row, on the frame's index."""
    writers = [_writer(model, output) for output in outputs]

    def answers(chunk: Tested) -> list[Any]:
        deciders = chunk.deciders(model)
        return [write(chunk, deciders) for write in writers]

    chunks = by_chunk(model.rules, input_columns(model, frame, only_to_test=True), len(frame), answers)
    columns = {output.name: _joined(parts) for output, parts in zip(outputs, zip(*chunks, strict=True), strict=True)}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _writer(model: DecisionList, output: Output) -> Callable[[Tested, np.ndarray], Any]:
    """On a short list, writing out each row's text is most of the work, so that too is done chunk by chunk."""
    if output is MATCHES:
        return lambda chunk, _: chunk.matches(model)
    if output.kind(model) is Kind.TEXT:
        texts = pa.array(output.values(model), TEXT)
        return lambda _, deciders: pc.take(texts, deciders, boundscheck=False)
    values = pd.Series(output.values(model)).to_numpy()
    return lambda _, deciders: values.take(deciders)


def _joined(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    whole = pa.chunked_array(parts)
    return pd.array(whole, "str") if whole.type == TEXT else pd.arrays.ArrowExtensionArray(whole)


def deciding_rules(model: DecisionList, columns: Mapping[str, Column], row_count: int) -> np.ndarray:
    """Return for each row the position in `model.all_rules` of the first rule that it meets."""
    return np.concatenate(by_chunk(model.rules, columns, row_count, lambda chunk: chunk.deciders(model)))


def tested(rules: Sequence[Rule], columns: Mapping[str, Column], row_count: int) -> Tested:
    """Make the tests of these rules on all rows. A long list has far fewer tests than rules."""
    tests = dict.fromkeys(test for rule in rules for test in rule.tests)
    whole = dict(zip(tests, np.empty((len(tests), -(-row_count // 64)), np.uint64), strict=True))

    def keep(chunk: Tested) -> None:
        for test, rows in chunk.passed.items():
            whole[test][chunk.rows.start // 64 :][: len(rows)] = rows

    by_chunk(rules, columns, row_count, keep)
    return Tested(range(row_count), whole, pack(np.ones(row_count, bool)))


def first_matches(met: np.ndarray) -> np.ndarray:
    """Given the rows that each rule covers, in the list's order, return those that it decides."""
    decided = np.bitwise_or.accumulate(met)
    for line in range(len(decided) - 1, 0, -1):
        decided[line] ^= decided[line - 1]
    return decided


def first_holders(sets: Iterable[np.ndarray], row_count: int) -> np.ndarray:
    """Return for each row the position of the first set that holds it, or else the number of sets."""
    # The rows that are still open count upwards together, in a set for each binary digit.
    still_open, digits = pack(np.ones(row_count, bool)), list[np.ndarray]()
    for position, rows in enumerate(sets):
        still_open &= ~rows
        if position + 1 == 1 << len(digits):
            digits.append(np.zeros_like(still_open))
        for digit in digits[: (position ^ (position + 1)).bit_length()]:
            digit ^= still_open
    found = np.zeros(row_count, np.min_scalar_type((1 << len(digits)) - 1))
    for digit in reversed(digits):
        found += found
        found += unpack(digit, row_count).view(np.uint8)
    return found


def runners_up(met: np.ndarray, decided: np.ndarray, row_count: int) -> np.ndarray:
    """Return for each row the rule that would decide it if its own were not there. The default stays."""
    return first_holders(map(np.bitwise_xor, met[:-1], decided, strict=False), row_count)


def pack(mask: np.ndarray) -> np.ndarray:
    """Return a mask of rows as a set."""
    packed = np.packbits(mask, bitorder="little")
    if spare := -len(packed) % 8:
        packed = np.concatenate([packed, np.zeros(spare, np.uint8)])
    return packed.view("<u8")


def unpack(rows: np.ndarray, row_count: int) -> np.ndarray:
    """Return a set of rows as a mask."""
    return np.unpackbits(rows.view(np.uint8), count=row_count, bitorder="little").view(bool)


def by_chunk[R](
    rules: Sequence[Rule], columns: Mapping[str, Column], row_count: int, use: Callable[[Tested], R]
) -> list[R]:
    """Return what `use` makes of each chunk of the rows, once the rules' tests are made on it."""
    conditions = dict.fromkeys(test for rule in rules for test in rule.tests)
    searches = defaultdict(list)
    for search in (test for test in conditions if test.operator in SEARCHES):
        searches[search.column].append(search)
    searchers = {name: _Searcher(own, columns[name]) for name, own in searches.items()}
    tests = {test: _test(test.plain, columns[test.column]) for test in conditions if test.operator not in SEARCHES}

    def use_from(start: int) -> R:
        rows = range(start, min(start + starts.step, row_count))
        chunk = {name: column.take(slice(start, rows.stop)) for name, column in columns.items()}
        passed = {condition: pack(test(chunk[condition.column])) for condition, test in tests.items()}
        for name, searcher in searchers.items():
            passed |= searcher.passed(chunk[name])
        return use(Tested(rows, passed, pack(np.ones(len(rows), bool))))

    starts = range(0, row_count or 1, max(_CHUNK_ROWS >> (len(conditions) // _TESTS_AT_FULL_LENGTH).bit_length(), 64))
    return each(None, use_from, starts)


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
    number = as_held(condition.values[0])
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
        wanted = [int(number) for number in map(as_held, condition.values) if number == int(number)]
    else:
        wanted = [np.float64(number) for number in map(as_held, condition.values)]
    return lambda chunk: _equals_any(chunk.held, wanted)


def _equals_any(values: np.ndarray, wanted: list[Any]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for value in wanted:
        found |= values == value
    return found


def _is_whole(column: Column) -> bool:
    return column.held.dtype.kind in "iu"
