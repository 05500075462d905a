"""SQL in four shapes: the bare CASE, a SELECT, a view and a dbt model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rulegen.errors import ExportError, Mention, OptionError, option
from rulegen.export import limits
from rulegen.export.context import RuleView, fill, heading
from rulegen.export.quoting import backslashed, one_line
from rulegen.export.sql.dialects import DIALECTS
from rulegen.export.sql.writer import SqlWriter, check_name, check_size, quote_table, table_parts
from rulegen.model import OUTPUTS, DecisionList, Output
from rulegen.model.outputs import MATCHES

# No name, value or comment can hold a NUL, so it marks the place of the table in a dbt model.
_TABLE_MARK = "\0"


def render(
    model: DecisionList,
    outputs: Sequence[Output],
    *,
    dialect: str | None = None,
    table: str | None = None,
    view: str | None = None,
    dbt: bool = False,
    **chosen_names: str,
) -> str:
    writer = SqlWriter(model, dialect)
    _check_shape(writer, table, view, dbt)
    if table is None and chosen_names:
        raise OptionError(f"{Mention(min(chosen_names))} needs {option.table}: a bare CASE has no name.")
    if table is None and len(outputs) > len(OUTPUTS):
        raise OptionError(f"{option.outputs} needs {option.table}: a bare CASE gives only the label.")
    names = [] if table is None else limits.output_names(model, outputs, chosen_names)
    for name in names:
        check_name(name, writer.dialect)
    source = None if table is None else _TABLE_MARK if dbt else quote_table(table, writer.dialect)
    sql = fill(
        "sql.j2",
        model,
        outputs,
        {"tests": writer.tests, "comment": comment, "heading": _heading},
        dialect=writer.dialect.title,
        guards=writer.guards(),
        source=source,
        all_columns=writer.dialect.all_columns.format(source),
        view=None if view is None else quote_table(view, writer.dialect),
        names=list(map(writer.dialect.name, names)),
        matches=writer.matches() if MATCHES in outputs else None,
        results=[writer.results(output) for output in outputs],
    )
    check_size(sql, len(model.rules), writer.dialect)
    return _as_dbt_model(sql, table) if dbt and table is not None else sql


def comment(text: str) -> str:
    """Spark and sqlcmd fill in ${...} and $(...) even in a comment, and Spark carries one on past a last backslash."""
    line = re.sub(r"\$(?=[{(])", "$ ", one_line(text))
    return f"{line}." if line.endswith("\\") else line


def _heading(rule: RuleView) -> str:
    """Python's drivers for PostgreSQL and MySQL take a % for a parameter, even in a comment."""
    return heading(replace(rule, evidence=rule.evidence.replace("%", " percent")))


def _check_shape(writer: SqlWriter, table: str | None, view: str | None, dbt: bool) -> None:
    if view is not None and dbt:
        raise OptionError(f"Give {option.view} or {option.dbt}, not both: dbt makes the view itself.")
    if table is None and (view is not None or dbt):
        raise OptionError(
            f"{option.dbt if dbt else option.view} needs {option.table}, to say where the rows come from."
        )
    if writer.dialect is DIALECTS["spark"] and "${" in f"{table} {view}":
        raise ExportError("Spark reads ${...} as a variable, even in the name of a table.")


def _as_dbt_model(sql: str, table: str) -> str:
    """dbt renders the file with Jinja, so whatever Jinja would read or rewrite is written as a constant."""
    parts = table_parts(table)
    if len(parts) > 2:
        raise OptionError(f"With {option.dbt}, {option.table} is a model's name, or source.table.")
    arguments = ", ".join(map(backslashed("'"), parts))
    relation = f"{{{{ {'ref' if len(parts) == 1 else 'source'}({arguments}) }}}}"
    inert = re.sub(r"\{(?=[{%#])|\r", lambda found: f"{{{{ {found[0]!r} }}}}", sql)
    return inert.replace(_TABLE_MARK, relation)
