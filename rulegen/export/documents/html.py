"""The HTML templates, in which every name and value is escaped."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from rulegen.language.printer import format_share
from rulegen.logic.axes import another_text
from rulegen.model import DecisionList, Input, Label, format_value
from rulegen.model.english import statements
from rulegen.model.formulas import format_formula
from rulegen.templating import environment, template_source
from rulegen.wording import amount, counted, percent

if TYPE_CHECKING:
    from jinja2 import Environment


_HUES = 8


def render_html(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(context)


def macros(template: str) -> Any:
    return _environment().get_template(f"{template}.html.j2").module


def render_page(folder: str, scripts: Iterable[str], **context: Any) -> str:
    """Return a whole page: one file that loads nothing, and runs no script but its own."""
    script = "\n".join(scripts)
    return render_html(
        f"{folder}/page",
        style="\n".join(template_source(f"{each}/page.css") for each in ("pages", folder)),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **context,
    )


def fields_of(model: DecisionList) -> list[tuple[Input, tuple[str, ...], str]]:
    """Return each input that a form asks for, with its known values and a stand-in for any other."""
    return [
        (each, model.known_values[each.name], another_text(model.known_values[each.name])) for each in model.used_inputs
    ]


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def hue(label: Label, model: DecisionList) -> int:
    """Return which of the outcomes' colours a label has. With `outcomes`, that stays the same through any edit."""
    return (model.outcomes or sorted(set(model.labels))).index(label) % _HUES


@cache
def _environment() -> Environment:
    filters: dict[str, Any] = {
        "amount": amount,
        "exact": format_share,
        "statements": statements,
        "formula": format_formula,
        "counted": counted,
        "hue": hue,
        "ordinal": _ordinal,
        "percent": percent,
        "plain": lambda value: value if isinstance(value, str) else format_value(value),
        "share": lambda share: f"{100 * share:.2f}%",
        "thousands": "{:,}".format,
    }
    return environment(filters, markup=True)
