"""Gaps and awkward column types, on the real engines. The rows are made up."""

import math

import duckdb
import pyarrow as pa
import pytest
import sqlalchemy
from pyarrow import parquet
from support.engines import servers

import rulegen

GAPS = pa.table({"x": [n % 2 for n in range(3000)], "y": [None if n % 3 == 0 else n % 2 for n in range(3000)]})


def database(request, kind, tmp_path, *statements):
    made = servers.ScratchDatabase.make(request, kind, tmp_path)
    made.run(*statements)
    return made


def one_rule(kind, test):
    return rulegen.loads(f"format 2 target y input x: {kind} rule r: if x {test} then 1 default 0")


def test_blanks_in_a_0_1_target_are_left_out_of_a_sample(engine, store):
    place = store(engine, GAPS)
    summary = rulegen.summary(place.table, "y", sample=1000, **place.keywords)
    assert (summary.training.rows, summary.training.accuracy) == (2000, 1)
    assert "1,000" in str(summary)


def test_blanks_in_a_0_1_target_are_left_out_of_a_test_and_a_report(tmp_path):
    GAPS.to_pandas().to_csv(path := tmp_path / "t.csv", index=False)
    summary = rulegen.summary(path, "y", test=path)
    assert (summary.test.rows, summary.test.accuracy) == (2000, 1)
    assert ">nan<" not in rulegen.report(summary.model, path, examples=3).lower()


@pytest.mark.parametrize(
    ("server", "stored", "no", "yes", "kind", "test"),
    [
        ("postgresql", "money", "'12.50'", "'1200.00'", "number", "> 100"),
        ("postgresql", "date", "'2020-01-01'", "'infinity'", "date", "> 2030-01-01"),
        ("postgresql", "char(5)", "'cd'", "'ab'", "text", '= "ab"'),
        ("mariadb", "BIT(1)", "b'0'", "b'1'", "boolean", "= true"),
        ("mariadb", "date", "'2020-01-01'", "'0000-00-00'", "date", "is missing"),
    ],
)
def test_awkward_types_are_read_right(request, tmp_path, server, stored, no, yes, kind, test):
    rows = ", ".join([f"({no}, 0), ({yes}, 1)"] * 20)
    url = database(request, server, tmp_path, f"CREATE TABLE t (x {stored}, y int)", f"INSERT INTO t VALUES {rows}").url
    learned = rulegen.learn("t", "y", db=url)
    assert learned.kinds == {"x": kind}
    for model in (learned, one_rule(kind, test)):
        assert rulegen.evaluate(model, "t", db=url).accuracy == 1
        if stored == "money":
            with pytest.raises(rulegen.EngineError, match='"x" has the type money'):
                rulegen.verify(model, url, table="t")
        else:
            assert rulegen.verify(model, url, table="t").ok


def test_a_database_without_an_encoding(postgresql_url):
    servers.run(postgresql_url, "CREATE DATABASE unencoded ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    url = postgresql_url.replace("/postgres?", "/unencoded?")
    rows = "SELECT CASE WHEN n % 2 = 1 THEN 'Köln' ELSE 'Bonn' END AS x, n % 2 AS y FROM generate_series(1, 40) AS n"
    servers.run(f"{url}&client_encoding=utf8", f"CREATE TABLE t AS {rows}")
    assert rulegen.learn("t", "y", db=url).known_values["x"] == ("Bonn", "Köln")
    assert rulegen.evaluate(one_rule("text", '= "Köln"'), "t", db=url).accuracy == 1


def test_mysql_does_not_read_a_word_as_zero(request, tmp_path):
    made = database(request, "mariadb", tmp_path, "CREATE TABLE t (x text)", "INSERT INTO t VALUES (NULL), ('1')")
    sql = one_rule("number", "< 5").export("sql", dialect="mysql", table="t")
    assert [row[1] for row in made.run(sql)] == [0, 1]
    with pytest.raises(sqlalchemy.exc.OperationalError, match="not a number in x"):
        made.run("INSERT INTO t VALUES ('many')", sql)


def test_a_duckdb_file_that_the_program_has_open(tmp_path):
    with duckdb.connect(tmp_path / "open.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT range AS x, (range > 4)::int AS y FROM range(10)")
        assert rulegen.evaluate(one_rule("number", "> 4"), "t", db=f"duckdb:///{tmp_path}/open.duckdb").accuracy == 1


def test_duckdb_sees_nan_in_a_parquet_file(tmp_path):
    parquet.write_table(pa.table({"x": [6.0, math.nan, 7.0]}), path := tmp_path / "t.parquet")
    case = one_rule("number", "> 5").export("sql", dialect="duckdb")
    assert duckdb.sql(f"SELECT {case} FROM '{path}'").fetchall() == [(1,), (0,), (1,)]
