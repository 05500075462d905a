"""The parts of a rule list as SQL expressions, and the refusal of what a dialect cannot express."""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import batched

from rulegen.errors import ExportError, OptionError
from rulegen.export import limits
from rulegen.export.context import with_aliases
from rulegen.export.quoting import capitals_left, sizes_of
from rulegen.export.sql.dialects import Dialect, unguarded
from rulegen.export.sql.refusals import check_list
from rulegen.model import (
    LOWER_LIMITS,
    SEARCHES,
    UPPER_LIMITS,
    AnyOf,
    Clause,
    Condition,
    DecisionList,
    Kind,
    Operator,
    Output,
    Value,
    format_name,
)
from rulegen.model.conditions import tests_in
from rulegen.model.formulas import Formula, Operation, calculated, format_formula, infix, is_days, parts_of

_OPERATORS = {
    Operator.EQUAL: "= {}",
    Operator.NOT_EQUAL: "<> {}",
    Operator.LESS: "< {}",
    Operator.AT_MOST: "<= {}",
    Operator.GREATER: "> {}",
    Operator.AT_LEAST: ">= {}",
    Operator.IN: "IN ({})",
    Operator.NOT_IN: "NOT IN ({})",
    Operator.MISSING: "IS NULL",
    Operator.NOT_MISSING: "IS NOT NULL",
}
_ALWAYS_FAILED_BY_NAN = UPPER_LIMITS | {Operator.EQUAL, Operator.IN}
_EXPECTED = {Kind.NUMBER: "a number", Kind.DATE: "an ISO date", Kind.BOOLEAN: "0 or 1"}
_YES_OR_NO = ("yes", "no", "y", "n", "true", "false", "t", "f", "1", "0")

