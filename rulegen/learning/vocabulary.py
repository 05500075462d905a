"""The pieces of text that a rule might look for: words, stems, short phrases and signs, in any script."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulegen.columns.identifiers import UNSPACED, WORD

# A piece that fewer different texts have may be somebody's own, and is more likely to fit by luck.
FEWEST_TEXTS = 5
_MOST_PIECES = 8000
_SHORTEST_STEM, _LONGEST_STEM, _LONGEST_WORD = 4, 9, 30
_WORDS_A_PHRASE, _LONGEST_UNSPACED = 3, 6
# A short word turns up inside others, unless a space comes with it.
_SHORT_WORD = 4
# What is left of a long text adds few pieces that its start lacks.
_LETTERS_READ = 1000
_SIGN = re.compile(r"[^\w\s\u0300-\u0eff\x00-\x1f\x7f-\x9f.,;'\"()\-，。、]")
# Only the start of a number is a piece: a dialling code or a kind of merchant, and not whose account it is.
_NUMBER, _DIGITS = re.compile(r"[0-9]+"), 4
_GAP = re.compile(r"[ '’&./*-]| [&-] ")


class Entry(NamedTuple):
    """The share of the texts that have a piece as a word, a stem or a phrase, and a phrase's outer words."""

    share: float
    ends: tuple[str, ...]


def vocabulary(texts: Sequence[str]) -> dict[str, Entry]:
    """Return the pieces that recur in some different texts, commonest first."""
    counts, ends = Counter[str](), dict[str, tuple[str, ...]]()
    for text in texts:
        found = _pieces_of(text[:_LETTERS_READ])
        counts.update(found.keys())
        ends |= found
    words = {word: count for word, count in counts.items() if WORD.fullmatch(word)}
    counts.update(_stems(words))
    counts.update(
        {
            form: count
            for word, count in words.items()
            if len(word) <= _SHORT_WORD
            for form in (f" {word}", f"{word} ", f" {word} ")
        }
    )
    # A lone letter of an alphabet says nothing.
    common = [
        piece for piece, count in counts.items() if count >= FEWEST_TEXTS and not (piece in words and len(piece) == 1)
    ]
    return {
        piece: Entry(counts[piece] / len(texts), ends.get(piece, ()))
        for piece in sorted(common, key=lambda piece: (-counts[piece], piece))[:_MOST_PIECES]
    }


def _pieces_of(text: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = dict.fromkeys(_SIGN.findall(text), ())
    found |= {
        digits[:size]: () for digits in _NUMBER.findall(text) for size in range(2, _DIGITS + 1) if size <= len(digits)
    }
    phrase: list[re.Match[str]] = []
    for word in (word for word in WORD.finditer(text) if len(word[0]) <= _LONGEST_WORD):
        goes_on = phrase and _GAP.fullmatch(text, phrase[-1].end(), word.start())
        phrase = [*phrase[1 - _WORDS_A_PHRASE :], word] if goes_on else [word]
        found[word[0]] = ()
        for first in phrase[:-1]:
            if min(len(first[0]), len(word[0])) > 1:
                found[text[first.start() : word.end()]] = (first[0], word[0])
    for run in UNSPACED.findall(text):
        pieces = (
            run[start:end]
            for start in range(len(run))
            for end in range(start + 1, min(start + _LONGEST_UNSPACED, len(run)) + 1)
        )
        found |= {piece: (piece[:2], piece[-2:]) for piece in pieces}
    return found


def _stems(words: Mapping[str, int]) -> dict[str, int]:
    """Return the starts at which words part, as "charg" for charged and charging, with their counts as stems."""
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in words.items():
        for size in range(_SHORTEST_STEM, min(len(word) - 1, _LONGEST_STEM) + 1):
            following[word[:size]][word[size]] += count
    return {stem: letters.total() for stem, letters in following.items() if len(letters) > 1 or stem in words}
