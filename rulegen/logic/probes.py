"""Rows made to catch an export out: each reaches a rule, with one column on or beside the edge of its condition."""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.solving import solved
from rulegen.logic.space import Box, intersect
from rulegen.model import SEARCHES, Condition, DecisionList, Kind, Operator, Value
from rulegen.model.formulas import as_number

# Every value of a set is tried, but only this many in their near spellings.
_RESPELLED_VALUES = 3
_LEAST_A_RULE = 4
_ANY_VALUE = {Kind.TEXT: "(unseen)", Kind.NUMBER: 1.0, Kind.DATE: datetime.date(2000, 1, 1), Kind.BOOLEAN: True}
_NEAR_ZERO = 1e-9
_LAST_SECOND = datetime.time(23, 59, 59)


@dataclass(frozen=True)
class Probes:
    """`rows` hold a value for each input that the list uses. `dead` names the rules that no row can reach."""

    rows: list[tuple[Any, ...]]
    dead: frozenset[str]


def probes(model: DecisionList, about: float = math.inf) -> Probes:
    """Given `about` how many rows are wanted, only so many rules and so many of their rows are tried."""
    search, names = RuleSearch(model), [declared.name for declared in model.used_inputs]
    rows, dead, count = [dict.fromkeys(names)], set(), len(model.all_rules)
    step = max(math.ceil(count * _LEAST_A_RULE / about), 1)
    for position in dict.fromkeys([*range(0, count, step), count - 1]):
        rule = model.all_rules[position]
        if (reaching := _reaching(search, position)) is None:
            dead.add(rule.id)
            continue
        around = list(chain(*(_around(search, position, condition, model, reaching) for condition in rule.tests)))
        rows += [reaching, *around[:: max(math.ceil(len(around) * count / step / about), 1)]]
    distinct = dict.fromkeys(tuple(_as_stored(row[name]) for name in names) for row in rows)
    return Probes(list(distinct), frozenset(dead))


def typed_rows(
    model: DecisionList, rows: Iterable[tuple[Any, ...]], *, keeps_empty_text: bool = True
) -> list[tuple[Any, ...]]:
    """Return the rows that plain literals can give, after one without gaps: none has NaN or a time of day."""

    def is_plain(value: Any) -> bool:
        return value == value and not isinstance(value, datetime.datetime) and (keeps_empty_text or value != "")

    return [
        tuple(_ANY_VALUE[each.kind] for each in model.used_inputs),
        *(row for row in rows if all(map(is_plain, row))),
    ]


def _reaching(search: RuleSearch, position: int, within: Callable[[Box], Box] = dict) -> dict[str, Any] | None:
    """Return a row that the rule decides. Where none is found, nor proven not to be, one that comes near serves too."""
    try:
        found = search.reaching(position, within)
    except OutOfEffortError:
        return search.space.rough_sample(within(search.boxes[search.starts[position]]))
    return None if found is None else search.space.sample(found)


def _around(
    search: RuleSearch, position: int, condition: Condition, model: DecisionList, reaching: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield rows on which this one condition settles whether the rule fires. It fires on the row `reaching`."""
    column, space = condition.column, search.space
    if column in model.searched or column not in model.inputs_of([condition]):
        row = _reaching(search, position, partial(intersect, space.admitted(condition))) or _reaching(search, position)
        yield from (_beside_text if column in model.searched else _beside_result)(row or {}, condition, model)
        return
    by_cell, own = dict[int, dict[str, Any] | None](), space.box_of(reaching)
    for value in chain(_edge_values(condition, model.kinds[column]), _raw_values(condition, model)):
        day = value.date() if isinstance(value, datetime.datetime) else value
        cell = space.axes[column].cell(None if value is math.nan else model.cleanings[column].read(day))
        # Most often that row serves with another value, which spares a search through the whole list.
        if cell not in by_cell and not space.entangled and search.misses({**own, column: cell}, position):
            by_cell[cell] = reaching
        elif cell not in by_cell:
            by_cell[cell] = _reaching(search, position, lambda box, cell=cell: {**box, column: cell})  # type: ignore[misc]
        if (row := by_cell[cell]) is not None:
            yield row | {column: value}


def _beside_text(row: dict[str, Any], condition: Condition, model: DecisionList) -> Iterator[dict[str, Any]]:
    """Try the piece alone, in the row's own text and among other text, with wildcards filled in too."""
    values = [*_edge_values(condition, Kind.TEXT), *_raw_values(condition, model)]
    if condition.operator in SEARCHES:
        own, piece = row[condition.column] or "", condition.plain.piece
        near = [*_spellings(condition.piece), re.sub(r"[%_*?.\\]", "z", piece), piece[1:], piece[:-1]]
        values += (own.replace(piece, each) for each in near)
        values += (form.format(each) for each in near[:3] for form in ("{}z", "z{}", "Z {} Z"))
    return (row | {condition.column: value} for value in values)


def _beside_result(row: dict[str, Any], condition: Condition, model: DecisionList) -> Iterator[dict[str, Any]]:
    """Move each input of a formula so that the result is on or beside the threshold; then make it zero, or missing."""
    let = next(let for let in model.lets if let.name == condition.column)
    for name in let.inputs:
        values = [each for value in condition.values if (each := solved(let, row, name, as_number(value))) is not None]
        near = Condition(
            name, Operator.IN, (*values, *[0, 3] * (model.kinds[name] is Kind.NUMBER)) or (datetime.date(2000, 1, 1),)
        )
        yield from (
            row | {name: value} for value in chain(_edge_values(near, model.kinds[name]), _raw_values(near, model))
        )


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


def _raw_values(condition: Condition, model: DecisionList) -> Iterator[Value]:
    """Yield the values that the input's cleaning changes."""
    cleaning = model.cleanings[condition.column]
    raw = [
        *cleaning.codes(model.kinds[condition.column]),
        *(
            alias
            for alias, meaning in cleaning.aliases
            if meaning in condition.values or condition.operator in SEARCHES
        ),
    ]
    yield from raw
    if cleaning.any_case:
        yield from (str(value).upper() for value in raw)
        # The Turkish capital with a dot, and the sign for kelvins.
        yield from (str(value).translate({ord("i"): "İ", ord("k"): "\u212a"}) for value in condition.plain.values[:1])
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
