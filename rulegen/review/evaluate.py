"""How a rule list does on some cases, as a whole and in groups, and writing that back into its file."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegen.columns.column import Column
from rulegen.columns.conversion import is_string
from rulegen.columns.encoding import encode, series_of, values_of
from rulegen.columns.inference import read_cells
from rulegen.columns.names import Names
from rulegen.columns.notation import Notation, Origin
from rulegen.columns.words import TEXT, spell
from rulegen.errors import CheckError, OptionError, TableError, log, option
from rulegen.language.editing import with_figures, with_learned, with_order
from rulegen.language.source import Document
from rulegen.model import DecisionList, Decisions, Kind, Label, Statistics, format_value, whole_as_int
from rulegen.model.bounds import estimated_accuracy
from rulegen.model.figures import rounded_share
from rulegen.options import JUDGING, Aims, Options, Reading
from rulegen.review.evaluation import ClassMeasures, Evaluation, Prefix, RiskEvaluation, RuleMeasures
from rulegen.review.monitoring import Monitoring, monitor
from rulegen.scoring.counting import Cases, Count
from rulegen.scoring.goal import set_goal
from rulegen.scoring.matching import first_holders, first_matches, pack, runners_up
from rulegen.scoring.metrics import Measure, ratio, score_decided, score_list, wilson_interval
from rulegen.scoring.risk import Risk
from rulegen.wording import counted, listed, loosely, percent, rule_name

MAX_GROUPS = 500
_ROWS_NAMED = 10
_MOST_UNBANDED, _BANDS = 12, 5
_NO_VALUE = "(missing)"


def measure(
    model: DecisionList, cases: Cases, options: Options, groups: Column | None = None
) -> Evaluation | RiskEvaluation:
    """Measure a list on all the cases and, given the group of each, on every group."""
    check_labels(model, cases.actual.categories)
    if cases.actual.missing().all():
        raise TableError(f'no row has a value for the target "{model.target}", so there is nothing to compare with.')
    cases = replace(
        cases,
        actual=cases.actual.including([*model.labels, *model.classes] if not model.has_actions else model.classes),
    )
    evaluation = replace(_measured(model, cases, options), monitoring=monitor(model, cases))
    if groups is None:
        return evaluation
    order = np.argsort(groups.values, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(groups.values, minlength=len(groups.categories)))[:-1])
    counts = ~cases.actual.missing() & (True if cases.weights is None else cases.weights > 0)
    measured = {
        str(name): _measured(model, cases.take(rows), options)
        for name, rows in zip(groups.categories, members, strict=True)
        if counts[rows].any()
    }
    return replace(evaluation, by=groups.name, groups=measured)


def _measured(model: DecisionList, cases: Cases, options: Options) -> Any:
    if not model.has_actions:
        return _Measurer(model, cases, options).evaluation()
    labelled = cases.labelled()
    risk = cast(Risk, score_list(model, labelled, options).risk)
    return RiskEvaluation(model.target, labelled.rows, cases.rows - labelled.rows, labelled.weights is not None, risk)


def with_actions_counted[Model: DecisionList](model: Model, cases: Cases, options: Options) -> Model:
    """Return a list of actions with fresh figures. Its bounds weigh the focus and the other classes alike."""
    cases, focus = cases.labelled(), model.classes[0]
    weights, estimate = set_goal(cases, options).weights, options.rule_estimate
    counts = (cases.count_side(cover, focus, weights) for cover in cases.covers(model.rules))
    statistics = [
        Statistics(rows, correct, rounded_share(estimated_accuracy(right, weight, *estimate)), weights is not None)
        for rows, correct, weight, right in counts
    ]
    decided = cases.decided(model, cases.repeats)
    return model.counted(statistics, cases.decisions(model, decided, model.smoothing))


def monitoring_alone(model: DecisionList, cases: Cases) -> Monitoring | None:
    """Return all that can be said of cases that have no outcome yet, if the list records its hit rates."""
    return monitor(model, cases) if cases.actual.missing().all() else None


def check_labels(model: DecisionList, classes: Sequence[Label]) -> None:
    """Refuse a target that spells its labels another way, which would count every row as wrong."""
    labels = set(model.classes if model.has_actions else model.labels)
    spellings = {loosely(label) for label in labels}
    if labels.isdisjoint(classes) and (
        min(len(labels) + model.has_actions, len(classes)) > 1 or spellings & set(map(loosely, classes))
    ):
        theirs, ours = (listed(map(format_value, sorted(found)), most=4) for found in (classes, labels))
        raise TableError(f'the target "{model.target}" holds {theirs}, and none of the list\'s labels: {ours}.')


def require_accuracy(model: DecisionList, cases: Cases, evaluation: Evaluation | RiskEvaluation, least: float) -> None:
    """Fail a list that is less accurate than asked, and name the first rows that it gets wrong."""
    if isinstance(evaluation, RiskEvaluation):
        raise OptionError(f"{option.min_accuracy} counts right answers, and this list's labels are actions.")
    if evaluation.accuracy >= least - 1e-12 and (least < 1 or evaluation.correct == evaluation.rows):
        return
    deciders, actual = cases.deciders(model), cases.actual
    wrong = np.flatnonzero((actual.codes_of(model.labels)[deciders] != actual.values) & ~actual.missing())
    lines = []
    for row in wrong[: _ROWS_NAMED if cases.repeats is None else 0]:
        rule, label = model.all_rules[deciders[row]], format_value(actual.categories[actual.values[row]])
        lines.append(f"  Row {row + 1:,} is {label}, and {rule_name(rule.id)} gives {format_value(rule.label)}.")
    misses = f"it is wrong on {counted(evaluation.rows - evaluation.correct, 'row')}"
    verdict = f"The accuracy is {percent(evaluation.accuracy)}, which is below {option.min_accuracy(least)}: {misses}."
    raise CheckError("\n".join([verdict, *lines]), evaluation)


def recounted[Model: DecisionList](model: Model, evaluation: Evaluation) -> Model:
    """Return the list with the figures that its evaluation found."""
    rules, weighted = evaluation.rules, evaluation.has_weighted_bounds
    return model.counted(
        [Statistics(each.covered, each.covered_correct, rounded_share(each.bound), weighted) for each in rules[:-1]],
        [Decisions(each.decided, each.correct, each.probability, None, each.hits, each.score) for each in rules],
    )


def updated(document: Document, cases: Cases, options: Options, measured: Evaluation | RiskEvaluation) -> Document:
    """Return the file with the figures that were measured on these cases."""
    model = document.model
    fresh = (
        recounted(model, measured) if isinstance(measured, Evaluation) else with_actions_counted(model, cases, options)
    )
    settings = [each for each in options.record() if each[0] in JUDGING]
    settings += [each for each in model.learned if each[0] not in JUDGING]
    is_same = Counter(settings) == Counter(model.learned)
    return with_figures(document if is_same else with_learned(document, settings), fresh)


def sorted_by_bound(document: Document, evaluation: Evaluation) -> Document:
    """Rules of equal bound stay in order."""
    bounds = [rounded_share(rule.bound) for rule in evaluation.rules[:-1]]
    return with_order(document, sorted(range(len(bounds)), key=lambda rule: -bounds[rule]))


def with_usable_weight(
    options: Options, given: object, names: Names, model: DecisionList, *, rewrites: bool
) -> Options:
    """Leave out a recorded weight that the table lacks. Statistics are never rewritten without the list's weights."""
    is_lacking = (
        given is None and options.weight is not None and (options.weight is True or not names.get(options.weight))
    )
    is_unrecorded = not (options.balance or options.cost or model.has_actions or options.weight is not None) and any(
        rule.recorded and rule.recorded.weighted for rule in model.rules
    )
    if rewrites and (is_lacking or is_unrecorded):
        weights = (
            f'the column "{options.weight}"' if isinstance(options.weight, str) else "weights that it does not name"
        )
        raise OptionError(
            f"The list's bounds rest on {weights}, and counting without them would change what they mean. Give "
            f"{option.weight}, {option.balance} or {option.cost} as it was learned, "
            "or delete its statistics and weight first."
        )
    if is_lacking:
        log.info("The table lacks the weights that the list was learned with, so every row counts once.")
    return replace(options, weight=None) if is_lacking else options


