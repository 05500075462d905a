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
from rulegen.parallel import listener
from rulegen.rule_list import RuleList
from rulegen.scoring.metrics import Measure, Score, pooled, score_list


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
        return sum(_shape(rule) in shapes for shapes in self._shapes)

    @cached_property
    def _shapes(self) -> list[set[object]]:
        return [set(map(_shape, model.rules)) for model in self.models]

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


def _shape(rule: Rule) -> object:
    sides = ((test.column, test.operator in LOWER_LIMITS, test.operator in UPPER_LIMITS) for test in rule.tests)
    return rule.label, frozenset(sides)


def validate(problem: Problem, count: int, settings: Sequence[Mapping[str, Any]] = ({},)) -> list[CrossValidation]:
    """Return a result for each setting of the limits or the simplicity."""
    folds, tell = assign_folds(problem, count), listener.get()
    models, scores = [], []
    token = listener.set(lambda _stage, _share: None)
    try:
        for fold in range(count):
            tell("Cross-validating", fold / count)
            models.append(_learn_without(problem, folds, fold, settings))
            tested = problem.cases.take(np.flatnonzero(folds == fold))
            scores.append([score_list(model, tested, problem.options) for model in models[-1]])
    finally:
        listener.reset(token)
    return list(map(CrossValidation, zip(*models, strict=True), zip(*scores, strict=True)))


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
