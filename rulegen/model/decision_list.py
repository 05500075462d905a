"""The plain model: an immutable, ordered list of rules that says exactly what its text says, and is always valid."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self, cast

from rulegen.errors import ModelError, Place, UnknownLabelError, nearest
from rulegen.model.conditions import LIMITS, Condition
from rulegen.model.figures import USUAL_SMOOTHING, Decisions, Statistics, digest, is_outdated, seal_of
from rulegen.model.rules import DEFAULT_RULE_ID, NO_CLEANING, NO_COMMENTS, NOTATIONS, Cleaning, Comments, Input, Rule
from rulegen.model.values import Kind, Label, Value, format_name, format_value, is_value, kind_of, typed_spelling

FORMAT_VERSION = 2
# The comment with which a learned file opens.
FIRST_MATCH_REMARK = " The first rule that matches decides."

_KIND_WORDS = {Kind.TEXT: "text", Kind.NUMBER: "a number", Kind.DATE: "a date", Kind.BOOLEAN: "true or false"}
_VALUE_REMEDIES = {
    Kind.NUMBER: "Write a number without quotes, as in 12.5",
    Kind.DATE: "Write a date without quotes, as in 2024-01-31",
    Kind.BOOLEAN: "Write true or false, without quotes",
}
_RECOUNT = "Delete the brackets and what they hold: rulegen evaluate --update writes them again"


@dataclass(frozen=True)
class DecisionList:
    """Rules are tried top down. The first whose conditions all hold decides; otherwise the default does.

    `outcomes`, if there are any, are the only labels allowed. `focus` is the class that the list is about, and
    `learned` holds the options that it was learned with.
    """

    target: str
    inputs: tuple[Input, ...]
    rules: tuple[Rule, ...]
    default: Label
    format_comments: Comments = NO_COMMENTS
    target_comments: Comments = NO_COMMENTS
    default_comments: Comments = NO_COMMENTS
    closing_comments: tuple[str, ...] = ()
    target_cleaning: Cleaning = NO_CLEANING
    outcomes: tuple[Label, ...] = ()
    focus: Label | None = None
    learned: tuple[tuple[str, Value], ...] = ()
    default_decisions: Decisions | None = None
    default_because: str | None = None

    def __post_init__(self) -> None:
        # Every list is made here, so no parser, learner or edit can skip a check or forget to look at the seals.
        object.__setattr__(self, "inputs", tuple(self.inputs))
        object.__setattr__(self, "rules", tuple(self.rules))
        object.__setattr__(self, "rules", tuple(_with_orders(self.rules, self.orders)))
        _validate(self)
        checked = tuple(map(_with_seals_checked, self.all_rules, self._counted()))
        vars(self).update(rules=checked[:-1], all_rules=checked)

    @cached_property
    def all_rules(self) -> tuple[Rule, ...]:
        """The rules and then the default, which is a rule with the id `default` and no conditions."""
        default = Rule(DEFAULT_RULE_ID, (), self.default, None, self.default_comments)
        return (*self.rules, replace(default, recorded_decisions=self.default_decisions, because=self.default_because))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of all the rules, in order."""
        return tuple(condition for rule in self.rules for condition in rule.conditions)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The label of each of `all_rules`."""
        return tuple(rule.label for rule in self.all_rules)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each input, by its name."""
        return {declared.name: declared.kind for declared in self.inputs}

    @cached_property
    def orders(self) -> dict[str, tuple[str, ...]]:
        """The values of each ordered input, lowest first."""
        return {declared.name: declared.values for declared in self.inputs if declared.ordered}

    @cached_property
    def cleanings(self) -> dict[str, Cleaning]:
        """How each input is read, by its name."""
        return {declared.name: declared.cleaning for declared in self.inputs}

    @cached_property
    def used_inputs(self) -> tuple[Input, ...]:
        """The inputs that some rule tests."""
        used = {condition.column for condition in self.conditions}
        return tuple(declared for declared in self.inputs if declared.name in used)

    @cached_property
    def known_values(self) -> dict[str, tuple[str, ...]]:
        """For each input, the text that its declaration lists and then any other that the rules name."""
        known = {declared.name: dict.fromkeys(declared.values) for declared in self.inputs}
        for condition in self.conditions:
            known[condition.column].update((value, None) for value in condition.values if isinstance(value, str))
        return {name: tuple(values) for name, values in known.items()}

    @property
    def label_kind(self) -> Kind:
        """The kind that all the labels have."""
        return kind_of(self.default)

    @property
    def has_actions(self) -> bool:
        """Whether the labels are things to do about the focus class, and not classes of the target."""
        is_unlisted = bool(self.outcomes) and self.focus not in self.outcomes
        return self.focus is not None and (is_unlisted or ("rank", True) in self.learned)

    @property
    def classes(self) -> tuple[Label, ...]:
        """The classes of the target that the list names."""
        named = () if self.has_actions else (*self.labels, *self.outcomes)
        return tuple(dict.fromkeys(named if self.focus is None else (self.focus, *named)))

    @property
    def condition_count(self) -> int:
        """The size of the list. A range counts as two conditions, and a set of values as one."""
        return len(self.conditions)

    @property
    def smoothing(self) -> float:
        """The rows that are added to each count, to take out the luck that the search for the rules had."""
        return cast(float, dict(self.learned).get("smoothing", USUAL_SMOOTHING))

    def counted(self, statistics: Sequence[Statistics | None], decisions: Sequence[Decisions], **changes: Any) -> Self:
        """Return the list with fresh, sealed figures. A rule that gets no `statistics` keeps those that it has."""
        *rules, default = (
            replace(
                rule,
                recorded=replace(own, seal=seal_of(own, counted.alone)) if own else rule.recorded,
                recorded_decisions=replace(made, seal=seal_of(made, counted.in_place)),
            )
            for rule, own, made, counted in zip(
                self.all_rules, [*statistics, None], decisions, self._counted(), strict=True
            )
        )
        return replace(self, rules=tuple(rules), default_decisions=default.recorded_decisions, **changes)

    def _counted(self) -> Iterator["_Counted"]:
        """Yield what each rule's figures count."""
        readings = {
            name: (each.trimmed, sorted(map(typed_spelling, each.missing)), sorted(each.aliases))
            for name, each in self.cleanings.items()
            if each.changes_values
        }
        above = "" if self.focus is None else typed_spelling(self.focus)
        for rule in self.all_rules:
            tests = sorted({condition.spelled for condition in rule.conditions})
            cleaned = sorted(readings.keys() & {condition.column for condition in rule.conditions}) if readings else ()
            alone = (self.target, tests, typed_spelling(rule.label), *((name, readings[name]) for name in cleaned))
            yield _Counted(alone, (above := digest((above, alone), 8),))

    def first_match(self, holds: Callable[[Rule], bool]) -> Rule:
        """Return the rule that decides one case, given a function that says whether a rule holds for it."""
        return next(filter(holds, self.rules), self.all_rules[-1])


