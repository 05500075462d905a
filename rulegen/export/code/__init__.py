"""What the programming languages share: variables for the inputs, and conditions as guarded tests."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulegen.export.context import RuleView
from rulegen.export.limits import form_of
from rulegen.model import AnyOf, Clause, Condition, DecisionList, Input, Kind, Let, Operator, Output, Value
from rulegen.model.conditions import combined, tests_in
from rulegen.model.formulas import Formula, Operation, infix, parts_of
from rulegen.model.outputs import MATCHES

# Every language spells these so that they need no guard.
_SAFE_WHEN_MISSING = (Operator.MISSING, Operator.NOT_MISSING, Operator.EQUAL, Operator.IN)
COMPARISONS = {
    Operator.LESS: "{name} < {value}",
    Operator.AT_MOST: "{name} <= {value}",
    Operator.GREATER: "{name} > {value}",
    Operator.AT_LEAST: "{name} >= {value}",
}
# As Java and JavaScript spell them.
METHODS = {
    Operator.STARTS_WITH: "{name}.startsWith({value})",
    Operator.NOT_STARTS_WITH: "!{name}.startsWith({value})",
    Operator.ENDS_WITH: "{name}.endsWith({value})",
    Operator.NOT_ENDS_WITH: "!{name}.endsWith({value})",
}
HELPER_CALLS = {name: f"{name}({{0}})" for name in ("trimmed", "lowered", "real", "day", "divisor", "result")}
_LONGEST_INLINE_SET = 64
_LONGEST_VARIABLE = 40


@dataclass(frozen=True)
class Naming:
    join: Callable[[list[str]], str]
    reserved: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Language:
    """`patterns` spells each operator's test from `{name}` and `{value}`. Those in `by_kind` take their place.

    `readers` spells the calls that read an input from a row: `read`, and each helper that cleans it. It also has those
    of formulas, which work on floats, with NaN for a missing value.
    """

    title: str
    literal: Callable[[Value], str]
    patterns: Mapping[Operator, str]
    collection: str
    naming: Naming
    readers: Mapping[str, str]
    joints: tuple[str, str] = (" && ", " || ")
    by_kind: Mapping[tuple[Kind, Operator], str] = field(default_factory=dict)


class CodeWriter:
    """Writes the tests of some rules. A set too long for a line becomes one of `sets`, which the template declares."""

    def __init__(self, rules: Sequence[RuleView], model: DecisionList, language: Language) -> None:
        self._language = language
        conditions = [condition for rule in rules for condition in tests_in(rule.conditions)]
        used = {*model.inputs_of(conditions), *(condition.column for condition in conditions)}
        self.inputs = [declared for declared in model.inputs if declared.name in used]
        self.lets = [let for let in model.lets if let.name in used]
        self._kinds = {name: kind for name, kind in model.kinds.items() if name in used}
        self.variables = variables(self._kinds, language.naming)
        self.sets: list[tuple[Kind, str, list[str]]] = []
        self._set_names: dict[tuple[str, tuple[Value, ...]], str] = {}
        for condition in conditions:
            if isinstance(condition.value, tuple):
                self._name_if_long(condition.column, condition.value)

    def branch(self, clauses: Sequence[Clause]) -> tuple[str, list[str]]:
        """Return the parts of a rule's `if`, after the word or sign that joins them."""
        tests, (both, either) = self.tests(clauses), self._language.joints
        return (
            (either, self._options(clauses[0], ()))
            if len(tests) == 1 and isinstance(clauses[0], AnyOf)
            else (both, tests)
        )

    def _options(self, choice: AnyOf, known: Collection[str]) -> list[str]:
        options = (self.tests(alternative, known) for alternative in choice.alternatives)
        return [each[0] if len(each) == 1 else f"({self._language.joints[0].join(each)})" for each in options]

    def tests(self, clauses: Sequence[Clause], known: Iterable[str] = ()) -> list[str]:
        """Return the tests that a rule joins with "and", with a guard for each column not `known` to have a value."""
        present, tests = set(known), []
        absent = {test.column for test in tests_in(clauses) if test.operator is Operator.MISSING}
        for clause in clauses:
            if isinstance(clause, AnyOf):
                # Alternatives that all need one column share its guard.
                for column in sorted(_needed([clause]) - present - absent):
                    tests.append(self._test(Condition(column, Operator.NOT_MISSING)))
                    present.add(column)
                tests.append(f"({self._language.joints[1].join(self._options(clause, present))})")
                continue
            if clause.column not in present and clause.operator not in _SAFE_WHEN_MISSING:
                tests.append(self._test(Condition(clause.column, Operator.NOT_MISSING)))
            tests.append(self._test(clause))
            # A type checker may not see that a member of a set is present.
            if clause.column not in absent and clause.operator is not Operator.IN:
                present.add(clause.column)
        return tests

    def reading(self, declared: Input) -> str:
        """Return the expression that reads an input from `row`, and cleans it."""
        readers, name, helpers = self._language.readers, self._language.literal(declared.name), _helpers(declared)

        def apply(helper: str, inner: str) -> str:
            values = ", ".join(map(self._language.literal, helpers.get(helper, ())))
            return readers[helper].format(inner, name=name, values=values) if helper in helpers else inner

        read = readers["read"].format(
            apply("blanking", "row"), name=name, kind=declared.kind, Kind=declared.kind.title()
        )
        return apply("unless", apply("lowered", apply("trimmed", read)))

    def formula(self, let: Let) -> str:
        """Return the expression for a formula, from the variables of its inputs."""
        readers = self._language.readers

        def term(part: Formula) -> str | None:
            if isinstance(part, str):
                return readers["day" if self._kinds[part] is Kind.DATE else "real"].format(self.variables[part])
            return None if isinstance(part, Operation) else self._language.literal(float(part))

        return readers["result"].format(infix(let.formula, term, readers["divisor"]))

    def _name_if_long(self, column: str, values: tuple[Value, ...]) -> None:
        members = list(map(self._language.literal, values))
        variable = self.variables[column]
        if len(variable + ", ".join(members)) > _LONGEST_INLINE_SET and (column, values) not in self._set_names:
            name = self._set_names[column, values] = f"{'_'.join(words(variable)).upper()}_SET_{len(self.sets) + 1}"
            self.sets.append((self._kinds[column], name, members))

    def _test(self, condition: Condition) -> str:
        language = self._language
        general = form_of(condition, language.patterns, language.title)
        pattern = language.by_kind.get((self._kinds[condition.column], condition.operator), general)
        value = ", ".join(map(language.literal, condition.values))
        if isinstance(condition.value, tuple):
            value = self._set_names.get((condition.column, condition.value)) or language.collection.format(value)
        return pattern.format(name=self.variables[condition.column], value=value)


