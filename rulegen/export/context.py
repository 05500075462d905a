"""What a template sees of a rule list: data only, so no stale statistic and no method that reaches a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rulegen.export.limits import form_of
from rulegen.language.printer import format_bound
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
)
from rulegen.templating import environment

_SET_OPERATORS = {
    Operator.EQUAL: Operator.IN,
    Operator.IN: Operator.IN,
    Operator.NOT_EQUAL: Operator.NOT_IN,
    Operator.NOT_IN: Operator.NOT_IN,
}

Filters = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class RuleView:
    """A rule, or the default. The statistics are None if the file has none, or an edit has outdated them."""

    id: str
    conditions: tuple[Condition, ...]
    label: Label
    outputs: tuple[Label, ...]
    comments: tuple[str, ...]
    bound: float | None = None
    rows: int | None = None
    correct: int | None = None


class OutputView(NamedTuple):
    name: str
    member: str
    kind: Kind


def context(model: DecisionList) -> dict[str, Any]:
    *rules, default = rule_views(model)
    return {
        "target": model.target,
        "inputs": model.used_inputs,
        "outputs": [OutputView(output.name, output.member, output.kind(model)) for output in OUTPUTS],
        "label_kind": model.label_kind,
        "rules": rules,
        "default": default,
        "comments": list_comments(model),
    }


def rule_views(model: DecisionList) -> list[RuleView]:
    """Return the rules and then the default."""
    views = []
    for rule in model.all_rules:
        outputs, counted = tuple(output.of(rule) for output in OUTPUTS), rule.statistics
        numbers = (counted.bound, counted.rows, counted.correct) if counted else ()
        views.append(
            RuleView(rule.id, with_aliases(rule.conditions, model), rule.label, outputs, rule.comments.lines, *numbers)
        )
    return views


def with_aliases(conditions: Sequence[Condition], model: DecisionList) -> tuple[Condition, ...]:
    """Return conditions that name the other spellings of their values too, so that no target need translate them."""
    return tuple(_with_aliases(condition, model.cleanings[condition.column]) for condition in conditions)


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
    return (
        "" if rule.bound is None else f"bound {format_bound(rule.bound)}, right on {rule.correct} of {rule.rows} rows"
    )


def heading(rule: RuleView) -> str:
    return rule.id if rule.bound is None else f"{rule.id}: {evidence(rule)}"


def fill(template: str, model: DecisionList, filters: Filters, *, markup: bool = False, **extras: Any) -> str:
    """Render one of templates/export/ with the list's context and the target's own filters and values."""
    jinja = environment({"heading": heading, "evidence": evidence, **filters}, markup=markup)
    return jinja.get_template(f"export/{template}").render(context(model) | extras)
