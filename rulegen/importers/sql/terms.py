"""What an SQL expression comes to, and the conditions that compare such terms.

SQL names no types, so each use of a column narrows what it can be. A translation that rested on a guess is done again.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple, cast

from rulegen.errors import option
from rulegen.export.sql.dialects import Dialect
from rulegen.importers.sql.manners import Manners
from rulegen.language.printer import MIRRORED
from rulegen.model import (
    LIMITS,
    SEARCHES,
    Cleaning,
    Condition,
    Input,
    Kind,
    Let,
    Operator,
    Value,
    kind_of,
    whole_as_int,
)
from rulegen.model.algebra import ALWAYS, NEVER, Test, both, either, membership
from rulegen.model.formulas import MOST_OPERATIONS, Formula, Operation, format_formula, parts_of
from rulegen.model.values import capitals, folded, value_as
from rulegen.wording import free_name

_TRUTHS = {"true": True, "t": True, "yes": True, "1": True, "false": False, "f": False, "no": False, "0": False}
_MOST_SPELLINGS, _LONGEST_NAME = 256, 40
_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "per"}


class UntranslatableError(Exception):
    def __init__(self, node: Any, problem: str) -> None:
        self.node, self.problem = node, problem


@dataclass(frozen=True)
class Read:
    """A column of the table. `case` is the function that was applied to its letters, and `end` was put after them."""

    name: str
    trimmed: bool = False
    case: Callable[[str], str] | None = None
    is_exact: bool = False
    end: str = ""
    is_day: bool = False
    is_fraction: bool = False


@dataclass(frozen=True)
class Calculation:
    """`may_truncate` says that it divides what could be whole numbers, in a dialect that would drop the remainder."""

    formula: Formula
    is_fraction: bool
    may_truncate: bool = False
    name: str = ""


# A constant number is a `Decimal` if it was written with a point, and a float if it is one in SQL.
Term = Read | Calculation | Value | Decimal


class Evidence(NamedTuple):
    """What a table shows of one of its columns."""

    name: str
    kind: Kind | None
    is_whole: bool
    has_times: bool


class Columns:
    """The columns that a statement uses, and the formulas over them. `shown` finds one in the user's table."""

    def __init__(self, dialect: Dialect, manners: Manners, shown: Callable[[str], Evidence | None] | None) -> None:
        self.dialect, self.manners, self.shown = dialect, manners, cache(shown or (lambda _: None))
        self.words: dict[str, tuple[str, ...]] = {}
        self._possible: dict[str, tuple[Kind, ...]] = {}
        self._spelled_out: set[str] = set()
        self.restart()

    def restart(self) -> None:
        self._assumed: set[tuple[str, Kind]] = set()
        self._traits: dict[tuple[str, str], dict[bool, Any]] = defaultdict(dict)
        self._lets: dict[Formula, str] = {}
        self.remarks: dict[str, None] = {}

    def is_settled(self) -> bool:
        """Say whether the last translation stands."""
        mixed = {name for (name, trait), uses in self._traits.items() if trait == "any_case" and len(uses) > 1}
        self._spelled_out |= mixed
        return not mixed and all(self._kind(name) is kind for name, kind in self._assumed)

    def declarations(self) -> dict[str, Any]:
        def cleaning(name: str) -> Cleaning:
            traits = {trait: True in self._traits[name, trait] for trait in ("trimmed", "any_case")}
            return Cleaning(missing=self.words.get(name, ()), **traits)  # type: ignore[arg-type]

        inputs = tuple(Input(name, self._kind(name), cleaning=cleaning(name)) for name in self._possible)
        return {"inputs": inputs, "lets": tuple(Let(name, formula) for formula, name in self._lets.items())}

    def narrow(self, name: str, node: Any, *kinds: Kind) -> Kind:
        """Note that a column is of one of these kinds, the likeliest first, and return its kind as now known."""
        known = self._possible.get(name) or kinds
        left, shown = tuple(kind for kind in known if kind in (kinds or known)), self.shown(name)
        # Digits in a file may be codes, and yes and no may be booleans. Words are never numbers.
        if left and shown and shown.kind not in (None, *left) and {Kind.TEXT, Kind.BOOLEAN}.isdisjoint(left):
            raise UntranslatableError(node, f"This takes {name} for a {left[0]}, and the table has it as {shown.kind}")
        if kinds and not left:
            raise UntranslatableError(node, f"This takes {name} for {kinds[0]}, and an earlier test for {known[0]}")
        self._possible[name] = left
        self._assumed.add((name, kind := self._kind(name)))
        return kind

    def _kind(self, name: str) -> Kind:
        possible, shown = self._possible[name], self.shown(name)
        return shown.kind if shown and shown.kind and shown.kind in (possible or Kind) else (*possible, Kind.TEXT)[0]

    def present(self, term: Term, node: Any) -> Test:
        if isinstance(term, Read | Calculation):
            return (Condition(self._subject(term, node), Operator.NOT_MISSING),)
        return ALWAYS

    def _subject(self, term: Read | Calculation, node: Any) -> str:
        if isinstance(term, Read):
            self.narrow(term.name, node)
            return term.name
        if (
            sum(isinstance(part, Operation) for part in islice(parts_of(term.formula), 4 * MOST_OPERATIONS))
            > MOST_OPERATIONS
        ):
            raise UntranslatableError(node, f"A formula has at most {MOST_OPERATIONS} operations")
        if term.formula not in self._lets:
            words = re.sub(r" ([-+*/]) ", lambda sign: f" {_WORDS[sign[1]]} ", format_formula(term.formula))
            name = "_".join(re.findall(r"\w+", words))
            name = term.name or (name if len(name) <= _LONGEST_NAME else f"formula_{len(self._lets) + 1}")
            self._lets[term.formula] = free_name(name, {*self._possible, *self._lets.values()}, "new_")
        return self._lets[term.formula]

    def compared(self, left: Term, operator: Operator, right: Term, node: Any) -> Test:
        """Return the rows for which a comparison is true."""
        if not isinstance(left, Read | Calculation):
            if not isinstance(right, Read | Calculation):
                return ALWAYS if self._holds(left, operator, right, node) else NEVER
            left, operator, right = right, MIRRORED.get(operator, operator), left
        if isinstance(right, Read | Calculation):
            return self._between_columns(left, operator, right, node)
        if isinstance(right, float) and not math.isfinite(right):
            return self.present(left, node) if self._holds(0, operator, right, node) else NEVER
        if isinstance(left, Read):
            return self.tested(left, operator, [right], node)
        value = _converted(right, Kind.NUMBER)
        if value is None:
            raise UntranslatableError(node, "This compares a number with what is none")
        if left.may_truncate:
            # A fraction would be no use as the limit of a whole number.
            if isinstance(value, int):
                raise truncation(node)
            self.remarks["Division is taken to keep its fraction, which it does unless both columns hold integers."] = (
                None
            )
        return (Condition(self._subject(left, node), operator, value),)

    def _holds(self, left: Any, operator: Operator, right: Any, node: Any) -> bool:
        are_numbers = {type(left), type(right)} <= {int, bool, float, Decimal}
        if not are_numbers and (type(left) is not type(right) or (isinstance(left, str) and operator in LIMITS)):
            raise UntranslatableError(node, "The engine's own rules settle this comparison of two constants")
        if self.dialect.nan_is_largest and (left != left or right != right):
            left, right = left != left, right != right
        any_case = self.manners.text_ignores_case and isinstance(left, str)
        return Condition("", operator, right, any_case=any_case).holds(left)

    def _between_columns(
        self, left: Read | Calculation, operator: Operator, right: Read | Calculation, node: Any
    ) -> Test:
        if Kind.BOOLEAN in (kinds := self._alike(left, right, node, Kind.BOOLEAN)):
            pairs = (
                pair for pair in product((False, True), repeat=2) if Condition("", operator, pair[1]).holds(pair[0])
            )
            sides = cast(tuple[Read, Read], (left, right))
            first, second = (
                {truth: self.tested(side, Operator.EQUAL, [truth], node) for truth in (False, True)} for side in sides
            )
            return either(*(both(first[one], second[other]) for one, other in pairs))
        difference = self.calculated(left, "-", right, node, as_days=Kind.DATE in kinds)
        return self.compared(difference, operator, 0, node)

    def _alike(self, left: Term, right: Term, node: Any, *also: Kind) -> set[Kind]:
        """Return the kind of two terms that must be of the same one."""
        reads = [term for term in (left, right) if isinstance(term, Read)]
        kinds = (Kind.NUMBER, Kind.DATE, *also) if len(reads) == 2 else (Kind.NUMBER,)
        for read in reads:
            if Kind.TEXT in self._possible.get(read.name, ())[:1] and Kind.NUMBER not in self._possible[read.name]:
                raise UntranslatableError(
                    node, f"A rule cannot calculate with the text {read.name}, or compare it with a column"
                )
        found = {self.narrow(read.name, node, *kinds) for read in reads}
        return {self.narrow(read.name, node, *(found - {Kind.NUMBER})) for read in reads} if len(found) > 1 else found

    def calculated(self, left: Term, sign: str, right: Term, node: Any, *, as_days: bool = False) -> Calculation:
        """Return an operation that has a column on at least one side."""
        sides = (left, right)
        if Kind.DATE in self._alike(left, right, node):
            if sign != "-" or not (as_days or self.manners.subtracts_dates):
                raise UntranslatableError(node, "Of dates, a rule can only take the days between two columns")
            for side in cast(tuple[Read, Read], sides):
                self._check_day(side, node)
        operands: list[Any] = [
            side.formula
            if isinstance(side, Calculation)
            else side.name
            if isinstance(side, Read)
            else _converted(side, Kind.NUMBER)
            for side in sides
        ]
        if None in operands:
            raise UntranslatableError(node, "This calculates with what is no number")
        is_fraction = any(map(self._is_fraction, sides))
        may_truncate = any(isinstance(side, Calculation) and side.may_truncate for side in sides)
        if sign == "/" and self.manners.divides_whole_numbers and not is_fraction:
            if isinstance(right, int) or all(
                self.shown(name) for name in parts_of(Operation("/", *operands)) if isinstance(name, str)
            ):
                raise truncation(node)
            may_truncate = True
        is_fraction |= sign == "/" and not self.manners.divides_whole_numbers
        return Calculation(Operation(sign, *operands), is_fraction, may_truncate)

    def _is_fraction(self, term: Term) -> bool:
        if isinstance(term, Read) and (shown := self.shown(term.name)) and not shown.is_whole:
            return True
        return term.is_fraction if isinstance(term, Read | Calculation) else not isinstance(term, int)

    def _check_day(self, read: Read, node: Any) -> None:
        if not read.is_day and (shown := self.shown(read.name)) and shown.has_times:
            raise UntranslatableError(
                node, f"{read.name} has times of day, and a rule sees only its day. Cast it to DATE"
            )

    def tested(self, read: Read, operator: Operator, constants: Sequence[Any], node: Any) -> Test:
        """Return the rows whose column passes a test against a constant. `=` and `!=` may name several."""
        for constant in constants:
            fitting = [
                kind
                for kind in _likely_kinds(constant)
                if operator.applies_to(kind) and _converted(constant, kind) is not None
            ]
            if not fitting:
                raise UntranslatableError(
                    node, "The order of text rests on the collation, and booleans have none. Use IN"
                )
            kind = self.narrow(read.name, node, *fitting)
        values: list[Any] = [_converted(constant, kind) for constant in constants]
        if kind is Kind.DATE and operator not in (Operator.LESS, Operator.AT_LEAST):
            self._check_day(read, node)
        if kind is Kind.TEXT:
            return self._of_text(read, operator, values, node)
        return _joined(Condition(read.name, operator, values[0]), values)

    def _of_text(self, read: Read, operator: Operator, texts: list[str], node: Any) -> Test:
        any_case = read.case is not None or (self.manners.text_ignores_case and not read.is_exact)
        if read.case is None and any_case:
            self.remarks["Letter case is ignored, as by the usual collation. Accents and spaces count."] = None
        if read.end and operator not in SEARCHES:
            texts = [text.removesuffix(read.end) for text in texts if text.endswith(read.end)]
        if read.case is not None and (read.is_exact or not self.manners.text_ignores_case):
            texts = [text for text in texts if read.case(text) == text]
        is_denied = operator is Operator.NOT_EQUAL or SEARCHES.get(operator, operator) is not operator
        if not texts or (operator in SEARCHES and not texts[0]):
            return self.present(read, node) if is_denied != bool(texts) else NEVER
        if any(text.lower() != text.upper() for text in texts):
            if any_case and read.name in self._spelled_out:
                texts, any_case = [spelling for text in texts for spelling in _spellings(text, node)], False
            self._traits[read.name, "any_case"].setdefault(any_case, node)
        if SEARCHES.get(operator) is not Operator.CONTAINS or any(text != text.strip(" ") for text in texts):
            self._traits[read.name, "trimmed"].setdefault(read.trimmed, node)
            if len(self._traits[read.name, "trimmed"]) > 1:
                raise UntranslatableError(
                    node, f"{read.name} is trimmed in one test and not in another. Make them alike"
                )
        return _joined(Condition(read.name, operator, texts[0], any_case=any_case), texts)


