"""A table and options, resolved into what is to be learned: from which rows, to what goal, under whose rules."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd

from rulegen.columns.cleaning import merged, record_on, recorded_on
from rulegen.columns.column import MISSING_CODE, Column
from rulegen.columns.conversion import convert
from rulegen.columns.encoding import as_arrow, as_frame, kind_in, series_of, values_of
from rulegen.columns.names import Names
from rulegen.columns.notation import Origin
from rulegen.columns.required import required_columns
from rulegen.errors import Mention, OptionError, TableError, option
from rulegen.language.reader import as_model
from rulegen.learning.training import Training, prepare
from rulegen.logic.directions import DIRECTIONS
from rulegen.model import NO_CLEANING, Kind, Label, Let, Statistics, Value, kind_of
from rulegen.model.bounds import estimated_accuracy
from rulegen.model.figures import rounded_share
from rulegen.model.formulas import renamed
from rulegen.options import DEFAULT_VALIDATION, Estimate, Options, Table
from rulegen.rule_list import RuleList
from rulegen.scoring.counting import Cases, Count
from rulegen.scoring.goal import Goal, set_goal, unknown_class
from rulegen.scoring.matching import pack
from rulegen.settings import lets_in
from rulegen.wording import counted, percent


@dataclass(frozen=True)
class Problem:
    """`cases` are the rows that rules are counted on: those of `training`, or all that it is a sample of.

    Among them, `held` marks those held out for validation, and `taken` those that the `kept` rules decide.
    A list to be revised is `kept` too, but takes no rows.
    """

    training: Training
    options: Options
    kept: RuleList | None
    cases: Cases
    goal: Goal
    held: np.ndarray
    taken: np.ndarray
    directions: dict[str, str]

    @property
    def own_rows(self) -> np.ndarray | slice:
        """The rows that are not those of a validation table."""
        return ~self.held if self.options.has_validation_table else slice(None)

    @property
    def default(self) -> int | None:
        """The class of the default, or None if the learner may choose it.

        Two balanced classes tie as the default. The commoner takes it, so that the rules describe the rare one.
        """
        options, shares = self.options, self.goal.shares
        if self.goal.focus:
            return 0
        is_tied = options.balance and len(shares) == 2 and not options.cost and self.kept is None
        return int(shares.argmax()) if is_tied and options.method == "compact" and shares[0] != shares[1] else None

    @cached_property
    def rows_to_flag(self) -> float:
        """How many rows the learned rules may give to the focus, beside those that kept rules do."""
        if self.options.max_hit_rate is None:
            return math.inf
        is_focus = np.array([label == self.goal.classes[1] for label in self.kept.labels] if self.kept else [False])
        flagged = self.cases.size(pack(is_focus[self.cases.deciders(self.kept)] & self.taken)) if self.kept else 0
        if flagged > (most := self.options.max_hit_rate * self.cases.rows):
            share = percent(flagged / self.cases.rows)
            raise OptionError(f"the kept rules alone flag {share} of the rows, which is above {option.max_hit_rate}.")
        return most - flagged

    def count(self, cover: np.ndarray, label: Label) -> Count:
        """Count a set of cases as a rule's statistics do."""
        if self.options.rank is not None:
            return self.cases.count_side(cover & self._counted, self.goal.classes[1], self.goal.weights)
        return self.cases.count(cover & self._counted, label, self.goal.weights)

    def bound(self, count: Count) -> float:
        return estimated_accuracy(count.correct_weight, count.weight, *self._estimate)

    def statistics(self, count: Count) -> Statistics:
        return Statistics(count.rows, count.correct, rounded_share(self.bound(count)), self.goal.weights is not None)

    def record(self) -> tuple[tuple[str, Value], ...]:
        """Return the options as a rule file keeps them."""
        return (*self.options.record(), *((way, self.spelling(name)) for name, way in self.directions.items()))

    def spelling(self, column: str) -> str:
        """Return a column's name as the kept rules spell it."""
        return next((name for name, own in self.training.reserved.items() if own.name == column), column)

    def take(self, rows: np.ndarray) -> Problem:
        """Return the same problem on these rows alone, as for a fold of cross-validation."""
        training = self.training.take(rows)
        training = replace(training, columns=tuple(map(_without_absent_values, training.columns)))
        return problem_on(
            training, self.options, self.kept, self.held[rows] if self.options.has_validation_table else None
        )

    def with_options(self, **changes: Any) -> Problem:
        """Return the problem under other limits or another simplicity."""
        options = replace(self.options, **changes)
        _check_kept(self.kept, self.training, options)
        return replace(self, options=options)

    @cached_property
    def _counted(self) -> np.ndarray:
        return pack(self.held if self.options.estimate == "validation" else ~self.held)

    @cached_property
    def _estimate(self) -> Estimate:
        return self.options.rule_estimate