class _Counted(NamedTuple):
    alone: tuple[object, ...]
    in_place: tuple[object, ...]


def _with_orders(rules: Sequence[Rule], orders: Mapping[str, tuple[str, ...]]) -> Iterator[Rule]:
    def order_of(condition: Condition) -> tuple[str, ...]:
        return orders.get(condition.column, ()) if orders and condition.operator in LIMITS else ()

    for rule in rules:
        if any(each.order != order_of(each) for each in rule.conditions):
            yield replace(rule, conditions=tuple(replace(each, order=order_of(each)) for each in rule.conditions))
        else:
            yield rule


def _with_seals_checked(rule: Rule, counted: _Counted) -> Rule:
    stale, displaced = is_outdated(rule.recorded, counted.alone), is_outdated(rule.recorded_decisions, counted.in_place)
    return (
        rule if (stale, displaced) == (rule.stale, rule.displaced) else replace(rule, stale=stale, displaced=displaced)
    )


def _validate(model: DecisionList) -> None:
    _check_name(model.target)
    _check_writable(model.default, Place("default"))
    for at, outcome in enumerate(model.outcomes):
        _check_kind_of_label(outcome, model.default, Place("outcome", value=at))
    _check_label(model.default, model, Place("default"))
    _check_cleaning(model.target_cleaning, None, Place("target"))
    for value in (*(value for _, value in model.learned), *([] if model.focus is None else [model.focus])):
        _check_writable(value, Place("target"))
    positions: dict[str, int] = {}
    for position, declared in enumerate(model.inputs):
        _check_input(declared, model, position, positions.setdefault(declared.name, position))
    positions, checked = {}, set[int]()
    for position, rule in enumerate(model.rules):
        _check_rule(rule, position, positions.setdefault(rule.id, position))
        for index, condition in enumerate(rule.conditions):
            if id(condition) not in checked:  # Learned rules share most of their conditions.
                _check_condition(condition, model, position, index)
                checked.add(id(condition))
        _check_label(rule.label, model, Place("label", position))
    for position, rule in enumerate(model.all_rules):
        if rule.because is not None and not (
            isinstance(rule.because, str) and is_value(rule.because) and rule.because.strip()
        ):
            raise ModelError(
                "A reason is some text", "Write it in double quotes, or remove it", Place("because", position)
            )
        if own := rule.recorded:
            _check_figures(position, rows=own.rows, correct=own.correct, bound=own.bound)
        if made := rule.recorded_decisions:
            for word, count, name, share in made.parts:
                _check_figures(position, **{"decides": made.decided, word: count, name: share})
    if isinstance(model.smoothing, bool) or kind_of(model.smoothing) is not Kind.NUMBER or model.smoothing < 0:
        raise ModelError("The smoothing must be a number of rows", "Correct or delete it", Place("learned"))


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and is_value(name)):
        raise ModelError(f"{name!r} cannot be a name", "Give it as text")


