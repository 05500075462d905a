"""Many trees, whose paths are the candidates for a compact list."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.columns.sampling import share_out
from rulegen.learning.rules.extract import CATEGORY, NO_SET, NO_TEST, TEST, CodedRules, Paths, Tests, extract, paths_of
from rulegen.learning.sample import Sample
from rulegen.learning.trees.build import build_tree, growth_for, predictions
from rulegen.learning.trees.entropy import TIE
from rulegen.learning.trees.nodes import Tree
from rulegen.learning.trees.split import Growth
from rulegen.parallel import each
from rulegen.settings import bands_in

# Trees are cheap on a small table, so it gets more of them.
_TREES, _TREES_IF_SMALL, _SMALL_ROWS = 7, 16, 3000
# The first tree sees everything. Each of the others sees a part of the rows, and at each node a part of the columns.
_ROW_SHARE, _COLUMN_SHARE = 0.85, 0.8
# Trees only propose, and tuning then fits a rule to all the rows, so a large table's trees grow on samples.
_FIRST_TREE_ROWS, _TREE_ROWS, _ROWS_A_CLASS = 40_000, 20_000, 200
_FEWEST_OF_A_CLASS = 20
_TRIAL_ROWS = 500
# Risk work wants large groups on many columns, so its trees are many, shallow and unlike each other.
_GROUP_TREES, _GROUP_DEPTH, _GROUP_SHARE, _GROUP_ROWS, _GROUP_COLUMNS = 32, 5, 0.03, 0.6, 0.4
_TRUE = 2  # Its code in a column of false and true.
_MAX_DEPTH, _STUNTED = 24, 3
# A list for many classes needs many rules. With few, further candidates cost time and gain nothing.
_CANDIDATES, _CANDIDATES_A_CLASS, _MOST_CANDIDATES = 5_000, 400, 40_000
# On a noisy table, most of a full tree's paths are too small to become candidates.
_SPLITS_A_CANDIDATE = 2


def is_small(sample: Sample) -> bool:
    return len(sample.learning) < _SMALL_ROWS


class Candidates(NamedTuple):
    """`usage` says how much the trees rely on each column, and `skill` is their Cohen's kappa on rows left out."""

    tests: Tests
    paths: CodedRules
    usage: np.ndarray
    skill: float


class _Grown(NamedTuple):
    paths: Paths
    labels: np.ndarray
    promises: np.ndarray
    usage: np.ndarray
    trials: np.ndarray  # The true class of some rows that were not drawn, and the tree's answer.


def find_candidates(sample: Sample, random: np.random.Generator) -> Candidates:
    """Return the paths, to leaves and to inner nodes, that cover the most rows of their class."""
    by_groups = sample.problem.options.chooses_groups
    streams = random.spawn(_GROUP_TREES if by_groups else _TREES_IF_SMALL if is_small(sample) else _TREES)
    draws = (
        _expected_draws(sample, 1.0, _FIRST_TREE_ROWS),
        _expected_draws(sample, _GROUP_ROWS if by_groups else _ROW_SHARE, _TREE_ROWS),
    )
    whole = 2 if is_small(sample) else 1
    grown = each(
        "Growing trees",
        lambda number: _grow_paths(sample, number, number < whole, draws[number >= whole], streams[number]),
        range(len(streams)),
    )
    forest, labels, promises, usage, trials = zip(*grown, strict=True)
    promise = np.concatenate(promises)
    most = min(np.count_nonzero(promise), _most_candidates(sample))
    wanted = np.sort(np.argsort(-promise, kind="stable")[:most])
    tests, paths = _with_stumps(sample, *extract(forest, wanted, np.concatenate(labels)[wanted]))
    return Candidates(tests, paths, np.sum(usage, axis=0), _kappa(np.concatenate(trials, axis=1), sample.classes))


def _most_candidates(sample: Sample) -> int:
    return min(_CANDIDATES + _CANDIDATES_A_CLASS * sample.classes, _MOST_CANDIDATES)


def _with_stumps(sample: Sample, tests: Tests, paths: CodedRules) -> tuple[Tests, CodedRules]:
    """Add a path for each piece of text. A tree reaches its last class by ruling out the others, and never names it."""
    training, rows = sample.problem.training, sample.learning
    columns = [index for index, column in enumerate(training.columns) if column.name in training.pieces]
    costs = np.broadcast_to(sample.costs(rows), len(rows))
    having = (sample.data.codes[column].take(rows) == _TRUE for column in columns)
    labels = np.array([np.bincount(sample.labels[rows[has]], costs[has], 1).argmax() for has in having], np.int64)
    records = np.array([(column, CATEGORY, _TRUE, _TRUE, NO_SET) for column in columns], TEST)
    listed = np.full((len(columns), paths.tests.shape[1]), NO_TEST, np.int32)
    listed[:, 0] = len(tests.records) + np.arange(len(columns))
    stumps = CodedRules(listed, np.ones_like(labels), labels).take(
        (labels == 1) | (sample.problem.options.focus is None)
    )
    return tests._replace(records=np.append(tests.records, records)), paths.joined(stumps)


