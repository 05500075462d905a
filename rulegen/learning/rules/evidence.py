"""The rows that rules are judged on, as bits: a test or a rule is the set of rows that meet it.

Rows are ordered by class and weight, and padded so that a word's 64 rows share one class and one weight, the mean of
theirs. A weighted count is then a count of bits and one multiplication a word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ONE, WORDS_A_LINE, bits_between, bitsets, count_bits, inlined, kernel, subroutine
from rulegen.learning.rules.extract import NO_SET, Tests
from rulegen.learning.sample import Block
from rulegen.parallel import each_slice

# Weights are whole multiples of 1 / UNIT, so that sums are exact and the same on every machine.
UNIT = 1024

# Real rows whose weights differ by more than one step of this many to a doubling never share a word.
_STEPS_A_DOUBLING = 4
_DOUBLINGS = 8


class Evidence(NamedTuple):
    """An entry a word; class c has the words from `starts[c]` to `starts[c + 1]`."""

    present: np.ndarray
    starts: np.ndarray
    costs: np.ndarray
    weights: np.ndarray
    free_weights: np.ndarray  # The weights of rows that are not taken,
    free_rows: np.ndarray  # and UNIT for each of those that is real.


def lay_out(blocks: Sequence[Block], classes: int) -> tuple[Evidence, np.ndarray]:
    """Return the evidence, and the codes of its rows."""
    blocks = [block for block in blocks if len(block.labels)]
    runs = [_runs(block, classes) for block in blocks]
    labels = np.concatenate([labels for labels, _ in runs])
    by_class = np.argsort(labels, kind="stable")
    slots = np.empty_like(by_class)
    slots[by_class] = np.arange(len(by_class))

    size = len(labels) + -len(labels) % WORDS_A_LINE
    codes, lines = np.zeros((len(blocks[0].codes), size, 64), blocks[0].codes.dtype), bitsets(5, size)
    lines[:] = 0
    present, (costs, weights, free_weights, free_rows) = lines[0], lines[1:].view(np.int64)
    ends = np.cumsum([len(rows) for _, rows in runs])
    for block, (_, rows), words in zip(blocks, runs, np.split(slots, ends[:-1]), strict=True):
        is_row = rows >= 0
        for column, source in zip(codes, block.codes, strict=True):
            column[words] = source.take(rows)
        present[words] = np.packbits(is_row, bitorder="little").view("<u8")
        costs[words], weights[words] = (_word_means(values, rows, is_row) for values in (block.costs, block.weights))
        free_weights[words] = 0 if block.taken else weights[words]
        free_rows[words] = UNIT * (not block.taken and np.any(block.weights))
    starts = np.searchsorted(labels[by_class], np.arange(classes + 1))
    return Evidence(present, starts, costs, weights, free_weights, free_rows), codes.reshape(len(codes), -1)


def _runs(block: Block, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the class of each word of a block, and the word's rows, with -1 for padding."""
    groups: np.ndarray = block.labels.astype(np.uint16 if classes < 1 << 16 else np.int64)
    steps = 1
    if np.ndim(block.costs) == 0:
        order = np.argsort(groups, kind="stable")
    else:
        doublings = np.log2(np.clip(block.costs, 2.0**-_DOUBLINGS, 2.0**_DOUBLINGS)) + _DOUBLINGS
        fine = (doublings * 64).astype(np.uint16)
        order = np.argsort(fine, kind="stable")
        order = order[np.argsort(groups[order], kind="stable")]
        if np.any(block.weights):
            steps = 2 * _DOUBLINGS * _STEPS_A_DOUBLING + 1
            groups = groups.astype(np.int64) * steps + fine // (64 // _STEPS_A_DOUBLING)
    sizes = np.bincount(groups)
    words = -(-sizes // 64)
    padding = words * 64 - sizes
    rows = np.full(words.sum() * 64, -1)
    rows[np.arange(len(order)) + np.repeat(np.cumsum(padding) - padding, sizes)] = order
    return np.repeat(np.arange(len(words)) // steps, words), rows.reshape(-1, 64)


def _word_means(values: np.ndarray | float, rows: np.ndarray, is_row: np.ndarray) -> np.ndarray:
    means = (values[rows] * is_row).sum(axis=1) / is_row.sum(axis=1) if isinstance(values, np.ndarray) else values
    return np.rint(np.multiply(means, UNIT))


def meet_tests(codes: np.ndarray, tests: Tests, spare: int = 0) -> np.ndarray:
    """Return the rows that pass each test, with room for `spare` tests more."""
    meets = bitsets(len(tests.records) + spare, codes.shape[1] // 64)
    each_slice(
        "Testing rows",
        lambda part: _meet_each(codes, tests.records[part], tests.sets, meets[part]),
        len(tests.records),
        codes.shape[1] // 2,
    )
    return meets


@kernel
def _meet_each(codes: np.ndarray, tests: np.ndarray, sets: np.ndarray, meets: np.ndarray) -> None:
    for index in range(len(tests)):
        meet(codes, tests[index], sets, meets[index])


@subroutine
def meet(codes: np.ndarray, test: np.record, sets: np.ndarray, passed: np.ndarray) -> None:
    members = sets[max(test.set, 0) :]
    for word in range(len(passed)):
        batch, bits = codes[test.column, 64 * word : 64 * word + 64], np.uint64(0)
        if test.set == NO_SET:
            bits = bits_between(batch, test.low, test.high)
        elif test.high < 64:  # A set of one word stays in a register.
            for row in range(len(batch)):
                bits |= ((members[0] >> np.uint64(batch[row])) & ONE) << np.uint64(row)
        else:
            for row in range(len(batch)):
                code = np.uint64(batch[row])
                bits |= ((members[code >> np.uint64(6)] >> (code & np.uint64(63))) & ONE) << np.uint64(row)
        passed[word] = bits


@subroutine
def intersect(first: np.ndarray, second: np.ndarray, both: np.ndarray) -> None:
    for word in range(len(both)):
        both[word] = first[word] & second[word]


@subroutine
def fill_cover(
    present: np.ndarray, meets: np.ndarray, tests: np.ndarray, start: int, end: int, cover: np.ndarray
) -> None:
    """Set these words of `cover` to the rows that pass all the tests."""
    part = cover[start:end]
    # Two tests a pass halve the writing. The first pass takes one or none, as their number asks.
    intersect(present[start:end], (meets[tests[0]] if len(tests) % 2 else present)[start:end], part)
    for index in range(len(tests) % 2, len(tests), 2):
        first, second = meets[tests[index], start:end], meets[tests[index + 1], start:end]
        for word in range(len(part)):
            part[word] &= first[word] & second[word]


@subroutine
def weigh_both(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> int:
    total = 0
    for word in range(len(weights)):
        total += count_bits(first[word] & second[word]) * weights[word]
    return total


@inlined
def count(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, starts: np.ndarray, label: int
) -> tuple[float, float]:
    """Return the weight of the rows in both sets that have the label, and of all of them."""
    start, end = starts[label], starts[label + 1]
    correct = weigh_both(first[start:end], second[start:end], weights[start:end])
    return correct / UNIT, weigh_both(first, second, weights) / UNIT
