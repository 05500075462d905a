"""The SQL on columns as databases really hold them."""

import datetime
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from support.engines import lists
from support.engines.lists import disagreements, parse
from support.engines.sql import INTEGERS

import rulegen
from rulegen.verification.runtimes import as_answer

THRESHOLDS = parse("""
    input x: number
    rule member: if x in (0.1, 7) then "a"
    rule tenth: if x <= 0.1 then "b"
    rule low: if x < 53.85 then "c"
    rule on: if x <= 53.85 then "d"
    rule wide: if x >= 16777217 then "e"
""")
NULLABLE = {"clickhouse": "Nullable({})"}

TENURE = parse('input tenure: number\nrule short: if tenure <= 9.5 then "yes"\nrule gap: if tenure is missing then "?"')


def assert_agrees(engine, values, model=THRESHOLDS, **types):
    jobs = [(model, [(value,) for value in (*values, None)])]
    types = {kind: NULLABLE.get(engine.dialect, "{}").format(name) for kind, name in types.items()}
    assert disagreements(jobs, engine(jobs, **types)) == []


def test_decimal_columns(sql_engine):
    assert_agrees(
        sql_engine,
        [0.1, 0.1001, 53.8, 53.85, 53.8501, 53.9],
        number_type="NUMERIC" if sql_engine.dialect == "bigquery" else "DECIMAL(18, 4)",
    )


def test_float32_columns_compare_by_the_value_they_hold(sql_engine):
    values = [float(np.float32(value)) for value in (0.1, 7, 53.85, 16777216)]
    assert_agrees(
        sql_engine,
        values,
        number_type="FLOAT"
        if sql_engine.dialect in ("mysql", "spark")
        else "FLOAT64"
        if sql_engine.dialect == "bigquery"
        else "REAL",
    )


def test_integer_columns(sql_engine):
    values = [0.0, 7.0, 53.0, 54.0, 16777216.0, 16777217.0]
    assert_agrees(sql_engine, values, number_type=INTEGERS.get(sql_engine.dialect, "INTEGER"))


def test_date_columns(sql_engine):
    model = parse('input d: date\nrule on: if d in (1969-12-31) then "a"\nrule late: if d > 2024-02-28 then "b"')
    days = [datetime.date.fromisoformat(day) for day in ("1969-12-31", "1970-01-01", "2024-02-28", "2024-02-29")]
    assert_agrees(
        sql_engine, days, model, date_type={"sqlite": "TEXT", "clickhouse": "Date32"}.get(sql_engine.dialect, "DATE")
    )


def test_the_bare_case_gives_the_label(sql_engine):
    case = TENURE.export("sql", dialect=sql_engine.dialect)
    assert list(map(tuple, sql_engine.query(f"SELECT {case} FROM (SELECT 3 AS tenure) AS t"))) == [("yes",)]


LENIENT_COLUMNS = {
    "sqlite": ["CREATE TABLE t (c TEXT COLLATE NOCASE, e TEXT COLLATE RTRIM)"],
    "duckdb": ["CREATE TABLE t (c TEXT COLLATE NOCASE.NOACCENT, e ENUM ('x', 'y'))"],
    "postgresql": [
        "CREATE COLLATION lenient (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
        "CREATE TYPE letter AS ENUM ('x', 'y')",
        "CREATE TABLE t (c TEXT COLLATE lenient, e letter)",
    ],
    "mysql": ["CREATE TABLE t (c VARCHAR(9) CHARACTER SET latin1, e ENUM ('x', 'y'))"],
}


def test_lenient_collations_and_enums(scratch_database):
    model = parse('input c: text\ninput e: text\nrule R1: if c in ("a", "é") and e not in ("unseen", "x ") then "yes"')
    rows = scratch_database.run(
        *LENIENT_COLUMNS[scratch_database.dialect],
        "INSERT INTO t VALUES ('a', 'x'), ('é', 'y'), ('A', 'x'), ('e', 'x'), ('a ', 'x')",
        model.export("sql", dialect=scratch_database.dialect, table="t"),
    )
    assert [row[2] for row in rows] == ["yes", "yes", "no", "no", "no"]


