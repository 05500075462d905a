"""Whether two rule lists give every possible row the same label, and if not, a row that shows it."""

from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rulegen.export.context import with_aliases
from rulegen.language.printer import format_cleaning
from rulegen.logic.search import OutOfEffortError, RuleSearch
from rulegen.logic.space import Box
from rulegen.model import Clause, Condition, DecisionList, Input, Kind, Label, Operator, Row, format_name
from rulegen.model.conditions import any_of, rewritten_tests
from rulegen.wording import free_name


@dataclass(frozen=True)
class Example:
    """A row that the two lists decide differently, with a value or None for every input that either uses."""

    row: Row
    old: Label
    old_rule: str
    new: Label
    new_rule: str


class UnsettledError(Exception):
    """Says why it is not known whether two lists decide alike."""


def find_difference(old: DecisionList, new: DecisionList) -> Example | None:
    """Return a row that gets two labels, or None if there is none."""
    readings = {declared.name: declared for declared in new.used_inputs}
    unlike = [each for each in old.used_inputs if reading_of(readings.get(each.name, each)) != reading_of(each)]
    for declared, other in ((each, readings[each.name]) for each in unlike):
        ways = [
            (each.kind, *_beyond_conditions(each, other if each is declared else declared))
            for each in (declared, other)
        ]
        if ways[0] != ways[1]:
            how = "as different types" if other.kind != declared.kind else "in different ways"
            raise UnsettledError(f"they read {format_name(declared.name)} {how}")
    if unlike:
        old, new = (_reading_plainly(model, {each.name for each in unlike}) for model in (old, new))
    for name in sorted({let.name for let in old.used_lets} ^ {let.name for let in new.used_lets}):
        if (
            name in old.kinds
            and name in new.kinds
            and (name in old.inputs_of(old.conditions) | new.inputs_of(new.conditions))
        ):
            raise UnsettledError(f"{format_name(name)} is a formula in one and an input in the other")
    search = RuleSearch(old, _named_by_formula(new, old))
    box = _differing_rows(search, len(old.all_rules), {})
    if box is None:
        return None
    with suppress(UnsettledError):  # A row without gaps is a more telling example.
        box = _differing_rows(search, len(old.all_rules), search.space.complete_rows()) or box
    row = search.space.sample(box) or {}
    before, after = old.decide(row), new.decide(row)
    return Example(row, before.label, before.id, after.label, after.id)


def _beyond_conditions(own: Input, other: Input) -> tuple[object, ...]:
    """Return the ways of reading that no condition can stand for. A notation that one list lacks is the file's."""
    cleaning, words = own.cleaning, () if own.kind is Kind.TEXT else own.cleaning.codes(Kind.TEXT)
    notation = (getattr(cleaning, name) or getattr(other.cleaning, name) for name in ("notation", "first_year"))
    return cleaning.trimmed, cleaning.any_case, set(words), *notation


def _reading_plainly(model: DecisionList, names: Container[str]) -> DecisionList:
    """Return a list whose conditions say what these inputs' missing values and other spellings did."""
    inputs = {each.name: each for each in model.inputs if each.name in names}

    def rewritten(test: Condition) -> Sequence[Clause]:
        operands = (inputs[name] for name in model.inputs_of([test]) if name in inputs)
        codes = [Condition(each.name, Operator.IN, own) for each in operands if (own := each.cleaning.codes(each.kind))]
        if test.operator is Operator.MISSING:
            return any_of([[each] for each in (test, *codes)])
        spelled = with_aliases([test], model) if test.column in names else [test]
        return [*spelled, *(replace(each, operator=Operator.NOT_IN) for each in codes)]

    bare = (replace(each, cleaning=replace(each.cleaning, missing=(), aliases=())) for each in inputs.values())
    return replace(
        model,
        inputs=(*bare, *(each for each in model.inputs if each.name not in names)),
        rules=tuple(replace(rule, conditions=rewritten_tests(rule.conditions, rewritten)) for rule in model.rules),
    )


def _named_by_formula(new: DecisionList, old: DecisionList) -> DecisionList:
    """Return the new list with each formula under the name that the old one has for it, or else under a free one."""
    taken, old_names = {*old.kinds, *new.kinds}, {let.formula: let.name for let in old.used_lets}
    names = {let.name: old_names.get(let.formula) or free_name(let.name, taken, "new ") for let in new.used_lets}
    if all(name == other for name, other in names.items()):
        return new

    def renamed(test: Condition) -> list[Condition]:
        return [replace(test, column=names.get(test.column, test.column))]

    rules = tuple(replace(rule, conditions=rewritten_tests(rule.conditions, renamed)) for rule in new.rules)
    lets = {names[let.name]: replace(let, name=names[let.name]) for let in new.used_lets}
    return replace(new, inputs=new.used_inputs, lets=tuple(lets.values()), rules=rules)


def _differing_rows(search: RuleSearch, old_count: int, within: Box) -> Box | None:
    new_rules = search.span(old_count, len(search.starts) - 1)
    keys = [frozenset(box.items()) for box in search.boxes[: len(search.owners)]]
    twins: dict[object, int] = defaultdict(int)
    for rule, key in enumerate(keys):
        twins[key] |= 1 << rule
    earlier, settled = 0, True
    for rule in range(search.starts[old_count]):
        try:
            if (box := search.decided_otherwise(rule, earlier, new_rules, within)) is not None:
                return box
        except OutOfEffortError:
            settled = False
        # Rows that pass this rule pass its copy in the new list too. Saying so spares a search for each shared rule.
        earlier |= twins[keys[rule]]
    if not settled:
        raise UnsettledError("the search found no row that shows a difference, and no proof that there is none")
    return None


def reading_of(declared: Input) -> str:
    return f"{declared.kind}{format_cleaning(declared.cleaning)}"
