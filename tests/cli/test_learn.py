"""rulegen learn and rulegen sweep, as a user runs them."""

import json
import re
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from support.made_up import loans, noisy
from support.scope import only_in_the_whole_suite

import rulegen
from rulegen.cli import main
from rulegen.options import Options

LEARN = ("learn", "data.csv", "--target", "y")
SWEEP = ("sweep", "data.csv", "--target", "y", "--cv", "2")
POLICY = 'format 1\ntarget y\ninput b: number\n# Ours.\nrule mine: if b = 0 then "k"\ndefault "k"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noisy().to_csv("data.csv", index=False)
    noisy(1, 150).to_csv("other.csv", index=False)
    Path("policy.rules").write_text(POLICY)


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def as_flag(keyword):
    return f"--{(keyword[1] or keyword[3]).replace('_', '-')} {keyword[2] or True}".removesuffix(" True")


def figure(line, text):
    return re.search(rf"^{line} +([\d.]+%?)", text, re.MULTILINE)[1]


@pytest.mark.parametrize("name", ["learn", "sweep"])
def test_every_keyword_is_an_option(name):
    assert {field.name for field in fields(Options)} <= {parameter.name for parameter in main.commands[name].params}


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ("", {}),
        ("--max-rules 0", {"max_rules": 0}),
        ("--simplicity 0 --seed 3 --ignore a", {"simplicity": 0, "seed": 3, "ignore": "a"}),
        ("--cost k:l=3 --cost l:k=0.5", {"cost": {("k", "l"): 3, ("l", "k"): 0.5}}),
        ("--keep policy.rules --weight b --focus l", {"keep": "policy.rules", "weight": "b", "focus": "l"}),
        ("--estimate validation --validation 0.4", {"estimate": "validation", "validation": 0.4}),
        (
            "--method classic --prune reduced-error --validation other.csv",
            {"method": "classic", "prune": "reduced-error", "validation": noisy(1, 150)},
        ),
    ],
)
def test_the_command_gives_what_the_library_gives(arguments, keywords):
    result = run(*LEARN, *arguments.split())
    summary = rulegen.summary(rulegen.read_table("data.csv"), "y", **keywords)
    assert result.stdout == str(summary.model)
    assert result.stderr == re.sub(r"(\w+)='?(\w+)'?|`(\w+)`", as_flag, f"{summary}\n")


def test_a_file_gets_what_standard_output_would():
    assert run(*LEARN, "-o", "out.rules").stdout == ""
    piped = run("learn", "-", "--target", "y", stdin=Path("data.csv").read_bytes())
    assert Path("out.rules").read_bytes() == piped.stdout_bytes


def test_the_summary_names_each_figure_for_what_it_is():
    result = run(*LEARN, "--cv", "3", "--test", "other.csv")
    model, table, other = rulegen.loads(result.stdout), noisy(), noisy(1, 150)
    assert f"Learned {len(model.rules)} rules with {model.condition_count} conditions from 400 rows" in result.stderr
    assert figure('baseline: always "."', result.stderr) == f"{table.y.value_counts().max() / 400:.1%}"
    assert figure("training rows", result.stderr) == f"{(model.predict(table) == table.y).mean():.1%}"
    assert figure("150 test rows", result.stderr) == f"{(model.predict(other) == other.y).mean():.1%}"
    expected = rulegen.cross_validate(table, "y", cv=3).score.accuracy
    assert figure("3-fold cross-validation", result.stderr) == f"{expected:.1%}"


@pytest.mark.parametrize(
    ("option", "headings"),
    [("--balance", "balanced accuracy"), ("--cost=k:l=3", "cost a row"), ("--focus=l", "precision +recall +AUC +KS")],
)
def test_the_summary_reports_what_the_goal_measures(option, headings):
    assert re.search(f"{headings} +accuracy\n", run(*LEARN, "--cv", "2", option).stderr)


def test_other_tables_are_read_with_the_types_of_the_first():
    pd.DataFrame({"code": ["1", "2", "x"] * 20, "y": ["a", "b", "c"] * 20}).to_csv("data.csv", index=False)
    pd.DataFrame({"Y": ["a", "b"] * 10, "Code": [1, 2] * 10}).to_csv("other.csv", index=False)
    result = run(*LEARN, "--method=classic", "--estimate=validation", "--validation=other.csv", "--test=other.csv")
    assert figure("20 test rows", result.stderr) == "100.0%"
    assert [rule.statistics.correct for rule in rulegen.loads(result.stdout).rules[:2]] == [10, 10]


