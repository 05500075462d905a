import subprocess
import sys
from pathlib import Path

import pytest
from support.engines import lists
from support.scope import only_in_the_whole_suite

from rulegen.export.targets import TARGETS

MODEL = lists.parse('input größe: number\nrule R1: if größe > 1 then "yes"')


@pytest.fixture(autouse=True)
def rule_file(run):
    MODEL.save("a.rules")


@pytest.mark.parametrize("target", TARGETS)
def test_the_command_the_file_and_the_library_agree(run, target):
    options = lists.NEEDED.get(target, {})
    arguments = [
        "export",
        "a.rules",
        "--to",
        target,
        *(f"--{name.replace('_', '-')}={value}" for name, value in options.items()),
    ]
    exported = MODEL.export(target, **options)
    assert run(*arguments, "-o", "out").exit_code == 0
    assert run(*arguments).stdout_bytes == Path("out").read_bytes()
    assert Path("out").read_bytes() == (exported if target == "xlsx" else exported.encode())


def test_a_java_class_is_named_as_its_file(run):
    run("export", "a.rules", "--to", "java", "-o", "Risk.java")
    assert "public final class Risk {" in Path("Risk.java").read_text()


def test_a_renamed_dmn_input_is_reported(run):
    lists.with_names(["price ($)"]).save("a.rules")
    assert "Note: DMN does not allow" in run("export", "a.rules", "--to", "dmn").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either --to"),
        (["--to", "json", "--template", "t.j2"], "Give either --to"),
        (["--to", "sql"], "needs --dialect"),
        (["--to", "python", "--table", "t"], "--table does not go with --to python"),
        (["--template", "absent.j2"], "no such file"),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(run, arguments, message):
    Path("out").write_text("before")
    result = run("export", "a.rules", *arguments, "-o", "out")
    assert (result.exit_code, Path("out").read_text()) == (2, "before")
    assert message in result.stderr


def test_the_rule_file_is_never_overwritten(run):
    assert run("export", "a.rules", "--to", "json", "-o", "a.rules").exit_code == 2
    assert Path("a.rules").read_text(encoding="utf-8") == str(MODEL)


def test_exporting_loads_no_heavy_library():
    only_in_the_whole_suite()
    script = f"""
import sys, rulegen
for target in {list(TARGETS)}:
    rulegen.load("a.rules").export(target, **{lists.NEEDED}.get(target, {{}}))
print(*{{"numba", "numpy", "pandas", "pyarrow", "sqlalchemy"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
