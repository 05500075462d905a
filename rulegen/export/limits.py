"""Refusals that several targets share. What a target cannot express is an error, never a quiet change."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rulegen.errors import ExportError, Mention, OptionError
from rulegen.export.quoting import one_line
from rulegen.model import Clause, Condition, DecisionList, Operator, Output, Value, format_name
from rulegen.model.conditions import conjunction_count, conjunctions
from rulegen.model.formulas import is_days
from rulegen.wording import listed

_MOST_ROWS_A_RULE = 1000


def form_of[T](condition: Condition, forms: Mapping[Operator, T], target: str) -> T:
    """Return a target's own form of a condition's operator. One that it lacks is refused by name."""
    if condition.operator not in forms:
        raise ExportError(f'{target} cannot express "{condition.operator}", as in {one_line(str(condition))}.')
    return forms[condition.operator]


def values(model: DecisionList) -> Iterator[tuple[str, Value]]:
    """Yield every value that becomes a literal, after its place in the file."""
    for used in model.used_inputs:
        cleaning = used.cleaning
        yield from (
            (f"The input {one_line(used.name)}", value) for value in (*cleaning.missing, *dict(cleaning.aliases))
        )
    for rule in model.all_rules:
        place = "The default" if rule.is_default else f"Rule {one_line(rule.id)}"
        for condition in rule.tests:
            yield from ((place, value) for value in condition.values)
        yield from ((place, value) for value in (rule.label, rule.id, rule.because) if value is not None)


def refuse_characters(model: DecisionList, forbidden: str, target: str) -> None:
    """Refuse a name, value or label that holds a match of the pattern `forbidden`."""
    pattern = re.compile(forbidden)
    names = [("The target", model.target), *(("The input", declared.name) for declared in model.used_inputs)]
    for place, text in (*names, *values(model)):
        if isinstance(text, str) and (found := pattern.search(text)):
            raise ExportError(f"{place}: {text!r} holds U+{ord(found[0]):04X}, which {target} cannot hold.")


def without_or(rule_id: str, clauses: Sequence[Clause], target: str) -> list[tuple[Condition, ...]]:
    """Return a rule as rows of a decision table, each of which only joins conditions by `and`."""
    if (count := conjunction_count(clauses)) > _MOST_ROWS_A_RULE:
        raise ExportError(
            f"Rule {one_line(rule_id)}: {target} needs a row for each way to meet a rule, and its alternatives make "
            f"{count:,}. The limit is {_MOST_ROWS_A_RULE:,}."
        )
    return conjunctions(clauses)


def refuse_arithmetic(model: DecisionList, target: str, how: str = "calculates in decimals") -> None:
    """For a target whose numbers differ from 64-bit floats. Whole days are the same there."""
    for let in (let for let in model.used_lets if not is_days(let.formula, model.kinds)):
        raise ExportError(
            f"let {one_line(str(let))}: {target} {how}, and rulegen uses 64-bit floats, so a row on a threshold "
            f"could get another answer. Make {one_line(format_name(let.name))} an input, and pass it in."
        )


def refuse_inexact_numbers(model: DecisionList, target: str) -> None:
    for place, value in values(model):
        if isinstance(value, int) and not _is_double(value):
            raise ExportError(
                f"{place}: {target} compares 64-bit floats, which cannot hold {value} exactly. "
                "Round it to 15 digits or, if it is a code, declare it as text."
            )


def fits_a_cell(value: Any) -> bool:
    """Spreadsheets keep 15 digits of a number, and disagree on the days before March 1900."""
    if isinstance(value, datetime.date):
        return (value.year, value.month) >= (1900, 3)
    return not isinstance(value, int | float) or float(f"{value:.15g}") == value


def output_names(model: DecisionList, outputs: Sequence[Output], chosen: Mapping[str, str], *taken: str) -> list[str]:
    """Return each output's column name: its own, or one that was `chosen`. None may be an input's, or be `taken`."""
    names = [chosen.get(output.option, output.name) for output in outputs]
    if not all(name and name.isprintable() for name in names) or len(set(map(str.lower, names))) < len(names):
        raise OptionError(f"{listed(str(Mention(output.option)) for output in outputs)} need different names.")
    in_use = {name.lower(): name for name in (*(each.name for each in model.inputs), *taken)}
    for output, name in zip(outputs, names, strict=True):
        if name.lower() in in_use:
            raise ExportError(
                f'The column "{in_use[name.lower()]}" has the name of a column that the export adds. '
                f"Give the added one another name with {Mention(output.option)}."
            )
    return names


def _is_double(whole: int) -> bool:
    with suppress(OverflowError):
        return float(whole) == whole
    return False
