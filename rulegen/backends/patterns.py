"""One aggregate query that tells all there is to know of some rules on a table.

Rows that meet the same rules and have the same class are alike to any list made of those rules. So the engine groups
the rows by that pattern and returns the size of each group. Any order or subset of the rules can then be counted here.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from rulegen.backends.stored import StoredTable
from rulegen.columns.column import Column
from rulegen.columns.required import actual_labels, read_column, required_columns, with_formulas
from rulegen.errors import EngineError, OptionError, TableError, option
from rulegen.export.sql.writer import SqlWriter
from rulegen.model import Clause, DecisionList, Kind, Rule
from rulegen.scoring.counting import Cases
from rulegen.scoring.matching import pack
from rulegen.wording import listed

MOST_PATTERNS = 5_000_000
# A pattern is a bit a rule, in as many signed 64-bit integers as that takes.
_RULES_A_WORD = 62
_MOST_WORDS = 40_000_000
_MONTHS = {"sqlite": "date(substr({}, 1, 10), 'start of month')", "postgresql": "date_trunc('month', {})::date"}


@dataclass(frozen=True)
class Patterns(Cases):
    """Each case is a pattern. `columns` holds the engine's words of bits, and any input that it could not test.

    `bits` gives, for each rule's conditions, the name of their word and their bit in it. `left` holds the
    clauses that the engine did not test.
    """

    bits: Mapping[tuple[Clause, ...], tuple[str, int]] = field(default_factory=dict)
    left: frozenset[Clause] = frozenset()

    def coverer(self, rules: Sequence[Rule]) -> Callable[[Rule], np.ndarray]:
        tested_here = super().coverer([_only(rule, self.left.__contains__) for rule in rules])

        def cover(rule: Rule) -> np.ndarray:
            if not rule.conditions:
                return tested_here(rule)
            word, bit = self.bits[rule.conditions]
            return tested_here(_only(rule, self.left.__contains__)) & pack(self.columns[word].values & bit != 0)

        return cover


def count_patterns(
    table: StoredTable, model: DecisionList, *, by: str | None = None, weight: Any = None, needs_target: bool = True
) -> tuple[Patterns, pd.DataFrame]:
    """Return the patterns, and the values that they were grouped by. A date in the column `by` counts as its month.

    Engines disagree on how one type converts to another. So a column that is not stored as the kind that the rules
    declare becomes one more key, and its conditions are tested here, by the code that scores a DataFrame.
    """
    has_target = needs_target or table.names.get(model.target) is not None
    found = required_columns(model, table.names, with_target=has_target)
    needs, targets = found[: len(model.used_inputs)], found[len(model.used_inputs) :]
    unread = {need.name for need in needs if not _engine_reads(table, need.column, need.kind)}
    left = frozenset(
        each for rule in model.rules for each in rule.conditions if unread & model.inputs_of([each]).keys()
    )
    fetched = model.inputs_of(left)
    converted = [need for need in needs if need.name in fetched]
    keys = {need.column: table.value(need.column) for need in (*targets, *converted)}
    if by is not None:
        by = table.names.find(by, "to group by")
        keys.setdefault(by, _month(table, by) if table.kinds[by] is Kind.DATE else table.value(by))
    tested = {need.name: need.column for need in needs if need.name not in unread}
    words = _words(
        SqlWriter(model, table.dialect, tested),
        [_only(rule, lambda each: each not in left) for rule in model.rules],
    )
    words = words or ["0 + 0"]  # A query must group by something.
    most = min(MOST_PATTERNS, _MOST_WORDS // max(len(words), 1))
    results = iter(table.aggregate([*keys.values(), *words], ["COUNT(*)", *weight_sums(table, weight)], most))
    frame = table.frame({name: next(results) for name in keys})
    bits_by_word = [next(results).to_numpy(np.int64) for _ in words]
    frame = frame.reindex(range(len(bits_by_word[0])))
    if len(frame) > most:
        raise _too_many_patterns(most, [need.column for need in needs if need.name in unread], by)

    columns = with_formulas(model.used_lets, {need.name: read_column(frame, need) for need in converted})
    # SQL refuses a NUL in a name, so these cannot be taken for inputs.
    columns |= {f"\0{at}": Column("", Kind.NUMBER, word) for at, word in enumerate(bits_by_word)}
    bits = {
        rule.conditions: (f"\0{at // _RULES_A_WORD}", 1 << at % _RULES_A_WORD) for at, rule in enumerate(model.rules)
    }
    actual, repeats = actual_labels(model, frame, required=has_target), next(results).to_numpy(np.int64)
    weights, squares = (None, None) if weight is None else checked_weights(weight, repeats, ~actual.missing(), *results)
    return Patterns(actual, columns, repeats, weights, squares, bits, left), frame


def weight_sums(table: StoredTable, weight: Any) -> list[str]:
    """Return the aggregates of a column of weights that `checked_weights` takes, or none if there is no weight."""
    if weight is None:
        return []
    require_column(weight)
    name = table.names.find(weight, "to use as the weight")
    if table.kinds[name] is not Kind.NUMBER:
        raise TableError(f'the weight column "{name}" must be stored as numbers, not as "{table.types[name]}".')
    value = table.number(name)
    return [f"COUNT({value})", f"MIN({value})", f"SUM({value})", f"SUM(({value}) * ({value}))"]


def require_column(weight: Any) -> None:
    if np.ndim(weight):
        raise OptionError("the rows of a database or of Spark have no order, so give the weights as a column.")


def checked_weights(
    name: str, rows: np.ndarray, labelled: np.ndarray, *sums: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's sum of weights and of their squares, after refusing unfit ones in the labelled groups."""
    filled, least, weights, squares = (part.to_numpy(float, na_value=0.0) for part in sums)
    demand = f'the weight column "{name}" must hold a number, 0 or more, for every row'
    if missing := int((rows - filled)[labelled].sum()):
        raise TableError(f"{demand}, but it has none in {missing:,} of the labelled rows.")
    if (low := least[labelled].min(initial=0)) < 0 or np.isinf(weights[labelled]).any():
        raise TableError(f"{demand}, but it holds {low or np.inf:g}.")
    return weights, squares


