"""A seeded, stratified sample, drawn by the engine that holds the table.

The engine gives each row a number that looks random, and sends the rows whose number is low: a few more of each class
than are wanted. The surplus is dropped here, which makes each class's part exact.
"""

import datetime
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rulegen.backends.patterns import checked_weights, weight_sums
from rulegen.backends.stored import StoredTable
from rulegen.columns.classes import MAX_CLASSES, Classes, as_classes
from rulegen.columns.column import Column
from rulegen.columns.encoding import encode, values_of
from rulegen.columns.sampling import share_out, stratified_sample
from rulegen.errors import EngineError, TableError, option
from rulegen.model import Kind

# The square of this prime fits in 64 bits.
_PRIME = 2**31 - 1


@dataclass(frozen=True)
class ClassCounts:
    """`stored` has each value of the target as the engine holds it, `classes` its class and `rows` its rows."""

    stored: pd.Series
    classes: Classes
    rows: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The rows of each class."""
        return np.bincount(self.classes.values + 1, self.rows).astype(np.int64)[1:]


def count_classes(table: StoredTable, target: str, kind: Kind | None, weight: str | None) -> ClassCounts:
    """Count the classes, and refuse a target or weights that are unfit in any row."""
    sums = ["COUNT(*)", *weight_sums(table, weight)]
    stored, rows, *weights = table.aggregate([table.value(target)], sums, MAX_CLASSES + 1)
    if len(rows) > MAX_CLASSES + 1:
        raise TableError(
            f'the target "{target}" has more than {MAX_CLASSES:,} different values, which is the limit on classes. '
            f"Group it into bands first, or choose another {option.target}."
        )
    classes = classes_in(table.frame({target: stored}), target, kind)
    labelled = ~classes.missing()
    if not labelled.any():
        raise TableError(f'no row has a value for the target "{target}".')
    if weight is not None:
        checked_weights(weight, rows.to_numpy(np.int64), labelled, *weights)
    return ClassCounts(stored, classes, rows.to_numpy(np.int64))


def draw(
    table: StoredTable, names: Sequence[str], counts: ClassCounts, size: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Return these columns of `size` labelled rows and, if a rare class was favoured, the rows' weights."""
    target, sizes = counts.classes, counts.sizes
    quotas, is_rare = share_out(sizes, size)
    # A class falls short of its quota about once in a billion draws.
    chances = np.minimum((quotas + 6 * np.sqrt(quotas) + 20) / sizes, 1)
    usual = chances[~is_rare].max(initial=0)
    favoured = "".join(
        f"WHEN {table.value(target.name)} = {_literal(table, value)} THEN {chances[code]:.12f} "
        for value, code in zip(counts.stored.tolist(), target.values, strict=True)
        if code >= 0 and chances[code] > usual
    )
    chance = f"CASE WHEN NOT ({table.has_value(target.name)}) THEN 0 {favoured}ELSE {usual:.12f} END"
    frame = table.frame(dict(zip(names, table.query(_query(table, names, chance, seed)), strict=True)))

    drawn = classes_in(frame, target.name, target.kind)
    check_unchanged(target, drawn)
    rows, weights = stratified_sample(drawn.values, sizes, size, seed)
    return frame.iloc[rows].reset_index(drop=True), weights


def classes_in(frame: pd.DataFrame, target: str, kind: Kind | None) -> Classes:
    return as_classes(encode(target, values_of(target, frame[target], kind), kind))


def check_unchanged(expected: Column, found: Column) -> None:
    if found.categories != expected.categories:
        raise EngineError(
            f'The classes of "{expected.name}" changed from one query to the next. Learn from rows that hold still.'
        )


def _query(table: StoredTable, names: Sequence[str], chance: str, seed: int) -> str:
    """Return the SELECT of the rows whose draw, a number from 0 to 1, is below their chance."""
    values, coefficients = list(map(table.value, names)), random.Random(seed)
    first, second, third = (1 + int(coefficients.random() * (_PRIME - 1)) for _ in range(3))
    if table.dialect_name == "mysql":
        # To number the rows, MySQL would first copy the whole table. Its seeded RAND repeats as well as they would.
        return f"SELECT {', '.join(values)} FROM {table.source} WHERE RAND({first}) < {chance}"
    aliases = [f"c{at}" for at in range(len(names))]
    named = ", ".join(map("{} AS {}".format, values, aliases, strict=True))
    numbered = f"SELECT {named}, {chance} AS chance, {table.position} AS place FROM {table.source}"
    # Under a random quadratic, the draws of any three rows are independent.
    place = f"(place % {_PRIME})"
    drawn = f"(({first} * {place} + {second}) % {_PRIME} * {place} + {third}) % {_PRIME}"
    order = "" if table.keeps_order else " ORDER BY place"
    return f"SELECT {', '.join(aliases)} FROM ({numbered}) AS numbered WHERE {drawn} / {_PRIME}e0 < chance{order}"


def _literal(table: StoredTable, value: Any) -> str:
    if isinstance(value, str | bytes):
        return table.dialect.string(value if isinstance(value, str) else value.decode())
    if isinstance(value, datetime.date):
        return table.dialect.date.format(value)
    return table.dialect.number(value) if isinstance(value, float) else str(value)
