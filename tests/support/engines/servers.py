"""Throwaway servers, which listen on a Unix socket or on loopback and stop when their block ends."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.scope import only_in_the_whole_suite

_START_SECONDS = 60
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def program(name, *folders):
    """Return the path of a program, or skip the test."""
    only_in_the_whole_suite()
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


@contextmanager
def postgresql():
    """Yield the URL of a new server. Every user but `postgres` needs a password."""
    programs = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    user = "postgres" if _IS_ROOT else None
    # Not pytest's folder: the path of a socket has a short limit.
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:
        if user:
            shutil.chown(folder, user)
        options = ["-U", "postgres", "-E", "UTF8", "--locale=C", "-A", "trust", "--no-sync"]
        subprocess.run([programs / "initdb", "-D", "data", *options], cwd=folder, user=user, check=True)
        Path(folder, "data/pg_hba.conf").write_text("local all postgres trust\nlocal all all scram-sha-256\n")
        command = [programs / "postgres", "-D", "data", "-k", folder, "-c", "listen_addresses=", "-c", "fsync=off"]
        url = f"postgresql+psycopg://postgres@/postgres?host={folder}"
        with _serving(command, lambda: run(url, "SELECT 1"), stop=signal.SIGINT, cwd=folder, user=user):
            yield url


@contextmanager
def mariadb():
    """Yield the URL of a new server, with the lenient collation that is its usual default."""
    server = program("mariadbd", "/usr/sbin")
    with tempfile.TemporaryDirectory(prefix="maria-") as folder:
        command = [server, "--no-defaults", f"--datadir={folder}", f"--socket={folder}/socket", "--skip-networking"]
        command += ["--skip-grant-tables", "--character-set-server=utf8mb4", *["--user=root"] * _IS_ROOT]
        yield from _mysql_on_socket(command, folder)


@contextmanager
def mysql(server):
    """Yield the URL of a new server of Oracle's MySQL."""
    with tempfile.TemporaryDirectory(prefix="mysql-") as folder:
        command = [server, "--no-defaults", f"--datadir={folder}/data", *["--user=root"] * _IS_ROOT]
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        command += [f"--socket={folder}/socket", "--skip-networking", "--mysqlx=OFF"]
        yield from _mysql_on_socket(command, folder)


def _mysql_on_socket(command, folder):
    url = f"mysql+pymysql://root@/{{}}?unix_socket={folder}/socket"
    with _serving(command, lambda: run(url.format(""), "CREATE DATABASE rulegen")):
        yield url.format("rulegen")


@contextmanager
def trino(home):
    """Yield the URL of a server that keeps its tables in memory."""
    with tempfile.TemporaryDirectory(prefix="trino-") as folder:
        port = _free_port()
        for part in ("etc/catalog", "plugin"):
            Path(folder, part).mkdir(parents=True)
        Path(folder, "plugin/memory").symlink_to(Path(home, "plugin/memory"))
        Path(folder, "etc/catalog/memory.properties").write_text("connector.name=memory\n")
        settings = ["node.environment=test", "node.internal-address=127.0.0.1", "node.bind-ip=127.0.0.1"]
        settings += [f"http-server.http.port={port}", f"discovery.uri=http://127.0.0.1:{port}"]
        Path(folder, "config.properties").write_text("\n".join(settings))
        options = ["-Xmx3G", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Dconfig=config.properties"]
        command = [program("java"), *options, "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        url = f"trino://test@127.0.0.1:{port}/memory/default"
        with _serving(
            command,
            lambda: run(url, "CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS x", "SELECT count(*) FROM ready"),
            signal.SIGKILL,
            cwd=folder,
        ):
            yield url


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def drools():
    """Yield the port of KIE's DMN server."""
    server = program("jitexecutor")
    port = _free_port()
    command = [server, "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    with _serving(command, lambda: socket.create_connection(("127.0.0.1", port)).close()):
        yield port


@contextmanager
def spark(folder):
    only_in_the_whole_suite()
    sql = pytest.importorskip("pyspark.sql")
    program("java")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder),
    }
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    try:
        yield session
    finally:
        session.stop()


@dataclass(frozen=True)
class ScratchDatabase:
    url: str
    dialect: str

    @classmethod
    def make(cls, request, kind, folder):
        if kind in ("sqlite", "duckdb"):
            database = cls(f"{kind}:///{folder}/scratch.{kind}", kind)
            database.run("CREATE TABLE unused (x INTEGER)", "DROP TABLE unused")
            return database
        server, name = request.getfixturevalue(f"{kind}_url"), f"scratch_{secrets.token_hex(4)}"
        run(server, f"CREATE DATABASE {name}")
        url = server.replace("/postgres?", f"/{name}?").replace("/rulegen?", f"/{name}?")
        return cls(url, "mysql" if kind == "mariadb" else kind)

    def run(self, *statements):
        return run(self.url, *statements)


def run(url, *statements):
    """Run and commit statements without rulegen, and return the rows of the last."""
    if url.startswith("duckdb"):
        import duckdb

        with duckdb.connect(url.removeprefix("duckdb:///")) as connection:
            return [connection.execute(statement).fetchall() for statement in statements][-1]
    import sqlalchemy

    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool)
    with engine.connect().execution_options(no_parameters=True) as connection:
        result = [connection.exec_driver_sql(statement) for statement in statements][-1]
        return list(map(tuple, result)) if result.returns_rows else []


@contextmanager
def _serving(command, knock, stop=signal.SIGTERM, **options):
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)
        try:
            if not _answers(server, knock):
                log.seek(0)
                pytest.fail(f"{command[0]} did not start:\n{log.read().decode(errors='replace')}")
            yield
        finally:
            server.send_signal(stop)
            server.wait()


def _answers(server, knock):
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(Exception):
            knock()
            return True
        time.sleep(0.05)
    return False
