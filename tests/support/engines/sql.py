"""Exported SQL on each real engine.

Calling an engine with jobs, each a list and its rows, returns each row's label and rule id. With `number_type` or
`date_type`, the columns of that kind are first stored as that type.
"""

import datetime
import itertools

import pyarrow as pa
import pyarrow.parquet as pq

from rulegen.backends.database import connect
from rulegen.export.sql.dialects import DIALECTS
from rulegen.model import Input, Kind
from rulegen.model.outputs import known_outputs
from rulegen.verification.verify import load_rows

SQL_ENGINES = ["sqlite", "duckdb", "postgresql", "mysql", "spark", "clickhouse", "bigquery"]
INTEGERS = {"mysql": "SIGNED", "bigquery": "INT64"}
_ARROW_TYPES = {Kind.TEXT: "string", Kind.NUMBER: "double", Kind.DATE: "timestamp[us]", Kind.BOOLEAN: "bool"}
_serial = itertools.count()


class SqlEngine:
    dialect: str

    def __call__(self, jobs, asked=(), number_type=None, date_type=None, **options):
        types = {Kind.NUMBER: number_type, Kind.DATE: date_type}
        return [
            self._answers(model, rows, types, [] if options else known_outputs(model, asked), options)
            for model, rows in jobs
        ]

    def _answers(self, model, rows, types, outputs, options):
        """The rows are numbered, because a table keeps no order."""
        table, quote = f"t{next(_serial)}", DIALECTS[self.dialect].name
        inputs = (*model.used_inputs, Input("row_position", Kind.NUMBER))
        source, stored_names = self.store(inputs, [(*row, float(at)) for at, row in enumerate(rows)])
        columns = [
            f"{f'CAST({stored} AS {types[each.kind]})' if types.get(each.kind) else stored} AS {quote(each.name)}"
            for each, stored in zip(inputs, stored_names, strict=True)
        ]
        self.copy(table, f"SELECT {', '.join(columns)} FROM {source}")
        scored = self.query(model.export("sql", dialect=self.dialect, table=table, outputs=outputs, **options))
        first = -1 if "only" in options else -2 - len(outputs)
        return [tuple(row[first:]) for row in sorted(scored, key=lambda row: row[first - 1])]


class ByUrl(SqlEngine):
    def __init__(self, url, stack):
        self.database = stack.enter_context(connect(url, temporary_tables=True))
        self.url, self.dialect, self.query = url, self.database.dialect, self.database.rows

    def store(self, inputs, rows):
        quote = DIALECTS[self.dialect].name
        return load_rows(self.database, inputs, rows), [quote(each.name) for each in inputs]

    def copy(self, table, select):
        self.database.run(f"CREATE TEMPORARY TABLE {table} AS {select}")


def _typed_query(inputs, rows, types, spell):
    """Return made-up rows as a query. Text goes as hex, so that it passes through none of the export's quoting."""

    def cell(value, kind):
        if kind is Kind.TEXT and value is not None:
            return spell(value.encode().hex())
        return f"CAST({'NULL' if value is None else repr(str(value).replace('nan', 'NaN'))} AS {types[kind]})"

    return [", ".join(cell(value, each.kind) for value, each in zip(row, inputs, strict=True)) for row in rows]


