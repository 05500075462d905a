"""The plain model: an immutable, ordered list of rules that says exactly what its text says, and is always valid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, cast

from rulegen.model.conditions import LIMITS, SEARCHES, Clause, Condition, rewritten_tests, tests_in
from rulegen.model.figures import USUAL_SMOOTHING, Decisions, Statistics, digest, is_outdated, seal_of
from rulegen.model.formulas import Let, format_formula
from rulegen.model.rules import DEFAULT_RULE_ID, NO_CLEANING, NO_COMMENTS, Cleaning, Comments, Input, Rule
from rulegen.model.validation import validate
from rulegen.model.values import Kind, Label, Row, Value, kind_of, typed_spelling

FORMAT_VERSION = 2
# The setting that keeps the id of a dropped rule from being given to another.
LAST_ID = "last_id"
# The comment with which a learned file opens.
FIRST_MATCH_REMARK = " The first rule that matches decides."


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
    lets: tuple[Let, ...] = ()

    def __post_init__(self) -> None:
        # Every list is made here, so no parser, learner or edit can skip a check or forget to look at the seals.
        object.__setattr__(self, "inputs", tuple(self.inputs))
        object.__setattr__(self, "lets", tuple(self.lets))
        object.__setattr__(self, "rules", tuple(_as_inputs_read(self.rules, self.inputs)))
        validate(self)
        checked = tuple(map(_with_seals_checked, self.all_rules, self._counted, strict=True))
        vars(self).update(rules=checked[:-1], all_rules=checked)

    @cached_property
    def all_rules(self) -> tuple[Rule, ...]:
        """The rules and then the default, which is a rule with the id `default` and no conditions."""
        default = Rule(DEFAULT_RULE_ID, (), self.default, None, self.default_comments)
        return (*self.rules, replace(default, recorded_decisions=self.default_decisions, because=self.default_because))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of all the rules, in order."""
        return tuple(condition for rule in self.rules for condition in rule.tests)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The label of each of `all_rules`."""
        return tuple(rule.label for rule in self.all_rules)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each input and formula, by its name."""
        return {declared.name: declared.kind for declared in self.inputs} | {let.name: Kind.NUMBER for let in self.lets}

    @cached_property
    def orders(self) -> dict[str, tuple[str, ...]]:
        """The values of each ordered input, lowest first."""
        return {declared.name: declared.values for declared in self.inputs if declared.ordered}

    @cached_property
    def cleanings(self) -> dict[str, Cleaning]:
        """How each input and formula is read, by its name."""
        return dict.fromkeys(self.kinds, NO_CLEANING) | {declared.name: declared.cleaning for declared in self.inputs}

    @cached_property
    def used_inputs(self) -> tuple[Input, ...]:
        """The inputs that some rule tests, itself or through a formula."""
        used = self.inputs_of(self.conditions)
        return tuple(declared for declared in self.inputs if declared.name in used)

    @cached_property
    def used_lets(self) -> tuple[Let, ...]:
        """The formulas that some rule tests."""
        used = {condition.column for condition in self.conditions}
        return tuple(let for let in self.lets if let.name in used)

    @cached_property
    def searched(self) -> frozenset[str]:
        """The inputs in which some rule looks for a piece of text."""
        return frozenset(condition.column for condition in self.conditions if condition.operator in SEARCHES)

    def inputs_of(self, clauses: Iterable[Clause]) -> dict[str, None]:
        """Return, in order, the inputs that some conditions rest on."""
        operands = {let.name: let.inputs for let in self.lets}
        return {name: None for test in tests_in(clauses) for name in operands.get(test.column, (test.column,))}

    def with_lets(self, row: Row) -> Row:
        """Return a row with the value of each formula whose inputs it has."""
        return {**row, **{let.name: let.value(row) for let in self.used_lets if row.keys() >= set(let.inputs)}}

    @cached_property
    def known_values(self) -> dict[str, tuple[str, ...]]:
        """For each input, the text that its declaration lists and then any other that the rules name."""
        known = {name: dict[str, None]() for name in self.kinds}
        known |= {declared.name: dict.fromkeys(declared.values) for declared in self.inputs}
        for condition in self.conditions:
            known[condition.column].update((value, None) for value in condition.whole_values if isinstance(value, str))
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

    @cached_property
    def digest(self) -> str:
        """Twelve hex digits that change with a rule's id, conditions, label or place, or how an input is read."""
        ids = [rule.id for rule in self.rules]
        return digest((ids, [counted.alone for counted in self._counted], sorted(self.orders.items())), 6)

    def counted(
        self, statistics: Sequence[Statistics | None], decisions: Sequence[Decisions], smoothing: float | None = None
    ) -> Self:
        """Return the list with fresh, sealed figures. A rule that gets no `statistics` keeps those that it has."""
        rules = tuple(
            replace(
                rule,
                recorded=replace(own, seal=seal_of(own, counted.alone)) if own else rule.recorded,
                stale=rule.stale and not own,
                recorded_decisions=replace(made, seal=seal_of(made, counted.in_place)),
                displaced=False,
            )
            for rule, own, made, counted in zip(
                self.all_rules, [*statistics, None], decisions, self._counted, strict=True
            )
        )
        learned = self.learned if smoothing is None else (*self.learned, ("smoothing", smoothing))
        # Nothing else that a list checks or remembers rests on its figures, and checking a long list takes time.
        fresh = copy(self)
        vars(fresh).update(
            rules=rules[:-1], all_rules=rules, default_decisions=rules[-1].recorded_decisions, learned=learned
        )
        return fresh

    @cached_property
    def _counted(self) -> list[_Counted]:
        """What each rule's figures count."""
        readings: dict[str, tuple[object, ...]] = {
            name: (
                each.trimmed,
                sorted(map(typed_spelling, each.missing)),
                sorted(each.aliases),
                *[True] * each.any_case,
            )
            for name, each in self.cleanings.items()
            if each.changes_values
        }
        readings |= {let.name: (format_formula(let.formula),) for let in self.lets}
        above, counted = "" if self.focus is None else typed_spelling(self.focus), []
        for rule in self.all_rules:
            tests = sorted({condition.spelled for condition in rule.conditions})
            names = {*self.inputs_of(rule.conditions), *(test.column for test in rule.tests)} if readings else set()
            cleaned = sorted(readings.keys() & names)
            alone = (self.target, tests, typed_spelling(rule.label), *((name, readings[name]) for name in cleaned))
            counted.append(_Counted(alone, (above := digest((above, alone), 8),)))
        return counted

    def decide(self, row: Row) -> Rule:
        """Return the rule that decides a row, whose values are as the rules see them."""
        known = self.with_lets(row)
        return next(rule for rule in self.all_rules if rule.holds(known))