# Starts the name of an input once it has been guarded.
CHECKED = "checked_"
# Engines limit how deep an expression goes, and how many arguments a function takes.
_JOINED_AT_ONCE = 20
_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[(?:[^\]]|\]\])+\]|[^."`\[][^.]*'


def table_parts(name: str) -> list[str]:
    """Split `schema.table` at its dots. A part that holds a dot is written in quotes of any dialect."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name) or not name.isprintable():
        raise OptionError(f'{name!r} is not a table name. Write table, schema.table or schema."table.with.dots".')
    parts = re.findall(rf"({_NAME_PART})(?:\.|\Z)", name)
    return [part[1:-1].replace(part[-1] * 2, part[-1]) if part[0] in '"`[' else part for part in parts]


def quote_table(name: str, dialect: Dialect) -> str:
    return ".".join(map(dialect.name, table_parts(name)))


class SqlWriter:
    """Writes one list in one dialect. Making it refuses what the dialect cannot express."""

    def __init__(
        self,
        model: DecisionList,
        dialect: Dialect,
        columns: Mapping[str, str] | None = None,
        *,
        table: str = "",
        plain: bool = False,
    ) -> None:
        """`columns` gives the table's name for each input that is to be tested, if they are not all as in the list.

        `table` goes in front of each. With `plain`, only searched text is guarded.
        """
        self.model, self.dialect, self._plain = model, dialect, unguarded(dialect) if plain else None
        self._names = {used.name: used.name for used in model.used_inputs} if columns is None else columns
        check_list(model, self._names.values(), dialect)
        self._failed_by_nan = _ALWAYS_FAILED_BY_NAN | (frozenset() if dialect.nan_is_largest else LOWER_LIMITS)
        # Text that is nothing but words for true and false may be stored as BOOLEAN.
        self._yes_or_no_columns = {
            name
            for name, values in model.known_values.items()
            if model.kinds[name] is Kind.TEXT and name not in model.searched and self._dialect_for(name).yes_or_no
            if all(value.lower() in _YES_OR_NO for value in values)
        }
        self._columns = {
            name: self._without_words(name, table + dialect.name(own)) for name, own in self._names.items()
        }
        self._lets = {let.name: let for let in model.used_lets}
        self._guarded: dict[str, str] = {}

    def _dialect_for(self, name: str) -> Dialect:
        return self.dialect if self._plain is None or name in self.model.searched else self._plain

    def set_apart(self, references: Mapping[str, str]) -> dict[str, str]:
        """Return in full the reading of each of these inputs or formulas that has a guard, to be worked out ahead.

        From now on, the tests use its reference instead.
        """
        values, readings = defaultdict[str, list[Value]](list), {}
        for test in tests_in(with_aliases(self.model.conditions, self.model)):
            values[test.column] += test.values
        for name in references:
            with suppress(ExportError):  # Its tests may each have few enough letters to replace.
                reading = self._reading(name, values[name], in_full=True)
                misfits = "".join(f"WHEN {test} THEN {failure} " for test, failure in self.guards([name]))
                reading = f"CASE {misfits}ELSE {reading} END" if misfits else reading
                if reading != self._columns.get(name) or "(" in reading:
                    readings[name] = reading
        self._guarded |= {name: references[name] for name in readings}
        return readings

    def tests(self, clauses: Sequence[Clause]) -> list[str]:
        """Return one test for each of a rule's plain clauses; they are right when joined by AND."""
        own = [clause for clause in clauses if isinstance(clause, Condition)]
        safe_from_nan = {condition.column for condition in own if condition.operator in self._failed_by_nan}
        return [
            self._test(clause, clause.column in safe_from_nan)
            if isinstance(clause, Condition)
            else self._choice(clause)
            for clause in clauses
        ] or ["1 = 1"]

    def _choice(self, choice: AnyOf) -> str:
        options = [" AND ".join(self.tests(alternative)) for alternative in choice.alternatives]
        while len(options) > _JOINED_AT_ONCE:
            options = [f"({' OR '.join(group)})" for group in batched(options, _JOINED_AT_ONCE, strict=False)]
        return f"({' OR '.join(options)})"

    def where(self, conditions: Sequence[Clause]) -> str:
        """Return a test that is true for the rows that meet the conditions, and false or NULL for the rest."""
        return " AND ".join(self.tests(with_aliases(conditions, self.model)))

    def position(self) -> str:
        """Return an expression for the position of the deciding rule, or the number of rules for the default."""
        branches = [*self.guards(), *((self.where(rule.conditions), at) for at, rule in enumerate(self.model.rules))]
        whens = "".join(f"WHEN {test} THEN {result} " for test, result in branches)
        return f"CASE {whens}ELSE {len(self.model.rules)} END" if branches else "0"

    def matches(self) -> str:
        """Return an expression for the ids of all the rules that hold, with commas between."""
        whole, between = self.dialect.concatenation
        nothing = self.literal("")
        parts = [
            f"CASE WHEN {self.where(rule.conditions)} THEN {self.literal(f',{rule.id}')} ELSE {nothing} END"
            for rule in self.model.rules
        ]
        while len(parts) > 1:
            groups = batched(parts, _JOINED_AT_ONCE, strict=False)
            parts = [whole.format(f"{between}\n    ".join(group)) for group in groups]
        return self.dialect.without_first_character.format(parts[0]) if parts else nothing

    def guards(self, names: Iterable[str] | None = None) -> list[tuple[str, str]]:
        """Return the branches, each a test and a result, that stop the query at a value of the wrong kind."""
        branches = []
        for name in (name for name in names or self._columns if name in self._columns and name not in self._guarded):
            kind, column = self.model.kinds[name], self._columns[name]
            if misfit := self._dialect_for(name).misfits.get(kind):
                message = self.dialect.string(f"not {_EXPECTED[kind]} in {self._names[name]}: ")
                branches.append((misfit.format(column), self.dialect.failure.format(message=message, column=column)))
        return branches

    def results(self, output: Output) -> list[str]:
        """Return the output of each rule, and last of the default."""
        values = output.values(self.model)
        # A bare 0.1 would come back as a DECIMAL.
        form = f"CAST({{}} AS {self.dialect.double})" if any(isinstance(value, float) for value in values) else "{}"
        return [form.format(self.literal(value)) for value in values]

    def rows(self, names: Sequence[str], rows: Iterable[Sequence[Value | None]]) -> str:
        """Return a query that gives these rows. The first must have no gap, as it settles the types."""

        def cell(value: Value | None) -> str:
            text = "NULL" if value is None else self.literal(value)
            if isinstance(value, datetime.date) and self.dialect.date == "'{}'":
                return self.dialect.as_date.format(text)
            return f"CAST({text} AS {self.dialect.double})" if isinstance(value, float) else text

        first, *others = (list(map(cell, row)) for row in rows)
        named = [f"{text} AS {self.dialect.name(name)}" for text, name in zip(first, names, strict=True)]
        return "\nUNION ALL ".join(f"SELECT {', '.join(row)}{self.dialect.no_table}" for row in (named, *others))

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return self.dialect.string(value)
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        return self.dialect.date.format(value) if isinstance(value, datetime.date) else self.dialect.number(value)

    def _without_words(self, name: str, column: str) -> str:
        """Blank the words that stand for no value among numbers, dates or booleans, which may be stored as text."""
        words = [] if self.model.kinds[name] is Kind.TEXT else self.model.cleanings[name].codes(Kind.TEXT)
        if not words or self._plain:
            return column
        text = self.dialect.as_text.format(self.dialect.trimmed.format(column))
        return (
            f"(CASE WHEN {text} NOT IN ({', '.join(self._compared(name, word) for word in words)}) THEN {column} END)"
        )

    def _reading(self, name: str, values: Sequence[Value] = (), *, in_full: bool = False) -> str:
        """Return a column or a formula as the rules see it: `in_full`, or as far as tests of these values need."""
        if name in self._guarded:
            return self._guarded[name]
        kind, cleaning, dialect = self.model.kinds[name], self.model.cleanings[name], self._dialect_for(name)
        if name in self._lets:
            reading = f"({infix(self._lets[name].formula, self._term, 'NULLIF({}, 0)')})"
        else:
            column = self._columns[name]
            if name in self._yes_or_no_columns and (cleaning.changes_values or in_full):
                column = self._spelling_booleans(name, column)
            column = dialect.trimmed.format(column) if cleaning.trimmed else column
            reading = getattr(dialect, f"as_{kind}").format(column)
            if cleaning.any_case:
                reading = self._lowered(name, column, (*values, *cleaning.codes(kind)))
        for code in cleaning.codes(kind):
            if code != "" or dialect.has_empty_text:
                reading = f"NULLIF({reading}, {self._compared(name, code)})"
        return dialect.without_nan.format(reading) if in_full and kind is Kind.NUMBER else reading

    def _lowered(self, name: str, column: str, values: Iterable[Value]) -> str:
        """Return text with the capitals of these values' letters made small."""
        dialect = self._dialect_for(name)
        text, by_hand = (dialect.before_lower or dialect.as_text).format(column), capitals_left(values, dialect.lowers)
        if len(by_hand) > dialect.most_replacements:
            raise ExportError(
                f"{dialect.title} ignores the case of A to Z, and of {dialect.most_replacements} more letters in a "
                f"condition. One on {format_name(name)} has {len(by_hand)}: split it with or."
            )
        for capital, small in by_hand:
            text = f"REPLACE({text}, {dialect.string(capital)}, {dialect.string(small)})"
        return dialect.lower.format(text)

    def _term(self, part: Formula) -> str | None:
        """Every step must be in floats, or an engine would divide whole numbers, or decimals, in its own way."""
        if isinstance(part, str):
            return self._dialect_for(part).as_double.format(self._reading(part))
        if not isinstance(part, Operation):
            return self.literal(part)
        if is_days(part, self.model.kinds):
            return self.dialect.days.format(
                *map(self._reading, map(str, (part.left, part.right))), double=self.dialect.double
            )
        if any(isinstance(each, str) for each in parts_of(part)):
            return None
        constant = calculated(part, float, lambda divisor: divisor or math.nan)
        if math.isinf(constant):
            raise ExportError(f"SQL has no literal for {format_formula(part)}, which is infinite.")
        return "NULLIF(0e0, 0)" if math.isnan(constant) else self.literal(constant)

    def _spelling_booleans(self, name: str, column: str) -> str:
        """Return a column as text. If it is stored as BOOLEAN, that is the rules' own word for each of its values."""
        words = {value.lower()[:1] in "yt1": value for value in self.model.known_values[name]}
        branches = "".join(f"WHEN '{str(truth).lower()}' THEN {self.literal(word)} " for truth, word in words.items())
        spelled = f"CASE {column}::text {branches}ELSE {column}::text END" if words else f"{column}::text"
        return f"(CASE WHEN {self.dialect.is_boolean.format(column)} THEN {spelled} ELSE {column}::text END)"

    def _compared(self, name: str, value: Value) -> str:
        return self.literal(value + self._dialect_for(name).text_end if isinstance(value, str) else value)

    def _search(self, search: Condition, text: str) -> str:
        piece, affirmed = search.piece, SEARCHES[search.operator]
        test = self.dialect.searches[affirmed].format(text=text, piece=self.literal(piece), **sizes_of(piece))
        return test if affirmed is search.operator else f"NOT ({test})"

    def _test(self, condition: Condition, safe_from_nan: bool) -> str:
        name, subject = condition.column, self._reading(condition.column, condition.values)
        if condition.operator in SEARCHES:
            return self._search(condition, subject)
        kind, form = self.model.kinds[name], limits.form_of(condition, _OPERATORS, self.dialect.title)
        literals = [self._compared(name, value) for value in condition.values]
        is_raw = name not in self._guarded and not self.model.cleanings[name].changes_values
        if kind is Kind.NUMBER and name not in self._guarded and not (literals and safe_from_nan):
            subject = self._dialect_for(name).without_nan.format(subject)
        elif kind is Kind.TEXT and is_raw and (not literals or name in self._yes_or_no_columns):
            subject, literals = self._columns[name], list(map(str(self.dialect.yes_or_no).format, literals))
        return f"{subject} {form.format(', '.join(literals))}"
