"""Columns that give the target away, and so may have been filled in after it."""

import numpy as np

from rulegen.columns.column import Column
from rulegen.columns.sampling import stratified_sample
from rulegen.learning.training import Training

# A column gives the target away if it finds this share of every class on average, which allows for a few slips.
_LEAKED = 0.96
# With fewer rows outside the largest class, or fewer rows to a group, a perfect fit may be chance.
_FEWEST_ERRORS = 10
_FEWEST_ROWS_A_GROUP = 5
_FIRST_ROWS = 2_000


def find_leaks(training: Training) -> list[str]:
    """Return the input columns that alone predict the target, or by being filled in one class of it, almost always."""
    classes = training.target.values.astype(np.int64)
    sizes = np.bincount(classes, minlength=len(training.target.categories))
    if training.rows - sizes.max() < _FEWEST_ERRORS:
        return []
    # Most columns are cleared on a sample, which holds as many rows of each class as it can.
    sample, _ = stratified_sample(classes, sizes, max(_FIRST_ROWS, training.rows // 20), 0)
    return [
        column.name
        for column in training.columns
        if _share_found(column.take(sample), classes[sample], len(sizes)) >= _LEAKED - 0.05
        and _share_found(column, classes, len(sizes)) >= _LEAKED
    ]


def _share_found(column: Column, classes: np.ndarray, class_count: int) -> float:
    """Return the balanced accuracy of the column's values, or of its gaps for any one class against the rest."""
    sizes = np.bincount(classes, minlength=class_count)
    gaps = np.bincount(classes, column.missing(), class_count)
    differences = gaps / sizes.clip(1) - (gaps.sum() - gaps) / (len(classes) - sizes).clip(1)
    by_gaps = 0.5 + np.abs(differences[sizes >= _FEWEST_ERRORS]).max(initial=0) / 2
    groups = _stretches(column, classes, class_count) if column.is_ordered else column.values.astype(np.int64)
    pairs, counts = np.unique(groups * class_count + classes, return_counts=True)
    starts = np.unique(pairs // class_count, return_index=True)[1]
    # A group of a few rows fits by chance.
    is_large = np.add.reduceat(counts, starts) >= _FEWEST_ROWS_A_GROUP
    found = np.maximum.reduceat(counts / sizes[pairs % class_count], starts)[is_large].sum() / np.count_nonzero(sizes)
    return max(by_gaps, found)


def _stretches(column: Column, classes: np.ndarray, class_count: int) -> np.ndarray:
    """Cut the values where the classes would meet if each had a range of its own. Missing is a group too."""
    present = ~column.missing()
    values, labels = column.values[present], classes[present]
    if len(values) == 0:
        return np.zeros_like(classes)
    ranks = np.empty(len(values))
    order = np.argsort(values)
    ranks[order] = np.arange(len(values))
    sizes = np.bincount(labels, minlength=class_count)
    by_position = np.argsort(np.bincount(labels, ranks, class_count) / np.maximum(sizes, 1))
    ends = values[order[np.maximum(np.cumsum(sizes[by_position]) - 1, 0)]]
    starts = values[order[np.minimum(np.cumsum(sizes[by_position]), len(values) - 1)]]
    # A value that straddles a cut is a group of its own, as it may belong to either side.
    groups = np.searchsorted(ends, column.values, "left") + np.searchsorted(starts, column.values, "right")
    return np.where(present, groups, -1)
