"""Watching a list before the outcomes are known: does each rule still decide its recorded share of the rows?"""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from rulegen.model import DecisionList, Label, format_name, format_value
from rulegen.scoring.counting import Cases
from rulegen.wording import counted, listed, percent, rule_name, table

# The population stability index from which risk teams call a shift worth a look.
LARGE_PSI = 0.1
_FALSE_ALARMS = 0.001
# A count of none would make the index infinite.
_HALF_A_ROW = 0.5
# A rule that has not changed clears its columns only a little, as it may be too small to show a change.
_ALIBI = 0.25


@dataclass(frozen=True)
class HitRate:
    """The share of the rows that a rule decides, as `recorded` and as `observed`, and its part of the PSI."""

    id: str
    label: Label
    decided: int
    recorded: float
    observed: float
    psi: float


@dataclass(frozen=True)
class Monitoring:
    """`rules` ends with the default, and `psi` is the population stability index over them all.

    The rows have `shifted` if that is both large and beyond chance. `columns` then names those most likely behind it,
    unless an engine counted the rows: it tests only whole rules.
    """

    rows: int
    rules: tuple[HitRate, ...]
    psi: float
    shifted: bool
    columns: tuple[str, ...]

    @property
    def verdict(self) -> str:
        """The result in a sentence or two."""
        if not self.shifted:
            why = "within chance" if self.psi >= LARGE_PSI else "small"
            return f"The change in the rules' hit rates is {why} (PSI {self.psi:.3f})."
        most = max(self.rules, key=lambda rule: rule.psi)
        cause = f" Look at {listed(map(format_name, self.columns), 'or')}." if self.columns else ""
        return (
            f"The rules' hit rates have shifted (PSI {self.psi:.3f}): {rule_name(most.id)} decides "
            f"{percent(most.observed)} of the rows, against a recorded {percent(most.recorded)}.{cause}"
        )

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f'There is no "{name}": on a table without the target, only hit rates are measured.')

    def as_dict(self) -> dict[str, Any]:
        """Return every figure, as `rulegen evaluate --json` prints them."""
        return asdict(self)

    def __str__(self) -> str:
        lines = [
            [
                rule_name(each.id),
                format_value(each.label),
                f"{each.decided:,}",
                percent(each.observed),
                percent(each.recorded),
                f"{each.psi:.3f}",
            ]
            for each in self.rules
        ]
        rates = table([["rule", "label", "decided", "hit rate", "recorded", "PSI"], *lines], left=2)
        return f"{counted(self.rows, 'row')}, with no outcome to compare with.\n{self.verdict}\n\n{rates}\n"


def monitor(model: DecisionList, cases: Cases) -> Monitoring | None:
    """Compare the hit rates on all the cases with those in the file, or return None if it has no current ones."""
    recorded = np.array([rule.decisions.decided for rule in model.all_rules if rule.decisions])
    if len(recorded) < len(model.all_rules) or not recorded.any():
        return None
    observed = np.bincount(cases.deciders(model), cases.repeats, len(recorded)).astype(np.int64)
    parts = _psi(recorded, observed)
    is_shifted = _is_shift(recorded, observed, LARGE_PSI)
    rates = zip(
        observed.tolist(),
        (recorded / recorded.sum()).tolist(),
        (observed / cases.rows).tolist(),
        parts.tolist(),
        strict=True,
    )
    return Monitoring(
        cases.rows,
        tuple(HitRate(rule.id, rule.label, *figures) for rule, figures in zip(model.all_rules, rates, strict=True)),
        float(parts.sum()),
        is_shifted,
        _suspects(model, cases, int(recorded.sum())) if is_shifted and cases.repeats is None else (),
    )


def _psi(recorded: np.ndarray, observed: np.ndarray) -> np.ndarray:
    then, now = (counts.clip(_HALF_A_ROW) / counts.sum() for counts in (recorded, observed))
    # A group that is too small to expect a row in this table has not changed by having none.
    now = np.where(observed > 0, now, np.minimum(now, then))
    return (now - then) * np.log(now / then)


def _is_shift(recorded: np.ndarray, observed: np.ndarray, least_psi: float) -> bool:
    """Between two samples of one population, the index times their harmonic size is chi-squared."""
    psi, freedom = _psi(recorded, observed).sum(), max(len(recorded) - 1, 1)
    # Wilson and Hilferty's approximation of the quantile.
    variance = 2 / (9 * freedom)
    by_chance = freedom * (1 - variance + NormalDist().inv_cdf(1 - _FALSE_ALARMS) * math.sqrt(variance)) ** 3
    return bool(psi >= least_psi and psi > by_chance * (1 / recorded.sum() + 1 / observed.sum()))


def _suspects(model: DecisionList, cases: Cases, recorded_rows: int) -> tuple[str, ...]:
    """Blame the columns that the changed rules share, and that the unchanged ones lack.

    A rule is judged here by the rows that meet it, since those that it decides also follow the rules above.
    """
    blame = defaultdict[str, float](float)
    for rule in model.rules:
        if rule.statistics and rule.statistics.rows <= recorded_rows:
            (met,) = map(cases.size, cases.covers([rule]))
            then, now = (
                np.array([part, whole - part])
                for part, whole in ((rule.statistics.rows, recorded_rows), (met, cases.rows))
            )
            has_changed = _is_shift(then, now, 0)
            for condition in rule.tests:
                # A condition that now passes fewer rows than the whole rule did has certainly changed.
                (passed,) = map(cases.size, cases.covers([replace(rule, conditions=(condition,))]))
                is_proven = condition in rule.conditions and passed / cases.rows < then[0] / recorded_rows
                blame[condition.column] += 1 + is_proven if has_changed else -_ALIBI
    most = max(blame.values(), default=0)
    return tuple(name for name, weight in blame.items() if weight == most > 0)
