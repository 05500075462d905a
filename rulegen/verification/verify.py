"""Running an export on made-up rows or the user's own, and comparing its answers with rulegen's."""

import datetime
import math
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from rulegen.backends.database import Database, Record, connect
from rulegen.backends.stored import reworded, table_in
from rulegen.errors import EngineError, Mention, OptionError, did_you_mean, option
from rulegen.export.quoting import one_line
from rulegen.export.sql.dialects import DIALECTS, dialect_named
from rulegen.export.sql.writer import SqlWriter
from rulegen.logic.probes import Probes, probes, typed_rows
from rulegen.model import OUTPUTS, RULE_ID, Input, Kind, format_name, format_value
from rulegen.model.outputs import known_outputs, outputs_with
from rulegen.rule_list import RuleList
from rulegen.verification.runtimes import RUNTIMES, Answer, as_answer, in_cells
from rulegen.wording import counted, listed

_KEPT_EXAMPLES = 10

_COLUMN_TYPES = {Kind.TEXT: "TEXT", Kind.NUMBER: "DOUBLE PRECISION", Kind.DATE: "TIMESTAMP", Kind.BOOLEAN: "BOOLEAN"}
# The character set is named, but not the collation: the server's default is the lenient one that must be survived.
_MYSQL_TYPES = _COLUMN_TYPES | {Kind.TEXT: "LONGTEXT CHARACTER SET utf8mb4", Kind.DATE: "DATETIME"}
_NAMED_RULES = 8
_ROWS_A_QUERY = 80


@dataclass(frozen=True)
class Disagreement:
    """`expected` is the label and rule id from `predict`; `actual` is the export's."""

    row: dict[str, Any]
    expected: Answer
    actual: Answer

    def __str__(self) -> str:
        values = ", ".join(f"{format_name(name)} = {_shown(value)}" for name, value in self.row.items())
        expected, actual = map(_described, (self.expected, self.actual))
        return f"  {one_line(values)}\n    rulegen: {one_line(expected)}\n    export:  {one_line(actual)}"


@dataclass(frozen=True)
class Verification:
    """`examples` holds the first of the disagreements. `unreached` names the rules that decided no row.

    `outputs` names those that were compared beside the label and the rule. For a table, `plain_is_safe` says whether
    the SQL without guards agrees too.
    """

    engine: str
    rows: int
    disagreements: int
    examples: tuple[Disagreement, ...]
    unreached: tuple[str, ...]
    notes: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    plain_is_safe: bool | None = None

    @property
    def ok(self) -> bool:
        """Whether every row got the same outputs. The result itself is true or false accordingly."""
        return self.disagreements == 0

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        rows = counted(self.rows, "row")
        if self.ok:
            return "\n".join(
                [f"{self.engine}: {rows}, each with the same {listed(['label', 'rule', *self.outputs])}.", *self.notes]
            )
        more = self.disagreements - len(self.examples)
        lines = [f"{self.engine}: the export disagrees on {self.disagreements:,} of {rows}.", *map(str, self.examples)]
        return "\n".join([*lines, *([f"  ... and {more:,} more."] if more else []), *self.notes])


def compare(
    model: RuleList, further: Sequence[str], engine: str, batches: Iterable[tuple[Sequence[Record], Sequence[Answer]]]
) -> Verification:
    """Score each batch of rows, and hold the engine's answers against that."""
    names = [declared.name for declared in model.used_inputs]
    total = differing = 0
    examples: list[Disagreement] = []
    reached: set[str] = set()
    for rows, answers in batches:
        explained = model.explain(pd.DataFrame(list(rows), columns=names, dtype=object), outputs=further)
        expected = list(map(as_answer, zip(*(explained[name].tolist() for name in explained), strict=True)))
        wrong = [at for at, (ours, theirs) in enumerate(zip(expected, answers, strict=True)) if ours != theirs]
        for at in wrong[: _KEPT_EXAMPLES - len(examples)]:
            examples.append(Disagreement(dict(zip(names, rows[at], strict=True)), expected[at], answers[at]))
        total, differing = total + len(rows), differing + len(wrong)
        reached.update(explained[RULE_ID.name].unique())
    unreached = tuple(rule.id for rule in model.all_rules if rule.id not in reached)
    return Verification(engine, total, differing, tuple(examples), unreached, outputs=tuple(further))


