"""The path to a node becomes a rule. Repeated bounds on a column merge, and duplicates go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ONE, ZERO, kernel, record, stirred
from rulegen.learning.sample import MISSING, Encoded
from rulegen.learning.trees.nodes import NO_NODE, PRESENCE, RANGES, SUBSET, Tree, following

# A rule has at most one test on each side of a column.
UPPER, LOWER, CATEGORY, GAP = range(4)
NO_SET = NO_TEST = -1

# A row passes if its code is from `low` to `high` or, given a `set`, has its bit from that word of the sets on.
# A set's `high` is its column's last code.
TEST = record(column=np.int32, side=np.int32, low=np.int32, high=np.int32, set=np.int32)


class Tests(NamedTuple):
    records: np.ndarray
    sets: np.ndarray


class CodedRules(NamedTuple):
    """Rule r requires the tests `tests[r, :sizes[r]]`. Those that pruning dropped follow, the last dropped first."""

    tests: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray

    def take(self, positions: np.ndarray | slice) -> CodedRules:
        return CodedRules(*(array[positions] for array in self))

    def joined(self, other: CodedRules) -> CodedRules:
        return CodedRules(*map(np.concatenate, zip(self, other, strict=True)))

    def distinct(self) -> CodedRules:
        """Keep the first of each group of rules that have the same tests and label."""
        return self.take(np.sort(np.unique(self.digests(), return_index=True)[1]))

    def digests(self) -> np.ndarray:
        required = np.arange(self.tests.shape[1]) < self.sizes[:, None]
        return (_scrambled(self.tests) * required).sum(axis=1) + _scrambled(-2 - self.labels)


class Paths(NamedTuple):
    """The nodes of a tree below its root, parents first. An interval takes two entries, of which the last `ends` it."""

    nodes: np.ndarray
    parents: np.ndarray
    ends: np.ndarray
    tests: Tests
    digests: np.ndarray


def paths_of(data: Encoded, tree: Tree) -> Paths:
    room = 2 * len(tree.nodes)
    tests = Tests(np.empty(room, TEST), np.empty(2 * len(tree.sets), np.uint64))
    paths = Paths(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, bool), tests, np.empty(room, "u8"))
    count = _describe(data.columns, tree, paths, np.empty(len(tree.nodes), np.int64))
    tests = tests._replace(records=tests.records[:count])
    return Paths(paths.nodes[:count], paths.parents[:count], paths.ends[:count], tests, paths.digests[:count])


def extract(forest: Sequence[Paths], wanted: np.ndarray, labels: np.ndarray) -> tuple[Tests, CodedRules]:
    """Make a rule of each wanted entry of the trees' paths, which are numbered through, with one list of tests."""
    parents, records, first_entry, first_word = [], [], 0, 0
    for paths in forest:
        parents.append(np.where(paths.parents == NO_NODE, NO_NODE, paths.parents + first_entry))
        records.append(paths.tests.records.copy())
        records[-1]["set"][records[-1]["set"] != NO_SET] += first_word
        first_entry, first_word = first_entry + len(paths.nodes), first_word + len(paths.tests.sets)
    _, firsts, test_of = np.unique(np.concatenate([p.digests for p in forest]), return_index=True, return_inverse=True)
    tests = np.concatenate(records)[firsts]

    rules = CodedRules(np.empty((len(wanted), 0), np.int32), np.zeros(len(wanted), np.int64), labels.astype(np.int64))
    while rules.tests.shape[1] <= rules.sizes.max(initial=0):
        rules = rules._replace(tests=np.full((len(wanted), 2 * rules.tests.shape[1] + 24), NO_TEST, np.int32))
        _merge(np.concatenate(parents), test_of, tests, wanted, rules)
    used = np.zeros(len(tests) + 1, bool)
    used[rules.tests] = True
    renumbered = np.append(np.cumsum(used[:-1]) - 1, NO_TEST).astype(np.int32)
    rules = rules._replace(tests=renumbered[rules.tests[:, : rules.sizes.max(initial=1)]])
    return Tests(tests[used[:-1]], np.concatenate([paths.tests.sets for paths in forest])), rules.distinct()


def _scrambled(numbers: np.ndarray) -> np.ndarray:
    mixed = (numbers.astype(np.uint64) + ONE) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))


@kernel
def _describe(columns: np.ndarray, tree: Tree, paths: Paths, entry_of: np.ndarray) -> int:
    nodes, (records, sets) = tree.nodes, paths.tests
    entry_of[0], count, words = NO_NODE, 0, 0
    node = following(nodes, ZERO, ZERO)
    while node != NO_NODE:
        here = nodes[node]
        above = nodes[here.parent]
        size = columns[above.column].codes
        parent = entry_of[here.parent]
        is_interval = above.kind == RANGES and here.low > 1 and here.high < size
        for part in range(1 + is_interval):
            test = records[count]
            test.column, test.low, test.high, test.set = above.column, here.low, here.high, NO_SET
            test.side = GAP if above.kind == PRESENCE else CATEGORY
            if above.kind == RANGES:
                is_upper = here.low == 1 or part == 1
                test.side, test.low, test.high = (UPPER, 1, here.high) if is_upper else (LOWER, here.low, size)
            digest = stirred(stirred(np.uint64(test.column), np.uint64(test.low)), np.uint64(test.high))
            if above.kind == SUBSET:
                test.set, test.high, digest = words, size, stirred(np.uint64(test.column), ~np.uint64(0))
                # A set leaves out what the path has already ruled out, so the deepest test of a side implies the rest.
                earlier = parent
                while earlier != NO_NODE and (records[earlier].column != test.column or records[earlier].set == NO_SET):
                    earlier = paths.parents[earlier]
                for word in range((size >> 6) + 1):
                    members = tree.sets[above.set + word]
                    members = members if node == above.first else ~members & ~np.uint64(word == 0)
                    sets[words] = members if earlier == NO_NODE else members & sets[records[earlier].set + word]
                    digest = stirred(digest, sets[words])
                    words += 1
            paths.nodes[count], paths.parents[count], paths.digests[count] = node, parent, digest
            paths.ends[count] = part == is_interval
            entry_of[node] = parent = count
            count += 1
        node = following(nodes, node, ZERO)
    return count


@kernel
def _merge(parents: np.ndarray, test_of: np.ndarray, tests: np.ndarray, wanted: np.ndarray, rules: CodedRules) -> None:
    """List the tests on each path, root first, keeping on each side of a column only the tightest."""
    for rule in range(len(wanted)):
        listed, size, entry = rules.tests[rule], 0, wanted[rule]
        while entry != NO_NODE and size < len(listed):
            test, is_implied = tests[test_of[entry]], False
            for index in range(size):
                deeper = tests[listed[index]]
                if deeper.column == test.column and (deeper.side == test.side or max(deeper.side, test.side) == GAP):
                    is_implied = True
                    if deeper.side == GAP and deeper.low != MISSING:  # Any other test says `is not missing` too.
                        listed[index] = test_of[entry]
            if not is_implied:
                listed[size] = test_of[entry]
                size += 1
            entry = parents[entry]
        for index in range(size // 2):
            listed[index], listed[size - 1 - index] = listed[size - 1 - index], listed[index]
        rules.sizes[rule] = size
