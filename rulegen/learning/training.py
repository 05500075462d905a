"""A table as the learner reads it: classes, usable input columns, and a note of what was left out."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegen.columns.classes import Classes, as_classes, check_target
from rulegen.columns.cleaning import cleaned_column, codes_for, merged, recorded_on, suited
from rulegen.columns.column import Column
from rulegen.columns.encoding import Values, as_frame, encode, kind_in, values_of
from rulegen.columns.identifiers import UNTESTABLE, describe_unique, is_long_and_unique, is_wording, why_identifier
from rulegen.columns.names import Names
from rulegen.columns.notation import Origin
from rulegen.columns.required import with_formulas
from rulegen.errors import ModelError, OptionError, TableError, option
from rulegen.learning.kernels import kernel, stirred
from rulegen.learning.vocabulary import vocabulary
from rulegen.model import Cleaning, Condition, DecisionList, Input, Kind, Let, format_value
from rulegen.options import Types
from rulegen.parallel import each_column
from rulegen.scoring.counting import read_weights
from rulegen.tables.limits import check_width

_ANY_NUMBER = -1.2345e-300
_GLANCE, _FEWEST_TEXTS = 2000, 50
_MOST_WHOLE_TEXTS, _ROWS_A_WHOLE_TEXT = 1000, 10


@dataclass(frozen=True)
class Training:
    """Rows without a target are in none of the columns; `unlabelled` counts them.

    `target.categories` are the classes, sorted. `reserved` is keyed by the names as they were asked for.
    `set_aside` says of each column that was found unfit what it is ("an identifier"); ignored ones are not in it.
    `cleanings` says how the target and each column were read. `texts` are searched for words, and `pieces` says which
    test each column stands for that such a search has added. The formulas in `lets` have their columns too.
    """

    target: Classes
    columns: tuple[Column, ...]
    reserved: dict[str, Column]
    set_aside: dict[str, str]
    unlabelled: int
    weights: np.ndarray | None = None
    cleanings: Mapping[str, Cleaning] = field(default_factory=dict)
    texts: tuple[Column, ...] = ()
    pieces: Mapping[str, Condition] = field(default_factory=dict)
    lets: tuple[Let, ...] = ()

    @property
    def rows(self) -> int:
        return len(self.target.values)

    @property
    def by_name(self) -> dict[str, Column]:
        """The columns by each name that a rule may call them."""
        return {column.name: column for column in (*self.columns, *self.texts)} | self.reserved

    @cached_property
    def order(self) -> np.ndarray:
        """The rows in an order that follows from their values alone, so that shuffling a table changes no draw."""
        digests = np.zeros(self.rows, np.uint64)
        columns = sorted({**self.by_name, self.target.name: self.target}.values(), key=lambda column: column.name)
        for column in columns:
            _stir(digests, column.values.astype(np.float64))
        _stir(digests, np.zeros(self.rows))
        return np.argsort(digests) if self.weights is None else np.lexsort((self.weights, digests))

    def ranks(self, seed: int) -> np.ndarray:
        """Rank the rows at random within each class. Any run of every k-th rank is a stratified sample."""
        shuffled, ranks = np.random.default_rng(seed).permutation(self.order), np.empty(self.rows, np.int64)
        ranks[shuffled[np.argsort(self.target.values[shuffled], kind="stable")]] = np.arange(self.rows)
        return ranks

    def of_text(self, condition: Condition) -> Condition:
        """Turn a test of a piece's column into one of the text. Any other test stays as it is."""
        if (search := self.pieces.get(condition.column)) is None:
            return condition
        if not condition.values:
            return replace(condition, column=search.column)
        return search if condition.holds(True) else replace(search, operator=search.operator.opposite)

    def take(self, row_positions: np.ndarray) -> Training:
        """Return these rows alone. Classes and categories keep their codes, even those that no longer occur."""
        return replace(
            self,
            target=self.target.take(row_positions),
            columns=tuple(column.take(row_positions) for column in self.columns),
            texts=tuple(column.take(row_positions) for column in self.texts),
            reserved={name: column.take(row_positions) for name, column in self.reserved.items()},
            weights=None if self.weights is None else self.weights[row_positions],
        )


