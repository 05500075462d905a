"""What a template sees of a rule list: data only, so no stale statistic and no method that reaches a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rulegen.export.limits import form_of
from rulegen.language.printer import format_evidence
from rulegen.model import (
    FIRST_MATCH_REMARK,
    OUTPUTS,
    SEARCHES,
    Clause,
    Cleaning,
    Comments,
    Condition,
    DecisionList,
    Input,
    Kind,
    Label,
    Let,
    Operator,
    Output,
)
from rulegen.model.conditions import AS_SET, any_of, rewritten_tests
from rulegen.model.outputs import MATCHES
from rulegen.templating import environment

BECAUSE = "Because: "
DECISION_FIGURES = ("decided", "right", "probability", "hits", "score")
OWN_FIGURES = ("bound", "weighted", "rows", "correct")

Filters = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class RuleView:
    """A rule, or the default. A figure is None if the file has none, or an edit has outdated it."""

    id: str
    conditions: tuple[Clause, ...]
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
        "lets": model.used_lets,
        "outputs": [OutputView(output.name, output.member, output.kind(model)) for output in outputs],
        "lists_matches": MATCHES in outputs,
        "label_kind": model.label_kind,
        "rules": rules,
        "default": default,
        "comments": list_comments(model),
        "digest": model.digest,
        "signature": signature(model),
    }


def signature(model: DecisionList) -> str:
    return f"Written by rulegen from the rule list with the digest {model.digest}."


def rule_views(model: DecisionList, outputs: Sequence[Output] = OUTPUTS) -> list[RuleView]:
    """Return the rules and then the default."""
    return [
        RuleView(
            rule.id,
            with_aliases(rule.conditions, model),
            rule.label,
            values,
            (*([BECAUSE + rule.because] if rule.because else []), *rule.comments.lines),
            format_evidence(rule),
            **{name: getattr(rule.decisions, name, None) for name in DECISION_FIGURES},
            **{name: getattr(rule.statistics, name, None) for name in OWN_FIGURES},
        )
        for rule, values in zip(
            model.all_rules, zip(*(each.values(model) for each in outputs), strict=True), strict=True
        )
    ]


def with_aliases(conditions: Sequence[Clause], model: DecisionList) -> tuple[Clause, ...]:
    """Return plain conditions that name the other spellings of values too, so that no target need translate them."""
    return rewritten_tests(conditions, lambda test: _with_aliases(test.plain, model.cleanings[test.column]))


def _with_aliases(test: Condition, cleaning: Cleaning) -> Sequence[Clause]:
    meanings = cleaning.meanings if cleaning.aliases else {}
    changed = [
        raw for raw, meaning in meanings.items() if meaning is not None and test.holds(raw) != test.holds(meaning)
    ]
    if not changed:
        return [test]
    if test.operator not in SEARCHES:
        operator = form_of(test, AS_SET, "An input with other spellings")
        return [Condition(test.column, operator, (*test.values, *changed))]
    lost, gained = (tuple(raw for raw in changed if test.holds(raw) is passes) for passes in (True, False))
    rest = [test, Condition(test.column, Operator.NOT_IN, lost)] if lost else [test]
    return any_of([rest, [Condition(test.column, Operator.IN, gained)]] if gained else [rest])


def list_comments(model: DecisionList) -> list[str]:
    """Return the comments that belong to no rule."""
    named: tuple[Input | Let, ...] = (*model.inputs, *model.lets)
    about_inputs = [f"{each.name}: {line}" for each in named for line in each.comments.lines]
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
