"""The commands that judge, compare and present a rule list."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import click

from rulegen import workbench
from rulegen.api import review as api
from rulegen.api.drafting import Editing
from rulegen.api.files import check_files, is_rule_file, load
from rulegen.api.review import UNKNOWN, means_unknown
from rulegen.cli.flags import flags_of, table_among, table_option
from rulegen.cli.help import Command
from rulegen.cli.output import (
    FOUND_SOMETHING,
    emit,
    emit_json,
    emit_result,
    json_option,
    note,
    output_option,
    showing_failure,
)
from rulegen.cli.process import quick_start
from rulegen.errors import OptionError, did_you_mean
from rulegen.model import DecisionList, format_name, format_value
from rulegen.wording import counted, listed


@click.command(cls=Command)
@click.argument("rules")
@click.argument("data", required=False)
@table_option
@json_option
@flags_of(api.Evaluate)
def evaluate(rules: str, data: str | None, table: str | None, as_json: bool, options: dict[str, Any]) -> None:
    """Measure a rule list, and each of its rules, on a table.

    Without the target, the rules' hit rates are compared with the recorded ones.
    A database, a folder of Parquet files or a big one is counted in place, by one query.

    \b
    Examples:
      rulegen evaluate loans.rules march.csv --by branch
      rulegen evaluate loans.rules --db postgresql://analyst@warehouse/risk --table loans --update
    """
    with showing_failure(show := partial(emit_result, as_json=as_json)):
        show(evaluation := api.evaluate(rules, table_among(data, table, options), **options))
    if options.get("update") or options.get("reorder"):
        note(f"Updated the statistics of {counted(len(load(rules).rules), 'rule')} in {rules}.")
    if options.get("reorder") and evaluation.reordered_rows is not None:
        note(f"Sorted the rules by bound, which changes the decision for {counted(evaluation.reordered_rows, 'row')}.")


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, metavar="RULES... [DATA]")
@click.option("--notes", is_flag=True, help="Also list what is harmless, such as counted rules that change nothing.")
@json_option
@flags_of(api.Check)
def check(files: tuple[str, ...], notes: bool, as_json: bool, options: dict[str, Any]) -> None:
    """Find mistakes in rule files, and with DATA, rules that no longer hold.

    The exit status is 1 if there is any finding other than a note.

    \b
    Example:
      rulegen check loans.rules march.csv
    """
    data = files[-1] if len(files) > 1 and not is_rule_file(files[-1]) else None
    checked = [api.check(rules, data, **options) for rules in files[: len(files) - (data is not None)]]
    findings = [finding for each in checked for finding in each]
    shown = [finding for finding in findings if notes or as_json or not finding.is_harmless]
    if as_json:
        emit_json({"findings": [asdict(finding) for finding in shown]})
    else:
        emit("".join(f"{finding}\n" for finding in shown))
    problems, sizes = sum(finding.level == "warning" for finding in findings), [each.rule_count for each in checked]
    extent = "" if None in sizes else f" in {counted(sum(filter(None, sizes)), 'rule')}"
    note(f"{counted(problems, 'problem') if problems else 'No problems'}{extent}.")
    for rules, each in zip(files, checked, strict=False) if notes else ():
        if each.digest:
            note(f"The digest of {rules} is {each.digest}.")
    if len(shown) < len(findings):
        note(f"--notes lists {counted(len(findings) - len(shown), 'harmless finding')}.")
    if problems:
        raise click.exceptions.Exit(FOUND_SOMETHING)


@click.command(cls=Command)
@click.argument("old")
@click.argument("new")
@click.argument("data", required=False)
@click.option("--rows", type=click.IntRange(0), default=10, show_default=True, help="How many changed rows to list.")
@json_option
@flags_of(api.Diff)
def diff(old: str, new: str, data: str | None, rows: int, as_json: bool, options: dict[str, Any]) -> None:
    """Compare two rule files, and with DATA, their decisions.

    \b
    Example:
      rulegen diff approved.rules proposed.rules march.csv
    """

    def show(difference: Any) -> None:
        emit_result(difference if as_json else difference.describe(rows), as_json)

    with showing_failure(show):
        show(api.diff(old, new, data, **options))


@click.command(cls=Command)
@click.argument("rules")
@click.argument("data")
@output_option
@click.option(
    "--examples",
    type=click.IntRange(0, 100),
    is_flag=False,
    flag_value=3,
    default=0,
    metavar="[N]",
    help="Show N rows of DATA under each rule (3 if N is left out). Without it, the page holds no row.",
)
@flags_of(api.Report, without=("examples", "data_name"))
def report(rules: str, data: str, output: str | None, examples: int, options: dict[str, Any]) -> None:
    """Write one HTML page that presents a rule list and how it does on a table.

    \b
    Example:
      rulegen report loans.rules march.csv -o loans.html
    """
    check_files(output, data, None, rules)
    emit(api.report(rules, data, examples=examples, **options), output)


@click.command(cls=Command)
@click.argument("rules")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="COL=VALUE",
    help="Answer ahead; COL= is a missing value, COL=? unknown. Repeatable.",
)
@json_option
def consult(rules: str, settings: tuple[str, ...], as_json: bool) -> None:
    """Decide one case by asking the questions that matter, and say why.

    At any question, answer "?" if you do not know, "missing" if there is no value, or "why" to see the rule that asks.

    \b
    Example:
      rulegen consult loans.rules --set income=42000
    """
    model = load(rules)
    emit_result(api.consult(model, _answers(model, settings)), as_json)


@click.command(cls=Command)
@click.argument("rules")
@click.argument("data")
@flags_of(Editing)
def edit(rules: str, data: str, options: dict[str, Any]) -> None:
    """Review and change a rule list in the browser, with live figures on DATA.

    It prints the workbench's address, which only this computer can reach, and runs until Ctrl-C.

    \b
    Example:
      rulegen edit loans.rules loans.csv --test march.csv
    """
    with quick_start():
        workbench.edit(rules, data, **options)


def _answers(model: DecisionList, settings: Iterable[str]) -> dict[str, object]:
    """Return the answers in texts of the form COL=VALUE. A name, like a value, may hold an equals sign."""
    answers: dict[str, object] = {}
    for setting in settings:
        splits = [(setting[: sign.start()], setting[sign.end() :]) for sign in re.finditer("=", setting)]
        if not splits:
            raise OptionError(f"Write --set as COL=VALUE; {format_value(setting)} has no equals sign.")
        column, answer = next((split for split in reversed(splits) if split[0] in model.kinds), splits[0])
        column = _input_named(model, column)
        answers[column] = UNKNOWN if means_unknown(answer, model.known_values[column]) else answer or None
    return answers


def _input_named(model: DecisionList, name: str) -> str:
    inputs = [declared.name for declared in model.inputs]
    alike = [known for known in inputs if known.casefold() == name.strip().casefold()]
    if name in inputs or len(alike) == 1:
        return name if name in inputs else alike[0]
    hint = did_you_mean(name, inputs) or f" The inputs are {listed(map(format_name, inputs)) or 'none'}."
    raise OptionError(f"The rule file has no input {format_name(name)}.{hint}")


COMMANDS = (edit, evaluate, check, diff, report, consult)
