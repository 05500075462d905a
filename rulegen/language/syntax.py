"""Text to a syntax tree through the Lark grammar: what its tokens mean, and a syntax error in the user's words."""

import datetime
import json
import math
import re
import unicodedata
from collections.abc import Sequence, Set
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, Protocol

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from rulegen.errors import RuleFileError, did_you_mean
from rulegen.language.mistakes import MISTAKES
from rulegen.language.source import Source
from rulegen.model import FORMAT_VERSION, Value

_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|\\.")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")

_SINGLE_STATEMENTS = ("format", "target", "focus", "outcomes", "learned", "default")

DEEPEST_BRACKETS = 32
# What can be parsed, each with the token that it follows in a file.
_OPENINGS = {"file": Token("START", ""), "formula": Token("OPERATOR", "="), "tests": Token("_IF", "if")}
_TOKENS_LOOKED_BACK = 24
_CHARACTERS_LOOKED_AHEAD = 2000

# Each entry speaks for every token that the grammar accepts wherever it accepts this one.
_EXPECTATIONS = {
    "NAME": "a name",
    "OPERATOR": "a comparison sign (=, !=, <, <=, >, >=)",
    "STRING": 'a value (such as "yes", 12.5, 2024-01-31 or true)',
    "IN": '"in"',
    "IS": '"is missing"',
    "STARTS_WITH": '"contains"',
    "_IF": '"if"',
    "_AND": '"and"',
    "OR": '"or"',
    "_THEN": '"then"',
    "FACTOR_SIGN": "one of + - * /",
    "COLON": "a colon",
    "COMMA": "a comma",
    "CLOSE_PARENTHESIS": "a closing parenthesis",
    "RULE": 'the next statement ("input", "rule" or "default")',
}
_KEYWORDS = {
    "_IF": ["if"],
    "_AND": ["and"],
    "_THEN": ["then"],
    "STARTS_WITH": ["contains"],
    "RULE": ["target", "input", "let", "rule", "default"],
}


class Node(Protocol):
    """A branch of the syntax tree. The grammar fixes which of its children are tokens, branches or None."""

    data: str
    children: list[Any]


def read_name(token: Token, source: Source) -> str:
    return _unquoted(token, source) if token.type == "QUOTED_NAME" else token.value


def read_value(token: Token, source: Source) -> Value:
    match token.type:
        case "STRING":
            return _unquoted(token, source)
        case "NUMBER":
            return _number(token, source)
        case "DAY":
            return _day(token, source)
    return token.type == "TRUE"


def start_of(token: Token) -> int:
    return token.start_pos or 0


def end_of(token: Token) -> int:
    return token.end_pos or 0


def _unquoted(token: Token, source: Source) -> str:
    def unescape(escape: re.Match[str]) -> str:
        try:
            return "`" if escape[0] == "\\`" else json.loads(f'"{escape[0]}"')
        except ValueError:
            message = f"{escape[0]} is not a complete escape. Write a backslash twice, as in C:\\\\users."
            raise source.error(start_of(token) + 1 + escape.start(), message) from None

    return _ESCAPE.sub(unescape, token.value[1:-1])


def _number(token: Token, source: Source) -> int | float:
    if _LEADING_ZERO.match(token):
        # Otherwise `in (1,000, 2,000)` would quietly be four numbers.
        message = (
            f'The number {token} starts with a zero. Put a code in double quotes, as "{token}", '
            "and write a number without leading zeros or thousands separators."
        )
        raise source.error(start_of(token), message)
    if math.isinf(float(token)):
        raise source.error(start_of(token), "This number is too large. The limit is about 1.8e308.")
    return int(token) if token.lstrip("+-").isdigit() else float(token)


def _day(token: Token, source: Source) -> datetime.date:
    try:
        return datetime.date.fromisoformat(token)
    except ValueError:
        message = f"The calendar has no day {token}. Write the year, the month, then the day, as in 2024-01-31."
        raise source.error(start_of(token), message) from None


def parse(source: Source, start: str = "file") -> tuple[list[Node], list[Token]]:
    """Return the statements, or whatever else the grammar's rule `start` is made of, and the comments."""
    parser = _grammar().parse_interactive(source.text, start=start)
    accepted: list[Token] = []
    comments: list[Token] = []
    depth = 0
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):
            if token.type == "COMMENT":
                comments.append(token)
                continue
            depth += (token == "(") - (token == ")")
            if depth > DEEPEST_BRACKETS:
                raise source.error(start_of(token), f"Brackets go at most {DEEPEST_BRACKETS} deep.")
            is_after_operand = token.type == "NUMBER" and token[0] in "+-" and "FACTOR_SIGN" in parser.choices()
            for part in _sign_and_number(token) if is_after_operand else (token,):
                parser.parser_state.feed_token(part)
                accepted.append(part)
        return parser.feed_eof().children, comments
    except UnexpectedCharacters as error:
        offset = error.pos_in_stream or 0
    except UnexpectedToken as error:
        offset = len(source.text) if error.token.type == "$END" else error.token.start_pos
    if start == "file":
        check_format(source, accepted[:2])
    raise explain(source, [_OPENINGS[start], *accepted], offset, parser.accepts())