class Trino(ByUrl):
    def store(self, inputs, rows):
        types = {Kind.TEXT: "VARCHAR", Kind.NUMBER: "DOUBLE", Kind.DATE: "TIMESTAMP", Kind.BOOLEAN: "BOOLEAN"}
        table, names = f"t{next(_serial)}", [f"c{at}" for at in range(len(inputs))]
        columns = (f"{name} {types[each.kind]}" for name, each in zip(names, inputs, strict=True))
        self.database.run(f"CREATE TABLE {table} ({', '.join(columns)})")
        cells = _typed_query(inputs, rows, types, "from_utf8(X'{}')".format)
        for start in range(0, len(cells), step := 3000 // len(inputs)):
            self.database.run(
                f"INSERT INTO {table} VALUES {', '.join(f'({row})' for row in cells[start : start + step])}"
            )
        return table, names

    def copy(self, table, select):
        self.database.run(f"CREATE TABLE {table} AS {select}")


class ZetaSql(SqlEngine):
    """BigQuery's analyzer, with its reference evaluator. It has no tables, so each stands in the query."""

    dialect = "bigquery"

    def __init__(self):
        from zetasql import api, types

        language = types.LanguageOptions.maximum_features()
        language.enabled_language_features += [
            types.LanguageFeature.FEATURE_ANNOTATION_FRAMEWORK,
            types.LanguageFeature.FEATURE_COLLATION_SUPPORT,
        ]
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self._catalog = api.CatalogBuilder("empty").with_builtin_functions(functions).build()
        self._options, self._builder, self._table = (
            types.AnalyzerOptions(language_options=language),
            api.PreparedQuery.builder,
            ("`", "`"),
        )

    def store(self, inputs, rows):
        types = {Kind.TEXT: "STRING", Kind.NUMBER: "FLOAT64", Kind.DATE: "DATETIME", Kind.BOOLEAN: "BOOL"}
        names, cells = (
            [f"c{at}" for at in range(len(inputs))],
            _typed_query(inputs, rows, types, "CAST(FROM_HEX('{}') AS STRING)".format),
        )
        fields = ", ".join(f"{name} {types[each.kind]}" for name, each in zip(names, inputs, strict=True))
        return f"UNNEST(ARRAY<STRUCT<{fields}>>[{', '.join(f'STRUCT({row})' for row in cells)}])", names

    def copy(self, table, select):
        self._table = f"`{table}`", f"({select})"

    def query(self, sql):
        builder = self._builder().set_sql(sql.replace(*self._table)).set_analyzer_options(self._options)
        with builder.set_catalog(self._catalog).prepare() as query:
            rows = query.execute().content.table_data.row
        cells = [
            [next((value for _, value in cell.to_proto().ListFields()), None) for cell in row.cell] for row in rows
        ]
        return [
            tuple(int.from_bytes(each, "little") if isinstance(each, bytes) else each for each in row) for row in cells
        ]


class Spark(SqlEngine):
    dialect = "spark"

    def __init__(self, session, folder):
        self.session, self.folder = session, folder

    def store(self, inputs, rows):
        file, names = _parquet(inputs, rows, self.folder)
        return f"parquet.`{file}`", names

    def copy(self, table, select):
        self.session.sql(select).createTempView(table)

    def query(self, sql):
        return self.session.sql(sql).collect()


class ClickHouse(SqlEngine):
    """chdb runs in `worker`, a process of its own, because it takes over signal handlers."""

    dialect = "clickhouse"

    def __init__(self, worker, folder):
        self.worker, self.folder = worker, folder

    def store(self, inputs, rows):
        file, names = _parquet(inputs, rows, self.folder)
        return f"file('{file}')", names

    def copy(self, table, select):
        self.query(f"CREATE TABLE {table} ENGINE = Memory AS {select} SETTINGS cast_keep_nullable = 1")

    def query(self, sql):
        return self.worker.submit(_ask_clickhouse, sql).result()


_sessions = []


def _ask_clickhouse(sql):
    from chdb.session import Session

    if not _sessions:
        _sessions.append(Session())
    result = _sessions[0].query(sql, "Arrow").bytes()
    table = pa.ipc.open_file(result).read_all() if result else pa.table({})
    columns = table.columns[table.column_names.index("row_position") if "row_position" in table.column_names else -3 :]
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def _parquet(inputs, rows, folder):
    columns = {
        f"c{at}": pa.array([_as_timestamp(row[at]) for row in rows], _ARROW_TYPES[each.kind])
        for at, each in enumerate(inputs)
    }
    file = folder / f"{next(_serial)}.parquet"
    pq.write_table(pa.table(columns), file)
    return file, list(columns)


def _as_timestamp(value):
    return datetime.datetime.combine(value, datetime.time()) if type(value) is datetime.date else value
