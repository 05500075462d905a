"""What makes a rule list valid. Each complaint has a remedy, and the place that the parser points to."""

from itertools import chain
from typing import Any

from rulegen.errors import ModelError, Place, UnknownLabelError, nearest
from rulegen.model.conditions import SEARCHES, Condition
from rulegen.model.formulas import ARITHMETIC, MOST_OPERATIONS, Let, Operation, is_days, parts_of
from rulegen.model.rules import DEFAULT_RULE_ID, NOTATIONS, NOTATIONS_OF, Cleaning, Input, Rule
from rulegen.model.values import Kind, Label, Value, format_name, format_value, is_value, kind_of

_KIND_WORDS = {Kind.TEXT: "text", Kind.NUMBER: "a number", Kind.DATE: "a date", Kind.BOOLEAN: "true or false"}


_VALUE_REMEDIES = {
    Kind.NUMBER: "Write a number without quotes, as in 12.5",
    Kind.DATE: "Write a date without quotes, as in 2024-01-31",
    Kind.BOOLEAN: "Write true or false, without quotes",
}


_RECOUNT = "Delete the brackets and what they hold: rulegen evaluate --update writes them again"


def validate(model: Any) -> None:
    """`model` is a `DecisionList` in the making, which this module cannot import."""
    _check_name(model.target)
    _check_writable(model.default, Place("default"))
    for at, outcome in enumerate(model.outcomes):
        _check_kind_of_label(outcome, model.default, Place("outcome", value=at))
    _check_label(model.default, model, Place("default"))
    _check_cleaning(model.target_cleaning, None, Place("target"))
    for value in (*(value for _, value in model.learned), *([] if model.focus is None else [model.focus])):
        _check_writable(value, Place("target"))
    positions: dict[str, int] = {}
    for position, declared in enumerate(model.inputs):
        _check_input(declared, model, position, positions.setdefault(declared.name, position))
    for position, let in enumerate(model.lets):
        _check_let(let, model, position, is_taken=let.name in positions or let.name == model.target)
        positions[let.name] = position
    positions, checked = {}, set[int]()
    for position, rule in enumerate(model.rules):
        _check_rule(rule, position, positions.setdefault(rule.id, position))
        for index, condition in enumerate(rule.tests):
            if id(condition) not in checked:  # Learned rules share most of their conditions.
                _check_condition(condition, model, position, index)
                checked.add(id(condition))
        _check_label(rule.label, model, Place("label", position))
    for position, rule in enumerate(model.all_rules):
        _check_words(rule.because, "A reason", Place("because", position))
        if own := rule.recorded:
            _check_figures(position, rows=own.rows, correct=own.correct, bound=own.bound)
        if made := rule.recorded_decisions:
            for word, count, name, share in made.parts:
                _check_figures(position, **{"decides": made.decided, word: count, name: share})
    if isinstance(model.smoothing, bool) or kind_of(model.smoothing) is not Kind.NUMBER or model.smoothing < 0:
        raise ModelError("The smoothing must be a number of rows", "Correct or delete it", Place("learned"))


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and is_value(name)):
        raise ModelError(f"{name!r} cannot be a name", "Give it as text")


def _check_words(words: object, what: str, place: Place) -> None:
    if words is not None and not (isinstance(words, str) and is_value(words) and words.strip()):
        raise ModelError(f"{what} is some text", "Write it in double quotes, or remove it", place)


def _check_let(let: Let, model: Any, position: int, *, is_taken: bool) -> None:
    _check_name(let.name)
    name, place, parts = format_name(let.name), Place("let", position), list(parts_of(let.formula))
    if is_taken:
        raise ModelError(f"The name {name} is already in use", "Give the formula another", place)
    if sum(isinstance(part, Operation) for part in parts) > MOST_OPERATIONS:
        raise ModelError(f"{name} has more than {MOST_OPERATIONS} operations", "Shorten it", place)
    if not let.inputs:
        raise ModelError(f"{name} uses no input", "Write its value in the rules instead", place)
    kinds = {declared.name: declared.kind for declared in model.inputs}
    # The two dates of a difference follow it.
    of_days = {at + side for at, part in enumerate(parts) if is_days(part, kinds) for side in (1, 2)}
    for at, part in enumerate(parts):
        if isinstance(part, str):
            _check_operand(part, model, Place("operand", position, value=let.inputs.index(part)), in_days=at in of_days)
        elif not (part.sign in ARITHMETIC if isinstance(part, Operation) else _is_double(part)):
            raise ModelError(f"A formula cannot hold {part!r}", "Use + - * /, inputs and 64-bit floats", place)