def test_the_trace_goes_to_standard_error():
    traced, plain = run(*LEARN, "--trace"), run(*LEARN)
    assert traced.stdout == plain.stdout
    assert "R1" in traced.stderr.removesuffix(plain.stderr)


@pytest.mark.parametrize("rows", ["1,a\n", "1,a\n2,a\n3,a\n", "1,a\n1,b\n1,a\n", "1,a\n2,\n"])
@pytest.mark.parametrize("method", ["compact", "classic"])
def test_nothing_to_learn_gives_only_a_default(rows, method):
    Path("data.csv").write_text(f"x,y\n{rows}")
    model = rulegen.loads(run(*LEARN, "--method", method).stdout)
    assert (model.rules, model.default) == ((), "a")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dta.csv --target y", 'Did you mean "data.csv"'),
        ("data.csv --target yy", 'Did you mean "y"'),
        ("data.csv", "--target"),
        ("data.csv --target a", "is a quantity"),
        ("empty.csv --target y", "no rows"),
        ("data.csv --target y --test othr.csv", 'Did you mean "other.csv"'),
        ("data.csv --target y --test loans.csv", "loans.csv: there is no column"),
        ("data.csv --target y --keep data.csv", "data.csv:1:"),
        ("data.csv --target y --prune reduced-error --validation loans.csv", "loans.csv: there is no column"),
        ("data.csv --target y --prune reduced-error --validation 30", "between 0 and 1"),
        ("data.csv --target y --weight a", "0 or more"),
        ("data.csv --target y --cv 401", "the table has 400"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_output(arguments, message):
    Path("out.rules").write_text("as it was")
    Path("empty.csv").write_text("x,y\n")
    loans().to_csv("loans.csv", index=False)
    result = run("learn", *arguments.split(), "-o", "out.rules", status=2)
    assert message in result.stderr
    assert result.stderr.startswith("Error: ")
    assert Path("out.rules").read_text() == "as it was"


@pytest.mark.parametrize(
    "arguments",
    [
        "-o ./data.csv",
        "-o other.csv --test other.csv",
        "-o other.csv --prune reduced-error --validation other.csv",
        "-o policy.rules --keep policy.rules",
    ],
)
def test_an_input_is_never_overwritten(arguments):
    assert "this is an input" in run(*LEARN, *arguments.split(), status=2).stderr


def test_the_output_is_checked_before_the_table_is_read():
    assert "there is no folder" in run("learn", "data.csv", "--target", "absent", "-o", "no/out.rules", status=2).stderr


def test_a_sweep_as_text_and_as_json():
    steps = json.loads(run(*SWEEP, "--budgets", "3,1", "--json").stdout)["steps"]
    assert [step["options"] for step in steps] == [{"max_rules": 1}, {"max_rules": 3}]
    last = run(*SWEEP, "--budgets", "1,3").stdout.splitlines()[3].split()
    assert (last[1], last[4]) == ("3", f"{steps[1]['accuracy']:.1%}")
    assert last[4] == figure("2-fold cross-validation", run(*LEARN, "--cv", "2", "--max-rules", "3").stderr)


@pytest.mark.parametrize(("name", "opening"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_a_sweep_draws_the_same_plot_each_time(name, opening):
    only_in_the_whole_suite()
    noisy().replace({"y": {"k": r"$\k$", "l": r"$\l$"}}).to_csv("data.csv", index=False)
    run(*SWEEP, "--budgets", "1", "--plot", name)
    run(*SWEEP, "--budgets", "1", "-o", f"again{name}")
    assert Path(name).read_bytes().startswith(opening)
    assert Path(name).read_bytes() == Path(f"again{name}").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.txt", "must end in .png"),
        ("--budgets 1,x", "whole numbers"),
        ("--budgets 1 --max-rules 3", "one or the other"),
    ],
)
def test_a_sweep_refuses_bad_settings(arguments, message):
    assert message in run(*SWEEP, *arguments.split(), status=2).stderr