def _check_input(declared: Input, model: DecisionList, position: int, first: int) -> None:
    _check_name(declared.name)
    name, place = format_name(declared.name), Place("input", position)
    if not isinstance(declared.kind, Kind):
        raise ModelError(f"The input {name} has the type {declared.kind!r}", "Give it a member of rulegen.Kind", place)
    if first != position:
        raise ModelError(f"The input {name} is already declared", "Remove one of the two", place, Place("input", first))
    if declared.name == model.target:
        raise ModelError(f"{name} is the target, so it cannot be an input too", "Remove this line", place)
    _check_cleaning(declared.cleaning, declared.kind, place)
    if declared.ordered and len(set(declared.values)) < max(len(declared.values), 2):
        raise ModelError(f"The order of {name} needs two or more different values", "List each once", place)
    for at, value in enumerate(declared.values):
        place = Place("listed value", position, value=at)
        if declared.kind is not Kind.TEXT:
            remedy = f"Remove the list, or change {declared.kind} to text"
            raise ModelError("Only a text input can list its values", remedy, place)
        _check_value(value, declared.name, Kind.TEXT, place)


def _check_rule(rule: Rule, position: int, first: int) -> None:
    _check_name(rule.id)
    name, place, rename = format_name(rule.id), Place("rule", position), "Give this rule another name"
    if first != position:
        raise ModelError(f"There is already a rule {name}", rename, place, Place("rule", first))
    if rule.id.casefold() == DEFAULT_RULE_ID:
        raise ModelError(f"The name {rule.id} is kept for rows that no rule decides", rename, place)
    if not rule.id.strip():
        raise ModelError("A rule needs a name", "Write it as in: rule R1", place)
    if not (rule.conditions and isinstance(rule.conditions, tuple)):
        raise ModelError(f"Rule {name} needs a tuple of conditions", "For all remaining rows, use the default", place)


def _check_condition(condition: Condition, model: DecisionList, position: int, index: int) -> None:
    column, kind = condition.column, model.kinds.get(condition.column)
    if kind is None:
        name, place = format_name(str(column)), Place("column", position, index)
        if column == model.target:
            problem = f"{name} is the target, which the rules decide, so a rule cannot test it"
            raise ModelError(problem, "Remove this condition", place)
        match = nearest(str(column), model.kinds)
        remedy = "Declare" if match is None else f"Did you mean {format_name(match)}? If not, declare"
        likely = kind_of(condition.values[0]) if condition.values else Kind.TEXT
        raise ModelError(
            f"{name} is not a declared input", f"{remedy} it above the rules: input {name}: {likely}", place
        )
    if condition.order and (condition.value not in condition.order or not condition.admitted):
        limit = f"{condition.operator} {format_value(condition.values[0])}"
        problem = f"No value in the order of {format_name(column)} is {limit}"
        raise ModelError(problem, f"Name another of {format_value(condition.order)}", Place("value", position, index))
    if not (condition.order or condition.operator.applies_to(kind)):
        problem = f"{format_name(column)} is declared as {kind}, which cannot be compared with {condition.operator}"
        remedy = "Use =, != or in (...), or declare it as a number, a date, or text ordered (...)"
        raise ModelError(problem, remedy, Place("operator", position, index))
    for raw, meaning in model.cleanings[column].aliases:
        if raw in condition.values:
            problem = f"{format_name(column)} reads {format_value(raw)} as {format_value(meaning)}"
            raise ModelError(
                problem, "Name that value here", Place("value", position, index, condition.values.index(raw))
            )
    for at, value in enumerate(condition.values):
        if not is_value(value) or kind_of(value) is not kind:
            _check_value(value, column, kind, Place("value", position, index, at))