def refuse_worse_order(before: Evaluation, after: Evaluation) -> None:
    """Stop before a file is rewritten in an order that does worse by its own goal."""
    measure = next(
        each
        for each in (Measure.COST, Measure.BALANCED_ACCURACY, Measure.ACCURACY)
        if getattr(before, each) is not None
    )
    was, would_be = getattr(before, measure), getattr(after, measure)
    if would_be > was + 1e-12 if measure is Measure.COST else would_be < was - 1e-12:
        rows = counted(after.reordered_rows or 0, "row")
        raise OptionError(
            f"Sorting the rules by bound would change the decision for {rows}, and take "
            f"the {measure.heading} from {measure.shown(was)} to {measure.shown(would_be)}. Nothing was written. "
            f"To sort them all the same, add {option.force(on=True)}."
        )


def changed_decisions(old: DecisionList, new: DecisionList, cases: Cases) -> int:
    """Return the number of rows to which two orders of the same rules give different labels."""
    classes = cases.actual.including(old.labels)
    before, after = (classes.codes_of(model.labels)[cases.deciders(model)] for model in (old, new))
    return cases.size(pack(before != after))


class _Measurer:
    """Counts a list once. Each array has an entry, or a line by class, for each rule and last for the default."""

    def __init__(self, model: DecisionList, every_case: Cases, options: Options) -> None:
        self._model, self._estimate, self._cases = model, options.rule_estimate, every_case.labelled()
        cases, size = self._cases, len(model.all_rules)
        self._unlabelled, self._goal = (
            every_case.rows - cases.rows,
            set_goal(cases, options if options.focus is None else Aims()),
        )
        self._answers = cases.actual.codes_of(model.labels)
        self._covered, self._covered_in_bounds = np.zeros((2, size, len(Count._fields)))
        self._deciders, next_best = np.empty((2, len(cases)), np.int32)
        for rows, part in cases.chunks(model):
            self._deciders[rows], next_best[rows] = self._count(part, rows)
        self._decided = cases.by_class(self._deciders, size, cases.repeats)
        self._weights = self._decided if cases.weights is None else cases.by_class(self._deciders, size, cases.weights)
        self._class_weights = self._weights.sum(axis=0)
        self._losses, self._costs = self._costs_by_rule(next_best, options)
        self._decisions = cases.decisions(model, self._decided, model.smoothing)
        self._score = score_decided(model, cases, self._weights, options, ())

    def _costs_by_rule(self, next_best: np.ndarray, options: Options) -> tuple[list[float], np.ndarray]:
        """Return what each rule saves against the rules below it, and the list's cost as its rules are added.

        Both are by the list's goal, in mistakes of average cost.
        """
        goal, size = self._goal if options.focus is None else set_goal(self._cases, options), len(self._answers)
        answers = (
            self._answers if options.focus is None else [int(each == goal.classes[1]) for each in self._model.labels]
        )
        costs, classes = goal.costs[:, answers].T, len(goal.classes)
        own = self._deciders * classes + goal.labels
        decided = np.bincount(own, self._cases.masses, size * classes).reshape(size, classes)
        instead = costs.take(next_best * classes + goal.labels)
        otherwise = np.bincount(
            self._deciders, instead if self._cases.masses is None else instead * self._cases.masses, size
        )
        paid, by_default = (decided * costs).sum(axis=1), decided @ costs[-1]
        losses = [whole_as_int(loss) for loss in ((otherwise - paid).round(6) + 0.0).tolist()]
        return losses, by_default.sum() - np.cumsum([0, *(by_default - paid)[:-1]])

    def _count(self, part: Cases, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Add up what the rules cover. Return the rule that decides each case, and the one that would without it."""
        met = part.covers(self._model.all_rules)
        decided = first_matches(met)
        bound_weights = None if self._goal.weights is None else self._goal.weights[rows]
        # The default covers every row, which says nothing. Its own rows are those that it decides.
        for position, (cover, label) in enumerate(zip([*met[:-1], decided[-1]], self._model.labels, strict=True)):
            self._covered[position] += (count := part.count(cover, label, part.weights))
            self._covered_in_bounds[position] += (
                count if bound_weights is part.weights else part.count(cover, label, bound_weights)
            )
        return first_holders(met, len(part)), runners_up(met, decided, len(part))

    def evaluation(self) -> Evaluation:
        cases, score = self._cases, self._score
        sizes = cases.effective_rows(self._deciders, len(self._answers)).tolist()
        rules = tuple(map(self._rule, range(len(sizes)), sizes, strict=True))
        baseline, accuracy, effective = (
            score.always(score.baseline_label),
            score.accuracy or 0.0,
            cases.effective_rows()[0],
        )
        predicted = np.bincount(self._answers, self._decided.sum(axis=1), len(score.classes)).astype(int).tolist()
        classes = zip(score.classes, self._decided.sum(axis=0).tolist(), predicted, strict=True)
        return Evaluation(
            target=self._model.target,
            rows=cases.rows,
            unlabelled=self._unlabelled,
            correct=sum(rule.correct for rule in rules),
            accuracy=accuracy,
            interval=wilson_interval(accuracy * effective, effective),
            baseline=baseline.accuracy or 0.0,
            majority=score.baseline_label,
            classes=tuple(
                ClassMeasures(*each, score.precision_of(each[0]), score.recall_of(each[0])) for each in classes
            ),
            confusion=tuple(map(tuple, score.confusion.tolist())),
            rules=rules,
            steps=self._prefixes(),
            balanced_accuracy=score.balanced_accuracy if score.aims.balance else None,
            cost=score.cost if score.aims.cost else None,
            baseline_cost=baseline.cost if score.aims.cost else None,
            weighted=score.weighted,
            risk=score.risk,
            goal=tuple((each, getattr(score, each), getattr(baseline, each)) for each in score.measures[:-1]),
            has_weighted_bounds=self._goal.weights is not None,
        )

    def _rule(self, position: int, effective_rows: float) -> RuleMeasures:
        rule, answer, total = self._model.all_rules[position], self._answers[position], self._class_weights.sum()
        covered, in_bounds = (Count(*counts[position].tolist()) for counts in (self._covered, self._covered_in_bounds))
        weight, right = self._weights[position].sum(), self._weights[position, answer].item()
        precision = ratio(right, weight)
        return RuleMeasures(
            id=rule.id,
            label=rule.label,
            covered=int(covered.rows),
            covered_correct=int(covered.correct),
            bound=max(0.0, estimated_accuracy(in_bounds.correct_weight, in_bounds.weight, *self._estimate)),
            lift=ratio(covered.correct_weight * total, covered.weight * self._class_weights[answer]),
            decided=int(self._decided[position].sum()),
            correct=int(self._decided[position, answer]),
            probability=self._decisions[position].probability,
            hits=self._decisions[position].hits,
            score=self._decisions[position].score,
            hit_rate=float(weight / total),
            precision=precision,
            interval=wilson_interval((precision or 0.0) * effective_rows, effective_rows),
            loss=None if rule.is_default else self._losses[position],
        )

    def _prefixes(self) -> tuple[Prefix, ...]:
        weights, default, total = self._weights[:-1], self._answers[-1], self._class_weights.sum()
        gains = weights[np.arange(len(weights)), self._answers[:-1]] - weights[:, default]
        decided, right = np.cumsum([0, *weights.sum(axis=1)]), np.cumsum([self._class_weights[default], *gains])
        saved = (self._costs[0] - self._costs) / (self._costs[0] or 1)
        return tuple(map(Prefix, (decided / total).tolist(), (right / total).tolist(), saved.tolist(), strict=True))


def group_rows(
    frame: pd.DataFrame, model: DecisionList, by: str, date_order: str | None, repeats: np.ndarray | None
) -> Column:
    """Return the column as positions in the names of its groups. The rows without a value are the last group."""
    column = _column(frame, model, by, date_order)
    present = ~column.missing()
    values = column.held[present]
    if column.kind is Kind.DATE:
        values = values.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    positions, found = pd.factorize(values, sort=True)
    if column.kind is Kind.NUMBER and len(found) > (MAX_GROUPS if model.focus is None else _MOST_UNBANDED):
        return _banded(column, repeats)
    if len(found) > MAX_GROUPS:
        raise OptionError(
            f'"{column.name}" has {len(found):,} different values, and {option.by} makes at most {MAX_GROUPS} groups. '
            "Choose a column of dates, segments or bands."
        )
    groups = np.full(len(present), len(found))
    groups[present] = positions
    labels = [_label(column, value) for value in found.tolist()]
    return Column(column.name, Kind.TEXT, groups, (*labels, _NO_VALUE + " " * (_NO_VALUE in labels)))


def _banded(column: Column, repeats: np.ndarray | None) -> Column:
    """Cut numbers into bands of about equal size, at values that the column has."""
    present = ~column.missing()
    order = np.argsort(column.values[present])
    rows = np.cumsum(np.ones(len(order), int) if repeats is None else repeats[present][order])
    cuts = np.unique(column.values[present][order[np.searchsorted(rows * _BANDS, np.arange(1, _BANDS) * rows[-1])]])
    ends = [spell(cut) for cut in cuts.tolist()]
    labels = [f"up to {ends[0]}", *(f"over {low} to {high}" for low, high in pairwise(ends)), f"over {ends[-1]}"]
    groups = np.where(present, np.searchsorted(cuts, column.values), len(labels))
    return Column(column.name, Kind.TEXT, groups, (*labels, _NO_VALUE))


def _column(frame: pd.DataFrame, model: DecisionList, by: str, date_order: str | None) -> Column:
    """A column may come as text, though it holds dates or numbers."""
    name, series = series_of(frame, by, "to group by")
    values = values_of(name, series)
    if isinstance(values, pa.ChunkedArray) and is_string(values.type) and model.kinds.get(name) != Kind.TEXT:
        with suppress(TableError):  # Segments such as 1, 2 and 3+ are good groups as they are.
            typed = read_cells(values.cast(TEXT), None, Origin(name, Notation(Reading(date_order=date_order))))
            values = values if typed.type == TEXT else typed
    return encode(name, values)


def _label(column: Column, value: Any) -> str:
    if column.kind is Kind.DATE:
        return str(np.datetime64(value, "M"))
    return spell(value if column.is_ordered else column.categories[value])
