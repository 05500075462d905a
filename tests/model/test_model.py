"""An invalid list cannot exist, and an operator is never taken for another."""

import math
from dataclasses import replace

import pytest
from support import brute_force

from rulegen import ExportError, ModelError, RuleFileError, RuleList, loads
from rulegen.model import Condition, Input, Kind, Operator, Rule, Statistics

X = Input("x", Kind.NUMBER)
BIG = Rule("big", (Condition("x", Operator.GREATER, 1),), "yes")


def with_condition(*parts):
    return {"rules": [replace(BIG, conditions=(Condition(*parts),))]}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"rules": [BIG, BIG]}, "already a rule big"),
        ({"rules": [replace(BIG, id="Default")]}, "kept for rows that no rule decides"),
        ({"rules": [replace(BIG, id=" ")]}, "needs a name"),
        ({"rules": [replace(BIG, id=1)]}, "cannot be a name"),
        ({"rules": [replace(BIG, conditions=())]}, "use the default"),
        ({"rules": [replace(BIG, label=1)]}, "one type"),
        ({"rules": [replace(BIG, recorded=Statistics(1, 2, 0.5))]}, "correct on 2 of 1 rows"),
        ({"rules": [replace(BIG, recorded=Statistics(2, 1, -0.001))]}, "between 0% and 100%"),
        ({"inputs": [X, X]}, "already declared"),
        ({"inputs": [Input("x", "number")]}, "member of rulegen.Kind"),
        ({"inputs": [Input("x", Kind.TEXT)]}, "cannot be compared with >"),
        ({"inputs": [Input("x", Kind.NUMBER, ("a",))]}, "Only a text input"),
        ({"target": "x"}, "is the target"),
        ({"default": None}, "cannot hold None"),
        ({"default": "\ud800"}, "cannot hold"),
        (with_condition("z", Operator.MISSING), "z is not a declared input"),
        (with_condition("x", Operator.EQUAL, "1"), "declared as number"),
        (with_condition("x", Operator.EQUAL, True), "declared as number"),
        (with_condition("x", Operator.LESS, math.nan), "cannot hold nan"),
        (with_condition("x", Operator.IN, (1, math.inf)), "cannot hold inf"),
    ],
)
def test_a_list_checks_its_parts(parts, message):
    with pytest.raises(ModelError, match=message):
        RuleList(**{"target": "y", "inputs": [X], "rules": [BIG], "default": "no"} | parts)


@pytest.mark.parametrize(
    ("operator", "value"), [("like", "a"), ("=", None), ("=", (1,)), ("in", 1), ("in", ()), ("is missing", 1)]
)
def test_a_condition_checks_its_shape(operator, value):
    with pytest.raises(ModelError, match=operator):
        Condition("x", operator, value)


def test_a_mistake_in_a_file_has_its_place_as_data():
    with pytest.raises(RuleFileError) as caught:
        loads('format 1\ntarget y\ninput x: number\nrule A: if x in (1, "2") then 1\ndefault 0')
    assert (caught.value.file, caught.value.line, caught.value.column) == ("<text>", 4, 21)


def test_the_definition_of_a_match_is_the_obvious_one():
    for _, model in brute_force.small_lists(30):
        for row in brute_force.all_rows(model):
            rule = model.decide(row)
            assert (rule.label, rule.id) == brute_force.decide(model, row)


@pytest.mark.parametrize("target", ["sql", "python", "javascript", "java", "dmn", "pmml"])
def test_a_target_refuses_by_name_an_operator_that_it_lacks(target):
    model = loads("format 1 target y input x: number rule A: if x = 1 then 1 default 0")
    object.__setattr__(model.conditions[0], "operator", "resembles")
    with pytest.raises(ExportError, match='cannot express "resembles", as in x resembles 1'):
        model.export(target, dialect="duckdb" if target == "sql" else None)
