"""The calls that make a rule list of rules, or a model, that exist already."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from rulegen.api.files import training_frame
from rulegen.errors import Mention, OptionError
from rulegen.export.sql.dialects import DIALECTS
from rulegen.files import PathLike
from rulegen.keywords import declared, taking
from rulegen.language.reader import read_source
from rulegen.language.source import Source
from rulegen.model import Label
from rulegen.options import Hyperparameters, Options, Reading, Seed, Table, Typing
from rulegen.rule_list import RuleList

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from rulegen.importers.sql.terms import Evidence


@dataclass(eq=False, kw_only=True)
class _Importing(Reading):
    dialect: str | None = declared(None, "SQL: the database that it was written for.", choices=tuple(DIALECTS))
    data: Table | None = declared(None, "A table that shows the columns' types.", "TABLE")
    target: str | None = declared(None, "The column or decision to import, or a name for the only one.", "NAME")
    default: Label | None = declared(None, "The label for rows to which the source gives none.", "LABEL")


@dataclass(eq=False)
class Import(_Importing):
    path: PathLike


@taking(Import)
def import_rules(call: Import) -> RuleList:
    """Read a SQL CASE, a DMN table, or the workbook or JSON of `export`. The file's content says which it is.

    What cannot be translated exactly raises `RuleFileError`, with its line or cell.
    """
    if zipfile.is_zipfile(call.path):
        from rulegen.importers import workbook

        return _checked(workbook.read(call.path), call, "default")
    source = read_source(call.path)
    match source.text.lstrip()[:2]:
        case opening if opening.startswith("<"):
            from rulegen.importers import dmn

            return _checked(dmn.read(source, call.target, _default(call)), call)
        case opening if opening.startswith("{") and opening not in ("{{", "{%", "{#"):
            from rulegen.importers import json

            return _checked(json.read(source), call, "default")
    return _from_sql(source, call)


@dataclass(eq=False)
class FromSql(_Importing):
    text: str


@taking(FromSql)
def from_sql(call: FromSql) -> RuleList:
    """Translate a CASE expression, bare or in a statement, as `import_rules` does that of a file."""
    return _from_sql(Source(call.text), call)


def from_sklearn(tree: object, *, feature_names: Iterable[str] | None = None, target: str = "outcome") -> RuleList:
    """Return a list that gives exactly the answers of a fitted `DecisionTreeClassifier`, missing values included."""
    from rulegen.importers.trees import tree_as_list

    return tree_as_list(tree, feature_names, target)


@dataclass(eq=False)
class Distill(Reading, Hyperparameters, Seed):
    model: object
    table: Table | NDArray[Any]
    target: str | None = declared(None, "A name for the model's answers. A column of that name is left out.", "COL")


@taking(Distill)
def distill(call: Distill) -> RuleList:
    """Learn a short list that imitates anything with `predict`, which is asked about made-up rows too.

    The list's `fidelity` is the share of held-out rows of the table on which the two agree.
    """
    from rulegen.importers.distillation import distilled

    table = training_frame(call.table, call, call, None) if isinstance(call.table, str | os.PathLike) else call.table
    return distilled(call.model, table, call.target, Options.loaded(vars(call)))


def _from_sql(source: Source, call: _Importing) -> RuleList:
    from rulegen.importers import sql

    return sql.read(
        source, call.dialect, call.target, _default(call), None if call.data is None else _shown_by(call.data, call)
    )


def _default(call: _Importing) -> str | None:
    return None if call.default is None else str(call.default)


def _shown_by(data: Table, reading: Reading) -> Callable[[str], Evidence | None]:
    from rulegen.importers.sql.evidence import evidence_in

    return evidence_in(training_frame(data, reading, Typing(), None))


def _checked(model: RuleList, call: _Importing, *unused: str) -> RuleList:
    """These formats declare their types, so a table can only confirm them."""
    for name in (name for name in ("dialect", *unused) if getattr(call, name) is not None):
        raise OptionError(f"{Mention(name)} does not go with this kind of file.")
    if call.data is not None:
        model.predict(cast(Any, call.data), **vars(Reading.among(call)))
    return model if call.target is None else replace(model, target=call.target)
