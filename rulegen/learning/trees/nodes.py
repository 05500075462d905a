"""A decision tree as flat arrays, and how cases travel down it.

The children of a node are consecutive and each node knows its parent, so a walk needs neither recursion nor a stack.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ONE, bit, inlined, record, subroutine, widened
from rulegen.learning.sample import MISSING, Encoded

# How a node splits: by ranges of an ordered column, a branch a value, a set against the rest, or missing against known.
RANGES, VALUES, SUBSET, PRESENCE = range(4)
NO_NODE = -1

NODE = record(
    parent=np.int32,
    first=np.int32,  # The first of its `branches` children; a leaf has none.
    branches=np.int32,
    column=np.int32,
    kind=np.int32,
    set=np.int32,  # Where in `sets` the codes of a SUBSET's first branch begin, a bit each.
    low=np.int32,  # The codes that lead here from the parent, unless that splits by SUBSET.
    high=np.int32,
    label=np.int32,
    unknown=np.int32,  # During a walk: cases[start:end] are here, the first `unknown` lacking `column`,
    start=np.int64,
    end=np.int64,
    top=np.int64,  # and cases[top:] is free.
    share=np.float64,  # The part of the parent's unknown cases that comes here.
    weight=np.float64,
    errors=np.float64,  # As a leaf.
    splits=np.float64,  # While it grows, the most that the subtree may have.
    cost=np.float64,  # What the stage at work charges the subtree: training or estimated errors.
)
CASE = record(row=np.uint32, label=np.uint32, weight=np.float64)


class Tree(NamedTuple):
    """Node 0 is the root, and `counts[node, label]` the training weight. Pruning leaves cut-off nodes in place."""

    nodes: np.ndarray
    counts: np.ndarray
    sets: np.ndarray


def start_walk(tree: Tree, rows: np.ndarray, labels: np.ndarray | int, weights: np.ndarray | float) -> np.ndarray:
    """Put cases at the root, and return them with room to work in."""
    cases = np.empty(3 * len(rows) + 1, CASE)
    cases["row"][: len(rows)], cases["label"][: len(rows)], cases["weight"][: len(rows)] = rows, labels, weights
    root = tree.nodes[0]
    root["start"], root["end"], root["top"] = 0, len(rows), len(rows)
    return cases


def enlarged(array: np.ndarray) -> np.ndarray:
    """Kernels cannot allocate: one that runs out of room pauses, and goes on with an array twice as long."""
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@inlined
def copy_case(case: np.record, place: np.record) -> None:
    """Numba would copy a whole record byte by byte."""
    place.row, place.label, place.weight = case.row, case.label, case.weight


@inlined
def has_room(nodes: np.ndarray, node: int, cases: np.ndarray) -> bool:
    """Say whether there is room to enter a node, and then to distribute its cases."""
    above = nodes[max(nodes[node].parent, 0)]
    return above.top + 2 * (above.end - above.start) <= len(cases)


@inlined
def is_last_child(nodes: np.ndarray, node: int) -> bool:
    above = nodes[nodes[node].parent]
    return node == above.first + above.branches - 1


@subroutine
def following(nodes: np.ndarray, node: int, root: int) -> int:
    """Return the next node of a walk from `root` that visits parents first."""
    if nodes[node].branches:
        return widened(nodes[node].first)
    return past(nodes, node, root)


@inlined
def past(nodes: np.ndarray, node: int, root: int) -> int:
    """Return the node that such a walk comes to after a node's whole subtree."""
    while node != root and is_last_child(nodes, node):
        node = nodes[node].parent
    return NO_NODE if node == root else node + 1


@subroutine
def enter(nodes: np.ndarray, node: int, cases: np.ndarray) -> None:
    """Give a child its fraction of the cases that lack the parent's column, beside those that came to it whole."""
    here = nodes[node]
    above = nodes[here.parent]
    here.top = above.top
    if above.unknown == 0 or here.share == 0:
        return
    for index in range(above.start, above.start + above.unknown):
        copy_case(cases[index], cases[here.top])
        cases[here.top].weight *= here.share
        here.top += 1
    for index in range(here.start, here.end):
        copy_case(cases[index], cases[here.top])
        here.top += 1
    here.start, here.end = above.top, here.top


