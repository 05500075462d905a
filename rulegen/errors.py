"""The errors that a user's input can cause, and the ways in which their messages suggest a remedy."""

import difflib
import logging
import re
import shlex
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

# True while the command line is at work, so that messages name flags and not keywords.
in_shell: ContextVar[bool] = ContextVar("in_shell", default=False)


# Remarks that are no error, such as which sheet was read. The command line prints them.
log = logging.getLogger("rulegen")


class RulegenError(Exception):
    """A problem in the user's input: the message names the cause and the place."""

    def __str__(self) -> str:
        return inert(super().__str__())


class OptionError(RulegenError, ValueError):
    """A setting is out of range or contradicts another."""


class TableError(RulegenError, ValueError):
    """A table cannot be read, or does not fit what was asked of it."""


class RuleFileError(RulegenError):
    """A rule file cannot be read. `line` and `column` count from 1, and are None if the fault has no one place."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        problem: str = "",
    ) -> None:
        super().__init__(message)
        self.file, self.line, self.column, self.problem = file, line, column, problem or message


class Place(NamedTuple):
    """A part of a rule list, such as ("value", 2, 0, 1): the third rule's first condition's second value."""

    part: str
    position: int = 0
    condition: int = 0
    value: int = 0

    @property
    def is_of_rule(self) -> bool:
        """Whether `position` is that of a rule."""
        return self.part in ("rule", "label", "column", "operator", "value")


class ModelError(RulegenError, ValueError):
    """The parts given do not make a valid rule list. `twin` is the earlier part that the one at `place` repeats."""

    def __init__(self, problem: str, remedy: str, place: Place | None = None, twin: Place | None = None) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy, self.place, self.twin = problem, remedy, place, twin

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}."


class UnknownLabelError(ModelError):
    """A label is not among the list's outcomes. `check` reports this as a finding."""


class ExportError(RulegenError):
    """A target cannot express the rule list."""


class EngineError(RulegenError):
    """A database or runtime cannot be reached, or refused the work."""


class OutputError(RulegenError):
    """A result cannot be written."""


class CheckError(RulegenError):
    """A list fails a check that was asked for, such as `min_accuracy`. `result` is what the call found."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class ExportWarning(UserWarning):
    """The export is right, but whoever installs it needs to know something."""


_FLAGS = {"types": "--type", "outputs": "--with", "start_from": "--from"}


@dataclass(frozen=True)
class Mention:
    """An option in a message. It prints as its name, and a call gives it with a value, ready to be typed."""

    keyword: str

    @property
    def flag(self) -> str:
        return _FLAGS.get(self.keyword) or f"--{self.keyword.replace('_', '-')}"

    def __str__(self) -> str:
        return self.flag if in_shell.get() else f"`{self.keyword}`"

    def __call__(self, value: object = None, *, on: bool = False) -> str:
        """Spell the option with a value or, for a switch, turned `on`."""
        if not in_shell.get():
            return f"{self.keyword}={on or value!r}"
        if isinstance(value, Mapping):
            value = ",".join(f"{key}={item}" for key, item in value.items())
        word = str(value).lower() if isinstance(value, bool) else str(value)
        return self.flag if on else f"{self.flag} {shlex.quote(word)}"


class _Mentions:
    def __getattr__(self, keyword: str) -> Mention:
        return Mention(keyword)


# In a message, `{option.max_rules(5)}` reads `--max-rules 5` in the shell, and `max_rules=5` in Python.
option = _Mentions()


def inert(text: str) -> str:
    """Spell out the control characters that a terminal would act on, other than line ends and tabs."""
    return re.sub(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def together(*settings: str) -> str:
    """Spell several options, as they would be typed in one command or one call."""
    return (" " if in_shell.get() else ", ").join(settings)


def install(extra: str) -> str:
    """Return the remedy for a package that is missing."""
    return f'Install rulegen with its extra "{extra}": pip install ".[{extra}]" in its folder.'


def nearest(wanted: str, known: Iterable[str]) -> str | None:
    """Return the known name that `wanted` is most likely a misspelling of."""
    by_folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(wanted.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that suggests the nearest name; or nothing."""
    match = nearest(wanted, known)
    return "" if match is None else f' Did you mean "{match}"?'
