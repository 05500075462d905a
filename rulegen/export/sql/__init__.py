"""SQL in four shapes: the bare CASE, a SELECT, a view and a dbt model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rulegen.errors import ExportError, Mention, OptionError, option
from rulegen.export import limits
from rulegen.export.code import Naming, variables
from rulegen.export.context import RuleView, fill, heading
from rulegen.export.quoting import one_line
from rulegen.export.sql.dbt import inert_in_jinja, relation
from rulegen.export.sql.dialects import DIALECTS, Dialect, dialect_named
from rulegen.export.sql.refusals import check_name, check_size
from rulegen.export.sql.writer import CHECKED, SqlWriter, quote_table
from rulegen.model import OUTPUTS, PREDICTION, DecisionList, Output
from rulegen.model.outputs import MATCHES, RULE_ID
from rulegen.wording import loosely

# No name, value or comment can hold a NUL, so it marks the place of the table in a dbt model.
_TABLE_MARK = "\0"
# The table gets this name, as the template has it, since BigQuery would confuse it with a column of its own name.
_ROWS = "source_rows"


def render(
    model: DecisionList,
    outputs: Sequence[Output],
    *,
    dialect: str | None = None,
    table: str | None = None,
    view: str | None = None,
    dbt: bool = False,
    plain: bool = False,
    only: Output | None = None,
    exact_names: bool = False,
    time_zone: str | None = None,
    **chosen_names: str,
) -> str:
    own = dialect_named(dialect, exact_names=exact_names, time_zone=time_zone)
    _check_shape(own, table, view, dbt)
    if table is None and chosen_names:
        raise OptionError(f"{Mention(min(chosen_names))} needs {option.table}: a bare CASE has no name.")
    if table is None and len(outputs) > len(OUTPUTS) and only is None:
        raise OptionError(
            f"{option.outputs} needs {option.table}: a bare CASE gives one output, which {option.only} chooses."
        )
    outputs = [only or PREDICTION] if only or table is None else outputs
    names = [] if table is None else limits.output_names(model, outputs, chosen_names)
    for name in names:
        check_name(name, own)
    writer = SqlWriter(model, own, table="" if table is None or own.excluding else f"{_ROWS}.", plain=plain)
    steps = _steps_ahead(writer) if table is not None and (own.lateral or own.excluding or own.sees_outer_row) else {}
    # Of several outputs, each is looked up by a key: the rule's id, if no collation could confuse two.
    has_id_keys = not own.row_of_number and len({loosely(rule.id) for rule in model.all_rules}) > len(model.rules)
    keys = writer.results(RULE_ID) if has_id_keys else [str(number) for number in (*range(1, len(model.rules) + 1), 0)]
    results = [writer.matches() if output is MATCHES else writer.results(output) for output in outputs]
    sql = fill(
        "sql.j2",
        model,
        outputs,
        {"tests": writer.tests, "comment": comment, "heading": _heading, "literal": writer.literal},
        dialect=own,
        capitalised=[
            name for name in model.inputs_of(model.conditions) if own.name(name) != DIALECTS[str(dialect)].name(name)
        ],
        source=None if table is None else _TABLE_MARK if dbt else quote_table(table, own),
        view=None if view is None else quote_table(view, own),
        steps=steps,
        guards=writer.guards(),
        keys=keys if len(outputs) > 1 and model.rules else None,
        columns=list(zip(map(own.name, names or [""]), results, strict=True)),
    )
    check_size(sql, model, own, is_view=view is not None or dbt)
    return _as_dbt_model(sql, table) if dbt and table is not None else sql


def _steps_ahead(writer: SqlWriter) -> dict[str, dict[str, str]]:
    """Return the guarded inputs and then the formulas, each step by its name, and each reading by its own."""
    model, dialect, steps = writer.model, writer.dialect, {}
    aliases = {name: dialect.name(name) for name in model.kinds}
    if dialect.excluding:  # They stand among the table's own columns.
        plain = variables(model.kinds, Naming("_".join))
        aliases = {name: CHECKED + own if own.isascii() else dialect.name(CHECKED + own) for name, own in plain.items()}
    # Without a lateral join, a formula cannot see the guarded inputs, so it has guards of its own.
    parts = {"formulas": [let.name for let in model.used_lets], "inputs": [each.name for each in model.used_inputs]}
    for step in reversed(parts) if dialect.lateral or dialect.excluding else parts:
        readings = writer.set_apart(
            {name: f"{step}." * (not dialect.excluding) + aliases[name] for name in parts[step]}
        )
        steps[step] = {aliases[name]: reading for name, reading in readings.items()}
    return {step: readings for step, readings in steps.items() if readings}


def comment(text: str) -> str:
    """Spark and sqlcmd fill in ${...} and $(...) even in a comment, and Spark carries one on past a last backslash."""
    line = re.sub(r"\$(?=[{(])", "$ ", one_line(text))
    return f"{line}." if line.endswith("\\") else line


def _heading(rule: RuleView) -> str:
    """Python's drivers for PostgreSQL and MySQL take a % for a parameter, even in a comment."""
    return heading(replace(rule, evidence=rule.evidence.replace("%", " percent")))


def _check_shape(dialect: Dialect, table: str | None, view: str | None, dbt: bool) -> None:
    if view is not None and dbt:
        raise OptionError(f"Give {option.view} or {option.dbt}, not both: dbt makes the view itself.")
    if table is None and (view is not None or dbt):
        raise OptionError(
            f"{option.dbt if dbt else option.view} needs {option.table}, to say where the rows come from."
        )
    if dialect is DIALECTS["spark"] and "${" in f"{table} {view}":
        raise ExportError("Spark reads ${...} as a variable, even in the name of a table.")


def _as_dbt_model(sql: str, table: str) -> str:
    return inert_in_jinja(sql).replace(_TABLE_MARK, f"{{{{ {relation(table)} }}}}")
