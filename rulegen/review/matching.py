"""Which rule of a new list is which rule of an old one. Ids only break ties, since learning again renumbers them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from rulegen.model import LIMITS, LOWER_LIMITS, UPPER_LIMITS, Condition, Operator, Rule, kind_of
from rulegen.model.conditions import AS_SET, combined

Pairs = dict[int, int]  # From a position in the new list to one in the old.

_LEAST_LIKENESS = 0.5
_SENSES = {
    **dict.fromkeys(LOWER_LIMITS, Operator.GREATER),
    **dict.fromkeys(UPPER_LIMITS, Operator.LESS),
    **AS_SET,
}


def match_rules(old: Sequence[Rule], new: Sequence[Rule]) -> Pairs:
    """Pair equal rules, then rules that differ only in their label, then the most alike of the rest."""
    pairs: Pairs = {}
    for key in (lambda rule: (content(rule), rule.id), content, _tests):
        _pair_equal([*map(key, old)], [*map(key, new)], pairs)
    _pair_alike(old, new, pairs)
    return dict(sorted(pairs.items()))


def content(rule: Rule) -> Hashable:
    return _tests(rule), kind_of(rule.label), rule.label


def moved(pairs: Pairs) -> set[int]:
    """Return the fewest rules whose moving explains the new order: all but a longest run that kept its order."""
    ends: list[int] = []  # For each length, the new position that ends the best run of that length.
    previous: dict[int, int | None] = {}
    for position, old in pairs.items():
        length = bisect_left(ends, old, key=pairs.__getitem__)
        previous[position] = ends[length - 1] if length else None
        ends[length : length + 1] = [position]
    others, kept = set(pairs), ends[-1] if ends else None
    while kept is not None:
        others.remove(kept)
        kept = previous[kept]
    return others


def _tests(rule: Rule) -> frozenset[Hashable]:
    """Spell the conditions so that their order, a set's order, and `=` for a set of one do not count."""

    def key(test: Condition) -> Any:
        return test.column, test.operator if test.operator in LIMITS else _sense(test.operator), frozenset(test.values)

    return combined(rule.conditions, key, frozenset, frozenset)


def _sense(operator: Operator) -> Operator:
    return _SENSES.get(operator, operator)


def _pair_equal(old: Sequence[Hashable], new: Sequence[Hashable], pairs: Pairs) -> None:
    free, taken = defaultdict(list), set(pairs.values())
    for position in reversed(range(len(old))):
        if position not in taken:
            free[old[position]].append(position)
    for position, key in enumerate(new):
        if position not in pairs and free[key]:
            pairs[position] = free[key].pop()


def _pair_alike(old: Sequence[Rule], new: Sequence[Rule], pairs: Pairs) -> None:
    taken = set(pairs.values())
    old_traits = {position: _traits(rule) for position, rule in enumerate(old) if position not in taken}
    having = defaultdict(list)
    for position, traits in old_traits.items():
        for trait in traits:
            having[trait].append(position)
    candidates = []
    for position in set(range(len(new))) - set(pairs):
        rule, traits = new[position], _traits(new[position])
        for other, shared in Counter(other for trait in traits for other in having[trait]).items():
            likeness = 2 * shared / (len(traits) + len(old_traits[other]))
            if likeness >= _LEAST_LIKENESS and (rule.label == old[other].label or rule.id == old[other].id):
                candidates.append((-likeness, rule.id != old[other].id, abs(position - other), position, other))
    for *_, position, other in sorted(candidates):
        if position not in pairs and other not in taken:
            pairs[position] = other
            taken.add(other)


def _traits(rule: Rule) -> frozenset[Hashable]:
    """A condition counts twice: as itself, and as a test of its column in its sense, which a moved threshold keeps."""
    return _tests(rule) | {(c.column, _sense(c.operator)) for c in rule.tests}
