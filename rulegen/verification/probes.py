"""Rows made to catch an export out: each reaches a rule, with one column on or beside the edge of its condition."""

import datetime
import math
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from rulegen.backends.database import Record
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.space import Box
from rulegen.model import Condition, Input, Kind, Value
from rulegen.rule_list import RuleList

# Every value of a set is tried, but only this many in their near spellings.
_RESPELLED_VALUES = 3
_NEAR_ZERO = 1e-9
_LAST_SECOND = datetime.time(23, 59, 59)


@dataclass(frozen=True)
class Probes:
    """`rows` hold a value for each input that the list uses. `dead` names the rules that no row can reach."""

    rows: list[Record]
    dead: frozenset[str]


def probes(model: RuleList) -> Probes:
    search = RuleSearch(model)
    names = [declared.name for declared in model.used_inputs]
    rows, declared = [dict.fromkeys(names)], {each.name: each for each in model.used_inputs}
    dead = set()
    for position, rule in enumerate(model.all_rules):
        with suppress(OutOfEffortError):
            reaching = _reaching(search, position, search.boxes[position])
            if reaching is None:
                dead.add(rule.id)
                continue
            rows.append(reaching)
            for condition in rule.conditions:
                rows += _around(search, position, condition, declared[condition.column])
    distinct = dict.fromkeys(tuple(_as_stored(row[name]) for name in names) for row in rows)
    return Probes(list(distinct), frozenset(dead))


def _reaching(search: RuleSearch, position: int, box: Box) -> dict[str, Any] | None:
    """Return a row of the box that no rule above `position` takes."""
    found = search.escaping(box, (1 << position) - 1)
    return None if found is None else search.space.sample(found)


def _around(search: RuleSearch, position: int, condition: Condition, declared: Input) -> Iterator[dict[str, Any]]:
    """Yield rows on which this one column settles whether the rule fires."""
    column = condition.column
    by_cell: dict[int, dict[str, Any] | None] = {}
    for value in chain(_edge_values(condition, declared.kind), _raw_values(condition, declared)):
        day = value.date() if isinstance(value, datetime.datetime) else value
        cell = search.space.axes[column].cell(None if value is math.nan else declared.cleaning.read(day))
        if cell not in by_cell:
            by_cell[cell] = _reaching(search, position, {**search.boxes[position], column: cell})
        if (row := by_cell[cell]) is not None:
            yield row | {column: value}


def _edge_values(condition: Condition, kind: Kind) -> Iterator[Any]:
    yield None
    yield from {Kind.TEXT: ("(unseen)", ""), Kind.NUMBER: (math.nan,), Kind.BOOLEAN: (False, True)}.get(kind, ())
    for at, value in enumerate(condition.values):
        if isinstance(value, str):
            yield from _spellings(value) if at < _RESPELLED_VALUES else (value,)
        elif isinstance(value, datetime.date):
            yield from _moments(value)
        elif kind is Kind.NUMBER:
            yield from _neighbours(value)


def _raw_values(condition: Condition, declared: Input) -> Iterator[Value]:
    """Yield the values that the input's cleaning changes."""
    cleaning = declared.cleaning
    raw = [
        *cleaning.codes(declared.kind),
        *(alias for alias, meaning in cleaning.aliases if meaning in condition.values),
    ]
    yield from raw
    if cleaning.trimmed:
        yield from (f"{padding}{value} " for value in (*raw, *condition.values[:1]) for padding in ("  ", "\t"))


def _spellings(text: str) -> tuple[str, ...]:
    """The text, and those that a lenient collation takes for it."""
    decomposed = unicodedata.normalize("NFD", text)
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    return text, text.swapcase(), f"{text} ", text.strip(), decomposed, unaccented


def _moments(day: datetime.date) -> Iterator[datetime.date]:
    for step in (-1, 0, 1):
        with suppress(OverflowError):
            near = day + datetime.timedelta(step)
            yield from (near, datetime.datetime.combine(near, _LAST_SECOND))


def _neighbours(number: float) -> list[float]:
    """The threshold and the next double on each side. Next to zero lie subnormals, which some engines refuse."""
    beside = [
        math.nextafter(number, side) if number else math.copysign(_NEAR_ZERO, side) for side in (-math.inf, math.inf)
    ]
    return [number, *filter(math.isfinite, beside)] if float(number) == number else beside


def _as_stored(value: Any) -> Any:
    return float(value) if type(value) is int else value
