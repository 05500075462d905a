"""The kernels that work on bits and tallies, each against a slow twin that works a row at a time."""

import math
from collections import Counter

import numba
import numpy as np
import pytest
from support.scope import scaled

from rulegen.learning.rules import extract
from rulegen.learning.rules.evidence import UNIT, lay_out, meet_tests
from rulegen.learning.rules.order import order
from rulegen.learning.rules.prune import prune_rules
from rulegen.learning.sample import Block, assemble
from rulegen.learning.selection.charges import charges_of_rules, even_charges
from rulegen.learning.selection.draft import Terms, context, costs_by_class, new_draft, offer, profit, remove
from rulegen.learning.selection.select import Limits, Selector
from rulegen.learning.selection.tradeoff import Tradeoff
from rulegen.learning.trees.histogram import fill_histogram, new_histogram
from rulegen.learning.trees.nodes import CASE
from rulegen.model.bounds import lower_bound
from rulegen.options import Options
from rulegen.scoring.matching import pack

ESTIMATE = Options().rule_estimate
SEEDS = range(scaled(12))
COLUMNS, SIZE, CLASSES = 5, 70, 3

# Only kernels can call a step, so these are compiled again with a way in from Python.
call_tally, call_profit = numba.njit(fill_histogram.py_func), numba.njit(profit.py_func)


