"""The rows that the learner works on, all or a sample, with each column as whole codes in the order of its values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulegen.columns.column import Column
from rulegen.columns.sampling import stratified_sample
from rulegen.learning.kernels import record
from rulegen.learning.problem import Problem
from rulegen.learning.rounding import round_ends
from rulegen.options import Options
from rulegen.parallel import each_slice

MISSING = 0
NARROW_CODES = (1 << 16) - 1

COLUMN = record(codes=np.int64, offset=np.int64, ordered=np.bool_, gaps=np.bool_)

# Whole numbers in a range up to this wide are counted, which is several times faster than sorting them.
_COUNTABLE_SPAN = 1 << 16


class Encoded(NamedTuple):
    """`codes[column, row]` is MISSING, or runs from 1 to the column's number of `codes`.

    In an ordered column, `tops[offset + code]` is the largest value that has the code.
    """

    codes: np.ndarray
    columns: np.ndarray
    tops: np.ndarray

    def tops_of(self, column: int) -> np.ndarray:
        size, offset = self.columns[["codes", "offset"]][column].item()
        return self.tops[offset + 1 : offset + 1 + size]


def encode_columns(columns: Sequence[Column], rows: np.ndarray, row_count: int, most_codes: int | None) -> Encoded:
    """Give each distinct value of these rows a code. Past `most_codes` numbers, a few neighbours share one."""
    most = max((len(column.categories) or most_codes or row_count for column in columns), default=0)
    codes: np.ndarray = np.empty((len(columns), row_count), _code_type(most))

    def encode_one(index: int) -> np.ndarray:
        column = columns[index]
        if column.is_ordered or column.order:
            return _encode_numbers(column.numbers.take(rows), most_codes or row_count, codes[index])
        np.add(column.values.take(rows), 1, out=codes[index], dtype=np.int32, casting="unsafe")
        return np.zeros(len(column.categories))

    def encode_part(part: slice) -> list[np.ndarray]:
        return [encode_one(index) for index in range(len(columns))[part]]

    parts = each_slice("Encoding columns", encode_part, len(columns), 32 * row_count)
    return assemble(
        codes, [tops for part in parts for tops in part], [each.is_ordered or bool(each.order) for each in columns]
    )


def assemble(codes: np.ndarray, tops: Sequence[np.ndarray], ordered: Sequence[bool] | np.ndarray) -> Encoded:
    """Put the codes together with each column's largest value of each code."""
    records = np.zeros(len(codes), COLUMN)
    records["codes"] = [len(values) for values in tops]
    records["offset"] = np.cumsum(records["codes"] + 1) - records["codes"] - 1
    records["ordered"], records["gaps"] = ordered, codes.min(axis=1) == MISSING
    flat = np.concatenate([np.empty(0), *(np.append(0.0, values) for values in tops)])
    return Encoded(codes.astype(_code_type(records["codes"].max(initial=0)), copy=False), records, flat)


def _code_type(most: int) -> type:
    """Each type costs a compilation of its own, so there are only two."""
    return np.uint16 if most <= NARROW_CODES else np.uint32


