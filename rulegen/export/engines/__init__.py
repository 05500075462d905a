"""What the small targets share: a rule's conditions as one expression, in a syntax that is given as data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from rulegen.errors import ExportError
from rulegen.export import limits
from rulegen.export.quoting import capitals_left, one_line, sizes_of
from rulegen.model import LIMITS, AnyOf, Clause, Condition, DecisionList, Kind, Operator, Value, format_name
from rulegen.model.conditions import NAMING
from rulegen.model.formulas import Formula, Operation, is_days, parts_of


@dataclass(frozen=True)
class Syntax:
    """Each pattern takes its operands in order. What has no pattern is refused.

    `tests` needs `=`, the limits and the three searches; the others follow from those where it lacks them. `by_kind`
    goes before it. `present` and `readings` say whether a column of a kind has a value, and how that is read.
    """

    title: str
    literal: Callable[[Value], str]
    every: tuple[str, str]
    some: tuple[str, str]
    negation: str
    present: Mapping[Kind, str]
    tests: Mapping[Operator, str]
    by_kind: Mapping[tuple[Kind, Operator], str] = field(default_factory=dict)
    readings: Mapping[Kind, str] = field(default_factory=dict)
    trimmed: str | None = None
    # As in a SQL dialect: the letters that `lower` gets right match `lowers`, and the others are replaced first.
    lower: str | None = None
    lowers: str = ""
    replacement: str = ""
    days: str | None = None
    arithmetic: Mapping[str, str] = field(default_factory=dict)
    # Why there is no arithmetic, if there is none.
    inexact: str = ""


class ExpressionWriter:
    """`column` spells the reference to an input."""

    def __init__(self, model: DecisionList, syntax: Syntax, column: Callable[[str], str]) -> None:
        self._model, self._syntax, self._column = model, syntax, column
        self._lets = {let.name: let for let in model.used_lets}
        limits.refuse_inexact_numbers(model, syntax.title)
        if not syntax.arithmetic:
            limits.refuse_arithmetic(model, syntax.title, syntax.inexact)

    def expression(self, clauses: Sequence[Clause]) -> str:
        """The clauses must be plain. Each guard stands once, ahead of the tests that need it."""
        parts: list[str] = []
        for clause in clauses:
            parts += (
                [self._joined(self._syntax.some, map(self.expression, clause.alternatives))]
                if isinstance(clause, AnyOf)
                else self._guarded(clause)
            )
        return self._joined(self._syntax.every, parts)

    @staticmethod
    def _joined(form: tuple[str, str], parts: Iterable[str]) -> str:
        distinct = list(dict.fromkeys(parts))
        return distinct[0] if len(distinct) == 1 else form[0].format(form[1].join(distinct))

    def _guarded(self, test: Condition) -> list[str]:
        name, syntax = test.column, self._syntax
        if not test.values:
            present = self._joined(syntax.every, self._present(name))
            return [syntax.negation.format(present) if test.operator is Operator.MISSING else present]
        is_safe = test.operator in NAMING and self._model.kinds[name] is Kind.TEXT
        return [
            *(() if is_safe and not self._model.cleanings[name].changes_values else self._present(name)),
            self.test(test),
        ]

    def _present(self, name: str) -> list[str]:
        """Return the tests that together say that an input or a formula has a value."""
        if let := self._lets.get(name):
            # The inner divisors come first, as an outer one may divide by them.
            divisors = [
                part.right for part in parts_of(let.formula) if isinstance(part, Operation) and part.sign == "/"
            ]
            zeros = (
                self._pattern(Kind.NUMBER, Operator.EQUAL).format(self._formula(each), 0) for each in reversed(divisors)
            )
            return [*chain(*map(self._present, let.inputs)), *map(self._syntax.negation.format, zeros)]
        kind = self._model.kinds[name]
        codes = self._model.cleanings[name].codes(kind)
        return [
            self._syntax.present[kind].format(self._column(name)),
            *([self.test(Condition(name, Operator.NOT_IN, codes))] if codes else ()),
        ]

    def test(self, test: Condition) -> str:
        """Return a test of a value that is known to be there."""
        kind, syntax = self._model.kinds[test.column], self._syntax
        literals = list(map(syntax.literal, test.values))
        if pattern := self._pattern(kind, test.operator):
            return pattern.format(self.subject(test), ", ".join(literals), **sizes_of(test.piece))
        if test.operator is Operator.IN:
            return self._joined(
                syntax.some, (self.test(Condition(test.column, Operator.EQUAL, each)) for each in test.values)
            )
        return syntax.negation.format(self.test(replace(test, operator=test.operator.opposite)))

    def _pattern(self, kind: Kind, operator: Operator) -> str:
        return self._syntax.by_kind.get((kind, operator), self._syntax.tests.get(operator, ""))

    def subject(self, test: Condition) -> str:
        """Return an input or a formula as the rules see it, at least for one test."""
        name, syntax = test.column, self._syntax
        if name in self._lets:
            return self._formula(self._lets[name].formula)
        cleaning, text = self._model.cleanings[name], self._reading(name)
        if cleaning.trimmed:
            text = self._able(syntax.trimmed, f"drop the outer spaces of {format_name(name)}").format(text)
        if cleaning.any_case:
            lower = self._able(syntax.lower, f"ignore the letter case of {format_name(name)}")
            for pair in capitals_left(test.values, syntax.lowers):
                text = syntax.replacement.format(text, *map(syntax.literal, pair))
            text = lower.format(text)
        return text

    def _reading(self, name: str) -> str:
        return self._syntax.readings.get(self._model.kinds[name], "{}").format(self._column(name))

    def _formula(self, part: Formula) -> str:
        if not isinstance(part, Operation):
            return self._reading(part) if isinstance(part, str) else self._syntax.literal(float(part))
        is_of_dates = is_days(part, self._model.kinds)
        pattern = self._able(self._syntax.days, "count days") if is_of_dates else self._syntax.arithmetic[part.sign]
        return pattern.format(self._formula(part.left), self._formula(part.right))

    def _able(self, pattern: str | None, what: str) -> str:
        if pattern is None:
            raise ExportError(
                f"{self._syntax.title} cannot {one_line(what)}. Do that ahead, and take it out of the rule file."
            )
        return pattern


def comparisons(pattern: str, equal: str) -> dict[Operator, str]:
    """Return the patterns of `=` and the limits, where `SIGN` stands for the sign."""
    return {
        each: pattern.replace("SIGN", equal if each is Operator.EQUAL else each) for each in (Operator.EQUAL, *LIMITS)
    }
