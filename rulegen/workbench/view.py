"""A draft as HTML: the page once, and after each edit the parts that may have changed."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rulegen.export.documents.html import hue, macros, render_page
from rulegen.export.sql.dialects import DIALECTS
from rulegen.export.targets import TARGETS
from rulegen.model import LIMITS, Clause, Condition, DecisionList, Kind, Operator
from rulegen.model.conditions import AS_SET
from rulegen.model.english import words_for
from rulegen.templating import template_source
from rulegen.wording import percent

if TYPE_CHECKING:
    from rulegen.drafting.draft import Draft

_ROWS_SHOWN = 20


class Line(NamedTuple):
    """A rule's rows, and the share of them that have its label or, in a list of actions, the focus class."""

    decided: float
    share: float | None
    interval: tuple[float, float] | None = None
    loss: float | None = None


class View:
    def __init__(self, draft: Draft, data_name: str, test_name: str) -> None:
        self._draft, self._names = (
            draft,
            {"name": Path(draft.path).name, "data_name": data_name, "test_name": test_name},
        )
        self._judged: tuple[Any, ...] = (None, None)
        self._entries: dict[Hashable, str] = {}

    def page(self) -> str:
        return render_page(
            "workbench",
            [template_source("workbench/page.js")],
            title=self._names["name"],
            targets={name: target.suffix for name, target in TARGETS.items() if "dialect" not in target.options},
            dialects=DIALECTS,
        )

    def parts(self, selected: str | None) -> dict[str, Any]:
        draft, model, parts = self._draft, self._draft.model, macros("workbench/parts")
        document, (measured, on_test) = draft.version.document, draft.figures
        if self._judged[0] is not document or self._judged[1] is not draft.saved:
            self._judged = (
                document,
                draft.saved,
                draft.findings(),
                None if document is draft.saved else draft.difference(),
            )
        findings, difference = self._judged[2:]
        flagged = Counter(each.rule for each in findings if each.level == "warning")
        edited = (
            {
                each.id
                for each in (*difference.added, *(change.new for change in (*difference.changed, *difference.moved)))
            }
            if difference
            else set()
        )
        lines = zip(model.all_rules, _lines(measured, model), _lines(on_test, model), strict=True)
        # Most of a long list is as it was before the edit.
        known, self._entries = self._entries, {}
        for place, (rule, line, tested) in enumerate(lines, 1):
            facts = (place, line, tested, flagged[rule.id], rule.id in edited, rule.id == selected)
            key = (
                rule.id,
                rule.conditions,
                rule.label,
                rule.because,
                rule.comments,
                model.target,
                hue(rule.label, model),
                *facts,
            )
            self._entries[key] = known.get(key) or parts.entry(model, rule, *facts)
        at = next((at for at, rule in enumerate(model.all_rules) if rule.id == selected), None)
        return {
            "controls": parts.controls(draft),
            "headline": parts.headline(
                draft,
                _headline(measured),
                _headline(draft.saved_figures.measured),
                _headline(on_test),
                difference,
                flagged.total(),
                **self._names,
            ),
            "heading": parts.heading(draft, on_test is not None),
            "entries": list(self._entries.values()),
            "editor": "" if at is None else parts.editor(draft, model, at, self._tests(at)),
            "adding": parts.adding(draft),
            "findings": parts.findings(findings),
            "changes": parts.changes(model, difference, difference and difference.on_data.first(_ROWS_SHOWN)),
            "mistake": parts.mistake(draft.version.mistake),
        }

    def _tests(self, position: int) -> list[dict[str, Any]]:
        model = self._draft.model
        rule, tests = model.all_rules[position], []
        for joint, test, picture in zip(
            _joints(rule.conditions, "If"), rule.tests, self._draft.distributions(position), strict=True
        ):
            kind = model.kinds[test.column]
            chosen = AS_SET.get(test.operator, test.operator) if kind is Kind.TEXT else test.operator
            operators = [
                each
                for each in Operator
                if each.applies_to(kind) or (each in LIMITS and test.column in model.orders)
                # Text is ticked as a set, and any other kind takes one value.
                if each is chosen or each not in AS_SET or (AS_SET[each] is each) == (kind is Kind.TEXT)
            ]
            words = {each: words_for(each, of_date=kind is Kind.DATE) for each in operators}
            tests.append(
                {"joint": joint, "test": test, "kind": kind, "chosen": chosen, "operators": words, "picture": picture}
            )
        return tests

    def suggestions(self, model: DecisionList, selected: str | None, edits: Mapping[str, Any]) -> str:
        return macros("workbench/parts").suggestions(model, selected, edits)


def _joints(clauses: Sequence[Clause], first: str) -> Iterator[str]:
    """Yield the word that leads to each test."""
    for at, clause in enumerate(clauses):
        lead = "and" if at else first
        if isinstance(clause, Condition):
            yield lead
            continue
        for number, alternative in enumerate(clause.alternatives):
            yield from _joints(alternative, "or" if number else f"{lead} either")


def _lines(measured: Any, model: DecisionList) -> list[Line] | list[None]:
    if measured is None:
        return [None] * len(model.all_rules)
    if not model.has_actions:
        return [Line(each.decided, each.precision, each.interval, each.loss) for each in measured.rules]
    groups = {group.id: Line(group.rows, group.rate) for group in measured.risk.groups}
    return [groups[rule.id] for rule in model.all_rules]


def _headline(measured: Any) -> dict[str, str]:
    """Return the figures of a list's goal, by their names."""
    if measured is None:
        return {}
    if not hasattr(measured, "accuracy"):
        return {"AUC": percent(measured.risk.auc), "KS": percent(measured.risk.ks)}
    figures = {measure.as_title: measure.shown(figure) for measure, figure, _ in measured.goal[:2]}
    return figures | {"Weighted accuracy" if measured.weighted else "Accuracy": percent(measured.accuracy)}
