"""Many trees, whose paths are the candidates for a compact list."""

import math

import numpy as np

from rulegen.columns.sampling import share_out
from rulegen.learning.rules.extract import CodedRules, Paths, Tests, extract, paths_of
from rulegen.learning.sample import Sample
from rulegen.learning.trees.build import build_tree, growth_for
from rulegen.learning.trees.nodes import Tree
from rulegen.learning.trees.split import Growth
from rulegen.parallel import each

_TREES = 8
# The first tree sees everything. Each of the others sees a part of the rows, and at each node a part of the columns.
_ROW_SHARE, _COLUMN_SHARE = 0.7, 0.6
# Trees only propose, and tuning then fits a rule to all the rows, so a large table's trees grow on samples.
_FIRST_TREE_ROWS, _TREE_ROWS, _ROWS_A_CLASS = 60_000, 25_000, 200
_MAX_DEPTH = 24
# A list for many classes needs many rules. With few, further candidates cost time and gain nothing.
_CANDIDATES, _CANDIDATES_A_CLASS, _MOST_CANDIDATES = 5_000, 400, 40_000


def find_candidates(sample: Sample, random: np.random.Generator) -> tuple[Tests, CodedRules]:
    """Return the paths, to leaves and to inner nodes, that cover the most rows of their class."""
    streams = random.spawn(_TREES)
    grown = each("Growing trees", lambda number: _grow_paths(sample, number, streams[number]), range(_TREES))
    forest, labels, promises = zip(*grown, strict=True)
    promise = np.concatenate(promises)
    most = min(np.count_nonzero(promise), _CANDIDATES + _CANDIDATES_A_CLASS * sample.classes, _MOST_CANDIDATES)
    wanted = np.sort(np.argsort(-promise, kind="stable")[:most])
    return extract(forest, wanted, np.concatenate(labels)[wanted])


def _grow_paths(sample: Sample, number: int, random: np.random.Generator) -> tuple[Paths, np.ndarray, np.ndarray]:
    """Return one tree's paths, with the label and the promise of each."""
    options, goal, rows = sample.problem.options, sample.problem.goal, sample.learning
    growth = Growth(
        by_ratio=number % 2 == 0,
        subsets=True,
        presence=True,
        min_cases=2.0 * goal.design_effect,
        max_depth=_MAX_DEPTH,
        collapses=not goal.has_uneven_costs,
    )
    share, most_rows = 1.0, _FIRST_TREE_ROWS
    if number:
        growth = growth._replace(columns_tried=max(2, math.ceil(_COLUMN_SHARE * len(sample.data.columns))))
        share, most_rows = _ROW_SHARE, _TREE_ROWS
    times = _draw(sample, share, most_rows, random)
    drawn = np.flatnonzero(times) if times.any() else slice(None)
    tree = build_tree(
        sample, rows[drawn], times[drawn].clip(1), growth_for(options, growth), options.prune or "none", random
    )
    paths = paths_of(sample.data, tree)
    return paths, tree.nodes["label"][paths.nodes], _promise(paths, tree, goal.focus)


def _draw(sample: Sample, share: float, most_rows: int, random: np.random.Generator) -> np.ndarray:
    """Draw each learning row in proportion to its cost. Whole weights are what the entropy table serves fastest."""
    labels, costs = sample.labels[sample.learning], sample.costs(sample.learning)
    expected = min(share, most_rows / len(labels)) * costs / np.mean(costs)
    if len(labels) > most_rows:
        # A tree can propose rules for a rare class only if it sees enough of it.
        sizes = np.bincount(labels)
        quotas, is_rare = share_out(sizes, most_rows, _ROWS_A_CLASS)
        expected = np.maximum(expected, np.minimum(share, is_rare * quotas / sizes.clip(1))[labels])
    return (expected + random.random(len(labels))).astype(np.int64)


def _promise(paths: Paths, tree: Tree, focus: bool) -> np.ndarray:
    """Rate each path by the cases that it gets right; 0 if it says nothing that its parent does not."""
    nodes = tree.nodes
    label, weight, errors, parent = (nodes[field] for field in ("label", "weight", "errors", "parent"))
    node, above = paths.nodes, parent[paths.nodes]
    is_purer = errors[node] * weight[above] < errors[above] * weight[node]
    is_news = (label[node] != label[above]) | (nodes["branches"][node] == 0) | is_purer
    is_wanted = paths.ends & is_news & (weight[node] >= 0.5) & ((label[node] == 1) | (not focus))
    # Midway between the path's share of the table and of its class, so that a rare class keeps its candidates.
    scale = np.sqrt(weight[0] * tree.counts[0].clip(1))[label[node]]
    return np.where(is_wanted, (weight[node] - errors[node]) / scale, 0.0)
