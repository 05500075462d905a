"""The parts of a rule list: its inputs and rules, with their comments and figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import cast

from rulegen.model.conditions import Clause, Condition, combined, rewritten_tests, tests_in
from rulegen.model.english import sentence
from rulegen.model.figures import Decisions, Statistics
from rulegen.model.values import Kind, Label, Row, Value, folded, kind_of

DEFAULT_RULE_ID = "default"


@dataclass(frozen=True)
class Comments:
    """The comments of one statement, each as the text after its `#`.

    `beside` pairs a comment with the part that it follows. A rule's parts are its heading (0), its conditions
    (1 to n), its label and its statistics; any other statement is the single part 0.
    """

    above: tuple[str, ...] = ()
    beside: tuple[tuple[int, str], ...] = ()

    @property
    def lines(self) -> tuple[str, ...]:
        """The comments that say something, in order and without their outer spaces."""
        return tuple(filter(None, map(str.strip, (*self.above, *(text for _, text in self.beside)))))


NO_COMMENTS = Comments()


# How a file may write numbers and dates, each with its words in a rule file.
NOTATIONS = {
    "point": "decimal point",
    "comma": "decimal comma",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}
NOTATIONS_OF = {Kind.NUMBER: ("point", "comma"), Kind.DATE: ("dmy", "mdy", "ymd")}


@dataclass(frozen=True)
class Cleaning:
    """What the reader did to a column when the list was learned. `predict` and every export do the same.

    Text is `trimmed` of spaces and, for `any_case`, put in small letters. Each of `missing` is then no value, and
    each of `aliases` is read as its second text.
    `notation` and `first_year` settle text that could mean two numbers or dates: they are as the reader's options.
    """

    trimmed: bool = False
    missing: tuple[Value, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()
    notation: str | None = None
    first_year: int | None = None
    any_case: bool = False

    @property
    def changes_values(self) -> bool:
        return bool(self.trimmed or self.missing or self.aliases or self.any_case)

    def codes(self, kind: Kind) -> tuple[Value, ...]:
        """Return the missing values of one kind. Text among those of a number is for numbers that come as text."""
        return tuple(self.cased(value) for value in self.missing if kind_of(value) is kind)

    def read(self, value: Value | None) -> Value | None:
        """Return a value of the input's kind as the rules see it."""
        if isinstance(value, str):
            value = self.cased(value.strip(" ") if self.trimmed else value)
            return self.meanings.get(value, value)
        return None if value in self.missing else value

    def cased[V](self, value: V) -> V:
        """Return a value with only its letter case settled."""
        return cast(V, folded(value)) if self.any_case and isinstance(value, str) else value

    @cached_property
    def meanings(self) -> dict[str, str | None]:
        """The text that is read as other text, or as none."""
        respelled: dict[str, str | None] = {self.cased(raw): self.cased(meaning) for raw, meaning in self.aliases}
        return respelled | dict.fromkeys(map(str, self.codes(Kind.TEXT)))


NO_CLEANING = Cleaning()


@dataclass(frozen=True)
class Input:
    """A column that rules may test. `values` lists the known values of text.

    If they are `ordered`, limits such as `>=` follow them, and any other text fails those. `ask` is how a person is
    asked for it.
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    comments: Comments = NO_COMMENTS
    cleaning: Cleaning = NO_CLEANING
    ordered: bool = False
    ask: str | None = None


@dataclass(frozen=True)
class Rule:
    """Gives its `label` to a row that meets all its conditions.

    `recorded` holds the statistics as the file has them, and `stale` says that an edit has outdated them.
    `recorded_decisions` and `displaced` are the same for its decisions, which an edit above it outdates too. They
    belong to its place in a list, so equal rules may differ in them.
    """

    id: str
    conditions: tuple[Clause, ...]
    label: Label
    recorded: Statistics | None = None
    comments: Comments = NO_COMMENTS
    stale: bool = False
    recorded_decisions: Decisions | None = field(default=None, compare=False)
    displaced: bool = field(default=False, compare=False)
    because: str | None = None

    @cached_property
    def tests(self) -> tuple[Condition, ...]:
        """Its conditions, with those inside each `AnyOf` in its place."""
        return tuple(tests_in(self.conditions))

    @property
    def reason(self) -> str:
        """Why it decides as it does: its `because`, or else its conditions in words."""
        return self.because or sentence(self.conditions)

    @property
    def decisions(self) -> Decisions | None:
        """The figures of the rows that it decides, if they may be shown."""
        return None if self.displaced else self.recorded_decisions

    @property
    def probability(self) -> float | None:
        """The share of right answers to expect among the new rows that it decides, if that is known."""
        return None if self.decisions is None else self.decisions.probability

    @property
    def score(self) -> float | None:
        """The share of the list's focus class to expect among the new rows that it decides, if that is known."""
        return None if self.decisions is None else self.decisions.score

    @property
    def statistics(self) -> Statistics | None:
        """The statistics that may be shown: none once they are stale."""
        return None if self.stale else self.recorded

    @property
    def bound(self) -> float | None:
        """The pessimistic accuracy in `statistics`, if there are any."""
        return None if self.statistics is None else self.statistics.bound

    @property
    def is_default(self) -> bool:
        """Whether this is the default, which closes a list and has no conditions."""
        return self.id == DEFAULT_RULE_ID

    def holds(self, row: Row) -> bool:
        """Say whether a row meets all the conditions."""
        return combined(self.conditions, lambda test: test.holds(row[test.column]), all, any)

    def with_conditions(self, conditions: Sequence[Clause]) -> Rule:
        """Return the rule with other conditions. A comment stays with its condition, or else goes to the heading."""
        old, new = self.conditions, tuple(conditions)

        def part(number: int) -> int:
            if number > len(old):
                return number + len(new) - len(old)
            if number == 0 or (len(old) == len(new) and old[number - 1] not in new):
                return number
            return new.index(old[number - 1]) + 1 if old[number - 1] in new else 0

        beside = sorted(((part(number), text) for number, text in self.comments.beside), key=lambda each: each[0])
        return replace(self, conditions=new, comments=replace(self.comments, beside=tuple(beside)))

    def with_test(self, at: int, tests: Sequence[Clause]) -> Rule:
        """Return the rule with one of its `tests` replaced by others, or by none."""
        numbers = count()
        return self.with_conditions(
            rewritten_tests(self.conditions, lambda test: tests if next(numbers) == at else [test])
        )


def free_ids(taken: Iterable[str], after: int = 0) -> Iterator[str]:
    """Yield the ids R1, R2 and so on that are not taken, from the number that follows `after`."""
    folded_ids = {name.casefold() for name in taken}
    return (f"R{number}" for number in count(after + 1) if f"r{number}" not in folded_ids)
