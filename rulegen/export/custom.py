"""A user's own template, run in Jinja's sandbox."""

import json
import traceback
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from rulegen.errors import ExportError, RulegenError
from rulegen.export import sql
from rulegen.export.code import Naming, java, javascript, python, variables
from rulegen.export.context import Filters, context, evidence, heading
from rulegen.export.documents import xml
from rulegen.export.documents.dmn import literal as feel
from rulegen.export.quoting import one_line
from rulegen.export.sql.dialects import dialect_named
from rulegen.export.sql.writer import SqlWriter
from rulegen.files import PathLike, explain_unreadable
from rulegen.language.printer import format_conditions, format_share
from rulegen.model import DecisionList, Output
from rulegen.templating import environment


def render(model: DecisionList, outputs: Sequence[Output], *, template: PathLike, dialect: str | None = None) -> str:
    from jinja2 import DictLoader, TemplateNotFound, TemplateSyntaxError

    source = _read(Path(template))
    jinja = environment(_filters(model, dialect))
    # With nothing to load, a template cannot include a file.
    jinja.loader = DictLoader({})
    try:
        return jinja.from_string(source).render(context(model, outputs))
    except TemplateSyntaxError as error:
        raise ExportError(f"{template}:{error.lineno}: {error.message}") from error
    except TemplateNotFound as error:
        raise ExportError(f"{template}{_line_of(error)}: a template cannot include another file.") from error
    except Exception as error:  # A template is a program, which can fail in any way.
        cause = error if isinstance(error, RulegenError) else f"{type(error).__name__}: {error}"
        raise ExportError(f"{template}{_line_of(error)}: {cause}") from error


def _filters(model: DecisionList, dialect: str | None) -> Filters:
    writer = cache(lambda: SqlWriter(model, dialect_named(dialect)))
    identifiers = variables(
        [*model.inputs_of(model.conditions), *(let.name for let in model.used_lets)], Naming("_".join)
    )
    return {
        "heading": heading,
        "evidence": evidence,
        "percent": format_share,
        "readable": format_conditions,
        "one_line": one_line,
        "variable": identifiers.__getitem__,
        "python": python.literal,
        "javascript": javascript.literal,
        "java": java.literal,
        "feel": feel,
        "json": partial(json.dumps, ensure_ascii=False, default=str),
        "xml": lambda value: str(xml(value)),
        "sql": lambda value: writer().literal(value),
        "sql_name": lambda name: writer().dialect.name(name),
        "sql_where": lambda conditions: " AND ".join(writer().tests(conditions)),
        "sql_comment": sql.comment,
    }


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ExportError(explain_unreadable(path, error)) from error
    except UnicodeDecodeError as error:
        raise ExportError(f"{path}: this is not UTF-8 text. Save the template as UTF-8.") from error


def _line_of(error: Any) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    return f":{lines[-1]}" if lines else ""
