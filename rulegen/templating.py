"""The Jinja environment that the printer, the exports and the report share."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


def template_source(name: str) -> str:
    return files("rulegen_templates").joinpath(name).read_text(encoding="utf-8")


def environment(filters: Mapping[str, Callable[..., Any]], *, markup: bool = False) -> Environment:
    """Return a sandboxed environment over templates/. With `markup`, every value is escaped for HTML and XML."""
    from jinja2 import FunctionLoader, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    jinja = ImmutableSandboxedEnvironment(
        loader=FunctionLoader(template_source),
        undefined=StrictUndefined,
        autoescape=markup,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters.update(filters)
    return jinja
