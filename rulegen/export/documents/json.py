"""The list as data."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rulegen.export.context import DECISION_FIGURES, OWN_FIGURES, RuleView, list_comments, rule_views
from rulegen.model import FORMAT_VERSION, AnyOf, Clause, DecisionList, Output, Rule
from rulegen.model.formulas import format_formula


def render(model: DecisionList, _outputs: Sequence[Output]) -> str:
    *rules, default = rule_views(model)
    document = {
        "format": FORMAT_VERSION,
        "digest": model.digest,
        "target": model.target,
        "target_cleaning": asdict(model.target_cleaning),
        "focus": model.focus,
        "outcomes": model.outcomes,
        "learned": model.learned,
        "comments": list_comments(model),
        "inputs": [
            {
                "name": each.name,
                "kind": each.kind,
                "values": each.values,
                "ordered": each.ordered,
                "ask": each.ask,
                **asdict(each.cleaning),
            }
            for each in model.inputs
        ],
        "lets": [{"name": let.name, "formula": format_formula(let.formula)} for let in model.lets],
        "rules": list(map(_rule, rules, model.rules, strict=True)),
        "default": default.label,
        **{f"default_{name}": getattr(default, name) for name in DECISION_FIGURES},
        "default_because": model.default_because,
        "default_comments": model.default_comments.lines,
    }
    return json.dumps(document, ensure_ascii=False, indent=2, default=str) + "\n"


def _rule(rule: RuleView, written: Rule) -> dict[str, Any]:
    shown = {
        name: getattr(rule, name) for name in ("id", "conditions", "label", "comments", *DECISION_FIGURES, *OWN_FIGURES)
    }
    return shown | {
        "conditions": conditions_as_data(written.conditions),
        "comments": written.comments.lines,
        "because": written.because,
    }


def conditions_as_data(clauses: Sequence[Clause]) -> list[dict[str, Any]]:
    return [
        {"any_of": list(map(conditions_as_data, each.alternatives))}
        if isinstance(each, AnyOf)
        else {"column": each.column, "operator": each.operator, "value": each.value}
        for each in clauses
    ]
