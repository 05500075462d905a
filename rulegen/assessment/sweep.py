"""Cross-validated scores for lists of several sizes, as a table and a plot from which to pick a budget."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegen.assessment.cross_validation import CrossValidation, assign_folds, validate
from rulegen.errors import Mention, OptionError, install, option, together
from rulegen.files import PathLike, write_file
from rulegen.learning.pipeline import fitter
from rulegen.learning.problem import Problem
from rulegen.model import format_value, whole_as_int
from rulegen.scoring.metrics import Measure, Score
from rulegen.wording import NO_FIGURE, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LADDER = (1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500, 800)
_MOST_BUDGETS = 4
# Of the simplicity. A table without noise gets no longer list from these, and then they are not tried.
_LOOSER, _LONGER = (0.5, 0.2), 1.25
# Each format, with the metadata that keeps the time of day out of it.
_FORMATS: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MOST_ON_A_LINEAR_AXIS = 25


@dataclass(frozen=True)
class SweepStep:
    """`options` are the keywords that, added to those of the sweep, make `rulegen.learn` give a list of this kind."""

    options: dict[str, Any]
    result: CrossValidation

    @property
    def name(self) -> str:
        """Those options, as they would be typed."""
        return (
            together(*(Mention(key)(whole_as_int(round(value, 6))) for key, value in self.options.items()))
            or "no limit"
        )


@dataclass(frozen=True)
class Sweep:
    """Cross-validations on the same folds, for lists of several sizes."""

    steps: tuple[SweepStep, ...]

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What the goal measures, the chief one first."""
        return self._score.measures

    @property
    def baseline(self) -> Score:
        """The score of giving all rows the one best answer."""
        return self._score.always(self._score.baseline_label)

    @property
    def baseline_name(self) -> str:
        """That answer, in words."""
        return f"always {format_value(self._score.baseline_label)}"

    @property
    def folds(self) -> int:
        """The number of folds."""
        return len(self.steps[0].result.models)

    def as_dict(self) -> dict[str, Any]:
        """Return the figures as `rulegen sweep --json` prints them."""
        return {
            "folds": self.folds,
            "weighted": self._score.weighted,
            "baseline": {"label": self._score.baseline_label, **self.baseline.as_dict()},
            "steps": [{"options": step.options, **step.result.as_dict()} for step in self.steps],
        }

    def plot(self, path: PathLike | None = None) -> Figure:
        """Return a matplotlib figure of the scores against the size of the list, and save it if a path is given."""
        name = None if path is None else plot_format(path)
        figure = _draw(self)
        if path is not None and name is not None:
            _save(figure, path, name)
        return figure

    def __str__(self) -> str:
        chief, *others = self.measures
        lines = [["", "rules", "conditions", chief.heading, "±", *(measure.heading for measure in others)]]
        lines.append(_line(self.baseline_name, 0, 0, self.baseline, NO_FIGURE))
        for step in self.steps:
            result = step.result
            error = chief.shown(result.standard_error(chief))
            lines.append(_line(step.name, result.rules, result.conditions, result.score, error))
        weighted = ", weighted" if self._score.weighted else ""
        return (
            f"{table(lines)}\n\n{self.folds}-fold cross-validation{weighted}. Sizes are means; ± is a standard error.\n"
        )

    __repr__ = __str__

    @property
    def _score(self) -> Score:
        return self.steps[0].result.score


def sweep_over(problem: Problem, budgets: Iterable[int] | None, folds: int) -> Sweep:
    assign_folds(problem, folds)
    if budgets is not None and problem.options.max_rules is not None:
        raise OptionError(f"{option.budgets} are values of {option.max_rules}: give one or the other.")
    settings = _ladder(problem) if budgets is None else [{"max_rules": budget} for budget in budgets]
    if not settings:
        raise OptionError(f"{option.budgets} needs at least one number of rules.")
    for setting in settings:  # A budget that cannot be met is no fault of one fold.
        problem.with_options(**setting)
    return Sweep(tuple(map(SweepStep, settings, validate(problem, folds, settings), strict=True)))


