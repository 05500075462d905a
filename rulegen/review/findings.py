"""What `check` reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from rulegen.language.source import Document, Span
from rulegen.model import format_name


class Level(StrEnum):
    """A warning is probably a mistake. A note is worth knowing, and does not fail the check."""

    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, order=True)
class Finding:
    """`code` names the kind of finding, for programs. `rule` is the id of the rule that it is about, if any."""

    file: str
    line: int
    column: int
    level: Level
    code: str
    message: str
    rule: str | None = None

    @property
    def is_harmless(self) -> bool:
        """Whether the command lists it only on request."""
        return self.level is Level.NOTE and self.code != "unsettled"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {'note: ' if self.level is Level.NOTE else ''}{self.message}"


class Findings(list[Finding]):
    """The findings about a list of `rule_count` rules, in the order of its lines."""

    def __init__(self, findings: Iterable[Finding], rule_count: int) -> None:
        super().__init__(findings)
        self.rule_count = rule_count


def finding(
    document: Document, place: Span, code: str, message: str, level: Level = Level.WARNING, rule: str | None = None
) -> Finding:
    return Finding(document.source.name, *document.source.locate(place.start), level, code, message, rule)


def rule_finding(
    document: Document, position: int, code: str, message: str, level: Level = Level.WARNING, at: Span | None = None
) -> Finding:
    """Return a finding about a rule. `message` completes "Rule X ..."."""
    rule = document.model.rules[position].id
    place = at or document.rules[position].heading
    return finding(document, place, code, f"Rule {format_name(rule)} {message}", level, rule)


def unless_counted(document: Document, position: int) -> Level:
    """Return the level for something harmless that the learner may leave but a person seldom means."""
    statistics = document.model.rules[position].statistics
    return Level.NOTE if statistics and statistics.seal else Level.WARNING
