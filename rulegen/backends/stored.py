"""A table whose rows stay in their engine: its columns, their kinds, and a way to query it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from rulegen.backends.database import Database, as_series, connect
from rulegen.columns.conversion import convert
from rulegen.columns.encoding import as_arrow, values_of
from rulegen.columns.names import Names
from rulegen.columns.notation import Origin
from rulegen.columns.words import quoted
from rulegen.errors import EngineError, TableError
from rulegen.export.sql.dialects import DIALECTS
from rulegen.export.sql.writer import table_parts
from rulegen.model import Kind
from rulegen.tables.limits import check_width

# The engines' names of types, in lower case and without their arguments. MySQL's BOOLEAN is a tinyint(1).
_TYPE_NAMES = {
    Kind.BOOLEAN: r"bool(ean)?",
    Kind.NUMBER: r"(unsigned )?u?(tiny|small|medium|big |big|huge)?int(eger|\d+)?"
    r"|float\d*|real|double|decimal|numeric|money",
    Kind.DATE: r"date(time)?|timestamp\w*",
    Kind.TEXT: r"n?(var)?char(acter)?|(tiny|medium|long|ci)?text|string|clob|enum",
}
# These drivers would send a 4-byte float as its shortest digits, which is not the number that the engine compares.
_WIDENED = {"postgresql": "{}::float8", "mysql": "{} + 0e0"}
# Types that their drivers would send as text or bytes.
_UNSENDABLE = {"money": "{}::numeric", "bit(1)": "{} + 0"}


class StoredTable(ABC):
    """`source` is the SQL that follows FROM. `types` has the engine's own name for each column's type."""

    # An expression that numbers the rows from 1, alike on every run.
    position = "ROW_NUMBER() OVER ()"
    keeps_order = True

    def __init__(self, dialect: str, source: str, types: Sequence[tuple[str, str]]) -> None:
        check_width(len(types))
        self.dialect_name, self.dialect, self.source = dialect, DIALECTS[dialect], source
        self.names = Names(name for name, _ in types)
        self.types = {name: type_name.lower() for name, type_name in types}
        self.kinds = {name: kind_of_sql_type(type_name) for name, type_name in self.types.items()}

    def query(self, sql: str, *, stream: bool = True) -> list[pd.Series]:
        """Return the columns of a query that has rows unless the table has none."""
        columns = self._fetch(sql, stream)
        if not columns or not len(columns[0]):
            raise TableError("the table has no rows.")
        return columns

    def value(self, name: str) -> str:
        """Return SQL for a column as rules see it: text that groups exactly, and a timestamp as its day."""
        column, kind = self.dialect.name(name), self.kinds[name]
        if kind is Kind.TEXT or self.dialect_name == "sqlite":
            return self.dialect.as_text.format(column)
        if kind is Kind.DATE and self.dialect_name in ("postgresql", "duckdb"):
            # The dates `infinity` and `-infinity` compare as the last and the first that Python has.
            first, last = "DATE '0001-01-01'", "DATE '9999-12-31'"
            ends = f"WHEN {column} > {last} THEN {last} WHEN {column} < {first} THEN {first}"
            return f"CASE {ends} ELSE {self.dialect.as_date.format(column)} END"
        if kind is Kind.DATE:
            return self.dialect.as_date.format(column)
        if self.types[name] in _UNSENDABLE:
            return _UNSENDABLE[self.types[name]].format(column)
        is_narrow = self.types[name].startswith(("real", "float"))
        return _WIDENED.get(self.dialect_name, "{}").format(column) if is_narrow else column

    def number(self, name: str) -> str:
        """Return SQL for a column of numbers, with NULL for NaN and for a value of another kind."""
        dialect, column = self.dialect, self.value(name) if self.types[name] == "money" else self.dialect.name(name)
        value, misfit = dialect.without_nan.format(dialect.as_number.format(column)), dialect.misfits.get(Kind.NUMBER)
        return value if misfit is None else f"CASE WHEN {misfit.format(column)} THEN NULL ELSE {value} END"

    def has_value(self, name: str) -> str:
        return f"{self.number(name) if self.kinds[name] is Kind.NUMBER else self.value(name)} IS NOT NULL"

    def aggregate(self, keys: Sequence[str], sums: Sequence[str], most: int) -> list[pd.Series]:
        """Return the keys and sums of each group of rows. More than `most` groups means that some are left out."""
        grouping = ", ".join(str(place + 1) for place in range(len(keys)))
        query = f"SELECT {', '.join([*keys, *sums])} FROM {self.source} GROUP BY {grouping} LIMIT {most + 1}"
        return self.query(query, stream=False)

    def frame(self, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
        """Return the results of `value` as a table, with the types that the engine had no way to send."""
        typed = {
            name: series if self.kinds[name] in (None, Kind.NUMBER) else _as_kind(name, series, self.kinds[name])
            for name, series in columns.items()
        }
        return pd.DataFrame(typed, copy=False)

    def read(self, names: Sequence[str]) -> pd.DataFrame:
        """Return these columns of every row."""
        columns = self.query(f"SELECT {', '.join(map(self.value, names))} FROM {self.source}")
        return self.frame(dict(zip(names, columns, strict=True)))

    def has_more_rows_than(self, count: int) -> bool:
        [found] = self.query(
            f"SELECT COUNT(*) FROM (SELECT 1 AS one FROM {self.source} LIMIT {count + 1}) AS first_rows"
        )
        return int(found.iloc[0]) > count

    @abstractmethod
    def _fetch(self, sql: str, stream: bool) -> list[pd.Series]: ...


class DatabaseTable(StoredTable):
    def __init__(self, database: Database, source: str, types: Sequence[tuple[str, str]]) -> None:
        super().__init__(database.dialect, source, types)
        self.database = database

    def _fetch(self, sql: str, stream: bool) -> list[pd.Series]:
        return self.database.series(sql, stream=stream)


@contextmanager
def open_table(url: str, table: str) -> Iterator[StoredTable]:
    """Open a table or a view, read-only."""
    with connect(url) as database, reworded():
        if database.is_warehouse:
            raise EngineError(
                f"{database.title}: only verify can use this kind of database. Save the table as Parquet."
            )
        if database.dialect == "postgresql":
            # Otherwise a scan may start where another one stands, and number the rows differently.
            database.run("SET synchronize_seqscans = off")
        yield table_in(database, table)


def table_in(database: Database, table: str) -> StoredTable:
    names, declared = database.columns(table), _declared_types(database, table)
    return DatabaseTable(database, database.quote_table(table), [(name, declared.get(name, "")) for name in names])


@contextmanager
def reworded() -> Iterator[None]:
    """Fit the messages about a bad value to an engine, where rows have no numbers and no option for files applies."""
    try:
        yield
    except (TableError, EngineError) as error:
        if stray := re.match(r'(?s)row \d+, (column ".*" (?:is|has) [^.]*)\. ', str(error)):
            raise TableError(f"{stray[1]}. Correct the value, or cast the column in a view.") from None
        # MySQL's export can fail only by way of an overflow, and SQLite's by way of a bad JSON path.
        if misfit := re.search(r"(?s)out of range in .*?'not (.*?) in (.*?): ", str(error)):
            raise TableError(f'column "{misfit[2]}" holds text that is not {misfit[1]}.') from None
        if misfit := re.search(r"(?s)JSON path[^']*'not (.*?) in (.*?): (.*)'", str(error)):
            raise TableError(f'column "{misfit[2]}": {quoted(misfit[3])} is not {misfit[1]}.') from None
        raise


def kind_of_sql_type(name: str) -> Kind | None:
    """Return None for a list, a blob or any type that is not known here. Its values then show what it is."""
    plain = "boolean" if name in ("tinyint(1)", "bit(1)") else re.sub(r"(?s)\(.*\)", "", name)
    return next((kind for kind, names in _TYPE_NAMES.items() if re.fullmatch(rf"({names})( [\w ]+)?", plain)), None)


def _declared_types(database: Database, table: str) -> dict[str, str]:
    string, source = DIALECTS[database.dialect].string, database.quote_table(table)
    query = {
        "sqlite": f"SELECT name, type FROM pragma_table_xinfo({string(table_parts(table)[-1])})",
        "duckdb": f"DESCRIBE {source}",
        "mysql": f"SHOW COLUMNS FROM {source}",
        "postgresql": (
            "SELECT attname, CASE typtype WHEN 'e' THEN 'enum' WHEN 'd' THEN format_type(typbasetype, NULL) "
            "ELSE format_type(atttypid, NULL) END FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
            f"WHERE attrelid = {string(source)}::regclass"
        ),
    }[database.dialect]
    return {name: type_name for name, type_name, *_ in database.rows(query)}


def _as_kind(name: str, series: pd.Series, kind: Kind | None) -> pd.Series:
    """Convert what an engine has no type to send: MySQL's exact text, and its and SQLite's booleans and dates."""
    values = as_arrow(values_of(name, series, kind))
    is_small_number = (
        kind is Kind.BOOLEAN and pa.types.is_integer(values.type) and not series.dropna().isin([0, 1]).all()
    )
    return series if is_small_number else as_series(convert(values, kind, Origin(name)))
