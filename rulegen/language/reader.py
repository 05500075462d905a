"""A rule file, or its text, to a rule list."""

from pathlib import Path

from rulegen.errors import RuleFileError
from rulegen.files import PathLike, explain_unreadable, unicode_encoding
from rulegen.language.printer import dumps
from rulegen.language.source import Document, Source
from rulegen.model import DecisionList

Rules = DecisionList | PathLike

MAX_MEGABYTES = 32
_MAX_SIZE = MAX_MEGABYTES * 2**20


def as_document(rules: Rules) -> Document:
    """Return a rule list with its text: that of its file, or else the one that it prints as."""
    return parse_document(Source(dumps(rules))) if isinstance(rules, DecisionList) else read_document(rules)


def as_model(rules: Rules) -> DecisionList:
    return rules if isinstance(rules, DecisionList) else read_document(rules).model


def read_document(path: PathLike) -> Document:
    return parse_document(read_source(path))


def read_source(path: PathLike) -> Source:
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MAX_SIZE + 1)
    except OSError as error:
        raise RuleFileError(explain_unreadable(path, error), str(path)) from error
    _check_size(len(content), str(path))
    encoding = unicode_encoding(content)
    try:
        return Source(content.decode(encoding), str(path), encoding)
    except UnicodeDecodeError as error:
        source = Source(content.decode(encoding, "replace"), str(path))
        offset = len(error.object[: error.start].decode(error.encoding).removeprefix("\ufeff"))
        raise source.error(
            offset, "This is not UTF-8 text. Open the file in a text editor, and save it as UTF-8."
        ) from None


def parse_document(source: Source) -> Document:
    from rulegen.language.statements import read_statements  # Printing a list needs no parser.

    _check_size(len(source.text), source.name)
    return read_statements(source)


def _check_size(size: int, name: str) -> None:
    if size > _MAX_SIZE:
        raise RuleFileError(f"{name}: it is larger than {MAX_MEGABYTES} MB, the limit for a rule file.", name)
