"""The checks that need a table."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from rulegen.columns.column import FEWEST_ROWS_SHOWN, Column
from rulegen.columns.required import unknown_values
from rulegen.errors import nearest
from rulegen.language.printer import format_share
from rulegen.language.source import Document
from rulegen.model import Kind, Label, format_name, format_value
from rulegen.model.bounds import lower_bound
from rulegen.review.evaluate import check_labels
from rulegen.review.findings import Finding, Level, finding, label_finding, rule_finding, unless_counted
from rulegen.review.monitoring import monitor
from rulegen.scoring.counting import Cases, Count
from rulegen.scoring.matching import first_matches
from rulegen.wording import counted, listed, loosely, percent

# The most that chance alone may raise a false alarm about a bound, over the whole list.
_FALSE_ALARMS = 0.05
_SURELY = 0.05
_MOST_COMPARED = 10_000


def lint_on_data(
    document: Document, cases: Cases, dead: Container[str | None], quotes_rare_values: bool
) -> Iterator[Finding]:
    """`dead` holds the ids of the rules that are already known never to fire."""
    yield from _idle(document, cases, dead)
    yield from _unknown_values(document, cases.columns, 1 if quotes_rare_values else FEWEST_ROWS_SHOWN)
    yield from _absent_values(document, cases.columns)
    if (monitoring := monitor(document.model, cases)) and monitoring.shifted:
        yield finding(document, document.statements["target"], "shifted", monitoring.verdict)
    yield from _absent_labels(document, cases.actual.categories)
    if any(rule.statistics or rule.decisions for rule in document.model.rules):
        check_labels(document.model, cases.actual.categories)
        yield from (_miscalibrated if document.model.has_actions else _fallen)(document, cases.labelled())


def _idle(document: Document, cases: Cases, dead: Container[str | None]) -> Iterator[Finding]:
    rules = document.model.rules
    decided = np.bincount(cases.deciders(document.model), minlength=len(rules))
    idle = [position for position, rule in enumerate(rules) if not decided[position] and rule.id not in dead]
    met = cases.covers([rules[position] for position in idle])
    for position, covered in zip(idle, np.bitwise_count(met).sum(axis=1).tolist(), strict=True):
        reason = f"earlier rules decide its {counted(covered, 'row')}" if covered else "no row meets it"
        level = unless_counted(document, position, with_those_above=True) if covered else Level.WARNING
        yield rule_finding(document, position, "idle", f"never fires on this data: {reason}.", level)


def _fallen(document: Document, cases: Cases) -> Iterator[Finding]:
    """Judge each rule on the rows that it decides or, if it has no figures for those, on the rows that meet it."""
    model = document.model
    counts = np.zeros((2, len(model.rules), len(Count._fields)), np.int64)
    for _, part in cases.chunks(model):
        met = part.covers(model.rules)
        for total, sets in zip(counts, (met, first_matches(met)), strict=True):
            total += np.reshape(list(map(part.count, sets, model.labels[:-1], strict=True)), total.shape).astype(int)
    for position, (rule, covered, decided) in enumerate(zip(model.rules, *counts.tolist(), strict=True)):
        if (made := rule.decisions) and made.probability is not None:
            # The probability is itself an estimate, from so many rows.
            least = lower_bound(made.probability * made.decided, made.decided, _SURELY)
            (rows, right, *_), promise = decided, f"probability of {format_share(made.probability)}"
        elif own := rule.statistics:
            least = round(lower_bound(own.correct, own.rows), 3) if own.weighted else own.bound
            (rows, right, *_), promise = covered, f"{'unweighted ' * own.weighted}bound of {format_share(least)}"
        else:
            continue
        if _chance_of_so_few(right, rows, least) < _FALSE_ALARMS / len(model.rules):
            found = f"it is right on {right:,} of {counted(rows, 'row')} ({percent(right / rows)})"
            place = document.rules[position].statistics
            yield rule_finding(document, position, "fallen", f"has fallen below its {promise}: {found}.", at=place)


def _miscalibrated(document: Document, cases: Cases) -> Iterator[Finding]:
    """A score is wrong if the rate lies on either side of it."""
    model, focus = document.model, document.model.classes[0]
    decided = cases.decided(model, cases.repeats)
    for position, (rule, seen) in enumerate(zip(model.all_rules, cases.decisions(model, decided, 0), strict=True)):
        if (made := rule.decisions) is None or made.score is None or seen.hits is None:
            continue
        sides = ((seen.hits, made.score), (seen.decided - seen.hits, 1 - made.score))
        chances = (
            _chance_of_so_few(count, seen.decided, lower_bound(share * made.decided, made.decided, _SURELY))
            for count, share in sides
        )
        if min(chances) < _FALSE_ALARMS / (2 * len(model.labels)):
            found = f"{seen.hits:,} of its {counted(seen.decided, 'row')} ({percent(seen.hits / seen.decided)})"
            message = f"is off its score of {format_share(made.score)}: {found} are {format_value(focus)}."
            yield label_finding(document, position, "off-score", message)


def _chance_of_so_few(correct: int, rows: int, accuracy: float) -> float:
    """Return Chernoff's upper limit on the chance that a rule of this accuracy is right so seldom."""
    if correct >= accuracy * rows:
        return 1.0
    outcomes = ((correct, accuracy), (rows - correct, 1 - accuracy))
    return math.exp(sum(seen * math.log(max(rate, 1e-300) * rows / seen) for seen, rate in outcomes if seen))


