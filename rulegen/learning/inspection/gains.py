"""What each column tells of the target: the figures behind the choice of a tree's root."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from rulegen.learning.decoding import Decoder
from rulegen.learning.kernels import kernel, random_state
from rulegen.learning.problem import Problem
from rulegen.learning.rules.extract import NO_SET, TEST, UPPER, Tests
from rulegen.learning.sample import Encoded, Sample, draw_sample
from rulegen.learning.trees.build import growth_for
from rulegen.learning.trees.entropy import TIE
from rulegen.learning.trees.nodes import CASE, RANGES, SUBSET
from rulegen.learning.trees.split import NO_COLUMN, NO_TEST, Growth, Search, choose_column, new_search
from rulegen.model import Value, format_name, format_value
from rulegen.wording import counted, listed, table

CHOSEN = "chosen"
BELOW_AVERAGE = "gain below average"
WIPED_OUT = "penalty exceeds gain"
TOO_FEW_ROWS = "too few rows in its branches"
NO_INTERVALS = "no cut saves the bits that it costs"
NO_GAIN = "no gain"

_VALUES_SHOWN = 5


@dataclass(frozen=True)
class ColumnGain:
    """A column's best test. `gain` and `gain_ratio` are the textbook's; a tree compares the net figures.

    The test cuts at `thresholds`, or parts a `subset` from the other values, or else has a branch for each value.
    """

    name: str
    gain: float = 0.0
    split_info: float = 0.0
    penalty: float = 0.0
    thresholds: tuple[Value, ...] = ()
    subset: tuple[Value, ...] = ()
    remark: str | None = None

    @property
    def gain_ratio(self) -> float:
        """The gain for each bit of split information."""
        return self.gain / self.split_info if self.split_info else 0.0

    @property
    def net_gain(self) -> float:
        """The gain less the penalty for the choice that the test had."""
        return self.gain - self.penalty

    @property
    def net_ratio(self) -> float:
        """The net gain for each bit of split information."""
        return self.net_gain / self.split_info if self.split_info else 0.0

    @property
    def threshold(self) -> Value | None:
        """The threshold of a two-way cut."""
        return self.thresholds[0] if len(self.thresholds) == 1 else None

    def as_dict(self) -> dict[str, Any]:
        """Return the figures as plain data."""
        figures = ("gain", "split_info", "gain_ratio", "penalty", "net_gain", "net_ratio")
        return {name: getattr(self, name) for name in (*figures, "threshold", "thresholds", "subset", "remark")}


@dataclass(frozen=True)
class Gains:
    """`entropy` is the target's, in bits. `columns` are keyed by name, in the table's order."""

    target: str
    rows: int
    entropy: float
    columns: dict[str, ColumnGain]
    set_aside: tuple[tuple[str, str], ...]

    @property
    def chosen(self) -> str | None:
        """The column that a tree tests first, before any pruning."""
        return next((name for name, column in self.columns.items() if column.remark == CHOSEN), None)

    def as_dict(self) -> dict[str, Any]:
        """Return the figures as `rulegen gains --json` prints them."""
        return {
            **{name: getattr(self, name) for name in ("target", "rows", "entropy", "chosen")},
            "columns": {name: column.as_dict() for name, column in self.columns.items()},
            "set_aside": dict(self.set_aside),
        }

    def __str__(self) -> str:
        figures = ["gain", "split_info", "gain_ratio"]
        if any(column.penalty for column in self.columns.values()):
            figures += ["penalty", "net_gain", "net_ratio"]
        ranked = sorted(self.columns.values(), key=lambda column: -round(column.gain, 9))
        lines = [["column", *(name.replace("_", " ") for name in figures)]]
        lines += [[format_name(c.name), *(f"{getattr(c, name):.3f}" for name in figures)] for c in ranked]
        remarks = ["", *map(_remarks, ranked)]
        return "\n".join(
            [
                f"Entropy of {format_name(self.target)}: {self.entropy:.3f} bits, on {counted(self.rows, 'row')}\n",
                *(f"{line}  {end}".rstrip() for line, end in zip(table(lines).split("\n"), remarks, strict=True)),
                "",
            ]
        )


def _remarks(column: ColumnGain) -> str:
    tests = (("cut at", column.thresholds), ("sets apart", column.subset))
    parts = [f"{words} {listed(map(format_value, values), most=_VALUES_SHOWN)}" for words, values in tests if values]
    return "; ".join(filter(None, [*parts, column.remark]))


def gains_of(problem: Problem) -> Gains:
    sample, training = draw_sample(problem), problem.training
    counts = np.bincount(sample.labels, minlength=sample.classes).astype(float)
    shares = counts[counts > 0] / counts.sum()
    return Gains(
        training.target.name,
        training.rows,
        float(shares @ np.log2(1 / shares)),
        {column.name: column for column in _Root(sample, counts).columns()},
        tuple(training.set_aside.items()),
    )


class _Root:
    """The search for a tree's first test, run as the tree runs it and again with its penalty or its limits lifted."""

    def __init__(self, sample: Sample, counts: np.ndarray) -> None:
        self._sample, self._counts, self._growth = sample, counts, growth_for(sample.problem.options)
        self._cases = np.empty(len(sample.labels), CASE)
        self._cases["row"], self._cases["label"], self._cases["weight"] = np.arange(len(self._cases)), sample.labels, 1
        self._search = cache(self._run)

    def columns(self) -> list[ColumnGain]:
        columns = [self._measure(index) for index in range(len(self._sample.data.columns))]
        chosen, _, _ = self._search(self._growth)
        if chosen == NO_COLUMN or not self._sample.can_split:
            return columns
        best = columns[chosen] = replace(columns[chosen], remark=CHOSEN)
        # Nothing else can hold back a test with a higher ratio than the winner's.
        return [
            replace(column, remark=BELOW_AVERAGE)
            if self._growth.by_ratio and column.remark is None and column.net_ratio > best.net_ratio + TIE
            else column
            for column in columns
        ]

    def _measure(self, index: int) -> ColumnGain:
        """Describe the column's test or, if the tree would find none, the best that it refuses."""
        two_way = self._growth._replace(intervals=False)
        unlimited = two_way._replace(min_cases=1.0, cut_cap=0.0)
        for growth, refusal in ((self._growth, None), (two_way, NO_INTERVALS), (unlimited, TOO_FEW_ROWS)):
            _, splits, picks = self._search(growth._replace(penalty=0.0))
            if splits[index]["gain"] == NO_TEST:
                continue
            column = self._described(index, splits[index], picks)
            if refusal is not None:
                return replace(column, remark=refusal)
            # The search drops a test that its penalty wipes out. Paid as a bonus, the penalty always shows.
            charged, rewarded = (self._search(growth._replace(penalty=sign))[1][index]["gain"] for sign in (1.0, -1.0))
            remark = WIPED_OUT if charged == NO_TEST else None
            return replace(column, penalty=float(rewarded) - column.gain, remark=remark)
        return ColumnGain(self._sample.problem.training.columns[index].name, remark=NO_GAIN)

    def _described(self, index: int, split: np.void, picks: np.ndarray) -> ColumnGain:
        column = self._sample.problem.training.columns[index]
        measured = ColumnGain(column.name, float(split["gain"]), float(split["info"]))
        codes = sorted(picks[self._sample.data.columns[index]["offset"] :][: split["picks"]].tolist())
        if split["kind"] == SUBSET:
            return replace(measured, subset=tuple(column.categories[code - 1] for code in codes))
        if split["kind"] == RANGES:
            limits = np.array([(index, UPPER, 1, code, NO_SET) for code in codes], TEST)
            decoder = Decoder(self._sample, Tests(limits, np.empty(0, np.uint64)))
            return replace(measured, thresholds=tuple(decoder.condition(cut).values[0] for cut in range(len(codes))))
        return measured

    def _run(self, growth: Growth) -> tuple[int, np.ndarray, np.ndarray]:
        data = self._sample.data
        search = new_search(data, len(self._cases), len(self._counts), growth, random_state(None))
        return _choose(data, self._cases, self._counts, growth, search), search.splits, search.picks


@kernel
def _choose(data: Encoded, cases: np.ndarray, counts: np.ndarray, growth: Growth, search: Search) -> int:
    return choose_column(data, cases, counts, growth, search)
