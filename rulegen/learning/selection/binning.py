"""A smaller search for the compact method: neighbouring numbers share a bin, and idle columns are screened out."""

from dataclasses import replace
from itertools import compress

import numpy as np

from rulegen.columns.column import Column
from rulegen.learning.problem import Problem
from rulegen.learning.rounding import round_ends
from rulegen.learning.sample import Sample, assemble, draw_sample
from rulegen.learning.trees.grow import grow
from rulegen.learning.trees.nodes import RANGES
from rulegen.learning.trees.split import Growth
from rulegen.parallel import each_column

# A tree on unbinned values that makes only the cuts that are far beyond chance.
_PILOT = Growth(
    by_ratio=False,
    subsets=True,
    presence=True,
    penalty=4.0,
    max_depth=16,
    most_splits=400.0,
    rough_codes=256,
    collapses=False,
)
_PILOT_ROWS = 30_000
# The pilot cuts before it knows a rule's other conditions, so it can be a few values off.
_LEEWAY = np.arange(-3, 4)

# Bins, with the cuts on both sides of each round number, would spare few values of a column with this many rows each.
_ROWS_A_VALUE = 100
# No readable list uses more, and thousands of idle columns would take nearly all the time and offer only noise.
MOST_COLUMNS = 256
_SCREENING_ROWS, _SCREENING_BINS = 10_000, 16
# Twins have many values, and put the rows in the same order but for rounding.
_TWIN_ROWS, _TWIN_VALUES, _TWIN_CORRELATION = 2000, 100, 1 - 2e-5


def binned(sample: Sample, bins: int, *, keep_sharp_cuts: bool = True) -> Sample:
    """Leave each numeric column about `bins` codes. Where the classes change sharply, a bin still ends exactly."""
    data = sample.data
    most = np.clip(len(sample.labels) // _ROWS_A_VALUE, bins, 2 * bins)
    is_fine = data.columns["ordered"] & (data.columns["codes"] > most)
    if not is_fine.any():
        return sample
    cut_columns, cut_codes = _sharp_cuts(sample) if keep_sharp_cuts else np.empty((2, 0), np.int64)
    # Classes weigh alike, so that a rare one gets narrow bins where it lies.
    weights = (1 / np.bincount(sample.labels).clip(1))[sample.labels]
    tops = list(map(data.tops_of, range(len(data.columns))))
    codes = data.codes.copy()

    def bin_column(index: int) -> None:
        masses = np.bincount(codes[index], weights, len(tops[index]) + 1)[1:]
        near_cuts = (cut_codes[cut_columns == index, None] - 1 + _LEEWAY).clip(0, len(masses) - 1)
        ends = np.union1d(_bin_ends(tops[index], masses, bins), near_cuts)
        bin_of_code = np.repeat(np.arange(len(ends) + 1, dtype=codes.dtype), np.diff(ends, prepend=[-2, -1]))
        codes[index], tops[index] = bin_of_code.take(codes[index]), tops[index][ends]

    each_column(bin_column, np.flatnonzero(is_fine).tolist(), len(sample.labels))
    return replace(sample, data=assemble(codes, tops, data.columns["ordered"]))


def _sharp_cuts(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return the column of each of the pilot tree's thresholds, and the last code below it."""
    rows = sample.learning
    if len(rows) > _PILOT_ROWS:
        rows = rows[np.random.default_rng(sample.problem.options.seed).random(len(rows)) < _PILOT_ROWS / len(rows)]
    nodes = grow(sample.data, rows, sample.labels[rows], 1.0, sample.classes, _PILOT).nodes
    cuts = nodes[(nodes["branches"] > 0) & (nodes["kind"] == RANGES)]
    return cuts["column"], nodes["high"][cuts["first"]]


def _bin_ends(values: np.ndarray, masses: np.ndarray, bins: int) -> np.ndarray:
    """Return the position of each bin's last value. A bin's end is where a threshold can be, so it is round."""
    # Half the bins go by distinct values, or a few common values would leave the tails with none.
    shares = (masses / masses.sum() + 1 / len(values)) / 2
    ends = np.unique(np.searchsorted(np.cumsum(shares), np.arange(bins + 1) / bins).clip(max=len(values) - 1))
    common = np.flatnonzero(shares > 2 / bins)
    return np.concatenate([round_ends(values, ends), common, (common - 1).clip(0), [len(values) - 1]])


def screen_columns(problem: Problem) -> Problem:
    """Keep the columns that bear most on the target. They go by name, so that the table's order changes no rule."""
    columns = sorted(problem.training.columns, key=lambda column: (column.name.strip().casefold(), column.name))
    if len(columns) <= MOST_COLUMNS:
        columns = _without_twins(columns, problem.training.order[:_TWIN_ROWS])
    problem = replace(problem, training=replace(problem.training, columns=tuple(columns)))
    if len(columns) <= MOST_COLUMNS:
        return problem
    sample = binned(draw_sample(problem, _SCREENING_ROWS), _SCREENING_BINS, keep_sharp_cuts=False)
    if not sample.can_split:
        return problem
    labels = sample.learning_labels
    strengths = [_association(codes[sample.learning], labels, sample.classes) for codes in sample.data.codes]
    best = np.sort(np.argsort(np.negative(strengths), kind="stable")[:MOST_COLUMNS])
    return replace(problem, training=replace(problem.training, columns=tuple(columns[index] for index in best)))


def _without_twins(columns: list[Column], rows: np.ndarray) -> list[Column]:
    """Of columns that hold one quantity in two units, keep the first: a list would name either by chance."""
    varied, ranks = [], []
    for column in (column for column in columns if column.is_ordered):
        _, positions, sizes = np.unique(column.values[rows], return_inverse=True, return_counts=True)
        if len(sizes) >= _TWIN_VALUES:
            varied.append(column.name)
            ranks.append((np.cumsum(sizes) - sizes / 2)[positions])
    if len(varied) < 2:
        return columns
    # A product through BLAS would leave its threads spinning on the cores that the trees are about to need.
    centred = np.subtract(ranks, len(rows) / 2)
    products = np.einsum("ar,br->ab", centred, centred)
    is_twin = products > _TWIN_CORRELATION * np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    twins = set(compress(varied, np.triu(is_twin, 1).any(axis=0)))
    return [column for column in columns if column.name not in twins]


def _association(codes: np.ndarray, labels: np.ndarray, classes: int) -> float:
    """Return chi-squared in standard deviations above chance, which does not favour columns with many values."""
    cells = codes.astype(np.int64) * classes + labels
    counts = np.bincount(cells, minlength=(int(codes.max()) + 1) * classes).reshape(-1, classes)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(codes)
    return float((np.sum((counts - expected) ** 2 / expected) - freedom) / np.sqrt(2 * freedom)) if freedom else -np.inf
