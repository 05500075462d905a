"""A learned list, with what went into it and how well it does: what `rulegen learn` prints at the end."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from rulegen.assessment import advice
from rulegen.assessment.cross_validation import CrossValidation, validate
from rulegen.assessment.leaks import find_leaks
from rulegen.columns.names import Names
from rulegen.errors import inert
from rulegen.learning.edits import Edit
from rulegen.learning.inspection.trace import Trace, trace_of
from rulegen.learning.pipeline import Learning
from rulegen.model import format_value, whole_as_int
from rulegen.rule_list import RuleList
from rulegen.scoring.counting import cases_in
from rulegen.scoring.metrics import Score, score_list
from rulegen.wording import amount, counted, listed, rule_name, table

_RULES_SHOWN = 40


@dataclass(frozen=True)
class Summary:
    """`training` scores the rows that the list was learned from, and so flatters it. The other two scores do not.

    `giveaways` names the columns that alone predict the target, and so may have been filled in after it.
    """

    learning: Learning
    giveaways: list[str]
    training: Score
    cross_validation: CrossValidation | None
    test: Score | None

    @property
    def model(self) -> RuleList:
        """The learned list."""
        return self.learning.model

    @property
    def edits(self) -> tuple[Edit, ...]:
        """What `start_from` changed, in the order in which it was done."""
        return self.learning.edits

    @property
    def set_aside(self) -> dict[str, str]:
        """The columns that were not learned from, each with the reason."""
        return self.learning.problem.training.set_aside

    @property
    def notes(self) -> list[str]:
        """What a user should know, as printed under the figures."""
        return [
            *self._on_sampling(),
            *advice.on_omissions(self.learning.problem.training),
            *advice.on_leaks(self.giveaways),
            *advice.on_past_dates(self.model),
            *advice.on_missed_classes(self.learning, self.training),
        ]

    def trace(self) -> Trace:
        """Tell how each rule came to be."""
        return trace_of(self.learning)

    def __str__(self) -> str:
        return inert(
            "\n\n".join(
                filter(
                    None,
                    [
                        self._sizes(),
                        self._edits(),
                        self._figures(),
                        self._outcomes(),
                        self._recurrence(),
                        "\n".join(self.notes),
                    ],
                )
            )
        )

    __repr__ = __str__

    def _outcomes(self) -> str:
        risk = (self.test or self.training).risk
        return (
            ""
            if risk is None
            else f"On the {'test' if self.test else 'training'} rows:\n{table(risk.lines(risk.outcomes))}"
        )

    def _edits(self) -> str:
        if self.learning.problem.options.start_from is None:
            return ""
        lines = [f"{f'+{amount(whole_as_int(edit.gain))}':>8}  {edit}" for edit in self.edits]
        unit = "log-likelihood" if self.model.has_actions else "right answers, weighed by the list's goal"
        return "\n".join([f"Each edit, after its gain in {unit}:", *lines]) if lines else "No edit clearly pays."

    def _recurrence(self) -> str:
        folds, rules = self.cross_validation, self.model.rules
        if folds is None or not rules:
            return ""
        counts = listed((f"{rule_name(rule.id)} in {folds.recurrence(rule)}" for rule in rules), most=_RULES_SHOWN)
        return textwrap.fill(f"Of the {len(folds.models)} folds, a rule of the same form recurs: {counts}.", 100)

    def _on_sampling(self) -> list[str]:
        if self.learning.whole is self.learning.problem:
            return []
        sample = f"a sample of {counted(self.learning.problem.training.rows, 'row')}, of {self.training.rows:,}"
        exception = "" if self.cross_validation is None else "; only cross-validation is of the sample"
        return [f"Found the rules on {sample}. The statistics, the order and the figures count them all{exception}."]

    def _sizes(self) -> str:
        model, problem = self.model, self.learning.problem
        kept = 0 if problem.kept is None or problem.options.keep is None else len(problem.kept.rules)
        size = f"{counted(len(model.rules), 'rule')}{f' ({kept:,} kept)' if kept else ''}"
        size = f"{size} with {counted(model.condition_count, 'condition')}" if model.rules else "only a default"
        inputs = {column.name for column in (*problem.training.columns, *problem.training.texts)}
        used = f"{counted(self.training.rows, 'row')} and {counted(len(inputs), 'input column')}"
        lines = [f"{'Learned' if self.learning.found else 'Revised'} {size} from {used}."]
        if problem.held.any():
            lines.append(f"Held out {counted(int(problem.held.sum()), 'more row')} for validation.")
        return "\n".join(lines)

    def _figures(self) -> str:
        label = self.training.baseline_label
        always = f"always {format_value(label)}"
        scores = {f"baseline: {always}": self.training.always(label), "training rows": self.training}
        if self.cross_validation is not None:
            scores[f"{len(self.cross_validation.models)}-fold cross-validation"] = self.cross_validation.score
        if self.test is not None:
            scores[f"test baseline: {always}"] = self.test.always(label)
            scores[counted(self.test.rows, "test row")] = self.test
        lines = [[f"{name}{', weighted' if score.weighted else ''}", *score.cells()] for name, score in scores.items()]
        return table([["", *(measure.heading for measure in self.training.measures)], *lines])


def summarise(learning: Learning, cv: int | None, test: pd.DataFrame | None) -> Summary:
    model, problem, whole, options = learning.model, learning.problem, learning.whole, learning.problem.options
    tested = None
    if test is not None:
        is_weighted = isinstance(options.weight, str) and Names(test.columns).get(options.weight) is not None
        cases = cases_in(model, test, options.weight if is_weighted else None).labelled()
        tested = score_list(model, cases, options, problem.training.target.categories)
    training = score_list(model, whole.cases.take(~whole.held) if whole.held.any() else whole.cases, options)
    return Summary(
        learning,
        find_leaks(problem.training),
        training,
        None if cv is None else validate(problem, cv)[0],
        tested,
    )
