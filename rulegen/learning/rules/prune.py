"""Each rule loses conditions while the lower bound on its accuracy does not fall."""

from itertools import chain, combinations

import numpy as np

from rulegen.learning.kernels import ZERO, bitsets, count_bits, estimated_accuracy, kernel, subroutine
from rulegen.learning.rules.evidence import UNIT, Evidence, weigh_both
from rulegen.learning.rules.extract import CodedRules, Tests
from rulegen.options import Estimate
from rulegen.parallel import each_slice

_TIE = 1e-12
# So many words of each of a rule's tests stay in the nearest cache between two passes.
_BLOCK = 384


def prune_rules(
    evidence: Evidence, meets: np.ndarray, rules: CodedRules, estimate: Estimate, longest: int | None
) -> CodedRules:
    """Return the pruned rules. One with more than `longest` conditions goes on losing those that it misses least."""
    pruned = CodedRules(rules.tests.copy(), rules.sizes.copy(), rules.labels)
    width, words = rules.tests.shape[1], len(evidence.present)

    def prune(part: slice) -> None:
        counts = np.empty((width + 1, 2), np.int64)
        _prune(evidence, meets, pruned.take(part), estimate, longest or width, bitsets(2, _BLOCK), counts)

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
    evidence: Evidence,
    meets: np.ndarray,
    rules: CodedRules,
    estimate: Estimate,
    longest: int,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> None:
    for rule in range(len(rules.sizes)):
        tests, size = rules.tests[rule], rules.sizes[rule]
        while size > 1:
            _count_without_each(evidence, meets, tests[:size], rules.labels[rule], scratch, counts)
            dropped, best = -1, -1.0
            # The first round leaves nothing out: it is the bound to match.
            for index in range(-1, size):
                correct, rows = counts[index + 1, 0] / UNIT, counts[index + 1, 1] / UNIT
                bound = estimated_accuracy(correct, rows, estimate.pessimistic, estimate.confidence, estimate.z)
                if bound >= best - _TIE and (index >= 0 or size <= longest):
                    dropped, best = index, bound
            if dropped < 0:
                break
            size -= 1
            for index in range(dropped, size):
                tests[index], tests[index + 1] = tests[index + 1], tests[index]
        rules.sizes[rule] = size


@subroutine
def _count_without_each(
    evidence: Evidence, meets: np.ndarray, tests: np.ndarray, label: int, scratch: np.ndarray, counts: np.ndarray
) -> None:
    """Count the rows with the label, and all rows: of the whole rule, and then of the rule without each test."""
    for index in range(len(tests) + 1):
        counts[index, 0] = counts[index, 1] = 0
    own_start, own_end, start = evidence.starts[label], evidence.starts[label + 1], ZERO
    while start < len(evidence.present):
        # A block has the label on all its rows or on none.
        edge = own_start if start < own_start else own_end if start < own_end else len(evidence.present)
        end = min(start + _BLOCK, edge)
        present, weights = evidence.present[start:end], evidence.free_weights[start:end]
        # The rows that meet every test, and those that fail at most one.
        every, nearly = scratch[0, : len(present)], scratch[1, : len(present)]
        passed = meets[tests[0], start:] if len(tests) % 2 else present
        for word in range(len(present)):
            every[word], nearly[word] = present[word] & passed[word], present[word]
        for index in range(len(tests) % 2, len(tests), 2):
            first, second = meets[tests[index], start:], meets[tests[index + 1], start:]
            for word in range(len(every)):
                both, either, whole = first[word] & second[word], first[word] | second[word], every[word]
                every[word], nearly[word] = whole & both, nearly[word] & both | whole & either
        covered = weigh_both(every, every, weights)
        for index in range(len(tests) + 1):
            rows = covered
            if index:
                passed = meets[tests[index - 1], start:]
                for word in range(len(weights)):
                    rows += count_bits(nearly[word] & ~passed[word]) * weights[word]
            counts[index, 0] += rows * (own_start <= start < own_end)
            counts[index, 1] += rows
        start = end
