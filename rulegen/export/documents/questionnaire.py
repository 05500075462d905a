"""The list as an expert system: one page that asks what it needs to know, decides, and says why.

The JavaScript export says which tests an answer passes. For an input that nobody knows, the page reasons on its cells.
"""

from collections.abc import Sequence
from typing import Any

from rulegen.export import limits
from rulegen.export.code import javascript
from rulegen.export.context import list_comments, signature
from rulegen.export.documents.html import fields_of, render_page
from rulegen.logic.space import Space
from rulegen.model import OUTPUTS, SEARCHES, Condition, DecisionList, Output, Rule
from rulegen.model.conditions import combined
from rulegen.model.outputs import MATCHES
from rulegen.templating import template_source


def render(model: DecisionList, _outputs: Sequence[Output], *, title: str | None = None) -> str:
    numbers = {test: at for at, test in enumerate(dict.fromkeys(model.conditions))}
    inputs, space = {each.name: at for at, each in enumerate(model.used_inputs)}, Space(model)

    def described(test: Condition) -> dict[str, Any]:
        """A search or a formula is taken to be free of every other test, which can only leave more outcomes open."""
        is_free = test.operator in SEARCHES or test.column not in inputs
        axis, cells, every = (
            (len(inputs) + numbers[test], 1, 3)
            if is_free
            else (inputs[test.column], space.admitted(test)[test.column], space.axes[test.column].full)
        )
        return {
            "inputs": [inputs[name] for name in model.inputs_of([test])],
            "axis": axis,
            "cells": hex(cells),
            "every": hex(every),
        }

    data = {
        "tests": list(map(described, numbers)),
        "rules": [
            combined(rule.conditions, numbers.__getitem__, lambda parts: {"all": parts}, lambda parts: {"any": parts})
            for rule in model.all_rules
        ],
        "labels": list(map(model.labels.index, model.labels)),
    }
    each_test = tuple(Rule(str(at), (test,), 0) for test, at in numbers.items())
    tester = DecisionList(model.target, model.used_inputs, each_test, 0, lets=model.used_lets)
    limits.refuse_inexact_numbers(model, "JavaScript")
    scripts = map(template_source, ("pages/fields.js", "questionnaire/reasoning.js", "questionnaire/dialogue.js"))
    return render_page(
        "questionnaire",
        [javascript.render(tester, (*OUTPUTS, MATCHES)), *scripts],
        model=model,
        title=title or f"Deciding “{model.target}”",
        data=data,
        fields=fields_of(model),
        comments=list_comments(model),
        signature=signature(model),
    )
