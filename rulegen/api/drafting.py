"""The call that opens a rule file for review."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from rulegen.errors import OptionError
from rulegen.files import STDIN, PathLike
from rulegen.keywords import declared
from rulegen.options import Reading, Table

if TYPE_CHECKING:
    from rulegen.drafting.draft import Draft


@dataclass(eq=False)
class Editing(Reading):
    rules: PathLike
    table: Table
    _: KW_ONLY
    test: Table | None = declared(None, "Show the figures on another table beside them.", "FILE")
    port: int | None = declared(None, "Listen on this port, and not on a free one.", "N", least=0)
    no_browser: bool = declared(False, "Only print the address.")


def open_draft(call: Editing) -> Draft:
    from rulegen.drafting.draft import Draft

    if not isinstance(call.rules, str | os.PathLike) or any(
        isinstance(each, str) and each == STDIN for each in (call.table, call.test)
    ):
        raise OptionError("the workbench saves a rule file and may read a table again, so give their paths.")
    return Draft(call.rules, call.table, call.test, Reading.among(call))
