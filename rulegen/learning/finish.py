"""The rules, as the file will have them, are counted on every row, sorted and closed with a default.

Whatever was sampled, binned or rounded on the way, the statistics, the order and the limits are exact from here on.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np

from rulegen.columns.cleaning import merged
from rulegen.columns.column import FEWEST_ROWS_SHOWN, Column
from rulegen.errors import OptionError
from rulegen.learning.problem import Problem
from rulegen.learning.selection.groups import assign_bands
from rulegen.logic.directions import breaches
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.model import (
    FIRST_MATCH_REMARK,
    NO_CLEANING,
    NO_COMMENTS,
    Cleaning,
    Decisions,
    Input,
    Kind,
    Label,
    Let,
    Rule,
    Value,
)
from rulegen.model.figures import smoothing_for
from rulegen.model.rules import free_ids
from rulegen.options import Options
from rulegen.rule_list import RuleList
from rulegen.scoring.counting import Count
from rulegen.scoring.matching import pack, unpack
from rulegen.scoring.metrics import ratio
from rulegen.settings import bands_in

# A file lists a text column's values only up to this many.
FEW_VALUES = 25
# These are recorded once the labels have become actions.
_OF_ACTIONS = ("rank", "bands")


def finish(
    problem: Problem, rules: Sequence[Rule], default: int | None, among: Sequence[int] | None = None
) -> tuple[RuleList, list[int]]:
    """Return the list, and the position in `rules` of each learned rule in it. A `default` of None is settled here."""
    classes, covers = problem.goal.classes, problem.cases.covers(rules)
    counts = [problem.count(cover, rule.label) for rule, cover in zip(rules, covers, strict=True)]
    positions = sorted(
        range(len(rules)) if among is None else among, key=lambda position: -problem.bound(counts[position])
    )
    if problem.options.min_support or problem.goal.min_precision or problem.options.chooses_groups:
        positions = _within_limits(problem, rules, covers, positions)
    default = _cheapest_class(problem, covers, positions) if default is None else default
    if problem.options.method == "classic":
        positions = _able_to_fire(problem, rules, covers, positions)
    elif problem.options.rank is None:
        labels = [classes.index(rule.label) for rule in rules]
        # Dropping a rule hands its rows down, which can spoil a lower rule's precision, and so on.
        while positions != (fewer := _changing_decisions(problem, covers, labels, positions, default)):
            positions = _within_limits(problem, rules, covers, fewer) if problem.goal.min_precision else fewer
        if positions and not problem.goal.focus and not _left_over(problem, covers, positions).any():
            # A last rule that takes all the remaining rows is the default in disguise.
            return finish(problem, rules, labels[positions[-1]], positions[:-1])
    model = as_list(problem, [rules[position] for position in positions], classes[default])
    model = _counted(problem, model, [counts[position] for position in positions])
    # Selection went by rates, and smoothing or more rows may have turned two scores round.
    for breach in breaches(model) if problem.kept or problem.options.rank is not None else ():
        if (place := min(breach.rules) - (len(model.rules) - len(positions))) < 0:
            raise OptionError(f'the kept rules go against the {breach.direction} direction of "{breach.column}".')
        return finish(problem, rules, default, positions[:place] + positions[place + 1 :])
    return model, positions


def _counted(problem: Problem, model: RuleList, counts: Sequence[Count]) -> RuleList:
    """Kept rules keep their statistics, but what they decide is counted on these rows too."""
    cases, kept = problem.cases, model.rules[: len(model.rules) - len(counts)]
    deciders, size = cases.deciders(model), len(model.all_rules)
    if not isinstance(problem.own_rows, slice):
        cases, deciders = cases.take(problem.own_rows), deciders[problem.own_rows]
    decided = cases.by_class(deciders, size, cases.repeats)
    plain = cases.decisions(model, decided, 0)
    errors = sum(each.decided - (each.right or 0) for each in plain)
    if problem.options.chooses_groups:  # The labels are not the likelier classes, so they say nothing of the noise.
        errors = sum(min(each.hits or 0, each.decided - (each.hits or 0)) for each in plain)
    smoothing = smoothing_for(errors, cases.rows, model.condition_count, len(model.rules), decided.shape[1])
    if problem.options.rank is not None:
        model = _with_actions(model, cases.decisions(model, decided, smoothing), problem.options)
    statistics = [*[None] * len(kept), *map(problem.statistics, counts)]
    learned = (*model.learned, ("smoothing", smoothing))
    return model.counted(statistics, cases.decisions(model, decided, smoothing), learned=learned)


def _with_actions(model: RuleList, decisions: Sequence[Decisions], options: Options) -> RuleList:
    """Label each group by its band or, without bands, by whether its score is above the rate of all rows."""
    rows, hits, scores = np.array([(each.decided, each.hits, each.score) for each in decisions], float).T
    labels, bands = ("high", "low"), (scores <= hits.sum() / rows.sum() + 1e-3 * (len(rows) == 1)).astype(int)
    if options.bands is not None:
        labels, shares = zip(*bands_in(options.bands), strict=True)
        bands = assign_bands(rows, scores, shares)
    learned = (*(each for each in options.record() if each[0] in _OF_ACTIONS), *model.learned)
    rules = tuple(replace(rule, label=labels[band]) for rule, band in zip(model.rules, bands, strict=False))
    return replace(model, rules=rules, default=labels[bands[-1]], outcomes=labels, learned=learned)


def as_list(problem: Problem, learned: Sequence[Rule], default: Label) -> RuleList:
    """Return the kept rules, if any, and below them the learned ones, which get their ids and inputs here."""
    training, goal = problem.training, problem.goal
    kept = problem.kept or RuleList(training.target.name, (), (), default)
    ids = free_ids(rule.id for rule in kept.rules)
    rules = (*kept.rules, *(replace(rule, id=next(ids)) for rule in learned))
    labels = {default, *(rule.label for rule in rules)}
    remarks = kept.target_comments.above
    return replace(
        kept,
        **declarations_for(problem, kept, rules),
        default=default,
        default_decisions=None,
        default_because=kept.default_because if default == kept.default else None,
        target_comments=replace(
            kept.target_comments, above=(FIRST_MATCH_REMARK,) * (FIRST_MATCH_REMARK not in remarks) + remarks
        ),
        target_cleaning=_shown(training.cleanings.get(training.target.name, NO_CLEANING), labels),
        outcomes=tuple(sorted({*labels, *kept.outcomes, *_common(training.target), *goal.classes[1:] * goal.focus})),
        focus=goal.classes[1] if goal.focus else None,
        learned=tuple(each for each in problem.record() if each[0] not in _OF_ACTIONS),
    )


def declarations_for(
    problem: Problem, kept: RuleList, rules: Sequence[Rule], *, only_new: bool = False
) -> dict[str, Any]:
    """Return some rules as a list's fields, with the inputs and formulas that they need beside those of `kept`.

    With `only_new`, an input that is declared already stays as it is.
    """
    tested = {test.column for rule in rules for test in rule.tests}
    lets = (*kept.lets, *(let for let in problem.training.lets if let.name in tested and let.name not in kept.kinds))
    if not only_new:
        return {"inputs": _inputs(problem, kept, rules, lets), "lets": lets, "rules": tuple(rules)}
    inputs = _inputs(problem, kept, rules, lets)[len(kept.inputs) :] if tested - kept.kinds.keys() else ()
    return {"inputs": (*kept.inputs, *inputs), "lets": lets, "rules": tuple(rules)}


def _within_limits(problem: Problem, rules: Sequence[Rule], covers: np.ndarray, positions: list[int]) -> list[int]:
    """Keep the rules that decide enough rows, and are precise enough both on those and on all that they cover."""
    still_open, staying, room = pack(~problem.taken), [], problem.rows_to_flag
    least = problem.options.min_support or int(problem.options.chooses_groups)
    for position in positions:
        cover, label = covers[position], rules[position].label
        covered, decided = problem.count(cover, label), problem.count(cover & still_open, label)
        precision = min(ratio(part.correct_weight, part.weight) or 0.0 for part in (covered, decided))
        if precision >= problem.goal.min_precision and least <= decided.rows <= room:
            staying.append(position)
            room -= decided.rows
            still_open &= ~cover
    return staying


def _cheapest_class(problem: Problem, covers: np.ndarray, positions: list[int]) -> int:
    """Return the best answer for the rows that no rule decides. Ties go to the best answer for all rows."""
    goal = problem.goal
    masses = problem.cases.repeats if goal.row_weights is None else goal.row_weights
    costs = []
    for rows in (slice(None), _left_over(problem, covers, positions) & ~problem.held):
        by_class = np.bincount(goal.labels[rows], None if masses is None else masses[rows], len(goal.classes))
        costs.append(np.round(by_class @ goal.costs, 6))
    return int(np.lexsort(costs)[0])


def _left_over(problem: Problem, covers: np.ndarray, positions: list[int]) -> np.ndarray:
    covered = reduce(np.bitwise_or, (covers[position] for position in positions), pack(problem.taken))
    return ~unpack(covered, len(problem.taken))


def _changing_decisions(
    problem: Problem, covers: np.ndarray, labels: list[int], positions: list[int], default: int
) -> list[int]:
    """Keep the rules without which some row would get another label."""

    def spread(label: int) -> np.ndarray:
        return -(label >> np.arange(len(problem.goal.classes).bit_length(), dtype=np.int64)[:, None] & 1).view(
            np.uint64
        )

    decided = list(_decided(problem, covers, positions))
    below = np.repeat(spread(default), covers.shape[1], axis=1)  # Each row's label from here down, a bit a line.
    staying = []
    for position, rows in zip(positions[::-1], decided[::-1], strict=True):
        differences = below ^ spread(labels[position])
        if (differences & rows).any():
            staying.append(position)
            below ^= differences & covers[position]
    return staying[::-1]


def _able_to_fire(problem: Problem, rules: Sequence[Rule], covers: np.ndarray, positions: list[int]) -> list[int]:
    """Keep the rules that some row, seen or not, could reach."""
    idle = [place for place, rows in enumerate(_decided(problem, covers, positions)) if not rows.any()]
    if not idle:
        return positions
    draft = as_list(problem, [rules[position] for position in positions], problem.goal.classes[0])
    search, first, shadowed = RuleSearch(draft, wants_rows=False), len(draft.rules) - len(positions), set()
    for place in idle:
        with suppress(OutOfEffortError):
            if search.reaching(first + place) is None:
                shadowed.add(place)
    return [position for place, position in enumerate(positions) if place not in shadowed]


def _decided(problem: Problem, covers: np.ndarray, positions: list[int]) -> Iterator[np.ndarray]:
    """Yield one rule's rows at a time, as the covers of a classic list may be too large to copy."""
    still_open = pack(~problem.taken)
    for position in positions:
        yield covers[position] & still_open
        still_open &= ~covers[position]


