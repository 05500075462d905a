"""C4.5's trees, slowly and obviously: recursion over lists of (row, weight), with no code shared with rulegen.

A row is a dict with its class under "y" and None for a missing value. A branch is the set of values that take it.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

EPSILON = 0.001
TIE = 1e-9


@dataclass
class Test:
    column: str
    branches: list
    gain: float
    split_info: float


@dataclass
class Node:
    counts: dict
    label: str
    test: Test | None = None
    children: list = field(default_factory=list)

    @property
    def weight(self):
        return sum(self.counts.values())

    @property
    def errors(self):
        return self.weight - self.counts.get(self.label, 0)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def splits(self):
        return [self, *(node for child in self.children for node in child.splits())] if self.children else []

    def make_leaf(self):
        self.test, self.children = None, []


def weight(cases):
    return sum(share for _, share in cases)


def class_counts(cases):
    counts = Counter()
    for row, share in cases:
        counts[row["y"]] += share
    return dict(sorted(counts.items()))


def entropy(amounts):
    total = sum(amounts)
    return -sum(amount / total * math.log2(amount / total) for amount in amounts if amount > 0)


def class_entropy(cases):
    return entropy(class_counts(cases).values())


def first_best(items, key):
    best = None
    for item in items:
        if best is None or key(item) > key(best) + TIE:
            best = item
    return best


def leaf(cases, parent_label):
    counts = class_counts(cases)
    return Node(counts, first_best(counts, counts.get) or parent_label)


def taking(cases, column, values):
    return [(row, share) for row, share in cases if row[column] in values]


def shared_out(cases, test, weights=None):
    """Give each branch its cases, and its part of those that lack the value: by `weights`, or like the known ones."""
    parts = [taking(cases, test.column, values) for values in test.branches]
    weights = weights or [weight(part) for part in parts]
    unknown = taking(cases, test.column, {None})
    return [
        part + [(row, share * own / sum(weights)) for row, share in unknown if own]
        for part, own in zip(parts, weights, strict=True)
    ]


def upper_error(errors, rows, confidence=0.25):
    z = {0.25: 0.6925, 0.1: 1.28}[confidence]
    if rows == 0:
        return 1.0
    if errors < 1:
        faultless = 1 - confidence ** (1 / rows)
        return faultless + errors * (upper_error(1, rows, confidence) - faultless)
    if errors + 0.5 >= rows:
        return (errors + 0.67 * (rows - errors)) / rows
    f = errors + 0.5
    return (f + z * z / 2 + z * math.sqrt(f * (1 - f / rows) + z * z / 4)) / (rows + z * z)


class Learner:
    """Takes the options of `rulegen.tree`, with the validation table as rows."""

    def __init__(self, rows, validation=(), **options):
        self.rows, self.validation = rows, validation
        self.by_ratio = options.get("criterion") != "gain"
        self.subsets = options.get("splits") == "subsets"
        self.intervals = options.get("intervals", False)
        self.prune = options.get("prune", "pessimistic")
        self.confidence = options.get("confidence", 0.25)
        self.min_cases = options.get("min_cases", 2 if self.by_ratio or self.prune != "none" else 1)
        self.values = {name: sorted({row[name] for row in [*rows, *validation]} - {None}) for name in rows[0]}
        self.classes = self.values.pop("y")

    def tree(self):
        cases = [(row, 1.0) for row in self.rows]
        root = self.grow(cases, None)
        if self.prune == "pessimistic":
            self.prune_pessimistically(root, cases, None)
        elif self.prune == "reduced-error":
            prune_on_validation(root, [(row, 1.0) for row in self.validation])
        return root

    def is_number(self, column):
        return not isinstance(self.values[column][0], str)

    def grow(self, cases, parent_label):
        node = leaf(cases, parent_label)
        if node.errors > TIE and node.weight >= 2 * self.min_cases - TIE and (test := self.choose(cases)):
            node.test, node.children = test, [self.grow(part, node.label) for part in shared_out(cases, test)]
            if sum(below.errors for below in node.leaves()) >= node.errors - EPSILON:
                node.make_leaf()
        return node

    def choose(self, cases):
        tests = [test for column in self.values if (test := self.best_test(cases, column))]
        if not self.by_ratio:
            return first_best(tests, lambda test: test.gain)
        many = {c for c, values in self.values.items() if not self.is_number(c) and len(values) >= 0.3 * len(self.rows)}
        averaged = [t.gain for t in tests if t.column not in many or self.subsets or many == set(self.values)]
        if not averaged:
            return None
        good = [t for t in tests if t.gain >= sum(averaged) / len(averaged) - EPSILON and t.split_info > EPSILON]
        return first_best(good, lambda test: test.gain / test.split_info)

    def best_test(self, cases, column):
        values = self.values[column]
        known = taking(cases, column, set(values))
        if not self.is_number(column) and not (self.subsets and len(values) > 2):
            large = [value for value in values if weight(taking(known, column, {value})) >= self.min_cases - TIE]
            return measure(cases, column, [{value} for value in values]) if len(large) >= 2 else None
        search = self.subset if not self.is_number(column) else self.ranges if self.intervals else self.threshold
        branches, bits = search(cases, known, column)
        if not branches:
            return None
        test = measure(cases, column, branches)
        test.gain -= bits / weight(cases)
        return test if test.gain > TIE else None

    def threshold(self, cases, known, column):
        least = max(self.min_cases, min(0.1 * weight(known) / len(self.classes), 25))
        cuts = admissible_cuts(known, column, present(known, column), least)
        if not cuts:
            return None, 0
        below, above = best_cut(known, column, cuts)
        return self.between(column, [(below[-1] + above[0]) / 2]), math.log2(len(cuts))

    def ranges(self, cases, known, column):
        midpoints = self.midpoints(known, column)
        return midpoints and self.between(column, midpoints), 0

    def midpoints(self, cases, column):
        """Fayyad and Irani, 1993."""
        cuts = admissible_cuts(cases, column, present(cases, column), self.min_cases)
        if not cuts:
            return []
        below, above = best_cut(cases, column, cuts)
        left, right = taking(cases, column, below), taking(cases, column, above)
        whole, first, second = (len(class_counts(part)) * class_entropy(part) for part in (cases, left, right))
        delta = math.log2(3 ** len(class_counts(cases)) - 2) - (whole - first - second)
        if measure(cases, column, [below, above]).gain <= (math.log2(weight(cases) - 1) + delta) / weight(cases):
            return []
        return [*self.midpoints(left, column), (below[-1] + above[0]) / 2, *self.midpoints(right, column)]

    def between(self, column, midpoints):
        limits = pairwise([-math.inf, *midpoints, math.inf])
        return [{value for value in self.values[column] if low < value <= high} for low, high in limits]

    def subset(self, cases, known, column):
        values, cuts = present(known, column), []
        counts = {value: class_counts(taking(known, column, {value})) for value in values}
        labels = list(class_counts(cases))
        for label in labels[: 1 if len(labels) == 2 else 8]:
            share = {value: own.get(label, 0) / sum(own.values()) for value, own in counts.items()}
            cuts += admissible_cuts(known, column, sorted(values, key=share.get), self.min_cases)
        if not cuts:
            return None, 0
        lighter = set(first_best(best_cut(known, column, cuts), lambda side: -weight(taking(known, column, side))))
        return [lighter, set(self.values[column]) - lighter], math.log2(2 ** (len(values) - 1) - 1)

    def estimate(self, node):
        return node.weight * upper_error(node.errors, node.weight, self.confidence)

    def estimate_on(self, node, cases):
        if not node.children:
            return self.estimate(leaf(cases, node.label))
        return sum(map(self.estimate_on, node.children, shared_out(cases, node.test), strict=True))

    def prune_pessimistically(self, node, cases, parent_label):
        fresh = leaf(cases, parent_label)
        node.counts, node.label = fresh.counts, fresh.label
        as_leaf = self.estimate(node)
        if not node.children:
            return as_leaf
        parts = zip(node.children, shared_out(cases, node.test), strict=True)
        as_subtree = sum(self.prune_pessimistically(child, part, node.label) for child, part in parts)
        heaviest = first_best(reversed(node.children), lambda child: child.weight)
        as_branch = self.estimate_on(heaviest, cases)
        if as_leaf <= min(as_subtree, as_branch) + 0.1:
            node.make_leaf()
            return as_leaf
        if as_branch <= as_subtree + 0.1:
            self.has_raised = True
            node.test, node.children = heaviest.test, heaviest.children
            return self.prune_pessimistically(node, cases, parent_label)
        return as_subtree

    has_raised = False


def present(cases, column):
    return sorted({row[column] for row, _ in cases})


def admissible_cuts(cases, column, order, least):
    cuts = [(order[:at], order[at:]) for at in range(1, len(order))]
    return [cut for cut in cuts if all(weight(taking(cases, column, side)) >= least - TIE for side in cut)]


def best_cut(cases, column, cuts):
    gains = [(cut, measure(cases, column, cut).gain) for cut in cuts]
    return first_best(gains, lambda pair: pair[1])[0]


def measure(cases, column, branches):
    parts = [taking(cases, column, values) for values in branches]
    known = [case for part in parts for case in part]
    left = sum(weight(part) * class_entropy(part) for part in parts) / weight(known)
    gain = weight(known) / weight(cases) * (class_entropy(known) - left)
    return Test(column, branches, gain, entropy([*map(weight, parts), weight(taking(cases, column, {None}))]))


def arrivals(node, cases):
    """Yield each leaf with the cases, or fractions of them, that reach it."""
    if not node.children:
        yield node, cases
        return
    parts = shared_out(cases, node.test, [child.weight for child in node.children])
    for child, part in zip(node.children, parts, strict=True):
        if part:
            yield from arrivals(child, part)


def predict(root, row):
    votes = Counter()
    for node, [(_, share)] in arrivals(root, [(row, 1.0)]):
        for label, own in (node.counts or {node.label: 1}).items():
            votes[label] += share * own / (node.weight or 1)
    return first_best(sorted(votes), votes.get)


def prune_on_validation(root, cases):
    """Try every removal on the whole tree, make the best, and start again."""

    def errors():
        return sum(share for node, part in arrivals(root, cases) for row, share in part if row["y"] != node.label)

    def errors_without(node):
        children, node.children = node.children, []
        count = errors()
        node.children = children
        return count

    while trials := [(node, errors_without(node)) for node in root.splits()]:
        node, count = first_best(trials, lambda trial: -trial[1])
        if count > errors() + TIE:
            break
        node.make_leaf()
