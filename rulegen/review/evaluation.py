"""The figures of an evaluation, and their text. A share of no rows is None."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, cast

from rulegen.model import Label, format_name, format_value
from rulegen.review.monitoring import Monitoring
from rulegen.scoring.metrics import Measure
from rulegen.scoring.risk import Risk
from rulegen.wording import NO_FIGURE, amount, counted, listed, percent, rule_name, table

_KEY = """\
decided: rows for which it is the first rule to match; correct and precision are of these rows.
loss: correct decisions that the list would lose without the rule, weighed by its goal.
covered: rows that meet the rule, whatever stands above it; lift and the bound, its sort key, are of these rows."""


@dataclass(frozen=True)
class RuleMeasures:
    """`covered`, `covered_correct`, `bound` and `lift` are of the rule on its own; the rest, of its place in the list.

    `loss` is the number of correct decisions that the list would lose without the rule, weighed by its goal.
    `probability`, `hits` and `score` are what `update` would record. The default has no coverage of its own,
    so its figures are those of the rows that it decides.
    """

    id: str
    label: Label
    covered: int
    covered_correct: int
    bound: float
    lift: float | None
    decided: int
    correct: int
    probability: float | None
    hits: int | None
    score: float | None
    hit_rate: float
    precision: float | None
    interval: tuple[float, float]
    loss: float | None


@dataclass(frozen=True)
class ClassMeasures:
    """`rows` have the label, and `predicted` are given it."""

    label: Label
    rows: int
    predicted: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Prefix:
    """The list cut short after some rule: the share of rows that its rules decide, and its accuracy.

    `saved` is the share of the default's mistakes that its rules put right, weighed by the list's goal.
    """

    coverage: float
    accuracy: float
    saved: float


@dataclass(frozen=True)
class Evaluation:
    """`rules` ends with the default. `confusion[actual][predicted]` follows the order of `classes`.

    `steps[k]` is for the first k rules. `groups` holds an evaluation for each value of the column `by`.
    `monitoring` compares the hit rates with those that the file records, if it has any.
    `reordered_rows` is the number of rows whose decision changed, if the rules were sorted again.

    If rows are `weighted`, so are all shares, `loss` and `confusion`, while the other counts stay those of rows.
    `majority` is the one best answer for all rows. `cost` is given with costs, and `balanced_accuracy` with `balance`.
    `goal` has each measure of the list's goal other than accuracy, with its figure and that of `majority`.
    """

    target: str
    rows: int
    unlabelled: int
    correct: int
    accuracy: float
    interval: tuple[float, float]
    baseline: float
    majority: Label
    classes: tuple[ClassMeasures, ...]
    confusion: tuple[tuple[float, ...], ...]
    rules: tuple[RuleMeasures, ...]
    steps: tuple[Prefix, ...]
    balanced_accuracy: float | None
    cost: float | None
    baseline_cost: float | None
    weighted: bool
    has_weighted_bounds: bool
    risk: Risk | None
    goal: tuple[tuple[Measure, float | None, float | None], ...]
    by: str | None = None
    groups: Mapping[str, Evaluation] = field(default_factory=dict)
    reordered_rows: int | None = None
    monitoring: Monitoring | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return every figure, as `rulegen evaluate --json` prints them."""
        return _as_dict(self)

    def __str__(self) -> str:
        return _describe(self)


@dataclass(frozen=True)
class RiskEvaluation:
    """The evaluation of a list whose labels are actions. Its fields are those of an `Evaluation`."""

    target: str
    rows: int
    unlabelled: int
    weighted: bool
    risk: Risk
    by: str | None = None
    groups: Mapping[str, RiskEvaluation] = field(default_factory=dict)
    monitoring: Monitoring | None = None

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f'There is no "{name}": actions are neither right nor wrong. See `risk`.')

    def as_dict(self) -> dict[str, Any]:
        """Return every figure, as `rulegen evaluate --json` prints them."""
        return _as_dict(self)

    def __str__(self) -> str:
        rows = f"{counted(self.rows, 'row')}{', weighted' * self.weighted}"
        figures = f"AUC {percent(self.risk.auc)} and KS {percent(self.risk.ks)}"
        lines = [f"{figures} for {format_value(self.risk.focus)}, on {rows}"]
        lines += _remarks(self)
        return "\n\n".join([*_outcomes_by_group(self), "\n".join(lines), str(self.risk)]) + "\n"


def _as_dict(result: Evaluation | RiskEvaluation) -> dict[str, Any]:
    groups = {name: group.as_dict() for name, group in result.groups.items()}
    return asdict(result) | {"risk": result.risk and result.risk.as_dict(), "groups": groups}


def _remarks(result: Evaluation | RiskEvaluation) -> Iterator[str]:
    if result.unlabelled:
        yield f"Left out: {counted(result.unlabelled, 'row')} without {format_name(result.target)}"
    if result.monitoring:
        yield result.monitoring.verdict


