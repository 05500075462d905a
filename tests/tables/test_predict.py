import csv
import datetime
import gzip
import io
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet

import rulegen
from rulegen.cli import main
from rulegen.options import Reading
from rulegen.tables.reading import frame_for

RULES = """format 1
target y
input amount: number
input zip: text
input since: date
rule big: if amount > 1000 then "=big"
rule local: if zip in ("01234", "90210", " a", "?", "O'Neil") then "near"
rule old: if since < 2024-02-01 then "old"
default "other"
"""
HEADER = "amount,zip,since\n"


@pytest.fixture
def predict(saved):
    def run(content, *options, name="table.csv", stdin=None):
        data = "-" if stdin else saved(content, name)
        arguments = ["predict", saved(RULES, "r.rules"), data, *options]
        return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run


def rule_ids(result):
    assert result.exit_code == 0, result.stderr
    return [row["rule_id"] for row in csv.DictReader(io.StringIO(result.stdout))]


def test_cells_come_back_unchanged_and_in_order(predict):
    rows = ["note, Amount ,ZIP,since", '"a ""b"",\nc","1,200.50", 7 ,NULL', "=1+1,007,01234,", "é,NA,x,31 Jan 2024"]
    added = ["prediction,rule_id", "'=big,big", "near,local", "old,old"]
    assert predict("\n".join(rows)).stdout == "".join(f"{row},{more}\n" for row, more in zip(rows, added, strict=True))


@pytest.mark.parametrize(
    ("row", "rule_id"),
    [
        (",90210,", "local"),
        (",1234,", "default"),
        (", a,", "local"),
        (",a,", "local"),
        (",?,", "local"),
        (",O’Neil,", "local"),
        ("?,NULL,NA", "default"),
        ("1.234,x,20240131", "old"),
    ],
)
def test_one_row_reads_as_it_does_among_others(predict, row, rule_id):
    assert rule_ids(predict(HEADER + row)) == [rule_id]
    assert rule_ids(predict(HEADER + "0.5,b,2025-01-01\n" * 300 + row))[-1] == rule_id


def test_a_late_row_settles_the_notation_of_early_batches(predict, small_blocks):
    content = HEADER.replace(",", ";") + "1.234;x;\n1;x;02/01/2024\n" * 30 + "0,5;x;31/01/2024\n"
    assert rule_ids(predict(content)) == ["big", "old"] * 30 + ["old"]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("many,x,", 'row 62, column "amount": "many" is not a number'),
        ('"0,5",x,', "another decimal mark"),
        ("1", "ragged"),
    ],
)
def test_a_failure_in_mid_stream_writes_nothing(predict, saved, tmp_path, small_blocks, last, message):
    output = saved("earlier", "out.csv")
    for options in ([], ["-o", output]):
        result = predict(HEADER + "1.5,x,2024-01-01\n" * 60 + last, *options)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    assert output.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "r.rules", "table.csv"]


def test_refusals(predict, tmp_path):
    assert 'no column "amount" for the rules to test. Did you mean "amont"' in predict("amont,zip,since\n1,2,\n").stderr
    assert "no rows" in predict(HEADER).stderr
    for output, message in {"table.csv": "is an input", "r.rules": "is an input", "o.ods": "cannot write"}.items():
        result = predict(HEADER + "1,2,\n", "-o", tmp_path / output)
        assert result.exit_code == 2
        assert message in result.stderr


def test_standard_input(predict):
    assert rule_ids(predict(None, stdin=gzip.compress(f"{HEADER}2000,x,\n".encode("utf-16")))) == ["big"]


def test_scoring_its_own_output_keeps_the_earlier_answers(predict):
    again = predict(predict(HEADER + "1,x,\n").stdout)
    assert again.stdout.startswith("amount,zip,since,previous_prediction,previous_rule_id,prediction,rule_id\n")
    assert "previous_prediction" in again.stderr


