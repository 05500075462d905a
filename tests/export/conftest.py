import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.engines import decisions, servers, sql
from support.engines.sql import SQL_ENGINES
from support.scope import only_in_the_whole_suite

from rulegen.export.sql.dialects import DIALECTS
from rulegen.verification.runtimes import RUNTIMES

# `.ci/heavy` installs these engines and sets this. They then run in place of the others.
HEAVY = ["mysql-8", "mysql-9", "trino"] if os.environ.get("HEAVY_ENGINES") else []


@dataclass(frozen=True)
class Engine:
    name: str
    run: object

    def export(self, model):
        is_sql = self.name in DIALECTS
        return model.export("sql", dialect=self.name, table="t") if is_sql else model.export(self.name)


@pytest.fixture(scope="module", params=HEAVY or [*SQL_ENGINES, *RUNTIMES, "dmn", "pmml"])
def engine(request, tmp_path_factory):
    with ExitStack() as stack:
        yield Engine(request.param.partition("-")[0], _start(request, stack, tmp_path_factory.mktemp(request.param)))


@pytest.fixture(scope="module", params=HEAVY or SQL_ENGINES)
def sql_engine(request, tmp_path_factory):
    with ExitStack() as stack:
        yield _start(request, stack, tmp_path_factory.mktemp(request.param))


def _start(request, stack, folder):
    match name := request.param:
        case "sqlite" | "duckdb":
            return sql.ByUrl(f"{name}://", stack)
        case "postgresql" | "mysql":
            return sql.ByUrl(request.getfixturevalue("mariadb_url" if name == "mysql" else "postgresql_url"), stack)
        case "mysql-8" | "mysql-9":
            server = Path(os.environ["HEAVY_ENGINES"], name, "bin/mysqld")
            return sql.ByUrl(stack.enter_context(servers.mysql(server)), stack)
        case "trino":
            home = Path(os.environ["HEAVY_ENGINES"], "trino/opt/trino-server")
            return sql.Trino(stack.enter_context(servers.trino(home)), stack)
        case "bigquery":
            only_in_the_whole_suite()
            pytest.importorskip("zetasql")
            return sql.ZetaSql()
        case "zen" | "clips":
            only_in_the_whole_suite()
            pytest.importorskip(name)
        case "formula":
            servers.program("soffice")
        case "jsonlogic":
            if subprocess.run(
                [servers.program("node"), "-e", "require('json-logic-js')"], capture_output=True
            ).returncode:
                pytest.skip("json-logic-js is not installed")
        case "spark":
            return sql.Spark(request.getfixturevalue("spark"), folder)
        case "clickhouse":
            return sql.ClickHouse(_worker("chdb", stack), folder)
        case "dmn":
            return partial(decisions.run_dmn, request.getfixturevalue("drools_port"))
        case "pmml":
            return partial(decisions.run_pmml, _worker("jpmml_evaluator", stack))
        case "javascript" | "java":
            servers.program("javac" if name == "java" else "node")
    return RUNTIMES[name]


def _worker(package, stack):
    only_in_the_whole_suite()
    if find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    return stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
