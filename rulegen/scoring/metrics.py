"""The one set of metrics. All come from a confusion matrix, whose cells count rows or sum their weights."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import option
from rulegen.model import DecisionList, Label
from rulegen.options import Aims
from rulegen.scoring.counting import Cases
from rulegen.scoring.goal import cost_matrix, find_class
from rulegen.scoring.risk import Risk, risk_of
from rulegen.wording import NO_FIGURE, percent

_Z_95 = 1.959964


class Measure(StrEnum):
    """Each value is the name of a property of Score."""

    ACCURACY = "accuracy"
    BALANCED_ACCURACY = "balanced_accuracy"
    COST = "cost"
    PRECISION = "precision"
    RECALL = "recall"
    AUC = "auc"
    KS = "ks"

    @property
    def heading(self) -> str:
        if self in (Measure.AUC, Measure.KS):
            return self.upper()
        return "cost a row" if self is Measure.COST else self.replace("_", " ")

    @property
    def as_title(self) -> str:
        return self.heading[0].upper() + self.heading[1:]

    def shown(self, figure: float | None) -> str:
        if self is not Measure.COST:
            return percent(figure)
        return NO_FIGURE if figure is None else f"{figure:,.{0 if figure >= 1000 else 3}f}"


@dataclass(frozen=True, eq=False)
class Score:
    """`confusion[actual, predicted]` counts rows or, if `weighted`, sums their weights. A figure over none is None."""

    classes: tuple[Label, ...]
    confusion: np.ndarray
    rows: int
    weighted: bool
    aims: Aims
    risk: Risk | None = None

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What the goal measures, the chief one first."""
        aims = self.aims
        if aims.rank is not None:
            return Measure.AUC, Measure.KS
        wanted = {
            Measure.PRECISION: aims.focus is not None,
            Measure.RECALL: aims.focus is not None,
            Measure.COST: bool(aims.cost),
            Measure.BALANCED_ACCURACY: aims.balance,
            Measure.AUC: aims.focus is not None,
            Measure.KS: aims.focus is not None,
            Measure.ACCURACY: True,
        }
        return tuple(measure for measure, is_wanted in wanted.items() if is_wanted)

    @property
    def accuracy(self) -> float | None:
        """The share of the rows that get their own label."""
        return ratio(self.confusion.trace(), self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that occur. With a focus, all the others are one class."""
        confusion = self.confusion if self.aims.focus is None else self._focused
        sizes = confusion.sum(axis=1)
        return ratio((confusion.diagonal()[sizes > 0] / sizes[sizes > 0]).sum(), int(np.count_nonzero(sizes)))

    @property
    def cost(self) -> float | None:
        """The mean price of the answer that a row gets. Under `balance`, every class has the same total weight."""
        return ratio((self._counted * self._costs).sum(), self._counted.sum())

    @property
    def precision(self) -> float | None:
        """The precision of the focus class, if there is one."""
        return None if self.aims.focus is None else self.precision_of(self.classes[self._focus])

    @property
    def recall(self) -> float | None:
        """The recall of the focus class, if there is one."""
        return None if self.aims.focus is None else self.recall_of(self.classes[self._focus])

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve of the scores, if the list has a focus."""
        return self.risk.auc if self.risk else None

    @property
    def ks(self) -> float | None:
        """The Kolmogorov-Smirnov statistic of the scores, if the list has a focus."""
        return self.risk.ks if self.risk else None

    def precision_of(self, label: Label) -> float | None:
        """Return the share of the rows given this label that have it."""
        code = self.classes.index(label)
        return ratio(self.confusion[code, code], self.confusion[:, code].sum())

    def recall_of(self, label: Label) -> float | None:
        """Return the share of the rows with this label that are given it."""
        code = self.classes.index(label)
        return ratio(self.confusion[code, code], self.confusion[code].sum())

    @property
    def baseline_label(self) -> Label:
        """The one answer for all rows that a list must beat: the focus, or else the cheapest, or else the commonest."""
        if self.aims.focus is not None:
            return self.classes[self._focus]
        costs = np.round(self._counted.sum(axis=1) @ self._costs, 9)
        return self.classes[np.lexsort((-self.confusion.sum(axis=1), costs))[0]]

    def always(self, label: Label) -> Score:
        """Return the score of giving every row this label."""
        is_label = np.arange(len(self.classes)) == self.classes.index(label)
        risk = self.risk and Risk.of(
            self.risk.focus, (each._replace(label=label, promised=0.0) for each in self.risk.groups)
        )
        return replace(self, confusion=np.outer(self.confusion.sum(axis=1), is_label), risk=risk)

    def as_dict(self) -> dict[str, Any]:
        """Return the figure for each of `measures`."""
        return {str(measure): getattr(self, measure) for measure in self.measures}

    def cells(self) -> list[str]:
        """Return those figures as they are printed."""
        return [measure.shown(getattr(self, measure)) for measure in self.measures]

    @property
    def _counted(self) -> np.ndarray:
        sizes = self.confusion.sum(axis=1, keepdims=True)
        return self.confusion / np.where(sizes > 0, sizes, 1) if self.aims.balance else self.confusion

    @cached_property
    def _costs(self) -> np.ndarray:
        return cost_matrix(self.classes, self.aims.cost)

    @cached_property
    def _focus(self) -> int:
        return find_class(self.aims.focus, self.classes, option.focus)

    @cached_property
    def _focused(self) -> np.ndarray:
        sides = np.eye(2)[(np.arange(len(self.classes)) == self._focus).astype(int)]
        return sides.T @ self.confusion @ sides


def pooled(scores: Sequence[Score]) -> Score:
    """Return the score of all the parts' rows together."""
    confusion = np.sum([score.confusion for score in scores], axis=0)
    risks = [score.risk for score in scores if score.risk]
    risk = Risk.of(risks[0].focus, (group for risk in risks for group in risk.groups)) if risks else None
    return replace(scores[0], confusion=confusion, rows=sum(score.rows for score in scores), risk=risk)


def score_list(model: DecisionList, cases: Cases, aims: Aims, classes: Iterable[Label] = ()) -> Score:
    """Score a list on cases that all have a class. The matrix starts with `classes`, even those that no case has."""
    return score_decided(model, cases, cases.decided(model, cases.masses), aims, classes)


def score_decided(
    model: DecisionList, cases: Cases, decided: np.ndarray, aims: Aims, classes: Iterable[Label]
) -> Score:
    """Score a list, given the weight that each of its rules decides in each class."""
    codes = {
        label: code
        for code, label in enumerate(
            dict.fromkeys(
                (*classes, *cases.actual.categories, *(model.outcomes if model.has_actions else ()), *model.labels)
            )
        )
    }
    confusion = np.zeros((len(codes), len(codes)), decided.dtype)
    actual, predicted = ([codes[label] for label in labels] for labels in (cases.actual.categories, model.labels))
    np.add.at(confusion, np.ix_(actual, predicted), decided.T)
    risk = risk_of(model, decided, cases.actual.codes_of(model.classes[:1])[0])
    return Score(tuple(codes), confusion, cases.rows, cases.weights is not None, aims, risk)


def wilson_interval(correct: float, rows: float) -> tuple[float, float]:
    """Return the 95% score interval of a share, which stays honest for few rows and near 0 and 1."""
    if not rows:
        return 0.0, 1.0
    centre, widened = correct + _Z_95**2 / 2, rows + _Z_95**2
    spread = _Z_95 * math.sqrt(correct * max(rows - correct, 0) / rows + _Z_95**2 / 4)
    # At either end, rounding must not leave the share itself outside.
    return float((centre - spread) / widened) * (correct > 0), 1.0 if correct >= rows else float(
        (centre + spread) / widened
    )


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