def _is_double(value: Any) -> bool:
    return is_value(value) and kind_of(value) is Kind.NUMBER and abs(value) < 1e308 and float(value) == value


def _check_operand(operand: str, model: Any, place: Place, *, in_days: bool) -> None:
    name, kind = format_name(operand), model.kinds.get(operand)
    if any(let.name == operand for let in model.lets):
        raise ModelError(f"{name} is a formula, and a formula uses only inputs", "Write it out, in brackets", place)
    if kind is None:
        raise _undeclared(operand, Kind.NUMBER, model, place)
    if kind is not Kind.NUMBER and not in_days:
        remedy = "Use number inputs, or one date less another, which gives the days between"
        raise ModelError(f"{name} is declared as {kind}, so it cannot be calculated with", remedy, place)


def _undeclared(column: str, likely: Kind, model: Any, place: Place) -> ModelError:
    name = format_name(column)
    if column == model.target:
        return ModelError(f"{name} is the target, which the rules decide, so a rule cannot test it", "Remove it", place)
    match = nearest(column, model.kinds)
    remedy = "Declare" if match is None else f"Did you mean {format_name(match)}? If not, declare"
    return ModelError(f"{name} is not a declared input", f"{remedy} it above the rules: input {name}: {likely}", place)


def _check_input(declared: Input, model: Any, position: int, first: int) -> None:
    _check_name(declared.name)
    name, place = format_name(declared.name), Place("input", position)
    if not isinstance(declared.kind, Kind):
        raise ModelError(f"The input {name} has the type {declared.kind!r}", "Give it a member of rulegen.Kind", place)
    if first != position:
        raise ModelError(f"The input {name} is already declared", "Remove one of the two", place, Place("input", first))
    if declared.name == model.target:
        raise ModelError(f"{name} is the target, so it cannot be an input too", "Remove this line", place)
    _check_cleaning(declared.cleaning, declared.kind, place)
    _check_words(declared.ask, "A question", place)
    if declared.ordered and len(set(map(declared.cleaning.cased, declared.values))) < max(len(declared.values), 2):
        raise ModelError(f"The order of {name} needs two or more different values", "List each once", place)
    for at, value in enumerate(declared.values):
        place = Place("listed value", position, value=at)
        if declared.kind is not Kind.TEXT:
            remedy = f"Remove the list, or change {declared.kind} to text"
            raise ModelError("Only a text input can list its values", remedy, place)
        _check_value(value, declared.name, Kind.TEXT, place)


def _check_rule(rule: Rule, position: int, first: int) -> None:
    _check_name(rule.id)
    name, place, rename = format_name(rule.id), Place("rule", position), "Give this rule another name"
    if first != position:
        raise ModelError(f"There is already a rule {name}", rename, place, Place("rule", first))
    if rule.id.casefold() == DEFAULT_RULE_ID:
        raise ModelError(f"The name {rule.id} is kept for rows that no rule decides", rename, place)
    if not rule.id.strip():
        raise ModelError("A rule needs a name", "Write it as in: rule R1", place)
    if not (rule.conditions and isinstance(rule.conditions, tuple)):
        raise ModelError(f"Rule {name} needs a tuple of conditions", "For all remaining rows, use the default", place)


def _check_condition(condition: Condition, model: Any, position: int, index: int) -> None:
    column, kind = condition.column, model.kinds.get(condition.column)
    if kind is None:
        likely = kind_of(condition.values[0]) if condition.values else Kind.TEXT
        raise _undeclared(str(column), likely, model, Place("column", position, index))
    if condition.order and (condition.value not in condition.order or not condition.admitted):
        limit = f"{condition.operator} {format_value(condition.values[0])}"
        problem = f"No value in the order of {format_name(column)} is {limit}"
        raise ModelError(problem, f"Name another of {format_value(condition.order)}", Place("value", position, index))
    if condition.operator in SEARCHES and (kind is not Kind.TEXT or condition.value == ""):
        if kind is Kind.TEXT:
            raise ModelError("Every text has the empty piece", "Name some text", Place("value", position, index))
        problem = (
            f'{format_name(column)} is declared as {kind}, and only text can be tested with "{condition.operator}"'
        )
        raise ModelError(problem, "Declare it as text, or compare it", Place("operator", position, index))
    if not (condition.order or condition.operator.applies_to(kind)):
        problem = f"{format_name(column)} is declared as {kind}, which cannot be compared with {condition.operator}"
        remedy = "Use =, != or in (...), or declare it as a number, a date, or text ordered (...)"
        raise ModelError(problem, remedy, Place("operator", position, index))
    for raw, meaning in model.cleanings[column].aliases:
        if raw in condition.whole_values:
            problem = f"{format_name(column)} reads {format_value(raw)} as {format_value(meaning)}"
            raise ModelError(
                problem, "Name that value here", Place("value", position, index, condition.values.index(raw))
            )
    for at, value in enumerate(condition.values):
        if not is_value(value) or kind_of(value) is not kind:
            _check_value(value, column, kind, Place("value", position, index, at))


