"""The parts of a rule list as SQL expressions, and the refusal of what a dialect cannot express."""

import datetime
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rulegen.errors import ExportError, ExportWarning, OptionError
from rulegen.export import limits
from rulegen.export.context import with_aliases
from rulegen.export.sql.dialects import Dialect, dialect_named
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
from rulegen.model.formulas import Formula, Operation, calculated, format_formula, infix, is_days, parts_of
from rulegen.model.values import capitals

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

    def __init__(self, model: DecisionList, dialect: str | None, columns: Mapping[str, str] | None = None) -> None:
        """`columns` gives the table's name for each input that is to be tested, if they are not all as in the list."""
        self.model, self.dialect = model, dialect_named(dialect)
        columns = {used.name: used.name for used in model.used_inputs} if columns is None else columns
        _check_list(model, columns.values(), self.dialect)
        self._names = columns
        self._failed_by_nan = _ALWAYS_FAILED_BY_NAN | (frozenset() if self.dialect.nan_is_largest else LOWER_LIMITS)
        # Text that is nothing but words for true and false may be stored as BOOLEAN.
        self._yes_or_no_columns = {
            name
            for name, values in model.known_values.items()
            if model.kinds[name] is Kind.TEXT
            and name not in model.searched
            and all(value.lower() in _YES_OR_NO for value in values)
        }
        self._columns = {name: self._without_words(name, self.dialect.name(column)) for name, column in columns.items()}
        self._lets = {let.name: let for let in model.used_lets}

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
            options = [f"({' OR '.join(group)})" for group in _in_groups(options)]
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
            parts = [whole.format(f"{between}\n    ".join(group)) for group in _in_groups(parts)]
        return self.dialect.without_first_character.format(parts[0]) if parts else nothing

    def guards(self) -> list[tuple[str, str]]:
        """Return the branches, each a test and a result, that stop the query at a value of the wrong kind."""
        branches = []
        for name, column in self._columns.items():
            kind = self.model.kinds[name]
            if kind in self.dialect.misfits:
                message = self.dialect.string(f"not {_EXPECTED[kind]} in {self._names[name]}: ")
                failure = self.dialect.failure.format(message=message, column=column)
                branches.append((self.dialect.misfits[kind].format(column), failure))
        return branches

    def results(self, output: Output) -> list[str]:
        """Return the output of each rule, and last of the default."""
        values = output.values(self.model)
        # A bare 0.1 would come back as a DECIMAL.
        form = f"CAST({{}} AS {self.dialect.double})" if any(isinstance(value, float) for value in values) else "{}"
        return [form.format(self.literal(value)) for value in values]

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return self.dialect.string(value)
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        return self.dialect.date.format(value) if isinstance(value, datetime.date) else self.dialect.number(value)

    def _without_words(self, name: str, column: str) -> str:
        """Blank the words that stand for no value among numbers, dates or booleans, which may be stored as text."""
        words = [] if self.model.kinds[name] is Kind.TEXT else self.model.cleanings[name].codes(Kind.TEXT)
        if not words:
            return column
        text = self.dialect.as_text.format(self.dialect.trimmed.format(column))
        return f"(CASE WHEN {text} NOT IN ({', '.join(map(self._compared, words))}) THEN {column} END)"

    def _reading(self, name: str, values: Sequence[Value] = ()) -> str:
        """Return a column or a formula as the rules see it, at least for tests of these values."""
        if name in self._lets:
            return f"({infix(self._lets[name].formula, self._term, 'NULLIF({}, 0)')})"
        kind, cleaning, dialect = self.model.kinds[name], self.model.cleanings[name], self.dialect
        column = self._columns[name]
        if dialect.yes_or_no and name in self._yes_or_no_columns and cleaning.changes_values:
            column = self._spelling_booleans(name, column)
        column = dialect.trimmed.format(column) if cleaning.trimmed else column
        reading = getattr(dialect, f"as_{kind}").format(column)
        if cleaning.any_case:
            reading = self._lowered(name, column, "".join(map(str, (*values, *cleaning.codes(kind)))))
        for code in cleaning.codes(kind):
            if code != "" or dialect.has_empty_text:
                reading = f"NULLIF({reading}, {self._compared(code)})"
        return reading

    def _lowered(self, name: str, column: str, letters: str) -> str:
        """Return text with the capitals of these letters made small."""
        dialect, wanted = self.dialect, {*letters, *"i" * ("\u0307" in letters)}  # Some make an i and a dot of İ.
        text = (dialect.before_lower or dialect.as_text).format(column)
        by_hand = [pair for pair in capitals().items() if pair[1] in wanted and not re.match(dialect.lowers, pair[0])]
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
            return self.dialect.as_double.format(self._reading(part))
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

    def _compared(self, value: Value) -> str:
        return self.literal(value + self.dialect.text_end if isinstance(value, str) else value)

    def _search(self, search: Condition, text: str) -> str:
        piece, affirmed = search.piece, SEARCHES[search.operator]
        test = self.dialect.searches[affirmed].format(text=text, piece=self.literal(piece), **sizes_of(piece))
        return test if affirmed is search.operator else f"NOT ({test})"

    def _test(self, condition: Condition, safe_from_nan: bool) -> str:
        column, subject = self._columns.get(condition.column), self._reading(condition.column, condition.values)
        if condition.operator in SEARCHES:
            return self._search(condition, subject)
        kind, form = self.model.kinds[condition.column], limits.form_of(condition, _OPERATORS, self.dialect.title)
        is_cleaned = self.model.cleanings[condition.column].changes_values
        if kind is Kind.NUMBER and not (condition.values and safe_from_nan):
            subject = self.dialect.without_nan.format(subject)
        if not condition.values:
            return f"{column if kind is Kind.TEXT and not is_cleaned else subject} {form}"
        literals = map(self._compared, condition.values)
        if self.dialect.yes_or_no and condition.column in self._yes_or_no_columns and not is_cleaned:
            subject, literals = str(column), map(self.dialect.yes_or_no.format, literals)
        return f"{subject} {form.format(', '.join(literals))}"


def sizes_of(piece: str) -> dict[str, int]:
    return {"letters": len(piece), "bytes": len(piece.encode()), "units": len(piece.encode("utf-16-le")) // 2}


def _in_groups(parts: list[str]) -> Iterator[list[str]]:
    return (parts[first : first + _JOINED_AT_ONCE] for first in range(0, len(parts), _JOINED_AT_ONCE))


def _check_list(model: DecisionList, columns: Iterable[str], dialect: Dialect) -> None:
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


def check_size(sql: str, rule_count: int, dialect: Dialect) -> None:
    if (size := len(sql.encode())) > dialect.most_bytes:
        raise ExportError(
            f"The SQL takes {size:,} bytes, and {dialect.title} reads at most {dialect.most_bytes:,} in a query. "
            "Learn a list with fewer rules."
        )
    if rule_count > dialect.comfortable_rules:
        message = f"{dialect.title} may take minutes to plan more than {dialect.comfortable_rules:,} rules, or fail."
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
