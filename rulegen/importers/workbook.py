"""The workbook that `export` writes, after a person has edited it. Its figures are left behind."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode
from typing import Any, cast

from python_calamine import CellError
from xlsxwriter.utility import xl_col_to_name

from rulegen.columns.words import spell
from rulegen.errors import ModelError, Place, RuleFileError, did_you_mean, log
from rulegen.export.documents.xlsx import DEFINITIONS_SHEET, HEADINGS, IN_BRACKETS, RULES_SHEET, TESTS
from rulegen.files import PathLike
from rulegen.importers.assembly import comments_of
from rulegen.language.reader import parse_document
from rulegen.language.source import Source
from rulegen.language.statements import read_conditions
from rulegen.model import (
    DEFAULT_RULE_ID,
    Clause,
    Condition,
    DecisionList,
    Kind,
    Label,
    Operand,
    Operator,
    Rule,
    Value,
    kind_of,
    whole_as_int,
)
from rulegen.model.conditions import any_of, tests_in
from rulegen.model.decision_list import last_number
from rulegen.model.rules import NO_COMMENTS, free_ids
from rulegen.model.values import value_as
from rulegen.rule_list import RuleList
from rulegen.tables.formats import reported
from rulegen.tables.formats.workbook import sheets
from rulegen.wording import loosely

_TESTS = {**TESTS, **{str(operator): operator for operator in Operator}}
_WANTED = {
    Kind.TEXT: "text. Put it in double quotes",
    Kind.NUMBER: "a number, such as 1200.5",
    Kind.DATE: "a date, such as 2024-01-31",
    Kind.BOOLEAN: "true or false",
}
_QUOTED = r'"(?:[^"\\]|\\.)*"|“[^”]*”'
_MEMBER = re.compile(rf"\s*({_QUOTED}|[^,\n]*[^\s,])\s*(?:[,\n]|\Z)")
_HEADING_OF = {"rule": "Rule", "label": "Then", "column": "Input", "operator": "Test", "value": "Value"}


@dataclass
class _Rows:
    """The rows of one rule, by their numbers: the first, and that of each of its tests."""

    first: int
    tests: list[int] = field(default_factory=list)
    alternatives: list[list[Clause]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


def read(path: PathLike) -> RuleList:
    with reported(path):
        rules, definitions = sheets(Path(path), RULES_SHEET, DEFINITIONS_SHEET)
    return _Reader(str(path), rules).rule_list(definitions)


class _Reader:
    def __init__(self, name: str, rows: Mapping[int, Sequence[Any]]) -> None:
        self._name, self._rows = name, rows
        self._top = next((at for at, cells in rows.items() if HEADINGS[0] in cells), min(rows, default=1))
        found = {loosely(cell): at for at, cell in reversed([*enumerate(rows.get(self._top, ()))]) if cell is not None}
        for heading in (heading for heading in HEADINGS if loosely(heading) not in found):
            raise RuleFileError(f'{name}: the sheet {RULES_SHEET} has no heading "{heading}" in row {self._top}.', name)
        self._columns = {heading: found[loosely(heading)] for heading in HEADINGS}

    def rule_list(self, definitions: Mapping[int, Sequence[Any]]) -> RuleList:
        self._shell = self._definitions(definitions)
        *rules, default = groups = self._grouped()
        labels = self._shell.outcomes or [self._cell(each.first, "Then") for each in groups]
        kind = mode(map(_kind_in, labels))
        ids = free_ids(names := [self._text(each.first, "Rule") for each in groups], last_number(self._shell, names))
        *listed, last = (
            Rule(
                name or next(ids),
                any_of(each.alternatives) if each.alternatives else (),
                cast(Label, self._value(each.first, "Then", kind)),
                comments=comments_of(each.comments),
                because=self._text(each.first, "Because") or None,
            )
            for name, each in zip(names, groups, strict=True)
        )
        try:
            model = replace(self._shell, rules=tuple(listed), default=last.label, default_because=last.because)
        except ModelError as error:
            part, position, test, _ = error.place or Place("default")
            heading = _HEADING_OF.get(part, "Then")
            own = rules[position] if part in _HEADING_OF else default
            raise self._fault(
                own.first if heading in ("Rule", "Then") else own.tests[test], heading, str(error)
            ) from None
        return RuleList.of(replace(model, default_comments=last.comments))

    def _definitions(self, rows: Mapping[int, Sequence[Any]]) -> DecisionList:
        """Read the statements above the rules, with a stand-in for the default."""
        lines = [
            " ".join(" ".join(str(cell).splitlines()) for cell in rows.get(at, ()) if cell is not None)
            for at in range(1, max(rows, default=0) + 1)
        ]
        text = "\n".join(lines)
        outcome = re.search(rf"(?im)^\s*outcomes\s*\(\s*({_QUOTED}|[^\s,)]+)", text)
        try:
            model = parse_document(Source(f"{text}\ndefault {outcome[1] if outcome else 0}", "")).model
        except RuleFileError as error:
            problem = str(error).split(": ", 1)[1]
            raise RuleFileError(
                f"{self._name}: {DEFINITIONS_SHEET}!A{error.line}: {problem}", self._name, error.line
            ) from None
        if model.rules:
            raise RuleFileError(f"{self._name}: rules belong on the sheet {RULES_SHEET}, not on {DEFINITIONS_SHEET}.")
        return replace(model, closing_comments=model.default_comments.above, default_comments=NO_COMMENTS)

    def _grouped(self) -> list[_Rows]:
        groups: list[_Rows] = []
        for row in (row for row in self._rows if row > self._top):
            filled = [heading for heading in HEADINGS if self._cell(row, heading) is not None]
            joint, is_default = loosely(self._text(row, "If")), loosely(self._text(row, "Rule")) == DEFAULT_RULE_ID
            if filled in ([], ["Comments"]) and groups:
                groups[-1].comments.append(self._text(row, "Comments", bare=True))
            if filled in ([], ["Comments"]):
                continue
            if groups and not groups[-1].tests:
                raise self._fault(row, filled[0], "The default takes every row that is left. Move this above it.")
            allowed = ("Rule", "Then", "Because") if is_default else HEADINGS if joint == "if" else HEADINGS[1:5]
            if not is_default and joint not in (("if", "and", "or") if groups else ("if",)):
                raise self._fault(row, "If", 'Write "if" to start a rule, and "and" or "or" to go on with it.')
            for heading in (heading for heading in filled if heading not in (*allowed, "Comments")):
                why = (
                    "The default has no condition."
                    if is_default
                    else 'This belongs in the row where "if" starts the rule.'
                )
                raise self._fault(row, heading, why)
            if is_default or joint == "if":
                groups.append(_Rows(row))
            groups[-1].comments.append(self._text(row, "Comments", bare=True))
            if not is_default:
                clauses = self._clauses(row)
                groups[-1].alternatives += [[]] * (joint != "and")
                groups[-1].alternatives[-1] += clauses
                groups[-1].tests += (row for _ in tests_in(clauses))
        if not groups or groups[-1].tests:
            raise self._fault(max(self._rows) + 1, "Rule", 'The last row must be the rule "default", with its label.')
        return groups

    def _clauses(self, row: int) -> Sequence[Clause]:
        words, name = " ".join(loosely(self._text(row, "Test")).split()), self._text(row, "Input")
        if words == IN_BRACKETS and not name:
            return read_conditions(Source(self._text(row, "Value", bare=True), self._place(row, "Value")))
        alike = [known for known in self._shell.kinds if name == known] or [
            known for known in self._shell.kinds if loosely(known) == loosely(name)
        ]
        if len(alike) != 1:
            hint = did_you_mean(name, self._shell.kinds) or f" Declare it on the sheet {DEFINITIONS_SHEET}."
            raise self._fault(row, "Input", f'There is no input "{name}".{hint}')
        if words not in _TESTS:
            raise self._fault(row, "Test", f'There is no test "{words}".{did_you_mean(words, _TESTS)}')
        operator, kind = _TESTS[words], self._shell.kinds[alike[0]]
        if operator.operand is Operand.NOTHING:
            if self._cell(row, "Value") is not None:
                raise self._fault(row, "Value", f'"{words}" takes no value.')
            return [Condition(alike[0], operator)]
        condition = Condition(alike[0], operator, self._value(row, "Value", kind, operator.operand is Operand.SET))
        known = self._shell.known_values[alike[0]]
        for value in (str(value) for value in condition.whole_values if known and value not in known):
            log.info(f'{self._place(row, "Value")}: "{value}" is not a known value.{did_you_mean(value, known)}')
        return [condition]

    def _value(self, row: int, heading: str, kind: Kind, is_set: bool = False) -> Value | tuple[Value, ...]:
        cell = self._cell(row, heading)
        if cell is None:
            raise self._fault(row, heading, "This cell needs a value.")
        text = cell.strip() if isinstance(cell, str) else str(whole_as_int(cell) if isinstance(cell, float) else cell)
        if is_set and kind is Kind.NUMBER and re.search(r"\d,\d", text):
            raise self._fault(row, heading, f"{text} could be one number or several. Put a space after each comma.")
        parts = _MEMBER.findall(text) if is_set else [text]
        values = [value_as(self._unquoted(part, row, heading), kind) for part in parts]
        # A spreadsheet may have made a date or a truth of what was typed, and its spelling is lost.
        if None in values or not values or (kind is Kind.TEXT and _kind_in(cell) in (Kind.DATE, Kind.BOOLEAN)):
            raise self._fault(row, heading, f"{text} is not {_WANTED[kind]}.")
        return cast(tuple[Value, ...], tuple(values)) if is_set else cast(Value, values[0])

    def _cell(self, row: int, heading: str) -> Any:
        cell = self._rows[row][self._columns[heading]]
        if isinstance(cell, CellError):
            raise self._fault(row, heading, f"This cell holds the error {cell.value}.")
        return None if isinstance(cell, str) and not cell.strip() else cell

    def _text(self, row: int, heading: str, *, bare: bool = False) -> str:
        text = "" if (cell := self._cell(row, heading)) is None else spell(cell).strip()
        return text if bare else self._unquoted(text, row, heading)

    def _unquoted(self, text: str, row: int, heading: str) -> str:
        if not text.startswith(('"', "“")):
            return text
        with suppress(ValueError):
            if re.fullmatch(_QUOTED, text):
                return text[1:-1] if text[0] == "“" else json.loads(text)
        raise self._fault(row, heading, f'The quotes in {text} do not match. Inside quotes, write \\" for a quote.')

    def _place(self, row: int, heading: str) -> str:
        return f"{self._name}: {RULES_SHEET}!{xl_col_to_name(self._columns[heading])}{row}"

    def _fault(self, row: int, heading: str, problem: str) -> RuleFileError:
        return RuleFileError(f"{self._place(row, heading)}: {problem}", self._name, row, self._columns[heading] + 1)


def _kind_in(cell: Any) -> Kind:
    return Kind.TEXT if cell is None else kind_of(cell)
