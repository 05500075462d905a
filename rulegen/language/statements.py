"""A syntax tree to a rule list. The model checks itself, and its complaint is then placed in the text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from lark import Token

from rulegen.errors import ModelError, Place
from rulegen.language.comments import CommentQueue
from rulegen.language.printer import MIRRORED
from rulegen.language.source import Document, RulePlaces, Source, Span
from rulegen.language.syntax import Node, check_outline, end_of, parse, read_name, read_value, start_of
from rulegen.model import (
    LOWER_LIMITS,
    NOTATIONS,
    UPPER_LIMITS,
    AnyOf,
    Clause,
    Cleaning,
    Comments,
    Condition,
    DecisionList,
    Decisions,
    Input,
    Kind,
    Let,
    Operand,
    Operator,
    Rule,
    Statistics,
    Value,
)
from rulegen.model.formulas import Formula, Operation

_OWNERS = dict.fromkeys(("focus", "outcomes", "learned"), "target")
_SHARES = ("bound", "probability", "score")
_NOTATIONS = {words: name for name, words in NOTATIONS.items()}


class _Written(NamedTuple):
    """A condition, with its extent and its tokens."""

    condition: Condition
    span: Span
    column: Token
    operator: Token
    values: Sequence[Token]


def read_statements(source: Source) -> Document:
    trees, comments = parse(source)
    check_outline(source, trees)
    return _Builder(source, CommentQueue(comments, source)).document(trees)


def read_formula(source: Source) -> Formula:
    """Read what follows the equals sign of a `let`."""
    (formula,), _ = parse(source, "formula")
    return _Builder(source, CommentQueue((), source)).formula(formula, {})


def read_conditions(source: Source) -> tuple[Clause, ...]:
    """Read what stands between a rule's `if` and `then`."""
    (tests,), _ = parse(source, "tests")
    return tuple(clause for clause, _ in _Builder(source, CommentQueue((), source)).clauses(tests, []))


