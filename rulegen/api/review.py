"""The calls that judge, compare, present and prove a rule list. Each takes a `RuleList`, or the path of its file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from rulegen.errors import CheckError, OptionError, RuleFileError, UnknownLabelError, option
from rulegen.files import check_output, write_file
from rulegen.keywords import declared, taking
from rulegen.language.reader import Rules, as_document, as_model, read_document
from rulegen.language.source import Document
from rulegen.model import DecisionList
from rulegen.options import (
    CONFIDENCES,
    JUDGING,
    Costs,
    Options,
    Outputs,
    Reading,
    Storage,
    Table,
    Threads,
    Weight,
)
from rulegen.review.dialogue import UNKNOWN as UNKNOWN
from rulegen.review.dialogue import Question, ask_at_terminal
from rulegen.review.dialogue import means_unknown as means_unknown
from rulegen.review.findings import Finding, Findings, Level
from rulegen.rule_list import RuleList

if TYPE_CHECKING:
    from rulegen.review.consult import Consultation
    from rulegen.review.diff import Difference
    from rulegen.review.evaluation import Evaluation, RiskEvaluation
    from rulegen.review.monitoring import Monitoring
    from rulegen.scoring.counting import Cases
    from rulegen.verification.verify import Verification


@dataclass(eq=False)
class Evaluate(Storage, Costs, Weight):
    rules: Rules
    table: Table
    _: KW_ONLY
    by: str | None = declared(None, "Repeat the figures for each value of a column, or each month of a date.", "COL")
    confidence: float | None = declared(
        None, "That of the bounds, if not the one that the list was learned with.", "CF", within=CONFIDENCES
    )
    min_accuracy: float | None = declared(
        None,
        "Fail if the accuracy is below X. With 1, the table is a test.",
        "X",
        within=(lambda value: 0 <= value <= 1, "from 0 to 1, as in 0.9 for 90%"),
    )
    update: bool = declared(False, "Rewrite the statistics in the rule file, and nothing else.")
    reorder: bool = declared(False, "Rewrite the statistics in the rule file, and sort its rules by bound.")
    force: bool = declared(False, "Sort the rules even if the list then does worse.")


@taking(Evaluate)
def evaluate(call: Evaluate) -> Evaluation | RiskEvaluation | Monitoring:
    """Measure a rule list, and each of its rules, on a table. `table` is as for `learn`.

    If no row has the target, the result is a `Monitoring`, which compares the hit rates with the recorded ones.
    It is judged by the goal that it was learned with, as far as `weight`, `balance` and `cost` do not say otherwise.
    After `reorder`, the result is that of the sorted list.
    """
    from rulegen.backends.opening import files_of, frame_in_memory, in_engine
    from rulegen.backends.patterns import count_patterns
    from rulegen.columns.names import Names
    from rulegen.review.evaluate import (
        changed_decisions,
        group_rows,
        measure,
        monitoring_alone,
        refuse_worse_order,
        require_accuracy,
        sorted_by_bound,
        updated,
        with_usable_weight,
    )
    from rulegen.scoring.counting import cases_in

    document = None
    if call.update or call.reorder:
        if isinstance(call.rules, DecisionList):
            raise OptionError(
                "update and reorder rewrite a file, so pass its path. For a list in memory, use recounted()."
            )
        document = read_document(call.rules)
        check_output(call.rules, files_of(call.table, call.db))
    model = document.model if document else as_model(call.rules)
    given = {name: value for name in JUDGING if (value := getattr(call, name, None)) is not None and value is not False}
    options = Options.recorded_in(model, **{name: value for name, value in given.items() if name != "cost" or value})
    is_judged = document is not None or call.by is not None or call.min_accuracy is not None
    needs_target = is_judged or not _has_hit_rates(model)
    cases: Cases
    if opening := in_engine(call.table, call):
        with opening as stored:
            options = with_usable_weight(options, call.weight, stored.names, model, rewrites=document is not None)
            cases, frame = count_patterns(stored, model, by=call.by, weight=options.weight, needs_target=needs_target)
    else:
        frame = frame_in_memory(call.table, call, model, with_target=needs_target)
        options = with_usable_weight(options, call.weight, Names(frame.columns), model, rewrites=document is not None)
        cases = cases_in(model, frame, options.weight, needs_target=needs_target)
    if not is_judged and (monitoring := monitoring_alone(model, cases)):
        return monitoring
    groups = None if call.by is None else group_rows(frame, model, call.by, call.date_order, cases.repeats)
    evaluation: Any = measure(model, cases, options, groups)
    if call.min_accuracy is not None:
        require_accuracy(model, cases, evaluation, call.min_accuracy)
    if document is None:
        return evaluation
    if model.has_actions and call.reorder:
        raise OptionError(f"{option.reorder} judges by right answers, and this list's labels are actions.")
    after = sorted_by_bound(document, evaluation) if call.reorder else document
    if call.reorder:
        changed = changed_decisions(model, after.model, cases)
        before, evaluation = (
            evaluation,
            replace(cast(Any, measure(after.model, cases, options, groups)), reordered_rows=changed),
        )
        if not call.force:
            refuse_worse_order(before, evaluation)
    _save(updated(after, cases, options, evaluation), document)
    return evaluation


def _save(after: Document, before: Document) -> None:
    if after.source != before.source:
        write_file(after.source.name, after.source.as_bytes())


@dataclass(eq=False)
class Check(Reading):
    rules: Rules
    table: Table | None = None


@taking(Check)
def check(call: Check) -> Findings:
    """Find the mistakes in a rule list and, on a table, the rules that no longer hold.

    The table need not have the target; without it, bounds are not checked.
    """
    from rulegen.review.check import findings_in

    try:
        document = as_document(call.rules)
    except RuleFileError as error:
        if not isinstance(slip := error.__cause__, UnknownLabelError):
            raise
        return Findings(
            [Finding(str(error.file), error.line or 1, error.column or 1, Level.WARNING, "unknown-label", str(slip))],
            None,
        )
    cases = None if call.table is None else _cases(document.model, call.table, call)
    return findings_in(document, cases)


@dataclass(eq=False)
class Diff(Reading):
    old: Rules
    new: Rules
    table: Table | None = None
    _: KW_ONLY
    exit_code: bool = declared(False, "Fail unless it is proven that the lists always decide alike.")


@taking(Diff)
def diff(call: Diff) -> Difference:
    """Compare two rule lists: their rules, their meaning and, on a table, their decisions."""
    from rulegen.review.diff import difference_between

    old, new = as_model(call.old), as_model(call.new)
    changed = None
    if call.table is not None:
        from rulegen.backends.opening import frame_in_memory
        from rulegen.review.changed_rows import ChangedRows
        from rulegen.scoring.counting import cases_in

        frame = frame_in_memory(call.table, call, old, new)
        changed = ChangedRows(old, new, lambda model: cases_in(model, frame, needs_target=False))
    difference = difference_between(old, new, changed)
    if call.exit_code and not difference.equivalent:
        raise CheckError(f"The lists {'differ' if difference.equivalent is False else 'may differ'}.", difference)
    return difference


@dataclass(eq=False)
class Report(Reading):
    rules: Rules
    table: Table
    _: KW_ONLY
    examples: int = declared(0, "Show N rows of the table under each rule.", "N", least=0)
    title: str | None = declared(None, "The page's heading.", "TEXT")
    data_name: str | None = declared(None, "What the page calls the table, if not by its file's name.", "TEXT")


@taking(Report)
def report(call: Report) -> str:
    """Return one HTML page that presents a rule list, with every figure counted on the table."""
    from rulegen.backends.opening import frame_in_memory
    from rulegen.columns.names import Names
    from rulegen.review.evaluate import with_usable_weight
    from rulegen.review.report import report_page
    from rulegen.scoring.counting import cases_in

    document = as_document(call.rules)
    model = document.model
    frame = frame_in_memory(call.table, call, model, with_target=not _has_hit_rates(model))
    options = with_usable_weight(Options.recorded_in(model), None, Names(frame.columns), model, rewrites=False)
    cases = cases_in(model, frame, options.weight, needs_target=not _has_hit_rates(model))
    rules_name, data_name = (
        Path(given).name if isinstance(given, str | os.PathLike) and given != "-" else None
        for given in (call.rules, call.table)
    )
    return report_page(document, cases, options, call.examples, call.title, rules_name, call.data_name or data_name)


def consult(
    rules: Rules, answers: Mapping[str, object] | None = None, *, ask: Callable[[Question], object] = ask_at_terminal
) -> Consultation:
    """Decide one case. `answers` holds what is known ahead, and `ask` is called for the rest.

    An answer of None is a missing value, and `UNKNOWN` leaves the value open. A question is asked only for the first
    rule that the answers so far have not ruled out.
    """
    from rulegen.review.consult import consultation

    return consultation(as_model(rules), answers or {}, ask)


@dataclass(eq=False)
class Verify(Threads, Outputs):
    model: Rules
    db: str | None = declared(None, "Run the SQL on this database, of any dialect that is exported.", "URL")
    _: KW_ONLY
    table: str | None = declared(None, "Check the rows of this table of the database, not made-up ones.", "NAME")
    to: str | None = declared(
        None, "Run this export: python, javascript, java, zen, jsonlogic, clips or formula.", "NAME"
    )
    exact_names: bool = declared(False, "With a table, as for export.")
    time_zone: str | None = declared(None, "With a table, as for export.", "ZONE")


@taking(Verify)
def verify(call: Verify) -> Verification:
    """Run an export on its real engine, and compare every answer with that of `explain`."""
    from rulegen.verification.verify import verify_export

    return verify_export(
        RuleList.of(as_model(call.model)),
        call.outputs,
        call.db,
        call.to,
        call.table,
        exact_names=call.exact_names,
        time_zone=call.time_zone,
    )


def _cases(model: DecisionList, table: Table, reading: Reading) -> Cases:
    from rulegen.backends.opening import frame_in_memory
    from rulegen.scoring.counting import cases_in

    return cases_in(model, frame_in_memory(table, reading, model), needs_target=False)


def _has_hit_rates(model: DecisionList) -> bool:
    return all(rule.decisions for rule in model.all_rules)
