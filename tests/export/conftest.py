import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import pytest
from support.engines import decisions, servers, sql
from support.engines.sql import SQL_ENGINES

from rulegen.verification.runtimes import RUNTIMES


@dataclass(frozen=True)
class Engine:
    name: str
    run: object

    def export(self, model):
        is_sql = self.name in SQL_ENGINES
        return model.export("sql", dialect=self.name, table="t") if is_sql else model.export(self.name)


@pytest.fixture(scope="module", params=[*SQL_ENGINES, "python", "javascript", "java", "dmn", "pmml"])
def engine(request, tmp_path_factory):
    with ExitStack() as stack:
        yield Engine(request.param, _start(request, stack, tmp_path_factory.mktemp(request.param)))


@pytest.fixture(scope="module", params=SQL_ENGINES)
def sql_engine(request, tmp_path_factory):
    with ExitStack() as stack:
        yield _start(request, stack, tmp_path_factory.mktemp(request.param))


def _start(request, stack, folder):
    match name := request.param:
        case "sqlite" | "duckdb":
            return sql.ByUrl(f"{name}://", stack)
        case "postgresql" | "mysql":
            return sql.ByUrl(request.getfixturevalue("mariadb_url" if name == "mysql" else "postgresql_url"), stack)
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
    if find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    return stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
