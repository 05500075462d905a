"""How well a list's groups order the rows by one class: volumes and rates, the gains curve, AUC and KS."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rulegen.model import DecisionList, Label, format_value
from rulegen.wording import amount, percent, rule_name, table


class Group(NamedTuple):
    """The rows that a rule or an outcome takes, those of them that have the focus class, and the rate promised."""

    id: str
    label: Label
    rows: float
    hits: float
    promised: float | None

    @property
    def rate(self) -> float | None:
        return self.hits / self.rows if self.rows else None


@dataclass(frozen=True)
class Risk:
    """`groups` come riskiest first: by the scores in the rule file or, if it has none, by their rates on these rows.

    If rows are weighted, a group's `rows` and `hits` are sums of weights.
    """

    focus: Label
    groups: tuple[Group, ...]

    @classmethod
    def of(cls, focus: Label, groups: Iterable[Group]) -> Risk:
        """Put groups in the order of their risk."""
        return cls(focus, tuple(sorted(groups, key=_risk, reverse=True)))

    @cached_property
    def outcomes(self) -> tuple[Group, ...]:
        """A group for each label, in the order in which the labels first come."""
        labels = dict.fromkeys(group.label for group in self.groups)
        return tuple(_joined(label, [each for each in self.groups if each.label == label]) for label in labels)

    @property
    def gains(self) -> list[tuple[float, float]]:
        """The share of rows flagged and of hits caught, from none and then after each level of risk."""
        return [(0.0, 0.0), *_running(self._levels)]

    @property
    def auc(self) -> float | None:
        """The chance that a row of the focus class is ranked above another row. A tie counts as half."""
        return None if self._roc is None else float(np.trapezoid(self._roc[1], self._roc[0]))

    @property
    def ks(self) -> float | None:
        """The most by which the share of hits caught leads the share of other rows flagged."""
        return None if self._roc is None else float(np.max(self._roc[1] - self._roc[0]))

    def lines(self, groups: tuple[Group, ...]) -> list[list[str]]:
        """Return a table of `groups` or of `outcomes` as text, with its heading."""
        total, heading = (
            sum(each.rows for each in groups),
            ["rows", "share", f"rate of {self.focus}", "promised", "flagged", "caught"],
        )
        lines = [
            [
                rule_name(each.id),
                format_value(each.label),
                amount(each.rows),
                *map(percent, (each.rows / total, each.rate, each.promised, *running)),
            ]
            for each, running in zip(groups, _running(groups), strict=True)
        ]
        first = int(groups is self.outcomes)
        return [line[first:] for line in (["rule", "outcome", *heading], *lines)]

    def as_dict(self) -> dict[str, Any]:
        """Return every figure."""
        listed = {
            name: [each._asdict() | {"rate": each.rate} for each in getattr(self, name)]
            for name in ("outcomes", "groups")
        }
        return {"focus": self.focus, "auc": self.auc, "ks": self.ks, **listed, "gains": self.gains}

    def __str__(self) -> str:
        return f"{table(self.lines(self.outcomes))}\n\n{table(self.lines(self.groups), left=2)}"

    @cached_property
    def _levels(self) -> list[Group]:
        return [_joined("", list(level)) for _, level in groupby(self.groups, _risk)]

    @cached_property
    def _roc(self) -> np.ndarray | None:
        counts = np.cumsum([(0, 0), *((each.rows - each.hits, each.hits) for each in self._levels)], axis=0)
        return (counts / counts[-1]).T if counts[-1].all() else None


def risk_of(model: DecisionList, decided: np.ndarray, focus_code: int) -> Risk | None:
    """Given the weight that each rule decides in each class, return the figures for the list's focus if it has one."""
    if model.focus is None:
        return None
    rules, hits = model.all_rules, np.pad(decided, ((0, 0), (0, 1)))[:, focus_code].tolist()
    is_scored = all(rule.score is not None for rule in rules)
    counts = zip(rules, decided.sum(axis=1).tolist(), hits, strict=True)
    return Risk.of(
        model.focus,
        (Group(rule.id, rule.label, rows, hit, rule.score if is_scored else None) for rule, rows, hit in counts),
    )


def _risk(group: Group) -> float:
    return group.rate or 0.0 if group.promised is None else group.promised


def _joined(label: Label, groups: list[Group]) -> Group:
    rows, hits = sum(each.rows for each in groups), sum(each.hits for each in groups)
    is_promised = rows and groups[0].promised is not None
    return Group("", label, rows, hits, sum(each.rows * _risk(each) for each in groups) / rows if is_promised else None)


def _running(groups: Iterable[Group]) -> list[tuple[float, float]]:
    counts = np.cumsum([(each.rows, each.hits) for each in groups], axis=0)
    return list(map(tuple, (counts / np.where(counts[-1] > 0, counts[-1], 1)).tolist()))
