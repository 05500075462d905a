"""Workbooks that people have edited, DMN from other tools, and JSON."""

import io
import json
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support.engines import servers

import rulegen
from rulegen import RuleFileError

MODEL = rulegen.loads("""format 2 target churn outcomes ("yes", "no")
input tenure: number input contract: text ("monthly", "yearly", "007") input joined: date input paperless: boolean
rule R1: if tenure <= 5 and contract in ("monthly", "007") then "yes"
rule R4: if joined < 2024-01-31 and paperless = true or tenure > 0.30000000000000004 then "yes"
default "no"
""")


def edited(folder, **cells):
    workbook = openpyxl.load_workbook(io.BytesIO(MODEL.export("xlsx")))
    for cell, value in cells.items():
        workbook["Rules"][cell] = value
    workbook.save(folder / "edited.xlsx")
    return folder / "edited.xlsx"


def test_a_workbook_saved_by_libreoffice_comes_back_with_its_edit(tmp_path):
    # The formula has no result until LibreOffice has loaded the file and saved it.
    path = edited(tmp_path, E2="=2*4")
    with pytest.raises(rulegen.TableError, match="E2"):
        rulegen.import_rules(path)
    for kind in ("xlsx", "ods"):
        profile = f"-env:UserInstallation=file://{tmp_path}/profile"
        command = [
            servers.program("soffice"),
            profile,
            "--headless",
            "--convert-to",
            kind,
            "--outdir",
            tmp_path / "saved",
            path,
        ]
        subprocess.run(command, check=True, capture_output=True)
        back = rulegen.import_rules(tmp_path / "saved" / f"edited.{kind}")
        assert back == rulegen.loads(str(MODEL).replace("<= 5", "<= 8"))


def test_a_rule_can_be_typed_in(tmp_path):
    typed = {
        "A7": None,
        "B7": "If ",
        "C7": "Tenure",
        "D7": ">=",
        "E7": " 60",
        "F7": "no",
        "H7": "Loyal.",
        "A9": "Default",
        "F9": "no",
    }
    rule = rulegen.import_rules(edited(tmp_path, **typed)).rules[-1]
    assert (rule.id, str(rule.conditions[0]), rule.comments.lines) == ("R5", "tenure >= 60", ("Loyal.",))


@pytest.mark.parametrize(
    ("cell", "value", "cause"),
    [
        ("E2", "5o", "5o is not a number"),
        ("E2", "1,200", "not a number"),
        ("E2", None, "needs a value"),
        ("E2", "#REF!", "the error #REF!"),
        ("C2", "tenur", 'Did you mean "tenure"'),
        ("D2", "is at mots", 'Did you mean "is at most"'),
        ("D2", "contains", "only text"),
        ("F2", "yse", "yse"),
        ("B3", "und", '"and"'),
        ("F3", "no", 'where "if" starts'),
        ("E3", '"monthly, yearly', "quotes"),
        ("E4", "31/01/2024", "not a date"),
        ("A4", "R1", "already a rule"),
        ("C7", "tenure", "no condition"),
    ],
)
def test_a_mistyped_cell_is_named(tmp_path, cell, value, cause):
    with pytest.raises(RuleFileError) as caught:
        rulegen.import_rules(edited(tmp_path, **{cell: value}))
    assert f"Rules!{cell}" in str(caught.value) and cause in str(caught.value)


def test_a_value_that_the_input_does_not_list_is_pointed_out(run, tmp_path):
    assert 'Rules!E3: "montly" is not a known value' in run("import", edited(tmp_path, E3="montly")).stderr


def dmn(rows, policy="FIRST", outputs=("size",)):
    columns = {"age": "integer", "applicant.city": "string", "Start date": "date"}
    inputs = "".join(
        f'<d:input><d:inputExpression typeRef="{kind}"><d:text>{name}</d:text></d:inputExpression></d:input>'
        for name, kind in columns.items()
    )
    rules = "".join(
        "\n<d:rule><d:description>Row of the handbook</d:description>"
        + "".join(f"<d:inputEntry><d:text><![CDATA[{cell}]]></d:text></d:inputEntry>" for cell in row[:3])
        + "".join(f"<d:outputEntry><d:text>{cell}</d:text></d:outputEntry>" for cell in row[3:])
        + "</d:rule>"
        for row in rows
    )
    results = "".join(f'<d:output name="{each}"/>' for each in outputs)
    Path("t.dmn").write_text(
        '<d:definitions xmlns:d="http://www.omg.org/spec/DMN/20151101/dmn.xsd"><d:decision name="Sizing">'
        f'<d:decisionTable hitPolicy="{policy}">{inputs}{results}'
        f"{rules}</d:decisionTable></d:decision></d:definitions>"
    )
    return "t.dmn"


def test_feel_is_read_with_its_nulls(run):
    rows = [
        ("]10..20], 30", "-", "", '"a"'),
        ("not(< 0)", 'not("x","y")', '>= date("2024-01-01")', '"b"'),
        ("-", "-", "-", '"c"'),
    ]
    model = rulegen.import_rules(dmn(rows))
    day = pd.Timestamp("2024-01-01")
    cases = pd.DataFrame(
        {"age": [10, 20, 30, None, -1, 5], "applicant.city": ["x", None, None, None, "z", "z"], "Start date": day}
    )
    assert "".join(model.predict(cases)) == "caabcb" and model.rules[0].comments.lines == ("Row of the handbook",)


def test_a_unique_table_keeps_its_gaps_and_may_not_overlap(run):
    rows = [("< 18", "", "", '"child"'), (">= 18", "", "", '"adult"')]
    assert rulegen.import_rules(dmn(rows, "UNIQUE")).labels == ("child", "adult", "(no match)")
    assert rulegen.import_rules("t.dmn", default="unknown").default == "unknown"
    with pytest.raises(RuleFileError, match=r"t.dmn:4:1: This row overlaps row 2"):
        rulegen.import_rules(dmn([*rows, ("> 65", "", "", '"old"')], "UNIQUE"))


@pytest.mark.parametrize(
    ("row", "policy", "message"),
    [
        (("> limit", "", "", "1"), "FIRST", ":2:.*> limit is more than"),
        (("1", "", "", "age * 2"), "FIRST", r":2:.*age \* 2 is not"),
        (('"x"', "", "", '"a"'), "FIRST", ":2:.*declared as number"),
        (("1", "", "", "1"), "FIRST", "no answer"),
        (("1", "", "", "1"), "COLLECT", "hit policy is COLLECT"),
    ],
)
def test_other_dmn_is_refused_at_its_line(run, row, policy, message):
    with pytest.raises(RuleFileError, match=message):
        rulegen.import_rules(dmn([row], policy))


def test_one_of_several_outputs_is_chosen_by_name(run):
    path = dmn([("1", "", "", '"a"', "true"), ("", "", "", '"b"', "false")], outputs=("size", "ok"))
    assert '"ok", "size"' in run("import", path).stderr.replace(" and", ",")
    assert rulegen.import_rules(path, target="ok").labels == (True, False)


def test_a_fault_in_json_is_placed(run):
    document = json.loads(MODEL.export("json"))
    document["rules"][1]["conditions"][0]["any_of"][0][0]["value"] = "soon"
    for text, place in (
        (json.dumps(document), "rules[1]"),
        ('{"format": 2,\n oops}', "t.json:2:2"),
        ("{}", "'format'"),
    ):
        Path("t.json").write_text(text)
        assert place in run("import", "t.json").stderr