def _outcomes_by_group(result: Evaluation | RiskEvaluation) -> list[str]:
    """For a list with a focus, tabulate each outcome's share in each group, and its ratio to the highest."""
    if result.risk is None or result.by is None:
        return []
    labels = [outcome.label for outcome in result.risk.outcomes]
    shares = {}
    for name, group in result.groups.items():
        rows = {outcome.label: outcome.rows for outcome in cast(Risk, group.risk).outcomes}
        shares[name] = [rows[label] / sum(rows.values()) for label in labels]
    highest = list(map(max, zip(*shares.values(), strict=True)))
    lines = [
        [format_name(result.by), "rows", *(part for label in labels for part in (format_value(label), "ratio")), "AUC"]
    ]
    for name, group in result.groups.items():
        cells = (
            (percent(share), f"{share / most:.2f}" if most else NO_FIGURE)
            for share, most in zip(shares[name], highest, strict=True)
        )
        lines.append([_shown(name), f"{group.rows:,}", *chain(*cells), percent(cast(Risk, group.risk).auc)])
    return [table(lines)]


def _describe(evaluation: Evaluation) -> str:
    risk = [] if evaluation.risk is None else [str(evaluation.risk)]
    parts = [
        *_outcomes_by_group(evaluation),
        _summary(evaluation),
        *risk,
        _confusion(evaluation),
        _rules(evaluation),
        _KEY,
    ]
    if evaluation.by is not None:
        parts += [_groups(evaluation, evaluation.by), _rules_by_group(evaluation, evaluation.by)]
    return "\n\n".join(parts) + "\n"


def _summary(evaluation: Evaluation) -> str:
    name = "Weighted accuracy" if evaluation.weighted else "Accuracy"
    lines = [
        f"{name} {percent(evaluation.accuracy)} (95% interval {_interval(evaluation)}): "
        f"{evaluation.correct:,} of {counted(evaluation.rows, 'row')}",
        f"Baseline {percent(evaluation.baseline)}: always {format_value(evaluation.majority)}",
    ]
    lines[:0] = (
        f"{measure.as_title} {measure.shown(figure)}, against {measure.shown(baseline)} for the baseline"
        for measure, figure, baseline in evaluation.goal
    )
    lines += _remarks(evaluation)
    if absent := [format_value(found.label) for found in evaluation.classes if not found.rows]:
        lines.append(f"No row has the label {listed(absent, 'or', most=8)}, which the list gives.")
    return "\n".join(lines)


def _confusion(evaluation: Evaluation) -> str:
    classes = evaluation.classes
    heading = ["actual \\ predicted", *(format_value(found.label) for found in classes), "recall"]
    lines = [
        [format_value(found.label), *(amount(rows) for rows in predicted), percent(found.recall)]
        for found, predicted in zip(classes, evaluation.confusion, strict=True)
    ]
    return table([heading, *lines, ["precision", *(percent(found.precision) for found in classes), ""]])


def _rules(evaluation: Evaluation) -> str:
    heading = ["rule", "label", "decided", "correct", "precision", "loss", "covered", "bound", "lift"]
    lines = [
        [
            rule_name(rule.id),
            format_value(rule.label),
            f"{rule.decided:,}",
            f"{rule.correct:,}",
            percent(rule.precision),
            NO_FIGURE if rule.loss is None else amount(rule.loss),
            f"{rule.covered:,}",
            percent(rule.bound if rule.covered else None),
            NO_FIGURE if rule.lift is None else f"{rule.lift:.2f}",
        ]
        for rule in evaluation.rules
    ]
    return table([heading, *lines], left=2)


def _groups(evaluation: Evaluation, by: str) -> str:
    lines = [
        [_shown(name), f"{group.rows:,}", percent(group.accuracy), _interval(group), percent(group.baseline)]
        for name, group in evaluation.groups.items()
    ]
    return table([[format_name(by), "rows", "accuracy", "95% interval", "baseline"], *lines])


def _rules_by_group(evaluation: Evaluation, by: str) -> str:
    lines = [["rule", format_name(by), "covered", "decided", "hit rate", "correct", "precision"]]
    for position in range(len(evaluation.rules)):
        for number, (name, group) in enumerate(evaluation.groups.items()):
            rule = group.rules[position]
            decided = [f"{rule.decided:,}", percent(rule.hit_rate), f"{rule.correct:,}", percent(rule.precision)]
            lines.append(["" if number else rule_name(rule.id), _shown(name), f"{rule.covered:,}", *decided])
    return table(lines, left=2)


def _interval(evaluation: Evaluation) -> str:
    return " to ".join(map(percent, evaluation.interval))


def _shown(group: str) -> str:
    return group if group.isprintable() and group.strip() else format_value(group)
