"""What the exported programs do beyond the conformance suite: their inputs, their errors and their tidiness."""

import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support.engines import lists, servers
from support.engines.lists import parse
from support.scope import only_in_the_whole_suite

from rulegen import EngineError, ExportError, OptionError
from rulegen.verification.runtimes import RUNTIMES

MODEL = parse("""
    input x: number
    input c: text
    input d: date
    input b: boolean
    rule number: if x <= 0.3 then "yes"
    rule text: if c != "7" then "yes"
    rule day: if d <= 2024-01-31 then "yes"
    rule flag: if b != false then "yes"
""")
BLANK = dict.fromkeys("xcdb")


@pytest.fixture(scope="module")
def module():
    namespace = {}
    exec(MODEL.export("python"), namespace)
    return namespace


@pytest.mark.parametrize("gap", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")])
def test_python_knows_every_missing_value(module, gap):
    assert module["explain"](dict.fromkeys("xcdb", gap)) == ("no", "default")


@pytest.mark.parametrize(
    ("values", "rule_id"),
    [
        ({"x": Decimal("0.3")}, "number"),
        ({"x": np.float32(0.3)}, "default"),
        ({"x": "0.25"}, "number"),
        ({"x": " ", "d": "", "b": ""}, "default"),
        ({"c": 7}, "default"),
        ({"c": np.int64(7)}, "default"),
        ({"c": "nan"}, "text"),
        ({"d": pd.Timestamp("2024-01-31 23:00", tz="America/New_York")}, "day"),
        ({"d": np.datetime64("2024-02-01")}, "default"),
        ({"d": "2024-01-31"}, "day"),
        ({"b": np.True_}, "flag"),
        ({"b": "False"}, "default"),
    ],
)
def test_python_reads_values_as_predict_does(module, values, rule_id):
    row = BLANK | values
    assert module["explain"](row)[1] == rule_id == MODEL.explain(pd.DataFrame([row]))["rule_id"][0]
    assert module["predict"](row) == ("no" if rule_id == "default" else "yes")


def test_python_refuses_a_row_that_lacks_a_column(module):
    with pytest.raises(KeyError, match="x"):
        module["predict"]({"X": 1, "c": "a", "d": None, "b": None})


@pytest.mark.parametrize("language", ["python", "javascript", "java"])
@pytest.mark.parametrize("row", [("abc", None, None, None), (None, None, "31/01/2024", None), (None, None, None, "?")])
def test_a_value_of_the_wrong_kind_is_an_error(language, row):
    if language != "python":
        servers.program("javac" if language == "java" else "node")
    with pytest.raises(EngineError, match=r"must be|cannot be"):
        RUNTIMES[language]([(MODEL, [row])])


def test_python_is_clean_under_ruff_and_mypy(tmp_path):
    only_in_the_whole_suite()
    groups = {
        "plain": [MODEL, parse(""), *(model for model, _ in lists.learned())],
        "awkward": [lists.with_values(lists.TEXTS), lists.with_names(lists.NAMES)],
        "drawn": [model for model, _ in lists.random_lists()],
    }
    for group, models in groups.items():
        for at, model in enumerate(models):
            (tmp_path / group).mkdir(exist_ok=True)
            (tmp_path / group / f"rules{at}.py").write_bytes(model.export("python").encode())
    # A random rule may contradict itself, which mypy rightly notices.
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-drawn.*]\ndisable_error_code = comparison-overlap, operator\n")
    for command in (
        [
            "ruff",
            "check",
            "--isolated",
            "--extend-select",
            "B,I,UP",
            "--per-file-ignores",
            "drawn/*:PIE,drawn/*:SIM,drawn/*:PLR",
            ".",
        ],
        ["ruff", "format", "--isolated", "--diff", "plain"],
        ["mypy", "--strict", "--explicit-package-bases", "."],
    ):
        done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_javascript_takes_dates_and_refuses_absent_columns():
    script = f"""{MODEL.export("javascript")}
        const blank = {{ x: undefined, c: null, d: new Date(NaN), b: NaN }};
        const answers = [explain(blank), predict({{ ...blank, d: new Date("2024-01-31T23:59:59Z") }})];
        try {{ explain({{ X: 1 }}); }} catch (error) {{ answers.push(error.message); }}
        console.log(JSON.stringify(answers));
    """
    printed = subprocess.check_output([servers.program("node"), "--input-type=module"], input=script.encode())
    assert json.loads(printed) == [["no", "default"], "yes", 'The row has no column "x"']


def test_javascript_cannot_end_a_script_element():
    code = lists.with_values(lists.TEXTS).export("javascript").lower()
    assert "</script" not in code
    assert "<!--" not in code


def test_java_is_ascii_and_compiles_as_java_8_without_warnings(tmp_path):
    models = {"Plain": MODEL, "Awkward": lists.with_values(lists.TEXTS), "Empty": parse("")}
    for name, model in models.items():
        (tmp_path / f"{name}.java").write_bytes(model.export("java", class_name=f"com.acme.{name}").encode("ascii"))
    command = [servers.program("javac"), "--release", "8", "-Xlint:all,-options", "-Werror", "-d", "out"]
    subprocess.run([*command, *(f"{name}.java" for name in models)], cwd=tmp_path, check=True)
    assert (tmp_path / "out/com/acme/Plain.class").exists()


@pytest.mark.parametrize("name", ["churn-rules", "class", "a..B", "String", "Decision"])
def test_java_refuses_a_bad_class_name(name):
    with pytest.raises(OptionError, match="`class_name`"):
        MODEL.export("java", class_name=name)


def test_java_refuses_a_rule_that_no_method_can_hold():
    members = ", ".join(map(str, range(4000)))
    with pytest.raises(ExportError, match="Rule R1: a Java method"):
        parse(f'input x: number\nrule R1: if x in ({members}) then "yes"').export("java")


def test_only_python_takes_a_whole_number_that_no_double_holds():
    model = parse('input x: number\nrule R1: if x = 9007199254740993 then "yes"')
    assert RUNTIMES["python"]([(model, [(2**53,), (2**53 + 1,)])]) == [[("no", "default"), ("yes", "R1")]]
    for target in ("javascript", "java", "pmml"):
        with pytest.raises(ExportError, match="cannot hold 9007199254740993"):
            model.export(target)
