"""What a template sees of a rule list: data only, so no stale statistic and no method that reaches a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rulegen.export.limits import form_of
from rulegen.language.printer import format_evidence
from rulegen.model import (
    FIRST_MATCH_REMARK,
    OUTPUTS,
    Cleaning,
    Comments,
    Condition,
    DecisionList,
    Kind,
    Label,
    Operator,
    Output,
)
from rulegen.model.outputs import MATCHES
from rulegen.templating import environment

_SET_OPERATORS = {
    Operator.EQUAL: Operator.IN,
    Operator.IN: Operator.IN,
    Operator.NOT_EQUAL: Operator.NOT_IN,
    Operator.NOT_IN: Operator.NOT_IN,
}

DECISION_FIGURES = ("decided", "right", "probability", "hits", "score")
OWN_FIGURES = ("bound", "weighted", "rows", "correct")

Filters = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class RuleView:
    """A rule, or the default. A figure is None if the file has none, or an edit has outdated it."""

    id: str
    conditions: tuple[Condition, ...]
    label: Label
    outputs: tuple[Label, ...]
    comments: tuple[str, ...]
    evidence: str
    decided: int | None
    right: int | None
    probability: float | None
    hits: int | None
    score: float | None
    bound: float | None
    weighted: bool | None
    rows: int | None
    correct: int | None


class OutputView(NamedTuple):
    name: str
    member: str
    kind: Kind


def context(model: DecisionList, outputs: Sequence[Output]) -> dict[str, Any]:
    *rules, default = rule_views(model, outputs)
    return {
        "target": model.target,
        "inputs": model.used_inputs,
        "outputs": [OutputView(output.name, output.member, output.kind(model)) for output in outputs],
        "lists_matches": MATCHES in outputs,
        "label_kind": model.label_kind,
        "rules": rules,
        "default": default,
        "comments": list_comments(model),
    }


def rule_views(model: DecisionList, outputs: Sequence[Output] = OUTPUTS) -> list[RuleView]:
    """Return the rules and then the default."""
    return [
        RuleView(
            rule.id,
            with_aliases(rule.conditions, model),
            rule.label,
            values,
            (*([f"Because: {rule.because}"] if rule.because else []), *rule.comments.lines),
            format_evidence(rule),
            **{name: getattr(rule.decisions, name, None) for name in DECISION_FIGURES},
            **{name: getattr(rule.statistics, name, None) for name in OWN_FIGURES},
        )
        for rule, values in zip(
            model.all_rules, zip(*(each.values(model) for each in outputs), strict=True), strict=True
        )
    ]


def with_aliases(conditions: Sequence[Condition], model: DecisionList) -> tuple[Condition, ...]:
    """Return conditions that name the other spellings of their values too, so that no target need translate them."""
    return tuple(_with_aliases(condition.plain, model.cleanings[condition.column]) for condition in conditions)


def _with_aliases(condition: Condition, cleaning: Cleaning) -> Condition:
    if not (cleaning.aliases and condition.values):
        return condition
    others = tuple(raw for raw, meaning in cleaning.aliases if meaning in condition.values)
    if not others:
        return condition
    named = condition.values + others
    return Condition(condition.column, form_of(condition, _SET_OPERATORS, "An input with other spellings"), named)


def list_comments(model: DecisionList) -> list[str]:
    """Return the comments that belong to no rule."""
    about_inputs = [f"{declared.name}: {line}" for declared in model.inputs for line in declared.comments.lines]
    closing = Comments(model.closing_comments).lines
    lines = [*model.format_comments.lines, *model.target_comments.lines, *about_inputs, *closing]
    return [line for line in lines if line != FIRST_MATCH_REMARK.strip()]  # Each export says so in its own place.


def evidence(rule: RuleView) -> str:
    return rule.evidence


def heading(rule: RuleView) -> str:
    return f"{rule.id}: {rule.evidence}" if rule.evidence else rule.id


def fill(
    template: str,
    model: DecisionList,
    outputs: Sequence[Output],
    filters: Filters,
    *,
    markup: bool = False,
    **extras: Any,
) -> str:
    """Render one of templates/export/ with the list's context and the target's own filters and values."""
    jinja = environment({"heading": heading, "evidence": evidence, **filters}, markup=markup)
    return jinja.get_template(f"export/{template}").render(context(model, outputs) | extras)
