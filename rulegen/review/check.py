"""The mistakes in a rule list. These checks need no data; `data_lints` has those that do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from rulegen.errors import nearest
from rulegen.language.printer import format_conditions
from rulegen.language.source import Document
from rulegen.logic.directions import breaches
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.space import Box, intersect
from rulegen.model import Condition, format_name, format_value
from rulegen.review.findings import Finding, Findings, Level, finding, label_finding, rule_finding, unless_counted
from rulegen.wording import listed, loosely, rule_name

if TYPE_CHECKING:
    from rulegen.scoring.counting import Cases

NEVER_FIRES = frozenset({"contradiction", "duplicate", "shadowed"})


def findings_in(document: Document, cases: Cases | None, *, quotes_rare_values: bool = True) -> Findings:
    findings = list(_lint(document))
    if cases is not None:
        from rulegen.review.data_lints import lint_on_data

        dead = {found.rule for found in findings if found.code in NEVER_FIRES}
        findings += lint_on_data(document, cases, dead, quotes_rare_values)
    return Findings(sorted(findings), document.model)


def _lint(document: Document) -> Iterator[Finding]:
    search = RuleSearch(document.model)
    for position in range(len(document.model.rules)):
        if all(search.refutes(search.boxes[branch]) for branch in search.branches(position)):
            yield _contradiction(document, search, position)
        else:
            yield from _redundant_conditions(document, search, position)
            yield from _place_in_list(document, search, position)
    yield from _wrong_directions(document)
    yield from _undeclared_values(document)
    yield from _lookalike_labels(document)
    yield from _unused_inputs(document)
    yield from _stale_statistics(document)


def _wrong_directions(document: Document) -> Iterator[Finding]:
    rules = document.model.all_rules
    try:
        for column, direction, values, positions, is_certain in breaches(document.model):
            if not is_certain:
                raise OutOfEffortError
            low, high = (
                f"{rule_name(rules[at].id)} at {format_value(value)}"
                for at, value in zip(positions, values, strict=True)
                if value is not None
            )
            message = f"breaks the {direction} direction of {format_name(column)}: a row goes from {low} to {high}."
            yield rule_finding(document, min(positions), "direction", message)
    except OutOfEffortError:
        yield finding(document, document.statements["learned"], "unsettled", "The directions could not be proven.")


def _suggestion(value: str, known: Sequence[str]) -> str:
    match = nearest(value, known)
    return "" if match is None else f" Did you mean {format_value(match)}?"


def _contradiction(document: Document, search: RuleSearch, position: int) -> Finding:
    conditions = document.model.rules[position].conditions
    clash = list(range(len(conditions)))
    for index in clash[::-1]:
        if all(map(search.refutes, search.space.boxes(conditions[other] for other in clash if other != index))):
            clash.remove(index)
    message = f"can never fire: no row meets {format_conditions([conditions[index] for index in clash])}."
    return rule_finding(document, position, "contradiction", message, at=document.rules[position].conditions[clash[-1]])


def _redundant_conditions(document: Document, search: RuleSearch, position: int) -> Iterator[Finding]:
    conditions = {
        at: each for at, each in enumerate(document.model.rules[position].conditions) if isinstance(each, Condition)
    }
    kept: dict[str, dict[int, Condition]] = {}
    for index, condition in conditions.items():
        kept.setdefault(condition.column, {})[index] = condition
    for index, condition in reversed(conditions.items()):
        others = [other for number, other in kept[condition.column].items() if number != index]
        failing = (
            intersect(box, {key: search.space.axes[key].full & ~cells})
            for box in search.space.boxes(others)
            for key, cells in search.space.admitted(condition).items()
        )
        if others and all(map(search.refutes, failing)):
            del kept[condition.column][index]
            message = f"does not need {condition}, which follows from {format_conditions(others)}."
            yield rule_finding(document, position, "redundant", message, at=document.rules[position].conditions[index])


def _place_in_list(document: Document, search: RuleSearch, position: int) -> Iterator[Finding]:
    earlier, later = search.span(0, position), search.span(position + 1, len(document.model.all_rules))
    try:
        if blockers := search.blockers(position):
            yield _shadowed(document, search, position, blockers)
        elif all(search.decided_otherwise(each, earlier, later, {}) is None for each in search.branches(position)):
            label = format_value(document.model.labels[position])
            message = f"changes no decision: without it, the rest of the list gives its rows {label} too."
            yield rule_finding(document, position, "no-effect", message, unless_counted(document, position))
    except OutOfEffortError:
        message = "may never change a decision: the search found no row that shows it, and no proof that there is none."
        yield rule_finding(document, position, "unsettled", message, Level.NOTE)


def _shadowed(document: Document, search: RuleSearch, position: int, blockers: list[int]) -> Finding:
    def named(rule: int) -> str:
        line, _ = document.source.locate(document.rules[rule].heading.start)
        return f"{format_name(document.model.rules[rule].id)} (line {line})"

    def boxes(rule: int) -> list[Box]:
        return [search.boxes[branch] for branch in search.branches(rule)]

    if twins := [rule for rule in blockers if boxes(rule) == boxes(position)]:
        other_label = (
            "" if document.model.labels[twins[0]] == document.model.labels[position] else " with another label"
        )
        message = f"can never fire: it is a duplicate of {named(twins[0])}{other_label}."
        return rule_finding(document, position, "duplicate", message)
    takes = "takes" if len(blockers) == 1 else "together take"
    message = f"can never fire: {listed(map(named, blockers), most=6)} {takes} all its rows first."
    return rule_finding(document, position, "shadowed", message)


def _undeclared_values(document: Document) -> Iterator[Finding]:
    declared = {
        known.name: dict.fromkeys(map(known.cleaning.cased, known.values))
        for known in document.model.inputs
        if known.values
    }

    @cache
    def complaint(column: str, value: str) -> str:
        remedy = _suggestion(value, list(declared[column])) or " If it is right, add it to the input's list."
        return f"names {format_value(value)}, which is not among the values of {format_name(column)}.{remedy}"

    for position, (rule, places) in enumerate(zip(document.model.rules, document.rules, strict=True)):
        for condition, place in zip(rule.tests, places.tests, strict=True):
            for value in condition.whole_values if condition.column in declared else ():
                if document.model.cleanings[condition.column].cased(value) not in declared[condition.column]:
                    yield rule_finding(
                        document, position, "unknown-value", complaint(condition.column, value), at=place
                    )


def _lookalike_labels(document: Document) -> Iterator[Finding]:
    """Without `outcomes`, a label that was not counted is suspect if it is nearly a commoner one."""
    model = document.model
    if model.outcomes:
        return
    is_trusted = {rule.label for rule in model.rules if rule.recorded and rule.recorded.seal and not rule.stale}
    by_trust = sorted(
        Counter(model.labels[-1:] + model.labels[:-1]).items(), key=lambda each: (each[0] not in is_trusted, -each[1])
    )
    labels = [label for label, _ in by_trust if isinstance(label, str)]
    usual = {
        label: next((other for other in labels[:at] if _are_alike(label, other)), None)
        for at, label in enumerate(labels)
    }
    for position, rule in enumerate(model.all_rules):
        if isinstance(rule.label, str) and (other := usual[rule.label]) is not None:
            message = f"gives {format_value(rule.label)}, which is another label than {format_value(other)}."
            level = Level.NOTE if rule.label in is_trusted else Level.WARNING
            if level is Level.WARNING or loosely(other) == loosely(rule.label):
                yield label_finding(document, position, "lookalike-label", message, level)


def _are_alike(label: str, other: str) -> bool:
    """Say whether two words differ only in case, outer spaces, or two neighbouring letters that have swapped."""
    first, second = loosely(label), loosely(other)
    swaps = (first[:at] + first[at + 1] + first[at] + first[at + 2 :] for at in range(len(first) - 1))
    return first == second or (len(first) == len(second) > 2 and first.isalpha() and second in swaps)


def _unused_inputs(document: Document) -> Iterator[Finding]:
    model = document.model
    used = {*(let.name for let in model.used_lets), *(name for let in model.lets for name in let.inputs)}
    used |= {declared.name for declared in model.used_inputs}
    for name, place in zip(model.kinds, (*document.inputs, *document.lets), strict=True):
        if name not in used:
            what = "formula" if place in document.lets else "input"
            yield finding(document, place, "unused-input", f"The {what} {format_name(name)} is unused.")


def _stale_statistics(document: Document) -> Iterator[Finding]:
    """One edit outdates the figures of every rule below it, which makes one finding."""
    rules, remedy = document.model.all_rules, "Run rulegen evaluate --update."
    displaced = [position for position, rule in enumerate(rules) if rule.displaced]
    for position, rule in enumerate(rules[:-1]):
        if rule.stale:
            message = f"was edited after it was counted, so its statistics are stale. {remedy}"
            yield rule_finding(document, position, "stale", message, at=document.rules[position].statistics)
    if displaced and not any(rule.stale for rule in rules[: displaced[0] + 1]):
        below = f", as have the {len(displaced) - 1:,} below it" * (len(displaced) > 1)
        message = f"has stale figures{below}: it or a rule above has changed since they were counted. {remedy}"
        yield label_finding(document, displaced[0], "stale", message)
