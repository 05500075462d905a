import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulegen
from rulegen import Kind, OptionError, TableError
from rulegen.assessment.leaks import find_leaks
from rulegen.learning.training import prepare

ROWS = 200


def random(seed=0):
    return np.random.default_rng(seed)


def table(rows=ROWS, **columns):
    return pd.DataFrame({"noise": random().normal(size=rows), "y": random(1).choice(["a", "b"], rows), **columns})


def cells(column):
    values = column.values.tolist()
    decoded = values if column.is_ordered else [column.categories[code] for code in values if code >= 0]
    return column.kind, [value for value in decoded if value == value], column.missing().tolist()


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("customerID", [f"{n:04}-AB" for n in range(ROWS)], "an identifier"),
        ("Name", [f"Name {n // 2 if n < 20 else n}" for n in range(ROWS)], "an identifier"),
        ("remark", [f"it broke down on day {n} again" if n % 5 == 0 else None for n in range(ROWS)], "free text"),
        ("account_no", random().choice(10**8, ROWS), "an identifier"),
        ("day", range(1, ROWS + 1), "a row number"),
        ("Unnamed: 0", random().permutation(ROWS), "a row number"),
        ("charges", [f"{n}.5" for n in range(ROWS)], "numbers stored as text"),
        ("seen", pd.date_range("2024-01-01", periods=ROWS).astype(str), "dates stored as text"),
        ("nothing", [None] * ROWS, "empty"),
        ("lists", [[1]] * ROWS, "not text, numbers, dates or booleans"),
        ("amount_paid", random().choice(10**8, ROWS), None),
        ("store_id", random().integers(0, 30, ROWS), None),
        ("town", [f"T{n % 60}" for n in range(ROWS)], None),
        ("signed", pd.date_range("2024-01-01", periods=ROWS), None),
        ("constant", [1] * ROWS, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_set_aside(name, values, reason):
    training = prepare(table(**{name: values}), "y")
    assert training.set_aside == ({name: reason} if reason else {})
    assert [column.name for column in training.columns] == ["noise", *([] if reason else [name])]


@pytest.mark.parametrize("day", [range(1, 15), [f"D{n}" for n in range(1, 15)]])
def test_the_row_number_of_a_tiny_table(day):
    frame = pd.DataFrame({"day": day, "wind": list("wswwwsswwwssws"), "play": list("nnyyynynyyyyyn")})
    assert list(prepare(frame, "play").set_aside) == ["day"]


def test_a_row_number_with_gaps_from_rows_without_a_target():
    frame = table(day=range(ROWS))
    frame.loc[::7, "y"] = None
    assert prepare(frame, "y").set_aside == {"day": "a row number"}


def test_a_counter_that_the_target_follows_is_a_measurement_unless_it_is_named_as_an_id():
    x = np.arange(ROWS)
    frame = table(x=x, y=(x > 50) & (x < 140))
    assert prepare(frame, "y").set_aside == {}
    assert prepare(table(10, x=range(10), y=[0] * 4 + [1] * 6), "y").set_aside == {}
    assert prepare(table(x=x)[["x", "y"]], "y").set_aside == {}
    assert prepare(frame.rename(columns={"x": "Id"}), "y").set_aside == {"Id": "a row number"}


def test_a_long_column_of_ids():
    frame = table(100_000, code=np.arange(100_000).astype(str))
    assert prepare(frame, "y").set_aside == {"code": "an identifier"}


def test_use_ignore_types_and_reserve():
    frame = table(ID=range(ROWS), zip=[1, 2] * 100, weight=2.0)
    training = prepare(frame, "Y", use=["id"], ignore=["noise,weight"], types={"ZIP": "text"}, reserve=["Weight"])
    assert [(column.name, column.categories) for column in training.columns] == [("ID", ()), ("zip", ("1", "2"))]
    assert training.reserved["Weight"].values.sum() == 2 * ROWS
    part = training.take(np.array([3, 0]))
    assert (part.rows, part.columns[0].values.tolist(), len(part.reserved["Weight"].values)) == (2, [3, 0], 2)


def test_rows_without_a_target_are_left_out_and_counted():
    training = prepare(pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": [1.0, None, 0.0]}), "y")
    assert (training.rows, training.unlabelled, training.columns[0].values.tolist()) == (2, 1, [1.5, 3.5])


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1.0, 0.0], (0, 1)),
        ([0.5, 1.5], (0.5, 1.5)),
        ([True, None], (True,)),
        (["b"], ("b",)),
        (pd.Categorical(["b", "a"], ["z", "b", "a"]), ("a", "b")),
        (np.arange(2_000) % 200, tuple(range(200))),
        ([f"c{n % 200:03}" for n in range(2_000)], tuple(f"c{n:03}" for n in range(200))),
    ],
    ids=lambda value: "",
)
def test_labels_keep_their_type(values, labels):
    found = prepare(pd.DataFrame({"y": values}), "y").target.categories
    assert [(label, type(label)) for label in found] == [(label, type(label)) for label in labels]


