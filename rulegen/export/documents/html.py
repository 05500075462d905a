"""The HTML templates, in which every name and value is escaped."""

from functools import cache
from typing import TYPE_CHECKING, Any

from rulegen.language.printer import format_share
from rulegen.model import format_value
from rulegen.model.english import statements
from rulegen.model.formulas import format_formula
from rulegen.templating import environment
from rulegen.wording import amount, counted, percent

if TYPE_CHECKING:
    from jinja2 import Environment


def render_html(template: str, **context: Any) -> str:
    return _environment().get_template(f"report/{template}.html.j2").render(context)


@cache
def _environment() -> "Environment":
    filters: dict[str, Any] = {
        "amount": amount,
        "exact": format_share,
        "statements": statements,
        "formula": format_formula,
        "counted": counted,
        "percent": percent,
        "plain": lambda value: value if isinstance(value, str) else format_value(value),
        "share": lambda share: f"{100 * share:.2f}%",
        "thousands": "{:,}".format,
    }
    return environment(filters, markup=True)
