"""A workbook with one decision table: a row a rule, a column an input. Every text is written as text."""

import datetime
import io
from collections.abc import Iterator, Sequence
from typing import Any

from rulegen.errors import ExportError
from rulegen.export.context import RuleView, list_comments, rule_views
from rulegen.model import DecisionList, Label, Output
from rulegen.model.english import clauses, in_words, shown
from rulegen.wording import listed

_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_EXACT_DIGITS = 15
_WIDTHS = (9, 36)
_ANYTHING = "any"

_HOW_TO_READ = (
    "Read the rules from the top. The first rule whose conditions all hold decides; the last row takes the rest.",
    "A missing value fails every condition but “is missing” and “any”. Text must match exactly.",
    "Decides: the cases that the rule decided when it was last counted. Right: those that had its label.",
    "Probability: the share of right answers to expect on new cases. The figures are empty after an edit.",
)

# Text format and the quote prefix keep a cell from turning into a formula even when somebody edits it.
_CELL = {"valign": "top", "text_wrap": True, "bottom": 1, "bottom_color": "#D9D9D9"}
_TEXT = _CELL | {"num_format": "@", "quote_prefix": True}
_STYLES = {
    "heading": _TEXT | {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3864"},
    "text": _TEXT,
    "faint": _TEXT | {"font_color": "#8C8C8C"},
    "label": _CELL | {"bold": True, "bg_color": "#DDE6F3", "align": "left"},
    "text label": _TEXT | {"bold": True, "bg_color": "#DDE6F3"},
    "count": _CELL | {"num_format": "#,##0"},
    "share": _CELL | {"num_format": "0.0##%"},
}

# A value, and the name of its style.
Cell = tuple[Label | None, str]


def render(model: DecisionList, _outputs: Sequence[Output]) -> bytes:
    import xlsxwriter

    names = [declared.name for declared in model.used_inputs]
    weighted = "weighted " * any(rule.statistics.weighted for rule in model.rules if rule.statistics)
    figures = _figures_of(model)
    headings = [
        "Rule",
        *names,
        model.target,
        *figures.values(),
        f"Sort key: {weighted}bound",
        "Comments",
    ]
    if len(headings) > _MOST_COLUMNS:
        raise ExportError(f"The table needs {len(headings):,} columns, and a worksheet has {_MOST_COLUMNS:,}.")
    table: list[list[Cell]] = [[(heading, "heading") for heading in headings]]
    table += [_row(rule, model) for rule in rule_views(model)]
    notes: list[list[Cell]] = [
        [(line, "text")] for line in (*_HOW_TO_READ, *_on_cleaning(model), *list_comments(model))
    ]

    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as workbook:
        # With a fixed date, the same list gives the same bytes.
        workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
        styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        rules = _add_sheet(workbook, "Rules", table, styles)
        rules.freeze_panes(1, 1)
        rules.repeat_rows(0)
        _add_sheet(workbook, "Notes", notes, styles).set_column(0, 0, 110)
    return saved.getvalue()


def _figures_of(model: DecisionList) -> dict[str, str]:
    """Return the heading of each figure that the list's rules can have."""
    of_labels = {"probability": "Probability", "decided": "Decides", "right": "Right"}
    of_focus = {"score": f"Score for {model.focus}", "decided": "Decides", "hits": "Hits"}
    return of_focus if model.has_actions else of_labels | (of_focus if model.focus is not None else {})


def _on_cleaning(model: DecisionList) -> Iterator[str]:
    for used in model.used_inputs:
        if used.cleaning.trimmed:
            yield f"{used.name}: spaces at either end do not count."
        if used.cleaning.missing:
            yield f"{used.name}: {listed(map(shown, used.cleaning.missing), 'or')} is a missing value."


def _row(rule: RuleView, model: DecisionList) -> list[Cell]:
    said = clauses(rule.conditions)
    tests = (said.get(used.name) for used in model.used_inputs)
    fits_a_number = not isinstance(rule.label, str) and len(str(rule.label).lstrip("-0.")) <= _EXACT_DIGITS
    return [
        (rule.id, "text"),
        *((in_words(phrases), "text") if phrases else (_ANYTHING, "faint") for phrases in tests),
        (rule.label, "label") if fits_a_number else (str(rule.label), "text label"),
        *(
            (getattr(rule, name), "share" if name in ("probability", "score") else "count")
            for name in _figures_of(model)
        ),
        (rule.bound, "share"),
        ("\n".join(rule.comments) or None, "text"),
    ]


def _add_sheet(workbook: Any, title: str, rows: list[list[Cell]], styles: dict[str, Any]) -> Any:
    sheet = workbook.add_worksheet(title)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for row_at, row in enumerate(rows):
        for column_at, (value, style) in enumerate(row):
            _write(sheet, row_at, column_at, value, styles[style])
    for at, column in enumerate(zip(*rows, strict=True)):
        longest = max(len(str(value)) for value, _ in column)
        sheet.set_column(at, at, min(max(longest + 2, _WIDTHS[0]), _WIDTHS[1]))
    return sheet


def _write(sheet: Any, row: int, column: int, value: Label | None, style: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value, style)
    elif len(value) > _LONGEST_TEXT:
        raise ExportError(f"A cell holds at most {_LONGEST_TEXT:,} characters; {value[:40]!r}... has {len(value):,}.")
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter takes such a string for XML of its own making, unless it comes in pieces.
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], style)
    else:
        sheet.write_string(row, column, value, style)