@pytest.mark.parametrize("scratch_database", ["duckdb", "postgresql"], indirect=True)
@pytest.mark.parametrize(("stored_as", "last"), [("BOOLEAN", "yes"), ("TEXT", "no")])
def test_yes_and_no_may_be_stored_as_booleans(scratch_database, stored_as, last):
    model = parse('input c: text\nrule R1: if c = "Yes" and c not in ("No") then "yes"')
    rows = scratch_database.run(
        f"CREATE TABLE t (c {stored_as})",
        "INSERT INTO t VALUES ('Yes'), ('No'), (NULL), ('YES')",
        model.export("sql", dialect=scratch_database.dialect, table="t"),
    )
    assert [row[1] for row in rows] == ["yes", "no", "no", last]


def test_a_renamed_column_is_an_error(scratch_database):
    scratch_database.run("CREATE TABLE t (months INTEGER)", "INSERT INTO t VALUES (3)")
    with pytest.raises(Exception, match=r"(?i)column.*tenure"):
        scratch_database.run(TENURE.export("sql", dialect=scratch_database.dialect, table="t"))


def on_sqlite(model, column, values):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE t ({column})")
        connection.executemany("INSERT INTO t VALUES (?)", [(value,) for value in values])
        return [row[-1] for row in connection.execute(model.export("sql", dialect="sqlite", table="t"))]


@pytest.mark.parametrize("declared", ["TEXT", "REAL", ""])
def test_sqlite_reads_numbers_imported_as_text(declared):
    decided = on_sqlite(TENURE, f"tenure {declared}", ["10", "9", " 9.5 ", "1e3", "", " "])
    assert decided == ["default", "short", "short", "default", "gap", "gap"]


@pytest.mark.parametrize(
    ("kind", "test", "value"),
    [
        ("number", "> 1", "NA"),
        ("number", "> 1", "1,234"),
        ("date", "> 2024-01-01", "31/01/2024"),
        ("date", "> 2024-01-01", 1706659200),
        ("date", "> 2024-01-01", 45322),
        ("boolean", "= true", "true"),
    ],
)
def test_sqlite_stops_at_a_value_of_the_wrong_kind(kind, test, value):
    with pytest.raises(sqlite3.OperationalError, match=f"in x: {value}"):
        on_sqlite(parse(f'input x: {kind}\nrule R1: if x {test} then "yes"'), "x", [value])


@pytest.mark.parametrize(
    "options", [{"plain": True}, {"only": "rule_id"}, {"only": "probability"}, {"only": "matches"}]
)
def test_plain_sql_and_single_outputs(sql_engine, options):
    model, rows = lists.learned()[4]
    rows, wanted = rows[:400], [options["only"]] if "only" in options else ["prediction", "rule_id"]
    expected = model.explain(lists.frame(model, rows), outputs=wanted)
    answers = zip(*(expected[name].tolist() for name in wanted), strict=True)
    assert sql_engine([(model, rows)], **options)[0] == list(map(as_answer, answers))


def test_a_view_keeps_text_of_any_script(sql_engine):
    if sql_engine.dialect not in ("mysql", "trino"):
        return
    model = parse('input c: text any case rule R1: if c in ("é", "東京") then "süß"')
    sql_engine.database.run("CREATE TABLE words AS SELECT 'É' AS c UNION ALL SELECT '東京' UNION ALL SELECT 'e'")
    sql_engine.database.run(model.export("sql", dialect=sql_engine.dialect, table="words", view="scored"))
    assert sorted(sql_engine.query("SELECT c, prediction FROM scored")) == [("e", "no"), ("É", "süß"), ("東京", "süß")]
    assert rulegen.verify(model, sql_engine.url, table="words").ok
    assert rulegen.verify(lists.learned()[2][0], sql_engine.url).ok
