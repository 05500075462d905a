"""Text and numbers as literals, in the few styles that the targets need between them."""

import re
from collections.abc import Callable, Iterable, Mapping

from rulegen.model import Value
from rulegen.model.values import capitals

Quote = Callable[[str], str]

_SHORT_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_EXACT_DIGITS = 15
# The capitals that every `lower` which knows Unicode gets right.
COMMON_CAPITALS = "A-Z\xc0-\u012f\u0131-\u017f\u0386-\u03a1\u03a4-\u03ab\u0400-\u042f"


def doubling(opening: str, closing: str | None = None) -> Quote:
    """Quote as standard SQL does, where the closing mark stands for itself when written twice."""
    closing = closing or opening
    return lambda text: f"{opening}{text.replace(closing, closing * 2)}{closing}"


def backslashed(mark: str, also: Mapping[str, str] | None = None) -> Quote:
    """Quote with C's escapes, and replace each key of `also`."""
    escapes = {**_SHORT_ESCAPES, mark: f"\\{mark}", **(also or {})}
    pattern = re.compile("|".join(map(re.escape, escapes)))
    return lambda text: f"{mark}{pattern.sub(lambda found: escapes[found[0]], text)}{mark}"


def spliced(character: str, *, also: str = "", opening: str = "'", join: str = " || ", whole: str = "({})") -> Quote:
    """Quote for an SQL without escapes: a control character, or a match of `also`, is joined in by its number.

    A raw line break would be legal, but editors and version control rewrite those.
    """
    quote = doubling(opening, "'")
    awkward = re.compile(f"([\\x01-\\x1f]{also and '|' + also})")

    def splice(text: str) -> str:
        pieces = awkward.split(text)
        if len(pieces) == 1:
            return quote(text)
        parts = [character.format(ord(piece)) if at % 2 else quote(piece) for at, piece in enumerate(pieces) if piece]
        return whole.format(join.join(parts))

    return splice


def utf16_escapes(character: str) -> str:
    """Return a character as JavaScript, Java and JSON escape it."""
    units = character.encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def escape_unprintable(text: str, escape: Quote = utf16_escapes) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else escape(c) for c in text)


def one_line(text: str) -> str:
    """Spell out line breaks and invisible characters, so that text in a comment stays in the comment."""
    return escape_unprintable(text, lambda character: ascii(character)[1:-1])


def number(value: float) -> str:
    """Return the shortest digits that read back as `value`. Few languages take a whole number of 16 digits."""
    return repr(value if abs(value) < 10**_EXACT_DIGITS else float(value))


def sql_number(value: float) -> str:
    """A plain literal is a DECIMAL, which may reach the wrong double from 16 digits up; an exponent prevents that."""
    digits = number(value)
    is_long = len(digits.lstrip("-").replace(".", "")) > _EXACT_DIGITS
    return f"{digits}e0" if is_long and "e" not in digits else digits


def capitals_left(values: Iterable[Value], lowered: str) -> list[tuple[str, str]]:
    """Return each capital of the values' letters with its small letter, but for those that match `lowered`."""
    wanted = set("".join(map(str, values)))
    wanted |= {"i"} if "\u0307" in wanted else set()  # Some make an i and a dot of İ.
    return [(big, small) for big, small in capitals().items() if small in wanted and not re.match(lowered, big)]


def sizes_of(piece: str) -> dict[str, int]:
    """Return the length of some text in each of the ways that engines count it."""
    return {"letters": len(piece), "bytes": len(piece.encode()), "units": len(piece.encode("utf-16-le")) // 2}
