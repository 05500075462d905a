"""The commands that put a rule list to use."""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import click

from rulegen.api import review as api
from rulegen.api.files import load
from rulegen.cli.flags import flags_of
from rulegen.cli.output import FOUND_SOMETHING, emit, note, output_option
from rulegen.errors import ExportWarning, OptionError
from rulegen.export.targets import Export
from rulegen.files import check_output
from rulegen.options import Predicting


@click.command()
@click.argument("rules", type=click.Path())
@click.argument("data", type=click.Path(allow_dash=True))
@output_option
@flags_of(Predicting)
def predict(rules: str, data: str, output: str | None, options: dict[str, Any]) -> None:
    """Apply RULES to each row of DATA.

    The result is DATA's rows and columns, unchanged, plus `prediction` and `rule_id`. It is CSV, or Parquet or xlsx
    if the name given to -o ends that way. DATA may be - for standard input.

    \b
    Example:
      rulegen predict churn.rules customers.csv -o scored.xlsx
    """
    from rulegen.tables.predicting import predict_file

    if output is not None:
        notes = predict_file(rules, data, output, **options)
    else:
        # Rows wait on disk until the last is scored, so that a bad one cannot leave half a table in a pipe.
        with tempfile.TemporaryDirectory(prefix="rulegen-") as scratch:
            scored = Path(scratch, "scored.csv")
            notes = predict_file(rules, data, scored, **options)
            with scored.open(encoding="utf-8", newline="") as rows:
                while block := rows.read(1 << 20):
                    emit(block)
    for message in notes:
        note(message)


@click.command()
@click.argument("rules", type=click.Path())
@output_option
@flags_of(Export)
def export(rules: str, output: str | None, options: dict[str, Any]) -> None:
    """Write a rule list as SQL, code, DMN, PMML, a workbook or JSON.

    \b
    Examples:
      rulegen export churn.rules --to sql --dialect postgresql --table crm.customers
      rulegen export churn.rules --to python -o churn.py
    """
    if output is not None:
        check_output(output, [rules, options.get("template")])
        if options.get("to") == "java" and output.endswith(".java"):
            options.setdefault("class_name", Path(output).stem)
    elif options.get("to") == "xlsx" and sys.stdout.isatty():
        raise OptionError("A workbook cannot be shown in a terminal. Name a file with -o.")
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as caught:
        emit(load(rules).export(**options), output)
    for warning in caught or ():
        note(f"Note: {warning.message}")


@click.command()
@click.argument("rules", type=click.Path())
@flags_of(api.Verify)
def verify(rules: str, options: dict[str, Any]) -> None:
    """Run an export on its real engine, and compare every answer with rulegen's own.

    The exit status is 1 if any row gets another label or another rule.

    \b
    Examples:
      rulegen verify churn.rules --db postgresql://analyst@warehouse/crm --table customers
      rulegen verify churn.rules --to javascript
    """
    result = api.verify(rules, **options)
    emit(f"{result}\n")
    if not result.ok:
        raise click.exceptions.Exit(FOUND_SOMETHING)


COMMANDS = (predict, export, verify)
