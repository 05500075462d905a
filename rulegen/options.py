"""Every option, declared once. The keywords of the API, the flags of the commands and the checks all come from here."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, cast

from rulegen.errors import Mention, OptionError, option
from rulegen.files import PathLike
from rulegen.keywords import Checked, declarations, declared
from rulegen.language.reader import as_model
from rulegen.model import DecisionList, Kind, Label, Value
from rulegen.model.bounds import DEFAULT_CONFIDENCE, deviate
from rulegen.model.outputs import FURTHER_OUTPUTS
from rulegen.model.rules import NOTATIONS_OF
from rulegen.settings import as_settings, bands_in

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


DEFAULT_FOLDS = 10
DEFAULT_SAMPLE = 400_000
DEFAULT_VALIDATION = 1 / 3
DATE_ORDERS = NOTATIONS_OF[Kind.DATE]


# The options by which a list is judged.
JUDGING = ("weight", "balance", "cost", "confidence", "estimate")
CONFIDENCES = (lambda value: 0 < value < 1, "between 0 and 1, as in 0.25")
# A ranking and a budget each set the price of a mistake themselves, and need many candidates.
_EXCLUSIVE = {
    "rank": ("focus", "balance", "cost", "method", "keep"),
    "max_hit_rate": ("balance", "cost", "method"),
    "start_from": ("keep",),
}
# These change no result, or have a place of their own in the file.
_UNRECORDED = ("threads", "keep", "start_from", "focus", "missing", "increasing", "decreasing", "ordered", "let")


class Frame(Protocol):
    """A pandas, Polars, Arrow or Spark table."""

    @property
    def columns(self) -> Any: ...


type Table = Frame | PathLike
type Types = Mapping[str, Kind | str]


@dataclass(eq=False, kw_only=True)
class Threads(Checked):
    threads: int | None = declared(None, "Use at most N threads; the result is the same with any.", "N", least=1)


@dataclass(eq=False, kw_only=True)
class Missing(Checked):
    missing: Collection[str | float] | str | float = declared(
        (), "More text, or a code, that means no value.", "TEXT", repeats=True
    )

    @property
    def missing_words(self) -> list[str]:
        return [str(word).strip() for word in cast(Collection[object], self.missing)]


@dataclass(eq=False, kw_only=True)
class Reading(Threads, Missing):
    """How a file is read. None leaves a setting to the file's own evidence."""

    format: str | None = declared(
        None,
        "The kind of file, if its name does not say.",
        choices=("csv", "xlsx", "parquet", "jsonl", "arff", "c45"),
        synonyms={"tsv": "csv", "xls": "xlsx", "ods": "xlsx", "json": "jsonl"},
    )
    sheet: str | int | None = declared(None, "The sheet of a workbook, by name or number.", "NAME")
    encoding: str | None = declared(None, "The text encoding, such as cp1252, if it is not Unicode.", "NAME")
    delimiter: str | None = declared(
        None,
        "The character between cells, or 'tab' or 'space'.",
        "CHAR",
        synonyms={"space": " ", "tab": "\t", "\\t": "\t"},
    )
    header_row: int | None = declared(None, "The row of column names; 0 for none.", "N", least=0)
    skip_row: Collection[int] | int = declared((), "Leave row N out.", "N", least=1, repeats=True)
    decimal: str | None = declared(
        None, "The decimal mark.", choices=NOTATIONS_OF[Kind.NUMBER], synonyms={".": "point", ",": "comma"}
    )
    date_order: str | None = declared(None, "How to read 01/02/03.", choices=DATE_ORDERS)
    first_year: int | None = declared(None, "The earliest year that two digits may stand for.", "YEAR", least=1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise OptionError(f'{option.delimiter} takes one character, such as ";", or "tab"; not {self.delimiter!r}.')
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise OptionError(f"{option.encoding(self.encoding)} is not known. Try utf-8, cp1252 or gbk.") from None

    @property
    def skipped_rows(self) -> frozenset[int]:
        return frozenset(cast(Collection[int], self.skip_row))


@dataclass(eq=False, kw_only=True)
class Outputs(Checked):
    outputs: Iterable[str] = declared((), f"Give a further output: {', '.join(FURTHER_OUTPUTS)}.", "NAME", repeats=True)


@dataclass(eq=False, kw_only=True)
class Predicting(Reading, Outputs):
    """How a table is read, and what its rows get."""


@dataclass(eq=False, kw_only=True)
class Storage(Reading):
    """Where the rows are, for a call that can leave them there."""

    db: str | None = declared(None, "The SQLite, DuckDB, PostgreSQL or MySQL database that holds the table.", "URL")


@dataclass(eq=False, kw_only=True)
class Sampling(Storage):
    sample: int | None = declared(
        None,
        f"From a database or Parquet, find the rules on N rows ({DEFAULT_SAMPLE:,}), then count them on all.",
        "N",
        least=1,
    )


@dataclass(eq=False, kw_only=True)
class Typing(Checked):
    ignore: Iterable[str] = declared((), "Leave a column out.", "COL", repeats=True)
    types: Types | None = declared(None, f"Read a column as one of {', '.join(Kind)}.", "COL=TYPE")


@dataclass(eq=False, kw_only=True)
class Splitting(Typing):
    """Which columns a tree may test, and how it picks a test. None leaves a setting to the method."""

    use: Iterable[str] = declared((), "Bring back a column that was set aside.", "COL", repeats=True)
    criterion: str | None = declared(None, "How a tree picks its tests.", choices=("gain-ratio", "gain"))
    splits: str | None = declared(
        None, "A branch for each value of a text column, or two sets of values.", choices=("multiway", "subsets")
    )
    let: Mapping[str, str] | Iterable[str] = declared(
        (), "Offer a formula of numbers, or the days between two dates.", '"NAME = FORMULA"', repeats=True
    )
    intervals: bool = declared(False, "Let one test cut a number into several ranges.")
    min_cases: int | None = declared(None, "The rows that two branches of a test must each get.", "N", least=1)


@dataclass(eq=False, kw_only=True)
class Confidence(Checked):
    confidence: float = declared(
        DEFAULT_CONFIDENCE,
        "Lower gives more cautious bounds.",
        "CF",
        within=CONFIDENCES,
    )


@dataclass(eq=False, kw_only=True)
class Pruning(Confidence):
    prune: str | None = declared(None, "How a tree is pruned.", choices=("pessimistic", "reduced-error", "none"))
    validation: float | Table | None = declared(
        None, "The rows held out for reduced-error pruning or the validation estimate (a third).", "FRACTION|FILE"
    )


@dataclass(eq=False, kw_only=True)
class Seed(Checked):
    seed: int = declared(0, "Seeds every random choice.", "N", least=0)


@dataclass(eq=False, kw_only=True)
class Weight(Checked):
    weight: str | ArrayLike | None = declared(None, "A column of row weights.", "COL")


@dataclass(eq=False, kw_only=True)
class Costs(Checked):
    balance: bool = declared(False, "Give every class the same total weight.")
    cost: Mapping[tuple[Any, Any], float] | Iterable[str] | None = declared(
        None, "The price of a mistake, if not 1.", "ACTUAL:PREDICTED=X", repeats=True
    )


@dataclass(eq=False, kw_only=True)
class Aims(Costs):
    """What makes one list better than another."""

    focus: Label | None = declared(None, "Learn rules for this class alone.", "CLASS")
    rank: Label | None = declared(None, "Learn groups that order the rows by their chance of this class.", "CLASS")
    min_precision: float | None = declared(
        None,
        "With a focus, the least precision of a rule.",
        "P",
        within=(lambda value: 0 < value <= 1, "above 0 and at most 1, as in 0.8 for 80%"),
    )


@dataclass(eq=False, kw_only=True)
class Budget(Checked):
    max_rules: int | None = declared(None, "At most N rules, kept ones included.", "N", least=0)
    max_total_conditions: int | None = declared(None, "At most N conditions in all, kept ones included.", "N", least=0)
    max_conditions: int | None = declared(None, "At most N conditions in a learned rule.", "N", least=1)
    min_support: int | None = declared(None, "Each learned rule decides at least N rows.", "N", least=0)
    max_hit_rate: float | None = declared(
        None,
        "With a focus, catch the most within this share of the rows.",
        "X",
        within=(lambda value: 0 < value < 1, "between 0 and 1, as in 0.05 for 5%"),
    )
    bands: str | Mapping[str, float | None] | None = declared(
        None, "With a rank, label the riskiest shares of the rows, as in decline=5%,refer=15%,approve.", "BANDS"
    )
    ordered: Mapping[str, Sequence[str]] | None = declared(None, "Give text an order, lowest first.", "COL=A,B,C")
    increasing: Iterable[str] = declared(
        (), "With a focus or a rank, risk never falls as COL rises.", "COL", repeats=True
    )
    decreasing: Iterable[str] = declared(
        (), "With a focus or a rank, risk never rises as COL rises.", "COL", repeats=True
    )
    keep: DecisionList | PathLike | None = declared(None, "Keep the rules of FILE on top, unchanged.", "FILE")
    start_from: DecisionList | PathLike | None = declared(
        None, "Revise the rules of FILE, and change only what clearly pays.", "FILE"
    )


@dataclass(eq=False, kw_only=True)
class Method(Checked):
    method: str = declared(
        "compact",
        "Keep only the rules that earn their place, or every rule of one tree.",
        choices=("compact", "classic"),
    )
    simplicity: float = declared(
        1.0, "Higher gives shorter lists.", "X", within=(lambda value: 0 <= value < math.inf, "a number, 0 or more")
    )
    estimate: str = declared(
        "pessimistic", "How a rule's bound is worked out.", choices=("pessimistic", "normal", "validation")
    )


@dataclass(eq=False, kw_only=True, repr=False)
class Hyperparameters(Threads, Missing, Splitting, Pruning, Method, Aims, Budget):
    """The options of the learner that are parameters of its scikit-learn estimator too."""


class Estimate(NamedTuple):
    """The last arguments of `bounds.estimated_accuracy`."""

    pessimistic: bool
    confidence: float
    z: float


@dataclass(eq=False, kw_only=True)
class Options(Hyperparameters, Seed, Weight):
    """All the options of the learner."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(given := self.given_rules, DecisionList | str | os.PathLike | None):
            raise OptionError(f"{self.giver} takes a rule file or a RuleList, not {type(given).__name__}.")
        if isinstance(self.validation, Real) and not 0 < float(self.validation) < 1:
            raise OptionError(
                f"{option.validation} must be a table, or a fraction between 0 and 1; it is {self.validation}."
            )
        if self.min_precision is not None and self.focus is None:
            raise OptionError(
                f"{option.min_precision} is the precision of one class: name that class with {option.focus}."
            )
        if self.max_hit_rate is not None and self.focus is None:
            raise OptionError(f"{option.max_hit_rate} limits the rules for one class: name it with {option.focus}.")
        if self.bands is not None and self.rank is None:
            raise OptionError(f"{option.bands} label a ranked list: name its class with {option.rank}.")
        if (self.increasing or self.decreasing) and self.focus is None and self.rank is None:
            raise OptionError(f"a direction is that of one class's risk: name it with {option.focus} or {option.rank}.")
        bands_in(self.bands)
        usual = {name: () if about.repeats else default for name, default, about in declarations(Options)}
        for mode, others in _EXCLUSIVE.items():
            for other in others if getattr(self, mode) is not None else ():
                if getattr(self, other) != usual[other]:
                    raise OptionError(f"{Mention(other)} does not go with {Mention(mode)}.")
        if self.validation is not None and not self.holds_out_rows:
            raise OptionError(
                f"{option.validation} serves only {option.prune('reduced-error')} and {option.estimate('validation')}. "
                f"To measure a list on other rows, use {option.test}."
            )
        if self.estimate == "normal" and self.confidence > 0.5:
            raise OptionError(
                f"{option.confidence} is the chance left in the tail: for a {self.confidence:.0%} interval, "
                f"give {(1 - self.confidence) / 2:.3g}."
            )

    @classmethod
    def recorded_in(cls, model: DecisionList, **changes: Any) -> Self:
        """Return the options that a list was learned with, as far as they bear on how it is judged."""
        options: dict[str, Any] = {
            "rank" if model.has_actions else "focus": model.focus,
            "cost": [value for name, value in model.learned if name == "cost"],
        }
        options |= {name: value for name, value in model.learned if name in JUDGING and name != "cost"}
        return cls(**options | changes)

    @classmethod
    def loaded(cls, call: Mapping[str, Any]) -> Self:
        """Return a call's options, with its rule file read. A list to revise adds those that it was learned with."""
        given = {each.name: call.get(each.name, each.default) for each in fields(cls)}
        given |= {
            name: as_model(given[name])
            for name in ("keep", "start_from")
            if isinstance(given.get(name), str | os.PathLike)
        }
        if isinstance(start := given.get("start_from"), DecisionList):
            given["rank" if start.has_actions else "focus"] = start.focus if given["focus"] is None else given["focus"]
            for name, default, about in declarations(cls):
                recorded: list[Any] = [value for own, value in start.learned if own == name != "rank"]
                if name == "types":
                    given[name] = dict(each.rpartition("=")[::2] for each in recorded) | dict(given[name] or {})
                elif recorded and about.repeats:
                    given[name] = (
                        tuple(dict.fromkeys((*recorded, *about.checked(name, given[name], default))))
                        if name != "cost"
                        else given[name] or recorded
                    )
                elif recorded and isinstance(given[name], type(default)) and given[name] == default:
                    given[name] = recorded[-1]
            if given["weight"] is True:
                raise OptionError(
                    f"the list was learned with weights that it does not name. Give them with {option.weight}."
                )
        return cls(**given)

    @property
    def given_rules(self) -> DecisionList | PathLike | None:
        """The rules to keep, or to revise."""
        return self.start_from if self.keep is None else self.keep

    @property
    def giver(self) -> Mention:
        return option.start_from if self.keep is None else option.keep

    def record(self) -> tuple[tuple[str, Value], ...]:
        """Return the options that were chosen, as a rule file keeps them. Weights that were no column are `true`."""
        settings: list[tuple[str, Any]] = []
        for name, default, _ in declarations(Options):
            value = getattr(self, name)
            if name in _UNRECORDED or value is None or (name == "validation" and self.has_validation_table):
                continue
            settings += [(name, each) for each in as_settings(name, value, default)]
        return tuple(settings)

    @property
    def chooses_groups(self) -> bool:
        return self.rank is not None or self.max_hit_rate is not None

    @property
    def holds_out_rows(self) -> bool:
        return self.prune == "reduced-error" or self.estimate == "validation"

    @property
    def has_validation_table(self) -> bool:
        return not isinstance(self.validation, Real | None)

    @property
    def rule_estimate(self) -> Estimate:
        from statistics import NormalDist

        confidence = float(self.confidence)
        if self.estimate == "pessimistic":
            return Estimate(True, confidence, deviate(confidence))
        return Estimate(False, confidence, NormalDist().inv_cdf(1 - confidence) if self.estimate == "normal" else 0.0)
