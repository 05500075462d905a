"""The list as data."""

import json
from dataclasses import asdict
from typing import Any

from rulegen.export.context import RuleView, list_comments, rule_views
from rulegen.model import FORMAT_VERSION, DecisionList


def render(model: DecisionList) -> str:
    *rules, default = rule_views(model)
    document = {
        "format": FORMAT_VERSION,
        "target": model.target,
        "focus": model.focus,
        "outcomes": model.outcomes,
        "comments": list_comments(model),
        "inputs": [
            {"name": each.name, "kind": each.kind, "values": each.values, **asdict(each.cleaning)}
            for each in model.inputs
        ],
        "rules": list(map(_rule, rules)),
        "default": default.label,
        "default_comments": default.comments,
    }
    return json.dumps(document, ensure_ascii=False, indent=2, default=str) + "\n"


def _rule(rule: RuleView) -> dict[str, Any]:
    shown = {
        name: getattr(rule, name) for name in ("id", "conditions", "label", "comments", "bound", "rows", "correct")
    }
    return shown | {"conditions": list(map(asdict, rule.conditions))}
