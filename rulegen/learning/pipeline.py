"""From a problem to a rule list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rulegen.errors import OptionError, option
from rulegen.learning.classic import search_classic
from rulegen.learning.compact import search_compact
from rulegen.learning.decoding import Chooser, Found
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
    return fitter(problem)({})


def fitter(problem: Problem) -> Callable[[Mapping[str, Any]], Learning]:
    """Return a function from other limits or another simplicity to the list. All its calls share one search."""
    choose = None if problem.options.start_from is not None else search(problem)

    def fit_with(changes: Mapping[str, Any]) -> Learning:
        own = problem.with_options(**changes) if changes else problem
        if choose is None:
            model, edits = revised(own)
            return Learning(counted_afresh(own, model), own, own, None, [], edits)
        found = choose(own.options)
        report("Counting rows", 0.0)
        model, positions = finish(own, found.decoded(), found.default)
        return Learning(model, own, own, found, positions)

    return fit_with


def search(problem: Problem) -> Chooser:
    method = search_compact if problem.options.method == "compact" else search_classic
    choose = interruptibly(lambda: method(with_pieces(problem)))
    return lambda options: interruptibly(lambda: choose(options))
