"""Learned rules become a list: they get their ids, and the target, inputs and formulas get their declarations."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from rulegen.columns.cleaning import merged
from rulegen.columns.column import FEWEST_ROWS_SHOWN, Column
from rulegen.errors import OptionError
from rulegen.learning.problem import Problem
from rulegen.model import FIRST_MATCH_REMARK, NO_CLEANING, Cleaning, Input, Kind, Label, Let, Rule, Value
from rulegen.model.rules import NO_COMMENTS, free_ids
from rulegen.rule_list import RuleList

# A file lists a text column's values only up to this many.
FEW_VALUES = 25
# These are recorded once the labels have become actions.
OF_ACTIONS = ("rank", "bands")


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
        learned=tuple(each for each in problem.record() if each[0] not in OF_ACTIONS),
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
