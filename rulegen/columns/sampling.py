"""Seeded, stratified samples of rows. A rare class gets more than its share, or nothing could be learned of it."""

import numpy as np

# A rare class gets this many rows, or all that it has, while such classes take no more than a part of the sample.
_ROWS_A_CLASS = 1000
_RARE_PART = 0.2


def share_out(sizes: np.ndarray, size: int, rows_a_class: int = _ROWS_A_CLASS) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's rows in a sample of `size`, and whether the class is rare and so gets more than its share."""
    if sizes.sum() <= size:
        return sizes, np.zeros(len(sizes), bool)
    least = np.minimum(sizes, np.clip(int(_RARE_PART * size / len(sizes)), 1, rows_a_class))
    is_rare = sizes * (size / sizes.sum()) < least
    common = np.where(is_rare, 0, sizes)
    ends = np.rint(np.cumsum(common) / max(common.sum(), 1) * (size - least[is_rare].sum()))
    return np.where(is_rare, least, np.diff(ends, prepend=0).clip(1, sizes)).astype(np.int64), is_rare


def stratified_sample(
    labels: np.ndarray, sizes: np.ndarray, size: int, seed: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Draw `size` of these rows, which stand for a table whose classes have `sizes` rows.

    Return their positions and, if a rare class was favoured, their weights, which have a mean of 1.
    """
    quotas, is_rare = share_out(sizes, size)
    random, order = np.random.default_rng(seed), np.argsort(labels, kind="stable")
    _, *by_class = np.split(order, np.searchsorted(labels[order], np.arange(len(sizes))))
    parts = [
        random.choice(rows, min(quota, len(rows)), replace=False) for rows, quota in zip(by_class, quotas, strict=True)
    ]
    rows = np.sort(np.concatenate(parts))
    if not is_rare.any():
        return rows, None
    stands_for = sizes / np.array(list(map(len, parts))).clip(1)
    return rows, stands_for[labels[rows]] * (len(rows) / sizes.sum())
