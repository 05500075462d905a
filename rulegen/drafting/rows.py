"""A table that stays in memory while a list changes. It is read again only when the list reads it in a new way."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from rulegen.backends.opening import whole_folder
from rulegen.columns.cleaning import recorded_on
from rulegen.columns.encoding import kind_in, series_of, values_of
from rulegen.columns.names import Names
from rulegen.columns.required import RequiredColumn, read_column, required_columns, required_target, with_formulas
from rulegen.columns.vocabulary import missing_words
from rulegen.files import PathLike
from rulegen.model import NO_CLEANING, DecisionList
from rulegen.options import Options, Reading, Table
from rulegen.review.evaluate import with_usable_weight
from rulegen.scoring.counting import Cases, cases_in
from rulegen.tables.reading import frame_for, read_frame


class Rows:
    """`frame` has every column typed, since a reviewer may reach for any."""

    def __init__(self, table: Table, reading: Reading, model: DecisionList) -> None:
        self._table, self._reading = whole_folder(table, reading), reading
        self.frame = self._read(model)
        self.names = Names(self.frame.columns)
        # Cases for the few latest ways of reading, each with what its names mean. The saved list has one of them.
        self._known: deque[tuple[dict[Any, Any], Cases]] = deque(maxlen=3)

    def _read(self, model: DecisionList) -> pd.DataFrame:
        is_file = isinstance(self._table, str | os.PathLike)
        return (
            read_frame(cast(PathLike, self._table), self._reading, rules=model)
            if is_file
            else frame_for(self._table, self._reading)
        )

    def options(self, model: DecisionList, *, rewrites: bool = False) -> Options:
        """Return the goal by which the list is judged here."""
        return with_usable_weight(Options.recorded_in(model), None, self.names, model, rewrites=rewrites)

    def cases(self, model: DecisionList) -> Cases:
        """Return the rows as `evaluate` would read them for a list. They remember what they have counted."""
        needs, weight = required_columns(model, self.names), self.options(model).weight
        target = required_target(model, self.names)
        meanings: dict[Any, Any] = {None: (target.column, target.kind, target.cleaning, weight)}
        meanings |= {
            need.name: (need.kind, need.cleaning, need.named & {*missing_words(need.kind)}, model.orders.get(need.name))
            for need in needs
        }
        meanings |= {let.name: let.formula for let in model.used_lets}
        for known, cases in self._known:
            if all(known.get(name, meaning) == meaning for name, meaning in meanings.items()):
                if not known.keys() >= meanings.keys():
                    new = [need for need in needs if need.name not in known]
                    frame = self.frame_for(model, new)
                    columns = {**cases.columns, **{need.name: read_column(frame, need) for need in new}}
                    cast(dict, cases.columns).update(with_formulas(model.used_lets, columns))
                    known |= meanings
                return cases
        cases = replace(cases_in(model, self.frame_for(model), weight), memory={})
        self._known.appendleft((meanings, cases))
        return cases

    def frame_for(self, model: DecisionList, needs: Iterable[RequiredColumn] | None = None) -> pd.DataFrame:
        """A file's cells are typed by the list, so another type or word for no value calls for another reading."""
        cleanings = recorded_on(self.frame)
        for need in required_columns(model, self.names) if needs is None else needs:
            seen = cleanings.get(need.column, NO_CLEANING)
            is_other = kind_in(values_of(need.column, series_of(self.frame, need.column)[1])) is not need.kind
            if (
                is_other
                or not need.named.isdisjoint(seen.missing)
                or need.cleaning.notation not in (None, seen.notation)
            ):
                return self._read(model)
        return self.frame

    def forget_all_but(self, *models: DecisionList) -> None:
        for _, cases in self._known:
            cases.forget_all_but(*models)