def prepare(
    table: Any,
    target: object = None,
    *,
    ignore: Iterable[str] = (),
    use: Iterable[str] = (),
    types: Types | None = None,
    reserve: Iterable[str] = (),
    weight: Any = None,
    missing: Sequence[str] = (),
    ordered: Mapping[str, Sequence[str]] | None = None,
    lets: Sequence[Let] = (),
    exact: Container[str | None] = (),
) -> Training:
    """Encode a table for learning. The table is never changed, and its numbers are not copied unless rows drop out.

    `lets` are formulas to offer. Letter case must count in the columns `exact`, so they are not searched for words.
    """
    frame = as_frame(table)
    check_width(frame.shape[1])
    names = Names(frame.columns)
    names.require_distinct()
    target_name = names.find(_named_target(frame, target), "to use as the target")
    ignored, used = names.find_all(ignore, "to ignore"), names.find_all(use, "to use")
    if weight is not None and np.ndim(weight) == 0:
        ignored.add(weight := names.find(weight, "to use as the weight"))
        if weight == target_name:
            raise OptionError(f'"{weight}" cannot be both the target and the weight.')
    if clash := ignored & {*used, target_name}:
        raise OptionError(f'"{min(clash)}" cannot be both ignored and used.')
    orders = {names.find(name, "to put in order"): tuple(map(str, order)) for name, order in (ordered or {}).items()}
    encoder = _Encoder(frame, names, dict.fromkeys(orders, Kind.TEXT) | names.kinds(types), target_name, missing)
    inputs = [name for name in names.all if name != target_name and name not in ignored]
    searchable = [name for name in inputs if name not in used and name not in orders and name not in exact]
    wordings = each_column(encoder.wording, searchable, len(frame))
    texts = {name: text for name, text in zip(searchable, wordings, strict=True) if text}
    judged = {
        name: encoder.column(name) if name in used else encoder.judged(name, is_only_input=len(inputs) == 1)
        for name in inputs
        if name not in texts or _has_groups(texts[name])
    }
    columns = {
        name: _in_order(column, orders.get(name), encoder.series[name])
        for name, column in judged.items()
        if isinstance(column, Column)
    }
    operands = (name for let in lets for name in let.inputs)
    found = {asked: names.find(asked, "in the table") for asked in (*reserve, *operands)}
    reserved = {asked: columns.get(name) or texts.get(name) or encoder.column(name) for asked, name in found.items()}
    _check_formulas(lets, reserved, names, target_name)
    results = with_formulas(lets, reserved)
    columns |= {let.name: results[let.name] for let in lets}
    return Training(
        target=encoder.classes,
        columns=tuple(columns.values()),
        reserved=reserved,
        texts=tuple(texts.values()),
        lets=tuple(lets),
        set_aside={name: reason for name, reason in judged.items() if isinstance(reason, str)},
        unlabelled=len(frame) - len(encoder.classes.values),
        cleanings=encoder.cleanings,
        weights=None if weight is None else read_weights(frame, weight, encoder.labelled),
    )


