"""Free text as columns of true and false: whether it contains each of the pieces that tell most about the target."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulegen.columns.column import MISSING_CODE, Column
from rulegen.columns.pieces import Pieces
from rulegen.columns.sampling import stratified_sample
from rulegen.columns.words import TEXT
from rulegen.learning.problem import Problem
from rulegen.learning.vocabulary import FEWEST_TEXTS, vocabulary
from rulegen.model import Condition, Kind, Operator
from rulegen.parallel import report

_PIECES = 250
_TEXTS_READ, _ROWS_WEIGHED = 5_000, 20_000
# In nats, what a piece must tell to be worth a column.
_LEAST_GAIN = 1.0
# A phrase is padded if an outer word of it is this many times as common, as "pos" is in "pos netflix".
_PADDED = 3
_SHORT, _FEW_NAMES = 3, 4
# The weight that a row keeps once a piece has told its class.
_LEFT = 0.4
# "an" and "able" are found this many times as often as they are words, so a rule that named them would mislead.
_BY_ACCIDENT = 2.5


def with_pieces(problem: Problem) -> Problem:
    training = problem.training
    if not training.texts:
        return problem
    report("Looking for words", 0.0)
    rows = training.order[~(problem.held | problem.taken)[training.order]]
    labels = problem.goal.labels
    if len(rows) > _ROWS_WEIGHED:
        rows = rows[stratified_sample(labels[rows], np.bincount(labels[rows]), _ROWS_WEIGHED, problem.options.seed)[0]]
    columns, pieces = list(training.columns), {}
    for text in training.texts:
        chosen = _telling_pieces(text.take(rows), labels[rows], _PIECES // len(training.texts))
        for piece, flags in zip(chosen, _flags(text, chosen), strict=True):
            # No table's column has a NUL in its name.
            columns.append(Column(f"{text.name}\0{piece}", Kind.BOOLEAN, flags, (False, True)))
            pieces[columns[-1].name] = Condition(text.name, Operator.CONTAINS, piece)
    return replace(problem, training=replace(training, columns=tuple(columns), pieces=pieces))


def _flags(text: Column, pieces: Sequence[str]) -> np.ndarray:
    """Return a line for each piece: whether each row has it, or MISSING_CODE."""
    by_value = np.zeros((len(pieces), len(text.categories) + 1), np.int8)
    if pieces:
        finds = Pieces(pieces).found_in(pa.array(text.categories, TEXT))
        by_value[finds.pieces, finds.rows], by_value[:, MISSING_CODE] = 1, MISSING_CODE
    return by_value.take(text.values, axis=1)


def _telling_pieces(text: Column, labels: np.ndarray, most: int) -> list[str]:
    codes, labels = text.values[~text.missing()], labels[~text.missing()]
    distinct, repeats = np.unique(codes, return_counts=True)
    known = vocabulary([str(text.categories[code]) for code in distinct[:: len(distinct) // _TEXTS_READ + 1]])
    if not known:
        return []
    pieces, finds = list(known), Pieces(list(known)).found_in(pa.array(text.categories, TEXT).take(codes))
    # Asked for counts, NumPy sorts, which is many times faster here than its hashing.
    pairs, _ = np.unique(finds.pieces.astype(np.int64) * len(codes) + finds.rows, return_counts=True)
    having, rows = np.divmod(pairs, len(codes))
    # Stems and spaced forms were only guessed to be common.
    texts = np.bincount(having, (1 / repeats[np.searchsorted(distinct, codes)])[rows], len(pieces))
    as_meant = np.array([entry.share for entry in known.values()]) * len(distinct)
    is_usable = (texts > FEWEST_TEXTS - 0.5) & (texts <= _BY_ACCIDENT * as_meant)
    is_padded = np.array(
        [
            any(known[word].share > _PADDED * entry.share for word in entry.ends if word in known)
            for entry in known.values()
        ]
    )
    is_usable &= _plainest(pieces, is_padded, having, rows)
    is_usable &= ~_fragments(pieces, is_usable & ~is_padded, having, rows)
    having, rows = (part[is_usable[having]] for part in (having, rows))
    return [pieces[number] for number in _covering(having, rows, labels, most)]


def _plainest(pieces: Sequence[str], is_padded: np.ndarray, having: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of pieces that the very same rows have, mark the one that says most: "whole foods", not "whol" or "foods"."""
    digests = np.bincount(having, np.random.default_rng(0).random(rows.max(initial=0) + 1)[rows], len(pieces))
    lengths, bare_lengths = np.array([(len(piece), len(piece.strip())) for piece in pieces]).T
    best_first = np.lexsort((lengths, np.where(is_padded, lengths, -bare_lengths), is_padded))
    return np.isin(np.arange(len(pieces)), best_first[np.unique(digests[best_first], return_index=True)[1]])