class _Builder:
    def __init__(self, source: Source, comments: CommentQueue) -> None:
        self._source, self._comments = source, comments
        self._tokens: dict[Place, Token] = {}
        self._inputs: dict[Span, Input] = {}
        self._rules: dict[RulePlaces, Rule] = {}
        self._lets: dict[Span, Let] = {}
        self._written: list[list[_Written]] = []

    def document(self, trees: Sequence[Node]) -> Document:
        single: dict[str, list[Any]] = {}
        spans: dict[str, Span] = {}
        comments: dict[str, Comments] = defaultdict(Comments)
        for tree in trees:
            if tree.data == "rule":
                self._add_rule(*tree.children)
            elif tree.data == "input":
                self._add_input(*tree.children)
            elif tree.data == "let":
                self._add_let(*tree.children)
            else:
                if tree.data == "default" and (counts := tree.children[-1]):
                    spans["default figures"] = _span(counts.children[0], counts.children[-1])
                single[tree.data], spans[tree.data] = tree.children, _span(tree.children[0], _last_token(tree))
                # What is said of the whole list shares the target's comments.
                kept, new = (
                    comments[owner := _OWNERS.get(tree.data, tree.data)],
                    self._comments.take([spans[tree.data]])[0],
                )
                comments[owner] = Comments(kept.above + new.above, kept.beside + new.beside)
        _, target, *cleaning = single["target"]
        outcomes = single["outcomes"][1].children[1:-1] if "outcomes" in single else []
        self._tokens |= {Place("outcome", value=at): outcome for at, outcome in enumerate(outcomes)}
        self._tokens |= {Place("target"): target, Place("learned"): single.get("learned", [target])[0]}
        _, default, because, counts = single["default"]
        self._tokens[Place("default")] = default
        default_figures = self._figures(len(self._rules), counts)
        try:
            model = DecisionList(
                read_name(target, self._source),
                tuple(self._inputs.values()),
                tuple(self._rules.values()),
                self._value(default),
                comments["format"],
                comments["target"],
                comments["default"],
                self._comments.rest(),
                target_cleaning=self._cleaning(cleaning),
                outcomes=tuple(map(self._value, outcomes)),
                focus=self._value(single["focus"][1]) if "focus" in single else None,
                learned=tuple(self._setting(*setting.children) for setting in single.get("learned", ())[2:-1]),
                default_decisions=default_figures.get("recorded_decisions"),
                lets=tuple(self._lets.values()),
                default_because=self._because(len(self._rules), because),
            )
        except ModelError as error:
            twin = "" if error.twin is None else f" on line {self._source.locate(self._offset(error.twin))[0]}"
            raise self._source.error(self._offset(error.place), f"{error.problem}{twin}. {error.remedy}.") from error
        return Document(model, self._source, tuple(self._inputs), tuple(self._rules), spans, tuple(self._lets))

    def _offset(self, place: Place | None) -> int:
        if place is None or place in self._tokens:
            return 0 if place is None else start_of(self._tokens[place])
        written = self._written[place.position][place.condition]
        return start_of(written.values[place.value] if place.part == "value" else getattr(written, place.part))

    def _add_input(
        self, keyword: Token, name: Token, kind: Token, ordered: Token | None, listed: Node | None, *cleaning: Node
    ) -> None:
        *members, last = [kind] if listed is None else listed.children[1:]
        position, span = len(self._inputs), _span(keyword, _last_token(cleaning[-1]) if cleaning else last)
        self._tokens[Place("input", position)] = name
        self._tokens |= {Place("listed value", position, value=at): member for at, member in enumerate(members)}
        self._inputs[span] = Input(
            read_name(name, self._source),
            Kind[kind.type.removesuffix("_KIND")],
            tuple(map(self._value, members)),
            self._comments.take([span])[0],
            self._cleaning(cleaning),
            ordered is not None,
            next((self._value(part.children[1]) for part in cleaning if part.data == "ask"), None),
        )

    def _add_let(self, keyword: Token, name: Token, sign: Token, formula: Node) -> None:
        if sign != "=":
            raise self._source.error(start_of(sign), f"Write a formula as in: let {name} = debt / income")
        position, span, operands = len(self._lets), _span(keyword, _last_token(formula)), dict[str, Token]()
        calculation = self.formula(formula, operands)
        self._lets[span] = Let(read_name(name, self._source), calculation, self._comments.take([span])[0])
        self._tokens[Place("let", position)] = name
        self._tokens |= {Place("operand", position, value=at): token for at, token in enumerate(operands.values())}

    def formula(self, part: Node | Token, operands: dict[str, Token]) -> Formula:
        """Read a formula, and note where each name first stands."""
        if isinstance(part, Token):
            if part.type == "NUMBER":
                return self._value(part)
            operands.setdefault(name := read_name(part, self._source), part)
            return name
        if part.data == "group":
            return self.formula(part.children[1], operands)
        if part.data == "signed":
            sign, inner = part.children
            if getattr(inner, "data", None) == "signed":
                raise self._source.error(start_of(sign), "Write one sign, not several.")
            return Operation(str(sign), 0, self.formula(inner, operands))
        result = self.formula(part.children[0], operands)
        for sign, right in zip(part.children[1::2], part.children[2::2], strict=True):
            result = Operation(str(sign), result, self.formula(right, operands))
        return result

    def _cleaning(self, parts: Sequence[Node]) -> Cleaning:
        given: dict[str, Any] = {}
        for part in parts:
            keyword, *rest = part.children
            if part.data in given:
                raise self._source.error(start_of(keyword), f'"{keyword}" is already given. Make one of the two.')
            match part.data:
                case "ask":
                    given[part.data] = None
                case "trimmed" | "any_case":
                    given[part.data] = True
                case "missing":
                    given[part.data] = tuple(map(self._value, rest[0].children[1:-1]))
                case "aliases":
                    texts = [self._value(token) for token in rest if token.type == "STRING"]
                    given[part.data] = tuple(zip(texts[::2], texts[1::2], strict=True))
                case "notation":
                    given[part.data] = _NOTATIONS[" ".join(keyword.lower().split())]
                case "first_year":
                    given[part.data] = self._value(rest[0])
        given.pop("ask", None)
        return Cleaning(**given)

    def _setting(self, name: Token, sign: Token, value: Token) -> tuple[str, Value]:
        if sign != "=":
            raise self._source.error(start_of(sign), f"Write an option as {name} = {value}.")
        return read_name(name, self._source), self._value(value)

    def _add_rule(
        self,
        keyword: Token,
        name: Token,
        colon: Token,
        tests: Node,
        label: Token,
        because: Node | None,
        counts: Node | None,
    ) -> None:
        position, written = len(self._rules), list[_Written]()
        clauses = self.clauses(tests, written)
        self._written.append(written)
        self._tokens |= {Place("rule", position): name, Place("label", position): label}
        heading, spans, outcome = (
            _span(keyword, colon),
            tuple(span for _, span in clauses),
            _span(label, _last_token(because or label)),
        )
        counted = _span(counts.children[0], counts.children[-1]) if counts else None
        comments, extent = self._comments.take([heading, *spans, outcome, *([counted] if counted else [])])
        self._rules[RulePlaces(extent, heading, spans, tuple(each.span for each in written), outcome, counted)] = Rule(
            read_name(name, self._source),
            tuple(clause for clause, _ in clauses),
            self._value(label),
            comments=comments,
            because=self._because(position, because),
            **self._figures(position, counts),
        )

    def _because(self, position: int, because: Node | None) -> str | None:
        if because is None:
            return None
        self._tokens[Place("because", position)] = because.children[1]
        return self._value(because.children[1])

    def clauses(self, alternatives: Node, written: list[_Written]) -> list[tuple[Clause, Span]]:
        """Return what is joined by `and` at the top, with its extent. Every condition is added to `written`."""
        options: list[list[tuple[Clause, Span]]] = []
        for conditions in alternatives.children[::2]:
            options.append(parts := list[tuple[Clause, Span]]())
            for test in conditions.children:
                if test.data == "bracket":
                    parts += self.clauses(test.children[1], written)
                else:
                    written += (found := list(self._conditions(test)))
                    parts += ((each.condition, each.span) for each in found)
        if len(options) == 1:
            return options[0]
        choice = AnyOf(tuple(tuple(clause for clause, _ in parts) for parts in options))
        return [(choice, Span(options[0][0][1].start, options[-1][-1][1].end))]

    def _conditions(self, test: Node) -> Iterator[_Written]:
        """Yield the condition that a test states, or the two of a range."""
        match test.data, test.children:
            case "comparison", [name, sign, value]:
                yield self._condition(name, sign, Operator(sign), [value], _span(name, value))
            case "membership", [name, negated, word, listed]:
                _, *members, closing = listed.children
                operator = Operator.NOT_IN if negated else Operator.IN
                yield self._condition(name, word, operator, members, _span(name, closing))
            case "search", [name, negated, words, value]:
                operator = Operator(" ".join(words.lower().split()))
                yield self._condition(
                    name, words, operator.opposite if negated else operator, [value], _span(name, value)
                )
            case "absence", [name, word, negated, last]:
                operator = Operator.NOT_MISSING if negated else Operator.MISSING
                yield self._condition(name, word, operator, [], _span(name, last))
            case "range", [left, sign, name]:
                turned = MIRRORED.get(Operator(sign), sign)
                raise self._source.error(start_of(left), f"The column comes first: write {name} {turned} {left}.")
            case "range", [left, sign, name, right_sign, right]:
                signs = {Operator(sign), Operator(right_sign)}
                if not (signs <= UPPER_LIMITS or signs <= LOWER_LIMITS):
                    message = f"Both signs of a range must point the same way, as in 10 < {name} <= 20."
                    raise self._source.error(start_of(sign), message)
                yield self._condition(name, sign, MIRRORED[Operator(sign)], [left], _span(left, name))
                yield self._condition(name, right_sign, Operator(right_sign), [right], _span(name, right))
            case _:
                raise NotImplementedError(f"the grammar's {test.data} has no reading")

    def _condition(self, name: Token, sign: Token, operator: Operator, tokens: list[Token], span: Span) -> _Written:
        values = tuple(map(self._value, tokens))
        operand = values if operator.operand is Operand.SET else next(iter(values), None)
        return _Written(Condition(read_name(name, self._source), operator, operand), span, name, sign, tokens)

    def _figures(self, position: int, counts: Node | None) -> dict[str, Any]:
        """Return what the brackets hold, by the fields of a rule."""
        figures: dict[str, Any] = {}
        for part in counts.children[1:-1] if counts else ():
            *tokens, seal = part.children
            named = [token for token in tokens if token and token.type != "WEIGHTED"]
            numbers = {word.lower(): number for word, number in zip(named[::2], named[1::2], strict=True)}
            self._tokens |= {Place(word, position): number for word, number in numbers.items()}
            given: dict[str, Any] = {
                word: _share(each) if word in _SHARES else self._value(each) for word, each in numbers.items()
            }
            given["seal"] = seal and seal[-6:].lower()
            if part.data == "decisions":
                figures["recorded_decisions"] = Decisions(
                    given.pop("decides"), **dict.fromkeys(("right", "probability")) | given
                )
            else:
                figures["recorded"] = Statistics(**given, weighted=len(named) < len([*filter(None, tokens)]))
        return figures

    def _value(self, token: Token) -> Any:
        """Return a value of any kind. The model says whether it suits its place."""
        return read_value(token, self._source)


def _share(percent: Token) -> float:
    return float(Decimal(percent).scaleb(-2)) if 0 < float(percent) <= 100 else float(percent) + 0.0


def _span(first: Token, last: Token) -> Span:
    return Span(start_of(first), end_of(last))


def _last_token(node: Node | Token) -> Token:
    return node if isinstance(node, Token) else _last_token(next(filter(None, reversed(node.children))))
