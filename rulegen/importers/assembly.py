"""What every importer ends with: the branches of a decision become a list, and a fault is placed in their source."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

from rulegen.errors import ModelError, OptionError, log, option
from rulegen.export.context import BECAUSE
from rulegen.language.syntax import DEEPEST_BRACKETS
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.model import Comments, DecisionList, Label, Rule, Value, kind_of
from rulegen.model.algebra import ALWAYS, Test
from rulegen.model.conditions import combined
from rulegen.model.rules import free_ids
from rulegen.model.values import value_as
from rulegen.rule_list import RuleList

NO_MATCH = "(no match)"


class Branch(NamedTuple):
    """A rule as its source has it. A `label` of None gives no answer. `at` is its place, in the source's own terms."""

    test: Test
    label: Value | None
    at: Any
    id: str | None = None
    comments: Sequence[str] = ()


def assembled(
    shell: Mapping[str, Any], branches: Iterable[Branch], fault: Callable[[Any, str], Exception], default: str | None
) -> RuleList:
    """`shell` has the parts of the list other than rules, and the last of `branches` holds always.

    `default` is the user's answer for the rows that get none.
    """
    live: list[Branch] = []
    for branch in branches:
        if branch.test is not None and not (live and live[-1].test == ALWAYS):
            live.append(branch)
        elif branch.label is not None:
            log.info(str(fault(branch.at, "No row can reach this branch, so it has no rule.")))
        if branch.test and combined(branch.test, lambda _: 0, max, lambda parts: 1 + max(parts)) > DEEPEST_BRACKETS:
            raise fault(branch.at, f"This needs brackets more than {DEEPEST_BRACKETS} deep. Split it.")
    labels = [branch.label for branch in live if branch.label is not None]
    if not labels:
        raise fault(live[-1].at, "This gives no row an answer.")
    stand_in = labels[0] if default is None else value_as(default, kind_of(labels[0]))
    if stand_in is None:
        raise OptionError(f"{option.default(default)} is not of the labels' type, which is {kind_of(labels[0])}.")
    model = _as_list(shell, live, stand_in, fault)
    unanswered = [at for at, branch in enumerate(live) if branch.label is None and default is None]
    for at in unanswered and _reached(model, unanswered):
        raise fault(
            live[at].at,
            f"Some rows get no answer here, and a rule list gives every row one. Add it, or pass {option.default}.",
        )
    if not unanswered:
        return model
    *rules, last = (branch for branch in live if branch.label is not None)
    return _as_list(shell, [*rules, last._replace(test=ALWAYS)], stand_in, fault)


def _reached(model: DecisionList, positions: Iterable[int]) -> Iterator[int]:
    search = RuleSearch(model, wants_rows=False)
    for position in positions:
        with suppress(OutOfEffortError):
            if search.reaching(position) is None:
                continue
        yield position


def _as_list(
    shell: Mapping[str, Any], branches: Sequence[Branch], stand_in: Value, fault: Callable[[Any, str], Exception]
) -> RuleList:
    ids = free_ids(branch.id for branch in branches if branch.id)
    *rules, default = (
        Rule(
            each.id or next(ids),
            each.test or (),
            cast(Label, stand_in if each.label is None else each.label),
            **_notes(each),
        )
        for each in branches
    )
    try:
        return RuleList(
            rules=tuple(rules),
            default=default.label,
            default_comments=default.comments,
            default_because=default.because,
            **shell,
        )
    except ModelError as error:
        at = error.place.position if error.place and error.place.is_of_rule else -1
        raise fault(branches[at].at, str(error)) from None


def _notes(branch: Branch) -> dict[str, Any]:
    """An export writes a rule's reason as the first of its comments."""
    reasons = [line for line in branch.comments[:1] if line.startswith(BECAUSE)]
    because = reasons[0].removeprefix(BECAUSE).strip() if reasons else None
    return {"because": because or None, "comments": comments_of(branch.comments[len(reasons) :])}


def comments_of(texts: Iterable[str]) -> Comments:
    lines = (" ".join(re.sub(r"[\x00-\x1f\x7f]", " ", line).split()) for text in texts for line in text.splitlines())
    return Comments(tuple(f" {line}" for line in lines if line))
