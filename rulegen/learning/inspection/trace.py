"""How each rule of a list came to be: the path that it started as, and every change on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rulegen.errors import option
from rulegen.language.printer import format_conditions, format_share
from rulegen.learning.pipeline import Learning
from rulegen.learning.rules.extract import NO_TEST
from rulegen.model import Condition, Rule, Statistics, format_name, format_value
from rulegen.rule_list import RuleList

PRUNING, LIMIT, SELECTION = "pruning", "max_conditions", "selection"

# The covers that are held at once, in bits.
_BATCH_BITS = 1 << 28


@dataclass(frozen=True)
class TraceStep:
    """One condition is dropped or, given a `replacement`, changed: `by` pruning, max_conditions or selection."""

    by: str
    condition: Condition
    replacement: Condition | None
    before: Statistics
    after: Statistics

    def __str__(self) -> str:
        change = f"drops {self.condition}"
        if self.replacement is not None:
            change = f"changes {self.condition} to {self.replacement}"
        bounds = f"bound {format_share(self.before.bound)} -> {format_share(self.after.bound)}"
        return f"{option.max_conditions if self.by == LIMIT else self.by} {change}: {bounds} {_counts(self.after)}"


@dataclass(frozen=True)
class RuleTrace:
    """`path` runs from the root down, and `start` counts it. A rule that was kept as written has neither."""

    rule: Rule
    path: tuple[Condition, ...] = ()
    start: Statistics | None = None
    steps: tuple[TraceStep, ...] = ()

    def __str__(self) -> str:
        rule = self.rule
        heading = (
            f"rule {format_name(rule.id)}: if {format_conditions(rule.conditions)} then {format_value(rule.label)}"
        )
        if self.start is None:
            return f"{heading}\n  kept as written\n"
        path = f"path {' and '.join(map(str, self.path))}: bound {format_share(self.start.bound)} {_counts(self.start)}"
        return "\n  ".join([heading, path, *map(str, self.steps or ["nothing dropped"])]) + "\n"


@dataclass(frozen=True)
class Trace:
    """A learned list, and the history of each of its rules."""

    model: RuleList
    rules: tuple[RuleTrace, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules)) or "There is no rule to trace: the list is only its default.\n"


def _counts(statistics: Statistics) -> str:
    return f"({statistics.correct:,} right of {statistics.rows:,})"


def trace_of(learning: Learning) -> Trace:
    model, decoder = learning.model, learning.search.decoder
    first_learned = len(model.rules) - len(learning.positions)
    learned = list(zip(model.rules[first_learned:], _histories(learning), strict=True))
    drafts = [
        replace(rule, conditions=tuple(map(decoder.condition, tests)))
        for rule, history in learned
        for tests in history.drafts()
    ]
    counts = _counted(learning, drafts)
    traces = [RuleTrace(rule) for rule in model.rules[:first_learned]]
    for rule, (path, edits) in learned:
        start, steps = next(counts), list[TraceStep]()
        for by, test, replacement in edits:
            new = None if replacement is None else decoder.condition(replacement)
            before, after = steps[-1].after if steps else start, next(counts)
            # Pruning never lowers a bound. A short form of a path may, and then selection preferred it.
            cause = SELECTION if by == PRUNING and after.bound < before.bound else by
            steps.append(TraceStep(cause, decoder.condition(test), new, before, after))
        traces.append(RuleTrace(rule, tuple(map(decoder.condition, path)), start, tuple(steps)))
    return Trace(model, tuple(traces))


class _Edit(NamedTuple):
    by: str
    test: int
    replacement: int | None = None


class _History(NamedTuple):
    path: list[int]
    edits: list[_Edit]

    def drafts(self) -> Iterator[list[int]]:
        """Yield the tests of the path, and those left after each edit."""
        tests = self.path
        yield tests
        for _, old, new in self.edits:
            tests = [test for test in tests if test != old] + ([] if new is None else [new])
            yield tests


def _histories(learning: Learning) -> Iterator[_History]:
    found, longest = learning.search, learning.problem.options.max_conditions
    in_tree_order = {frozenset(path): path for path in map(_listed, found.paths.tests.tolist())}
    for position in learning.positions:
        tests, size = _listed(found.origins.tests[position].tolist()), found.origins.sizes[position]
        pruning = [
            _Edit(LIMIT if longest and place >= longest else PRUNING, tests[place])
            for place in reversed(range(size, len(tests)))
        ]
        final = found.rules.tests[position, : found.rules.sizes[position]].tolist()
        yield _History(in_tree_order[frozenset(tests)], [*pruning, *_selection(learning, tests[:size], final)])


def _listed(tests: list[int]) -> list[int]:
    return [test for test in tests if test != NO_TEST]


def _selection(learning: Learning, pruned: list[int], final: list[int]) -> Iterator[_Edit]:
    """Yield the net changes. A rule has one test on each side of a column, which pairs a test with its successor."""
    sides, condition = learning.search.tests.records[["column", "side"]], learning.search.decoder.condition
    successors = {sides[test].item(): test for test in final}
    for test in reversed(pruned):
        successor = successors.get(sides[test].item())
        if successor is None or condition(successor) != condition(test):
            yield _Edit(SELECTION, test, successor)


def _counted(learning: Learning, drafts: list[Rule]) -> Iterator[Statistics]:
    """Yield each draft's statistics, counted and rounded as those in the rule file are."""
    problem = learning.problem
    batch = _BATCH_BITS // problem.training.rows + 1
    for start in range(0, len(drafts), batch):
        rules = drafts[start : start + batch]
        for rule, cover in zip(rules, problem.cases.covers(rules), strict=True):
            yield problem.statistics(problem.count(cover, rule.label))
