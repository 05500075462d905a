"""Small rule lists, every row that can tell them apart, and the meaning of a list in its most obvious form."""

import datetime
import itertools
import operator
import random

import pandas as pd

from rulegen.model import AnyOf, Condition, Input, Kind, Operator, Rule
from rulegen.rule_list import RuleList

_DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(days) for days in range(6)]
# For each kind: the values that rules name, and others between and beyond them.
_NAMED = {
    Kind.NUMBER: [0, 1, 2.5],
    Kind.TEXT: ["a", "b"],
    Kind.DATE: _DAYS[1:3] + _DAYS[4:5],
    Kind.BOOLEAN: [False, True],
}
_OTHERS = {
    Kind.NUMBER: [-1, 0.5, 2, 3],
    Kind.TEXT: [
        "z",
        "ab",
        "ba",
        *(
            f"{start}z{inner}z{end}"
            for start in ("", "a", "b", "ab")
            for end in ("", "a", "b", "ab")
            for inner in ("", "a", "b", "azb", "ab")
        ),
    ],
    Kind.DATE: [_DAYS[0], _DAYS[3], _DAYS[5]],
    Kind.BOOLEAN: [],
}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS = {**_ORDER, "=": operator.eq, "!=": operator.ne, "in": lambda a, b: a in b, "not in": lambda a, b: a not in b}
_PIECES = {
    "contains": lambda a, b: b in a,
    "starts with": lambda a, b: a[: len(b)] == b,
    "ends with": lambda a, b: a[-len(b) :] == b,
}
_TESTS |= _PIECES | {f"not {name}": lambda a, b, test=test: not test(a, b) for name, test in _PIECES.items()}


def holds(condition, value):
    if value is None or condition.value is None:
        return (value is None) == (condition.operator == "is missing")
    return _TESTS[condition.operator](value, condition.value)


def meets(rule, row):
    def is_true(clause):
        if isinstance(clause, AnyOf):
            return any(all(map(is_true, alternative)) for alternative in clause.alternatives)
        return holds(clause, row[clause.column])

    return all(map(is_true, rule.conditions))


def decide(model, row, without=None):
    """Return the label and the rule's id."""
    met = (rule for rule in model.rules if rule is not without and meets(rule, row))
    return next(((rule.label, rule.id) for rule in met), (model.default, "default"))


def small_lists(count):
    """Yield seeded lists on so few columns and values that their rules often cover each other."""
    for seed in range(count):
        chance = random.Random(seed)
        # There are many texts to try, so only one input has them.
        kinds = {name: chance.choice([each for each in Kind if name == "u" or each is not Kind.TEXT]) for name in "uvw"}
        inputs = tuple(map(Input, "uvw"[: chance.randint(1, 3)], kinds.values(), strict=False))
        rules = tuple(small_rule(chance, inputs, f"R{number}") for number in range(chance.randint(0, 14)))
        yield chance, RuleList("y", inputs, rules, chance.choice("pq"))


def small_rule(chance, inputs, rule_id):
    return Rule(rule_id, _small_clauses(chance, inputs, 3), chance.choice("ppqqr"))


def _small_clauses(chance, inputs, most):
    clauses = []
    for declared in chance.choices(inputs, k=chance.randint(1, most)):
        if most > 1 and chance.random() < 0.12:
            clauses.append(AnyOf((_small_clauses(chance, inputs, most - 1), _small_clauses(chance, inputs, most - 1))))
            continue
        fitting = [test for test in Operator if test.applies_to(declared.kind)]
        sign = chance.choice(fitting + [test for test in fitting if test in _ORDER] * 2)
        first, second = chance.sample(_NAMED[declared.kind] + ["ab"] * sign.endswith(("contains", "with")), 2)
        value = None if "missing" in sign else (first, second) if sign in ("in", "not in") else first
        clauses.append(Condition(declared.name, sign, value))
    return tuple(clauses)


def all_rows(model):
    values = [[None, *_NAMED[declared.kind], *_OTHERS[declared.kind]] for declared in model.inputs]
    return [dict(zip(model.kinds, row, strict=True)) for row in itertools.product(*values)]


def as_table(rows):
    return pd.DataFrame(rows, dtype=object)