def _described(answer: Answer) -> str:
    label, rule_id, *others = answer
    return ", ".join([f"{_shown(label)} by {rule_id}", *map(_shown, others)])


def _shown(value: Any) -> str:
    if value is None:
        return "missing"
    return format_value(value) if isinstance(value, str | bool) else str(value)


def verify_export(
    model: RuleList, outputs: Iterable[str], db: str | None, to: str | None, table: str | None, **how: Any
) -> Verification:
    """Every output that the file records is compared. It is an error if those in `outputs` cannot be given.

    `how` has options of the export for the user's own table.
    """
    further = known_outputs(model, outputs)
    _check_options(db, to, table)
    if db is None:
        made = probes(model)
        rows = in_cells(made.rows) if to == "formula" else made.rows
        [answers] = RUNTIMES[str(to)]([(model, rows)], further)
        return _with_coverage(compare(model, further, str(to), [(rows, answers)]), made)
    with connect(db, temporary_tables=table is None) as database:
        # What the dialect cannot express is refused in its own words, before the database can stumble on it.
        SqlWriter(model, dialect_named(database.dialect))
        if table is not None:
            return _verify_table(model, further, database, table, how)
        made = probes(model)
        if database.is_warehouse:
            batches = _answers_on_literals(model, further, database, made.rows)
        else:
            batches = answers_from(model, further, database, load_rows(database, model.used_inputs, made.rows))
        return _with_coverage(compare(model, further, database.title, batches), made)


def _answers_on_literals(
    model: RuleList, further: Sequence[str], database: Database, rows: Iterable[Record]
) -> Iterator[tuple[list[Record], list[Answer]]]:
    """Warehouses have no temporary tables in common, so the rows stand in the query, and nothing is written."""
    writer = SqlWriter(model, dialect_named(database.dialect))
    first, *others = typed_rows(model, rows, keeps_empty_text=writer.dialect.has_empty_text)
    names = [*(declared.name for declared in model.used_inputs), "rulegen_row"]
    for start in range(0, len(others), _ROWS_A_QUERY):
        literals = writer.rows(names, ((*row, 0) for row in (first, *others[start : start + _ROWS_A_QUERY])))
        yield from answers_from(model, further, database, f"rulegen_{secrets.token_hex(6)}", rows=f"({literals})")


def load_rows(database: Database, inputs: Sequence[Input], rows: Sequence[Record]) -> str:
    """Put rows in a temporary table, which ends with the connection, and return its name."""
    table = f"rulegen_{secrets.token_hex(6)}"
    types = _MYSQL_TYPES if database.dialect == "mysql" else _COLUMN_TYPES
    quote = DIALECTS[database.dialect].name
    # A list without rules has no inputs, and a table needs a column.
    columns = [f"{quote(declared.name)} {types[declared.kind]}" for declared in inputs] or ["unused TEXT"]
    database.run(f"CREATE TEMPORARY TABLE {table} ({', '.join(columns)})")
    database.insert(table, [tuple(_storable(value, database.dialect) for value in row or (None,)) for row in rows])
    return table


def answers_from(
    model: RuleList,
    further: Sequence[str],
    database: Database,
    table: str,
    readings: Mapping[str, str] | None = None,
    rows: str | None = None,
    **how: Any,
) -> Iterator[tuple[list[Record], list[Answer]]]:
    """Run the exported SELECT, and yield each batch's inputs, as the database holds them, with its answers.

    `readings` has the SQL for those inputs that a driver would not send as the engine compares them. `rows` is a query
    to stand in the table's place.
    """
    answers: dict[str, Any] = {output.option: f"rulegen_{output.name}" for output in outputs_with(model, further)}
    exported = model.export("sql", dialect=database.dialect, table=table, outputs=further, **answers, **how)
    exported = exported.replace(database.quote_table(table), rows) if rows else exported
    quote = dialect_named(database.dialect, exact_names=how.get("exact_names", False)).name
    names = [*(declared.name for declared in model.used_inputs), *answers.values()]
    wanted = ", ".join((readings or {}).get(name) or quote(name) for name in names)
    for batch in database.batches(f"SELECT {wanted} FROM (\n{exported}) scored"):
        yield [row[: -len(answers)] for row in batch], [tuple(row[-len(answers) :]) for row in batch]


