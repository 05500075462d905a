"""What spares work on a large table changes nothing that matters."""

import time

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen.learning.problem import make_problem
from rulegen.learning.sample import draw_sample
from rulegen.learning.trees.grow import grow
from rulegen.learning.trees.split import Growth
from rulegen.options import Options
from rulegen.parallel import each, threads


def grown(table, **growth):
    sample = draw_sample(make_problem(table, "y", Options()))
    rows = sample.learning
    return grow(sample.data, rows, sample.labels[rows], 1.0, sample.classes, Growth(collapses=False, **growth)).nodes


def policy(noise):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(5000, 3)).round(4), columns=[*"abc"])
    return table.assign(y=((table.a > 0.3) & (table.b < 0.8)) ^ (random.random(len(table)) < noise))


def test_a_tree_keeps_to_its_splits_and_spends_them_near_the_root():
    whole, small = grown(policy(0.2), penalty=0.0), grown(policy(0.2), penalty=0.0, most_splits=40.0)
    assert 10 < np.count_nonzero(small["branches"]) <= 40 < np.count_nonzero(whole["branches"])
    assert small[["column", "high", "weight"]][:2].tolist() == whole[["column", "high", "weight"]][:2].tolist()


def test_columns_that_are_compared_roughly_are_cut_exactly():
    exact, rough = grown(policy(0)), grown(policy(0), rough_codes=64)
    assert len(exact) == 5
    assert rough[["high", "weight", "errors"]].tolist() == exact[["high", "weight", "errors"]].tolist()


def test_a_classic_list_is_the_same_if_its_covers_do_not_fit_in_memory(monkeypatch):
    options = {"method": "classic", "prune": "none", "min_support": 3}
    expected = rulegen.learn(policy(0.2), "y", **options)
    monkeypatch.setattr("rulegen.learning.finish._BITS_HELD", 0)
    assert len(expected.rules) > 1
    assert str(rulegen.learn(policy(0.2), "y", **options)) == str(expected)


def test_shared_work_keeps_its_order_and_raises_the_first_items_error():
    def fail(item):
        time.sleep(0.05 * (item == 0))
        raise IndexError(item)

    with threads(3):
        assert each(None, lambda outer: sum(each(None, abs, range(outer))), range(20)) == [
            sum(range(outer)) for outer in range(20)
        ]
        with pytest.raises(IndexError, match="0"):
            each(None, fail, range(5))
