"""Files as people really save them: each is read right, or refused with its cause. All are made up."""

import datetime
import io
import json
import re
import shlex
import sqlite3
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import rulegen
from rulegen import TableError
from rulegen.backends.database import sqlite_uri

SIZE = 'format 2 target y input x: number rule big: if x > 100 then "big" default "small"'


def table(header, line, rows=60):
    return "\n".join([header, *map(line, range(rows))]) + "\n"


def decisions(model, source, **options):
    return list(model.predict(source, **options))


def workbook(cells):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for place, value in cells.items():
        book.active[place] = value
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("word", ["£20", "Forlì", "Besançon"])
def test_no_code_page_is_guessed(read, word):
    content = f"town,y\nRome,a\n{word},b\n".encode("cp1252")
    with pytest.raises(TableError, match=r"line 3.*encoding"):
        read(content)
    assert read(content, encoding="cp1252")["town"] == ["Rome", word]


@pytest.mark.parametrize(
    ("content", "mark"), [('x,note\n"2,500","1,2"\n', "point"), ("x;ip\n2.500;10.0.0.1\n", "comma")]
)
def test_text_is_no_evidence_of_a_decimal_mark(saved, content, mark):
    model = rulegen.loads(SIZE)
    with pytest.raises(TableError, match=f"decimal='{mark}' for 2500"):
        model.predict(saved(content))
    assert decisions(model, saved(content), decimal=mark) == ["big"]


def test_a_batch_is_read_in_the_notation_of_training(saved):
    training = table("x\ty", lambda n: f"{n // 30}.{n + 100},5\t{n >= 30}".removeprefix("0."))
    model = rulegen.loads(str(rulegen.learn(saved(training, "a.tsv"), "y")))
    assert decisions(model, saved("x\tz\n1.200\tq\n", "b.tsv")) == [True]


def test_a_missing_code_travels_with_the_list(saved):
    path = saved(table("score,y", lambda n: f"{(-9999, 400 + n, 600 + n)[n % 3]},{'bad' if n % 3 == 1 else 'good'}"))
    model = rulegen.loads(str(rulegen.learn(path, "y", missing=["-9999"])))
    raw = pd.read_csv(path)
    assert decisions(model, path) == decisions(model, raw) == decisions(model, raw.astype({"score": float}))
    assert decisions(model, path) == list(raw["y"])
    assert decisions(model, saved("score,z\n-9999.0,q\n", "later.csv")) == ["good"]
    database = sqlite3.connect(":memory:")
    raw.to_sql("t", database)
    assert [row[-2] for row in database.execute(model.export("sql", dialect="sqlite", table="t"))] == list(raw["y"])


def test_padded_cells_give_the_same_answers_everywhere(saved):
    jobs = ("clerk", "?", "farmer", "NULL")
    path = saved(table("n, job, y", lambda n: f"{n % 2}, {jobs[n // 2 % 4]}, {'abcb'[n // 2 % 4]}", 80))
    model, raw = rulegen.learn(path, "y"), pd.read_csv(path, keep_default_na=False).rename(columns=str.strip)
    truth, database = list(raw["y"].str.strip()), sqlite3.connect(":memory:")
    raw.to_sql("t", database)
    assert decisions(model, path) == decisions(model, raw) == truth
    assert [row[-2] for row in database.execute(model.export("sql", dialect="sqlite", table="t"))] == truth


def test_two_digit_years_are_never_decades_ahead(read):
    content = table("born,y", lambda n: f"25/03/{(45 + n) % 100:02},a", 56)
    assert [day.year for day in read(content)["born"]] == list(range(1945, 2001))


def test_codes_that_differ_in_a_last_zero_stay_apart(saved):
    path = saved(table("section,y", lambda n: f"3.{(1, 10, 2)[n % 3]},4.{(10, 1, 2)[n % 3]}"))
    assert decisions(rulegen.learn(path, "y"), path)[:3] == ["4.10", "4.1", "4.2"]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_row_with_every_cell_empty_is_scored(run, output):
    Path("r.rules").write_text(SIZE)
    Path("t.csv").write_text("x,z\n200,a\n,\n\n1,b\n")
    assert run("predict", "r.rules", "t.csv", "-o", output).exit_code == 0
    assert list(rulegen.read_table(output)["prediction"]) == ["big", "small", "small"]


