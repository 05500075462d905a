"""What a condition means. Every other reading of a condition, in scoring, logic or an export, must agree with `holds`.

Code that tells operators apart does so with a `match` that ends in `assert_never`, or with a table that refuses what it
lacks. So a new operator fails the type check or is refused by name, and is never taken for another.
"""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, assert_never

from rulegen.errors import ModelError
from rulegen.model.values import Kind, Value, format_name, format_value, typed_spelling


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

    @cached_property
    def operand(self) -> Operand:
        """Whether it takes no value, one value or a set."""
        match self:
            case Operator.MISSING | Operator.NOT_MISSING:
                return Operand.NOTHING
            case Operator.IN | Operator.NOT_IN:
                return Operand.SET
            case Operator.EQUAL | Operator.NOT_EQUAL:
                return Operand.VALUE
            case Operator.LESS | Operator.AT_MOST | Operator.GREATER | Operator.AT_LEAST:
                return Operand.VALUE
            case _:
                assert_never(self)

    def applies_to(self, kind: Kind) -> bool:
        """Say whether it can test an input of this kind."""
        return kind.is_ordered or self not in LIMITS


LOWER_LIMITS = frozenset({Operator.GREATER, Operator.AT_LEAST})
UPPER_LIMITS = frozenset({Operator.LESS, Operator.AT_MOST})
LIMITS = LOWER_LIMITS | UPPER_LIMITS


@dataclass(frozen=True)
class Condition:
    """A test of one input. `value` is a tuple for `in` and `not in`, and None for `is missing` and `is not missing`.

    A limit on ordered text gets its input's `order` when it is put in a list.
    """

    column: str
    operator: Operator
    value: Value | tuple[Value, ...] | None = None
    order: tuple[str, ...] = field(default=(), compare=False, repr=False)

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
    def plain(self) -> "Condition":
        """The same test without an order: a limit on ordered text is the set of the values that it admits."""
        return Condition(self.column, Operator.IN, self.admitted) if self.order else self

    @property
    def admitted(self) -> tuple[str, ...]:
        """The values of `order` that pass."""
        by_place = Condition(self.column, self.operator, self.order.index(str(self.value)))
        return tuple(value for place, value in enumerate(self.order) if by_place.holds(place))

    def holds(self, value: Any) -> bool:
        """Test a value of the input's kind. None is a missing value, which fails every test but `is missing`."""
        if self.order:
            return self.plain.holds(value)
        if value is None:
            return self.operator is Operator.MISSING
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
            case _:
                assert_never(self.operator)

    def __str__(self) -> str:
        test = f"{format_name(self.column)} {self.operator}"
        return test if self.value is None else f"{test} {format_value(self.value)}"
