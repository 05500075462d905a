"""The textbook method: one tree, a rule for each leaf, each rule pruned, the list sorted."""

import numpy as np

from rulegen.errors import OptionError, option
from rulegen.learning.decoding import Chooser, Found, only_default
from rulegen.learning.problem import Problem
from rulegen.learning.rules.directions import directed
from rulegen.learning.rules.evidence import lay_out, meet_tests
from rulegen.learning.rules.extract import extract, paths_of
from rulegen.learning.rules.order import order
from rulegen.learning.rules.prune import prune_rules
from rulegen.learning.sample import draw_sample
from rulegen.learning.selection.charges import even_charges
from rulegen.learning.selection.select import Selector, limits_of
from rulegen.learning.selection.synthetic import evidence_blocks
from rulegen.learning.selection.tradeoff import Tradeoff
from rulegen.learning.trees.build import single_tree
from rulegen.options import Options
from rulegen.parallel import report

# Rules grow in number with the rows, and each is counted on every row.
MOST_ROWS = 1_000_000
# Low enough that only a limit on the list's size decides which stay.
_TOKEN_PRICE = 0.01


def search_classic(problem: Problem) -> Chooser:
    options = problem.options
    if problem.training.rows > MOST_ROWS:
        raise OptionError(
            f"{option.method('classic')} takes up to {MOST_ROWS:,} rows, and there are {problem.training.rows:,}. "
            "Use the default method, or a sample."
        )
    sample = draw_sample(problem)
    if not sample.can_split:
        return lambda _: only_default(sample)
    report("Growing the tree", 0.0)
    tree = single_tree(sample)
    paths = paths_of(sample.data, tree)
    nodes = tree.nodes[paths.nodes]
    is_rule = paths.ends & (nodes["branches"] == 0) & (nodes["weight"] >= 1 - 1e-9)
    leaves = np.flatnonzero(is_rule & ((nodes["label"] == 1) | (not problem.goal.focus)))
    if not len(leaves):
        return lambda _: only_default(sample)
    tests, rules = extract([paths], leaves, nodes["label"][leaves])
    if not len((usable := directed(sample, tests, rules)).sizes):
        return lambda _: only_default(sample)

    blocks, unavoidable = evidence_blocks(sample, None)
    evidence, codes = lay_out(blocks, sample.classes)
    meets = meet_tests(codes, tests)
    pruned = prune_rules(evidence, meets, usable, options.rule_estimate, options.max_conditions).distinct()
    ranking = order(evidence, meets, pruned, options.rule_estimate)

    def choose(wanted: Options) -> Found:
        sized = sample.under(wanted)
        limits = limits_of(sized)
        if len(ranking.bounds) <= limits.max_rules and ranking.rules.sizes.sum() <= limits.max_conditions:
            return Found(sized, tests, ranking.rules, rules, ranking.rules, limits.default)
        # The tests are made again, as holding their sets until the list is finished would double the memory.
        charges, meets = even_charges(sample.data.columns), meet_tests(codes, tests)
        selector = Selector(evidence, codes, charges, tests, meets, ranking, options.rule_estimate, limits)
        chosen = selector.select(Tradeoff(0.0, _TOKEN_PRICE, unavoidable), edit=False)
        return Found(sized, tests, chosen.rules, rules, ranking.rules.take(chosen.origins), chosen.default)

    return choose
