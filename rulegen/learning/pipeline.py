"""From a problem to a rule list."""

from dataclasses import dataclass
from functools import partial

from rulegen.learning.classic import find_classic
from rulegen.learning.compact import find_compact
from rulegen.learning.decoding import Found
from rulegen.learning.finish import finish
from rulegen.learning.problem import Problem
from rulegen.parallel import interruptibly, report
from rulegen.rule_list import RuleList


@dataclass(frozen=True)
class Learning:
    """A list and where it came from: `positions` has, for each of its learned rules, the rule's place in `found`.

    The rules were found on `problem` and counted on `whole`. The two differ only if an engine drew a sample.
    """

    model: RuleList
    problem: Problem
    whole: Problem
    found: Found
    positions: list[int]


def fit(problem: Problem) -> Learning:
    found = find(problem)
    report("Counting rows", 0.0)
    model, positions = finish(problem, found.decoded(), found.default)
    return Learning(model, problem, problem, found, positions)


def find(problem: Problem) -> Found:
    return interruptibly(partial(find_compact if problem.options.method == "compact" else find_classic, problem))
