import datetime
import gzip
import zipfile
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

import rulegen
from rulegen import TableError
from rulegen.learning.training import prepare

DAY = datetime.date(2024, 1, 31)
TABLE = [["zip", "price", "since", "paid"], ["01234", 1.234, DAY, True], [" 90210", 7, "1 Feb 2024", False]]
COLUMNS = {
    "zip": ["01234", "90210"],
    "price": [1.234, 7],
    "since": [pd.Timestamp(DAY), pd.Timestamp("2024-02-01")],
    "paid": [True, False],
}


@pytest.fixture
def workbook(tmp_path):
    """Return the bytes of a workbook with these sheets, each a list of rows."""

    def build(edit=lambda sheet: None, **sheets):
        with xlsxwriter.Workbook(tmp_path / "built.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                edit(sheet)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return (tmp_path / "built.xlsx").read_bytes()

    return build


def test_a_workbook_is_known_by_its_content(read, workbook):
    assert read(workbook(Data=TABLE), "export.xls") == COLUMNS
    assert read("a\tb\n1\t2\n", "export.xls") == {"a": [1], "b": [2]}


def test_a_table_under_a_title_and_beside_a_margin(read, workbook):
    assert read(workbook(Data=[[], ["Sales"], [], *([None, *row] for row in TABLE), []])) == COLUMNS


def test_sheets(read, saved, workbook):
    content = workbook(Notes=[["Read me"], ["first"]], Data=TABLE, Old=[["a", "b"], [1, 2]])
    assert read(content) == COLUMNS
    assert 'sheet "Data"' in rulegen.read_table(saved(content)).attrs["notes"][0]
    assert read(content, sheet="old") == read(content, sheet=3) == {"a": [1], "b": [2]}
    with pytest.raises(TableError, match='Did you mean "Data"'):
        read(content, sheet="Dta")


def test_workbook_cells(read, workbook):
    def error_and_merge(sheet):
        sheet.write_formula(2, 1, "=1/0", value="#DIV/0!")
        sheet.merge_range(1, 0, 2, 0, "north")

    rows = [["region", "n", "comma", "code"], ["north", 1.234, "0,5", -999], [], ["south", "n/a", "1.000", 3]]
    assert read(workbook(error_and_merge, Data=rows), missing=["-999"]) == {
        "region": ["north", "north", "south"],
        "n": [1.234, None, None],
        "comma": [0.5, None, 1000],
        "code": [None, None, 3],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["T"], ["a", "b"], ["x", 1], ["y", 2], ["z", "two"]], 'row 5, column "b": "two" is not a number'),
        ([["a", "b"], ["x", 1], ["y", 2], ["Grand Total", 3]], "row 4 is a row of totals"),
        ([["a", "b"]], "no rows"),
        ([], "empty"),
    ],
)
def test_workbook_messages(read, workbook, rows, message):
    with pytest.raises(TableError, match=message):
        read(workbook(Data=rows))


def test_a_cell_in_the_far_corner_is_refused(read, workbook):
    with pytest.raises(TableError, match="limit"):
        read(workbook(lambda sheet: sheet.write(1_048_575, 16_383, "x"), Data=TABLE))


def test_ods(tmp_path):
    header = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = (header.format("a") + header.format("b"), number.format(1.5) + header.format("x"))
    prefixes = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {prefixes}><office:body><office:spreadsheet><table:table table:name="S">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert rulegen.read_table(tmp_path / "table.ods").to_dict("list") == {"a": [1.5], "b": ["x"]}


def test_parquet_values_are_taken_as_they_are(read, tmp_path):
    columns = {"text": [" a", "?"], "digits": ["1", "2"], "money": [Decimal("1.10"), None], "big": [2**53 + 1, None]}
    parquet.write_table(pa.table(columns), tmp_path / "typed")
    content = (tmp_path / "typed").read_bytes()
    assert read(content) == columns
    assert read(content, types={"digits": "number"}, missing=["?"]) == columns | {
        "digits": [1, 2],
        "text": [" a", None],
    }
    with pytest.raises(TableError, match="as Parquet"):
        read(content[:-20])


