"""`and`, `or` and `not` over conditions, with what is plainly redundant left out.

The language has no `not`, but it needs none: a condition fails where its opposite holds, or its value is missing.
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

from rulegen.model.conditions import (
    EXCLUDING,
    LOWER_LIMITS,
    NAMING,
    UPPER_LIMITS,
    AnyOf,
    Clause,
    Condition,
    Operator,
    any_of,
    combined,
    tests_in,
)
from rulegen.model.values import Value

# Clauses that must all hold, or None for a test that no row passes.
Test = tuple[Clause, ...] | None
ALWAYS: Test = ()
NEVER: Test = None


def both(*tests: Test) -> Test:
    if NEVER in tests:
        return NEVER
    clauses = list(chain(*cast(Sequence[tuple[Clause, ...]], tests)))
    present = {each.column for each in clauses if isinstance(each, Condition) and each.operator is not Operator.MISSING}
    groups: dict[object, list[Any]] = {}
    for clause in chain(*(_given_values(clause, present) for clause in clauses)):
        groups.setdefault(clause if isinstance(clause, AnyOf) else clause.column, []).append(clause)
    merged = [
        own if len(own) == 1 else own[:1] if isinstance(key, AnyOf) else _merged(own) for key, own in groups.items()
    ]
    return tuple(chain(*merged)) if all(merged) else NEVER


def _given_values(clause: Clause, present: Container[str]) -> Sequence[Clause]:
    """Leave out the alternatives that ask for a missing value in a column that must have one."""
    if isinstance(clause, Condition):
        return [clause]
    left = [
        option
        for option in clause.alternatives
        if not any(
            isinstance(each, Condition) and not each.values and each.holds(None) and each.column in present
            for each in option
        )
    ]
    return any_of(left) if 0 < len(left) < len(clause.alternatives) else [clause]


def either(*tests: Test) -> Test:
    options: dict[object, tuple[Clause, ...]] = {}
    for test in (test for test in tests if test is not None):
        if not test:
            return ALWAYS
        for option in test[0].alternatives if len(test) == 1 and isinstance(test[0], AnyOf) else [test]:
            only = option[0] if len(option) == 1 else None
            if isinstance(only, Condition) and only.operator in NAMING:
                earlier = (value for each in tests_in(options.get(only.column, ())) for value in each.values)
                options[only.column] = (membership(only, [*earlier, *only.values]),)
            else:
                options[option] = option
    return any_of(list(options.values())) if options else NEVER


def negated(test: Test) -> Test:
    """Return the test that passes just the rows that this one fails."""

    def fails(condition: Condition) -> Test:
        opposite = (replace(condition, operator=condition.operator.opposite),)
        return either(opposite, (Condition(condition.column, Operator.MISSING),)) if condition.values else opposite

    return ALWAYS if test is None else combined(test, fails, lambda parts: either(*parts), lambda parts: both(*parts))


def membership(like: Condition, values: Iterable[Value]) -> Condition:
    """Return a test like another, which passes or fails the values that it names, but for one or more other values."""
    named, (one, several) = tuple(dict.fromkeys(values)), EXCLUDING if like.operator in EXCLUDING else NAMING
    return (
        replace(like, operator=one, value=named[0]) if len(named) == 1 else replace(like, operator=several, value=named)
    )


def _merged(conditions: Sequence[Condition]) -> list[Condition]:
    """Return the fewest conditions that say as much as these on one column, or none if they plainly contradict."""
    conditions = list(dict.fromkeys(conditions))
    if any(each.operator is Operator.MISSING for each in conditions):
        return conditions if len(conditions) == 1 else []
    if naming := next((each for each in conditions if each.operator in NAMING), None):
        left = [value for value in naming.values if all(each.holds(value) for each in conditions)]
        return [membership(naming, left)] if left else []
    kept = [each for each in conditions if each.values and each.operator not in EXCLUDING]
    for side, tightest in ((LOWER_LIMITS, max), (UPPER_LIMITS, min)):
        limits = [each for each in kept if each.operator in side and not each.order]
        if len(limits) > 1:
            best = tightest(
                limits, key=lambda each: (each.value, each.operator in (Operator.GREATER, Operator.AT_MOST))
            )
            kept = [each for each in kept if each is best or each not in limits]
    excluding = [each for each in conditions if each.operator in EXCLUDING]
    if left := [value for each in excluding for value in each.values if all(test.holds(value) for test in kept)]:
        kept.append(membership(excluding[0], left))
    return kept or conditions[:1]
