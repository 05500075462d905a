"""The public API: typed, documented, at home with paths, and a good guest in its host's process."""

import inspect
import re
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from support.made_up import noisy
from support.scope import only_in_the_whole_suite

import rulegen
from rulegen.cli import main
from rulegen.errors import Mention

ROOT = Path(__file__).parents[2]
PUBLIC = {name: getattr(rulegen, name) for name in dir(rulegen)}
FUNCTIONS = {name: member for name, member in PUBLIC.items() if inspect.isfunction(member)}
FUNCTIONS |= {name: getattr(rulegen.RuleList, name) for name in ("predict", "explain", "export", "save")}
MORTGAGES = ROOT / "examples" / "mortgages.csv"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_call_names_and_types_all_that_it_takes_and_returns(name):
    signature = inspect.signature(FUNCTIONS[name])
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    assert not [each for each in parameters if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    assert not [each for each in parameters if each.annotation is each.empty]
    assert signature.return_annotation not in (signature.empty, "Any")


def test_no_signature_names_a_type_that_was_never_imported():
    classes = [each for each in PUBLIC.values() if is_dataclass(each)]
    methods = [method for each in classes for _, method in inspect.getmembers(each, inspect.isfunction)]
    assert rulegen.Sweep.plot in methods
    for each in (*classes, *methods):
        inspect.signature(each)


def test_everything_public_has_a_docstring_and_is_in_the_reference():
    reference = (ROOT / "docs/reference/api.md").read_text("utf-8")
    members = {
        f"{name}.{member}": value
        for name, public in PUBLIC.items()
        if inspect.isclass(public)
        for member, value in vars(public).items()
        if member[0] != "_" and (inspect.isroutine(value) or isinstance(value, property))
        if not member.startswith("set_")  # scikit-learn adds these.
    }
    made_up = [name for name, each in PUBLIC.items() if is_dataclass(each) and each.__doc__.startswith(f"{name}(")]
    assert [name for name, each in (PUBLIC | members).items() if not each.__doc__] + made_up == []
    keywords = {name for function in FUNCTIONS.values() for name in inspect.signature(function).parameters}
    assert [name for name in (*PUBLIC, *keywords - {"self"}) if not re.search(rf"[`(. ]{name}\b", reference)] == []


def test_a_type_checker_knows_the_keywords_and_the_results(tmp_path):
    only_in_the_whole_suite()
    lines = [
        "import rulegen",
        'model = rulegen.learn("t.csv", target="y", max_rules=3, encoding="cp1252")',
        'rulegen.learn("t.csv", "y", max_rule=3)',
        'rulegen.summary("t.csv", "y", cv="five")',
        'rulegen.evaluate(model, "t.csv", weight="w").acuracy',
        'model.export("xlsx").encode()',
        'model.export("sql", dialect="duckdb").encode()',
        'rulegen.summary("t.csv", "y").model.save("a.rules")',
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--cache-dir", tmp_path, tmp_path / "use.py"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.findall(r"use\.py:(\d+): error", printed) == ["3", "4", "5", "6"], printed


def test_every_call_that_takes_a_table_takes_its_path(tmp_path):
    table, path = rulegen.read_table(MORTGAGES), tmp_path / "bars.txt"
    table.to_csv(path, sep="|", index=False)
    for name, options in {"learn": {}, "trace": {}, "tree": {}, "gains": {}, "cross_validate": {"cv": 2}}.items():
        assert str(FUNCTIONS[name](path, "denied", **options)) == str(FUNCTIONS[name](table, "denied", **options))
    assert str(rulegen.sweep(path, "denied", budgets=[1], cv=2)) == str(
        rulegen.sweep(table, "denied", budgets=[1], cv=2)
    )
    summary = rulegen.summary(path, "denied", test=path)
    model = summary.model
    assert summary.test.accuracy == summary.training.accuracy == rulegen.evaluate(model, path).accuracy
    assert model.explain(path).equals(model.explain(table)) and model.predict(path).equals(model.predict(table))
    assert rulegen.check(model, path) == rulegen.check(model, table)
    assert rulegen.diff(model, rulegen.learn(table, "denied", max_rules=1), path).changed_rows > 0
    assert rulegen.report(model, path) == rulegen.report(model, table, data_name=path.name)


def test_a_folder_of_parquet_files_is_a_table_too(tmp_path):
    table = noisy(rows=300)
    table.to_parquet(tmp_path / "part-0.parquet")
    assert str(rulegen.tree(tmp_path, "y")) == str(rulegen.tree(table, "y"))


def test_a_message_names_the_keyword_in_python_and_the_flag_in_the_shell():
    with pytest.raises(rulegen.OptionError, match=r"^min_support=9999 is more than"):
        rulegen.learn(MORTGAGES, "denied", min_support=9999)
    result = CliRunner().invoke(main, ["learn", str(MORTGAGES), "--target", "denied", "--min-support", "9999"])
    assert result.stderr.startswith("Error: --min-support 9999 is more than")
    with pytest.raises(rulegen.OptionError, match=r'learn has no option "max_rule"\. Did you mean "max_rules"'):
        rulegen.learn(MORTGAGES, "denied", max_rule=1)


def test_messages_name_only_options_that_exist():
    sources = {path: path.read_text("utf-8") for path in (ROOT / "rulegen").rglob("*.py")}
    mentioned = {name for text in sources.values() for name in re.findall(r"\boption\.([a-z_]+)", text)}
    keywords = {name for function in FUNCTIONS.values() for name in inspect.signature(function).parameters}
    flags = {flag for command in main.commands.values() for each in command.params for flag in each.opts}
    assert len(mentioned) > 30 and mentioned <= keywords
    assert {Mention(name).flag for name in mentioned - {"answers", "feature_names"}} <= flags


def test_the_library_leaves_its_host_as_it_found_it():
    only_in_the_whole_suite()
    code = f"""
import resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 40, 1 << 40))
import csv, gc, logging, os, signal, sys, warnings, numba, pandas, pyarrow.compute
def state():
    return (dict(os.environ), csv.field_size_limit(), gc.get_threshold(), sys.getrecursionlimit(), pyarrow.cpu_count(),
            signal.getsignal(signal.SIGINT), logging.root.handlers[:], logging.getLogger("rulegen").handlers[:])
before = state()
import rulegen
model = rulegen.learn({str(MORTGAGES)!r}, "denied")
rulegen.report(model, {str(MORTGAGES)!r})
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("count", [1, 3])
def test_threads_governs_reading_and_learning(count, tmp_path):
    only_in_the_whole_suite()
    pd.concat([noisy(rows=1000)] * 60).to_csv(tmp_path / "large.csv", index=False)
    code = f"""
import threading, rulegen
rulegen.learn("large.csv", "y", threads={count})
print(threading.active_count() - 1)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) in {1: [0], 3: [2, 3]}[count]


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
def test_a_forked_process_gets_threads_of_its_own():
    only_in_the_whole_suite()
    code = """
import multiprocessing
from rulegen.parallel import in_order, threads
def work(_):
    with threads(2):
        return list(in_order(abs, range(-50, 0), 4))
expected = work(None)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(work, [None]).get(60) == expected
"""
    subprocess.run([sys.executable, "-c", code], check=True)
