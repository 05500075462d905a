"""A workbook to read and edit: a row for each condition. `importers.workbook` reads it back.

Every text is written as text, so that none becomes a formula.
"""

import datetime
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from rulegen.errors import ExportError
from rulegen.export.context import RuleView, rule_views, signature
from rulegen.export.limits import fits_a_cell
from rulegen.language.printer import dumps, format_conditions
from rulegen.model import AnyOf, Clause, DecisionList, Kind, Operator, Output, Rule, Value, format_value
from rulegen.model.english import words_for
from rulegen.model.rules import NO_COMMENTS
from rulegen.wording import screen_width

RULES_SHEET, DEFINITIONS_SHEET = "Rules", "Definitions"
HEADINGS = ("Rule", "If", "Input", "Test", "Value", "Then", "Because", "Comments")
# The test of a row whose value is conditions in brackets, as a rule file has them.
IN_BRACKETS = "meets"
TESTS = {words_for(operator, of_date=of_date): operator for of_date in (False, True) for operator in Operator}

_MOST_ROWS, _LONGEST_TEXT = 1_048_576, 32_767
_WIDTHS = (6, 48)
_HOW_TO_USE = (
    "Read the rules from the top. The first whose conditions hold decides, and the default takes the rest.",
    "A row is one condition. “if” starts a rule, and “and” binds tighter than “or”.",
    "A missing value fails every test but “is missing”. Text must match exactly, unless its input is “any case”.",
    "Put commas between the values of “is one of”. Put a value in double quotes if it has a comma or outer spaces.",
    "Change any cell, and insert or delete rows. Declare a new input on the sheet Definitions.",
    "rulegen import makes a rule file of this workbook again. It reads no figures, and those here follow no edit.",
    "Decides: the cases that it decided when it was counted. Probability: the share of new ones that it gets right.",
)

