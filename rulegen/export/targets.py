"""The export targets and their options."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import NamedTuple

from rulegen.errors import CheckError, ExportError, Mention, OptionError, option
from rulegen.export import custom, sql
from rulegen.export.code import java, javascript, python
from rulegen.export.documents import dmn, json, pmml, questionnaire, xlsx
from rulegen.export.engines import clips, formula, jsonlogic, zen
from rulegen.export.sql import dbt
from rulegen.export.sql.dialects import DIALECTS
from rulegen.files import PathLike, explain_unreadable
from rulegen.keywords import declared
from rulegen.model import OUTPUTS, DecisionList
from rulegen.model.outputs import FURTHER_OUTPUTS, MATCHES, outputs_with
from rulegen.options import Outputs


class Target(NamedTuple):
    """`render` takes the list, its outputs and, as keywords, those of `options` that were given."""

    render: Callable[..., str | bytes]
    suffix: str
    options: tuple[str, ...] = ()
    lists_matches: bool = False


_OUTPUT_NAMES = tuple(output.option for output in (*OUTPUTS, *FURTHER_OUTPUTS.values()))

_OF_SQL = ("dialect", "table", "only", "exact_names", *_OUTPUT_NAMES)
TARGETS = {
    "sql": Target(sql.render, "sql", (*_OF_SQL, "view", "dbt", "plain", "time_zone"), lists_matches=True),
    "dbt-schema": Target(dbt.render, "yml", (*_OF_SQL, "model_name"), lists_matches=True),
    "python": Target(python.render, "py", lists_matches=True),
    "javascript": Target(javascript.render, "mjs", lists_matches=True),
    "java": Target(java.render, "java", ("class_name",), lists_matches=True),
    "dmn": Target(dmn.render, "dmn"),
    "pmml": Target(pmml.render, "pmml", _OUTPUT_NAMES),
    "zen": Target(zen.render, "json"),
    "jsonlogic": Target(jsonlogic.render, "json"),
    "clips": Target(clips.render, "clp"),
    "formula": Target(formula.render, "txt", ("only",)),
    "xlsx": Target(xlsx.render, "xlsx"),
    "json": Target(json.render, "json"),
    "html": Target(questionnaire.render, "html", ("title",)),
}
_TEMPLATE = Target(custom.render, "", ("template", "dialect"))


@dataclass(eq=False)
class Export(Outputs):
    """The arguments of `RuleList.export`."""

    model: DecisionList
    to: str | None = declared(None, "The language to write.", choices=tuple(TARGETS))
    _: KW_ONLY
    template: PathLike | None = declared(None, "Write through your own Jinja template instead.", "FILE")
    check: PathLike | None = declared(None, "Fail unless this file holds the export already.", "FILE")
    dialect: str | None = declared(None, "SQL: the database.", choices=tuple(DIALECTS))
    table: str | None = declared(None, "SQL: a SELECT from this table, not the bare CASE. May be schema.table.", "NAME")
    view: str | None = declared(None, "SQL: create a view of this name over the table.", "NAME")
    dbt: bool = declared(False, "SQL: a dbt model over the table, which is a model or source.table.")
    model_name: str | None = declared(None, "dbt-schema: the name of the model.", "NAME")
    only: str | None = declared(
        None, "SQL, formula: give just this output.", choices=(*(each.name for each in OUTPUTS), *FURTHER_OUTPUTS)
    )
    plain: bool = declared(False, "SQL: leave out the guards, for clean columns of the right types.")
    exact_names: bool = declared(False, "Snowflake, Oracle: do not put ordinary names in capitals.")
    time_zone: str | None = declared(
        None, "DuckDB, PostgreSQL: take a timestamp's day here, not in the session's zone.", "ZONE"
    )
    prediction_column: str | None = declared(None, "SQL, PMML: the label's name, if not prediction.", "NAME")
    rule_column: str | None = declared(None, "SQL, PMML: the rule id's name, if not rule_id.", "NAME")
    probability_column: str | None = declared(None, "SQL, PMML: the probability's name, if not probability.", "NAME")
    score_column: str | None = declared(None, "SQL, PMML: the score's name, if not score.", "NAME")
    reason_column: str | None = declared(None, "SQL, PMML: the reason's name, if not reason.", "NAME")
    matches_column: str | None = declared(None, "SQL: the name of the matches, if not matches.", "NAME")
    title: str | None = declared(None, "HTML: the page's heading.", "TEXT")
    class_name: str | None = declared(None, "Java: the class, such as com.acme.Risk.", "NAME")


def render_export(call: Export) -> str | bytes:
    if (call.to is None) == (call.template is None):
        raise OptionError(f"Give either {option.to}, with one of {', '.join(TARGETS)}, or {option.template}.")
    target, chosen = (TARGETS[call.to], option.to(call.to)) if call.to else (_TEMPLATE, option.template)
    given = {name: value for name, value in vars(call).items() if value not in (None, False)}
    for name in sorted(given.keys() - {"model", "to", "outputs", "check", *target.options}):
        raise OptionError(f"{Mention(name)} does not go with {chosen}.")
    if call.outputs and (call.only or call.to == "formula"):
        raise OptionError(f"{option.outputs} does not go with a single output. Choose that with {option.only}.")
    outputs = outputs_with(call.model, [call.only] if call.only else call.outputs)
    if call.only:
        given["only"] = next(output for output in outputs if output.name == call.only)
    if MATCHES in outputs and not target.lists_matches:
        raise ExportError(f"{chosen} stops at the first rule that holds, so it cannot give the output matches.")
    exported = target.render(call.model, outputs, **{name: given[name] for name in target.options if name in given})
    if call.check is not None:
        _require_same(Path(call.check), exported)
    return exported


def _require_same(path: Path, exported: str | bytes) -> None:
    """Version control may have changed the line ends of a text."""
    try:
        saved = path.read_bytes()
    except OSError as error:
        raise CheckError(explain_unreadable(path, error), exported) from None
    if exported != (saved.decode(errors="replace").replace("\r\n", "\n") if isinstance(exported, str) else saved):
        raise CheckError(f"{path} is out of date. Export it again.", exported)