def last_number(model: DecisionList, ids: Iterable[str] = ()) -> int:
    """Return the highest number that an id of the form R7 has or, as far as the list records, ever had."""
    numbers = (re.fullmatch(r"[Rr]([0-9]{1,9})", name) for name in (*ids, *(rule.id for rule in model.rules)))
    recorded = [value for name, value in model.learned if name == LAST_ID and type(value) is int]
    return max([0, *recorded, *(int(number[1]) for number in numbers if number)])


def remembering_ids[Listed: "DecisionList"](model: Listed, earlier: DecisionList) -> Listed:
    """Return a list that records the highest id of an earlier version, if it no longer shows that itself."""
    if last_number(model) >= last_number(earlier):
        return model
    return replace(
        model, learned=(*(each for each in model.learned if each[0] != LAST_ID), (LAST_ID, last_number(earlier)))
    )


class _Counted(NamedTuple):
    alone: tuple[object, ...]
    in_place: tuple[object, ...]


def _as_inputs_read(rules: Iterable[Rule], inputs: Sequence[Input]) -> Iterator[Rule]:
    """Give each condition what it must know of its input."""
    orders = {each.name: each.values for each in inputs if each.ordered}
    caseless = {each.name for each in inputs if each.cleaning.any_case}

    def traits(test: Condition) -> tuple[tuple[str, ...], bool]:
        return orders[test.column] if test.column in orders and test.operator in LIMITS else (), test.column in caseless

    def informed(test: Condition) -> list[Condition]:
        return [Condition(test.column, test.operator, test.value, *traits(test))]

    for rule in rules:
        is_informed = all(traits(test) == (test.order, test.any_case) for test in rule.tests)
        yield rule if is_informed else replace(rule, conditions=rewritten_tests(rule.conditions, informed))


def _with_seals_checked(rule: Rule, counted: _Counted) -> Rule:
    stale, displaced = is_outdated(rule.recorded, counted.alone), is_outdated(rule.recorded_decisions, counted.in_place)
    return (
        rule if (stale, displaced) == (rule.stale, rule.displaced) else replace(rule, stale=stale, displaced=displaced)
    )