@pytest.mark.parametrize(
    ("frame", "target", "message"),
    [
        (table(), "nose", 'no column "nose" to use as the target. Did you mean "noise"'),
        (table(0), "y", "no rows"),
        (table(y=None), "y", "no row has a value"),
        (table(), "noise", "is a quantity"),
        (table(5_000, y=random().lognormal(4, 1, 5_000).round() * 100), "y", "is a quantity"),
        (table(5_000, age=random().integers(18, 80, 5_000)), "age", "is a quantity"),
        (table(y=[f"C{n}" for n in range(ROWS)]), "y", "is an identifier"),
        (table(y=datetime.date(2024, 1, 31)), "y", "holds dates"),
        (table(y=np.inf), "y", "infinity"),
        (table(9_000, y=[f"C{n % 1_001}" for n in range(9_000)]), "y", "limit is 1,000 classes"),
        (table(x=[*range(ROWS - 1), "many"]), "y", 'row 200, column "x": "many" is not a number'),
        (pd.DataFrame([[1, 2, 3]], columns=[1, "1", "y"]), "y", "repeated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_tables(frame, target, message):
    with pytest.raises(TableError, match=message):
        prepare(frame, target)


def test_contradictory_options():
    with pytest.raises(OptionError, match="`target`"):
        prepare(table(), None)
    with pytest.raises(OptionError, match="both"):
        prepare(table(), "y", ignore=["y"])


def test_column_names_that_are_not_text():
    assert prepare(pd.DataFrame([[1, 2]]), 0).columns[0].name == "1"
    levels = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", "b"), ("y", "")]))
    assert prepare(levels, "y").columns[0].name == "a b"


def test_every_kind_of_table_gives_the_same_columns(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["b", None, "a", "b"],
            "number": [1.5, None, np.inf, -2],
            "whole": [3, 1, 1, 2],
            "flag": [True, None, False, True],
            "day": pd.to_datetime(["2024-01-31 18:00", None, "1960-05-01 06:00", "2024-01-31 00:00"]),
            "y": [0, 1, 0, 1],
        },
        index=list("qqrs"),
    )
    before = frame.copy()
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    arrow = pa.Table.from_pandas(frame)
    others = [
        *(frame.astype(object), frame.astype("category"), frame.convert_dtypes()),
        *(arrow, pl.from_arrow(arrow), arrow.to_pandas(types_mapper=pd.ArrowDtype)),
        *(rulegen.read_table(tmp_path / name) for name in ("t.csv", "t.parquet")),
    ]
    expected = [cells(column) for column in prepare(frame, "y").columns]
    assert [kind for kind, *_ in expected] == [Kind.TEXT, Kind.NUMBER, Kind.NUMBER, Kind.BOOLEAN, Kind.DATE]
    assert expected[-1][1] == [19753, -3532, 19753]
    for other in others:
        assert [cells(column) for column in prepare(other, "y").columns] == expected
    pd.testing.assert_frame_equal(frame, before)


def test_numbers_are_not_copied():
    frame = table()
    assert np.shares_memory(prepare(frame, "y").columns[0].values, frame["noise"].to_numpy())


def test_giveaways():
    frame = table()
    is_a = frame["y"] == "a"
    frame["status"] = np.where(is_a, random().choice(["left", "lapsed"], ROWS), "stayed")
    frame["refund"] = np.where(is_a, frame["noise"].abs() + 1, 0)
    frame["closed"] = frame["noise"].where(is_a)
    frame["hint"] = is_a ^ (random().random(ROWS) < 0.1)
    frame["id"] = [f"C{n}" for n in range(ROWS)]
    assert find_leaks(prepare(frame, "y", use=["id"])) == ["status", "refund", "closed"]
    assert find_leaks(prepare(frame[is_a], "y")) == []