def test_parquet_keeps_a_named_index_only(read):
    frame = pd.DataFrame({"a": [1, 2]}, index=[5, 3])
    assert read(frame.to_parquet(index=True)) == {"a": [1, 2]}
    assert read(frame.rename_axis("key").to_parquet(index=True)) == {"a": [1, 2], "key": [5, 3]}


def test_json(read):
    records = ['{"a": 1, "b": "2024-01-31", "c": [1]}', '{"b": null, "a": "NA"}']
    columns = {"a": [1, None], "b": [pd.Timestamp(DAY), None], "c": ["[1]", None]}
    assert read("\n\n".join(records), "t.jsonl") == read(f"[{','.join(records)}]", "t.json") == columns
    assert read(gzip.compress("\n".join(records).encode()), "t.jsonl.gz") == columns
    with pytest.raises(TableError, match="line 2, character 7"):
        read('{"a": 1}\n{"a": }\n', "t.jsonl")
    with pytest.raises(TableError, match="line 2 is not a JSON object"):
        read('{"a": 1}\n5\n', "t.jsonl")


ARFF = """% Made-up data.
@RELATION 'a test'
@attribute 'body mass' REAL % in kg
@attribute grade {1, 2, 'O\\'Neil, jr', '?'}
@attribute seen date "yyyy-MM-dd"
@attribute outcome{good,bad}
@data
1.234, 'O\\'Neil, jr', 2024-01-31, good
% A comment.
?,'?',?,bad
{2 ?, 3 bad}
"""


def test_arff(read, saved):
    assert read(ARFF, "t.arff") == {
        "body mass": [1.234, None, 0],
        "grade": ["O'Neil, jr", "?", "1"],
        "seen": [pd.Timestamp(DAY), None, None],
        "outcome": ["good", "bad", "bad"],
    }
    assert prepare(rulegen.read_table(saved(ARFF, "t.arff"))).target.name == "outcome"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,2\n", "line 12: it is ragged"),
        (ARFF + "heavy,2,?,bad\n", 'line 12, column "body mass"'),
        (ARFF + "{9 1}\n", "line 12: a sparse row"),
        (ARFF + "1,2,?,bad,{5}\n", "line 12: weights"),
        (ARFF.replace("REAL", "relational"), "line 3: expected"),
        ("", "not ARFF"),
    ],
    ids=lambda value: value[-18:],
)
def test_arff_messages(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content, "t.arff")


NAMES = "| Made-up data.\n>5.5, low.\n\nage: continuous.\nnote: ignore.\ntown: St\\. Ives,\n  A\\, B, 1. | three\n"


def test_c45_pair(read, saved):
    names = saved(NAMES, "t.names")
    rows = "|a comment\n1.234, x, St\\. Ives, >5.5.\n\n?, y, A\\, B, low\n"
    columns = {"age": [1.234, None], "town": ["St. Ives", "A, B"], "class": [">5.5", "low"]}
    assert read(rows, "t.data") == read(rows, "t.test") == columns
    assert rulegen.read_table(names).attrs["target"] == "class"


def test_c50_names_its_target_among_the_attributes(saved):
    saved("risk.\nrisk: high, low.\nage: continuous.\n", "t.names")
    frame = rulegen.read_table(saved("high,3\n", "t.data"))
    assert (frame.attrs["target"], list(frame)) == ("risk", ["risk", "age"])


def test_a_names_file_in_prose_points_to_csv(read, saved):
    saved("About these flowers\nThey were measured twice\n", "t.names")
    with pytest.raises(TableError, match="format='csv', header_row=0"):
        read("1,a\n", "t.data")
    assert read("1,a\n", "t.data", format="csv", header_row=0) == {"column 1": [1], "column 2": ["a"]}
