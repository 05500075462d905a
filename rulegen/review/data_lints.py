"""The checks that need a table."""

import math
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

import numpy as np

from rulegen.columns.column import Column
from rulegen.language.printer import format_bound
from rulegen.language.source import Document
from rulegen.model import Statistics, format_name, format_value
from rulegen.model.bounds import lower_bound
from rulegen.review.evaluate import check_labels
from rulegen.review.findings import Finding, Level, finding, rule_finding, unless_counted
from rulegen.scoring.counting import Cases, Count
from rulegen.wording import counted, listed, percent

# The most that chance alone may raise a false alarm about a bound, over the whole list.
_FALSE_ALARMS = 0.05


def lint_on_data(document: Document, cases: Cases, dead: Container[str | None]) -> Iterator[Finding]:
    """`dead` holds the ids of the rules that are already known never to fire."""
    yield from _idle(document, cases, dead)
    yield from _unseen_categories(document, cases.columns)
    model, labelled = document.model, cases.labelled()
    if any(rule.statistics for rule in model.rules):
        check_labels(model, cases.actual.categories)
    counts = np.zeros((len(model.rules), len(Count._fields)), np.int64)
    for _, part in labelled.chunks(model):
        counts += np.reshape(list(map(part.count, part.covers(model.rules), model.labels)), counts.shape).astype(int)
    for position, (rule, (rows, correct, *_)) in enumerate(zip(model.rules, counts.tolist(), strict=True)):
        if rule.statistics:
            yield from _fallen(document, position, rule.statistics, rows, correct)


def _idle(document: Document, cases: Cases, dead: Container[str | None]) -> Iterator[Finding]:
    rules = document.model.rules
    decided = np.bincount(cases.deciders(document.model), minlength=len(rules))
    idle = [position for position, rule in enumerate(rules) if not decided[position] and rule.id not in dead]
    met = cases.covers([rules[position] for position in idle])
    for position, covered in zip(idle, np.bitwise_count(met).sum(axis=1).tolist(), strict=True):
        reason = f"earlier rules decide its {counted(covered, 'row')}" if covered else "no row meets it"
        level = unless_counted(document, position) if covered else Level.WARNING
        yield rule_finding(document, position, "idle", f"never fires on this data: {reason}.", level)


def _fallen(document: Document, position: int, statistics: Statistics, rows: int, correct: int) -> Iterator[Finding]:
    rules = document.model.rules
    if statistics.weighted:
        statistics = replace(statistics, bound=round(lower_bound(statistics.correct, statistics.rows), 3))
    if _chance_of_so_few(correct, rows, statistics.bound) < _FALSE_ALARMS / len(rules):
        message = (
            f"has fallen below its {'unweighted ' * statistics.weighted}bound of {format_bound(statistics.bound)}: "
            f"it is right on {correct:,} of {counted(rows, 'row')} ({percent(correct / rows)})."
        )
        yield rule_finding(document, position, "fallen", message, at=document.rules[position].statistics)


def _chance_of_so_few(correct: int, rows: int, accuracy: float) -> float:
    """Return Chernoff's upper limit on the chance that a rule of this accuracy is right so seldom."""
    if correct >= accuracy * rows:
        return 1.0
    outcomes = ((correct, accuracy), (rows - correct, 1 - accuracy))
    return math.exp(sum(seen * math.log(max(rate, 1e-300) * rows / seen) for seen, rate in outcomes if seen))


def _unseen_categories(document: Document, columns: Mapping[str, Column]) -> Iterator[Finding]:
    for declared, place in zip(document.model.inputs, document.inputs, strict=True):
        if not declared.values or declared.name not in columns:
            continue
        column, known = columns[declared.name], set(declared.values)
        rows = np.bincount(column.values[~column.missing()], minlength=len(column.categories))
        unseen = [
            code for code in np.argsort(-rows, kind="stable") if rows[code] and column.categories[code] not in known
        ]
        if unseen:
            values = (f"{format_value(column.categories[code])} ({counted(rows[code], 'row')})" for code in unseen)
            message = f"The data has values that {format_name(declared.name)} does not list: {listed(values, most=5)}."
            yield finding(document, place, "unseen-value", message)
