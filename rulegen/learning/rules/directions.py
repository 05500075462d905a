"""Paths lose the tests that point against a column's direction."""

import numpy as np

from rulegen.learning.rules.extract import LOWER, UPPER, CodedRules, Tests
from rulegen.learning.sample import Sample
from rulegen.logic.directions import DIRECTIONS


def leanings(sample: Sample, tests: Tests, rules: CodedRules) -> np.ndarray:
    """Return for each test of each rule 1 if it takes the riskier side of a directed column, -1 if the safer."""
    directions, records = sample.problem.directions, tests.records
    signs = np.array([DIRECTIONS.get(directions.get(column.name, ""), 0) for column in sample.problem.training.columns])
    by_test = signs[records["column"]] * ((records["side"] == LOWER).astype(int) - (records["side"] == UPPER))
    return by_test[rules.tests] * (np.arange(rules.tests.shape[1]) < rules.sizes[:, None])


def directed(sample: Sample, tests: Tests, rules: CodedRules) -> CodedRules:
    """Drop the tests by which a rule for the focus would select the safer side, or another rule the riskier."""
    if not sample.problem.directions:
        return rules
    is_contrary = leanings(sample, tests, rules) * (2 * rules.labels[:, None] - 1) < 0
    places = np.argsort(
        is_contrary + 2 * (np.arange(rules.tests.shape[1]) >= rules.sizes[:, None]), axis=1, kind="stable"
    )
    kept = CodedRules(
        np.take_along_axis(rules.tests, places, axis=1), rules.sizes - is_contrary.sum(axis=1), rules.labels
    )
    return kept.take(kept.sizes > 0)
