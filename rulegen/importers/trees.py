"""A fitted scikit-learn tree as a list that gives exactly its answers."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rulegen.errors import OptionError, option
from rulegen.importers.assembly import Branch, assembled
from rulegen.model import Condition, Input, Kind, Operator, whole_as_int
from rulegen.model.algebra import ALWAYS, both
from rulegen.model.conditions import tests_in
from rulegen.rule_list import RuleList
from rulegen.wording import free_name

_LEAF = -1


def tree_as_list(estimator: Any, feature_names: Iterable[str] | None, target: str) -> RuleList:
    """Of two branches, the one that takes no missing values comes first. The other then needs no condition."""
    if not (hasattr(estimator, "tree_") and hasattr(estimator, "classes_") and estimator.n_outputs_ == 1):
        raise OptionError(
            f"from_sklearn takes one fitted decision tree that predicts one class, and this is a "
            f"{type(estimator).__name__} that is not. For any other model, use distill."
        )
    tree, count = estimator.tree_, estimator.n_features_in_
    own = getattr(estimator, "feature_names_in_", [f"x{at}" for at in range(count)])
    names = list(map(str, own if feature_names is None else feature_names))
    if len(names) != count:
        raise OptionError(f"the tree has {count} features, and {option.feature_names} names {len(names)}.")
    labels = estimator.classes_[tree.value[:, 0].argmax(axis=1)].tolist()
    sides, is_plain = (tree.children_left, tree.children_right), (tree.children_left == _LEAF).tolist()
    for node in reversed(range(tree.node_count)):  # A child comes after its parent.
        left, right = (side[node] for side in sides)
        if left != _LEAF and is_plain[left] and is_plain[right] and labels[left] == labels[right]:
            is_plain[node], labels[node] = True, labels[left]

    branches, waiting = [], [(0, ALWAYS)]
    while waiting:
        node, test = waiting.pop()
        if is_plain[node]:
            branches.append(Branch(test, labels[node], node))
            continue
        condition, takes_gaps = (
            _goes_left(names[tree.feature[node]], tree.threshold[node]),
            int(not tree.missing_go_to_left[node]),
        )
        condition = condition if takes_gaps else replace(condition, operator=condition.operator.opposite)
        waiting += [(sides[takes_gaps][node], test), (sides[1 - takes_gaps][node], both(test, (condition,)))]
    used = {test.column for branch in branches for test in tests_in(branch.test or ())}
    shell = {
        "target": free_name(target, names, "new_"),
        "inputs": tuple(Input(name, Kind.NUMBER) for name in names if name in used),
    }
    return assembled(shell, branches, lambda _, problem: OptionError(problem), None)


def _goes_left(name: str, threshold: float) -> Condition:
    """The tree rounds a value to 32 bits before it compares, so the true limit lies midway between two such floats."""
    if math.isinf(threshold):
        return Condition(name, Operator.NOT_MISSING)
    below = np.float32(threshold)
    below = np.nextafter(below, np.float32(-np.inf)) if float(below) > threshold else below
    middle = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return Condition(name, Operator.AT_MOST if np.float32(middle) == below else Operator.LESS, whole_as_int(middle))
