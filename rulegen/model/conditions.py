"""What a condition means. Every other reading of a condition, in scoring, logic or an export, must agree with `holds`.

Code that tells operators apart does so with a `match` that ends in an error, or with a table that refuses what it
lacks. So a new operator is refused by name, and is never taken for another.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from itertools import chain, product
from typing import Any

from rulegen.errors import ModelError
from rulegen.model.values import Kind, Value, folded, format_name, format_value, typed_spelling


class Operand(Enum):
    """What follows an operator."""

    NOTHING = auto()
    VALUE = auto()
    SET = auto()


class Operator(StrEnum):
    """The test that a condition makes, as a rule file spells it."""

    EQUAL = "="
    NOT_EQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    IN = "in"
    NOT_IN = "not in"
    MISSING = "is missing"
    NOT_MISSING = "is not missing"
    CONTAINS = "contains"
    NOT_CONTAINS = "not contains"
    STARTS_WITH = "starts with"
    NOT_STARTS_WITH = "not starts with"
    ENDS_WITH = "ends with"
    NOT_ENDS_WITH = "not ends with"

    @cached_property
    def operand(self) -> Operand:
        """Whether it takes no value, one value or a set."""
        if self in (Operator.MISSING, Operator.NOT_MISSING):
            return Operand.NOTHING
        return Operand.SET if self in (Operator.IN, Operator.NOT_IN) else Operand.VALUE

    @cached_property
    def opposite(self) -> Operator:
        """The test that passes just the values that this one fails."""
        return next(pair[pair[0] is self] for pair in _OPPOSITES if self in pair)

    def applies_to(self, kind: Kind) -> bool:
        """Say whether it can test an input of this kind."""
        return kind.is_ordered if self in LIMITS else kind is Kind.TEXT or self not in SEARCHES


LOWER_LIMITS = frozenset({Operator.GREATER, Operator.AT_LEAST})
UPPER_LIMITS = frozenset({Operator.LESS, Operator.AT_MOST})
LIMITS = LOWER_LIMITS | UPPER_LIMITS
# The tests that pass the values that they name, and those that pass all others: each of one value, and of a set.
NAMING, EXCLUDING = (Operator.EQUAL, Operator.IN), (Operator.NOT_EQUAL, Operator.NOT_IN)
AS_SET = {operator: pair[1] for pair in (NAMING, EXCLUDING) for operator in pair}
_OPPOSITES = (
    (Operator.EQUAL, Operator.NOT_EQUAL),
    (Operator.LESS, Operator.AT_LEAST),
    (Operator.AT_MOST, Operator.GREATER),
    (Operator.IN, Operator.NOT_IN),
    (Operator.MISSING, Operator.NOT_MISSING),
    (Operator.CONTAINS, Operator.NOT_CONTAINS),
    (Operator.STARTS_WITH, Operator.NOT_STARTS_WITH),
    (Operator.ENDS_WITH, Operator.NOT_ENDS_WITH),
)
# The tests that look for a piece of text, each with the one that it affirms or denies.
SEARCHES = {operator: pair[0] for pair in _OPPOSITES[-3:] for operator in pair}
_FINDS = {Operator.CONTAINS: str.__contains__, Operator.STARTS_WITH: str.startswith, Operator.ENDS_WITH: str.endswith}


@dataclass(frozen=True)
class Condition:
    """A test of one input. `value` is a tuple for `in` and `not in`, and None for `is missing` and `is not missing`.

    It gets its input's `order` and `any_case` when it is put in a list.
    """

    column: str
    operator: Operator
    value: Value | tuple[Value, ...] | None = None
    order: tuple[str, ...] = field(default=(), compare=False, repr=False)
    any_case: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.operator, Operator):
            if self.operator not in list(Operator):
                raise ModelError(f"There is no operator {self.operator!r}", f"Choose from {', '.join(Operator)}")
            object.__setattr__(self, "operator", Operator(self.operator))
        given = Operand.SET if isinstance(self.value, tuple) else Operand.VALUE
        if self.operator.operand is not (Operand.NOTHING if self.value is None else given) or self.value == ():
            takes = {Operand.NOTHING: "no value", Operand.VALUE: "one value", Operand.SET: "a tuple of values"}
            raise ModelError(f'"{self.operator}" cannot take {self.value!r}', f"Give it {takes[self.operator.operand]}")

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """Every value that the test names: none, one or a set."""
        if self.value is None:
            return ()
        return self.value if isinstance(self.value, tuple) else (self.value,)

    @cached_property
    def spelled(self) -> tuple[str, ...]:
        """The test as a seal digests it: the same for any order of a set, and for 7 as for 7.0."""
        return (self.column, str(self.operator), *sorted(set(map(typed_spelling, self.plain.values))))

    @cached_property
    def plain(self) -> Condition:
        """The same test of text as it is read: in small letters for `any case`, and a limit as the set it admits."""
        operator, value = (Operator.IN, self.admitted) if self.order else (self.operator, self.value)
        if self.any_case and value is not None:
            value = tuple(map(folded, map(str, value))) if isinstance(value, tuple) else folded(str(value))
        return Condition(self.column, operator, value) if self.order or self.any_case else self

    @property
    def piece(self) -> str:
        """The text that `contains` and its like look for."""
        return str(self.value)

    @property
    def whole_values(self) -> tuple[Value, ...]:
        """The values that the input itself is compared with."""
        return () if self.operator in SEARCHES else self.values

    @property
    def admitted(self) -> tuple[str, ...]:
        """The values of `order` that pass."""
        by_place = Condition(self.column, self.operator, self.order.index(str(self.value)))
        return tuple(value for place, value in enumerate(self.order) if by_place.holds(place))

    def holds(self, value: Any) -> bool:
        """Test a value of the input's kind. None is a missing value, which fails every test but `is missing`."""
        if self.order or self.any_case:
            return self.plain.holds(folded(value) if self.any_case and value else value)
        if value is None:
            return self.operator is Operator.MISSING
        if self.operator in SEARCHES:
            return _FINDS[SEARCHES[self.operator]](value, self.piece) == (SEARCHES[self.operator] is self.operator)
        match self.operator:
            case Operator.MISSING:
                return False
            case Operator.EQUAL | Operator.IN:
                return value in self.values
            case Operator.NOT_EQUAL | Operator.NOT_IN | Operator.NOT_MISSING:
                return value not in self.values
            case Operator.LESS:
                return value < self.value
            case Operator.AT_MOST:
                return value <= self.value
            case Operator.GREATER:
                return value > self.value
            case Operator.AT_LEAST:
                return value >= self.value
        raise NotImplementedError(self.operator)

    def __str__(self) -> str:
        test = f"{format_name(self.column)} {self.operator}"
        return test if self.value is None else f"{test} {format_value(self.value)}"


