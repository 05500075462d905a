import datetime
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.scope import seeded
from support.strategies import rule_lists

import rulegen
from rulegen import Kind, TableError
from rulegen.columns.encoding import encode_among
from rulegen.columns.required import actual_labels, input_columns
from rulegen.scoring.matching import first_holders, pack
from rulegen.scoring.matching import tested as made_tests

DAY = datetime.timedelta(days=1)


def rules(kind, *tests):
    body = "".join(f'rule R{number}: if {test} then "yes"\n' for number, test in enumerate(tests, 1))
    return rulegen.loads(f'format 1\ntarget y\ninput x: {kind}\n{body}default "no"\n')


def passes(kind, test, values):
    return (rules(kind, test).predict(pd.DataFrame({"x": values})) == "yes").tolist()


def cells_near(model, declared):
    """Values on, beside and far from those that the rules name, and a gap."""
    named = [v for c in model.conditions if c.column == declared.name for v in c.values]
    if declared.kind is Kind.NUMBER:
        return [None, math.inf, 0.0, 3.0, *(math.nextafter(v, to) for v in named for to in (-math.inf, v, math.inf))]
    if declared.kind is Kind.DATE:
        inner = [day for day in named if datetime.date.min < day < datetime.date.max]
        return [None, datetime.date(2024, 1, 1), *named, *(day + step for day in inner for step in (DAY, -DAY))]
    return (
        [None, True, False]
        if declared.kind is Kind.BOOLEAN
        else [None, "unseen", *named, *(f"{v.upper()}x" for v in named), *(f"x{v}" for v in named)]
    )


@st.composite
def lists_and_frames(draw):
    model, rows = draw(rule_lists()), draw(st.integers(0, 70))
    columns = {
        declared.name: draw(st.lists(st.sampled_from(cells_near(model, declared)), min_size=rows, max_size=rows))
        for declared in model.inputs
    }
    return model, pd.DataFrame(columns, index=range(rows), dtype=draw(st.sampled_from([None, object])))


@seeded(120)
@given(lists_and_frames())
def test_scoring_agrees_with_the_reference(case):
    model, frame = case
    answers = model.explain(frame)
    assert list(zip(answers["prediction"], answers["rule_id"], strict=True)) == reference.explain_all(model, frame)
    assert model.predict(frame).equals(answers["prediction"])


def test_many_rules_and_chunks_agree_with_the_reference(monkeypatch):
    monkeypatch.setattr("rulegen.scoring.matching._CHUNK_ROWS", 128)
    model = rules("number", *(f"{low} <= x < {low + 3}" for low in range(300, 0, -1)))
    frame = pd.DataFrame({"x": np.random.default_rng(0).integers(-5, 310, 333)})
    assert model.explain(frame)["rule_id"].tolist() == [rule_id for _, rule_id in reference.explain_all(model, frame)]
    found = list(map(made_tests(model.rules, input_columns(model, frame), len(frame)).cover, model.rules))
    expected = [[reference.meets(rule, {"x": x}) for x in frame["x"]] for rule in model.rules]
    assert np.array_equal(found, [pack(np.array(mask)) for mask in expected])
    assert np.bitwise_count(found).sum() == np.sum(expected)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 8, 255, 256, 300])
def test_the_first_set_that_holds_a_row(count):
    masks = np.random.default_rng(count).random((count, 500)) < 1 / (count + 1)
    expected = [next((at for at in range(count) if masks[at, row]), count) for row in range(500)]
    assert first_holders(map(pack, masks), 500).tolist() == expected


# Up to 4 bytes are in one half of a view, up to 12 in both, and longer text lies elsewhere.
_TEXTS = st.builds(str.__add__, st.sampled_from(["", "abc", "abcdefghijk"]), st.text("a\0é", max_size=2))


@seeded(150)
@given(st.lists(st.lists(_TEXTS | st.none()), min_size=1, max_size=3), st.sets(_TEXTS, max_size=4), st.integers(0, 2))
def test_text_is_told_apart_by_its_bytes_as_by_equality(chunks, words, skipped):
    strings = pa.chunked_array(chunks, pa.string())[skipped:]
    codes = {None: -1} | {word: code for code, word in enumerate(sorted(words))}
    assert encode_among("x", strings, words).values.tolist() == [
        codes.get(text, len(words)) for text in strings.to_pylist()
    ]


def test_a_large_value_set():
    listed = ", ".join(f'"v{number}"' for number in range(40))
    values = [*(f"v{number}" for number in range(45)), None]
    assert passes("text", f"x in ({listed})", values) == [True] * 40 + [False] * 6
    assert passes("text", f"x not in ({listed})", values) == [False] * 40 + [True] * 5 + [False]


