"""Learning from a table that stays in its engine: rules are found on a sample, and finished on counts of all rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from rulegen.backends.patterns import count_patterns, require_column
from rulegen.backends.sampling import ClassCounts, check_unchanged, count_classes, draw
from rulegen.backends.stored import StoredTable
from rulegen.errors import OptionError, option
from rulegen.learning.declaring import FEW_VALUES, as_list
from rulegen.learning.decoding import Found
from rulegen.learning.finish import finish
from rulegen.learning.pipeline import Learning, fit, search
from rulegen.learning.problem import Problem, check_support, kept_rules, make_problem, problem_on
from rulegen.learning.revision import counted_afresh, revised
from rulegen.model import Condition, DecisionList, Kind, Label, Operator, Rule
from rulegen.options import DEFAULT_SAMPLE, Options
from rulegen.parallel import report
from rulegen.settings import lets_in

_REMARK = " Learned from a sample of "


def learn_stored(table: StoredTable, target: object, options: Options, sample: int | None) -> Learning:
    """Learn from a whole table of up to `sample` rows, or else from a sample of that size."""
    if (kept := kept_rules(options)) and target is None:
        target = kept.target
    if target is None:
        raise OptionError(f"name the column to predict, with {option.target}.")
    require_column(options.weight)
    target, size = table.names.find(target, "to use as the target"), int(sample or DEFAULT_SAMPLE)
    names = _wanted_columns(table, target, options)
    if not table.has_more_rows_than(size):
        return fit(make_problem(_with_every_column(table.read(names), table), target, options))

    _check_sampling(options)
    report("Drawing a sample", 0.0)
    counts = count_classes(table, target, table.names.kinds(options.types).get(target), cast(str, options.weight))
    rows = int(counts.sizes.sum())
    check_support(options, rows)
    frame, weights = draw(table, names, counts, size, options.seed)
    problem = _problem_of_sample(_with_every_column(frame, table), weights, target, options, rows)
    problem = replace(problem, training=replace(problem.training, unlabelled=int(counts.rows.sum()) - rows))
    if options.start_from is None:
        return _finish_on_all_rows(table, counts, problem, search(problem)(problem.options), options)
    model, edits = revised(problem)
    whole = _on_all_rows(table, counts, problem, model, options)
    return Learning(counted_afresh(whole, model), problem, whole, None, [], edits)


def _on_all_rows(
    table: StoredTable, counts: ClassCounts, sample: Problem, model: DecisionList, options: Options
) -> Problem:
    """Return the problem on the engine's counts of the rows that meet each mix of a list's rules."""
    report("Counting rows", 0.0)
    patterns, _ = count_patterns(table, model, weight=options.weight)
    check_unchanged(counts.classes, patterns.actual)
    patterns = patterns.labelled()
    return problem_on(sample.training, options, sample.kept, np.zeros(len(patterns), bool), patterns)


def _wanted_columns(table: StoredTable, target: str, options: Options) -> list[str]:
    """Return the columns to fetch. An ignored one stays behind, unless something else needs it."""
    names, kept = table.names, kept_rules(options)
    names.require_distinct()
    weight = None if options.weight is None else names.find(options.weight, "to use as the weight")
    tested = (names.find(used.name, "for the kept rules to test") for used in (kept.used_inputs if kept else ()))
    left = names.find_all(options.ignore, "to ignore") - {
        target,
        weight,
        *tested,
        *(names.find(name, "for a formula") for let in lets_in(options.let) for name in let.inputs),
        *names.find_all(options.use, "to use"),
    }
    return [name for name in names.all if name not in left]


def _with_every_column(frame: pd.DataFrame, table: StoredTable) -> pd.DataFrame:
    """Leave the columns that stayed behind empty, so that the options can still name them."""
    return frame.reindex(columns=table.names.all)


def _check_sampling(options: Options) -> None:
    remedy = f"To read the whole table instead, raise {option.sample} above its number of rows."
    if options.estimate == "validation":
        raise OptionError(
            f"{option.estimate('validation')} counts held-out rows, and the engine counts all rows. {remedy}"
        )
    if options.has_validation_table:
        raise OptionError(
            f"a validation table cannot be joined to a sample: give {option.validation} a fraction. {remedy}"
        )


def _problem_of_sample(
    frame: pd.DataFrame, weights: np.ndarray | None, target: str, options: Options, table_rows: int
) -> Problem:
    """Scale the least support to the sample, and weigh rare classes down to their shares of the table."""
    least = options.min_support and math.ceil(options.min_support * len(frame) / table_rows)
    problem = make_problem(frame, target, replace(options, min_support=least))
    if weights is None:
        return problem
    own = problem.training.weights
    training = replace(problem.training, weights=weights if own is None else weights * own)
    return problem_on(training, problem.options, problem.kept, problem.held)


def _finish_on_all_rows(
    table: StoredTable, counts: ClassCounts, sample: Problem, found: Found, options: Options
) -> Learning:
    rules, any_label = found.decoded(), sample.goal.classes[0]
    probes = _probes(sample, rules, any_label)
    whole = _on_all_rows(table, counts, sample, as_list(sample, [*rules, *probes], any_label), options)
    patterns = whole.cases
    model, positions = finish(whole, rules, found.default)

    covers = zip(probes, patterns.covers(probes), strict=True)
    incomplete = {probe.tests[0].column for probe, cover in covers if cover.any()}
    inputs = (
        replace(each, values=()) if each.name in incomplete and not each.ordered else each for each in model.inputs
    )
    above = [line for line in model.target_comments.above if not line.startswith(_REMARK)]
    above.append(f"{_REMARK}{sample.training.rows:,} of the table's {patterns.rows:,} rows.")
    model = replace(model, inputs=tuple(inputs), target_comments=replace(model.target_comments, above=tuple(above)))
    return Learning(model, sample, whole, found, positions)


def _probes(sample: Problem, learned: Sequence[Rule], label: Label) -> list[Rule]:
    """Return, for each column whose values the file would list, a rule that finds any which the sample lacks."""
    used = {condition.column for rule in learned for condition in rule.tests}
    return [
        Rule("", (Condition(column.name, Operator.NOT_IN, column.categories),), label)
        for column in sample.training.columns
        if column.name in used and column.kind is Kind.TEXT and len(column.categories) <= FEW_VALUES
        if sample.kept is None or column.name not in sample.kept.kinds
    ]
