"""Synthetic rows that fill out a small table, so that selection fits the pattern in it and not its accidents.

Each is a real row with some of its values taken from another. A random forest, which is more accurate than any short
list but cannot be read, gives it a label. No statistic ever counts these rows.
"""

import math

import numpy as np

from rulegen.learning.sample import Block, Sample
from rulegen.learning.trees.build import vote
from rulegen.learning.trees.grow import grow
from rulegen.learning.trees.split import Growth
from rulegen.parallel import each

_MOST_ROWS = 20_000
_COPIES_A_ROW = 40
_SWAPPED_SHARE = 0.25
# The forest grows in groves, a thread's task each. The fewer the rows, the more trees it takes to steady its vote.
_GROVES, _FEWEST_TREES, _MOST_TREES, _ROWS_A_GROVE = 4, 8, 24, 40_000

# The part of all costs that made-up rows hold when they far outnumber the real ones.
_SYNTHETIC_SHARE = 0.7
# A forest on fewer rows than this knows less and less that the rows themselves do not.
_TINY = 50
_LARGEST_SCALE = 1e6
# Rates need made-up rows that stay close to the real ones, and leaves that are large enough to have a rate.
_RATE_SWAPS, _RATE_CASES, _RATE_SHARE = 0.1, 5.0, 0.7


def synthesize(sample: Sample, random: np.random.Generator) -> Block | None:
    """Return the made-up rows, each with the forest's margin as its cost; or None if the table needs none."""
    if (made := _voted_rows(sample, _SWAPPED_SHARE, Growth().min_cases, random)) is None:
        return None
    codes, chances = made
    costs = sample.problem.goal.expected_costs(chances)
    cheapest = np.partition(costs, 1, axis=1)
    return Block(codes, costs.argmin(axis=1), cheapest[:, 1] - cheapest[:, 0], 0.0)


def rate_blocks(sample: Sample, random: np.random.Generator) -> list[Block]:
    """Return the rows that groups are judged on. For a ranking, a made-up row is in each class by the forest's odds."""
    costs, real = sample.costs(sample.learning), len(sample.learning)
    if sample.problem.options.rank is None or not (made := _voted_rows(sample, _RATE_SWAPS, _RATE_CASES, random)):
        return sample.blocks(costs)
    codes, chances = made
    share = _RATE_SHARE * len(chances) / (len(chances) + real)
    by_class = chances.T * sample.problem.goal.class_weights[:, None] * (share * real / len(chances))
    halves = (Block(codes, np.full(len(part), label), part, 0.0) for label, part in enumerate(by_class))
    return [*sample.blocks(costs * (1 - share)), *halves]


def _voted_rows(
    sample: Sample, swapped_share: float, min_cases: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the codes of made-up rows, and the share of the forest's votes that each class gets."""
    real = len(sample.learning)
    count = min(_COPIES_A_ROW * real, _MOST_ROWS - real)
    if count < real:
        return None
    weights = None if sample.row_weights is None else sample.row_weights[sample.learning]
    bases = sample.learning[_evenly(count, real, weights)]
    donors = random.permutation(bases)
    codes = sample.data.codes.take(bases, axis=1)
    swapped = random.integers(256, size=codes.shape, dtype=np.uint8) < int(256 * swapped_share)
    codes ^= (codes ^ sample.data.codes.take(donors, axis=1)) * swapped

    growth = Growth(
        by_ratio=False,
        subsets=True,
        presence=True,
        penalty=0.0,
        cut_cap=1.0,
        collapses=False,
        min_cases=min_cases,
        columns_tried=round(math.sqrt(len(codes)) + 0.3),
    )

    trees = min(max(_ROWS_A_GROVE // real, _FEWEST_TREES), _MOST_TREES)

    def votes_of_grove(random: np.random.Generator) -> np.ndarray:
        votes = np.zeros((count, sample.classes))
        for _ in range(trees):
            drawn = (
                random.integers(real, size=real)
                if weights is None
                else random.choice(real, real, p=weights / weights.sum())
            )
            times = np.bincount(drawn, minlength=real)
            rows = sample.learning[times > 0]
            tree = grow(sample.data, rows, sample.labels[rows], times[times > 0], sample.classes, growth, random)
            vote(sample.data._replace(codes=codes), tree, np.arange(count), votes)
        return votes

    votes = np.sum(each("Consulting a forest", votes_of_grove, random.spawn(_GROVES)), axis=0)
    return codes, votes / (_GROVES * trees)


def _evenly(count: int, rows: int, weights: np.ndarray | None) -> np.ndarray:
    """Pick `count` rows, each as nearly as can be in proportion to its weight."""
    marks = (np.arange(count) + 0.5) / count
    return (marks * rows).astype(int) if weights is None else np.searchsorted(np.cumsum(weights), marks * weights.sum())


def evidence_blocks(sample: Sample, synthetic: Block | None) -> tuple[list[Block], float]:
    """Return the rows that selection weighs, and how much of their costs no list can win."""
    real = len(sample.learning)
    synthetic_share = (
        0.0 if synthetic is None else _SYNTHETIC_SHARE * len(synthetic.labels) / (len(synthetic.labels) + real)
    )
    synthetic_share *= min(real / _TINY, 1)
    costs, refunds = _priced(sample)
    blocks = sample.blocks(costs * (1 - synthetic_share))
    blocks += [block._replace(costs=block.costs * (1 - synthetic_share)) for block in refunds]
    if synthetic is not None:
        blocks.append(synthetic._replace(costs=synthetic.costs * (synthetic_share * real / len(synthetic.labels))))
    unavoidable, scale = (1 - synthetic_share) * sum(float(np.sum(block.costs)) for block in refunds), _scale(sample)
    return [block._replace(costs=block.costs * scale) for block in blocks], unavoidable * scale


def _scale(sample: Sample) -> float:
    """One very dear mistake makes all the others look free. They are scaled up to what they would be without it."""
    goal, labels = sample.problem.goal, sample.learning_labels
    sizes = np.bincount(labels, minlength=sample.classes)
    plain, priced = len(labels) - sizes.max(), (sizes @ goal.costs).min()
    return float(np.clip(plain / priced, 1, _LARGEST_SCALE)) if priced else 1.0


def _priced(sample: Sample) -> tuple[np.ndarray | float, list[Block]]:
    """Give each row one cost. A row costs its dearest mistake; a copy under each cheaper one wins part back."""
    goal, rows = sample.problem.goal, sample.learning
    if not goal.has_uneven_costs:
        return sample.costs(rows), []
    labels = sample.labels[rows]
    weights = np.ones(len(rows)) if sample.row_weights is None else sample.row_weights[rows]
    dearest = goal.costs.max(axis=1)
    refunds = (dearest[:, None] - goal.costs) * (1 - np.eye(sample.classes))
    # Many uneven classes would multiply the rows, so then only every few rows get copies, which stand for the others.
    stride = -(-int(np.count_nonzero(refunds, axis=1)[labels].sum()) // len(rows)) or 1
    copied = np.argsort(labels, kind="stable")[::stride]
    sources, answers = np.nonzero(refunds[labels[copied]])
    copied = copied[sources]
    costs = stride * weights[copied] * refunds[labels[copied], answers]
    return dearest[labels] * weights, [Block(sample.data.codes.take(rows[copied], axis=1), answers, costs, 0.0)]
