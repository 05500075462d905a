"""Whole trees, gains and rule lists against plain-Python twins, on seeded random tables."""

import pytest
from support import plain_rules, plain_tree
from support.reference import holds
from support.scope import only_in_the_whole_suite, scaled

import rulegen

SEEDS = range(scaled(30))

TREES = [
    {},
    {"prune": "none"},
    {"prune": "reduced-error"},
    {"confidence": 0.1, "min_cases": 1},
    {"min_cases": 5},
    {"criterion": "gain"},
    {"criterion": "gain", "prune": "none"},
    {"splits": "subsets"},
    {"splits": "subsets", "criterion": "gain", "prune": "reduced-error"},
    {"intervals": True},
    {"intervals": True, "splits": "subsets", "prune": "none"},
]
LISTS = [
    {},
    {"prune": "none"},
    {"estimate": "normal", "confidence": 0.1},
    {"estimate": "validation", "prune": "none"},
    {"estimate": "validation", "prune": "reduced-error"},
    {"splits": "subsets", "prune": "none"},
    {"intervals": True, "prune": "none"},
]


@pytest.fixture
def both(random_rows, as_options):
    """Yield, for each seed, the twin and the keywords that pose the same problem to rulegen."""

    def pairs(options):
        if "intervals" in options:  # They have kernels of their own to compile.
            only_in_the_whole_suite()
        for seed in SEEDS:
            rows, validation = random_rows(seed)
            if not {"reduced-error", "validation"} & set(options.values()):
                validation = ()
            yield seed, plain_tree.Learner(rows, validation, **options), as_options(rows, validation, options)

    return pairs


def passing(twin, condition):
    return frozenset(value for value in twin.values[condition.column] if holds(condition, value))


def outline(twin, tree):
    """List each node's depth, test, label and the values that can reach it."""
    allowed = {None: {name: set(values) for name, values in twin.values.items()}}
    for node in tree.nodes:
        allowed[node.id] = own = dict(allowed[node.parent])
        for condition in node.conditions:
            own[condition.column] = own[condition.column] & passing(twin, condition)
        yield node.depth, node.column, node.label, own, dict(node.counts)


def twin_outline(node, allowed, depth=0):
    yield depth, node.test and node.test.column, node.label, allowed, pytest.approx(node.counts)
    for child, values in zip(node.children, node.test.branches if node.test else (), strict=True):
        yield from twin_outline(child, allowed | {node.test.column: allowed[node.test.column] & values}, depth + 1)


@pytest.mark.parametrize("options", TREES, ids=str)
def test_trees(both, options):
    leaves = 0
    for seed, twin, keywords in both(options):
        tree, expected = rulegen.tree(**keywords), twin.tree()
        everything = {name: set(values) for name, values in twin.values.items()}
        assert list(outline(twin, tree)) == list(twin_outline(expected, everything)), seed
        wrong = [sum(plain_tree.predict(expected, r) != r["y"] for r in rows) for rows in (twin.rows, twin.validation)]
        assert [tree.errors, tree.validation_errors] == wrong, seed
        assert tree.leaves == len(expected.leaves())
        leaves += tree.leaves
    assert leaves > 3 * len(SEEDS)


def test_the_tables_call_for_raising_and_for_intervals(both):
    twins = [twin for _, twin, _ in both({"intervals": True})]
    tests = [(twin, node.test) for twin in twins for node in twin.tree().splits()]
    assert any(twin.is_number(test.column) and len(test.branches) > 2 for twin, test in tests)
    assert any(twin.has_raised for twin in twins)


@pytest.mark.parametrize("options", [{}, {"criterion": "gain"}, {"splits": "subsets"}, {"intervals": True}], ids=str)
def test_gains(both, options):
    for seed, twin, keywords in both(options):
        gains, cases = rulegen.gains(**keywords), [(row, 1.0) for row in twin.rows]
        assert gains.entropy == pytest.approx(plain_tree.class_entropy(cases))
        assert gains.chosen == getattr(twin.choose(cases), "column", None), seed
        for column in gains.columns.values():
            test = twin.best_test(cases, column.name)
            if test is None:
                assert column.remark not in (None, "chosen", "gain below average"), seed
                continue
            textbook = plain_tree.measure(cases, column.name, test.branches)
            expected = pytest.approx([textbook.gain, test.gain, test.split_info], abs=1e-9)
            assert [column.gain, column.net_gain, column.split_info] == expected, seed
            if twin.is_number(column.name):
                assert twin.between(column.name, column.thresholds) == test.branches, seed
            elif column.subset:
                assert set(column.subset) == test.branches[0], seed


@pytest.mark.parametrize("options", LISTS, ids=str)
def test_classic_lists_and_their_traces(both, options):
    dropped = 0
    for seed, twin, keywords in both(options):
        trace = rulegen.trace(**keywords, method="classic")
        expected, default = plain_rules.classic(twin, options.get("estimate", "pessimistic"))
        assert (len(trace.rules), trace.model.default) == (len(expected), default), seed
        for traced, plain in zip(trace.rules, expected, strict=True):
            rule, steps = traced.rule, [step.condition for step in traced.steps]
            assert rule.label == plain["label"], seed
            assert set(meanings(twin, rule.conditions)) == {(c[0], c[2]) for c in plain["conditions"]}, seed
            assert meanings(twin, traced.path) == [(c[0], c[2]) for c in plain["path"]], seed
            assert meanings(twin, steps) == [(c[0], c[2]) for c in plain["dropped"]], seed
            figures = rule.statistics.rows, rule.statistics.correct, rule.bound
            assert figures == pytest.approx(plain["count"], abs=0.00051), seed
            dropped += len(steps)
    assert dropped > len(SEEDS) / 2


def meanings(twin, conditions):
    return [(condition.column, passing(twin, condition)) for condition in conditions]
