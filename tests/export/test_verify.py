"""verify passes a right export, catches a broken one, and is careful with the user's database."""

import dataclasses
import traceback
from pathlib import Path

import pytest
from sqlalchemy import make_url
from support.engines import lists, servers
from support.engines.lists import parse

import rulegen
from rulegen import EngineError, RuleList
from rulegen.backends.database import connect
from rulegen.export.sql.dialects import DIALECTS
from rulegen.logic.probes import probes

MODEL = parse("""
    input x: number
    input c: text
    input d: date
    rule low: if x < 5 and c = "gold" then "yes"
    rule other: if c not in ("gold", "tin") then "yes"
    rule high: if x > 80 and d <= 2024-01-31 then "yes"
""")
TABLE = (
    "CREATE TABLE t (id INTEGER, x DECIMAL(9, 2), c VARCHAR(9), d DATE)",
    "INSERT INTO t VALUES (1, 5, 'gold', NULL), (2, 4.99, 'gold', NULL), (3, 1, 'Gold', '2024-01-31')",
)


@pytest.fixture
def break_export(monkeypatch):
    """Have every export come out with one piece of its text replaced."""
    whole = RuleList.export

    def install(right, wrong):
        def broken(model, *arguments, **options):
            text = whole(model, *arguments, **options)
            assert right in text
            return text.replace(right, wrong)

        monkeypatch.setattr(RuleList, "export", broken)

    return install


def test_a_right_export_passes_and_leaves_nothing_behind(scratch_database):
    listing = {
        "sqlite": "SELECT name FROM sqlite_master",
        "postgresql": "SELECT relname FROM pg_class WHERE relname LIKE 'rulegen%'",
    }.get(scratch_database.dialect, "SHOW TABLES")
    result = rulegen.verify(MODEL, scratch_database.url)
    assert (result.ok, result.unreached) == (True, ())
    assert result.rows > 20
    assert scratch_database.run(listing) == []


def test_a_slipped_comparison_in_sql_is_caught(scratch_database, break_export):
    break_export(" < 5", " <= 5")
    result = rulegen.verify(MODEL, scratch_database.url)
    [example] = result.examples
    assert (example.row["x"], example.expected, example.actual) == (5, ("no", "default"), ("yes", "low"))


@pytest.mark.parametrize(
    ("dialect", "lost"),
    [("duckdb", "without_nan"), ("duckdb", "as_date"), ("postgresql", "without_nan"), ("mysql", "as_text")],
)
def test_a_lost_dialect_guard_is_caught(request, monkeypatch, dialect, lost):
    servers = {"postgresql": "postgresql_url", "mysql": "mariadb_url"}
    url = request.getfixturevalue(servers[dialect]) if dialect in servers else "duckdb://"
    monkeypatch.setitem(DIALECTS, dialect, dataclasses.replace(DIALECTS[dialect], **{lost: "{}"}))
    assert not rulegen.verify(MODEL, url).ok


@pytest.mark.parametrize(
    ("language", "right", "wrong"),
    [
        ("python", "x < 5", "x <= 5"),
        ("python", "c is not None and ", ""),
        ("javascript", "x !== null && ", ""),
        ("java", "c != null && ", ""),
    ],
)
def test_broken_code_is_caught(language, right, wrong, break_export):
    if language != "python":
        servers.program("javac" if language == "java" else "node")
    assert rulegen.verify(MODEL, to=language).ok
    break_export(right, wrong)
    assert not rulegen.verify(MODEL, to=language).ok


def test_probes_reach_every_rule_that_can_fire():
    for model in (lists.long_list(200), *(model for model, _ in lists.random_lists())):
        made = probes(model)
        reached = {rule_id for _, rule_id, *_ in lists.expected(model, made.rows)}
        alive = {rule.id for rule in model.all_rules} - made.dead
        assert reached <= alive if model.used_lets else reached == alive


def test_a_dead_rule_is_named():
    model = parse('input x: number\nrule wide: if x > 1 then "a"\nrule narrow: if x > 5 then "b"')
    assert "No row can ever reach: narrow." in str(rulegen.verify(model, to="python"))


def test_the_users_own_rows(scratch_database, break_export):
    scratch_database.run(*TABLE)
    result = rulegen.verify(MODEL, scratch_database.url, table="t")
    assert (result.ok, result.rows, result.unreached) == (True, 3, ("high",))
    break_export(" < 5", " <= 5")
    assert rulegen.verify(MODEL, scratch_database.url, table="t").disagreements == 1


def test_a_table_that_already_has_a_prediction(scratch_database):
    scratch_database.run(*TABLE, "ALTER TABLE t ADD COLUMN prediction TEXT")
    result = rulegen.verify(MODEL, scratch_database.url, table="t")
    assert result.ok
    assert "`prediction_column`" in str(result)


def test_a_table_that_does_not_fit(scratch_database):
    scratch_database.run(TABLE[0], "CREATE TABLE renamed (xx INTEGER)")
    for table, message in {
        "absent": 'the table "absent"',
        "renamed": 'no column "x". Did you mean "xx"',
        "t": "no rows",
    }.items():
        with pytest.raises(EngineError, match=message):
            rulegen.verify(MODEL, scratch_database.url, table=table)


