"""Finding many pieces of text at once in many texts.

The pieces make a trie. Every byte of the texts starts a walk down it, and all the walks take each step together.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.words import string_buffers
from rulegen.parallel import each

_BYTES_AT_ONCE = 1 << 19
_DEAD, _ROOT = 0, 1


def folded_texts(texts: pa.Array) -> pa.Array:
    """Return each text as `folded` does. Arrow's own small letters are the same, but for the final sigma."""
    _, characters = string_buffers(texts)
    if characters.max(initial=0) < 0x80:
        return pc.ascii_lower(texts)
    return pc.replace_substring(pc.utf8_lower(texts), "ς", "σ")


class Pieces:
    """Different pieces, none of them empty."""

    def __init__(self, pieces: Sequence[str]) -> None:
        spelled = [piece.encode() for piece in pieces]
        starts = dict.fromkeys(piece[:end] for piece in (b"", *spelled) for end in range(len(piece) + 1))
        nodes = {start: node for node, start in enumerate(starts, _ROOT)}
        # Bytes that no piece has share a column of the table.
        used = sorted({byte for piece in spelled for byte in piece})
        self._letters = np.zeros(256, np.uint8)
        self._letters[used] = np.arange(len(used)) + 1
        self._next = np.full((len(nodes) + 1, len(used) + 1), _DEAD, np.int32)
        for start, node in islice(nodes.items(), 1, None):
            self._next[nodes[start[:-1]], self._letters[start[-1]]] = node
        self._ending = np.full(len(self._next), -1, np.int32)
        self._ending[[nodes[piece] for piece in spelled]] = np.arange(len(spelled))
        first = self._next[_ROOT, self._letters]
        self._may_start = (
            (self._next[first][:, self._letters] != _DEAD) | (self._ending[first] >= 0)[:, None]
        ).T.ravel()
        self._lengths = np.array(list(map(len, spelled)))

    def found_in(self, texts: pa.Array) -> Finds:
        """Return every place at which a text has a piece. A null text has none."""
        offsets, characters = string_buffers(texts.fill_null("") if texts.null_count else texts)
        firsts = np.unique(np.searchsorted(offsets, np.arange(0, max(len(characters), 1), _BYTES_AT_ONCE)))

        def search(rows: tuple[int, int]) -> tuple[np.ndarray, ...]:
            bounds = offsets[rows[0] : rows[1] + 1]
            starts, pieces = self._walk(characters[bounds[0] : bounds[-1]])
            starts += bounds[0]
            found = np.searchsorted(bounds, starts, side="right") - 1
            room = bounds[found + 1] - starts - self._lengths[pieces]
            return tuple(part[room >= 0] for part in (found + rows[0], pieces, starts == bounds[found], room == 0))

        parts = each(None, search, pairwise([*firsts.tolist(), len(texts)]))
        return Finds(*map(np.concatenate, zip(*parts, strict=True)))

    def _walk(self, characters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the start and the number of each piece in the bytes, across the ends of texts too."""
        padded = np.append(characters, np.full(2, 0xFF, np.uint8))  # No UTF-8 has this byte.
        pairs = np.ndarray(len(characters), "<u2", padded, strides=(1,))
        places = np.flatnonzero(self._may_start.take(pairs))
        nodes, depth, steps = np.full(len(places), _ROOT, np.int32), 0, self._next.ravel()
        starts, pieces = [places[:0]], [nodes[:0]]
        while len(places):
            nodes = steps.take(nodes * self._next.shape[1] + self._letters.take(padded[depth:].take(places)))
            if depth:  # Few walks end at the first step.
                alive = np.flatnonzero(nodes)
                places, nodes = places.take(alive), nodes.take(alive)
            ending = self._ending.take(nodes)
            done = np.flatnonzero(ending >= 0)
            starts.append(places.take(done))
            pieces.append(ending.take(done))
            depth += 1
        return np.concatenate(starts), np.concatenate(pieces)


class Finds(NamedTuple):
    """An entry for each find: the text, the piece, and whether it starts or ends the text."""

    rows: np.ndarray
    pieces: np.ndarray
    at_start: np.ndarray
    at_end: np.ndarray
