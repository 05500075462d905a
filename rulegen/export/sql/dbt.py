"""What dbt needs beside a model's SQL: its schema file, with a unit test of cases on the rules' boundaries."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal

from rulegen.errors import ExportError, OptionError, option
from rulegen.export import limits
from rulegen.export.context import fill
from rulegen.export.quoting import backslashed, escape_unprintable
from rulegen.export.sql.dialects import dialect_named
from rulegen.export.sql.writer import SqlWriter, table_parts
from rulegen.logic.probes import probes, typed_rows
from rulegen.model import DecisionList, Output, Value
from rulegen.model.outputs import MATCHES
from rulegen.wording import free_name, loosely

_MOST_CASES = 200
_CASE = "case_number"
_JINJA = re.compile(r"\{(?=[{%#])|\r")


def relation(table: str) -> str:
    parts = table_parts(table)
    if len(parts) > 2:
        raise OptionError(f"With {option.dbt}, {option.table} is a model's name, or source.table.")
    arguments = ", ".join(map(backslashed("'"), parts))
    return f"{'ref' if len(parts) == 1 else 'source'}({arguments})"


def inert_in_jinja(text: str) -> str:
    """dbt renders its files with Jinja, so whatever Jinja would read or rewrite is written as a constant."""
    return _JINJA.sub(lambda found: f"{{{{ {found[0]!r} }}}}", text)


def render(
    model: DecisionList,
    outputs: Sequence[Output],
    *,
    dialect: str | None = None,
    table: str | None = None,
    model_name: str | None = None,
    only: Output | None = None,
    exact_names: bool = False,
    **chosen_names: str,
) -> str:
    if table is None or model_name is None:
        raise OptionError(f"dbt's schema file needs {option.table} and {option.model_name}.")
    outputs = [only] if only else outputs
    names = limits.output_names(model, outputs, chosen_names)
    writer, inputs = SqlWriter(model, dialect_named(dialect, exact_names=exact_names)), model.used_inputs
    rows = typed_rows(model, probes(model, _MOST_CASES).rows, keeps_empty_text=writer.dialect.has_empty_text)
    number = free_name(_CASE, {loosely(each.name) for each in inputs}, "test_")

    def expected(row: Sequence[Value | None]) -> dict[str, Value | None]:
        rule = model.decide({each.name: each.cleaning.read(value) for each, value in zip(inputs, row, strict=True)})
        return {name: each.of(rule) for name, each in zip(names, outputs, strict=True) if each is not MATCHES}

    # dbt renders a test more than once, so no escape keeps Jinja's marks as text there.
    for name in filter(_JINJA.search, [model_name, *table_parts(table), *names, *(each.name for each in inputs)]):
        raise ExportError(f"dbt would read the name {name!r} as Jinja. Rename it, or export without {option.dbt}.")
    cases = [(row, expected(row)) for row in rows]
    cases = [(row, out) for row, out in cases if not any(_JINJA.search(str(each)) for each in (*row, *out.values()))]
    return fill(
        "dbt.j2",
        model,
        outputs,
        {"yaml": _yaml},
        model_name=model_name,
        names=names,
        relation=relation(table),
        given=writer.rows(
            [number, *(each.name for each in inputs)], ((at, *row) for at, (row, _) in enumerate(cases, 1))
        ),
        expected=[{number: at} | out for at, (_, out) in enumerate(cases, 1)],
    )


def _yaml(value: object) -> str:
    """JSON is YAML, once it has no character that is not printable, and no exponent without a point."""
    text = escape_unprintable(json.dumps(value, ensure_ascii=False), lambda letter: f"\\U{ord(letter):08x}")
    return f"{Decimal(text):f}" if isinstance(value, float) else text
