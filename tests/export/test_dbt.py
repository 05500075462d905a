"""The dbt model and its schema file, built by dbt itself."""

import os
import subprocess
from pathlib import Path

import pytest
from support.engines import lists, servers

MODEL = lists.parse(r"""
    input `Monthly charges`: number missing (-1)
    input n: number
    input note: text any case
    input since: date
    input paid: boolean
    rule R1: if `Monthly charges` > 80.5 and n <= 3 and paid = false then "a: it's #1" because "50% of"
    rule R3: if n > 9 then "{{ 1 }}" because "50% {# of"
    rule R2: if note contains "{% x\u2028" or since < 2024-01-31 then "é" because "old"
""")
EXPORT = [
    "export",
    "a.rules",
    "--to",
    "sql",
    "--dialect",
    "duckdb",
    "--table",
    "customers",
    "--dbt",
    "-o",
    "models/scored.sql",
]


@pytest.fixture(autouse=True)
def project(run):
    Path("models").mkdir()
    MODEL.save("a.rules")


def test_dbt_builds_the_model_and_its_test_catches_a_moved_boundary(run):
    Path("dbt_project.yml").write_text("name: shop\nprofile: shop\nconfig-version: 2\n")
    Path("profiles.yml").write_text("shop: {target: t, outputs: {t: {type: duckdb, path: shop.duckdb}}}")
    Path("models/customers.sql").write_text(
        """SELECT 90 AS "Monthly charges", 1 AS n, 'a' AS note, DATE '2025-01-01' AS since, FALSE AS paid"""
    )
    assert run(*EXPORT, "--with", "reason").exit_code == run(*EXPORT, "--with", "reason", "--check").exit_code == 0

    def build():
        command = [servers.program("dbt"), "build", "--no-use-colors", "--no-version-check"]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"DO_NOT_TRACK": "1"})

    built = build()
    assert built.returncode == 0 and "PASS scored::scored_boundaries" in built.stdout, built.stdout
    model = Path("models/scored.sql")
    model.write_text(model.read_text().replace("> 80.5", ">= 80.5"))
    assert "FAIL 1 scored::scored_boundaries" in build().stdout


def test_a_schema_file_of_the_users_own_is_left_alone(run):
    Path("models/scored.schema.yml").write_text("mine")
    assert run(*EXPORT).exit_code == 2 and os.listdir("models") == ["scored.schema.yml"]  # noqa: PTH208