def truncation(node: Any) -> UntranslatableError:
    return UntranslatableError(
        node,
        f"With integers, this drops the remainder. Multiply by 1.0, or show the columns' types with {option.data}",
    )


def _joined(like: Condition, values: Sequence[Value]) -> Test:
    if like.operator in (Operator.EQUAL, Operator.NOT_EQUAL):
        return (membership(like, values),)
    join = either if SEARCHES.get(like.operator, like.operator) is like.operator else both
    return join(*((replace(like, value=value),) for value in values))


def _spellings(text: str, node: Any) -> list[str]:
    """Return a text in every mix of letter cases, for a column that other tests take exactly."""
    cases = [[small, *(big for big, own in capitals().items() if own == small)] for small in folded(text)]
    if math.prod(map(len, cases)) > _MOST_SPELLINGS:
        raise UntranslatableError(
            node, "This ignores letter case, and another test of its column does not. Make them alike"
        )
    return list(map("".join, product(*cases)))


def _likely_kinds(constant: Any) -> tuple[Kind, ...]:
    if isinstance(constant, str):
        return Kind.DATE, Kind.TEXT, Kind.NUMBER, Kind.BOOLEAN
    return (
        (Kind.NUMBER, Kind.BOOLEAN)
        if isinstance(constant, Decimal) or kind_of(constant) is Kind.NUMBER
        else (kind_of(constant),)
    )


def _converted(constant: Any, kind: Kind) -> Value | None:
    """Return a constant as an engine would take it beside a column of a kind, or None if it would not."""
    if kind is Kind.BOOLEAN:
        return _TRUTHS.get(str(constant).lower())
    if isinstance(constant, str):
        return value_as(constant, kind)
    value = plain_value(constant)
    return value if kind_of(value) is kind else None


def plain_value(constant: Value | Decimal) -> Value:
    return whole_as_int(float(constant)) if isinstance(constant, Decimal | float) else constant


Cases = list[tuple[Test, Term]]
