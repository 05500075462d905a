"""A node's cases, summed by code and class for one column: all that the search for a split reads."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ONE, bit, inlined, lowest_bit, record, subroutine, widened

CELL = record(code=np.uint32, label=np.uint32, weight=np.float64)

# A table of every code and class pays while it has at most this many entries a case, and stays in the cache.
_ENTRIES_A_CASE = 3
_LARGEST_TABLE = 1 << 16
# Adding to the entry that was just added to stalls the processor, so many cases take turns among copies of the table.
_COPIES, _CASES_AN_ENTRY = 4, 16


class Histogram(NamedTuple):
    """`cells` receives the result. The rest is all zero between calls."""

    cells: np.ndarray
    table: np.ndarray
    places: np.ndarray
    seen: np.ndarray  # A bit a code,
    seen_words: np.ndarray  # and a bit a word of those, so that a small node never scans a long column's codes.


def new_histogram(cases: int, codes: int) -> Histogram:
    return Histogram(
        np.empty(cases + 1, CELL),
        np.zeros(min(_LARGEST_TABLE, _ENTRIES_A_CASE * cases)),
        np.zeros(codes + 1, np.uint32),
        np.zeros((codes >> 6) + 1, np.uint64),
        np.zeros((codes >> 12) + 1, np.uint64),
    )


@subroutine
def fill_histogram(cases: np.ndarray, codes: np.ndarray, size: int, shift: int, classes: int, work: Histogram) -> int:
    """Fill `work.cells` in the order of codes, and return their number. A code and class may have several.

    With a `shift`, each 2 ** shift neighbouring codes count as one.
    """
    cells, table, places, seen, seen_words = work
    filled, size = 0, merged_code(size, shift)
    entries = (size + 1) * classes
    if entries <= min(_ENTRIES_A_CASE * len(cases), len(table)):
        copies = _COPIES if entries * _CASES_AN_ENTRY <= min(len(cases), len(table)) else 1
        for index in range(len(cases)):
            case = cases[index]
            copy = (index & (copies - 1)) * entries
            table[np.uint64(copy + merged_code(codes[case.row], shift) * classes + case.label)] += case.weight
        for spare in range(entries, copies * entries):
            table[spare % entries] += table[spare]
            table[spare] = 0
        entry = np.uint64(0)
        for code in range(size + 1):
            for label in range(classes):
                cell = cells[np.uint64(filled)]
                cell.code, cell.label, cell.weight = code, label, table[entry]
                filled += table[entry] > 0
                table[entry] = 0
                entry += ONE
        return filled

    for index in range(len(cases)):
        code = merged_code(codes[cases[index].row], shift)
        places[np.uint64(code)] += 1
        seen[np.uint64(code >> 6)] |= bit(code)
        seen_words[np.uint64(code >> 12)] |= bit(code >> 6)
    for group in range((size >> 12) + 1):
        while seen_words[group]:
            word = (group << 6) + lowest_bit(seen_words[group])
            seen_words[group] &= seen_words[group] - ONE
            bits, seen[word] = seen[word], 0
            while bits:
                place = np.uint64((word << 6) + lowest_bit(bits))
                bits &= bits - ONE
                places[place], filled = filled, filled + places[place]
    for index in range(len(cases)):
        case = cases[index]
        place = np.uint64(merged_code(codes[case.row], shift))
        cell = cells[places[place]]
        cell.code, cell.label, cell.weight = place, case.label, case.weight
        places[place] += 1
    for index in range(filled):
        places[cells[index].code] = 0
    return filled


@inlined
def merged_code(code: int, shift: int) -> int:
    """Rounding up leaves the code of a missing value alone."""
    return -(-widened(code) >> shift)
