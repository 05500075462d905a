"""A rule list as text. Reading that text gives the same list, comments included."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from rulegen.model import (
    FORMAT_VERSION,
    LOWER_LIMITS,
    NOTATIONS,
    UPPER_LIMITS,
    AnyOf,
    Clause,
    Cleaning,
    Comments,
    Condition,
    DecisionList,
    Operator,
    Rule,
    Statistics,
    Value,
    format_name,
    format_value,
)
from rulegen.templating import environment

MIRRORED = {
    Operator.LESS: Operator.GREATER,
    Operator.AT_MOST: Operator.AT_LEAST,
    Operator.GREATER: Operator.LESS,
    Operator.AT_LEAST: Operator.AT_MOST,
}


def dumps(model: DecisionList) -> str:
    return "\n".join([format_head(model), *map(format_rule, model.rules), format_tail(model)])


def format_head(model: DecisionList) -> str:
    """Spell all that stands above the rules."""
    return _template().head(model, FORMAT_VERSION)


def format_rule(rule: Rule) -> str:
    return _template().rule(rule)


def format_tail(model: DecisionList) -> str:
    """Spell the default, and the comments below it."""
    return _template().tail(model)


@cache
def _template() -> Any:

    filters = {
        "name": format_name,
        "value": format_value,
        "figures": format_figures,
        "cleaning": format_cleaning,
        "learned": format_learned,
        "remarks": _remarks,
        "comment_lines": _comment_lines,
        "above": lambda comments: _comment_lines(comments.above),
        "beside": lambda comments: _beside(comments, 0),
    }
    return environment(filters).get_template("rules.j2").module  # type: ignore[arg-type]


def _remarks(rule: Rule) -> tuple[str, list[tuple[str, str]], str, str]:
    """Return what follows the heading, each test with what follows it, and what follows the label and statistics."""
    comments, label = rule.comments, len(rule.conditions) + 1
    commented = {part for part, _ in comments.beside}
    tests = [(test, _beside(comments, part)) for part, test in format_tests(rule.conditions, commented, "\n  ")]
    if not (rule.recorded or rule.recorded_decisions):
        return _beside(comments, 0), tests, _beside(comments, label, label + 1), ""
    return _beside(comments, 0), tests, _beside(comments, label), _beside(comments, label + 1)


def _beside(comments: Comments, *parts: int) -> str:
    return "\n  ".join(f"  {_comment(text)}" for part, text in comments.beside if part in parts)


def _comment_lines(texts: Iterable[str]) -> str:
    return "".join(f"{_comment(text)}\n" for text in texts)


def _comment(text: str) -> str:
    # A program may put anything in a comment, but a control character would end it.
    return "#" + re.sub(r"[\x00-\x08\x0a-\x1f\x7f]+", " ", text)


def format_conditions(conditions: Sequence[Clause]) -> str:
    """Spell a rule's conditions on one line."""
    return " and ".join(test for _, test in format_tests(conditions))


def format_tests(clauses: Sequence[Clause], apart: Container[int] = (), gap: str = " ") -> Iterator[tuple[int, str]]:
    """Yield each test with the number of its last clause, counting from 1.

    A lower limit and an upper limit after it make one range, unless the number of the first is in `apart`.
    If alternatives are all that there is, `gap` stands before each `or`.
    """
    done = 0
    while done < len(clauses):
        first, *following = clauses[done : done + 2]
        done += 1
        if isinstance(first, AnyOf):
            options = (format_conditions(each) for each in first.alternatives)
            yield done, f"{gap}or ".join(options) if len(clauses) == 1 else f"({' or '.join(options)})"
        elif following and _is_range(first, following[0]) and done not in apart:
            done += 1
            yield done, f"{format_value(first.values[0])} {MIRRORED[first.operator]} {following[0]}"
        else:
            yield done, str(first)


def format_share(share: float) -> str:
    """Spell a share as a percentage with every digit that it has, and at least one decimal."""
    whole, _, decimals = f"{Decimal(str(share)).scaleb(2):f}".partition(".")
    return f"{whole}.{decimals.rstrip('0') or '0'}%"


def format_cleaning(cleaning: Cleaning) -> str:
    """Spell what follows an input's type and values, with a space before each part."""
    aliases = ", ".join(f"{format_value(raw)} as {format_value(meaning)}" for raw, meaning in cleaning.aliases)
    parts = (
        cleaning.trimmed and "trimmed",
        cleaning.any_case and "any case",
        cleaning.missing and f"missing {format_value(cleaning.missing)}",
        aliases and f"reads ({aliases})",
        cleaning.notation and NOTATIONS[cleaning.notation],
        cleaning.first_year and f"years from {cleaning.first_year}",
    )
    return "".join(f" {part}" for part in parts if part)


def format_learned(settings: Sequence[tuple[str, Value]]) -> str:
    return f"learned ({', '.join(f'{format_name(name)} = {format_value(value)}' for name, value in settings)})"


def format_figures(rule: Rule) -> str:
    """Spell a rule's figures as they are recorded, or nothing if it has none."""
    parts = []
    if made := rule.recorded_decisions:
        shares = (f", {word} {count}, {name} {format_share(share)}" for word, count, name, share in made.parts)
        parts.append((f"decides {made.decided}{''.join(shares)}", made.seal))
    if own := rule.recorded:
        parts.append((f"rows {own.rows}, correct {own.correct}, {_bound(own)}", own.seal))
    spelled = "; ".join(figures if seal is None else f"{figures}, seal {seal}" for figures, seal in parts)
    return spelled and f"[{spelled}]"


def _bound(statistics: Statistics) -> str:
    return f"{'weighted ' * statistics.weighted}bound {format_share(statistics.bound)}"


def format_evidence(rule: Rule) -> str:
    """Say how far a rule can be trusted, in the words that every export and `consult` use."""
    made, own = rule.decisions, rule.statistics
    if made and made.parts:
        shares = ", ".join(f"{name} {format_share(share)}" for _, _, name, share in made.parts)
        count = f"right on {made.right} of" if made.right is not None else f"{made.hits} hits in"
        return f"{shares}, {count} the {made.decided} rows that it decides" + (
            f" (sort key: {_bound(own)})" if own else ""
        )
    return f"{_bound(own)}, right on {own.correct} of the {own.rows} rows that meet it" if own else ""


def _is_range(lower: Condition, upper: Clause) -> bool:
    return (
        isinstance(upper, Condition)
        and lower.column == upper.column
        and lower.operator in LOWER_LIMITS
        and upper.operator in UPPER_LIMITS
    )
