"""What a user should know about a learning: the columns left out or suspect, and the classes that the list misses."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from rulegen.columns.identifiers import DATES_AS_TEXT, NUMBERS_AS_TEXT, TIMES, UNTESTABLE, is_padded_number
from rulegen.errors import option
from rulegen.learning.pipeline import Learning
from rulegen.learning.training import Training
from rulegen.model import UPPER_LIMITS, DecisionList, Kind, format_value
from rulegen.scoring.metrics import Score
from rulegen.wording import counted, listed, percent, rule_name

_NAMED = 6
_OTHER_WAYS = {
    "empty": "",
    TIMES: " To use {it}, add it to the table as a number, such as the hour.",
    UNTESTABLE: " To use {it}, add it to the table as one of those: a duration as a number of days, say.",
}
_TYPE_FOR = {NUMBERS_AS_TEXT: "number", DATES_AS_TEXT: "date"}
# A class that the list finds less of than this is as good as missed.
_POOR_RECALL = 0.1
_FEWEST_ROWS = 5


def on_omissions(training: Training) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in training.set_aside.items():
        by_reason[reason].append(name)
    notes = [f"Left out {counted(training.unlabelled, 'row')} without a target."] if training.unlabelled else []
    for reason, names in by_reason.items():
        setting = option.types({names[0]: _TYPE_FOR[reason]}) if reason in _TYPE_FOR else option.use(names[0])
        it = "it" if len(names) == 1 else f'"{names[0]}"'
        remedy = _OTHER_WAYS.get(reason, " To use {it}, pass {setting}.").format(it=it, setting=setting)
        subject = f"{'it' if len(names) == 1 else 'each'} {'holds' if reason == TIMES else 'is'}"
        notes.append(f"Set aside {_quoted(names)}: {subject} {reason}.{remedy}")
    for column in training.columns:
        if (
            column.kind is Kind.TEXT
            and len(column.categories) > 2
            and is_padded_number(cast(Sequence[str], column.categories))
        ):
            remedy = option.types({column.name: "number"})
            notes.append(
                f'Took "{column.name}" for codes, as it has leading zeros. If it is a quantity, pass {remedy}.'
            )
    return notes


def on_leaks(names: list[str]) -> list[str]:
    return [
        f'"{name}" alone gives the target away, or nearly. If it is known only afterwards, pass {option.ignore(name)}.'
        for name in names
    ]


def on_past_dates(model: DecisionList) -> list[str]:
    """Name the rules that end at a date. If it is the date of the case itself, they can never fire again."""
    ending = {
        rule.id: condition.column
        for rule in model.rules
        for condition in rule.tests
        if model.kinds[condition.column] is Kind.DATE and condition.operator in UPPER_LIMITS
    }
    if not ending:
        return []
    rules, columns = listed(map(rule_name, ending), most=_NAMED), list(dict.fromkeys(ending.values()))
    return [
        f"{rules} {'holds' if len(ending) == 1 else 'hold'} only up to a fixed date in {_quoted(columns)}. If new "
        f"cases have later dates, {'it' if len(ending) == 1 else 'they'} can never fire again: pass "
        f"{option.ignore(columns[0])}. To see how the list ages, learn on the earlier rows and give the later ones to "
        f"{option.test}."
    ]


def on_missed_classes(learning: Learning, score: Score) -> list[str]:
    """Say why the list never, or hardly ever, answers with some class, and which option would change that."""
    model, problem = learning.model, learning.problem
    answers = {model.default, *(rule.label for rule in model.rules)}
    if model.has_actions:
        return _on_ranking(learning)
    if problem.goal.focus:
        return [] if problem.goal.classes[1] in answers else [_on_missed_focus(learning)]
    sizes = dict(zip(score.classes, score.confusion.sum(axis=1), strict=True))
    missed = [label for label in score.classes if sizes[label] and label not in answers]
    if not missed:
        return _on_poor_recall(learning, score)
    share = percent(sum(sizes[label] for label in missed) / sum(sizes.values()))
    names = listed(map(format_value, missed), "or", _NAMED)
    return [f"No rule gives {names} ({share} of the rows): {_why_missed(learning, score, missed)}"]


def _on_ranking(learning: Learning) -> list[str]:
    model = learning.model
    if not model.rules:
        return [f"No rule ranks the rows: {_obstacle(learning) or _nothing_found(learning)}"]
    empty = [format_value(label) for label in model.outcomes if label not in model.labels]
    return (
        [f"No group of rows is small enough for {listed(empty, 'or')}."]
        if empty and learning.problem.options.bands
        else []
    )


def _why_missed(learning: Learning, score: Score, missed: list) -> str:
    problem, options = learning.problem, learning.problem.options
    if blocked := _obstacle(learning):
        return blocked
    most_rows = max((problem.training.target.values == score.classes.index(label)).sum() for label in missed)
    if most_rows < _FEWEST_ROWS:
        return f"{counted(most_rows, 'row')} of a class {'is' if most_rows == 1 else 'are'} too few to learn from."
    focus = option.focus(missed[0])
    if options.cost:
        remedy = f"Raise the {option.cost} of a miss, or pass {focus}."
        return f"another answer is cheaper in every large group of rows. {remedy}"
    if options.balance:
        return _nothing_found(learning)
    if problem.goal.weights is None and score.confusion.sum(axis=1).min() * len(score.classes) * 1.25 > score.rows:
        return _nothing_found(learning)
    return (
        "another class is likelier in every large group of rows, so no such rule would raise accuracy by much. "
        f"To find rare classes, pass {option.balance(on=True)}, or {focus}."
    )


def _on_missed_focus(learning: Learning) -> str:
    options, name = learning.problem.options, format_value(learning.problem.goal.classes[1])
    if blocked := _obstacle(learning):
        return f"No rule gives {name}: {blocked}"
    limits = [
        flag
        for flag, is_set in (
            (str(option.min_precision), options.min_precision),
            (str(option.min_support), options.min_support),
        )
        if is_set
    ]
    if not (limits or options.cost):
        return f"No rule gives {name}: {_nothing_found(learning)}"
    remedy = f"Lower {listed(limits, 'or')}" if limits else f"Raise the {option.cost} of a miss"
    return f"No rule gives {name}: no group of rows is both large enough and rich enough in it. {remedy}."


def _on_poor_recall(learning: Learning, score: Score) -> list[str]:
    options, sizes = learning.problem.options, score.confusion.sum(axis=1)
    found = {
        label: right / size
        for label, right, size in zip(score.classes, score.confusion.diagonal(), sizes, strict=True)
        if size
    }
    label = min(found, key=found.__getitem__)
    if options.balance or options.cost or found[label] >= _POOR_RECALL:
        return []
    return [
        f"The list finds only {percent(found[label])} of the {format_value(label)} rows, as it aims at accuracy. "
        f"To find more, pass {option.balance(on=True)}, or {option.focus(label)}."
    ]


def _obstacle(learning: Learning) -> str | None:
    """Return what stood in the way whatever the rows show, if anything did."""
    problem, most = learning.problem, learning.problem.options.max_rules
    if not any(
        (column.values[1:] != column.values[:-1]).any() and not column.missing().all()
        for column in problem.training.by_name.values()
    ):
        return "no input column tells one row from another."
    if problem.taken.all():
        return "the kept rules decide every row."
    if most is not None and len(learning.model.rules) >= most:
        return f"{option.max_rules(most)} leaves no room. Raise it."
    if (most := problem.options.max_total_conditions) is not None and learning.model.condition_count + 1 >= most:
        return f"{option.max_total_conditions(most)} leaves no room. Raise it."
    return None


def _nothing_found(learning: Learning) -> str:
    """Only a setting that is stricter than usual is worth loosening: beyond the usual one lies noise."""
    options, found = learning.problem.options, "nothing was found that predicts it better than chance would."
    if options.min_support:
        return f"no pattern has enough rows. Pass a lower {option.min_support}."
    return f"no pattern pays for a rule. Pass {option.simplicity(1)}." if options.simplicity > 1 else found


def _quoted(names: list[str]) -> str:
    return listed((f'"{name}"' for name in names), most=_NAMED)
