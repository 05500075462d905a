"""What `check` reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from rulegen.language.source import Document, Span
from rulegen.model import DEFAULT_RULE_ID, DecisionList, format_name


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
    """The findings about a list, in the order of its lines. `rule_count` and `digest` are None if it does not load."""

    def __init__(self, findings: Iterable[Finding], model: DecisionList | None) -> None:
        super().__init__(findings)
        self.rule_count = None if model is None else len(model.rules)
        self.digest = None if model is None else model.digest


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


def unless_counted(document: Document, position: int, *, with_those_above: bool = False) -> Level:
    """Return the level for something harmless that the learner may leave but a person seldom means."""
    rules = document.model.rules[0 if with_those_above else position : position + 1]
    return Level.NOTE if all(rule.statistics and rule.statistics.seal for rule in rules) else Level.WARNING


def label_finding(document: Document, position: int, code: str, message: str, level: Level = Level.WARNING) -> Finding:
    """Return a finding about the label of a rule or of the default. `message` completes "Rule X ..."."""
    if position < len(document.rules):
        return rule_finding(document, position, code, message, level, document.rules[position].label)
    return finding(document, document.statements["default"], code, f"The default {message}", level, DEFAULT_RULE_ID)
