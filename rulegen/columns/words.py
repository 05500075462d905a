"""The text of a cell or a name, less the differences that nobody can see."""

import datetime
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.model import whole_as_int

TEXT = pa.large_string()

_NO_BREAK_SPACES = "[\u00a0\u2007\u202f]"
_TYPESET = {"[‘’]": "'", "[“”]": '"', "[‐‑–—]": "-"}
_PADDING = " \t\r\n\v\f\0\u2002\u2003\u2009\u200b\u3000\ufeff"


def cleaned(words: pa.Array) -> pa.Array:
    """Trim the words, compose their accents and make no-break spaces plain."""
    if not pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        composed = [word and unicodedata.normalize("NFC", word) for word in words.to_pylist()]
        words = pc.replace_substring_regex(pa.array(composed, words.type), _NO_BREAK_SPACES, " ")
    return pc.utf8_trim(words, _PADDING)


def clean_all(words: list[str]) -> list[str]:
    return cleaned(pa.array(words, TEXT)).to_pylist()


def typewritten(words: pa.Array) -> pa.Array:
    """Undo a word processor's curly quotes and long dashes."""
    if pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        return words
    for typeset, plain in _TYPESET.items():
        words = pc.replace_substring_regex(words, typeset, plain)
    return words


def string_buffers(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return TEXT strings as Arrow holds them: the offsets of their starts and of the last end, and their bytes."""
    _, all_offsets, characters = strings.buffers()
    if not characters or not len(strings):
        return np.zeros(len(strings) + 1, np.int64), np.zeros(0, np.uint8)
    offsets = np.frombuffer(all_offsets, np.int64, len(strings) + 1, strings.offset * 8)
    first, last = offsets[0], offsets[-1]
    return offsets - first if first else offsets, np.frombuffer(characters, np.uint8)[first:last]


def has_any(cells: pa.Array | pa.ChunkedArray, marks: str) -> bool:
    """Say whether some TEXT cell may hold one of these marks. A search of all the bytes is far faster than of each."""
    texts = (string_buffers(chunk)[1].tobytes() for chunk in pa.chunked_array(cells).chunks)
    return any(mark in text for text in texts for mark in marks.encode())


def spell(value: object) -> str:
    """Write a typed value as a text file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating) and isinstance(whole := whole_as_int(float(value)), int):
        return str(whole)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def quoted(word: str, longest: int = 60) -> str:
    """Show a cell in a message: short, and with no control characters for the terminal to act on."""
    shown = word if len(word) <= longest else f"{word[:longest]}..."
    return '"' + "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in shown) + '"'
