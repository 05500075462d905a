"""A database behind an SQLAlchemy URL. No error shows the password, and no file is ever made or changed."""

import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import pandas as pd
import pyarrow as pa

from rulegen.errors import EngineError, did_you_mean, install, option
from rulegen.export.sql.dialects import dialect_named
from rulegen.export.sql.writer import quote_table
from rulegen.files import explain_unreadable
from rulegen.parallel import interruptibly, thread_count
from rulegen.wording import listed

Record = tuple[Any, ...]

_BATCH_ROWS = 50_000
_CONNECT_SECONDS = 10
_SQLITE_STEPS = 1_000_000
# Each scheme's dialect, and the driver that the `db` extra installs for it.
_SCHEMES = {
    "sqlite": ("sqlite", "pysqlite"),
    "duckdb": ("duckdb", "duckdb"),
    "postgresql": ("postgresql", "psycopg"),
    "postgres": ("postgresql", "psycopg"),
    "mysql": ("mysql", "pymysql"),
    "mariadb": ("mysql", "pymysql"),
}
# The warehouses that only `verify` can reach, through a driver that the user installs.
_WAREHOUSES = {
    **{name: name for name in ("bigquery", "clickhouse", "oracle", "snowflake", "trino")},
    "clickhousedb": "clickhouse",
    "databricks": "spark",
    "mssql": "sqlserver",
}
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
}


class Database(ABC):
    """An open connection. `dialect` is its name among the export's dialects, and `title` is safe to print."""

    def __init__(self, url: Any) -> None:
        self.is_warehouse = (scheme := url.get_backend_name()) in _WAREHOUSES
        self.dialect = _WAREHOUSES[scheme] if self.is_warehouse else _SCHEMES[scheme][0]
        self.title: str = url.set(query={}).render_as_string(hide_password=True)
        in_query = (value for key, values in url.normalized_query.items() if _is_secret(key) for value in values)
        secrets = filter(None, (url.password, *in_query))
        self._secrets = {form for secret in secrets for form in (secret, quote(secret, safe=""), quote_plus(secret))}

    def batches(self, sql: str, *, stream: bool = True) -> Iterator[Sequence[Record]]:
        """Run a query as it stands, with no character taken for a parameter, and yield its rows.

        Without `stream` the driver holds them all, and PostgreSQL is free to work on several cores.
        """
        with self.errors():
            result = self._execute(sql, stream=stream)
            while rows := result.fetchmany(_BATCH_ROWS):
                yield rows

    def series(self, sql: str, *, stream: bool = True) -> list[pd.Series]:
        """Return a query's columns. Each batch is packed at once, since Python's objects take many times the room."""
        batches = [list(map(packed, zip(*rows, strict=True))) for rows in self.batches(sql, stream=stream)]
        return [pd.concat(parts, ignore_index=True) for parts in zip(*batches, strict=True)]

    def rows(self, sql: str) -> list[Record]:
        return [tuple(row) for batch in self.batches(sql) for row in batch]

    def run(self, sql: str) -> None:
        with self.errors():
            self._execute(sql)

    def quote_table(self, table: str) -> str:
        return quote_table(table, dialect_named(self.dialect))

    def columns(self, table: str) -> list[str]:
        """Return the names of a table's or a view's columns. An absent table is an error that names it."""
        query = f"SELECT * FROM {self.quote_table(table)} WHERE 1 = 0"
        with self.errors(f'cannot read the table "{table}": '):
            return self._column_names(query)

    @contextmanager
    def errors(self, doing: str = "") -> Iterator[None]:
        """Turn a driver's error into ours. The cause is dropped, because a traceback could show the password."""
        try:
            yield
        except ModuleNotFoundError as error:
            remedy = install("db") if error.name in ("duckdb", "psycopg", "pymysql") else "Install it with pip."
            raise EngineError(f'{self.title}: this needs the package "{error.name}". {remedy}') from None
        except Exception as error:  # Drivers share no base class, and some let out OSError, TypeError or ValueError.
            cause = getattr(error, "orig", None) or error
            if type(error).__name__ == "NoSuchModuleError":
                raise EngineError(f"{self.title}: install this database's dialect for SQLAlchemy first.") from None
            if getattr(cause, "sqlite_errorname", None) == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            numbered = len(cause.args) == 2 and isinstance(cause.args[0], int)
            message = " ".join(str(cause.args[1] if numbered else cause).split("\nLINE ")[0].split("\n"))
            for secret in sorted(self._secrets, key=len, reverse=True):
                message = message.replace(secret, "***")
            raise EngineError(f"{self.title}: {doing}{' '.join(message.split())}") from None

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Record]) -> None:
        """Add rows to a temporary table as parameters, so that they pass through none of the export's quoting."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute(self, sql: str, *, stream: bool = False) -> Any: ...

    @abstractmethod
    def _column_names(self, sql: str) -> list[str]: ...


class _DuckDB(Database):
    """DuckDB's own client: SQLAlchemy has no dialect for it, and those from others lag behind its releases."""

    def __init__(self, url: Any) -> None:
        super().__init__(url)
        file = _existing_file(url)
        with self.errors("cannot open it: "):
            import duckdb

            # A file that this process has open already must be asked for as it was then. Nothing is committed to it.
            ways: list[dict[str, Any]] = [
                {"read_only": bool(file), "config": {"threads": thread_count()}},
                {"read_only": True},
            ]
            for way in ways:
                with suppress(duckdb.ConnectionException):
                    self._connection = duckdb.connect(file or ":memory:", **way)
                    return
            self._connection = duckdb.connect(file or ":memory:")

    def series(self, sql: str, *, stream: bool = True) -> list[pd.Series]:
        with self.errors():
            result = interruptibly(lambda: self._connection.sql(sql).to_arrow_table(), self._connection.interrupt)
        return list(map(as_series, result.columns))

    def insert(self, table: str, rows: Sequence[Record]) -> None:
        columns = [pa.array(column) for column in zip(*rows, strict=True)]
        with self.errors():
            self._connection.from_arrow(pa.table(columns, list(map(str, range(len(columns)))))).insert_into(table)

    def close(self) -> None:
        self._connection.close()

    def _execute(self, sql: str, *, stream: bool = False) -> Any:
        return self._connection.execute(sql)

    def _column_names(self, sql: str) -> list[str]:
        return [column[0] for column in self._execute(sql).description]