def _ladder(problem: Problem) -> list[dict[str, Any]]:
    """Climb by budgets to the size that the learner chooses itself, and past it by asking for less simplicity."""
    options, kept = problem.options, 0 if problem.kept is None else len(problem.kept.rules)
    fit_with = fitter(problem)
    size = len(fit_with({}).model.rules)
    budgets = [kept + count for count in ((0,) if kept else ()) + _LADDER if kept + count < size]
    budgets = sorted({budgets[step * len(budgets) // _MOST_BUDGETS] for step in range(_MOST_BUDGETS if budgets else 0)})
    own = {} if options.max_rules is None else {"max_rules": options.max_rules}
    settings: list[dict[str, Any]] = [*({"max_rules": budget} for budget in budgets), own]
    if options.method == "compact" and options.simplicity and size != options.max_rules:
        looser = [{**own, "simplicity": options.simplicity * share} for share in _LOOSER]
        settings += looser if len(fit_with(looser[-1]).model.rules) > _LONGER * size else []
    return settings


def _line(name: str, rules: float, conditions: float, score: Score, error: str) -> list[str]:
    chief, *others = score.cells()
    return [name, f"{rules:,.1f}", f"{conditions:,.1f}", chief, error, *others]


def plot_format(path: PathLike) -> str:
    """Return the format that a plot's name asks for."""
    _require_matplotlib()
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in _FORMATS:
        raise OptionError(f"{path}: the name of a plot must end in .png, .svg or .pdf.")
    return name


def _require_matplotlib() -> None:
    if find_spec("matplotlib") is None:
        raise OptionError(f"a plot needs matplotlib. {install('plot')}")


def _draw(sweep: Sweep) -> Figure:
    """Give the chief measures of the goal a panel each. Without pyplot, no screen or global state is needed."""
    _require_matplotlib()
    from matplotlib.figure import Figure

    measures = sweep.measures[:2] if sweep.measures[-1] is Measure.KS else sweep.measures[:-1][:2] or sweep.measures
    figure = Figure(figsize=(7, 1.6 + 2.6 * len(measures)), dpi=150, layout="constrained")
    panels = figure.subplots(len(measures), sharex=True, squeeze=False)[:, 0]
    for axes, measure in zip(panels, measures, strict=True):
        _draw_measure(axes, sweep, measure)
    panels[0].set_title(f"{sweep.folds}-fold cross-validation, with standard errors")
    _label_sizes(panels[-1], max(step.result.rules for step in sweep.steps))
    # A class may hold dollar signs, which matplotlib would read as a formula.
    for text in figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3).get_texts():
        text.set_parse_math(False)
    return figure


def _save(figure: Figure, path: PathLike, name: str) -> None:
    from matplotlib import rc_context

    picture = io.BytesIO()
    with rc_context({"svg.hashsalt": "rulegen"}):
        figure.savefig(picture, format=name, metadata=_FORMATS[name])
    write_file(path, picture.getvalue())


def _draw_measure(axes: Axes, sweep: Sweep, measure: Measure) -> None:
    from matplotlib.ticker import PercentFormatter

    steps = [step for step in sweep.steps if getattr(step.result.score, measure) is not None]
    for is_looser, name, marker in ((False, "a budget of rules", "o"), (True, "lower simplicity", "s")):
        results = [step.result for step in steps if ("simplicity" in step.options) == is_looser]
        points = sorted((r.rules, getattr(r.score, measure), r.standard_error(measure) or 0.0) for r in results)
        if points:
            sizes, figures, errors = zip(*points, strict=True)
            axes.errorbar(sizes, figures, errors, marker=marker, capsize=3, label=name)
    axes.axhline(getattr(sweep.baseline, measure), color="grey", linestyle="--", label=sweep.baseline_name)
    axes.set_ylabel(measure.as_title)
    if measure is not Measure.COST:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)


def _label_sizes(axes: Axes, most: float) -> None:
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    axes.set_xlabel("Rules in the list")
    if most > _MOST_ON_A_LINEAR_AXIS:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.set_xticks([tick for power in range(5) for step in (1, 2, 5) if (tick := step * 10**power) <= most])
        axes.xaxis.set_major_formatter(ScalarFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlim(0, 1.1 * max(most, 1))
