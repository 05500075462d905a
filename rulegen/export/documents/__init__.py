"""Exports that are documents: decision tables, XML, JSON and HTML. This module holds what the XML targets share."""

import re

from markupsafe import Markup, escape

from rulegen.errors import ExportError
from rulegen.export import limits
from rulegen.export.quoting import one_line
from rulegen.model import DecisionList

_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def refuse_control_characters(model: DecisionList) -> None:
    limits.refuse_characters(model, _FORBIDDEN, "XML")


def xml(text: object) -> Markup:
    """Escape text for an attribute or an element. A parser would turn a raw line break or tab into something else."""
    if found := re.search(_FORBIDDEN, str(text)):
        raise ExportError(f"{text!r} holds U+{ord(found[0]):04X}, which XML cannot hold.")
    escaped = str(escape(text)).replace("&#34;", "&quot;").replace("&#39;", "&apos;")
    return Markup(re.sub(r"[\t\n\r\x85\u2028]", lambda found: f"&#{ord(found[0])};", escaped))


def _content(text: object) -> Markup:
    """Escape text for an element, where quotes may stay as they are."""
    return Markup(str(xml(text)).replace("&quot;", '"').replace("&apos;", "'"))


def _note(text: str) -> Markup:
    return _content(one_line(text))


XML_FILTERS = {"xml": xml, "content": _content, "note": _note}
