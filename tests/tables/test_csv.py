import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given
from hypothesis import strategies as st
from support.scope import seeded

import rulegen
from rulegen import OptionError, TableError

CLEAN = "city,price,sold\nZürich,12.5,yes\nSão Paulo,1300.25,no\nMálaga,7.5,yes\n"
COLUMNS = {"city": ["Zürich", "São Paulo", "Málaga"], "price": [12.5, 1300.25, 7.5], "sold": ["yes", "no", "yes"]}
HEADER, *ROWS = CLEAN.splitlines()


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "byte order mark": "\ufeff" + CLEAN,
    "byte order mark before a quote": "\ufeff" + CLEAN.replace("city", '"city"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "title of two lines": '"Sales\nby city",,\n' + CLEAN,
    "export details": "Exported:,2024-01-31\nBy,finance\n\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN,
    "group names": "place,deal,\n" + CLEAN,
    "empty rows": lines("", HEADER, "", ROWS[0], ",,", ROWS[1], "  ", ROWS[2], ",,", ""),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows": lines(HEADER, *(f"{row}," for row in ROWS)),
    "trailing separators on the header": lines(f"{HEADER},", *ROWS),
    "trailing separators on one row": lines(HEADER, ROWS[0], f"{ROWS[1]},,", ROWS[2]),
    "empty first column": lines(*(f",{row}" for row in (HEADER, *ROWS))),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",yes", ', "yes"'),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands commas": CLEAN.replace("1300.25", '"1,300.25"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1300", "1.300"),
    "end-of-file mark": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(table=CLEAN),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_same_result_as_the_clean_file(read, form):
    assert read(SAME_AS_CLEAN[form]) == COLUMNS


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["天气", "晴天", "下雨", "多云"]),
        ("cp932", ["天気", "晴れ", "くもり", "あめ"]),
        ("cp1251", ["погода", "солнечно", "дождь", "облачно"]),
        ("cp1250", ["miasto", "Łódź", "Gdańsk", "Białystok"]),
        ("utf-16-le", ["town", "Zürich"]),
        ("cp1252", ["currency", "£ sterling", "€ euro", "dollar"]),
    ],
)
def test_no_encoding_is_guessed(saved, encoding, words):
    path = saved(lines(*(f"{word},n" for word in words)).encode(encoding))
    with pytest.raises(TableError, match=r"line [12] is not text in UTF-8: .*encoding="):
        rulegen.read_table(path)
    frame = rulegen.read_table(path, encoding=encoding)
    assert [frame.columns[0], *frame.iloc[:, 0]] == words


