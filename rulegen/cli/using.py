"""The commands that put a rule list to use."""

import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import click

from rulegen.api import importing
from rulegen.api import review as api
from rulegen.api.files import load
from rulegen.cli.flags import flags_of
from rulegen.cli.help import Command
from rulegen.cli.output import FOUND_SOMETHING, emit, note, output_option
from rulegen.errors import ExportWarning, OptionError
from rulegen.export.targets import TARGETS, Export
from rulegen.files import check_output
from rulegen.options import Predicting
from rulegen.wording import counted


@click.command(cls=Command)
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


@click.command(cls=Command)
@click.argument("rules", type=click.Path())
@output_option
@click.option("--check", is_flag=True, help="Write nothing, and fail unless the file after -o is up to date.")
@flags_of(Export, without=["check"])
def export(rules: str, output: str | None, check: bool, options: dict[str, Any]) -> None:
    """Write a rule list as SQL, code, a rule engine's format, a workbook, a questionnaire or JSON.

    With --dbt and -o NAME.sql, the model's schema and unit test go to NAME.schema.yml.

    \b
    Examples:
      rulegen export churn.rules --to sql --dialect postgresql --table crm.customers
      rulegen export churn.rules --to python -o churn.py
    """
    if check and output is None:
        raise OptionError("--check needs the exported file, after -o.")
    if output is None and options.get("to") == "xlsx" and sys.stdout.isatty():
        raise OptionError("A workbook cannot be shown in a terminal. Name a file with -o.")
    files = {output: options} if output is None else _files_of(output, options)
    for name in filter(None, () if check else files):
        check_output(name, [rules, options.get("template")])
    model = load(rules)
    with warnings.catch_warnings(record=True, action="always", category=ExportWarning) as caught:
        exported = {path: model.export(**own, check=path if check else None) for path, own in files.items()}
    for path, content in exported.items():
        if check:
            note(f"{path} is up to date.")
        else:
            emit(content, path)
    for warning in caught or ():
        note(f"Note: {warning.message}")


def _files_of(output: str, options: dict[str, Any]) -> dict[str | None, dict[str, Any]]:
    """Return the options for each file that an export makes. Java and dbt name things as their files."""
    path = Path(output)
    if options.get("to") == "java" and path.suffix == ".java":
        return {output: {"class_name": path.stem} | options}
    if not (options.get("dbt") and path.suffix == ".sql"):
        return {output: options}
    schema = path.with_suffix(".schema.yml")
    if schema.is_file() and not schema.read_bytes().startswith(b"# Written by rulegen"):
        raise OptionError(f"{schema} was not written by rulegen, and would be overwritten. Give it another name.")
    shared = {name: value for name, value in options.items() if name in (*TARGETS["dbt-schema"].options, "outputs")}
    return {output: options, str(schema): shared | {"to": "dbt-schema", "model_name": path.stem}}


@click.command(cls=Command)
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


@click.command("import", cls=Command)
@click.argument("file", type=click.Path())
@output_option
@flags_of(importing.Import)
def import_rules(file: str, output: str | None, options: dict[str, Any]) -> None:
    """Make a rule file of a SQL CASE, a DMN table, or an exported workbook or JSON.

    What cannot be translated exactly is refused, with its line or cell. Nothing in FILE is run.

    \b
    Examples:
      rulegen import segments.sql --dialect postgresql --data customers.csv -o segments.rules
      rulegen import edited.xlsx -o churn.rules
    """
    if output is not None:
        check_output(output, [file, options.get("data")])
    model = importing.import_rules(file, **options)
    emit(str(model), output)
    note(f"Imported {counted(len(model.rules), 'rule')} with {counted(model.condition_count, 'condition')}.")


COMMANDS = (import_rules, predict, export, verify)