def test_compressed_and_tab_separated_output(predict, tmp_path):
    predict(HEADER + '1,"a,b",\n', "-o", tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).endswith(b"\n1\ta,b\t\tother\tdefault\n")


TYPED = pa.table(
    {
        "amount": [Decimal("1000.50"), None],
        "zip": pa.array(["x", "a"]).dictionary_encode(),
        "since": pa.array([None, datetime.datetime(2024, 1, 31, 23)], pa.timestamp("ns")),
        "more": [[1], None],
        "big": [2**60 + 1, None],
    }
)


def parquet_bytes(table):
    buffer = io.BytesIO()
    parquet.write_table(table, buffer)
    return buffer.getvalue()


def test_parquet_keeps_its_types(predict, tmp_path):
    content = parquet_bytes(TYPED)
    predict(content, "-o", tmp_path / "out.parquet")
    scored = parquet.read_table(tmp_path / "out.parquet")
    assert scored.select(TYPED.column_names).equals(parquet.read_table(io.BytesIO(content)))
    assert predict(content).stdout.splitlines()[1:] == [
        f"1000.50,x,,[1],{2**60 + 1},'=big,big",
        ",a,2024-01-31 23:00:00,,,old,old",
    ]


def sheet_rows(path):
    cells = list(openpyxl.load_workbook(path).active.iter_rows(min_row=2))
    assert all(cell.data_type != "f" for row in cells for cell in row)
    return [[cell.value for cell in row] for row in cells]


def test_xlsx_keeps_text_as_text(predict, tmp_path):
    predict("amount,zip,since,note\n2000,01234,,=1+1\n1.50,http://x.test,,<r>&</r>\n", "-o", tmp_path / "out.xlsx")
    assert sheet_rows(tmp_path / "out.xlsx") == [
        [2000, "01234", None, "=1+1", "=big", "big"],
        ["1.50", "http://x.test", None, "<r>&</r>", "other", "default"],
    ]
    predict(parquet_bytes(TYPED), "-o", tmp_path / "out.xlsx")
    assert sheet_rows(tmp_path / "out.xlsx")[0][:5] == [1000.5, "x", None, "[1]", str(2**60 + 1)]


def test_a_workbook_comes_back_with_the_type_of_each_cell(predict, tmp_path):
    rows = [[1.5, 90210, datetime.datetime(2024, 1, 31)], ["n/a", "12", datetime.datetime(2025, 1, 1, 12)]]
    book = openpyxl.Workbook()
    for row in (["amount", "zip", "since"], *rows):
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    predict(buffer.getvalue(), "-o", tmp_path / "out.xlsx")
    assert sheet_rows(tmp_path / "out.xlsx") == [[*rows[0], "near", "local"], [*rows[1], "other", "default"]]


def test_what_a_sheet_cannot_hold_is_refused(predict, tmp_path):
    result = predict(HEADER + f"1,{'x' * 40_000},\n", "-o", tmp_path / "out.xlsx")
    assert "32,767 characters" in result.stderr
    assert not (tmp_path / "out.xlsx").exists()


def test_read_for_goes_by_the_rule_file(saved):
    model = rulegen.loads(RULES)
    path = saved("Amount,zip,since,other,y\n007,90210,,1, near\n8,5,,many,old\n")
    frame = frame_for(path, Reading(), model, with_target=True)
    assert frame.drop(columns="since").iloc[0].tolist() == [7, "90210", "1", "near"]
    with pytest.raises(rulegen.TableError, match='no column "y"'):
        frame_for(saved(HEADER + "1,2,\n"), Reading(), model, with_target=True)


def test_read_table_can_go_by_rules_for_the_columns_that_they_test(saved):
    frame = rulegen.read_table(saved("amount,zip,since,other\n007,90210,,1\n"), rules=rulegen.loads(RULES))
    assert frame.drop(columns="since").iloc[0].tolist() == [7, "90210", 1]