class World:
    """Random rows, tests and rules, as the kernels hold them and as plain masks."""

    def __init__(self, seed, rows=700):
        random = np.random.default_rng(seed)
        self.codes = random.integers(SIZE + 1, size=(COLUMNS, rows)).astype(np.uint16)
        signal = (self.codes[0] > 30).astype(int) + (self.codes[1] % 3 == 0)
        self.labels = np.where(random.random(rows) < 0.8, signal, random.integers(CLASSES, size=rows))
        self.costs = random.choice([0.5, 1.0, 4.0], rows)
        self.tests = random_tests(random)
        self.rules = random_rules(random, self.tests)
        self.evidence, self.laid_out = lay_out([Block(self.codes, self.labels, self.costs, 1.0)], CLASSES)
        self.meets = meet_tests(self.laid_out, self.tests, spare=200)
        self.charges = even_charges(assemble(self.codes, [np.arange(SIZE)] * COLUMNS, [True] * COLUMNS).columns)

    def cover(self, listed, tests=None):
        records, sets = tests or self.tests
        covered = np.ones(len(self.labels), bool)
        for test in records[list(listed)]:
            words = sets[test["set"] :]
            passing = [
                code
                for code in range(SIZE + 1)
                if (test["low"] <= code <= test["high"] if test["set"] < 0 else int(words[code // 64]) >> code % 64 & 1)
            ]
            covered &= np.isin(self.codes[test["column"]], passing)
        return covered

    def bound(self, cover, label):
        return lower_bound(np.sum(self.labels[cover] == label), cover.sum())

    def worth(self, rules, default):
        predicted = np.full(len(self.labels), default)
        for cover, label in reversed(rules):
            predicted[cover] = label
        return self.costs[predicted == self.labels].sum()


def random_tests(random):
    records = []
    for index in range(40):
        cut, column = random.integers(1, SIZE), index % COLUMNS
        ranges = [(column, extract.UPPER, 1, cut, -1), (column, extract.LOWER, cut + 1, SIZE, -1)]
        records.append((column, extract.CATEGORY, 0, SIZE, 2 * index) if column == 1 else ranges[index % 2])
    sets = random.integers(1 << 63, size=80, dtype=np.uint64) & ~np.uint64(1)
    return extract.Tests(np.array(records, extract.TEST), sets)


def random_rules(random, tests, count=150):
    listed = [
        [column + COLUMNS * random.integers(8) for column in random.permutation(COLUMNS)[:4]] for _ in range(count)
    ]
    return extract.CodedRules(
        np.array(listed, np.int32), random.integers(1, 5, count), random.integers(CLASSES, size=count)
    )


@pytest.mark.parametrize("shift", [0, 3])
@pytest.mark.parametrize(("rows", "size"), [(500, 4), (100, 20), (30, 200), (300, 9000)])
def test_tally_sums_by_code_and_class_in_order(rows, size, shift):
    random = np.random.default_rng(rows)
    codes, work = random.integers(size + 1, size=rows).astype(np.uint16), new_histogram(rows, size)
    for _ in range(2):  # The second round would see whatever the first left behind.
        cases = np.array([(row, random.integers(3), random.integers(1, 4)) for row in range(rows)], CASE)
        cells = work.cells[: call_tally(cases, codes, size, shift, 3, work)]
        expected, found = Counter(), Counter()
        for row, label, weight in cases.tolist():
            expected[math.ceil(codes[row] / 2**shift), label] += weight
        for code, label, weight in cells.tolist():
            found[code, label] += weight
        assert found == expected
        assert cells["code"].tolist() == sorted(cells["code"])


@pytest.mark.parametrize("size", [5, 63, 64, 200])
def test_a_set_of_any_size_passes_its_members(size):
    random = np.random.default_rng(size)
    codes, is_member = random.integers(size + 1, size=(1, 512)).astype(np.uint16), random.random(256) < 0.5
    test = np.array([(0, extract.CATEGORY, 0, size, 0)], extract.TEST)
    [passed] = meet_tests(codes, extract.Tests(test, pack(is_member)))
    assert np.array_equal(passed, pack(is_member[codes[0]]))


@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_and_savings_are_those_of_the_rows(seed):
    world = World(seed)
    ranking = order(world.evidence, world.meets, world.rules, ESTIMATE)
    for tests, size, label, bound, costs in zip(*ranking.rules, ranking.bounds, ranking.savings, strict=True):
        cover = world.cover(tests[:size])
        assert bound == pytest.approx(world.bound(cover, label))
        assert costs / UNIT == world.costs[cover & (world.labels == label)].sum()
    assert ranking.bounds.tolist() == sorted(ranking.bounds, reverse=True)


@pytest.mark.parametrize("longest", [None, 2])
@pytest.mark.parametrize(("seed", "rows"), [(0, 700), (1, 700), (2, 30_000)])
def test_pruning_drops_the_best_condition_while_the_bound_holds(seed, rows, longest):
    world = World(seed, rows)
    pruned = prune_rules(world.evidence, world.meets, world.rules, ESTIMATE, longest)
    for tests, size, label, found, found_size in zip(*world.rules, pruned.tests, pruned.sizes, strict=True):
        kept = tests[:size].tolist()
        while len(kept) > 1:
            bounds = [world.bound(world.cover(kept[:i] + kept[i + 1 :]), label) for i in range(len(kept))]
            if max(bounds) < world.bound(world.cover(kept), label) - 1e-12 and len(kept) <= (longest or 4):
                break
            del kept[max(i for i, bound in enumerate(bounds) if bound >= max(bounds) - 1e-12)]
        assert found[:found_size].tolist() == kept


@pytest.mark.parametrize("seed", SEEDS)
def test_profit_is_the_difference_that_a_rule_makes(seed):
    world, terms = World(seed), Terms(0.25 * UNIT, 0.0, 0.0, 0.0, 0.0)
    ranking = order(world.evidence, world.meets, world.rules, ESTIMATE)
    draft = offer(
        world.evidence, new_draft(world.evidence, 4, 0), world.meets, ranking, 1.0 * ranking.rules.sizes, terms
    )
    assert len(draft.listed) > 3

    def listed():
        return [
            (world.cover(draft.tests[s, : draft.rules[s]["length"]]), draft.rules[s]["label"]) for s in draft.listed
        ]

    for place in np.random.default_rng(seed).integers(len(draft.listed) - np.arange(3)):
        before, slot = world.worth(listed(), 0), draft.listed[place]
        context(world.evidence, draft, 0)
        assert costs_by_class(world.evidence, draft.right[len(draft.listed)]).sum() / UNIT == before
        remove(draft, place)
        expected = before - world.worth(listed(), 0) - 0.25 * draft.rules[slot]["length"]
        assert call_profit(world.evidence, draft, slot, place, terms) / UNIT == expected


def selected_loss(world, edit):
    tradeoff, limits = Tradeoff(0.6, 0.3), Limits(np.inf, np.inf, 1.0, 0.0, None)
    ranking = order(world.evidence, world.meets, world.rules, ESTIMATE)
    selector = Selector(
        world.evidence, world.laid_out, world.charges, world.tests, world.meets, ranking, ESTIMATE, limits
    )
    chosen = selector.select(tradeoff, edit=edit)
    rules = [(world.cover(tests[:size], chosen.tests), label) for tests, size, label in zip(*chosen.rules, strict=True)]
    bounds = [world.bound(*rule) for rule in rules]
    assert bounds == sorted(bounds, reverse=True)
    return tradeoff.loss(world.costs.sum() - world.worth(rules, chosen.default), chosen.rules.sizes.sum())


def test_tuning_beats_plain_selection_and_keeps_the_order():
    gains = [selected_loss(world, edit=False) - selected_loss(world, edit=True) for world in map(World, SEEDS)]
    assert np.median(gains) > 1


def test_a_condition_is_charged_for_its_column_its_cut_and_its_values():
    world, random = World(0), np.random.default_rng(0)
    by_column, by_cut = random.random(COLUMNS), random.random(COLUMNS * (SIZE + 1))
    charges = world.charges._replace(by_column=by_column, by_cut=by_cut, a_value=0.25, a_new_cut=0.5)

    def charge(column, side, low, high, first_word):
        if side != extract.CATEGORY:
            return by_column[column] + 0.5 + by_cut[column * (SIZE + 1) + (high if side == extract.UPPER else low - 1)]
        members = sum(int(world.tests.sets[first_word + code // 64]) >> code % 64 & 1 for code in range(SIZE + 1))
        return by_column[column] + 0.25 * (min(members, SIZE - members) - 1)

    expected = [
        sum(charge(*world.tests.records[test].item()) for test in tests[:size])
        for tests, size, _ in zip(*world.rules, strict=True)
    ]
    assert charges_of_rules(charges, world.tests, world.rules) == pytest.approx(expected)