def _fragments(pieces: Sequence[str], is_name: np.ndarray, having: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Mark the short pieces that occur only inside a few longer names, as "com" does in "comcast" and "netflix.com"."""
    inside = Pieces(pieces).found_in(pa.array(pieces, TEXT))
    by_piece = np.split(rows, np.searchsorted(having, np.arange(1, len(pieces))))
    hosts = defaultdict(set)
    for outer, inner in zip(inside.rows.tolist(), inside.pieces.tolist(), strict=True):
        if is_name[outer] and len(pieces[inner].strip()) <= min(_SHORT, len(pieces[outer].strip()) - 1):
            hosts[inner].add(outer)
    is_fragment = np.zeros(len(pieces), bool)
    for inner, outers in hosts.items():
        left, used = by_piece[inner], 0
        for outer in sorted(outers, key=lambda outer: (-len(by_piece[outer]), outer)):
            if len(left) > (_FEW_NAMES - used) * len(by_piece[outer]) or not len(left):
                break
            rest = np.setdiff1d(left, by_piece[outer], assume_unique=True)
            left, used = rest, used + (len(rest) < len(left))
        is_fragment[inner] = not len(left)
    return is_fragment


def _covering(having: np.ndarray, rows: np.ndarray, labels: np.ndarray, most: int) -> list[int]:
    """Given which piece is in which row, take in rounds the best piece for each class.

    Rows that a piece speaks for then count less, so that later pieces are about the others.
    """
    classes, pieces = labels.max(initial=0) + 1, having.max(initial=0) + 1
    cells, starts = having * classes + labels[rows], np.searchsorted(having, np.arange(pieces + 1))
    sizes = np.bincount(labels)
    counts = np.bincount(cells, minlength=pieces * classes).reshape(pieces, classes)
    others, all_others = counts.sum(axis=1, keepdims=True) - counts, len(labels) - sizes
    weights, chosen = np.ones(len(labels)), list[int]()
    while len(chosen) < most:
        own = np.bincount(cells, weights[rows], pieces * classes).reshape(pieces, classes)
        gains = _gains(own, others, np.bincount(labels, weights), all_others)
        gains[chosen] = 0
        best = gains.max(axis=0)
        worthy = [
            label for label in np.argsort(-best, kind="stable") if best[label] >= max(_LEAST_GAIN, best.max() / 4)
        ]
        if not worthy:
            break
        for label in worthy:
            piece = int(gains[:, label].argmax())
            chosen += [piece] * (piece not in chosen)
            met = rows[starts[piece] : starts[piece + 1]]
            weights[met[labels[met] == label]] *= 1 - (1 - _LEFT) * counts[piece, label] / len(met)
    return sorted(chosen[:most])


def _gains(own: np.ndarray, others: np.ndarray, all_own: np.ndarray, all_others: np.ndarray) -> np.ndarray:
    """Return the information that each piece gives for each class against the rest, where it speaks for that class."""

    def entropy(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        both = (first + second).clip(1e-9)
        return -sum(part * np.log(part.clip(1e-9) / both) for part in (first, second))  # type: ignore[return-value]

    gains = entropy(all_own, all_others) - entropy(own, others) - entropy(all_own - own, all_others - others)
    return np.where(own * all_others > others * all_own, gains, 0)
