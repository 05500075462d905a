"""Whatever goes wrong with a source is one clear message, and no source is ever changed."""

import secrets
import signal
import subprocess
import sys
import threading

import pytest
from pyarrow import parquet
from support.engines import servers
from support.scope import only_in_the_whole_suite
from support.typed_rows import RULES, typed_loans

import rulegen
from rulegen.backends.stored import kind_of_sql_type, open_table
from rulegen.model import Kind

LOANS = typed_loans(200)
PASSWORD = "s3cret-w0rd"


@pytest.fixture(params=[("learn", "--target", "outcome"), ("evaluate", "loans.rules")], ids=lambda command: command[0])
def refusal(request, run, tmp_path):
    """Run each of the two commands, and return the message with which it must fail."""
    (tmp_path / "loans.rules").write_text(RULES, "utf-8")

    def refusal(*arguments):
        result = run(*request.param, *arguments)
        assert (result.exit_code, result.stdout) == (2, "") and PASSWORD not in result.stderr
        return result.stderr

    return refusal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either DATA"),
        (("loans.csv", "--db", "sqlite://", "--table", "t"), "either DATA"),
        (("--db", "sqlite://"), "go together"),
        (("loans.csv", "--table", "t"), "go together"),
        ((f"postgresql://me:{PASSWORD}@host/db",), "give --db URL"),
        (("--db", f"me:{PASSWORD}", "--table", "t"), "not a database URL"),
        (("--db", "sqlite:///absent.db", "--table", "t"), "no such file"),
        (("--db", "duckdb://", "--table", "t"), 'cannot read the table "t"'),
        (("--db", "sqlite://", "--table", "t", "--missing", "NA"), "--missing is for a file"),
        ((".",), "has no Parquet files"),
    ],
)
def test_bad_sources(refusal, arguments, message, tmp_path):
    assert message in refusal(*arguments)
    assert [file.name for file in tmp_path.iterdir()] == ["loans.rules"]


def test_a_wrong_password(refusal, postgresql_url):
    url = postgresql_url.replace("postgres@", f"nobody:{PASSWORD}@")
    assert "password authentication failed" in refusal("--db", url, "--table", "t")


def test_a_damaged_file_in_a_folder_is_named(refusal, store):
    folder = store("parquet", LOANS).table
    (folder / "part-1.parquet").write_bytes((folder / "part-1.parquet").read_bytes()[:-20])
    assert "part-1.parquet" in refusal(folder)


def test_the_files_of_a_delta_table_are_not_taken_for_its_rows(refusal, store):
    folder = store("parquet", LOANS).table
    (folder / "_delta_log").mkdir()
    assert "Delta" in refusal(folder)


def test_only_an_engine_samples(run, tmp_path):
    LOANS.to_pandas().to_csv(tmp_path / "loans.csv")
    assert "--sample is for rows that stay" in run("learn", "loans.csv", "--target", "outcome", "--sample", 50).stderr
    with pytest.raises(rulegen.OptionError, match="`sample` is for rows that stay"):
        rulegen.learn(LOANS, "outcome", sample=50)


def test_the_output_never_replaces_the_source(store, run, tmp_path):
    place, folder = store("sqlite", LOANS), store("parquet", LOANS).table
    for arguments, output in ((place.arguments, "scratch.sqlite"), ([folder], folder / "part-0.parquet")):
        assert "would be overwritten" in run("learn", *arguments, "--target", "outcome", "-o", output).stderr
    assert parquet.read_metadata(folder / "part-0.parquet").num_rows == 100


@pytest.mark.parametrize("where", ["sqlite", "duckdb"])
def test_a_database_file_is_left_as_it_was(where, store, tmp_path):
    place = store(where, LOANS)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    rulegen.learn(place.table, "outcome", **place.keywords, sample=100)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_right_to_select_is_enough_and_a_view_cannot_write(store, postgresql_url):
    url, user = store("postgresql", LOANS).keywords["db"], f"reader_{secrets.token_hex(4)}"
    servers.run(
        url,
        f"CREATE USER {user} PASSWORD '{PASSWORD}'",
        'CREATE SCHEMA "Risk"',
        'CREATE VIEW "Risk".recent AS SELECT * FROM "Loan rows"',
        f'GRANT USAGE ON SCHEMA "Risk" TO {user}',
        f'GRANT SELECT ON "Risk".recent TO {user}',
        "CREATE SEQUENCE visits",
        "CREATE VIEW counting AS SELECT nextval('visits') % 2 AS visit, * FROM \"Loan rows\"",
    )
    as_reader = url.replace("postgres@", f"{user}:{PASSWORD}@")
    assert rulegen.learn("Risk.recent", "outcome", db=as_reader, sample=150).rules
    with pytest.raises(rulegen.EngineError, match="read-only"):
        rulegen.learn("counting", "outcome", db=url)


def test_a_lost_connection(store):
    url = store("postgresql", LOANS).keywords["db"]
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with pytest.raises(rulegen.EngineError, match="connection"), open_table(url, "Loan rows") as table:
        servers.run(url, f"SELECT pg_terminate_backend(pid, 5000) FROM {others}")
        table.read(["age"])


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (Kind.NUMBER, "int(10) unsigned;double precision;decimal(10,2);ubigint;int8;tinyint(4);unsigned big int"),
        (Kind.DATE, "timestamp with time zone;timestamp_ns;datetime(6)"),
        (Kind.TEXT, "character varying;enum('a', 'b)');mediumtext;string collate utf8_lcase"),
        (Kind.BOOLEAN, "tinyint(1);boolean"),
        (None, "integer[];interval;array<int>;time;point;struct(a integer);timestamp with time zone[];"),
    ],
)
def test_the_names_of_types(kind, names):
    assert {kind_of_sql_type(name) for name in names.split(";")} == {kind}


@pytest.fixture
def hearing_ctrl_c():
    """A process that a script starts in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("hearing_ctrl_c")
@pytest.mark.parametrize("where", ["sqlite", "duckdb"])
def test_ctrl_c_stops_a_query(where, store):
    url = store(where, LOANS).keywords["db"]
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < 1e8) SELECT max(x) FROM n"
    with open_table(url, "Loan rows") as table, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        table.query(endless)


def test_parquet_is_read_under_a_limit_on_addresses(store, tmp_path):
    """Left alone, the libraries' allocators reserve more than this before the first row is read."""
    only_in_the_whole_suite()
    (tmp_path / "loans.rules").write_text(RULES, "utf-8")
    limited = ["bash", "-c", 'ulimit -v 1800000 && exec "$@"', "bash", sys.executable, "-m", "rulegen"]
    command = [*limited, "evaluate", tmp_path / "loans.rules", store("parquet", LOANS).table]
    expected = rulegen.evaluate(rulegen.loads(RULES), LOANS)
    assert subprocess.run(command, capture_output=True, encoding="utf-8").stdout == str(expected)
