import datetime
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scope import seeded

import rulegen
from rulegen.learning.rounding import decimal_threshold, whole_threshold


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [(53.8, 53.9, 53.85), (0.6, 1.0, 0.8), (-0.4, 0.7, 0), (99.5, 100.25, 100), (1e-9, 3e-9, 2e-9), (2.5, math.inf, 5)],
)
def test_a_decimal_threshold_is_short(below, above, expected):
    assert decimal_threshold(below, above) == expected


@pytest.mark.parametrize(
    ("below", "above", "expected"), [(5, 6, 5), (5.0, 7.0, 6), (49_873, 50_410, 50_000), (-3, -2, -3)]
)
def test_a_whole_threshold_is_round(below, above, expected):
    assert repr(whole_threshold(below, above)) == repr(expected)


@seeded(300)
@given(st.sets(st.floats(allow_nan=False), min_size=2, max_size=2).map(sorted))
def test_a_threshold_parts_its_neighbours(pair):
    below, above = pair
    threshold = decimal_threshold(below, above)
    assert math.isfinite(threshold)
    assert below <= threshold < above or above == -np.finfo(float).max


@seeded(300)
@given(st.floats(-1e6, 1e6), st.floats(1e-5, 1))
def test_a_threshold_is_clear_of_both_as_float32(below, share):
    above = below + share * max(abs(below), 1e-3)
    assert np.float32(below) < np.float32(decimal_threshold(below, above)) < np.float32(above)


@pytest.mark.parametrize("method", ["compact", "classic"])
@pytest.mark.parametrize(
    ("values", "between", "roundest"),
    [
        ([53.8, 53.9], 53.85, 53.8),
        ([5, 6], 5, 5),
        ([679.0, 680.0], 679, 680),
        (np.float32([0.1, 0.2]), 0.15, 0.15),
        ([-math.inf, math.inf], 0, 0),
        (
            pd.to_datetime(["2024-01-30 23:00", "2024-02-01 01:00"]),
            datetime.date(2024, 1, 31),
            datetime.date(2024, 2, 1),
        ),
    ],
)
def test_learned_thresholds_lie_in_the_gap(values, between, roundest, method):
    table = pd.DataFrame({"x": np.repeat(values, [30, 20]), "y": np.repeat(["a", "b"], [30, 20])})
    model = rulegen.learn(table, "y", method=method)
    assert {condition.value for rule in model.rules for condition in rule.conditions} == {
        roundest if method == "compact" else between
    }
    assert model.predict(table).equals(table.y.rename("prediction"))
