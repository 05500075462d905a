"""One tree, grown and pruned as the options say, and its vote on rows: the blend of the leaves that each reaches."""

import numpy as np

from rulegen.learning.kernels import NO, ZERO, kernel
from rulegen.learning.sample import Encoded, Sample
from rulegen.learning.trees.entropy import TIE
from rulegen.learning.trees.grow import grow
from rulegen.learning.trees.nodes import NO_NODE, Tree, distribute, enlarged, enter, following, has_room, start_walk
from rulegen.learning.trees.prune import prune_on_validation, prune_tree
from rulegen.learning.trees.split import Growth
from rulegen.options import Options
from rulegen.scoring.goal import Goal

RELEASE_8 = Growth()

_VOTES_AT_ONCE = 1 << 22


def growth_for(options: Options, defaults: Growth = RELEASE_8) -> Growth:
    """Return the defaults, overruled by whatever the options set."""
    is_id3 = options.criterion == "gain" and options.prune == "none"  # It splits down to single cases.
    return defaults._replace(
        by_ratio=defaults.by_ratio if options.criterion is None else options.criterion == "gain-ratio",
        subsets=defaults.subsets if options.splits is None else options.splits == "subsets",
        intervals=bool(options.intervals),
        min_cases=float(options.min_cases or (1 if is_id3 else defaults.min_cases)),
    )


def single_tree(sample: Sample) -> Tree:
    """Return the tree of all the learning rows; by default, Release 8's."""
    options, rows = sample.problem.options, sample.learning
    growth = growth_for(options, RELEASE_8._replace(min_cases=max(RELEASE_8.min_cases, options.min_support or 0)))
    return build_tree(sample, rows, sample.costs(rows), growth, options.prune or "pessimistic")


def build_tree(
    sample: Sample,
    rows: np.ndarray,
    weights: np.ndarray | float,
    growth: Growth,
    pruning: str,
    random: np.random.Generator | None = None,
) -> Tree:
    data, labels = sample.data, sample.labels[rows]
    tree = grow(data, rows, labels, weights, sample.classes, growth, random)
    if pruning == "pessimistic":
        prune_tree(data, tree, rows, labels, weights, float(sample.problem.options.confidence))
    if sample.problem.goal.has_uneven_costs:
        _label_by_cost(tree, sample.problem.goal)
    if pruning == "reduced-error":
        held = np.flatnonzero(sample.held & ~sample.taken)
        prune_on_validation(sample.data, tree, held, sample.labels[held], sample.costs(held))
    return tree


def _label_by_cost(tree: Tree, goal: Goal) -> None:
    """Give each node its cheapest answer. Class weights cannot say which of two wrong answers that is."""
    costs = goal.costs / np.where(goal.class_weights > 0, goal.class_weights, 1)[:, None]
    reached = tree.nodes["weight"] > 0
    tree.nodes["label"][reached] = np.einsum("na,ap->np", tree.counts[reached], costs).argmin(axis=1)


def predictions(data: Encoded, tree: Tree, rows: np.ndarray) -> np.ndarray:
    """Return the class that gets most of each row's vote. Ties go to the first."""
    classes, labels = tree.counts.shape[1], []
    for part in np.array_split(rows, len(rows) * classes // _VOTES_AT_ONCE + 1):
        votes = np.zeros((len(part), classes))
        vote(data._replace(codes=data.codes.take(part, axis=1)), tree, np.arange(len(part)), votes)
        labels.append((votes >= votes.max(axis=1, keepdims=True) - TIE).argmax(axis=1))
    return np.concatenate(labels)


def vote(data: Encoded, tree: Tree, rows: np.ndarray, votes: np.ndarray) -> None:
    """Add to `votes[row, label]` one vote for each of `rows`, shared among the classes."""
    cases = start_walk(tree, rows, 0, 1.0)
    node = 0
    while (node := _vote(data, tree, cases, node, votes)) != NO_NODE:
        cases = enlarged(cases)


@kernel
def _vote(data: Encoded, tree: Tree, cases: np.ndarray, node: int, votes: np.ndarray) -> int:
    nodes = tree.nodes
    while node != NO_NODE and has_room(nodes, node, cases):
        here = nodes[node]
        if node:
            enter(nodes, node, cases)
        if here.branches:
            distribute(data, tree, node, cases, NO)
        else:
            for label in range(votes.shape[1]):
                share = tree.counts[node, label] / here.weight if here.weight else np.float64(label == here.label)
                if share:
                    for index in range(here.start, here.end):
                        votes[cases[index].row, label] += share * cases[index].weight
        node = following(nodes, node, ZERO)
    return node
