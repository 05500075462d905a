"""The target column as classes, and the refusal of a target that is a quantity or an identifier."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from rulegen.columns.column import MISSING_CODE, Column, code_type
from rulegen.columns.identifiers import seldom_repeats
from rulegen.columns.names import names_a_quantity
from rulegen.errors import TableError, option
from rulegen.model import Kind, Label, whole_as_int

MAX_CLASSES = 1_000
# Up to this many different numbers are classes, however they are spread.
_FEW_CLASSES = 20
_FEWEST_ROWS_A_CLASS = 5


class Classes(Column):
    """A target. Whatever the `kind` of its labels, `values` are positions in `categories`, or MISSING_CODE."""

    @property
    def is_ordered(self) -> bool:
        return False

    def including(self, labels: Iterable[Label]) -> Self:
        """Return the same rows, with these labels among the sorted categories."""
        wider = replace(self, categories=tuple(sorted({*self.categories, *labels})))
        codes = np.append(wider.codes_of(self.categories), MISSING_CODE).astype(code_type(len(wider.categories)))
        return replace(wider, values=codes[self.values])


def as_classes(column: Column) -> Classes:
    """Return a column as positions in its sorted labels, all of which occur. A whole number is an int label."""
    if column.kind is Kind.DATE:
        raise TableError(f'the target "{column.name}" holds dates, not classes. {_as_text_hint(column)}')
    present = ~column.missing()
    values = column.held
    positions, found = pd.factorize(values if present.all() else values[present], sort=True)
    labels = [whole_as_int(value) if column.is_ordered else column.categories[value] for value in found.tolist()]
    codes = np.full(len(values), MISSING_CODE, code_type(len(labels)))
    codes[present] = positions
    return Classes(column.name, column.kind, codes, tuple(labels))


def check_target(target: Column) -> None:
    """Refuse classes that no rule list could predict. `target` has no missing rows."""
    counts, rows = np.bincount(target.values), len(target.values)
    found = f"{len(counts):,} different values in {rows:,} rows"
    if target.kind is Kind.NUMBER and not np.isfinite(np.array(target.categories, float)).all():
        raise TableError(f'the target "{target.name}" holds an infinity, which cannot be a class.')
    if target.kind is Kind.NUMBER and _is_quantity(target, counts):
        hint = "" if seldom_repeats(counts, rows) or len(counts) > MAX_CLASSES else f" {_as_text_hint(target)}"
        raise TableError(
            f'the target "{target.name}" is a quantity or an identifier, not a class: it has {found}. '
            f"Group it into bands first, or choose another {option.target}.{hint}"
        )
    if seldom_repeats(counts, rows):
        raise TableError(
            f'the target "{target.name}" is an identifier, not a class: it has {found}. Choose another {option.target}.'
        )
    if len(counts) > MAX_CLASSES:
        raise TableError(f'the target "{target.name}" has {found}, and the limit is {MAX_CLASSES:,} classes.')


def _as_text_hint(column: Column) -> str:
    return f"If its values really are classes, pass {option.types({column.name: 'text'})}."


def _is_quantity(target: Column, counts: np.ndarray) -> bool:
    """Numbered classes are whole, close together and each met several times. Measurements have thin tails."""
    labels, rows = np.array(target.categories, float), len(target.values)
    has_fractions = (labels != np.floor(labels)).any()
    if seldom_repeats(counts, rows) or (has_fractions and len(labels) > max(rows / 2, _FEWEST_ROWS_A_CLASS)):
        return True
    if len(labels) <= _FEW_CLASSES:
        return False
    return bool(
        has_fractions
        or rows < _FEWEST_ROWS_A_CLASS * len(labels)
        or (np.ptp(labels) > 2 * len(labels) and np.mean(counts == 1) > 0.1)
        or names_a_quantity(target.name)
    )