def test_one_stray_byte_late_in_a_long_file_is_shown_with_its_line(read):
    with pytest.raises(TableError, match='line 200002 is not text in UTF-8: "Z\ufffdrich,2"'):
        read(("a,b\n" + "Málaga,1\n" * 200_000).encode() + "Zürich,2\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("name\nAda Byron\n\nBo\n", {"name": ["Ada Byron", "Bo"]}),
        ('x\n1\n""\n2\n', {"x": [1, None, 2]}),
        ("2023,2024\n1,2\n", {"2023": [1], "2024": [2]}),
        (",a\nfirst,b\nsecond,c\n", {"column 1": ["first", "second"], "a": ["b", "c"]}),
        ("a,,c\nu,v,w\nu,x,y\n", {"a": ["u", "u"], "column 2": ["v", "x"], "c": ["w", "y"]}),
        ("a,,c\nu,v,w\n", {"a": ["u"], "column 2": ["v"], "c": ["w"]}),
        ("a,b,c\n1,,\n2,,\n3,,x\n", {"a": [1, 2, 3], "b": [None] * 3, "c": [None, None, "x"]}),
        ("a,tags\n1,x|y|z\n2,p|q|r\n", {"a": [1, 2], "tags": ["x|y|z", "p|q|r"]}),
        ('a,b\n"two\nlines, here",1\n5" disk,2\n', {"a": ["two\nlines, here", '5" disk'], "b": [1, 2]}),
        ("loss,sum\nTotal,1\nPartial,2\nTotal,3\n", {"loss": ["Total", "Partial", "Total"], "sum": [1, 2, 3]}),
        ("Title,,\na,b,c\n" + "1,,\n" * 9, {"a": [1] * 9, "b": [None] * 9, "c": [None] * 9}),
        ("Name:,Age:\nAda,36\n", {"Name:": ["Ada"], "Age:": [36]}),
        ("Report,sales\n\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
    ],
)
def test_layouts(read, content, columns):
    assert read(content) == columns


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (lines(HEADER, ROWS[0], "Bern,3", *ROWS[1:]), "row 3 is ragged: it has 2 cells", {"skip_row": [3]}),
        (lines(HEADER, "Bern,3,5,no", *ROWS), "row 2 is ragged: it has 4 cells", {"skip_row": [2]}),
        (lines(HEADER, ",EUR,", *ROWS), 'row 2, column "price".* units .* skip_row=2', {"skip_row": [2]}),
        (lines(HEADER, *ROWS, "Total,1320.25,"), "row 5 is a row of totals.* skip_row=5", {"skip_row": [5]}),
        (lines(HEADER, ROWS[0], HEADER, *ROWS[1:]), "row 3.* header.* skip_row=3", {"skip_row": [3]}),
        ("deal,deal,deal\n" + CLEAN, 'row 1: the column name "deal" is repeated.* `header_row`', {"header_row": 2}),
    ],
)
def test_a_message_names_the_place_and_the_option_that_settles_it(read, content, message, remedy):
    with pytest.raises(TableError, match=f"table.csv: {message}"):
        read(content)
    assert read(content, **remedy) == COLUMNS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n", "no rows"),
        ("a,b\nr1,1,2\nr2,3,4\n", "row 2 is ragged"),
        ("a,b,\n1,2,\n3,4,5\n", "row 3 is ragged"),
        ("a,b,a \n1,2,3\n", '"a" is repeated, in columns 1 and 3'),
        ('a,b\n1,"open\n2,x\n', "row 2 opens a quote"),
        ("a,b\n" + "1,x\n" * 200 + '2,"open\n3,"y"\n4,z\n', "row 202 opens a quote"),
        ("a,b\n" + "1,x\n" * 200 + '2,"open\n', "row 202 opens a quote"),
        ("a,b\n" + "x,y\n" * 200 + "a,b\nx,y\n", "row 202 repeats the header"),
        ("k,a,b\n" + "x,2,3\n" * 6 + "All of them,12,18\n", "row 8 is a row of totals"),
        ("a,b\n1," + "x" * 1_000_001, "row 2: a cell is longer than the limit"),
        ("a,b\n" + "1,x\n" * 200 + "1," + "x" * 1_000_001, "row 202: a cell is longer than the limit"),
        (",".join(f"c{number}" for number in range(20_001)), "20,001 columns"),
        ("<html><table></table></html>", "web page"),
        (bytes(range(256)) * 9, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot unpack"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_unusable_files(read, content, message):
    with pytest.raises(TableError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(table=content)])
def test_the_limit_on_unpacked_size(read, monkeypatch, pack):
    monkeypatch.setattr("rulegen.tables.limits.UNPACKED_ALLOWANCE", 100_000)
    with pytest.raises(TableError, match="unpacks to more than"):
        read(pack(b"a,b\n" + b"1,2\n" * 100_000))


def test_a_file_without_a_header(read):
    assert read("1,a\n2,b\n", header_row=0) == {"column 1": [1, 2], "column 2": ["a", "b"]}


def test_a_missing_file_gets_the_nearest_name(saved, tmp_path):
    saved(CLEAN, "sales.csv")
    with pytest.raises(TableError, match=r'no such file\. Did you mean "sales\.csv"'):
        rulegen.read_table(tmp_path / "sale.csv")
    with pytest.raises(TableError, match="is a folder"):
        rulegen.read_table(tmp_path)


@pytest.mark.parametrize("option", [{"encoding": "klingon"}, {"delimiter": ";;"}, {"format": "doc"}, {"decimal": "x"}])
def test_a_bad_option_is_named(read, option):
    with pytest.raises(OptionError, match=next(iter(option))):
        read(CLEAN, **option)


CELLS = st.text('ab,"\n é', max_size=6).map(lambda text: f"<{text}>")


@seeded(100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=40), st.sampled_from(["\n", "\r\n"]))
def test_blocks_may_end_anywhere(read, small_blocks, rows, line_end):
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows([("p", "q"), *rows])
    # Some such files are ambiguous, and the options settle that.
    assert read(text.getvalue(), header_row=1, delimiter=",") == {
        "p": [row[0] for row in rows],
        "q": [row[1] for row in rows],
    }
