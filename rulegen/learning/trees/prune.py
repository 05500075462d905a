"""Pruning a tree: C4.5's error-based pruning with subtree raising, and reduced-error pruning on held-out rows."""

import numpy as np

from rulegen.learning.kernels import NO, YES, kernel, record, subroutine, upper_error, widened
from rulegen.learning.sample import Encoded
from rulegen.learning.trees.entropy import TIE
from rulegen.learning.trees.grow import CELLS_A_CALL
from rulegen.learning.trees.nodes import (
    NO_NODE,
    Tree,
    distribute,
    enlarged,
    enter,
    has_room,
    is_last_child,
    past,
    start_walk,
    weigh,
)
from rulegen.model.bounds import deviate
from rulegen.parallel import stop_if_abandoned

# Release 8 takes the smaller tree unless the larger is better by this many estimated errors.
_MARGIN = 0.1

_DONE, _PAUSED, _CRAMPED = range(3)
_POSITION = record(node=np.int64, leaving=np.int64)

# A node's validation errors as a leaf, and the most that removing it, or a subtree inside it, would save.
_TRIAL = record(errors=np.float64, saving=np.float64)


def prune_tree(
    data: Encoded, tree: Tree, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | float, confidence: float
) -> None:
    """Prune a tree in place, given the cases that it grew on."""
    cases = start_walk(tree, rows, labels, weights)
    positions, spare = np.zeros(1, _POSITION), np.empty(tree.counts.shape[1])
    while (status := _prune(data, tree, cases, positions, spare, confidence, deviate(confidence))) != _DONE:
        stop_if_abandoned()
        if status == _CRAMPED:
            cases = enlarged(cases)


@kernel
def _prune(
    data: Encoded, tree: Tree, cases: np.ndarray, positions: np.ndarray, spare: np.ndarray, confidence: float, z: float
) -> int:
    nodes, at = tree.nodes, positions[0]
    work = 0
    while work < CELLS_A_CALL // 10:
        node = at.node
        here = nodes[node]
        work += here.end - here.start
        if not at.leaving:
            if not has_room(nodes, node, cases):
                return _CRAMPED
            if node:
                enter(nodes, node, cases)
        else:
            heaviest, as_subtree = widened(here.first), 0.0
            for child in range(here.first, here.first + here.branches):
                as_subtree += nodes[child].cost
                if nodes[child].weight >= nodes[heaviest].weight:
                    heaviest = child
            as_leaf = here.weight * upper_error(here.errors, here.weight, confidence, z)
            enough = min(as_leaf, as_subtree + _MARGIN)
            as_branch = as_leaf
            if nodes[heaviest].branches:
                as_branch = _errors_if_raised(data, tree, heaviest, cases, spare, enough, confidence, z)
            if as_branch < 0:
                return _CRAMPED
            if as_leaf <= min(as_subtree, as_branch) + _MARGIN:
                here.branches, here.cost = 0, as_leaf
            elif as_branch <= as_subtree + _MARGIN:
                _raise(nodes, heaviest)
                at.leaving = False
            else:
                here.cost = as_subtree
        if not at.leaving:
            weigh(nodes, node, cases, tree.counts[node])
            if here.branches:
                distribute(data, tree, node, cases, YES)
                at.node = here.first
                continue
            here.cost = here.weight * upper_error(here.errors, here.weight, confidence, z)
        if node == 0:
            return _DONE
        at.leaving = is_last_child(nodes, node)
        at.node = here.parent if at.leaving else node + 1
    return _PAUSED


@subroutine
def _errors_if_raised(
    data: Encoded,
    tree: Tree,
    branch: int,
    cases: np.ndarray,
    spare: np.ndarray,
    enough: float,
    confidence: float,
    z: float,
) -> float:
    """Estimate a branch's errors on all its parent's cases, stopping past `enough`; negative if room runs out."""
    nodes = tree.nodes
    above = nodes[nodes[branch].parent]
    nodes[branch].start, nodes[branch].end, nodes[branch].top = above.start, above.end, above.top
    errors, node = 0.0, branch
    while node != NO_NODE and errors <= enough:
        here = nodes[node]
        if not has_room(nodes, node, cases):
            return -1.0
        if node != branch:
            enter(nodes, node, cases)
        own = here.label, here.weight, here.errors
        weigh(nodes, node, cases, spare)
        as_leaf = here.weight * upper_error(here.errors, here.weight, confidence, z)
        is_unchanged = abs(here.weight - own[1]) < TIE
        here.label, here.weight, here.errors = own
        if here.branches and not is_unchanged:
            distribute(data, tree, node, cases, YES)
            node = here.first
        else:
            # A subtree that no new case reaches costs what it did. Without this, a deep chain takes cubic time.
            errors += here.cost if is_unchanged else as_leaf
            node = past(nodes, node, branch)
    return errors


@subroutine
def _raise(nodes: np.ndarray, branch: int) -> None:
    """Put a branch's test and children in the place of its parent's."""
    raised = nodes[branch]
    above = nodes[raised.parent]
    above.first, above.branches = raised.first, raised.branches
    above.column, above.kind, above.set = raised.column, raised.kind, raised.set
    for child in range(raised.first, raised.first + raised.branches):
        nodes[child].parent = raised.parent


def prune_on_validation(
    data: Encoded, tree: Tree, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | float
) -> None:
    """Prune a tree in place. Nodes keep their training labels, and a row that lacks a value errs in fractions.

    Quinlan's method repeatedly makes a leaf of the subtree whose removal saves the most validation errors, until every
    removal would add some. One pass finds the same tree: once the best subtree has gone, each one above it that would
    have saved less would do harm. So a subtree goes exactly if it saves no less than nothing, or than any inside it.
    """
    cases, trials = start_walk(tree, rows, labels, weights), np.zeros(len(tree.nodes), _TRIAL)
    node = 0
    while (node := _prune_held_out(data, tree, cases, node, trials)) != NO_NODE:
        stop_if_abandoned()
        cases = enlarged(cases)


@kernel
def _prune_held_out(data: Encoded, tree: Tree, cases: np.ndarray, node: int, trials: np.ndarray) -> int:
    """Walk on from a node, and return the one at which room ran out."""
    nodes = tree.nodes
    while has_room(nodes, node, cases):
        here = nodes[node]
        if node:
            enter(nodes, node, cases)
        errors = 0.0
        for index in range(here.start, here.end):
            errors += cases[index].weight * (cases[index].label != here.label)
        trials[node].errors = here.cost = errors
        if here.branches:
            distribute(data, tree, node, cases, NO)
            node = here.first
            continue
        while node and is_last_child(nodes, node):
            node = nodes[node].parent
            _judge(nodes, node, trials)
        if node == 0:
            return NO_NODE
        node += 1
    return node


@subroutine
def _judge(nodes: np.ndarray, node: int, trials: np.ndarray) -> None:
    """Decide on a node whose children are done. Its `cost` is that of the subtree as it grew."""
    here, saving_inside = nodes[node], 0.0
    here.cost = 0
    for child in range(here.first, here.first + here.branches):
        here.cost += nodes[child].cost
        saving_inside = max(saving_inside, trials[child].saving)
    saving = here.cost - trials[node].errors
    trials[node].saving = max(saving, saving_inside)
    if saving >= saving_inside - TIE * (1 + here.cost):
        here.branches = 0