@subroutine
def weigh(nodes: np.ndarray, node: int, cases: np.ndarray, counts: np.ndarray) -> None:
    """Count a node's cases by class. An empty node takes its parent's class; ties go to the first."""
    here = nodes[node]
    for label in range(len(counts)):
        counts[label] = 0
    for index in range(here.start, here.end):
        counts[cases[index].label] += cases[index].weight
    total, most = 0.0, 0.0
    here.label = nodes[max(here.parent, 0)].label
    for label in range(len(counts)):
        total += counts[label]
        if counts[label] > most * (1 + 1e-9):
            most, here.label = counts[label], label
    here.weight, here.errors = total, total - most


@subroutine
def distribute(data: Encoded, tree: Tree, node: int, cases: np.ndarray, learning: bool) -> None:
    """Group a node's cases by branch, unknown ones first.

    Those are to be shared out as the known ones here are while `learning`, and else as the training cases were.
    """
    nodes = tree.nodes
    here = nodes[node]
    codes = data.codes[here.column]
    known = here.start
    if here.kind != PRESENCE and data.columns[here.column].gaps:
        known = _gather(cases, here.start, here.end, here.top, codes, widened(MISSING), tree.sets[:0])
    here.unknown = known - here.start
    if here.branches == 2:
        members = tree.sets[here.set :] if here.kind == SUBSET else tree.sets[:0]
        middle = _gather(cases, known, here.end, here.top, codes, widened(nodes[here.first].high), members)
        nodes[here.first].start, nodes[here.first].end = known, middle
        nodes[here.first + 1].start, nodes[here.first + 1].end = middle, here.end
    else:
        _scatter(nodes, node, cases, codes)
    if here.unknown == 0:
        return
    total = 0.0
    for child in range(here.first, here.first + here.branches):
        weight = 0.0 if learning else nodes[child].weight
        for index in range(nodes[child].start, nodes[child].end if learning else 0):
            weight += cases[index].weight
        nodes[child].share = weight
        total += weight
    for child in range(here.first, here.first + here.branches):
        nodes[child].share = nodes[child].share / total if total else 1 / here.branches


@subroutine
def _gather(
    cases: np.ndarray, start: int, end: int, top: int, codes: np.ndarray, high: int, members: np.ndarray
) -> int:
    """Move the cases with a code among `members` (without any, up to `high`) to the front; return their end."""
    own, spare, front, back = cases[start:end], cases[top:], np.uint64(0), np.uint64(0)
    for index in range(len(own)):
        code = widened(codes[own[index].row])
        chosen = np.uint64((members[code >> 6] & bit(code)) != 0 if len(members) else code <= high)
        # Writing to both places and advancing one avoids a branch that the processor cannot predict.
        copy_case(own[index], spare[back])
        copy_case(own[index], own[front])
        front, back = front + chosen, back + (ONE - chosen)
    rest = own[front:]
    for index in range(len(rest)):
        copy_case(spare[index], rest[index])
    return end - len(rest)


@subroutine
def _scatter(nodes: np.ndarray, node: int, cases: np.ndarray, codes: np.ndarray) -> None:
    """Counting sort of the known cases into three or more branches."""
    here = nodes[node]
    known = here.start + here.unknown
    for child in range(here.first, here.first + here.branches):
        nodes[child].end = 0
    for index in range(known, here.end):
        copy_case(cases[index], cases[here.top + index - known])
        nodes[_child_for(nodes, node, widened(codes[cases[index].row]))].end += 1
    reached = known
    for child in range(here.first, here.first + here.branches):
        size = nodes[child].end
        nodes[child].start = nodes[child].end = reached
        reached += size
    for index in range(here.top, here.top + here.end - known):
        below = nodes[_child_for(nodes, node, widened(codes[cases[index].row]))]
        copy_case(cases[index], cases[below.end])
        below.end += 1


@inlined
def _child_for(nodes: np.ndarray, node: int, code: int) -> int:
    child = widened(nodes[node].first)
    if nodes[node].kind == VALUES:
        return child + code - 1
    while nodes[child].high < code:
        child += 1
    return child
