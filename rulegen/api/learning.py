"""The calls that run the learner."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from rulegen.api.files import training_frame
from rulegen.errors import log, option
from rulegen.files import PathLike
from rulegen.keywords import declared, taking
from rulegen.model import DecisionList
from rulegen.options import DEFAULT_FOLDS, Options, Pruning, Reading, Sampling, Seed, Splitting, Table, Types, Typing
from rulegen.parallel import interruptibly
from rulegen.rule_list import RuleList
from rulegen.settings import lets_in
from rulegen.wording import loosely

if TYPE_CHECKING:
    import pandas as pd

    from rulegen.assessment.cross_validation import CrossValidation
    from rulegen.assessment.summary import Summary
    from rulegen.assessment.sweep import Sweep
    from rulegen.learning.inspection.gains import Gains
    from rulegen.learning.inspection.trace import Trace
    from rulegen.learning.inspection.tree import DecisionTree
    from rulegen.learning.pipeline import Learning
    from rulegen.learning.problem import Problem


@dataclass(eq=False)
class _Labelled(Reading):
    table: Table
    target: Hashable = declared(None, "The column to predict.", "COL")


@dataclass(eq=False)
class Learn(Sampling, _Labelled, Options):
    pass


@taking(Learn)
def learn(call: Learn) -> RuleList:
    """Learn a rule list that predicts the column `target` from the others.

    `table` is a pandas, Polars, Arrow or Spark table, the path of a file or of a Parquet folder or, with `db`, the name
    of a table in that database.
    """
    return _learning(call).model


@dataclass(eq=False, kw_only=True)
class Summarise(Learn):
    cv: int | None = declared(None, "Estimate the figures on new rows from K folds.", "K", least=2)
    test: Table | None = declared(None, "Measure the list on another table.", "FILE")


@taking(Summarise)
def summary(call: Summarise) -> Summary:
    """Learn as `learn` does, and return the list in its summary. `cv` and `test` add figures on new rows."""
    from rulegen.assessment.summary import summarise

    learning = _learning(call)
    return summarise(learning, call.cv, None if call.test is None else _further(call.test, call, learning.model))


@taking(Learn)
def trace(call: Learn) -> Trace:
    """Learn as `learn` does, and tell how each rule came to be. The list is the result's `model`."""
    from rulegen.learning.inspection.trace import trace_of

    return trace_of(_learning(call))


@dataclass(eq=False, kw_only=True)
class CrossValidate(_Labelled, Options):
    cv: int = declared(DEFAULT_FOLDS, "The number of folds.", "K", least=2)


@taking(CrossValidate)
def cross_validate(call: CrossValidate) -> CrossValidation:
    """Estimate, on stratified folds, how the list that `learn` gives would do on new rows."""
    from rulegen.assessment.cross_validation import validate

    return validate(_problem(call), call.cv)[0]


@dataclass(eq=False, kw_only=True)
class SweepBudgets(CrossValidate):
    budgets: Iterable[int] | None = declared(None, "The limits on the number of rules to try.", "N,N,...")


@taking(SweepBudgets)
def sweep(call: SweepBudgets) -> Sweep:
    """Cross-validate `learn` on the same folds for lists of several sizes."""
    from rulegen.assessment.sweep import sweep_over

    return sweep_over(_noted(_problem(call), searches=True), call.budgets, call.cv)


def check_plot(path: PathLike) -> None:
    """Before a sweep, refuse a plot that could not be drawn after it."""
    from rulegen.assessment.sweep import plot_format

    plot_format(path)


@dataclass(eq=False)
class MeasureGains(_Labelled, Splitting):
    pass


@taking(MeasureGains)
def gains(call: MeasureGains) -> Gains:
    """Measure the target's entropy, and the best test of each column on the whole table."""
    from rulegen.learning.inspection.gains import gains_of

    return interruptibly(partial(gains_of, _noted(_problem(call))))


@dataclass(eq=False)
class GrowTree(MeasureGains, Seed, Pruning):
    pass


@taking(GrowTree)
def tree(call: GrowTree) -> DecisionTree:
    """Grow and prune one decision tree. The defaults are those of C4.5 Release 8."""
    from rulegen.learning.inspection.tree import tree_of

    return interruptibly(partial(tree_of, _noted(_problem(call))))


def _learning(call: Learn) -> Learning:
    from rulegen.backends.opening import in_engine
    from rulegen.learning.pipeline import fit
    from rulegen.learning.stored import learn_stored

    needs_file = isinstance(call.validation, str | os.PathLike) and f"a file as {option.validation}"
    opening = in_engine(call.table, call, call.sample, needs_file)
    if opening is None:
        return fit(_problem(call))
    with opening as stored:
        return learn_stored(stored, call.target, Options.loaded(vars(call)), call.sample)


def _problem(call: _Labelled) -> Problem:
    """Read the table, and the kept rules and the validation table if the options name them."""
    from rulegen.learning.problem import kept_rules, make_problem

    kept = kept_rules(options := Options.loaded(vars(call)))
    # An ignored column is left as text, which a formula could not use.
    operands = {loosely(name) for let in lets_in(options.let) for name in let.inputs}
    unread = [name for name in options.ignore if loosely(name) not in operands]
    frame = training_frame(call.table, call, Typing(ignore=unread, types=options.types), kept)
    if isinstance(options.validation, str | os.PathLike):
        training = make_problem(frame, call.target, replace(options, validation=None)).training
        shape = DecisionList(training.target.name, (), (), training.target.categories[0])
        types = {column.name: column.kind for column in training.by_name.values()}
        types = {name: kind for name, kind in types.items() if name not in (let.name for let in training.lets)}
        options.validation = _further(options.validation, call, shape, types)
    return make_problem(frame, call.target, options)


def _further(table: Table, reading: Reading, model: DecisionList, types: Types | None = None) -> pd.DataFrame:
    """Read a test or validation table. It is written as the first one is, but has no part in that one's stray rows."""
    from rulegen.backends.opening import frame_in_memory

    own = {} if isinstance(table, str | os.PathLike) else {"missing": ()}
    return frame_in_memory(table, Reading.among(reading, skip_row=(), **own), model, with_target=True, types=types)


def _noted(problem: Problem, *, searches: bool = False) -> Problem:
    """Tell of the rows and columns that are left out, for a call whose result has no notes."""
    from rulegen.assessment.advice import on_omissions

    for note in on_omissions(problem.training):
        log.info(note)
    for text in problem.training.texts if not searches else ():
        log.info(f'Only learn searches the free text "{text.name}" for words.')
    return problem
