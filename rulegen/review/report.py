"""One self-contained HTML page that presents a rule list and how it does on a table."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import pandas as pd

from rulegen.errors import ExportError
from rulegen.export.code import javascript
from rulegen.export.context import list_comments, signature
from rulegen.export.documents.html import fields_of, render_page
from rulegen.language.source import Document
from rulegen.model import OUTPUTS, DecisionList, Label, Row
from rulegen.options import Options
from rulegen.review.check import findings_in
from rulegen.review.evaluate import measure, monitoring_alone
from rulegen.review.evaluation import Evaluation
from rulegen.scoring.counting import Cases
from rulegen.templating import template_source

MOST_CLASSES_SHOWN = 30

_MOST_TICKS = 10
_MARGIN = 0.004

_COLUMNS_FOR_THE_DEFAULT = 6


def report_page(
    document: Document,
    cases: Cases,
    options: Options,
    examples: int,
    title: str | None,
    rules_name: str | None,
    data_name: str | None,
) -> str:
    model, monitoring = document.model, monitoring_alone(document.model, cases)
    measured = None if monitoring else measure(model, cases, options)
    evaluation, risk = measured if isinstance(measured, Evaluation) else None, measured and measured.risk
    findings, flagged = findings_in(document, cases, quotes_rare_values=examples > 0), defaultdict(list)
    for finding in findings:
        flagged[finding.rule].append(finding)
    (scripts, no_form), numbers = _scripts(model), {each.name: at for at, each in enumerate(model.used_inputs)}
    return render_page(
        "report",
        scripts,
        comments=list_comments(model),
        signature=signature(model),
        places={rule.id: place for place, rule in enumerate(model.all_rules, 1)},
        tested=[[numbers[name] for name in model.inputs_of(rule.conditions)] for rule in model.all_rules],
        model=model,
        title=title or f"Rules that decide “{model.target}”",
        rules_name=rules_name,
        data_name=data_name,
        evaluation=evaluation,
        measured=measured,
        monitoring=measured.monitoring if measured else monitoring,
        risk=risk,
        risk_tables=[risk.lines(risk.outcomes), risk.lines(risk.groups)] if risk else (),
        goal=evaluation and _goal_figures(evaluation),
        shown_classes=evaluation and _largest_classes(evaluation),
        curves=evaluation and _curves(evaluation),
        findings=findings,
        flagged=dict(flagged),
        examples=_example_rows(model, cases, examples) if examples and evaluation else None,
        fields=fields_of(model),
        no_form=no_form,
    )


def _scripts(model: DecisionList) -> tuple[list[str], str | None]:
    """Return the page's scripts, and the reason if JavaScript cannot run this list."""
    *form, table = map(template_source, ("pages/fields.js", "report/form.js", "report/table.js"))
    try:
        return [javascript.render(model, OUTPUTS), *form, table], None
    except ExportError as error:
        return [table], str(error)


def _largest_classes(evaluation: Evaluation) -> list[int]:
    by_size = sorted(range(len(evaluation.classes)), key=lambda position: -evaluation.classes[position].rows)
    return sorted(by_size[:MOST_CLASSES_SHOWN])


class Curve(NamedTuple):
    """Points and ticks are shares of the plot's width and height, from its lower left corner."""

    points: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _curves(evaluation: Evaluation) -> dict[str, Curve]:
    """The two get a plot each, since accuracy may move by a few points where coverage moves by tens."""
    steps = evaluation.steps
    name, field = ("Mistakes saved, weighed by the goal", "saved") if evaluation.goal else ("Accuracy", "accuracy")
    return {
        name: _curve([max(getattr(step, field), 0) for step in steps]),
        "Rows decided by a rule": _curve([step.coverage for step in steps]),
    }


def _curve(shares: Sequence[float]) -> Curve:
    rules = max(len(shares) - 1, 1)
    least, most = max(min(shares) - _MARGIN, 0) * 100, min(max(shares) + _MARGIN, 1) * 100
    step = _round_step((most - least) / 4)
    low, high = math.floor(least / step) * step, min(math.ceil(most / step) * step, 100)
    return Curve(
        [(number / rules, (100 * share - low) / (high - low)) for number, share in enumerate(shares)],
        [(number / rules, str(number)) for number in range(0, len(shares), _round_step(rules / _MOST_TICKS))],
        [((tick - low) / (high - low), f"{tick}%") for tick in range(low, high + 1, step)],
    )


def _round_step(least: float) -> int:
    return next(step for power in count() for digit in (1, 2, 5, 10) if (step := digit * 10**power) >= least)


class ExampleRow(NamedTuple):
    number: int
    values: Row
    actual: Label


def _example_rows(model: DecisionList, cases: Cases, most: int) -> list[list[ExampleRow]]:
    """Return rows for each rule and the default: the first that it gets right and wrong, in turn."""
    actual, deciders = cases.actual, cases.deciders(model)
    shown = [[test.column for test in rule.tests] for rule in model.rules]
    shown.append([*cases.columns][:_COLUMNS_FOR_THE_DEFAULT])
    predicted = actual.codes_of(model.labels)
    rows = pd.DataFrame({"rule": deciders, "wrong": predicted[deciders] != actual.values})
    rows = rows[~actual.missing()].groupby(["rule", "wrong"]).head(most)
    rows = rows.assign(turn=rows.groupby(["rule", "wrong"]).cumcount()).sort_values(["turn", "wrong"])
    examples: list[list[ExampleRow]] = [[] for _ in shown]
    chosen = rows.groupby("rule").head(most).sort_index()
    for position, rule in zip(chosen.index.tolist(), chosen["rule"].tolist(), strict=True):
        values = {name: cases.columns[name].value_at(position) for name in shown[rule]}
        examples[rule].append(ExampleRow(position + 1, values, actual.categories[actual.values[position]]))
    return examples


def _goal_figures(evaluation: Evaluation) -> list[tuple[str, str, str]]:
    """Return the headline figures of a goal other than accuracy: each with its name, and its value without rules."""
    return [
        (measure.as_title, measure.shown(figure), measure.shown(baseline))
        for measure, figure, baseline in evaluation.goal
    ]