def _unknown_values(document: Document, columns: Mapping[str, Column], fewest_rows_shown: int) -> Iterator[Finding]:
    model = document.model
    for declared, place in zip(model.inputs, document.inputs, strict=True):
        if declared.name in columns and (unknown := unknown_values(model, declared, columns[declared.name])):
            spellings = set(map(loosely, model.known_values[declared.name]))
            shown = {
                value: rows
                for value, rows in unknown.most_common()
                if rows >= fewest_rows_shown or loosely(value) in spellings
            }
            values = [f"{format_value(value)} ({counted(rows, 'row')})" for value, rows in shown.items()]
            values += [counted(len(unknown) - len(shown), "rare value")] * (len(unknown) > len(shown))
            verb = "does not list" if declared.values else "spells another way"
            yield finding(
                document,
                place,
                "unseen-value",
                f"The data has values that {format_name(declared.name)} {verb}: {listed(values, most=5)}.",
            )


def _absent_values(document: Document, columns: Mapping[str, Column]) -> Iterator[Finding]:
    """An input that lists no values has only the data to show that a rule's text, not yet counted, is misspelt."""
    model = document.model
    unlisted = {used.name for used in model.used_inputs if used.kind is Kind.TEXT and not used.values}
    unlisted = {name for name in unlisted if model.known_values[name]}
    found = {name: dict.fromkeys(map(str, columns[name].categories)) for name in unlisted}
    for position, (rule, places) in enumerate(zip(model.rules, document.rules, strict=True)):
        tests = (
            zip(rule.tests, places.tests, strict=True) if unless_counted(document, position) is Level.WARNING else ()
        )
        for condition, place in (test for test in tests if test[0].column in unlisted):
            for value in (str(value) for value in condition.plain.whole_values if value not in found[condition.column]):
                match = nearest(value, islice(found[condition.column], _MOST_COMPARED))
                message = f"names {format_value(value)}, which {format_name(condition.column)} never has in this data."
                hint = "" if match is None else f" Did you mean {format_value(match)}?"
                yield rule_finding(
                    document, position, "absent-value", message + hint, Level.WARNING if match else Level.NOTE, place
                )


def _absent_labels(document: Document, classes: Sequence[Label]) -> Iterator[Finding]:
    """A label that no row has may be an action of the list's own, unless it is nearly one of the classes."""
    names = [label for label in classes if isinstance(label, str)]
    for position, label in enumerate(() if document.model.outcomes else document.model.labels):
        if label not in classes and (match := nearest(str(label), names)) is not None:
            message = f"gives {format_value(label)}, which no row has. Did you mean {format_value(match)}?"
            yield label_finding(document, position, "unknown-label", message)