@dataclass(frozen=True)
class AnyOf:
    """Alternatives joined by `or`. It holds if all the conditions of one of them do."""

    alternatives: tuple[tuple[Clause, ...], ...]

    def __post_init__(self) -> None:
        if len(self.alternatives) < 2 or not all(isinstance(each, tuple) and each for each in self.alternatives):
            raise ModelError("AnyOf needs two or more alternatives", "Give each as a tuple of conditions")
        # Brackets around nothing but further alternatives mean nothing, and would not come back from the text.
        flat = (each[0].alternatives if is_lone_choice(each) else (each,) for each in self.alternatives)  # type: ignore[union-attr]
        object.__setattr__(self, "alternatives", tuple(chain(*flat)))

    @cached_property
    def spelled(self) -> tuple[str, ...]:
        """The alternatives as a seal digests them, in any order."""
        return ("", "or", *sorted(ascii(sorted({part.spelled for part in each})) for each in self.alternatives))

    def __str__(self) -> str:
        return f"({' or '.join(' and '.join(map(str, each)) for each in self.alternatives)})"


# What a rule joins with `and`.
Clause = Condition | AnyOf


def is_lone_choice(clauses: Sequence[Clause]) -> bool:
    return len(clauses) == 1 and isinstance(clauses[0], AnyOf)


def any_of(alternatives: Sequence[Sequence[Clause]]) -> tuple[Clause, ...]:
    """Return the clauses that hold if one of one or more alternatives does."""
    return tuple(alternatives[0]) if len(alternatives) == 1 else (AnyOf(tuple(map(tuple, alternatives))),)


def combined[T](clauses: Iterable[Clause], test: Callable[[Condition], T], every: Callable, some: Callable) -> T:
    """Work out some clauses, given what a test comes to, and what `and` and `or` make of their parts."""
    return every(
        [
            test(clause)
            if isinstance(clause, Condition)
            else some([combined(each, test, every, some) for each in clause.alternatives])
            for clause in clauses
        ]
    )


def tests_in(clauses: Iterable[Clause]) -> Iterator[Condition]:
    """Yield every condition, inside brackets or not, as the text has them."""
    for clause in clauses:
        yield from (clause,) if isinstance(clause, Condition) else tests_in(chain(*clause.alternatives))


def rewritten_tests(clauses: Iterable[Clause], rewrite: Callable[[Condition], Sequence[Clause]]) -> tuple[Clause, ...]:
    """Return the clauses with each condition replaced by some others. An alternative that is left with none goes."""
    return tuple(
        combined(clauses, rewrite, lambda parts: tuple(chain(*parts)), lambda parts: any_of([*filter(None, parts)]))
    )


def conjunction_count(clauses: Iterable[Clause]) -> int:
    """Return how many rules without `or` would say the same."""
    return combined(clauses, lambda _: 1, math.prod, sum)


def conjunctions(clauses: Iterable[Clause]) -> list[tuple[Condition, ...]]:
    """Multiply the brackets out. Ask `conjunction_count` first: there may be a vast number."""
    return combined(
        clauses,
        lambda condition: [(condition,)],
        lambda parts: [tuple(chain(*chosen)) for chosen in product(*parts)],
        lambda parts: list(chain(*parts)),
    )