def _sign_and_number(token: Token) -> tuple[Token, Token]:
    """In `a -1`, the lexer takes the sign for the number's own."""
    start = start_of(token)
    return Token("SIGN", token[0], start, end_pos=start + 1), Token(
        "NUMBER", token[1:], start + 1, end_pos=end_of(token)
    )


@cache
def _grammar() -> Lark:
    grammar = files("rulegen_grammars").joinpath("rules.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=[*_OPENINGS, "comment"])


def check_format(source: Source, opening: Sequence[Token]) -> None:
    """Refuse a file whose first two tokens do not name a format that this release reads."""
    if not opening or opening[0].type != "FORMAT":
        problem = "This is not how a rule file starts." if source.text.strip() else "The file is empty."
        message = f"{problem} A rule file's first line is: format {FORMAT_VERSION}"
        raise source.error(start_of(opening[0]) if opening else 0, message)
    if len(opening) > 1 and opening[1].value not in map(str, range(1, FORMAT_VERSION + 1)):
        message = (
            f"The file is in format {opening[1]}, and this version of rulegen reads up to format {FORMAT_VERSION}. "
            "Upgrade rulegen, or correct the number."
        )
        raise source.error(start_of(opening[1]), message)


def check_outline(source: Source, statements: Sequence[Node]) -> None:
    check_format(source, statements[0].children[:2] if statements else ())
    lines: dict[str, int] = {}
    for statement in statements:
        offset = start_of(statement.children[0])
        if statement.data in lines:
            message = f"The {statement.data} is already given on line {lines[statement.data]}. Remove one of the two."
            raise source.error(offset, message)
        if statement.data == "rule" and "default" in lines:
            message = f"The default on line {lines['default']} closes the list. Move this rule above it."
            raise source.error(offset, message)
        if statement.data in _SINGLE_STATEMENTS:
            lines[statement.data], _ = source.locate(offset)
    if "target" not in lines:
        message = "The file names no target. Below the format, name the column that the rules decide: target COLUMN"
        raise source.error(start_of(statements[0].children[0]), message)
    if "default" not in lines:
        message = 'The list has no default. End it with the label for rows that no rule decides, as in: default "no"'
        raise source.error(len(source.text.rstrip()), message)


def explain(source: Source, accepted: Sequence[Token], offset: int, expected: Set[str]) -> RuleFileError:
    """Explain why the text at `offset` cannot follow the `accepted` tokens."""
    last, ahead = accepted[-1], source.text[offset : offset + _CHARACTERS_LOOKED_AHEAD]
    behind = " ".join(token if token.type == "OPERATOR" else token.type for token in accepted[-_TOKENS_LOOKED_BACK:])
    place = offset if ahead else end_of(last)
    inputs = (name for keyword, name in pairwise(accepted) if keyword.type == "INPUT")
    other = next((name for name in inputs if re.match(rf"{re.escape(name)}(?![\w-])", ahead)), None)
    if other and len(accepted) > 1 and last.type == "OPERATOR":
        return source.error(place, _comparing_columns(accepted[-2], last, other))
    for mistake in MISTAKES:
        found = re.match(mistake.found, ahead, re.IGNORECASE)
        if found and re.search(f"(^| )({mistake.after})$", behind):
            remedy = mistake.remedy.format(found[0], *found.groups(), last=last)
            return source.error(start_of(last) if mistake.back else place, remedy)
    return source.error(place, _expected_and_found(last, ahead, expected))


def _comparing_columns(left: Token, sign: Token, right: Token) -> str:
    return (
        f"A condition compares an input with a value, and {right} is another input. To compare the two, write "
        f"above the rules: let difference = {left} - {right}, and test difference {sign} 0."
    )


def _expected_and_found(last: Token, ahead: str, expected: Set[str]) -> str:
    if "NAME" in expected and "STRING" in expected:
        wanted = ["a condition (such as age > 30)"]
    else:
        wanted = [words for token, words in _EXPECTATIONS.items() if token in expected]
        wanted = [words for words in wanted if words != _EXPECTATIONS["OR"] or "NAME" not in expected]
    listed = " or ".join(filter(None, [", ".join(wanted[:-1]), *wanted[-1:]])) or "a number"
    if "NAME" in expected or "STRING" in expected:
        listed += f" after {last}"
    found = re.match(r'\w{1,40}|"[^"]{0,40}"|.?', ahead, re.DOTALL)
    word = found[0] if found else ""
    if not word:
        return f"Expected {listed}, but the file ends."
    if not word.isprintable():
        name = unicodedata.name(word[0], "a control character").lower()
        return f"There is an invisible character here: U+{ord(word[0]):04X}, {name}. Delete it."
    keywords = [keyword for token in expected for keyword in _KEYWORDS.get(token, ())]
    remedy = did_you_mean(word, keywords)
    if not remedy and word[0].isalpha() and "RULE" in expected:
        remedy = " A comment starts with #, and a name with spaces goes in backticks."
    return f"Expected {listed}, but found {word}.{remedy}"