@pytest.mark.parametrize(
    ("kind", "test", "values", "expected"),
    [
        ("number", "x != 1", [1, None, 2], [False, False, True]),
        ("number", "x <= 0.1", np.array([0.1], "float32"), [False]),
        ("number", "x = 0.5", np.array([0.5, 1], "float16"), [True, False]),
        ("number", "x > 9007199254740992", [2**53, 2**53 + 1], [False, True]),
        ("number", "x = 9007199254740993", pd.array([2**53, 2**53 + 1, None], "Int64"), [False, True, False]),
        ("number", "x <= 9007199254740992", pd.array([2**53, 2**53 + 1, None], "Int64"), [True, False, False]),
        ("number", "x < 1000", np.array([1, 127], "int8"), [True, True]),
        ("number", "x > -1", np.array([0, 2**64 - 1], "uint64"), [True, True]),
        ("number", "x >= 2.5", [2, 3], [False, True]),
        ("number", "x in (2.5, 3)", [2, 3], [False, True]),
        ("number", "x > 5", [math.inf, -math.inf], [True, False]),
        ("number", "x <= 53.85", [Decimal("53.8"), Decimal("53.850"), Decimal("53.9"), None], [1, 1, 0, 0]),
        ("number", "x > 5", ["4", " 6 ", " ", "NA"], [False, True, False, False]),
        ("number", "x > 5", pd.Categorical([4, 6, None]), [False, True, False]),
        ("number", "x is missing", pd.arrays.ArrowExtensionArray(pa.array([math.nan, None, 1.0])), [1, 1, 0]),
        ("number", "x is missing", [None, None], [True, True]),
        ("text", 'x = "a"', ["a", " a", "A", None], [True, False, False, False]),
        ("text", "x is missing", ["", "?", "NA", None], [False, False, False, True]),
        ("text", "x is missing", [math.nan, math.nan], [True, True]),
        ("text", 'x != "a"', pd.Categorical(["b", "a", None], ["z", "b", "a"]), [True, False, False]),
        ("text", 'x = "12"', [12.0, None, 12.5], [True, False, False]),
        ("text", 'x = "12"', [12, "b", None], [True, False, False]),
        ("text", 'x = "(0, 5]"', pd.cut([1, 7], [0, 5, 10]), [True, False]),
        ("text", 'x = "Yes"', [True, False, None], [True, False, False]),
        ("boolean", "x != true", pd.array([True, False, None], "boolean"), [False, True, False]),
        ("boolean", "x = true", [1, 0], [True, False]),
        ("boolean", "x = false", ["TRUE", "false", None], [False, True, False]),
        ("date", "x <= 2024-01-31", pd.to_datetime(["2024-01-31 23:59", "2024-02-01 00:00", None]), [1, 0, 0]),
        ("date", "x = 1969-12-31", pd.to_datetime(["1969-12-31 23:30"]), [True]),
        ("date", "x = 2024-01-31", pd.to_datetime(["2024-01-31 23:30"]).tz_localize("America/New_York"), [True]),
        ("date", "x = 2024-01-31", ["2024-01-31", "31 Jan 2024", ""], [True, True, False]),
        ("date", "x = 2024-01-31", [20240131], [True]),
        ("date", "x is missing", [math.nan], [True]),
    ],
)
def test_meaning(kind, test, values, expected):
    assert passes(kind, test, values) == expected


@pytest.mark.parametrize(
    ("kind", "test", "values", "message"),
    [
        ("number", "x > 5", ["4", "many"], 'row 2, column "x": "many" is not a number'),
        ("text", 'x = "01234"', [1234], 'holds the number 1234, but the rules compare it with the text "01234"'),
        ("text", 'x in ("Y", "yes")', [True], 'tell the text "Y" from "yes"'),
        ("boolean", "x = true", [2], "not a boolean"),
        ("number", "x > 5", [[1, 2]], "cannot be read as number"),
    ],
)
def test_a_column_of_another_type_is_refused(kind, test, values, message):
    with pytest.raises(TableError, match=message):
        passes(kind, test, values)


@pytest.mark.parametrize(("label", "dtype"), [('"a"', "OT"), ("3", "i"), ("0.5", "f"), ("true", "b")])
def test_a_list_without_rules_keeps_the_label_type_and_the_index(label, dtype):
    model = rulegen.loads(f"format 1\ntarget y\ninput unused: number\ndefault {label}\n")
    frame = pd.DataFrame(index=["b", "a", "a"])
    labels = model.predict(frame)
    assert labels.tolist() == [model.default] * 3
    assert labels.dtype.kind in dtype
    assert model.explain(frame).index.equals(frame.index)


def test_columns_are_found_despite_case_and_spaces():
    model = rules("number", "x > 1")
    assert model.predict(pd.DataFrame({"other": [0], " X ": [2]})).tolist() == ["yes"]
    with pytest.raises(TableError, match='no column "x" for the rules to test'):
        model.predict(pd.DataFrame({"other": [0]}))
    with pytest.raises(TableError, match="could be any of"):
        model.predict(pd.DataFrame({"X": [0], " x": [2]}))
    with pytest.raises(TableError, match="repeated"):
        model.predict(pd.DataFrame([[0, 2]], columns=["x", "x"]))


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"x": pa.chunked_array([["a"], [], ["b", None]], pa.string())}),
        pa.record_batch({"x": pa.array(["a", "b", None]).dictionary_encode()}),
        pa.table({"x": pa.chunked_array([pa.array(part).dictionary_encode() for part in (["a"], ["b", None])])}),
        pl.DataFrame({"x": ["a", "b", None]}),
        pl.DataFrame({"x": ["a", "b", None]}, schema={"x": pl.Categorical}),
        pl.DataFrame({"x": ["a", "b", None]}, schema={"x": pl.Enum(["b", "a"])}),
    ],
)
def test_polars_and_arrow_tables(table):
    assert rules("text", 'x = "a"', "x is missing").explain(table)["rule_id"].tolist() == ["R1", "default", "R2"]


def test_what_is_no_table_is_refused():
    with pytest.raises(TableError, match="or the path of a file"):
        rules("text", 'x = "a"').predict([["a"]])


def test_actual_labels_take_the_type_of_the_model():
    model = rulegen.loads("format 1\ntarget y\ndefault 1\n")
    labels = actual_labels(model, pd.DataFrame({"Y": ["1", "0", None, "1.0"]}))
    assert (labels.categories, labels.values.tolist()) == ((0, 1), [1, 0, -1, 1])