def _check_value(value: Value, column: str, kind: Kind, place: Place) -> None:
    _check_writable(value, place)
    if kind_of(value) is not kind:
        shown = format_value(value)
        problem = f"{format_name(column)} is declared as {kind}, but {shown} is {_KIND_WORDS[kind_of(value)]}"
        remedy = _VALUE_REMEDIES.get(kind, f'Put it in double quotes, as "{shown}"')
        raise ModelError(problem, f"{remedy}, or change the input's type", place)


def _check_cleaning(cleaning: Cleaning, kind: Kind | None, place: Place) -> None:
    """`kind` is None for the target, whose column need not be of the labels' kind."""
    for value in (*cleaning.missing, *chain(*cleaning.aliases)):
        _check_writable(value, place)
    if kind is None:
        return
    for value in cleaning.missing:
        if kind_of(value) not in (kind, Kind.TEXT) or isinstance(value, bool):
            problem = f"The missing value {format_value(value)} does not suit an input of the type {kind}"
            raise ModelError(problem, "Write it as the input's values are written, or in double quotes", place)
    spellings = [raw for raw, _ in cleaning.aliases]
    for _, meaning in cleaning.aliases:
        if cleaning.read(meaning) != meaning or len(set(spellings)) < len(spellings):
            problem = f"Text cannot be read as {format_value(meaning)} here"
            raise ModelError(
                problem, "Give each spelling one meaning, which is itself neither missing nor respelled", place
            )
    notations = {Kind.NUMBER: ("point", "comma"), Kind.DATE: ("dmy", "mdy", "ymd")}.get(kind, ())
    is_fit = {
        "trimmed": kind is Kind.TEXT or not cleaning.trimmed,
        "reads": kind is Kind.TEXT or not cleaning.aliases,
        NOTATIONS.get(str(cleaning.notation), cleaning.notation): cleaning.notation in (None, *notations),
        "years from": cleaning.first_year is None or (kind is Kind.DATE and cleaning.first_year in range(1, 9901)),
    }
    for words in (words for words, fits in is_fit.items() if not fits):
        raise ModelError(f'"{words}" does not suit this input, of the type {kind}', "Remove or correct it", place)


def _check_label(label: Value, model: DecisionList, place: Place) -> None:
    _check_kind_of_label(label, model.default, place)
    if model.outcomes and label not in model.outcomes:
        match = nearest(str(label), (outcome for outcome in model.outcomes if isinstance(outcome, str)))
        remedy = "Add" if match is None else f"Did you mean {format_value(match)}? If not, add"
        raise UnknownLabelError(
            f"The label {format_value(label)} is not among the outcomes", f"{remedy} it to them", place
        )


def _check_kind_of_label(label: Value, like: Label, place: Place) -> None:
    _check_writable(label, place)
    if kind_of(label) is Kind.DATE:
        raise ModelError("A label cannot be a date", f'Write it as text: "{label}"', place)
    if kind_of(label) is not kind_of(like):
        problem = (
            f"The label {format_value(label)} is {_KIND_WORDS[kind_of(label)]}, "
            f"but the default, {format_value(like)}, is {_KIND_WORDS[kind_of(like)]}"
        )
        raise ModelError(problem, "Give all labels one type", place)


def _check_writable(value: object, place: Place) -> None:
    if not is_value(value):
        raise ModelError(
            f"A rule file cannot hold {value!r}", "Give a str, a finite int or float, a bool or a date", place
        )


def _check_figures(position: int, **figures: float) -> None:
    """The figures are some rows, those of them that are right, and a share."""
    (_, rows), (right_part, right), (share_part, share) = figures.items()
    for part, count in list(figures.items())[:2]:
        if type(count) is not int or count < 0:
            raise ModelError(f"{count} is not a count of rows", _RECOUNT, Place(part, position))
    if right > rows:
        raise ModelError(
            f"A rule cannot {'have a hit' if right_part == 'hits' else f'be {right_part}'} on {right} of {rows} rows",
            _RECOUNT,
            Place(right_part, position),
        )
    if not 0 <= share <= 1:
        raise ModelError(f"A {share_part} lies between 0% and 100%", _RECOUNT, Place(share_part, position))
