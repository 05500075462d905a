"""What a dialect cannot express, or an engine cannot take."""

import datetime
import re
import warnings
from collections.abc import Iterable

from rulegen.errors import ExportError, ExportWarning
from rulegen.export import limits
from rulegen.export.sql.dialects import Dialect
from rulegen.model import DecisionList


def check_list(model: DecisionList, columns: Iterable[str], dialect: Dialect) -> None:
    limits.refuse_characters(model, r"\x00", "SQL")
    limits.refuse_inexact_numbers(model, "the SQL")
    _check_inputs(columns, dialect)
    _check_values(model, dialect)
    _check_rule_sizes(model, dialect)


def check_name(name: str, dialect: Dialect) -> None:
    refusal = f"{dialect.title} cannot have a column named {name!r}"
    if dialect.bad_name and re.search(dialect.bad_name[0], name):
        raise ExportError(f"{refusal}: {dialect.bad_name[1]}.")
    if not 0 < len(name.encode()) <= dialect.name_bytes:
        raise ExportError(f"{refusal}: a name has at most {dialect.name_bytes} bytes." if name else f"{refusal}.")


def check_size(sql: str, model: DecisionList, dialect: Dialect, *, is_view: bool) -> None:
    sizes = (
        (len(sql.encode()), dialect.most_bytes, "bytes in a query"),
        (len(sql) * is_view, dialect.most_in_a_view, "characters in a view"),
    )
    for size, most, what in sizes:
        if size > most:
            raise ExportError(
                f"{dialect.title} takes at most {most:,} {what}, and this has {size:,}. Use a shorter list."
            )
    if model.condition_count > dialect.comfortable_in_all:
        message = f"{dialect.title} may be very slow on more than {dialect.comfortable_in_all:,} conditions, or fail."
        warnings.warn(message, ExportWarning, stacklevel=2)


def _check_inputs(columns: Iterable[str], dialect: Dialect) -> None:
    seen: dict[str, str] = {}
    for name in columns:
        check_name(name, dialect)
        if dialect.names_ignore_case and (twin := seen.setdefault(name.lower(), name)) != name:
            raise ExportError(f"{dialect.title} ignores the case of names, so it cannot tell {twin!r} from {name!r}.")


def _check_values(model: DecisionList, dialect: Dialect) -> None:
    first, last = dialect.years
    for place, value in limits.values(model):
        if value == "" and not dialect.has_empty_text and not place.startswith("The input"):
            raise ExportError(f'{place}: {dialect.title} takes empty text for NULL, so it cannot express "".')
        if isinstance(value, datetime.date) and not first <= value.year <= last:
            raise ExportError(f"{place}: {dialect.title} has the years {first} to {last}, so it cannot hold {value}.")


def _check_rule_sizes(model: DecisionList, dialect: Dialect) -> None:
    for rule in model.rules:
        if len(rule.tests) > dialect.most_conditions:
            raise ExportError(f"Rule {rule.id}: {dialect.title} takes at most {dialect.most_conditions:,} conditions.")
        if any(len(condition.values) > dialect.most_values for condition in rule.tests):
            raise ExportError(f"Rule {rule.id}: {dialect.title} takes at most {dialect.most_values:,} values in a set.")