def test_a_stray_quote_does_not_swallow_rows(read):
    with pytest.raises(TableError, match="row 2 opens a quote"):
        read('x,size\n1,"5\n2,6\n3,7"\n4,8\n')


def test_a_formula_with_no_saved_result_is_named(read):
    with pytest.raises(TableError, match=r"A3.*formula|formula.*A3"):
        read(workbook({"A1": "x", "B1": "y", "A2": 1, "B2": "a", "A3": "=A2+1", "B3": "b"}), "t.xlsx")


def test_parquet_as_spark_and_impala_write_it(tmp_path):
    last = datetime.datetime(9999, 12, 31)
    rows = pa.table({"until": pa.array([last], pa.timestamp("us")), "town": pa.array(["Köln".encode()])})
    parquet.write_table(rows, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    model = rulegen.loads(
        'format 2 target y input until: date input town: text rule r: if until = 9999-12-31 and town = "Köln" then 1 '
        "default 0"
    )
    assert decisions(model, tmp_path / "t.parquet") == [1]


@pytest.mark.parametrize(("form", "cell", "day"), [("yy-MM-dd", "24-03-05", 5), ("yyyy-MM", "2024-03", 1)])
def test_arff_dates_follow_their_declared_format(read, form, cell, day):
    content = f'@relation r\n@attribute d date "{form}"\n@attribute class {{a}}\n@data\n{cell},a\n'
    assert pd.Timestamp(read(content, "t.arff")["d"][0]) == pd.Timestamp(2024, 3, day)


def test_only_the_folders_below_a_parquet_folder_are_columns(tmp_path):
    folder = tmp_path / "year=2020" / "t" / "shop=a"
    folder.mkdir(parents=True)
    parquet.write_table(pa.table({"year": [1999, 2001], "y": [0, 1]}), folder / "part.parquet")
    model = rulegen.loads(
        'format 2 target y input year: number input shop: text rule r: if year > 2000 and shop = "a" then 1 default 0'
    )
    assert rulegen.evaluate(model, folder.parent).accuracy == 1


def test_a_network_path_to_sqlite_has_no_host():
    assert sqlite_uri("file://server/share/my%20data.db") == "file:////server/share/my%20data.db"
    assert sqlite_uri("file:///home/my%20data.db") == "file:///home/my%20data.db"


def test_a_value_that_one_row_has_is_shown_nowhere(saved):
    path = saved(table("note,y", lambda n: "hears voices,a" if n == 7 else ("none,a", "flu,b")[n % 2]))
    model = rulegen.learn(path, "y")
    shown = [str(model), rulegen.report(model, path), *(model.export(to) for to in ("json", "pmml", "dmn"))]
    assert model.rules
    assert not any("voices" in text for text in shown)


def test_escape_sequences_do_not_reach_the_terminal(run):
    Path("t.csv").write_text(table("\x1b[2Jx,\x1b]0;t\x07id,y", lambda n: f"{n % 2},u{n},{n % 2}"))
    for command in ("learn", "gains", "tree"):
        result = run(command, "t.csv", "--target", "y", color=True)
        assert "[2Jx" in result.output and "\x1b]" not in result.output and "\x1b[2J" not in result.output


def test_text_is_no_live_formula_in_a_scored_csv(run):
    Path("r.rules").write_text('format 2 target y input x: number rule r: if x > 1 then "=1+1" default "+"')
    pd.DataFrame({"x": [2, -1], "note": ["@SUM(A1)", "ok"]}).to_parquet("t.parquet")
    Path("t.csv").write_text("x,note\n-1,=2+2\n")
    assert run("predict", "r.rules", "t.parquet").stdout.splitlines()[1:] == ["2,'@SUM(A1),'=1+1,r", "-1,ok,+,default"]
    assert run("predict", "r.rules", "t.csv").stdout.splitlines()[1:] == ["-1,=2+2,+,default"]


def test_a_small_file_that_spans_a_huge_table_is_refused(read):
    keys = range(10_000)
    sparse = "@relation r\n" + "".join(f"@attribute a{n} numeric\n" for n in keys) + "@data\n" + "{1 1}\n" * 50_000
    for name, content in {
        "t.xlsx": workbook({"A1": "x", "A2": 1, "Z1048576": " "}),
        "t.arff": sparse,
        "t.jsonl": "".join(json.dumps({f"k{n}": 1}) + "\n" for n in keys),
    }.items():
        with pytest.raises(TableError, match="limit"):
            read(content, name)


def test_a_workbook_with_a_password_says_so(read):
    compound = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504) + "EncryptedPackage".encode("utf-16-le")
    with pytest.raises(TableError, match="password"):
        read(compound, "t.xlsx")


