"""The calls that read a rule file or a table."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rulegen.errors import TableError
from rulegen.files import STDIN, PathLike, check_output, explain_unreadable, unicode_encoding
from rulegen.keywords import declared, taking
from rulegen.language.reader import Rules, as_model, parse_document, read_document
from rulegen.language.source import Source
from rulegen.model import DecisionList
from rulegen.options import Reading, Table, Typing
from rulegen.rule_list import RuleList

if TYPE_CHECKING:
    import pandas as pd


def load(path: PathLike) -> RuleList:
    """Read a rule file. A mistake in it raises `RuleFileError`, with the line and column."""
    return RuleList.of(read_document(path).model)


def loads(text: str) -> RuleList:
    """Read the text of a rule file."""
    return RuleList.of(parse_document(Source(text)).model)


def is_rule_file(path: PathLike) -> bool:
    """Tell a rule file from a table, by its name or else by how it starts."""
    if Path(path).suffix == ".rules" or not Path(path).is_file():
        return Path(path).suffix == ".rules"
    with suppress(OSError), Path(path).open("rb") as file:
        opening = file.read(1 << 16)
        return bool(re.match(r"(?i)(?:\s|#.*)*+format\s+\d+\s", opening.decode(unicode_encoding(opening), "replace")))
    return False


@dataclass(eq=False)
class ReadTable(Reading, Typing):
    path: PathLike
    _: KW_ONLY
    rules: Rules | None = declared(None, "Read the columns that these rules test as they declare them.")


@taking(ReadTable)
def read_table(call: ReadTable) -> pd.DataFrame:
    """Read a file, or "-" for standard input, giving each column the type that all its cells show.

    `types` overrules that. Columns in `ignore` are left as text, so that nothing in them can be an error. The frame's
    `attrs` may hold the `target` that the file names, and `notes` on what the reader chose.
    """
    return training_frame(call.path, call, call, None if call.rules is None else as_model(call.rules))


def training_frame(table: Table, reading: Reading, typing: Typing, rules: DecisionList | None) -> pd.DataFrame:
    from rulegen.backends.opening import whole_folder
    from rulegen.columns.encoding import as_frame
    from rulegen.tables.reading import read_frame

    table = whole_folder(table, reading)
    if isinstance(table, str | os.PathLike):
        return read_frame(table, reading, typing.types, typing.ignore, rules)
    return as_frame(table)


def check_files(output: PathLike | None, table: Table, db: str | None, *others: object) -> None:
    """Before any work, refuse an absent input, and an output that cannot be written or would replace an input."""
    from rulegen.backends.opening import files_of

    paths = [other for other in others if isinstance(other, str | os.PathLike)]
    inputs = [*files_of(table, db), *(file for path in paths for file in files_of(path, None))]
    for path in (path for path in inputs if str(path) != STDIN):
        try:
            path.stat()
        except OSError as error:
            raise TableError(explain_unreadable(path, error)) from None
    if output is not None:
        check_output(output, inputs)
