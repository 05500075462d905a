"""The same rows in each engine. They are stored without rulegen, in the engine's own types."""

from dataclasses import dataclass, field

import duckdb
import pyarrow as pa
import pytest
import sqlalchemy
from pyarrow import parquet
from support.engines import servers

DATABASES = ("sqlite", "duckdb", "postgresql", "mariadb")


@dataclass
class Place:
    """`table` and `keywords` are what `learn` and `evaluate` take to find the rows."""

    table: object
    keywords: dict = field(default_factory=dict)

    @property
    def arguments(self):
        return ["--db", self.keywords["db"], "--table", self.table] if self.keywords else [str(self.table)]


@pytest.fixture(params=[*DATABASES, "parquet", "spark"])
def engine(request):
    return request.param


@pytest.fixture
def store(request, tmp_path):
    """Put an Arrow table into an engine, and return its Place."""

    def store(engine, rows, name="Loan rows"):
        if engine == "spark":
            return Place(request.getfixturevalue("spark").createDataFrame(rows).coalesce(2))
        if engine == "parquet":
            folder, half = tmp_path / name, len(rows) // 2
            folder.mkdir()
            parquet.write_table(rows[:half], folder / "part-0.parquet")
            parquet.write_table(rows[half:], folder / "part-1.parquet")
            return Place(folder)
        url = servers.ScratchDatabase.make(request, engine, tmp_path).url
        (_store_in_duckdb if engine == "duckdb" else _store_by_alchemy)(url, rows, name)
        return Place(name, {"db": url})

    return store


def _store_in_duckdb(url, rows, name):
    with duckdb.connect(url.removeprefix("duckdb:///")) as connection:
        connection.register("given", rows).execute(f'CREATE TABLE "{name}" AS FROM given')


def _store_by_alchemy(url, rows, name):
    columns = [sqlalchemy.Column(each.name, _sql_type(each.type), key=f"c{at}") for at, each in enumerate(rows.schema)]
    table = sqlalchemy.Table(name, sqlalchemy.MetaData(), *columns)
    records = rows.rename_columns([column.key for column in columns]).to_pylist()
    if url.startswith("mysql"):  # It has no NaN.
        records = [{key: value if value == value else None for key, value in record.items()} for record in records]
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        table.create(connection)
        if records:
            connection.execute(table.insert(), records)


def _sql_type(held):
    if pa.types.is_decimal(held):
        return sqlalchemy.Numeric(held.precision, held.scale)
    if pa.types.is_timestamp(held):
        return sqlalchemy.DateTime
    types = {"int64": sqlalchemy.BigInteger, "double": sqlalchemy.Double, "float": sqlalchemy.Float(24)}
    return (types | {"bool": sqlalchemy.Boolean, "date32[day]": sqlalchemy.Date}).get(str(held), sqlalchemy.Text)
