"""The commands that run the learner."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from rulegen.api import learning as api
from rulegen.api.files import check_files
from rulegen.cli.flags import flags_of, table_among, table_option
from rulegen.cli.help import Command
from rulegen.cli.output import emit, emit_result, json_option, note, output_option
from rulegen.cli.process import exit_status, progress, quick_start


@click.command(cls=Command)
@click.argument("data", required=False)
@output_option
@click.option("--trace", is_flag=True, help="Show how each rule was pruned.")
@table_option
@flags_of(api.Summarise)
def learn(data: str | None, output: str | None, trace: bool, table: str | None, options: dict[str, Any]) -> None:
    """Learn a rule list that predicts one column of DATA from the others.

    The rule file goes to standard output or FILE, and a summary to standard error. DATA may be - for standard input,
    or a folder of Parquet files.

    \b
    Examples:
      rulegen learn customers.csv --target churn --cv 10 -o churn.rules
      rulegen learn loans.csv --target status --focus bad --min-precision 0.3 --max-rules 5
      rulegen learn april.csv --from churn.rules -o revised.rules
      rulegen learn --db postgresql://analyst@warehouse/risk --table loans --target status
    """
    table = table_among(data, table, options)
    with _long_work(table, output, options):
        summary = api.summary(table, **options)
        traced = summary.trace() if trace else None
    emit(str(summary.model), output)
    if traced is not None:
        note(str(traced))
    note(str(summary))


@click.command(cls=Command)
@click.argument("data")
@click.option("-o", "--output", "--plot", "plot", metavar="FILE", help="Also draw a plot, as .png, .svg or .pdf.")
@json_option
@flags_of(api.SweepBudgets)
def sweep(data: str, plot: str | None, as_json: bool, options: dict[str, Any]) -> None:
    """Show cross-validated accuracy against the size of the list, to pick a budget.

    It takes the options of `rulegen learn`, and reports what their goal measures.

    \b
    Example:
      rulegen sweep customers.csv --target churn --plot sizes.png
    """
    with _long_work(data, plot, options):
        if plot is not None:
            api.check_plot(plot)
        result = api.sweep(data, **options)
    if plot is not None:
        result.plot(plot)
    emit_result(result, as_json)


@click.command(cls=Command)
@click.argument("data")
@json_option
@output_option
@flags_of(api.MeasureGains)
def gains(data: str, as_json: bool, output: str | None, options: dict[str, Any]) -> None:
    """Show the target's entropy, and each column's gain, split information, gain ratio and best threshold.

    \b
    Example:
      rulegen gains loans.csv --target denied
    """
    with _long_work(data, output, options):
        result = api.gains(data, **options)
    emit_result(result, as_json, output)


@click.command(cls=Command)
@click.argument("data")
@click.option("--to", type=click.Choice(["text", "graphviz", "mermaid"]), help="The form to write.  [default: text]")
@json_option
@output_option
@flags_of(api.GrowTree)
def tree(data: str, to: str | None, as_json: bool, output: str | None, options: dict[str, Any]) -> None:
    """Grow and prune one decision tree. The defaults are those of C4.5 Release 8.

    \b
    Examples:
      rulegen tree loans.csv --target denied
      rulegen tree loans.csv --target denied --criterion gain --prune none
      rulegen tree loans.csv --target denied --to graphviz | dot -Tsvg -o tree.svg
    """
    if as_json and to:
        raise click.UsageError("give either --json or --to.")
    with _long_work(data, output, options):
        result = api.tree(data, **options)
    emit_result(result if as_json else result.export(to or "text"), as_json, output)


@contextmanager
def _long_work(table: str, output: str | None, options: Mapping[str, Any]) -> Iterator[None]:
    with quick_start(), progress():
        check_files(output, table, *map(options.get, ("db", "keep", "start_from", "validation", "test")))
        try:
            yield
        except KeyboardInterrupt as signalled:
            # Python would wait for the thread that is still in a kernel or the compiler.
            click.get_current_context().find_root().call_on_close(partial(os._exit, exit_status(signalled)))
            raise


COMMANDS = (learn, sweep, gains, tree)