def _check_value(value: Value, column: str, kind: Kind, place: Place) -> None:
    _check_writable(value, place)
    if kind_of(value) is not kind:
        shown = format_value(value)
        problem = f"{format_name(column)} is declared as {kind}, but {shown} is {_KIND_WORDS[kind_of(value)]}"
        remedy = _VALUE_REMEDIES.get(kind, f'Put it in double quotes, as "{shown}"')
        raise ModelError(problem, f"{remedy}, or change the input's type", place)


def _check_cleaning(cleaning: Cleaning, kind: Kind | None, place: Place) -> None:
    """`kind` is None for the target, whose column need not be of the labels' kind."""
    for value in (*cleaning.missing, *chain(*cleaning.aliases)):
        _check_writable(value, place)
    if kind is None:
        if cleaning.any_case:
            raise ModelError('"any case" is for inputs', "Remove it from the target", place)
        return
    for value in cleaning.missing:
        if kind_of(value) not in (kind, Kind.TEXT) or isinstance(value, bool):
            problem = f"The missing value {format_value(value)} does not suit an input of the type {kind}"
            raise ModelError(problem, "Write it as the input's values are written, or in double quotes", place)
    spellings = [raw for raw, _ in cleaning.aliases]
    for _, meaning in cleaning.aliases:
        if cleaning.read(meaning) != cleaning.cased(meaning) or len(set(spellings)) < len(spellings):
            problem = f"Text cannot be read as {format_value(meaning)} here"
            raise ModelError(
                problem, "Give each spelling one meaning, which is itself neither missing nor respelled", place
            )
    notations = NOTATIONS_OF.get(kind, ())
    is_fit = {
        "trimmed": kind is Kind.TEXT or not cleaning.trimmed,
        "any case": kind is Kind.TEXT or not cleaning.any_case,
        "reads": kind is Kind.TEXT or not cleaning.aliases,
        NOTATIONS.get(str(cleaning.notation), cleaning.notation): cleaning.notation in (None, *notations),
        "years from": cleaning.first_year is None or (kind is Kind.DATE and cleaning.first_year in range(1, 9901)),
    }
    for words in (words for words, fits in is_fit.items() if not fits):
        raise ModelError(f'"{words}" does not suit this input, of the type {kind}', "Remove or correct it", place)


def _check_label(label: Value, model: Any, place: Place) -> None:
    _check_kind_of_label(label, model.default, place)
    if model.outcomes and label not in model.outcomes:
        match = nearest(str(label), (outcome for outcome in model.outcomes if isinstance(outcome, str)))
        remedy = "Add" if match is None else f"Did you mean {format_value(match)}? If not, add"
        raise UnknownLabelError(
            f"The label {format_value(label)} is not among the outcomes", f"{remedy} it to them", place
        )


def _check_kind_of_label(label: Value, like: Label, place: Place) -> None:
    _check_writable(label, place)
    if kind_of(label) is Kind.DATE:
        raise ModelError("A label cannot be a date", f'Write it as text: "{label}"', place)
    if kind_of(label) is not kind_of(like):
        problem = (
            f"The label {format_value(label)} is {_KIND_WORDS[kind_of(label)]}, "
            f"but the default, {format_value(like)}, is {_KIND_WORDS[kind_of(like)]}"
        )
        raise ModelError(problem, "Give all labels one type", place)


def _check_writable(value: object, place: Place) -> None:
    if not is_value(value):
        raise ModelError(
            f"A rule file cannot hold {value!r}", "Give a str, a finite int or float, a bool or a date", place
        )


def _check_figures(position: int, **figures: float) -> None:
    """The figures are some rows, those of them that are right, and a share."""
    (_, rows), (right_part, right), (share_part, share) = figures.items()
    for part, count in list(figures.items())[:2]:
        if type(count) is not int or count < 0:
            raise ModelError(f"{count} is not a count of rows", _RECOUNT, Place(part, position))
    if right > rows:
        raise ModelError(
            f"A rule cannot {'have a hit' if right_part == 'hits' else f'be {right_part}'} on {right} of {rows} rows",
            _RECOUNT,
            Place(right_part, position),
        )
    if not 0 <= share <= 1:
        raise ModelError(f"A {share_part} lies between 0% and 100%", _RECOUNT, Place(share_part, position))