def _kappa(trials: np.ndarray, classes: int) -> float:
    actual, predicted = (np.bincount(labels, minlength=classes) / max(len(labels), 1) for labels in trials)
    by_chance = actual @ predicted
    return float((np.mean(trials[0] == trials[1]) - by_chance) / (1 - by_chance)) if 0 < by_chance < 1 else 1.0


def _grow_paths(
    sample: Sample, number: int, sees_all: bool, expected: np.ndarray, random: np.random.Generator
) -> _Grown:
    options, goal, rows = sample.problem.options, sample.problem.goal, sample.learning
    growth = Growth(
        by_ratio=number % 2 == 0,
        subsets=True,
        presence=True,
        min_cases=2.0 * goal.design_effect,
        max_depth=_MAX_DEPTH,
        most_splits=math.inf if is_small(sample) else _SPLITS_A_CANDIDATE * _most_candidates(sample) / _TREES,
        collapses=not goal.has_uneven_costs,
    )
    if options.chooses_groups:  # Groups must be large, and a test may part two rates though it changes no label.
        least = min(_GROUP_SHARE, (options.max_hit_rate or 1) / 8, *(share / 4 for _, share in bands_in(options.bands)))
        growth = growth._replace(max_depth=_GROUP_DEPTH, collapses=False, min_cases=max(5.0, expected.sum() * least))
    if sees_all:  # The second such tree has a branch for each value, as the textbook's has.
        growth = growth._replace(by_ratio=True, subsets=number == 0)
    else:
        share = _GROUP_COLUMNS if options.chooses_groups else _COLUMN_SHARE
        growth = growth._replace(columns_tried=max(2, math.ceil(share * len(sample.data.columns))))
    # Whole weights are what the entropy table serves fastest.
    times = (expected + random.random(len(rows))).astype(np.int32)
    is_drawn = times > 0
    drawn = np.flatnonzero(is_drawn) if is_drawn.any() else slice(None)
    # Where two columns matter only together, no first test pays for itself. A tree that finds none tries for free.
    for penalty in (1.0, 0.0):
        growth = growth_for(options, growth)._replace(penalty=penalty)
        tree = build_tree(sample, rows[drawn], times[drawn].clip(1), growth, options.prune or "none", random)
        if len(tree.nodes) > _STUNTED:
            break
    paths = paths_of(sample.data, tree)
    unseen = rows[np.flatnonzero(~is_drawn)[:_TRIAL_ROWS]]
    trials = np.array([sample.labels[unseen], predictions(sample.data, tree, unseen)], np.intp)
    usage = _usage(paths, tree, len(sample.data.columns))
    labels = tree.nodes["label"][paths.nodes] if options.focus is None else np.ones_like(paths.nodes)
    return _Grown(
        paths, labels, _promise(paths, tree, options.focus is not None, options.chooses_groups), usage, trials
    )


def _expected_draws(sample: Sample, share: float, most_rows: int) -> np.ndarray:
    """Return how often a tree draws each learning row: in proportion to its cost."""
    labels, costs = sample.learning_labels, sample.costs(sample.learning)
    expected = np.broadcast_to(min(share, most_rows / len(labels)) * costs / np.mean(costs), len(labels))
    # A tree can propose rules for a rare class, or a cheap one, only if it sees enough of it.
    sizes = np.bincount(labels)
    quotas, is_rare = share_out(sizes, most_rows, _ROWS_A_CLASS)
    least = np.where(is_rare, quotas, _FEWEST_OF_A_CLASS * (np.bincount(labels, expected) < _FEWEST_OF_A_CLASS))
    return np.maximum(expected, np.minimum(share, least / sizes.clip(1)).take(labels))


def _promise(paths: Paths, tree: Tree, focus: bool, by_groups: bool) -> np.ndarray:
    """Rate each path by the cases that it gets right; 0 if it says nothing that its parent does not."""
    nodes = tree.nodes
    label, weight, errors, parent = (nodes[field] for field in ("label", "weight", "errors", "parent"))
    node, above = paths.nodes, parent[paths.nodes]
    is_purer = errors[node] * weight[above] < errors[above] * weight[node]
    is_news = (label[node] != label[above]) | (nodes["branches"][node] == 0) | is_purer
    is_for_focus = (
        tree.counts[node, 1] * weight[0] > tree.counts[0, 1] * weight[node] if by_groups else label[node] == 1
    )
    is_wanted = paths.ends & (is_news | by_groups) & (weight[node] >= 0.5) & (is_for_focus | (not focus))
    # Midway between the path's share of the table and of its class, so that a rare class keeps its candidates.
    scale = np.sqrt(weight[0] * tree.counts[0].clip(1))[label[node]]
    return np.where(is_wanted, (weight[node] - errors[node]) / scale, 0.0)


def _usage(paths: Paths, tree: Tree, columns: int) -> np.ndarray:
    """Return the information that a tree's tests of each column gain."""
    children, weights = paths.nodes[paths.ends], tree.nodes["weight"].clip(TIE)
    parents = tree.nodes["parent"][children]
    counts, by_chance = tree.counts[children], tree.counts[parents] * (weights[children] / weights[parents])[:, None]
    gains = (counts * np.log(counts.clip(TIE) / by_chance.clip(TIE))).sum(axis=1).clip(0)
    return np.bincount(tree.nodes["column"][parents], gains, columns) + TIE
