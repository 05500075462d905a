"""A column as typed arrays: the form in which the learner and the scorer read a table."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rulegen.model import Kind, Label, Value, whole_as_int

MISSING_CODE = -1
# A value that fewer rows have may be somebody's own, such as a note. It is shown only if a rule names it.
FEWEST_ROWS_SHOWN = 3
EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """`values` holds one entry a row, and may be a read-only view of the caller's frame.

    - number: floats with NaN for missing (infinities are values), or integers where nothing is missing;
    - date: days since EPOCH, held like numbers;
    - text and boolean: signed integer positions in `categories`, which is sorted, or MISSING_CODE.

    `exact` holds the whole numbers of a column that has gaps and is too large for floats to hold exactly.
    `order` lists text from lowest to highest, where the learner is to know it.
    `texts` holds each row's own Arrow string, where `categories` tell apart only the values that rules name.
    """

    name: str
    kind: Kind
    values: np.ndarray
    categories: tuple[Label, ...] = ()
    exact: np.ndarray | None = None
    order: tuple[str, ...] = ()
    texts: Any = None

    @property
    def is_ordered(self) -> bool:
        return self.kind.is_ordered

    @property
    def held(self) -> np.ndarray:
        """The values as exactly as the column has them. Only `missing` says which of these are gaps."""
        return self.values if self.exact is None else self.exact

    @property
    def numbers(self) -> np.ndarray:
        """The values of a column that is ordered, or the places of text in its `order`."""
        if not self.order:
            return self.values
        return np.array([*map(self.order.index, map(str, self.categories)), np.nan])[self.values]

    def missing(self) -> np.ndarray:
        """Return a mask of the rows that have no value."""
        return np.isnan(self.values) if self.is_ordered else self.values == MISSING_CODE

    def value_at(self, position: int) -> Value | None:
        cell = self.take(slice(position, position + 1))
        if cell.missing()[0]:
            return None
        value = cell.held[0].item()
        if not self.is_ordered:
            return self.categories[value]
        return np.datetime64(int(value), "D").item() if self.kind is Kind.DATE else whole_as_int(value)

    def codes_of(self, labels: Iterable[Label]) -> np.ndarray:
        """Return each label's position in `categories`, or their number for one that is not there."""
        codes = {label: code for code, label in enumerate(self.categories)}
        return np.array([codes.get(label, len(codes)) for label in labels], np.int32)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the column at these positions, with the same categories."""
        exact, texts = (None if part is None else part[rows] for part in (self.exact, self.texts))
        return replace(self, values=self.values[rows], exact=exact, texts=texts)


def code_type(category_count: int) -> np.dtype:
    """Return the narrowest signed type that holds the codes of this many categories."""
    return np.min_scalar_type(-category_count - 1)


def as_held(value: Value) -> Any:
    """Return a number or a date as a column holds it."""
    return (value - EPOCH).days if isinstance(value, datetime.date) else value


def from_held(number: float, kind: Kind) -> Value:
    """Return the number or the date that a column's entry stands for."""
    return EPOCH + datetime.timedelta(int(number)) if kind is Kind.DATE else whole_as_int(number)
