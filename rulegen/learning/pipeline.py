"""From a problem to a rule list."""

from dataclasses import dataclass

from rulegen.errors import OptionError, option
from rulegen.learning.classic import find_classic
from rulegen.learning.compact import find_compact
from rulegen.learning.decoding import Found
from rulegen.learning.edits import Edit
from rulegen.learning.finish import finish
from rulegen.learning.problem import Problem
from rulegen.learning.revision import counted_afresh, revised
from rulegen.learning.words import with_pieces
from rulegen.parallel import interruptibly, report
from rulegen.rule_list import RuleList


@dataclass(frozen=True)
class Learning:
    """A list and where it came from: `positions` has, for each of its learned rules, the rule's place in `found`.

    The rules were found on `problem` and counted on `whole`. The two differ only if an engine drew a sample.
    A revised list has its `edits`, and nothing `found`.
    """

    model: RuleList
    problem: Problem
    whole: Problem
    found: Found | None
    positions: list[int]
    edits: tuple[Edit, ...] = ()

    @property
    def search(self) -> Found:
        if self.found is None:
            raise OptionError(f"a list revised by {option.start_from} has no trace. Its summary lists the edits.")
        return self.found


def fit(problem: Problem) -> Learning:
    if problem.options.start_from is not None:
        model, edits = revised(problem)
        return Learning(counted_afresh(problem, model), problem, problem, None, [], edits)
    found = find(problem)
    report("Counting rows", 0.0)
    model, positions = finish(problem, found.decoded(), found.default)
    return Learning(model, problem, problem, found, positions)


def find(problem: Problem) -> Found:
    method = find_compact if problem.options.method == "compact" else find_classic
    return interruptibly(lambda: method(with_pieces(problem)))
