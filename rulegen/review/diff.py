"""What changed between two rule lists: in their rules, in their meaning, and on a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import starmap
from typing import TYPE_CHECKING, Any

from rulegen.language.printer import format_conditions
from rulegen.model import (
    DecisionList,
    Label,
    format_name,
    format_value,
    kind_of,
)
from rulegen.model.formulas import format_formula
from rulegen.review.equivalence import Example, UnsettledError, find_difference, reading_of
from rulegen.review.matching import content, match_rules, moved
from rulegen.wording import NO_FIGURE, counted, fact, percent, rule_name, table

if TYPE_CHECKING:
    from rulegen.review.changed_rows import ChangedRows

ROWS_SHOWN = 10


@dataclass(frozen=True)
class Version:
    """A rule as one of the lists has it. `position` counts from 1."""

    id: str
    position: int
    text: str


@dataclass(frozen=True)
class Change:
    """One rule, as each list has it."""

    old: Version
    new: Version


@dataclass(frozen=True)
class Setting:
    """A change outside the rules: of the target, the default, an input's type or a formula."""

    name: str
    old: str
    new: str


@dataclass(frozen=True)
class Difference:
    """A rule may be both changed and moved. `renamed` holds rules that differ in nothing but their id.

    `equivalent` says whether the lists give every possible row the same label. It is None if that is not known,
    and `unsettled` then says why.
    """

    added: tuple[Version, ...]
    removed: tuple[Version, ...]
    changed: tuple[Change, ...]
    moved: tuple[Change, ...]
    renamed: tuple[Change, ...]
    settings: tuple[Setting, ...]
    equivalent: bool | None
    unsettled: str | None
    example: Example | None
    on_data: ChangedRows | None = None

    @property
    def changed_rows(self) -> int | None:
        """The number of rows whose label changes, if a table was given."""
        return None if self.on_data is None else len(self.on_data)

    @property
    def edits(self) -> list[str]:
        """Each change to the rules and the settings, in words."""
        return list(_edits(self))

    def as_dict(self) -> dict[str, Any]:
        """Return the comparison as `rulegen diff --json` prints it."""
        result = asdict(replace(self, on_data=None))
        del result["on_data"]
        if self.on_data is not None:
            result["rows"], result["changed_rows"] = self.on_data.table_rows, len(self.on_data)
            result["better"], result["worse"] = self.on_data.verdict()
            result["shifts"] = [asdict(shift) for shift in self.on_data.shifts]
            result["changed_row_numbers"] = (self.on_data.positions + 1).tolist()
        return result

    def describe(self, rows_shown: int = ROWS_SHOWN) -> str:
        """Return the comparison as text, with this many of the changed rows."""
        parts = ["\n".join(_edits(self)) or "The rules are the same.", "\n".join(_meaning(self))]
        if self.on_data is not None:
            parts += _on_data(self.on_data, rows_shown)
        return "\n\n".join(parts) + "\n"

    def __str__(self) -> str:
        return self.describe()


def difference_between(before: DecisionList, after: DecisionList, on_data: ChangedRows | None) -> Difference:
    try:
        example, unsettled = find_difference(before, after), None
    except UnsettledError as reason:
        example, unsettled = None, str(reason)
    pairs = match_rules(before.rules, after.rules)
    changes = {p: Change(_version(before, pairs[p]), _version(after, p)) for p in pairs}
    edited = {p for p in pairs if content(before.rules[pairs[p]]) != content(after.rules[p])}
    return Difference(
        added=tuple(_version(after, p) for p in range(len(after.rules)) if p not in pairs),
        removed=tuple(_version(before, p) for p in sorted(set(range(len(before.rules))) - set(pairs.values()))),
        changed=tuple(changes[p] for p in sorted(edited)),
        moved=tuple(changes[p] for p in sorted(moved(pairs))),
        renamed=tuple(change for p, change in changes.items() if p not in edited and change.old.id != change.new.id),
        settings=tuple(_settings(before, after)),
        equivalent=False if on_data or example else None if unsettled else True,
        unsettled=None if on_data else unsettled,
        example=example,
        on_data=on_data,
    )


