"""The plain model: an immutable, ordered list of rules that says exactly what its text says, and is always valid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

from rulegen.model.conditions import Condition
from rulegen.model.figures import USUAL_SMOOTHING, Decisions, Statistics, digest, is_outdated, seal_of
from rulegen.model.rules import DEFAULT_RULE_ID, NO_CLEANING, NO_COMMENTS, Cleaning, Comments, Input, Rule
from rulegen.model.validation import validate
from rulegen.model.values import Kind, Label, Value, kind_of, typed_spelling

FORMAT_VERSION = 2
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

    def __post_init__(self) -> None:
        # Every list is made here, so no parser, learner or edit can skip a check or forget to look at the seals.
        object.__setattr__(self, "inputs", tuple(self.inputs))
        object.__setattr__(self, "rules", tuple(self.rules))
        validate(self)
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
        above = ""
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


def _with_seals_checked(rule: Rule, counted: _Counted) -> Rule:
    stale, displaced = is_outdated(rule.recorded, counted.alone), is_outdated(rule.recorded_decisions, counted.in_place)
    return (
        rule if (stale, displaced) == (rule.stale, rule.displaced) else replace(rule, stale=stale, displaced=displaced)
    )