def _check_options(db: str | None, to: str | None, table: str | None) -> None:
    if (db is None) == (to in (None, "sql")):
        raise OptionError(
            f"Give either {option.db}, with a database URL, or {option.to}, with one of {', '.join(RUNTIMES)}."
        )
    if db is None and to not in RUNTIMES:
        raise OptionError(f'verify cannot run "{to}". It runs {", ".join(RUNTIMES)}, and SQL with {option.db}.')
    if db is None and table is not None:
        raise OptionError(f"{option.table} needs {option.db}.")


def _verify_table(
    model: RuleList, further: Sequence[str], database: Database, table: str, how: dict[str, Any]
) -> Verification:
    # A warehouse's own message names a column that it lacks.
    readings, present = ({}, set[str]()) if database.is_warehouse else _readings(model, database, table)

    def run(**more: Any) -> Verification:
        return compare(
            model,
            further,
            f"{database.title}, table {table}",
            answers_from(model, further, database, table, readings, None, **how, **more),
        )

    with reworded():
        result = run()
    if result.rows == 0:
        raise EngineError(
            f'The table "{table}" has no rows to compare. Leave out {option.table} to check made-up rows.'
        )
    try:
        harm = "" if (plain := run(plain=True)) else f"{counted(plain.disagreements, 'row')} would get another answer"
    except EngineError:
        harm = "the database refuses it"
    verdict = f"is not safe here: {harm}" if harm else "gives the same answers on these rows"
    clashes = [
        f'The table already has a column "{output.name}". Export with {Mention(output.option)}, or it is doubled.'
        for output in OUTPUTS
        if output.name in present
    ]
    notes = (*_naming("No row of the table reaches", result.unreached), *clashes, f"{option.plain} {verdict}.")
    return replace(result, notes=notes, plain_is_safe=not harm)


def _readings(model: RuleList, database: Database, table: str) -> tuple[dict[str, str], set[str]]:
    """Return the `readings` of `answers_from`, and the table's names as its engine tells them apart."""
    stored = table_in(database, table)
    columns, readings = stored.names.all, {}
    fold = str.lower if DIALECTS[database.dialect].names_ignore_case else str
    present = set(map(fold, columns))
    for name in (declared.name for declared in model.used_inputs):
        if fold(name) not in present:
            raise EngineError(f'The table "{table}" has no column "{name}".{did_you_mean(name, columns)}')
        column = next(column for column in columns if fold(column) == fold(name))
        if stored.types[column] == "money":
            raise EngineError(
                f'The column "{column}" has the type money, which SQL cannot compare with a number. '
                "Cast it to numeric in a view."
            )
        is_padded = database.dialect == "postgresql" and stored.types[column] == "character"
        if (
            is_padded
            or stored.types[column] == "bit(1)"
            or (stored.kinds[column] is Kind.DATE and database.dialect != "sqlite")
        ):
            readings[name] = stored.value(column)
    return readings, present


def _with_coverage(result: Verification, made: Probes) -> Verification:
    dead = _naming("No row can ever reach", [each for each in result.unreached if each in made.dead])
    missed = _naming("No row was found that reaches", [each for each in result.unreached if each not in made.dead])
    return replace(result, notes=(*dead, *missed) or ("Every rule and the default were reached.",))


def _naming(lead: str, rule_ids: Sequence[str]) -> tuple[str, ...]:
    """Return a note that names some rules, or no note if there are none."""
    return (f"{lead}: {listed(map(one_line, rule_ids), most=_NAMED_RULES)}.",) if rule_ids else ()


def _storable(value: Any, dialect: str) -> Any:
    if isinstance(value, datetime.date):
        if dialect == "sqlite":
            return str(value)
        return value if isinstance(value, datetime.datetime) else datetime.datetime.combine(value, datetime.time())
    return None if dialect == "mysql" and isinstance(value, float) and math.isnan(value) else value