def make_problem(table: Table, target: object, options: Options) -> Problem:
    frame, kept = as_frame(table), kept_rules(options)
    training = _prepare(frame, kept.target if kept and target is None else target, options, kept)
    _check_kept(kept, training, options)
    check_support(options, training.rows)
    if not options.has_validation_table:
        return problem_on(training, options, kept)
    if np.ndim(cast(Any, options.weight)):
        raise OptionError("with a validation table, give the weights as a column of both tables.")
    # One table gives both parts the same codes. The training rows alone say which columns are fit to use.
    formulas = {let.name for let in training.lets}
    kinds = {column.name: column.kind for column in (*training.columns, *training.texts) if column.name not in formulas}
    needed = [training.target.name, *kinds, *training.reserved, *filter(None, [options.weight])]
    both = _stacked(frame, as_frame(options.validation), needed)
    used = kinds.keys() - {text.name for text in training.texts}
    whole = _prepare(both, training.target.name, replace(options, use=used, ignore=(), types=kinds), kept)
    columns = tuple(column for column in whole.columns if column.name in kinds.keys() | formulas)
    whole = replace(
        whole,
        columns=columns,
        set_aside=training.set_aside,
        unlabelled=training.unlabelled,
        cleanings=training.cleanings,
    )
    if whole.rows == training.rows:
        raise TableError(f'no row of the validation table has a value for the target "{training.target.name}".')
    return problem_on(whole, options, kept, np.arange(whole.rows) >= training.rows)


def problem_on(
    training: Training,
    options: Options,
    kept: RuleList | None,
    held: np.ndarray | None = None,
    cases: Cases | None = None,
) -> Problem:
    if cases is None:
        cases = Cases(training.target, training.by_name, weights=training.weights)
    held = _held_out(training, options) if held is None else held
    taken = (
        np.zeros(len(cases), bool) if kept is None or options.keep is None else cases.deciders(kept) < len(kept.rules)
    )
    return Problem(
        training, options, kept, cases, set_goal(cases, options), held, taken, _directions(training, options)
    )


def _directions(training: Training, options: Options) -> dict[str, str]:
    """Return the direction of each column that was given one, by the column's own name."""
    columns, directions = {column.name: column for column in training.by_name.values()}, dict[str, str]()
    for direction in DIRECTIONS:
        for name in sorted(Names(columns).find_all(getattr(options, direction), f"to be {direction}")):
            if not (columns[name].is_ordered or columns[name].order):
                raise OptionError(f'{Mention(direction)}: "{name}" has no order. Give it one with {option.ordered}.')
            for let in (let for let in training.lets if name in (training.reserved[each].name for each in let.inputs)):
                raise OptionError(f'"{name}" is an input of "{let.name}", so no direction can be proven for it.')
            if directions.setdefault(name, direction) != direction:
                raise OptionError(f'"{name}" cannot be both increasing and decreasing.')
    return directions


def kept_rules(options: Options) -> RuleList | None:
    return None if options.given_rules is None else RuleList.of(as_model(options.given_rules))


def check_support(options: Options, rows: int) -> None:
    if (options.min_support or 0) > rows:
        raise OptionError(f"{option.min_support(options.min_support)} is more than the {rows:,} rows of the table.")


def _held_out(training: Training, options: Options) -> np.ndarray:
    if not options.holds_out_rows:
        return np.zeros(training.rows, bool)
    fraction = cast(float | None, options.validation) or DEFAULT_VALIDATION
    ranks = training.ranks(options.seed)
    held = np.floor((ranks + 1) * fraction) > np.floor(ranks * fraction)
    if not held.any():
        raise TableError(f"{fraction:.0%} of {training.rows:,} rows leaves none to validate on.")
    return held