def _needed(clauses: Sequence[Clause]) -> set[str]:
    """Return the columns that would need a guard whichever way the clauses are met."""
    return combined(
        clauses,
        lambda test: set() if test.operator in _SAFE_WHEN_MISSING else {test.column},
        lambda parts: set().union(*parts),
        lambda parts: set.intersection(*parts),
    )


def results(rule: RuleView, outputs: Sequence[Output], literals: Iterable[Callable[[Any], str]]) -> str:
    """Return what a rule gives, given how each output is spelled. The matches are in a variable of that name."""
    spelled = zip(outputs, literals, rule.outputs, strict=False)
    return ", ".join(output.name if output is MATCHES else literal(value) for output, literal, value in spelled)


def helpers_for(model: DecisionList) -> set[str]:
    """Return the names of the helpers that the code must define."""
    operands = {model.kinds[name] for let in model.used_lets for name in let.inputs}
    parts = [part for let in model.used_lets for part in parts_of(let.formula)]
    of_formulas = {
        "result": parts,
        "real": Kind.NUMBER in operands,
        "day": Kind.DATE in operands,
        "divisor": any(isinstance(part, Operation) and part.sign == "/" for part in parts),
    }
    return {helper for declared in model.used_inputs for helper in _helpers(declared)} | set(
        filter(of_formulas.get, of_formulas)
    )


def _helpers(declared: Input) -> dict[str, tuple[Value, ...]]:
    cleaning = declared.cleaning
    words = () if declared.kind is Kind.TEXT else cleaning.codes(Kind.TEXT)
    helpers = {"blanking": words, "unless": cleaning.codes(declared.kind)}
    steps = {"trimmed": cleaning.trimmed, "lowered": cleaning.any_case}
    return {name: values for name, values in helpers.items() if values} | dict.fromkeys(filter(steps.get, steps), ())


def variables(names: Iterable[str], naming: Naming) -> dict[str, str]:
    """Give each input a variable of its own, as like its name as the language allows."""
    chosen: dict[str, str] = {}
    taken = set(naming.reserved)
    for name in names:
        parts = words(name)
        if not naming.join(parts)[:1].isalpha() or naming.join(parts) in naming.reserved:
            parts.insert(0, "input")
        variable, copies = naming.join(parts), 1
        while variable in taken:
            copies += 1
            variable = naming.join([*parts, str(copies)])
        chosen[name] = variable
        taken.add(variable)
    return chosen


def words(name: str) -> list[str]:
    """Split a name into lower-case words of letters that every compiler has known for twenty years."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name)[:_LONGEST_VARIABLE])
    return "".join(c if is_settled_letter(c) else " " for c in spaced.lower()).split()


def camel_case(parts: list[str]) -> str:
    return "".join(part[0].upper() + part[1:] if at and part[0].isascii() else part for at, part in enumerate(parts))


def is_settled_letter(character: str) -> bool:
    settled = unicodedata.ucd_3_2_0.category(character) in ("Ll", "Lo", "Nd")
    return settled and f"a{character}".isidentifier()