def _engine_reads(table: StoredTable, name: str, kind: Kind) -> bool:
    """A SQLite column may hold anything, so its export reads numbers and dates from text, and checks each."""
    if table.dialect_name == "sqlite" and kind in (Kind.NUMBER, Kind.DATE):
        return True
    return table.kinds[name] is kind and table.types[name] != "money"


def _only(rule: Rule, is_kept: Callable[[Clause], bool]) -> Rule:
    return replace(rule, conditions=tuple(filter(is_kept, rule.conditions)))


def _words(writer: SqlWriter, rules: Sequence[Rule]) -> list[str]:
    bits = [
        f"CASE WHEN {writer.where(rule.conditions)} THEN {1 << position % _RULES_A_WORD} ELSE 0 END"
        for position, rule in enumerate(rules)
    ]
    words = [" + ".join(word) for word in batched(bits, _RULES_A_WORD, strict=False)]
    guards = "".join(f"WHEN {test} THEN {failure} " for test, failure in writer.guards())
    return [f"CASE {guards}ELSE {words[0]} END", *words[1:]] if guards else words


def _month(table: StoredTable, name: str) -> str:
    month = _MONTHS.get(table.dialect_name, "last_day({})").format(table.value(name))
    # What SQLite cannot read as a date comes back as it is, and is not taken for a gap.
    return f"COALESCE({month}, {table.value(name)})" if table.dialect_name == "sqlite" else month


def _too_many_patterns(most: int, converted: Sequence[str], by: str | None) -> EngineError:
    remedies = [f'store "{name}" as the type that the rules declare (a view can cast it)' for name in converted]
    remedies += [] if by is None else [f"choose a column with fewer values for {option.by}"]
    return EngineError(
        f"The rows fall into more than {most:,} groups, which is the limit for this list. "
        f"To have fewer, {listed([*remedies, 'use a shorter list'], 'or')}."
    )
