"""The cells of a DMN table, in FEEL: unary tests, literals, and the input expressions that our own export writes."""

import json
import re
from collections.abc import Container
from contextlib import suppress
from typing import cast

from rulegen.export.documents.dmn import reading
from rulegen.model import Cleaning, Condition, Input, Kind, Operator, Value, kind_of
from rulegen.model.algebra import ALWAYS, Test, either, negated
from rulegen.model.values import value_as

_LITERAL = (
    r'"(?:[^"\\]|\\.)*"|-?\s*(?:\d+(?:\.\d+)?|\.\d+)'
    r'|true|false|null|date\s*\(\s*"[^"]*"\s*\)|@"[^"]*"'
)
_UNARY_TEST = re.compile(
    rf"""\s*(?:
        (?P<opening>[][(])\s*(?P<low>{_LITERAL})\s*\.\.\s*(?P<high>{_LITERAL})\s*(?P<closing>[][)])
      | (?:\??\s*(?P<sign>[<>!]=|[<>=]))?\s*(?P<value>{_LITERAL})
      | (?:\?\s*!=\s*null\s+and\s+)?(?P<search>contains|starts\ with|ends\ with)
        \s*\(\s*\?\s*,\s*(?P<piece>{_LITERAL})\s*\)
        (?P<denied>\s*=\s*false)?
    )\s*(?:,(?!\s*\Z)|\Z)""",
    re.VERBOSE,
)
_NAME = r"`[^`]+`|[^\W\d]\w*(?:[ .][^\W\d]\w*)*"
_KEYWORD = re.compile(r"\b(?:and|or|if|in|between|instance|true|false|null)\b")
_DAYS = re.compile(r'(?s)if (\(.*\)) = null or (\(.*\)) = null then null else \(\1 - \2\) / duration\("P1D"\)')


def unary_tests(text: str, column: str) -> Test:
    """Return what a cell asks of its column. In FEEL, `not(...)` and `!=` let a null pass."""
    text = text.strip()
    if text in ("", "-"):
        return ALWAYS
    denial = re.fullmatch(r"not\s*\((.*)\)", text, re.DOTALL)
    rest, options, done = denial[1] if denial else text, list[Test](), 0
    while done < len(rest) or not options:
        if not (found := _UNARY_TEST.match(rest, done)):
            raise ValueError(f"{text} is more than a test of the column against plain values")
        options.append(_test(found, column))
        done = found.end()
    return negated(either(*options)) if denial else either(*options)


def _test(found: re.Match[str], column: str) -> Test:
    def condition(operator: str, part: str) -> tuple[Condition]:
        if (value := literal(found[part])) is None:
            raise ValueError(f"null cannot be tested with {operator}")
        return (Condition(column, Operator(operator), value),)

    if found["opening"]:
        lower, upper = ">=" if found["opening"] == "[" else ">", "<=" if found["closing"] == "]" else "<"
        return condition(lower, "low") + condition(upper, "high")
    if found["search"]:
        return condition("not " * bool(found["denied"]) + found["search"], "piece")
    if found["sign"] not in (None, "=", "!="):
        return condition(found["sign"], "value")
    is_equal = (Condition(column, Operator.MISSING),) if found["value"] == "null" else condition("=", "value")
    return negated(is_equal) if found["sign"] == "!=" else is_equal


def literal(text: str) -> Value | None:
    text = text.strip()
    if text in ("", "null"):
        return None
    value: Value | None = None
    if re.fullmatch(_LITERAL, text):
        with suppress(ValueError):
            if text[0] == '"':
                return json.loads(
                    re.sub(r"\\(.)", lambda found: "'" if found[1] == "'" else found[0], text), strict=False
                )
            kind = Kind.DATE if '"' in text else Kind.BOOLEAN if text.isalpha() else Kind.NUMBER
            value = value_as(text.split('"')[1] if kind is Kind.DATE else text.replace(" ", ""), kind)
    if value is None:
        raise ValueError(f"{text} is not a plain text, number, date or boolean")
    return value


def dates_in(expression: str) -> tuple[str, str] | None:
    """Return the expressions of the later and the earlier date, if this one is the days between them."""
    found = _DAYS.fullmatch(expression)
    return (found[1][1:-1], found[2][1:-1]) if found else None


def input_read(expression: str, declared: Container[str]) -> Input:
    """Return the input that an expression reads, and how. Its kind is a guess unless it has missing values."""
    if expression in declared or (re.fullmatch(_NAME, expression) and not _KEYWORD.search(expression)):
        return Input(expression.strip("`"), Kind.TEXT)
    if found := re.match(r"if (.*?) = null(.*) then null else (.*)", expression, re.DOTALL):
        name, codes, value = found.groups()
        missing = tuple(
            cast(Value, literal(code)) for code in re.findall(rf" or {re.escape(value)} = ({_LITERAL})", codes)
        )
        cleaning = Cleaning('"^ +| +$"' in value, missing, any_case="lower case(" in value)
        read = Input(name, kind_of(missing[0]) if missing else Kind.TEXT, cleaning=cleaning)
        if reading(name, read) == expression:
            return read
    raise ValueError(f"{expression} is more than the name of an input. Make its result an input of the table")