def test_a_connection_cannot_write(scratch_database):
    scratch_database.run(*TABLE)
    with connect(scratch_database.url) as database, pytest.raises(EngineError, match=r"(?i)read.?only"):
        database.run("DELETE FROM t")


def test_a_sqlite_file_with_a_write_ahead_log_gains_no_neighbours(tmp_path):
    url = f"sqlite:///{tmp_path}/sales.db"
    servers.run(url, "PRAGMA journal_mode = WAL", *TABLE)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert rulegen.verify(MODEL, url).ok
    assert rulegen.verify(MODEL, url, table="t").ok
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_an_absent_file_is_not_made(scheme, tmp_path):
    with pytest.raises(EngineError, match="no such file"):
        rulegen.verify(MODEL, f"{scheme}:///{tmp_path}/absent.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ann:hunter2@/crm?host={folder}", "cannot connect"),
        ("postgres://ann@/crm?host={folder}&password=hunter2", "cannot connect"),
        ("mariadb://ann:hunter2@/crm?unix_socket={folder}/socket", "cannot connect"),
        ("postgresql://ann:hunter2@/crm?host={folder}&sslmode=hunter2", "sslmode"),
        ("postgresql+pg8000://ann:hunter2@/crm?unix_sock={folder}/socket", 'needs the package "pg8000"'),
        ("postgresql://ann:my@hunter2@/crm?host={folder}", "%40"),
        ("postgresql://ann:hunter2/crm", "not a database URL"),
        ("host=nowhere password=hunter2", "not a database URL"),
        ("postgress://ann:hunter2@/crm", 'Did you mean "postgres"'),
        ("sqlite://hunter2.db", "three slashes"),
    ],
)
def test_no_error_shows_the_password(url, message, tmp_path):
    with pytest.raises(EngineError, match=message) as caught:
        rulegen.verify(MODEL, url.format(folder=tmp_path))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_real_login_shows_no_password(postgresql_url):
    servers.run(postgresql_url, "CREATE ROLE ann LOGIN PASSWORD 'hunter2'")
    url = make_url(postgresql_url).set(drivername="postgresql", username="ann")
    result = rulegen.verify(MODEL, url.set(password="hunter2").render_as_string(hide_password=False))
    assert result.ok
    assert "hunter2" not in repr(result)
    with pytest.raises(EngineError, match="authentication failed") as caught:
        rulegen.verify(MODEL, url.set(password="hunter3").render_as_string(hide_password=False))
    assert "hunter3" not in str(caught.value)


def test_a_lost_connection(postgresql_url):
    with pytest.raises(EngineError, match="connection"), connect(postgresql_url) as database:
        [(process,)] = database.rows("SELECT pg_backend_pid()")
        servers.run(postgresql_url, f"SELECT pg_terminate_backend({process}, 5000)")
        database.rows("SELECT 1")


def test_the_command(run, break_export):
    Path("a.rules").write_text(str(MODEL))
    assert run("verify", "a.rules", "--db", "sqlite://").exit_code == 0
    for wrong in ([], ["--to", "dmn"], ["--to", "python", "--table", "t"], ["--to", "java", "--db", "sqlite://"]):
        assert run("verify", "a.rules", *wrong).exit_code == 2
    break_export("x < 5", "x <= 5")
    result = run("verify", "a.rules", "--to", "python")
    assert result.exit_code == 1
    assert 'x = 5.0, c = "gold"' in result.stdout
    assert 'rulegen: "no" by default\n    export:  "yes" by low' in result.stdout


def test_a_table_says_whether_plain_sql_is_safe_on_it(tmp_path):
    model, url = lists.parse('input x: number rule R1: if x > 5 then "yes"'), f"duckdb:///{tmp_path}/t.duckdb"
    servers.run(url, "CREATE TABLE clean AS SELECT 6.0::DOUBLE AS x", "CREATE TABLE gappy AS SELECT 'NaN'::DOUBLE AS x")
    clean, gappy = (rulegen.verify(model, url, table=name) for name in ("clean", "gappy"))
    assert clean.ok and gappy.ok and (clean.plain_is_safe, gappy.plain_is_safe) == (True, False)
    assert "is not safe here: 1 row would get another answer" in str(gappy)


def test_a_warehouse_without_its_driver_is_named():
    with pytest.raises(rulegen.EngineError, match="dialect for SQLAlchemy"):
        rulegen.verify(lists.parse(""), "snowflake://")


@pytest.mark.parametrize(("target", "needs"), [("zen", "zen"), ("clips", "clips"), ("formula", "xlsxwriter")])
def test_the_command_runs_the_rule_engines(run, target, needs):
    pytest.importorskip(needs)
    if target == "formula":
        servers.program("soffice")
    lists.learned()[0][0].save("a.rules")
    result = run("verify", "a.rules", "--to", target)
    assert result.exit_code == 0 and "Every rule and the default were reached." in result.stdout