# Text format and the quote prefix keep a cell from turning into a formula even when somebody edits it.
_CELL = {"valign": "top", "align": "left", "text_wrap": True}
_TEXT = _CELL | {"num_format": "@", "quote_prefix": True}
_FIGURE = {"valign": "top", "font_color": "#6B6B6B"}
_STYLES: dict[str, dict[str, Any]] = {
    "heading": _TEXT | {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3864"},
    "text": _TEXT,
    "number": _CELL,
    "date": _CELL | {"num_format": "yyyy-mm-dd"},
    "count": _FIGURE | {"num_format": "#,##0"},
    "share": _FIGURE | {"num_format": "0.0##%"},
}
_OPENING = {"top": 1, "top_color": "#BFBFBF"}
_BY_HEADING: dict[str, dict[str, Any]] = {
    "Rule": {"bold": True},
    "Value": {"bg_color": "#FFF9E5"},
    "Then": {"bold": True, "bg_color": "#DDE6F3"},
}

# A value, and the name of its style.
Cell = tuple[Value | None, str]
_EMPTY: Cell = (None, "text")


def render(model: DecisionList, _outputs: Sequence[Output]) -> bytes:
    import xlsxwriter

    figures = _figures_of(model)
    table: list[list[Cell]] = [[(heading, "heading") for heading in (*HEADINGS, *figures.values())]]
    table += (row for rule in zip(model.all_rules, rule_views(model), strict=True) for row in _rows(*rule, figures))
    if len(table) > _MOST_ROWS:
        raise ExportError(f"The list needs {len(table):,} rows, and a worksheet has {_MOST_ROWS:,}.")
    notes = (f"Predicts {model.target}. {signature(model)}", *_HOW_TO_USE)

    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as workbook:
        # With a fixed date, the same list gives the same bytes.
        workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
        rules = _add_sheet(workbook, RULES_SHEET, table)
        rules.freeze_panes(1, 1)
        rules.repeat_rows(0)
        for title, lines in ((DEFINITIONS_SHEET, _definitions(model)), ("Notes", notes)):
            _add_sheet(workbook, title, [[(line or None, "text")] for line in lines]).set_column(0, 0, 120)
        _offer_choices(workbook, rules, model)
    return saved.getvalue()


def _figures_of(model: DecisionList) -> dict[str, str]:
    """Return the heading of each figure that the list's rules can have."""
    of_labels = {"probability": "Probability", "decided": "Decides", "right": "Right"}
    of_focus = {"score": f"Score for {model.focus}", "decided": "Decides", "hits": "Hits"}
    weighted = "weighted " * any(rule.statistics.weighted for rule in model.rules if rule.statistics)
    shares = of_focus if model.has_actions else of_labels | (of_focus if model.focus is not None else {})
    return shares | {"bound": f"Sort key: {weighted}bound"}


def _definitions(model: DecisionList) -> list[str]:
    """Return the lines of the rule file that are not about a rule or the default."""
    bare = replace(model, rules=(), default_comments=NO_COMMENTS, default_decisions=None, default_because=None)
    if model.label_kind is Kind.NUMBER and any(_cell(label)[1] == "text" for label in model.labels):
        bare = replace(bare, outcomes=model.outcomes or tuple(dict.fromkeys(model.labels)))  # They say the type.
    return [line for line in dumps(bare).split("\n") if not line.startswith("default ")]


def _rows(rule: Rule, view: RuleView, figures: dict[str, str]) -> Iterator[list[Cell]]:
    """What is said of the whole rule stands in its first row."""
    first = rule.conditions[0] if len(rule.conditions) == 1 else None
    alternatives = first.alternatives if isinstance(first, AnyOf) else [rule.conditions]
    tests = [
        [("and" if at else "or" if number else "if", "text"), *_test(clause)]
        for number, clauses in enumerate(alternatives)
        for at, clause in enumerate(clauses)
    ] or [[_EMPTY] * 4]
    about = [
        _cell(rule.label),
        _cell(rule.because),
        ("\n".join(rule.comments.lines) or None, "text"),
        *((getattr(view, name), "count" if name in ("decided", "right", "hits") else "share") for name in figures),
    ]
    yield [_cell(rule.id), *tests[0], *about]
    yield from ([_EMPTY, *test, *[_EMPTY] * len(about)] for test in tests[1:])


def _test(clause: Clause) -> list[Cell]:
    if isinstance(clause, AnyOf):
        return [_EMPTY, (IN_BRACKETS, "text"), (format_conditions([clause]), "text")]
    words = words_for(clause.operator, of_date=isinstance(clause.value, datetime.date))
    return [_cell(clause.column), (words, "text"), _cell(clause.value)]


def _cell(value: Value | tuple[Value, ...] | None) -> Cell:
    """A number or a date that a spreadsheet would not hold exactly is written as text."""
    if value is None:
        return _EMPTY
    if isinstance(value, tuple):
        return ", ".join(_spelled(each, in_set=True) for each in value), "text"
    if isinstance(value, str) or not fits_a_cell(value):
        return _spelled(value), "text"
    return value, "date" if isinstance(value, datetime.date) else "number"


def _spelled(value: Value, *, in_set: bool = False) -> str:
    """Text is bare wherever it can be read back so."""
    if not isinstance(value, str):
        return format_value(value)
    is_plain = value.isprintable() and re.fullmatch(r'[^\s"“](.*\S)?', value) and not (in_set and "," in value)
    return value if is_plain else format_value(value)


def _offer_choices(workbook: Any, rules: Any, model: DecisionList) -> None:
    """Give the columns that take one of a few words a menu. Its words stand on a hidden sheet."""
    menus = {
        "If": ["if", "and", "or"],
        "Input": list(map(_spelled, model.kinds)),
        "Test": [*TESTS, IN_BRACKETS],
        "Then": list(map(_spelled, model.outcomes or dict.fromkeys(model.labels))),
    }
    _add_sheet(workbook, "Menus", [[(word, "text")] for words in menus.values() for word in words]).hide()
    ends = [0, *accumulate(map(len, menus.values()))]
    for heading, (before, last) in zip(menus, pairwise(ends), strict=True):
        # A new input or label is no mistake yet.
        menu = {
            "validate": "list",
            "source": f"=Menus!$A${before + 1}:$A${last}",
            "show_error": heading in ("If", "Test"),
        }
        rules.data_validation(1, HEADINGS.index(heading), _MOST_ROWS - 1, HEADINGS.index(heading), menu)


def _add_sheet(workbook: Any, title: str, rows: Sequence[Sequence[Cell]]) -> Any:
    @cache
    def style_of(name: str, heading: object, opens_rule: bool) -> Any:
        return workbook.add_format(_STYLES[name] | _BY_HEADING.get(str(heading), {}) | (_OPENING if opens_rule else {}))

    sheet, is_rules = workbook.add_worksheet(title), title == RULES_SHEET
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for at, row in enumerate(rows):
        for column, (value, name) in enumerate(row):
            style = style_of(name, is_rules and at and rows[0][column][0], is_rules and row[0][0] is not None)
            write_cell(sheet, at, column, value, style)
    for at, cells in enumerate(zip(*rows, strict=True)):
        longest = max(screen_width(str(value)) for value, _ in cells)
        sheet.set_column(at, at, min(max(longest + 3, _WIDTHS[0]), _WIDTHS[1]))
    return sheet


def write_cell(sheet: Any, row: int, column: int, value: Value | None, style: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value, style)
    elif len(value) > _LONGEST_TEXT:
        raise ExportError(f"A cell holds at most {_LONGEST_TEXT:,} characters; {value[:40]!r}... has {len(value):,}.")
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter takes such a string for XML of its own making, unless it comes in pieces.
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, value, style)
