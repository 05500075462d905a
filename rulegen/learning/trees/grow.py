"""Growing a tree, depth first."""

import numpy as np

from rulegen.learning.kernels import YES, bit, kernel, random_state, record, subroutine
from rulegen.learning.sample import MISSING, Encoded
from rulegen.learning.trees.entropy import TIE
from rulegen.learning.trees.nodes import (
    NO_NODE,
    NODE,
    PRESENCE,
    RANGES,
    SUBSET,
    VALUES,
    Tree,
    distribute,
    enlarged,
    enter,
    has_room,
    is_last_child,
    start_walk,
    weigh,
)
from rulegen.learning.trees.split import EPSILON, NO_COLUMN, Growth, Search, choose_column, new_search
from rulegen.parallel import stop_if_abandoned

# A kernel returns after about this many cells of the table, a fraction of a second, so that Ctrl-C is heard.
CELLS_A_CALL = 30_000_000

_POSITION = record(node=np.int64, depth=np.int64, nodes=np.int64, sets=np.int64)


def grow(
    data: Encoded,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | float,
    classes: int,
    growth: Growth,
    random: np.random.Generator | None = None,
) -> Tree:
    """Grow a tree on `rows`, which have these labels and positive weights."""
    widest = int(data.columns["codes"].max(initial=0)) + 2
    most_branches = 2 if growth.subsets and not growth.intervals else widest
    room = len(rows) // 4 + 2 * most_branches
    tree = Tree(np.empty(room, NODE), np.empty((room, classes)), np.empty(room + widest, np.uint64))
    tree.nodes[0] = 0
    tree.nodes[0]["parent"], tree.nodes[0]["splits"] = NO_NODE, growth.most_splits
    if 3 * len(rows) < 2 * data.codes.shape[1]:  # Side by side, a sample's codes are more often in the cache.
        data, rows = data._replace(codes=data.codes.take(rows, axis=1)), np.arange(len(rows))
    cases = start_walk(tree, rows, labels, weights)
    search = new_search(data, len(rows), classes, growth, random_state(random))
    positions = np.array([(0, 0, 1, 0)], _POSITION)
    at = positions[0]
    while _grow(data, tree, cases, growth, search, positions, most_branches, widest // 64 + 1):
        stop_if_abandoned()
        if at["nodes"] + most_branches > len(tree.nodes):
            tree = tree._replace(nodes=enlarged(tree.nodes), counts=enlarged(tree.counts))
        elif at["sets"] + widest // 64 + 1 > len(tree.sets):
            tree = tree._replace(sets=enlarged(tree.sets))
        elif tree.nodes[tree.nodes[at["node"]]["parent"]]["top"] + 2 * len(rows) > len(cases):
            cases = enlarged(cases)
    return Tree(tree.nodes[: at["nodes"]], tree.counts[: at["nodes"]], tree.sets[: at["sets"]])


@kernel
def _grow(
    data: Encoded,
    tree: Tree,
    cases: np.ndarray,
    growth: Growth,
    search: Search,
    positions: np.ndarray,
    most_branches: int,
    most_set_words: int,
) -> bool:
    """Grow on from a position, and return whether there is more to do."""
    nodes, at = tree.nodes, positions[0]
    work = 0
    while work < CELLS_A_CALL and has_room(nodes, at.node, cases):
        if at.nodes + most_branches > len(nodes) or at.sets + most_set_words > len(tree.sets):
            break
        node = at.node
        here = nodes[node]
        if node:
            enter(nodes, node, cases)
        if node == 0 or nodes[here.parent].unknown:
            weigh(nodes, node, cases, tree.counts[node])
        here.branches, here.cost = 0, here.errors
        may_split = here.splits >= 1 and at.depth < growth.max_depth
        if may_split and here.errors > TIE and here.weight >= 2 * growth.min_cases - TIE:
            work += (here.end - here.start) * min(len(data.columns), growth.columns_tried)
            here.column = choose_column(data, cases[here.start : here.end], tree.counts[node], growth, search)
            if here.column != NO_COLUMN:
                _branch(data, tree, search, positions)
                distribute(data, tree, node, cases, YES)
                _share_splits(tree, node, cases)
                at.node, at.depth = here.first, at.depth + 1
                continue
        while node and is_last_child(nodes, node):
            node = nodes[node].parent
            at.depth -= 1
            if growth.collapses:
                _collapse(nodes, node)
        if node == 0:
            return False
        at.node = node + 1
    return True


@subroutine
def _branch(data: Encoded, tree: Tree, search: Search, positions: np.ndarray) -> None:
    """Give the current node the children that its column's best test calls for."""
    at = positions[0]
    here = tree.nodes[at.node]
    split, about = search.splits[here.column], data.columns[here.column]
    picks = search.picks[about.offset :]
    here.kind, here.first, here.set = split.kind, at.nodes, at.sets
    here.branches = about.codes if split.kind == VALUES else split.picks + 1 if split.kind == RANGES else 2
    at.nodes += here.branches
    low = MISSING if split.kind == PRESENCE else 1
    for branch in range(here.branches):
        child = tree.nodes[here.first + branch]
        child.parent, child.low = at.node, low
        child.high = about.codes if branch == here.branches - 1 else picks[branch] if split.kind == RANGES else low
        low = child.high + 1
    if split.kind == SUBSET:
        at.sets += (about.codes >> 6) + 1
        for word in range(here.set, at.sets):
            tree.sets[word] = 0
        for index in range(split.picks):
            tree.sets[here.set + (picks[index] >> 6)] |= bit(picks[index])


@subroutine
def _share_splits(tree: Tree, node: int, cases: np.ndarray) -> None:
    """Weigh the cases that came whole to each child, and give it its part of the splits that are left."""
    here, errors = tree.nodes[node], 0.0
    for child in range(here.first, here.first + here.branches):
        weigh(tree.nodes, child, cases, tree.counts[child])
        errors += tree.nodes[child].errors + TIE
    for child in range(here.first, here.first + here.branches):
        tree.nodes[child].splits = (here.splits - 1) * (tree.nodes[child].errors + TIE) / errors


@subroutine
def _collapse(nodes: np.ndarray, node: int) -> None:
    """Make a leaf of a subtree that gets no more training cases right than a leaf would."""
    here = nodes[node]
    errors = 0.0
    for child in range(here.first, here.first + here.branches):
        errors += nodes[child].cost
    if errors >= here.errors - EPSILON:
        here.branches = 0
    else:
        here.cost = errors