class _Alchemy(Database):
    def __init__(self, url: Any) -> None:
        import sqlalchemy

        super().__init__(url)
        options: dict[str, Any] = {}
        if self.dialect == "sqlite":
            file = _existing_file(url)
            # In the mode `ro`, a file with a write-ahead log would be left with two more files beside it.
            address = f"{sqlite_uri(file.resolve().as_uri())}?mode=rw" if file else "file::memory:"
            url, options["creator"] = sqlalchemy.make_url("sqlite://"), lambda: _open_sqlite(address)
        elif not self.is_warehouse:
            driver = url.drivername.partition("+")[2] or _SCHEMES[url.get_backend_name()][1]
            url = url.set(drivername=f"{self.dialect}+{driver}")
            if driver in ("psycopg", "psycopg2"):
                # From a database in SQL_ASCII, text would otherwise come as bytes.
                usual = {"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8"}
                options["connect_args"] = {name: value for name, value in usual.items() if name not in url.query}
        with self.errors("cannot connect: "):
            self._connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **options).connect()

    def insert(self, table: str, rows: Sequence[Record]) -> None:
        mark = "?" if self._connection.dialect.paramstyle == "qmark" else "%s"
        with self.errors():
            self._connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({', '.join([mark] * len(rows[0]))})", rows)

    def close(self) -> None:
        # Invalidating drops the connection without a word to the server, which may be gone; nothing is committed.
        self._connection.invalidate()
        self._connection.close()

    def _execute(self, sql: str, *, stream: bool = False) -> Any:
        return self._connection.exec_driver_sql(sql, None, {"no_parameters": True, "stream_results": stream})

    def _column_names(self, sql: str) -> list[str]:
        with self._execute(sql) as result:
            return list(result.keys())


@contextmanager
def connect(url: str, *, temporary_tables: bool = False) -> Iterator[Database]:
    """Open a database for reading. Only with `temporary_tables` may the connection write, and it never commits."""
    parsed = _parse(url)
    with closing(_DuckDB(parsed) if parsed.get_backend_name() == "duckdb" else _Alchemy(parsed)) as database:
        if database.dialect in _READ_ONLY and not temporary_tables:
            database.run(_READ_ONLY[database.dialect])
        yield database


def file_of(url: str) -> Path | None:
    """Return the file that holds a database, if it is one."""
    parsed = _parse(url)
    return _existing_file(parsed) if parsed.get_backend_name() in ("sqlite", "duckdb") else None


def as_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


def packed(cells: Record) -> pd.Series:
    """Return a driver's objects as Arrow values, unless they are of several types, as SQLite allows."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        return as_series(pa.array(cells, from_pandas=True))
    return pd.Series(cells, dtype=object)


def sqlite_uri(file_uri: str) -> str:
    """SQLite takes no host in a URI, so the server of a UNC path stays in the path."""
    return re.sub(r"^file://(?!/)", "file:////", file_uri)


def _open_sqlite(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(address, uri=True)
    # Python hears Ctrl-C only while it runs, so a long query calls it now and then.
    connection.set_progress_handler(lambda: None, _SQLITE_STEPS)
    return connection


def _parse(url: str) -> Any:
    """The messages never quote the URL: where it cannot be parsed, any part of it may be the password."""
    try:
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError
    except ModuleNotFoundError:
        raise EngineError(f'Databases need the package "sqlalchemy". {install("db")}') from None
    try:
        parsed = make_url(url)
    except ArgumentError, ValueError:
        raise EngineError(
            f"{option.db} is not a database URL. Write one such as sqlite:///sales.db or postgresql://user:password@host/name."
        ) from None
    scheme = parsed.get_backend_name()
    if scheme not in (known := {*_SCHEMES, *_WAREHOUSES}):
        raise EngineError(
            f'rulegen cannot connect to "{scheme}" databases.{did_you_mean(scheme, known)} '
            f"It knows {listed(sorted(known))}."
        )
    if parsed.password is not None and url.count("@") > 1 + (parsed.username or "").count("@"):
        raise EngineError("The database URL has a second @. In a password or an option, write it as %40.")
    return parsed


def _existing_file(url: Any) -> Path | None:
    """Return the file of an embedded database, or None for one in memory."""
    if url.host or url.username:
        raise EngineError(f"Write three slashes before a file's name, as in {url.get_backend_name()}:///sales.db.")
    if url.database in (None, "", ":memory:"):
        return None
    file = Path(url.database)
    try:
        # Not opened: closing a file would drop the locks that this process holds on it elsewhere.
        file.stat()
    except OSError as error:
        raise EngineError(explain_unreadable(file, error)) from None
    return file


def _is_secret(key: str) -> bool:
    return any(word in key.lower() for word in ("pass", "pwd", "secret", "token"))