def _encode_numbers(values: np.ndarray, most_codes: int, codes: np.ndarray) -> np.ndarray:
    distinct, ranks = _rank(values)
    known = len(distinct) - int(np.isnan(distinct[-1]))
    ends = np.arange(known)
    if known > most_codes:
        ends = np.linspace(0, known - 1, most_codes // 3).astype(np.intp)
        ends = np.union1d(ends, round_ends(distinct[:known], ends))
    code_of_rank = np.append(np.repeat(np.arange(len(ends)) + 1, np.diff(ends, prepend=-1)), MISSING)
    code_of_rank.astype(codes.dtype).take(ranks, out=codes, mode="clip")
    return distinct[ends]


def _rank(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct values, NaN last, and each row's position among them."""
    if values.dtype.kind == "i" and int(values.max()) - int(least := values.min()) < _COUNTABLE_SPAN:
        steps = np.subtract(values, least, dtype=np.intp)
        present = np.bincount(steps) > 0
        return np.flatnonzero(present) + least, (np.cumsum(present) - 1)[steps]
    return np.unique(values, return_inverse=True)


class Block(NamedTuple):
    """`costs` is what getting a row right is worth, and `weights` what it counts for in a bound: 0 if made up.

    Rows that are `taken` have been decided by a person's rules above the learned ones.
    """

    codes: np.ndarray
    labels: np.ndarray
    costs: np.ndarray | float
    weights: np.ndarray | float
    taken: bool = False


@dataclass(frozen=True)
class Sample:
    """`learning` lists the rows that trees grow on. Weights are None where all are 1; `share` is the part sampled."""

    problem: Problem
    data: Encoded
    labels: np.ndarray
    row_weights: np.ndarray | None
    weights: np.ndarray | None
    learning: np.ndarray
    held: np.ndarray
    taken: np.ndarray
    share: float

    @property
    def classes(self) -> int:
        return len(self.problem.goal.classes)

    @cached_property
    def learning_labels(self) -> np.ndarray:
        return self.labels.take(self.learning).astype(np.intp)

    @cached_property
    def class_costs(self) -> np.ndarray:
        """What a mistake on each of a class's learning rows would cost, in all."""
        costs = self.costs(self.learning)
        return np.bincount(self.learning_labels, costs if isinstance(costs, np.ndarray) else None, self.classes)

    @property
    def can_split(self) -> bool:
        labels = self.learning_labels
        return len(self.data.columns) > 0 and len(labels) > 0 and labels.min() != labels.max()

    def under(self, options: Options) -> Sample:
        return replace(self, problem=replace(self.problem, options=options))

    def costs(self, rows: np.ndarray) -> np.ndarray | float:
        """Return what a mistake on each of the rows costs on average."""
        by_class = self.problem.goal.class_weights
        if self.row_weights is None and abs(by_class - 1).max() < 1e-5:
            return 1.0
        return by_class[self.labels[rows]] * (1 if self.row_weights is None else self.row_weights[rows])

    def blocks(self, costs: np.ndarray | float) -> list[Block]:
        """Return the real rows as evidence, given the costs of those that trees grow on."""
        by_validation = self.problem.options.estimate == "validation"
        counted = self.held if by_validation else ~self.held
        blocks = [self._block(self.learning, costs, counted=not by_validation)]
        if by_validation:
            blocks.append(self._block(np.flatnonzero(counted & ~self.taken), 0.0, counted=True))
        return [*blocks, self._block(np.flatnonzero(counted & self.taken), 0.0, counted=True)._replace(taken=True)]

    def _block(self, rows: np.ndarray, costs: np.ndarray | float, *, counted: bool) -> Block:
        codes = self.data.codes if len(rows) == len(self.labels) else self.data.codes.take(rows, axis=1)
        weights = 0.0 if not counted else 1.0 if self.weights is None else self.weights[rows]
        return Block(codes, self.labels[rows], costs, weights)


def draw_sample(problem: Problem, most_rows: int | None = None) -> Sample:
    """Encode every row and value exactly or, given `most_rows`, no more of either than learning can use."""
    goal, total = problem.goal, problem.training.rows
    rows, standing_for = problem.training.order, None
    if most_rows is not None and total > most_rows:
        sizes = np.bincount(goal.labels)
        drawn, standing_for = stratified_sample(goal.labels[rows], sizes, most_rows, problem.options.seed)
        rows = rows[drawn]
    row_weights, weights = (_product(part, rows, standing_for) for part in (goal.row_weights, goal.weights))
    labels, held, taken = goal.labels[rows], problem.held[rows], problem.taken[rows]
    is_learning = ~(held | taken) & (goal.class_weights > 0)[labels]
    if row_weights is not None:
        is_learning &= row_weights > 0
    data = encode_columns(problem.training.columns, rows, len(labels), None if most_rows is None else NARROW_CODES)
    return Sample(
        problem, data, labels, row_weights, weights, np.flatnonzero(is_learning), held, taken, len(labels) / total
    )


def _product(weights: np.ndarray | None, rows: np.ndarray, factors: np.ndarray | None) -> np.ndarray | None:
    if weights is None:
        return factors
    return weights[rows] if factors is None else weights[rows] * factors
