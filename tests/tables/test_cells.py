import math

import pandas as pd
import pytest
from hypothesis import HealthCheck, given
from hypothesis import strategies as st
from support.scope import seeded

import rulegen
from rulegen import TableError

JANUARY_31 = pd.Timestamp("2024-01-31")


@pytest.fixture
def column(read):
    def read_column(cells, delimiter=",", **options):
        return read("".join(f'k{delimiter}"{cell}"\n' for cell in ["x", *cells]), **options)["x"]

    return read_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "+3", "-4"], [1, 2, 3, -4]),
        (["1.5", "1e3", ".5", "2."], [1.5, 1000, 0.5, 2]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1\u00a0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.5"], [1234.5]),
        (["$1,200.50", "-$3", "($4.00)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "−3 €"], [12.5, -3]),
        (["12.3%", "7 %"], [0.123, 0.07]),
        (["１２", "3"], [12, 3]),
        (["inf", "-Infinity", "1"], [math.inf, -math.inf, 1]),
        (["9007199254740993", ""], [2**53 + 1, None]),
        (["1", "", "?", "NULL", "#DIV/0!", "#N/A", "NA", "n/a", "NaN"], [1, *[None] * 8]),
        (["a", " ", "?", "NULL", "#REF!"], ["a", None, None, None, None]),
        (["NA", "None", "null", "n/a", "EU"], ["NA", "None", "null", "n/a", "EU"]),
        (["NA", "NA"], ["NA", "NA"]),
        (["01234", "90210"], ["01234", "90210"]),
        (["90210"] * 300 + ["01234"], ["90210"] * 300 + ["01234"]),
        (["1"] * 300 + ["1.5", "NA"], [1] * 300 + [1.5, None]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["2", "4", "more"] * 5, ["2", "4", "more"] * 5),
        (["36 months", "60 months"], ["36 months", "60 months"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["20240131"], [20240131]),
        (["TRUE", "false", "", "NA"], [True, False, None, None]),
        (["yes", "no", "T"], ["yes", "no", "T"]),
        (["O'Neil", "O’Neil", "L’Aquila"], ["O'Neil", "O'Neil", "L’Aquila"]),
        (["01/02/2024", "31/01/2024"], [pd.Timestamp("2024-02-01"), JANUARY_31]),
        (["01/02/2024", "1/31/2024", "NA"], [pd.Timestamp("2024-01-02"), JANUARY_31, None]),
        (["1/1/24", "1/1/24"], [pd.Timestamp("2024-01-01")] * 2),
        (["01/01/2024"], [pd.Timestamp("2024-01-01")]),
        (["1/31/2024 12:05 AM", "1/31/24 1:05:09 pm"], pd.to_datetime(["2024-01-31 00:05:00", "2024-01-31 13:05:09"])),
        (["2024-01-31T23:30:00.25-05:00"], [pd.Timestamp("2024-01-31 23:30:00.25")]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_cells(column, cells, values):
    assert column(cells) == list(values)


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-01-31", "2024/1/31", "2024.01.31", "2024年1月31日", "31.01.2024", "31-01-2024", "31/1/24", "1/31/2024"),
        *("31 Jan 2024", "31-JAN-24", "Jan 31, 2024", "January 31st, 2024", "Wednesday, 31 January 2024"),
        *("31. Januar 2024", "31 janv. 2024", "31 de enero de 2024", "2024-01-31 00:00:00", "2024-01-31T00:00:00Z"),
    ],
)
def test_date_spellings(column, spelling):
    assert column([spelling]) == [JANUARY_31]


@pytest.mark.parametrize(
    ("cells", "message", "option", "values"),
    [
        (["7", "1,234"], 'row 3, column "x": "1,234" is ambiguous.* decimal=.point', {"decimal": "point"}, [7, 1234]),
        (["1,234"], "decimal='comma' for 1.234", {"decimal": "comma"}, [1.234]),
        (
            ["01/02/2024"],
            "day first or month first.* date_order=",
            {"date_order": "mdy"},
            [pd.Timestamp("2024-01-02")],
        ),
        (
            ["1", "2", "lots"],
            'row 4, column "x": "lots" is not a number.* missing=.lots',
            {"missing": ["lots"]},
            [1, 2, None],
        ),
        (["1", "2", "lots"], "types={'x': 'text'}", {"types": {"x": "text"}}, ["1", "2", "lots"]),
        (["1", "2", "0x1F"], "not a number", {"ignore": ["X"]}, ["1", "2", "0x1F"]),
    ],
)
def test_an_open_question_is_an_error_that_an_option_settles(column, cells, message, option, values):
    with pytest.raises(TableError, match=message):
        column(cells)
    assert column(cells, **option) == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*map(str, range(20)), *["unknown"] * 30], '"unknown" is not a number'),
        ([*map(str, range(6_000)), "unknown"], 'row 6002, column "x": "unknown" is not a number'),
        (["1.5", "2.5", "3,5", "4,5", "5,5", "6.5"], "another decimal mark"),
        (["$5", "$6", "€7"], '"€7" is not a number'),
        ([f"{number} kg" for number in range(20)], 'with the unit "kg"'),
        (["2024-01-31", "2024-01-30", "2024-02-30"], '"2024-02-30" is not a date'),
        (["31/01/2024", "01/31/2024"], "another order of day and month"),
        ([f"24/01/{day:02}" for day in range(13, 30)], "day first or year first"),
        (["1", "2", "\x1b[31m"], r'"\\x1b\[31m"'),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_misfit_never_turns_a_column_into_text(column, cells, message):
    with pytest.raises(TableError, match=message):
        column(cells)


def test_three_decimals_are_ambiguous_between_semicolons(column):
    with pytest.raises(TableError, match="decimal="):
        column(["1.234"], ";")


def test_other_columns_settle_a_notation(read):
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]
    assert read("a,b\n01/02/2024,31/01/2024\n")["a"] == [pd.Timestamp("2024-02-01")]
    with pytest.raises(TableError, match="ambiguous"):
        read("a;b;c\n1,234;0,5;0.5\n")


def test_an_empty_column_settles_nothing(read):
    with pytest.raises(TableError, match="ambiguous"):
        read("a,b\n1/2/24,\n")


def test_missing_adds_to_the_usual_words_unless_one_is_blank(column):
    assert column(["NA", "?", "EU"], missing=["NA"]) == [None, None, "EU"]
    assert column(["NULL", "?", ""], missing=[""]) == ["NULL", "?", None]
    assert column(["-999", "5"], missing=["-999"]) == [None, 5]


def test_types_overrule(column):
    assert column(["007", "8"], types={"X": "number"}) == [7, 8]
    assert column(["Yes", "n", "1"], types={"x": "boolean"}) == [True, False, True]
    assert column(["20240131"], types={"x": "date"}) == [JANUARY_31]
    with pytest.raises(TableError, match="serial day number"):
        column(["45322"], types={"x": "date"})
    with pytest.raises(rulegen.OptionError, match="not a type"):
        column(["1"], types={"x": "integer"})


def test_the_frame_can_be_edited(saved):
    frame = rulegen.read_table(saved("a,b,c,d\n1,2.5,x,2024-01-31\n"))
    frame.loc[0] = [2, 3.5, "y", pd.Timestamp("2025-01-01")]
    assert frame.loc[0, "a"] == 2


@seeded(100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=8), st.sampled_from(["", " "]))
def test_floats_are_read_exactly(column, numbers, padding):
    assert column([f"{padding}{number!r}" for number in [0.5, *numbers]]) == [0.5, *numbers]
