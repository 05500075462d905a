"""The learner as a scikit-learn classifier. Nothing else in rulegen imports scikit-learn."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from rulegen.columns.encoding import as_frame
from rulegen.columns.names import Names
from rulegen.columns.required import input_columns
from rulegen.errors import install
from rulegen.learning.pipeline import fit
from rulegen.learning.problem import Problem, kept_rules, make_problem
from rulegen.model import Label
from rulegen.model.outputs import PROBABILITY
from rulegen.options import Hyperparameters, Options
from rulegen.parallel import threads
from rulegen.scoring.matching import deciding_rules

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"RuleClassifier needs scikit-learn. {install('sklearn')}",
        name=error.name,
    ) from error

# By this factor a rule's label leads the classes that it would otherwise tie with.
_LEAD = 1 + 1e-6


@dataclass(eq=False, kw_only=True, repr=False)
class RuleClassifier(ClassifierMixin, BaseEstimator, Hyperparameters):  # type: ignore[misc]
    """A short, ordered list of rules. X may be an array, or a table with text, dates and gaps.

    The parameters are the keywords of `rulegen.learn`, with `random_state` for its `seed`.

    Attributes
    ----------
    rules_ : RuleList
        The learned list, to print, save or export. An array's columns are named x0, x1 and so on.
    probabilities_ : ndarray of shape (n_rules + 1, n_classes)
        What `predict_proba` answers for each rule, and last for the default.
    set_aside_ : dict
        The columns that were not learned from, such as identifiers, each with the reason.
    classes_, n_features_in_, feature_names_in_
        As in any scikit-learn classifier.
    """

    random_state: int | np.random.RandomState | None = 0

    def __post_init__(self) -> None:
        """Leave the parameters as they were given, as scikit-learn requires. `fit` checks them."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the list. Only the ratios of the weights matter, and a row that weighs 0 is left out."""
        name = getattr(y, "name", None)
        y = validate_data(self, y=y)
        check_classification_targets(y)
        table = self._table(X, reset=True)
        check_consistent_length(table, y)
        self._columns = Names(table.columns).all
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = [label if isinstance(label, Label) else str(label) for label in self.classes_.tolist()]

        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        if weights is not None and not weights.all():
            table, codes, weights = table[weights > 0], codes[weights > 0], weights[weights > 0]
        target = self._target_name(name)
        table = table.set_axis(self._columns, axis=1)
        weighing = (
            None if weights is None else pd.Series(weights, table.index, name=getattr(sample_weight, "name", None))
        )
        options = self._options(weighing)
        with threads(options.threads):
            problem = make_problem(table.assign(**{target: pd.Series(labels).array.take(codes)}), target, options)
            self.rules_ = fit(problem).model
        self.set_aside_ = problem.training.set_aside
        self._answers = np.array([labels.index(label) for label in self.rules_.labels])
        self.probabilities_ = self._probabilities(problem, self._deciders(table), codes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each row's deciding rule."""
        deciders = self.apply(X)
        return self.classes_[self._answers][deciders]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class shares to expect among the new rows that each row's rule decides."""
        deciders = self.apply(X)
        return self.probabilities_[deciders]

    def apply(self, X: Any) -> np.ndarray:
        """Return the position in `rules_.rules` of each row's deciding rule, or their number for the default."""
        check_is_fitted(self, "rules_")
        return self._deciders(self._table(X, reset=False).set_axis(self._columns, axis=1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) or hasattr(X, "schema"):
            return validate_data(self, as_frame(X), reset=reset, skip_check_array=True)
        if isinstance(X, list | tuple):
            # NumPy would turn the numbers of a row that also has text into text.
            plain = np.asarray(X)
            X = np.array(X, object) if plain.dtype.kind == "U" else plain
        array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(array, columns=[f"x{at}" for at in range(array.shape[1])], copy=False)

    def _target_name(self, name: object) -> str:
        """Return the name of y. An array has none, and takes that of the kept rules' target if there are any."""
        kept = kept_rules(Options(keep=self.keep, start_from=self.start_from))
        target = name if isinstance(name, str) and name else "target" if kept is None else kept.target
        while target in self._columns:
            target += "_"
        return target

    def _options(self, weights: pd.Series | None) -> Options:
        settings = self.get_params(deep=False)
        state = settings.pop("random_state")
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        if settings["rank"] is not None:
            raise ValueError("a ranked list gives actions, not classes. Use rulegen.learn(..., rank=...) for one.")
        return Options.loaded(settings | {"seed": int(seed), "weight": weights})

    def _deciders(self, table: pd.DataFrame) -> np.ndarray:
        with threads(self.threads):
            return deciding_rules(self.rules_, input_columns(self.rules_, table), len(table))

    def _probabilities(self, problem: Problem, deciders: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Rows count as the learner weighed them, so `balance` and `cost` move the shares as `class_weight` would."""
        goal, shape = problem.goal, (len(self._answers), len(self.classes_))
        costs = goal.class_weights[goal.labels] * (1 if goal.row_weights is None else goal.row_weights)
        counts = np.bincount(np.ravel_multi_index((deciders, codes), shape), costs, np.prod(shape)).reshape(shape)
        smoothed = counts + self.rules_.smoothing * counts.sum(axis=0) / counts.sum()
        if np.ptp(costs) == 0 and shape[1] > 1:
            # The label gets the file's own figure, and the other classes share the rest.
            own, stated = (np.arange(shape[0]), self._answers), np.array(PROBABILITY.values(self.rules_))
            smoothed[own] = 0
            smoothed *= ((1 - stated) / smoothed.sum(axis=1).clip(1e-300))[:, None]
            smoothed[own] = stated
        led = np.array([_led_by(answer, line) for answer, line in zip(self._answers, smoothed, strict=True)])
        return led / led.sum(axis=1, keepdims=True)


def _checked_weights(sample_weight: Any, rows: int) -> np.ndarray:
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=float, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have a number for each of {rows} rows; its shape is {weights.shape}.")
    if not weights.any():
        raise ValueError("every sample weight is zero, so there is nothing to learn from.")
    return weights


def _led_by(answer: int, counts: np.ndarray) -> np.ndarray:
    """Return the nearest counts in which `answer` leads: it shares evenly with the classes that outnumber it."""
    rivals = np.sort(np.delete(counts, answer))[::-1]
    level = np.max(np.cumsum([counts[answer], *rivals]) / np.arange(1, len(counts) + 1))
    led = np.minimum(counts, level)
    led[answer] = level * _LEAD if np.any(rivals * _LEAD >= level) else level
    return led
