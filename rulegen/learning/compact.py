"""The default method: the paths of many trees, pruned and ordered, of which only those that earn their place stay."""

import numpy as np

from rulegen.learning.decoding import Found, only_default
from rulegen.learning.problem import Problem
from rulegen.learning.rules.evidence import lay_out, meet_tests
from rulegen.learning.rules.order import order
from rulegen.learning.rules.prune import prune_rules
from rulegen.learning.sample import draw_sample
from rulegen.learning.selection.binning import binned, screen_columns
from rulegen.learning.selection.candidates import find_candidates
from rulegen.learning.selection.select import SPARE_TESTS, Selector, limits_of, tradeoff_for
from rulegen.learning.selection.synthetic import evidence_blocks, synthesize

SAMPLE_ROWS = 400_000
_BINS = 128
# Paths this short are offered unpruned too: pruning judges a rule alone, and a list may want the condition.
_SHORT_PATH = 3


def find_compact(problem: Problem) -> Found:
    options = problem.options
    sample = draw_sample(screen_columns(problem), SAMPLE_ROWS)
    if not sample.can_split:
        return only_default(sample)
    sample = binned(sample, _BINS)
    random = np.random.default_rng(options.seed)
    tests, paths = find_candidates(sample, random)
    if not len(paths.sizes):
        return only_default(sample)

    blocks, unavoidable = evidence_blocks(sample, synthesize(sample, random))
    evidence, codes = lay_out(blocks, sample.classes)
    meets = meet_tests(codes, tests, SPARE_TESTS)
    pruned = prune_rules(evidence, meets, paths, options.rule_estimate, options.max_conditions)
    short = paths.take(paths.sizes <= min(_SHORT_PATH, options.max_conditions or _SHORT_PATH))
    ranking = order(evidence, meets, short.joined(pruned).distinct(), options.rule_estimate)

    selector = Selector(
        evidence, codes, sample.data.columns["codes"], tests, meets, ranking, options.rule_estimate, limits_of(sample)
    )
    chosen = selector.select(tradeoff_for(sample, unavoidable), edit=True)
    return Found(sample, chosen.tests, chosen.rules, paths, ranking.rules.take(chosen.origins), chosen.default)
