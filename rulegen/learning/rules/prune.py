"""Each rule loses conditions while the lower bound on its accuracy does not fall."""

from itertools import chain, combinations

import numpy as np

from rulegen.learning.kernels import count_bits, estimated_accuracy, kernel, subroutine
from rulegen.learning.rules.evidence import UNIT, Evidence, intersect, weigh_both
from rulegen.learning.rules.extract import CodedRules, Tests
from rulegen.options import Estimate
from rulegen.parallel import each_slice

_TIE = 1e-12


def prune_rules(
    evidence: Evidence, meets: np.ndarray, rules: CodedRules, estimate: Estimate, longest: int | None
) -> CodedRules:
    """Return the pruned rules. One with more than `longest` conditions goes on losing those that it misses least."""
    pruned = CodedRules(rules.tests.copy(), rules.sizes.copy(), rules.labels)
    width, words = rules.tests.shape[1], len(evidence.present)

    def prune(part: slice) -> None:
        scratch = np.empty((width + 2, words), np.uint64)
        _prune(evidence, meets, pruned.take(part), estimate, longest or width, scratch)

    each_slice("Pruning rules", prune, len(rules.sizes), 4 * width * words)
    return pruned


def shortened(paths: CodedRules, deepest: int, longest: int) -> CodedRules:
    """Return each way to cut a path of up to `deepest` tests down to `longest` or fewer, its last test among them."""
    forms, width = [paths.take(slice(0))], paths.tests.shape[1]
    for depth in range(1, min(deepest, width) + 1):
        tests, sizes, labels = paths.take(paths.sizes == depth)
        for others in chain.from_iterable(combinations(range(depth - 1), count) for count in range(longest)):
            places = list(dict.fromkeys([*others, depth - 1, *range(width)]))
            forms.append(CodedRules(tests[:, places], np.full_like(sizes, len(others) + 1), labels))
    return CodedRules(*map(np.concatenate, zip(*forms, strict=True)))


def neighbours(rules: CodedRules, tests: Tests) -> tuple[CodedRules, np.ndarray]:
    """Return each rule with one test dropped, or swapped for any on the same side of its column; and whose each is."""
    sides, forms, sources = tests.records[["column", "side"]], [], []
    for source, (own, size, label) in enumerate(zip(*rules, strict=True)):
        for at in range(size):
            others = np.flatnonzero(sides == sides[own[at]])
            swapped = np.tile(own, (len(others), 1))
            swapped[:, at] = others
            forms.append(CodedRules(swapped, np.full(len(others), size), np.full(len(others), label)))
            if size > 1:
                forms.append(CodedRules(np.append(np.delete(own, at), own[at])[None], size[None] - 1, label[None]))
            sources += [source] * (len(others) + (size > 1))
    return CodedRules(*map(np.concatenate, zip(*forms, strict=True))), np.array(sources)


@kernel
def _prune(
    evidence: Evidence, meets: np.ndarray, rules: CodedRules, estimate: Estimate, longest: int, scratch: np.ndarray
) -> None:
    # The rows that meet all but one test are those that meet the tests `before` it and those `after` it.
    before, after = scratch[0], scratch[1:]
    present, weights = evidence.present, evidence.free_weights
    for rule in range(len(rules.sizes)):
        tests, size, label = rules.tests[rule], rules.sizes[rule], rules.labels[rule]
        own = slice(evidence.starts[label], evidence.starts[label + 1])
        intersect(present, present, after[size])
        top, outdated = size, size
        while size > 1:
            # `after[top - k]` holds the last k tests, so what lies beyond a dropped test stays valid.
            shift = top - size
            for index in range(outdated - 1, -1, -1):
                intersect(after[shift + index + 1], meets[tests[index]], after[shift + index])
            intersect(present, present, before)
            dropped, best = -1, -1.0
            # The first round leaves nothing out: it is the bound to match.
            for index in range(-1, size):
                rest, passed = after[shift + index + 1], present if index < 0 else meets[tests[index]]
                correct = weigh_both(before[own], rest[own], weights[own]) / UNIT
                rows = _weigh_then_narrow(before, rest, weights, passed) / UNIT
                bound = estimated_accuracy(correct, rows, estimate.pessimistic, estimate.confidence, estimate.z)
                if bound >= best - _TIE and (index >= 0 or size <= longest):
                    dropped, best = index, bound
            if dropped < 0:
                break
            size, outdated = size - 1, dropped
            for index in range(dropped, size):
                tests[index], tests[index + 1] = tests[index + 1], tests[index]
        rules.sizes[rule] = size


@subroutine
def _weigh_then_narrow(before: np.ndarray, after: np.ndarray, weights: np.ndarray, passed: np.ndarray) -> int:
    total = 0
    for word in range(len(before)):
        total += count_bits(before[word] & after[word]) * weights[word]
        before[word] &= passed[word]
    return total