def _prepare(frame: pd.DataFrame, target: object, options: Options, kept: RuleList | None) -> Training:
    names, kept_inputs = Names(frame.columns), kept.inputs if kept else ()
    return prepare(
        _as_kept_rules_read(frame, kept),
        target,
        ignore=options.ignore,
        use=options.use,
        types=options.types,
        reserve=[used.name for used in kept.used_inputs] if kept else (),
        weight=options.weight,
        missing=options.missing_words,
        ordered=options.ordered,
        lets=_offered(lets_in(options.let), kept, names),
        exact={names.get(each.name) for each in kept_inputs if not each.cleaning.any_case},
    )


def _offered(lets: Sequence[Let], kept: RuleList | None, names: Names) -> list[Let]:
    """Return the kept rules' formulas and the user's, whose inputs are then spelled as the rule file will have them."""
    spelled = {names.get(each.name): each.name for each in (kept.used_inputs if kept else ())}
    offered = {let.name: let for let in (kept.used_lets if kept else ())}
    for let in lets:
        formula = renamed(let.formula, lambda name: spelled.get(own := names.find(name, "for a formula"), own))
        if let.name in (kept.kinds if kept else ()) and getattr(offered.get(let.name), "formula", None) != formula:
            raise OptionError(f'{option.let}: the kept rules already use the name "{let.name}". Choose another.')
        offered.setdefault(let.name, Let(let.name, formula))
    return list(offered.values())


def _stacked(frame: pd.DataFrame, validation: pd.DataFrame, names: Iterable[object]) -> pd.DataFrame:
    own = dict(series_of(frame, name) for name in names)
    further = {name: series_of(validation, name, "in the validation table")[1] for name in own}
    return pd.concat([pd.DataFrame(own), pd.DataFrame(further)], ignore_index=True)


def _without_absent_values(column: Column) -> Column:
    """Forget the text values that only other rows had, or a fold would know more than its rows show."""
    if column.kind is not Kind.TEXT:
        return column
    occurs = np.bincount(column.values + 1, minlength=len(column.categories) + 1)[1:] > 0
    codes = np.append(np.cumsum(occurs) - 1, MISSING_CODE).astype(column.values.dtype)
    return replace(column, values=codes[column.values], categories=tuple(compress(column.categories, occurs)))


def _as_kept_rules_read(frame: pd.DataFrame, kept: RuleList | None) -> pd.DataFrame:
    """Convert the columns that kept rules test as scoring would: a boolean into their Yes and No, say."""
    if kept is None:
        return frame
    frame, names, cleanings = frame.copy(deep=False), Names(frame.columns), recorded_on(frame)
    for used in kept.used_inputs:
        names.find(used.name, "for the kept rules to test")
    for need in required_columns(kept, names):
        values = values_of(need.column, series_of(frame, need.column)[1], need.kind)
        cleanings[need.column] = merged(need.cleaning, cleanings.get(need.column, NO_CLEANING))
        if kind_in(values) is not need.kind:
            origin = Origin(need.column, named=need.named, cleaning=need.cleaning)
            converted = convert(as_arrow(values), need.kind, origin)
            frame.isetitem(names.all.index(need.column), pd.arrays.ArrowExtensionArray(converted))
    record_on(frame, cleanings)
    return frame


def _check_kept(kept: RuleList | None, training: Training, options: Options) -> None:
    if kept is None:
        return
    target = training.target
    if kept.target.strip().casefold() != target.name.strip().casefold():
        raise OptionError(f'{options.giver}: those rules predict "{kept.target}", but the target is "{target.name}".')
    if (own := kind_of(kept.classes[-1])) is not (kind := kind_of(target.categories[0])):
        raise OptionError(f'{options.giver}: those rules give {own} labels, but "{target.name}" holds {kind} ones.')
    for rule in kept.rules if options.keep is not None else ():
        if rule.label not in target.categories:
            raise unknown_class(rule.label, target.categories, f"{options.giver}, rule {rule.id}")
    for used in kept.used_inputs:
        if training.reserved[used.name].kind is not used.kind:
            raise OptionError(
                f'{options.giver}: those rules read "{used.name}" as {used.kind}, and {option.types} says otherwise.'
            )
    for limit, size, unit in (
        ("max_rules", len(kept.rules), "rule"),
        ("max_total_conditions", kept.condition_count, "condition"),
    ):
        if (most := getattr(options, limit)) is not None and size > most:
            raise OptionError(f"{options.giver} has {counted(size, unit)}, which is more than {Mention(limit)(most)}.")
