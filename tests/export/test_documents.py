"""DMN, PMML, workbooks and JSON as documents, and what every target carries."""

import datetime
import io
import os
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest
from support.engines import lists
from support.engines.decisions import DMN
from support.engines.lists import parse
from support.figures import counted

from rulegen import ExportError
from rulegen.errors import ExportWarning
from rulegen.export.targets import TARGETS

MODEL = parse("""
    input tenure: number  # in months
    input Contract: text
    input signed_up: date
    # Agreed with finance.
    rule new: if 0 < tenure <= 5 and Contract in ("Monthly", "=1+1") then "yes"
        [decides 812, right 590, probability 71.5%; rows 812, correct 601, bound 72.9%]
    rule old: if signed_up < 2024-01-31 and tenure is missing then "=A1"
    # Most stay.
""")


def as_text(model, target):
    exported = model.export(target, **lists.NEEDED.get(target, {}))
    return str([list(sheet.values) for sheet in workbook(model)]) if target == "xlsx" else exported


def workbook(model):
    return openpyxl.load_workbook(io.BytesIO(model.export("xlsx")))


@pytest.mark.parametrize("target", sorted(TARGETS.keys() - {"html", "dbt-schema", "formula", "jsonlogic"}))
def test_every_target_carries_ids_bounds_and_comments(target):
    text = as_text(MODEL, target)
    assert all(
        part in text for part in ("new", "old", "in months", "Agreed with finance.", "Most stay.", "812", MODEL.digest)
    )
    assert ("72.9" in text or "0.729" in text) and ("71.5" in text or "0.715" in text)


@pytest.mark.parametrize("target", TARGETS)
def test_no_target_shows_stale_statistics_and_each_names_the_digest(target):
    model = counted(MODEL, 812, 601, 0.729)
    text = as_text(edited := replace(model, rules=(replace(model.rules[0], label="edited"),)), target)
    assert edited.digest in text
    text = re.sub(r"sha256-.*|<style>[^<]*", "", text.replace(edited.digest, ""))
    assert not any(number in text for number in ("812", "601", "72.9", "0.729"))


@pytest.mark.filterwarnings("ignore::rulegen.ExportWarning")
def test_dmn_is_valid_against_its_schema():
    etree = pytest.importorskip("lxml.etree")
    schema = etree.XMLSchema(file=os.environ.get("DMN_SCHEMA") or pytest.skip("DMN_SCHEMA does not name DMN13.xsd"))
    models = [MODEL, parse(""), lists.with_values(lists.TEXTS), lists.with_names(lists.NAMES)]
    for model in (*models, *(model for model, _ in lists.random_lists() if not model.used_lets)):
        schema.assertValid(etree.fromstring(model.export("dmn").encode()))


def test_dmn_has_identifiers_for_names_and_says_which_it_changed():
    model = lists.with_names(["Age", "年齢", "Monthly charges", "capital-gain", "price ($)", "price", "2nd"])
    with pytest.warns(
        ExportWarning, match=r"'capital-gain' as capital_gain, 'price \(\$\)' as input_price, '2nd' as input_2nd\."
    ):
        root = ElementTree.fromstring(model.export("dmn"))
    inputs = list(root.iter(f"{DMN}inputData"))
    assert [each.get("label") for each in inputs] == list(model.kinds)
    assert [each.get("name") for each in inputs[:3]] == ["Age", "年齢", "monthly_charges"]
    assert root.find(f".//{DMN}decisionTable").get("hitPolicy") == "FIRST"


def test_dmn_has_what_camunda_needs():
    root = ElementTree.fromstring(
        parse('input c: text ("a", "b") input d: date rule R: if c = "a" and d is missing then "yes"').export("dmn")
    )
    decision = root.find(f"{DMN}decision")
    assert decision.get("id") == "decide_outcome" and decision.get(
        "{http://camunda.org/schema/1.0/dmn}historyTimeToLive"
    )
    assert [each.get("typeRef") for each in root.iter(f"{DMN}inputExpression")] == ["string", None]
    assert root.findtext(f".//{DMN}inputValues/{DMN}text").startswith('"a","b",')
    drawn = {each.get("dmnElementRef") for each in root.iterfind(".//{*}DMNDiagram/*")}
    assert drawn == {
        each.get("id") for tag in ("decision", "inputData", "informationRequirement") for each in root.iter(DMN + tag)
    }


@pytest.mark.parametrize("target", ["dmn", "pmml"])
def test_xml_refuses_control_characters(target):
    with pytest.raises(ExportError, match=r"Rule equal_0: .* U\+0001"):
        lists.with_values(["a\x01"]).export(target)


def test_pmml_refuses_an_output_named_as_an_input():
    with pytest.raises(ExportError, match="`rule_column`"):
        lists.with_names(["rule_id"]).export("pmml")
    assert 'name="why"' in lists.with_names(["rule_id"]).export("pmml", rule_column="why")


def test_the_workbook_has_a_row_for_each_condition():
    assert [[cell for cell in row if cell is not None] for row in workbook(MODEL)["Rules"].values] == [
        [
            "Rule",
            "If",
            "Input",
            "Test",
            "Value",
            "Then",
            "Because",
            "Comments",
            "Probability",
            "Decides",
            "Right",
            "Sort key: bound",
        ],
        ["new", "if", "tenure", "is above", 0, "yes", "Agreed with finance.", 0.715, 812, 590, 0.729],
        ["and", "tenure", "is at most", 5],
        ["and", "Contract", "is one of", "Monthly, =1+1"],
        ["old", "if", "signed_up", "is before", datetime.datetime(2024, 1, 31), "=A1"],
        ["and", "tenure", "is missing"],
        ["default", "no", "Most stay."],
    ]


def test_no_text_becomes_a_formula_a_link_or_markup():
    texts = [text for text in lists.TEXTS if text] + ["{=1+1}", "http://example.com", "+1", "\x01"]
    values, names = lists.with_values(texts), lists.with_names(texts)
    for model in (values, names):
        with zipfile.ZipFile(io.BytesIO(model.export("xlsx"))) as archive:
            sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
        assert not sheet.findall(".//{*}f")
        assert not sheet.findall(".//{*}hyperlink")


def test_the_workbook_refuses_a_cell_that_excel_would_cut():
    with pytest.raises(ExportError, match="32,767"):
        lists.with_values(["a" * 40_000]).export("xlsx")
