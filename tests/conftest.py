"""Real engines for any test. Each starts once, on first use."""

import pytest
from click.testing import CliRunner
from hypothesis.internal.conjecture import providers
from support import scope
from support.engines import servers

from rulegen.cli import main

# Hypothesis would draw on the constants of whatever modules are loaded, and its seeded examples would change with them.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="also run the slow tests and those on other programs; skip none"
    )


def pytest_configure(config):
    scope.runs_all = config.getoption("all")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **how: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **how)


@pytest.fixture(scope="session")
def postgresql_url():
    with servers.postgresql() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with servers.mariadb() as url:
        yield url


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "mariadb"])
def scratch_database(request, tmp_path):
    """An empty database of each kind, with its `url`, its `dialect` and a way to `run` statements."""
    return servers.ScratchDatabase.make(request, request.param, tmp_path)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with servers.spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session")
def drools_port():
    with servers.drools() as port:
        yield port


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    """In the whole suite, a skip means that something went unproven."""
    if report.skipped and scope.runs_all and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skipped under --all: {report.longrepr[-1]}"
    return report
