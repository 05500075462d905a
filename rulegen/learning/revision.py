"""Revising a list: the edits that clearly pay are made, best first, and all else stays as it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rulegen.learning.declaring import declarations_for
from rulegen.learning.edits import Change, Edit, Editor
from rulegen.learning.problem import Problem
from rulegen.logic.directions import breaches
from rulegen.logic.search import OutOfEffortError
from rulegen.model import Rule
from rulegen.model.decision_list import LAST_ID, remembering_ids
from rulegen.parallel import report
from rulegen.rule_list import RuleList
from rulegen.settings import bands_in

# An edit must gain this many standard errors: the more of its kind there were to choose from, the more.
_CLEARLY = dict.fromkeys(Change, 3.0) | {Change.THRESHOLD: 2.5, Change.ADD_CONDITION: 4.0, Change.ADD_RULE: 4.0}
# In prices of a condition: what touching a rule costs its reviewers, and what each new condition does.
_AN_EDIT, _A_CONDITION = 2.0, 2.0
_MOST_ROUNDS = 30


def revised(problem: Problem) -> tuple[RuleList, tuple[Edit, ...]]:
    """Return the kept list after its edits, as yet uncounted."""
    start = cast(RuleList, problem.kept)
    model, editor, edits = start, Editor(problem), list[Edit]()
    editor.look_at(model)
    for number in range(_MOST_ROUNDS):
        report("Revising rules", number / _MOST_ROUNDS)
        made, hopeful = len(edits), [edit for edit in _proposals(editor) if _profit(edit, editor.price) > 0]
        # An edit may do the work of the next, so each is counted again when its turn comes.
        for edit in sorted(hopeful, key=lambda edit: -_profit(edit, editor.price)):
            if not any(
                (rule.id, rule.conditions, rule.label) == (edit.old.id, edit.old.conditions, edit.old.label)
                for rule in model.all_rules
            ):
                continue
            edit = edit.named_for(model)
            after = with_rules(problem, model, edit.applied(model.all_rules))
            measured = editor.measured(edit, after)
            if _profit(measured, editor.price) > 0 and np.all(_excess(problem, after) <= _excess(problem, model)):
                editor.look_at(model := after)
                edits.append(measured)
                if measured.gain < edit.gain / 2:
                    break
        if len(edits) == made:
            break
    further = (each for each in model.learned if each[0] in ("smoothing", LAST_ID))
    focus = problem.goal.classes[1] if problem.goal.focus else None
    return replace(model, learned=(*problem.record(), *further), focus=focus), tuple(edits)


def _proposals(editor: Editor) -> Iterator[Edit]:
    for position in range(len(editor.model.rules)):
        yield from editor.of_conditions(position)
        yield from editor.further_conditions(position)
    for position in range(len(editor.model.all_rules)):
        yield from editor.of_whole_rule(position)
    yield from editor.new_rules()


def _profit(edit: Edit, price: float) -> float:
    is_clear = edit.gain >= _CLEARLY[edit.change] * edit.noise
    return edit.gain - price * (_AN_EDIT + _A_CONDITION * max(edit.growth, 0)) if is_clear else 0.0


def with_rules(problem: Problem, model: RuleList, all_rules: Sequence[Rule]) -> RuleList:
    """Return the list with other rules and another default, and with whatever declarations they call for."""
    *rules, default = all_rules
    after = replace(
        model,
        **declarations_for(problem, model, rules, only_new=True),
        default=default.label,
        default_because=default.because,
        default_comments=default.comments,
        outcomes=model.outcomes and tuple(dict.fromkeys((*model.outcomes, *(rule.label for rule in all_rules)))),
    )
    return remembering_ids(after, model)


def _excess(problem: Problem, model: RuleList) -> np.ndarray:
    """Return by how much a list goes beyond each limit. An edit may not make any of that worse."""
    options, goal, cases = problem.options, problem.goal, problem.cases
    deciders = cases.deciders(model)
    rows = np.bincount(deciders, minlength=len(model.labels))
    weights = np.bincount(deciders, goal.row_weights, len(rows))
    hits = np.bincount(deciders, (goal.labels == 1) * (1 if goal.row_weights is None else goal.row_weights), len(rows))
    flags = np.array([label == goal.classes[-1] for label in model.labels])
    bands = bands_in(options.bands)
    try:
        breached: float = len(list(breaches(replace(model, learned=problem.record()))))
    except OutOfEffortError:
        breached = math.inf
    excess: list[Any] = [
        len(model.rules) - (math.inf if options.max_rules is None else options.max_rules),
        model.condition_count - (math.inf if options.max_total_conditions is None else options.max_total_conditions),
        sum(max(len(rule.tests) - (options.max_conditions or math.inf), 0) for rule in model.rules),
        np.sum(rows[:-1] < (options.min_support or 0)),
        np.sum(flags & (hits < goal.min_precision * weights)),
        rows[flags].sum() - (options.max_hit_rate or 1) * len(cases),
        *(rows[[each == label for each in model.labels]].sum() - share * len(cases) for label, share in bands),
        breached,
    ]
    return np.maximum(excess, 0)


def counted_afresh(problem: Problem, model: RuleList) -> RuleList:
    cases = problem.cases
    statistics = [
        problem.statistics(problem.count(cover, rule.label))
        for rule, cover in zip(model.rules, cases.covers(model.rules), strict=True)
    ]
    decided = cases.decided(model, cases.repeats)
    return model.counted(statistics, cases.decisions(model, decided, model.smoothing))
