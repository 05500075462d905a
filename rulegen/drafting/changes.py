"""What a reviewer can do to a list. Each change takes the list's `all_rules`, and returns them anew."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

from rulegen.columns.column import Column
from rulegen.drafting.distribution import opening_test
from rulegen.errors import OptionError
from rulegen.importers.assembly import comments_of
from rulegen.model import Condition, DecisionList, Kind, Label, Operand, Operator, Rule, Value
from rulegen.model.algebra import membership
from rulegen.model.decision_list import last_number
from rulegen.model.values import value_as
from rulegen.review.dialogue import FORMS


@dataclass(frozen=True)
class Changes:
    """`column_of` gives the rows of an input, a formula or another column of the table."""

    model: DecisionList
    column_of: Callable[[str], Column]

    def _with(self, rule: str, change: Callable[[Rule], Rule]) -> list[Rule]:
        rules = list(self.model.all_rules)
        at = position_of(self.model, rule)
        rules[at] = change(rules[at])
        return rules

    def _test(self, rule: str, at: int) -> Condition:
        return self.model.all_rules[position_of(self.model, rule)].tests[at]

    def set_value(self, rule: str, test: int, value: str) -> list[Rule]:
        old = self._test(rule, test)
        kind = self.model.kinds[old.column]
        parts = re.split(r",\s+", value) if old.operator.operand is Operand.SET and kind is not Kind.TEXT else [value]
        values = tuple(value_as(part, kind) for part in parts)
        if None in values:
            raise OptionError(f"{old.column} cannot be “{value}”. It is {FORMS[kind]}.")
        new = replace(old, value=cast(Any, values if old.operator.operand is Operand.SET else values[0]))
        return self._with(rule, lambda own: own.with_test(test, [new]))

    def set_operator(self, rule: str, test: int, value: str) -> list[Rule]:
        old, operator = self._test(rule, test), Operator(value)
        new = opening_test(old.column, self.column_of(old.column), operator)
        if old.values and new.values:
            is_set = operator.operand is Operand.SET
            new = Condition(old.column, operator, old.values if is_set else old.values[0])
        return self._with(rule, lambda own: own.with_test(test, [new]))

    def tick(self, rule: str, test: int, value: Value, on: bool = True) -> list[Rule]:
        """Name a value in a set, or take it out."""
        old = self._test(rule, test)
        cased = self.model.cleanings[old.column].cased
        values = [each for each in old.values if cased(each) != cased(value)] + [value] * on
        if not values:
            raise OptionError("A condition needs at least one value. Tick another first, or remove the condition.")
        new = membership(old, values)
        return self._with(rule, lambda own: own.with_test(test, [new]))

    def add_test(self, rule: str, value: str) -> list[Rule]:
        test = opening_test(value, self.column_of(value))
        return self._with(rule, lambda own: own.with_conditions([*own.conditions, test]))

    def drop_test(self, rule: str, test: int) -> list[Rule]:
        return self._with(rule, lambda own: own.with_test(test, []))

    def set_label(self, rule: str, value: Label) -> list[Rule]:
        return self._with(rule, lambda own: replace(own, label=value))

    def set_reason(self, rule: str, value: str) -> list[Rule]:
        return self._with(rule, lambda own: replace(own, because=value.strip() or None))

    def set_comments(self, rule: str, value: str) -> list[Rule]:
        """Comments beside a condition stay where they are."""
        return self._with(
            rule, lambda own: replace(own, comments=replace(own.comments, above=comments_of([value]).above))
        )

    def add_rule(self, value: str) -> list[Rule]:
        """Add a last rule on a column, with another label than the default's."""
        model, test = self.model, opening_test(value, self.column_of(value))
        label = next((each for each in (*model.labels, *model.outcomes) if each != model.default), model.default)
        return [*model.rules, Rule(f"R{last_number(model) + 1}", (test,), label), model.all_rules[-1]]

    def drop_rule(self, rule: str) -> list[Rule]:
        return [each for each in self.model.all_rules if each.id != rule or each.is_default]

    def move(self, rule: str, value: int) -> list[Rule]:
        """Give a rule another place, counted from 1."""
        rules = list(self.model.rules)
        moved = rules.pop(position_of(self.model, rule))
        if not str(value).strip().isdecimal():
            raise OptionError(f"A place is a whole number from 1 to {len(rules) + 1}.")
        rules.insert(max(int(value) - 1, 0), moved)
        return [*rules, self.model.all_rules[-1]]


def position_of(model: DecisionList, rule: str) -> int:
    ids = [each.id for each in model.all_rules]
    if rule not in ids:
        raise OptionError(f"There is no rule {rule} any more.")
    return ids.index(rule)
