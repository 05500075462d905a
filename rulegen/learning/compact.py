"""The default method: the paths of many trees, pruned and ordered, of which only those that earn their place stay."""

from functools import lru_cache

import numpy as np

from rulegen.learning.decoding import Chooser, Found, only_default
from rulegen.learning.problem import Problem
from rulegen.learning.rules.directions import directed
from rulegen.learning.rules.evidence import lay_out, meet_tests
from rulegen.learning.rules.order import order
from rulegen.learning.rules.prune import prune_rules, shortened
from rulegen.learning.sample import draw_sample
from rulegen.learning.selection.binning import binned, screen_columns
from rulegen.learning.selection.candidates import find_candidates, is_small
from rulegen.learning.selection.charges import charges_for
from rulegen.learning.selection.groups import GroupSelector
from rulegen.learning.selection.select import SPARE_TESTS, Limits, Selector, limits_of
from rulegen.learning.selection.synthetic import evidence_blocks, rate_blocks, synthesize
from rulegen.learning.selection.tradeoff import tradeoff_for
from rulegen.options import Options

SAMPLE_ROWS = 400_000
_BINS = 64
# A path this deep is offered in all its short forms: pruning judges a rule alone, and a list may want another.
_DEEPEST_SHORTENED, _SHORT_RULE = 6, 3


def search_compact(problem: Problem) -> Chooser:
    options = problem.options
    sample = draw_sample(screen_columns(problem), SAMPLE_ROWS)
    if not sample.can_split:
        return lambda _: only_default(sample)
    exact, sample = sample, binned(sample, _BINS)
    random = np.random.default_rng(options.seed)
    tests, paths, usage, skill = find_candidates(sample, random)
    usable = directed(sample, tests, paths)
    if not len(usable.sizes):
        return lambda _: only_default(sample)

    by_groups = options.chooses_groups
    blocks, unavoidable = (
        (rate_blocks(sample, random), 0.0) if by_groups else evidence_blocks(sample, synthesize(sample, random))
    )
    evidence, codes = lay_out(blocks, sample.classes)
    meets = meet_tests(codes, tests, SPARE_TESTS)
    pruned = prune_rules(evidence, meets, usable, options.rule_estimate, options.max_conditions)
    deepest = _DEEPEST_SHORTENED if is_small(sample) or by_groups else _SHORT_RULE + 1
    short = shortened(usable, deepest, min(_SHORT_RULE, options.max_conditions or _SHORT_RULE))
    ranking = order(evidence, meets, short.joined(pruned).distinct(), options.rule_estimate)

    charges = charges_for(exact, sample.data, usage)

    @lru_cache(1)
    def selector_for(limits: Limits) -> Selector:
        return Selector(evidence, codes, charges, tests, meets, ranking, options.rule_estimate, limits)

    def choose(wanted: Options) -> Found:
        sized = sample.under(wanted)
        if by_groups:
            rules, origins = GroupSelector(sized, evidence, meets, tests, charges, ranking).select()
            return Found(sized, tests, rules, paths, origins, 0)
        chosen = selector_for(limits_of(sized)).select(tradeoff_for(sized, unavoidable, skill), edit=True)
        return Found(sized, chosen.tests, chosen.rules, paths, ranking.rules.take(chosen.origins), chosen.default)

    return choose