def noisy(n):
    return f"{n * 37 % 101},{'ab'[n * 37 % 101 > 50]}"


def with_line(line, at=5):
    lines = table("x,y", noisy).splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


# Each has a fault or a doubt, for which the message suggests options.
DOUBTFUL = {
    "no header": table("1,a", noisy),
    "spaces": table("x y", lambda n: noisy(n).replace(",", " ")),
    "second header": table("c,d,y\ncolour,depth,label", lambda n: f"{'pq'[n % 2]},{'uvw'[n % 3]},{'ab'[n % 2]}"),
    "repeated header": with_line("x,y"),
    "ragged": with_line("1,a,b"),
    "stray word": with_line("unknown,a"),
    "totals": table("x,z,y", lambda n: f"{n},{noisy(n)}") + "1770,3000,Total\n",
    "code page": with_line("1,é").encode("cp1252"),
    "date order": table("x,y", lambda n: f"{n % 12 + 1:02}/{n % 11 + 1:02}/2024,{'ab'[n % 2]}"),
    "century": table("x,y", lambda n: f"25/03/{45 + n % 15},{'ab'[n % 2]}"),
    "decimal mark": table("x\ty", lambda n: f"1.{n + 200}\t{'ab'[n % 2]}"),
    "padded": table("x,y", lambda n: f"{n * 37 % 101 * 91:07},{noisy(n)[-1]}"),
    "identifier": table("customer id,x,y", lambda n: f"c{n},{noisy(n)}"),
    "unit": table("x,y", lambda n: noisy(n).replace(",", " kg,")),
    "times": table("at,x,y", lambda n: f"{n % 24:02}:{n:02},{noisy(n)}"),
    "quantity": table("x,y", lambda n: f"{n % 3},{n % 25 * 1.37:.2f}"),
}
SUGGESTION = re.compile(r"--(?!target)[a-z-]+ (?!(?:or|and|to|if|N|NAME|WORD)\b|\()(?:'[^']*'|[^\s.,;])+")


@pytest.mark.parametrize("name", DOUBTFUL)
def test_every_suggested_option_works_when_typed(run, saved, name):
    arguments = ["learn", saved(DOUBTFUL[name]), "--target"]
    message = run(*arguments, "y").stderr
    suggestions = SUGGESTION.findall(message)
    assert suggestions, message
    for suggestion in suggestions:
        target = {"--header-row 0": "column 2", "--header-row 2": "label"}.get(suggestion, "y")
        result = run(*arguments, target, *shlex.split(suggestion))
        # Where two readings are offered, the wrong one gives other names.
        assert result.exit_code == 0 or (len(suggestions) > 1 and "no column" in result.stderr), result.stderr
        assert suggestion not in result.stderr


def test_durations_get_true_advice():
    rows = pd.DataFrame({"took": pd.to_timedelta(range(60), "min"), "x": [0, 1] * 30, "y": [0] * 30 + [1] * 30})
    summary = rulegen.summary(rows, "y")
    assert "identifier" not in str(summary)
    assert "a duration as a number" in str(summary)
    assert rulegen.learn(rows.assign(took=rows["took"].dt.total_seconds()), "y").rules