class _Encoder:
    """Makes Columns of the rows that have a target."""

    def __init__(
        self, frame: pd.DataFrame, names: Names, kinds: dict[str, Kind], target: str, missing: Sequence[str]
    ) -> None:
        self.kinds, self.table_rows = kinds, len(frame)
        self.series = dict(zip(names.all, (series for _, series in frame.items()), strict=True))
        self.missing, self.cleanings = missing, defaultdict(Cleaning, recorded_on(frame))
        self._values, self._columns = cache(self._read), dict[str, Column]()
        self.classes, self.labelled = _classes(self._cleaned(target, self._values(target)))

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._cleaned(name, self._values(name)).take(self.labelled)
        return self._columns[name]

    def _cleaned(self, name: str, values: Values) -> Column:
        """A file's reader has cleaned the column already. A frame's has yet to lose the user's own missing values."""
        origin = Origin(name, cleaning=Cleaning(missing=tuple(self.missing)))
        column = encode(name, values, self.kinds.get(name), origin)
        own = (*codes_for(column.kind, self.missing), *(word for word in self.missing if word in column.categories))
        self.cleanings[name] = suited(merged(self.cleanings[name], Cleaning(missing=own)), column.kind)
        return cleaned_column(column, self.cleanings[name])

    def wording(self, name: str) -> Column | None:
        """Return a column in small letters if it is free text: many different values, made of words that recur."""
        values = self._values(name)
        if isinstance(values, np.ndarray) or {self.kinds.get(name, Kind.TEXT), kind_in(values)} != {Kind.TEXT}:
            return None
        if is_long_and_unique(values) and not is_wording(name, values[:_GLANCE].drop_null().to_pylist()):
            return None
        column = self.column(name)
        sample = list(map(str, column.categories[:: len(column.categories) // _GLANCE + 1]))
        if len(sample) < min(_FEWEST_TEXTS, len(values) / 2) or not (is_wording(name, sample) and vocabulary(sample)):
            return None
        self.cleanings[name] = replace(self.cleanings[name], any_case=True, aliases=())
        self._columns[name] = cleaned_column(column, self.cleanings[name])
        return self._columns[name]

    def judged(self, name: str, *, is_only_input: bool) -> Column | str:
        """Return the column, or the reason to set it aside. Giving it a type other than text vouches for it."""
        values, kind = self._values(name), self.kinds.get(name)
        if kind is None and (reason := _why_not_encoded(values)):
            return reason
        column = self.column(name)
        if kind not in (None, Kind.TEXT):
            return column
        if column.take(slice(1)).missing().all() and column.missing().all():
            return "empty"
        return why_identifier(column, self.classes, table_rows=self.table_rows, is_only_input=is_only_input) or column

    def _read(self, name: str) -> Values:
        return values_of(name, self.series[name], self.kinds.get(name))


def _has_groups(text: Column) -> bool:
    """Say whether whole values repeat so often that rules may name them too."""
    return len(text.categories) <= min(_MOST_WHOLE_TEXTS, len(text.values) / _ROWS_A_WHOLE_TEXT)


def _check_formulas(lets: Sequence[Let], operands: Mapping[str, Column], names: Names, target: str) -> None:
    for let in lets:
        if (clash := names.get(let.name)) is not None:
            raise OptionError(f'{option.let}: the table already has a column "{clash}". Give the formula another name.')
    inputs = tuple(Input(name, column.kind) for name, column in operands.items() if column.name != target)
    try:
        DecisionList(target, inputs, (), "", lets=tuple(lets))
    except ModelError as error:
        raise OptionError(f"{option.let}: {error}") from None


def _in_order(column: Column, order: tuple[str, ...] | None, series: pd.Series) -> Column:
    """Give text the order that was asked for, or that it has as an ordered Categorical."""
    if order is None:
        own = (
            tuple(map(str, series.cat.categories))
            if getattr(series.dtype, "ordered", False) and hasattr(series, "cat")
            else ()
        )
        is_usable = column.kind is Kind.TEXT and len(own) > 1 and set(own) >= set(column.categories)
        return replace(column, order=own) if is_usable else column
    if column.kind is not Kind.TEXT or len(set(order)) < max(len(order), 2):
        raise OptionError(
            f'{option.ordered}: "{column.name}" must be text, with two or more different values in order.'
        )
    for value in sorted(set(map(str, column.categories)) - set(order)):
        raise OptionError(f'{option.ordered}: "{column.name}" also has {format_value(value)}. Give it its place.')
    return replace(column, order=order)


def _named_target(frame: pd.DataFrame, target: object) -> object:
    named = frame.attrs.get("target") if target is None else target
    if named is None:
        raise OptionError(f"name the column to predict, with {option.target}.")
    return named


def _classes(column: Column) -> tuple[Classes, np.ndarray | slice]:
    """Return the classes of the rows that have one, and which rows those are."""
    if len(column.values) == 0:
        raise TableError("the table has no rows.")
    missing = column.missing()
    if missing.all():
        raise TableError(f'no row has a value for the target "{column.name}".')
    labelled = np.flatnonzero(~missing) if missing.any() else slice(None)
    classes = as_classes(column.take(labelled))
    check_target(classes)
    return classes, labelled


def _why_not_encoded(values: Values) -> str | None:
    if kind_in(values) is None:
        return UNTESTABLE
    return describe_unique(pa.array(values[:100]).to_pylist()) if is_long_and_unique(values) else None


@kernel
def _stir(digests: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(values)):
        # Every NaN, and both zeros, must give the same bits.
        value = np.float64(values[row] + 0.0 if values[row] == values[row] else _ANY_NUMBER)
        digests[row] = stirred(digests[row], value.view(np.uint64))