def _inputs(problem: Problem, kept: RuleList, rules: Sequence[Rule], lets: Sequence[Let]) -> tuple[Input, ...]:
    """Declare the columns that the rules test. Those of kept rules only gain values and cleaning."""
    training, inputs = problem.training, {declared.name: declared for declared in kept.inputs}
    named: dict[str, dict[Value, None]] = defaultdict(dict)
    operands = {let.name: let.inputs for let in lets}
    for condition in (condition for rule in rules for condition in rule.tests):
        for name in operands.get(condition.column, (condition.column,)):
            named[name].update(dict.fromkeys(condition.whole_values))
    for name, column in training.by_name.items():
        if name not in named:
            continue
        # A kept file may declare, as another type, a column that none of its rules tests.
        declared = (
            inputs[name] if kept.kinds.get(name) is column.kind else _declared(column, named[name], inputs.get(name))
        )
        if column.order and declared.ordered and declared.values != column.order:
            raise OptionError(f'the kept rules give "{name}" another order.')
        declared = replace(declared, values=column.order, ordered=True) if column.order else declared
        values = declared.values
        if values and not declared.ordered:
            values = tuple(map(str, dict.fromkeys((*values, *named[name]))))
        cleaning = merged(
            declared.cleaning, _shown(training.cleanings.get(column.name, NO_CLEANING), {*values, *named[name]})
        )
        inputs[name] = replace(declared, values=values, cleaning=cleaning)
    return tuple(inputs.values())


def _declared(column: Column, named: Collection[Value], earlier: Input | None) -> Input:
    """List a column's values only if they are few, and if none that a few rows have would be shown by this alone."""
    if column.order:
        return Input(column.name, column.kind, column.order, earlier.comments if earlier else NO_COMMENTS, ordered=True)
    has_few = column.kind is Kind.TEXT and len(column.categories) <= FEW_VALUES
    is_listed = has_few and {*_common(column), *named} >= set(column.categories)
    values = tuple(map(str, column.categories)) if is_listed else ()
    return Input(column.name, column.kind, values, earlier.comments if earlier else NO_COMMENTS)


def _common(column: Column) -> Iterable[Label]:
    counts = np.bincount(column.values.astype(np.intp) + 1, minlength=len(column.categories) + 1)[1:]
    return compress(column.categories, counts >= FEWEST_ROWS_SHOWN)


def _shown(cleaning: Cleaning, values: Container[Value]) -> Cleaning:
    """Keep the other spellings only of values that the file has."""
    return replace(cleaning, aliases=tuple(alias for alias in cleaning.aliases if alias[1] in values))