def _version(model: DecisionList, position: int) -> Version:
    rule = model.rules[position]
    return Version(rule.id, position + 1, f"if {format_conditions(rule.conditions)} then {format_value(rule.label)}")


def _settings(old: DecisionList, new: DecisionList) -> Iterator[Setting]:
    if old.target != new.target:
        yield Setting("target", format_name(old.target), format_name(new.target))
    readings = {declared.name: reading_of(declared) for declared in new.inputs}
    for declared in old.inputs:
        if readings.get(declared.name, was := reading_of(declared)) != was:
            yield Setting(f"input {format_name(declared.name)}", was, readings[declared.name])
    formulas = {let.name: let.formula for let in new.lets}
    for let in (let for let in old.lets if formulas.get(let.name, let.formula) != let.formula):
        yield Setting(f"let {format_name(let.name)}", format_formula(let.formula), format_formula(formulas[let.name]))
    if (kind_of(old.default), old.default) != (kind_of(new.default), new.default):
        yield Setting("default", format_value(old.default), format_value(new.default))


def _edits(difference: Difference) -> Iterator[str]:
    for setting in difference.settings:
        yield f"Changed {setting.name}: {setting.old} -> {setting.new}"
    for rule in difference.removed:
        yield f"Removed {format_name(rule.id)} from place {rule.position}\n  - {rule.text}"
    for rule in difference.added:
        yield f"Added {format_name(rule.id)} in place {rule.position}\n  + {rule.text}"
    for change in difference.changed:
        yield f"Changed {_named(change)}\n  - {change.old.text}\n  + {change.new.text}"
    for change in difference.moved:
        yield f"Moved {_named(change)} from place {change.old.position} to {change.new.position}"
    for change in difference.renamed:
        yield f"Renamed {format_name(change.old.id)} to {format_name(change.new.id)}"


def _named(change: Change) -> str:
    return format_name(change.old.id) + f" (now {format_name(change.new.id)})" * (change.old.id != change.new.id)


def _meaning(difference: Difference) -> Iterator[str]:
    if (example := difference.example) is not None:
        old, new = _outcome(example.old, example.old_rule), _outcome(example.new, example.new_rule)
        which = "This" if example.row else "Every"
        yield f"The lists do not always decide alike. {which} row goes from {old} to {new}."
        yield from (f"  {fact(column, value)}" for column, value in example.row.items())
    elif difference.equivalent is None:
        yield f"It is not known whether the lists always decide alike: {difference.unsettled}."
    else:
        yield f"The lists {'always' if difference.equivalent else 'do not always'} decide alike."


def _on_data(changed: ChangedRows, rows_shown: int) -> Iterator[str]:
    share = percent(len(changed) / changed.table_rows)
    summary = f"The decision changes for {len(changed):,} of {counted(changed.table_rows, 'row')} ({share})"
    better, worse = changed.verdict()
    yield summary + (
        f": {better:,} for the better, {worse:,} for the worse." if changed and changed.has_target else "."
    )
    if not changed:
        return
    shifts = [
        [format_value(shift.old), format_value(shift.new), *map(_figure, (shift.rows, shift.better, shift.worse))]
        for shift in changed.shifts
    ]
    yield table([["from", "to", "rows", "better", "worse"], *shifts], left=2)
    if rows_shown:
        yield _rows(changed, rows_shown)


def _rows(changed: ChangedRows, rows_shown: int) -> str:
    lines = [
        [
            str(row.row),
            _outcome(row.old, row.old_rule),
            _outcome(row.new, row.new_rule),
            NO_FIGURE if row.actual is None else format_value(row.actual),
            ", ".join(starmap(fact, row.values.items())),
        ]
        for row in changed.first(rows_shown)
    ]
    more = f"\nand {len(changed) - rows_shown:,} more" * (len(changed) > rows_shown)
    return table([["row", "from", "to", "actual", "values"], *lines], left=5) + more


def _outcome(label: Label, rule: str) -> str:
    return f"{format_value(label)} ({rule_name(rule)})"


def _figure(rows: int | None) -> str:
    return NO_FIGURE if rows is None else f"{rows:,}"
