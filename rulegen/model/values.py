"""The four kinds of value, and how a rule file spells values and names."""

import datetime
import json
import math
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from functools import cache
from typing import cast

Label = str | int | float | bool
Value = Label | datetime.date
# A value for each input, or None where it is missing.
Row = Mapping[str, Value | None]

LARGEST_EXACT_FLOAT = 2**53

KEYWORD = re.compile(
    "format|target|input|rule|default|if|and|or|then|not|in|is|missing|true|false|text|number|date|boolean",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d][\w\u0300-\u1dff\u3099\u309a]*")  # NAME in the grammar
# Controls that JSON leaves alone, though they break a line or reorder the text around them on screen.
_DISRUPTIVE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


class Kind(StrEnum):
    """The type of an input or of the labels."""

    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "boolean"

    @property
    def is_ordered(self) -> bool:
        """Whether values of this kind can be compared with `<`."""
        return self in (Kind.NUMBER, Kind.DATE)


# Numbers and dates as programs write them, as patterns that every engine reads alike.
PLAIN_FORMS = {
    Kind.NUMBER: r"[-+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]+)?",
    Kind.DATE: r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?)?",
}


def kind_of(value: Value) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOLEAN
    if isinstance(value, str):
        return Kind.TEXT
    return Kind.DATE if isinstance(value, datetime.date) else Kind.NUMBER


def is_value(value: object) -> bool:
    """Say whether a rule file can hold this object exactly."""
    if isinstance(value, str):
        return value.isascii() or not re.search(r"[\ud800-\udfff]", value)
    if type(value) in (int, float):
        return abs(cast(float, value)) <= sys.float_info.max
    return type(value) in (bool, datetime.date)


def whole_as_int(number: float, largest: float = LARGEST_EXACT_FLOAT) -> int | float:
    """Return 7 for 7.0, and any other number as it is. Past `largest`, a float's last digits mean nothing."""
    return int(number) if abs(number) <= largest and number == int(number) else number


def value_as(text: str, kind: Kind) -> Value | None:
    """Read a value as programs write it, or return None if it is not one of the kind."""
    if kind is Kind.TEXT:
        return text
    if kind is Kind.BOOLEAN:
        return {"true": True, "1": True, "false": False, "0": False}.get(text.strip().lower())
    with suppress(ValueError):
        if kind is Kind.DATE:
            day = re.fullmatch(r"(\d{4}-\d\d-\d\d)([T ]00:00(:00(\.0+)?)?)?", text.strip())
            return datetime.date.fromisoformat(day[1]) if day else None
        if re.fullmatch(PLAIN_FORMS[kind], text := text.strip()) and math.isfinite(float(text)):
            return int(text) if text.lstrip("+-").isdecimal() else whole_as_int(float(text))
    return None


def folded(text: str) -> str:
    """Return text as `any case` compares it: each letter as its one small letter, whatever stands beside it."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


@cache
def capitals() -> dict[str, str]:
    """Return each letter that `any case` changes, with what it becomes."""
    return {letter: small for letter in map(chr, range(0x1F000)) if (small := folded(letter)) != letter}


def format_name(name: str) -> str:
    if name.isidentifier() and _WORD.fullmatch(name) and not KEYWORD.fullmatch(name):
        return name
    return "`" + _escaped(name).replace('\\"', '"').replace("`", "\\`") + "`"


def format_value(value: Value | tuple[Value, ...]) -> str:
    if isinstance(value, str):
        return f'"{_escaped(value)}"'
    if isinstance(value, tuple):
        return f"({', '.join(map(format_value, value))})"
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _escaped(text: str) -> str:
    return _DISRUPTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False)[1:-1])


def typed_spelling(value: Value) -> str:
    return f"{kind_of(value)}:{whole_as_int(value, math.inf) if isinstance(value, float) else value}"
