"""Honest figures: each row is scored by a list that was learned without it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from rulegen.errors import OptionError, RulegenError, option
from rulegen.learning.pipeline import fitter
from rulegen.learning.problem import Problem
from rulegen.model import LOWER_LIMITS, UPPER_LIMITS, Rule
from rulegen.parallel import each, unreported
from rulegen.rule_list import RuleList
from rulegen.scoring.metrics import Measure, Score, pooled, score_list

# Folds are learned side by side, as far as their tables together stay this small.
_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class CrossValidation:
    """A list for each fold. `score` pools the rows of all folds, so a class that a fold lacks does no harm."""

    models: tuple[RuleList, ...]
    fold_scores: tuple[Score, ...]

    @property
    def score(self) -> Score:
        """The score of all rows, each by the list that was learned without it."""
        return pooled(self.fold_scores)

    @property
    def rules(self) -> float:
        """The mean number of rules."""
        return fmean(len(model.rules) for model in self.models)

    @property
    def conditions(self) -> float:
        """The mean number of conditions."""
        return fmean(model.condition_count for model in self.models)

    def recurrence(self, rule: Rule) -> int:
        """Return the number of folds with a rule like this one: the same label, columns and directions."""
        return sum(form_of_rule(rule) in forms for forms in self._forms)

    @cached_property
    def _forms(self) -> list[set[object]]:
        return [set(map(form_of_rule, model.rules)) for model in self.models]

    def standard_error(self, measure: str) -> float | None:
        """Return the standard error of a measure's mean over the folds that have a figure for it."""
        figures = [figure for score in self.fold_scores if (figure := getattr(score, Measure(measure))) is not None]
        return float(np.std(figures, ddof=1) / np.sqrt(len(figures))) if len(figures) > 1 else None

    def as_dict(self) -> dict[str, Any]:
        """Return the sizes, the figures and their standard errors."""
        score = self.score
        errors = {str(measure): self.standard_error(measure) for measure in score.measures}
        return {"rules": self.rules, "conditions": self.conditions, **score.as_dict(), "standard_errors": errors}

    def __str__(self) -> str:
        score = self.score
        figures = ", ".join(f"{m.heading} {cell}" for m, cell in zip(score.measures, score.cells(), strict=True))
        return f"{len(self.models)}-fold {figures}; on average {self.rules:.1f} rules, {self.conditions:.1f} conditions"

    __repr__ = __str__


def form_of_rule(rule: Rule) -> object:
    """Return what rules share if they differ only in their thresholds and values."""
    sides = ((test.column, test.operator in LOWER_LIMITS, test.operator in UPPER_LIMITS) for test in rule.tests)
    return rule.label, frozenset(sides)


def validate(problem: Problem, count: int, settings: Sequence[Mapping[str, Any]] = ({},)) -> list[CrossValidation]:
    """Return a result for each setting of the limits or the simplicity."""
    folds = assign_folds(problem, count)

    def try_fold(fold: int) -> list[tuple[RuleList, Score]]:
        tested = problem.cases.take(np.flatnonzero(folds == fold))
        with unreported():
            models = _learn_without(problem, folds, fold, settings)
        return [(model, score_list(model, tested, problem.options)) for model in models]

    by_fold = each("Cross-validating", try_fold, range(count), at_once=_ROWS_AT_ONCE // problem.training.rows)
    return [CrossValidation(*zip(*results, strict=True)) for results in zip(*by_fold, strict=True)]


def assign_folds(problem: Problem, count: int) -> np.ndarray:
    """Return each row's fold. The rows of a validation table get -1: they serve every fold, and none scores them."""
    own = problem.own_rows
    labels = problem.training.target.values[own]
    if count > len(labels):
        raise OptionError(f"{option.cv(count)} needs a row for each fold, and the table has {len(labels):,}.")
    folds = np.full(problem.training.rows, -1)
    training = problem.training if isinstance(own, slice) else problem.training.take(np.flatnonzero(own))
    folds[own] = training.ranks(problem.options.seed) % count
    return folds


def _learn_without(
    problem: Problem, folds: np.ndarray, fold: int, settings: Sequence[Mapping[str, Any]]
) -> list[RuleList]:
    try:
        fit_with = fitter(problem.take(np.flatnonzero(folds != fold)))
        return [fit_with(setting).model for setting in settings]
    except RulegenError as error:
        raise type(error)(f"{option.cv}: without the rows of fold {fold + 1}, {error}") from None
