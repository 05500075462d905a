"""SQL's expressions and its three-valued logic, as tests that a rule can make.

A predicate becomes the rows for which it is true, or those for which it is false; it is NULL for the rest. A value
becomes its cases, each a test and a term. On any row, at most one of them has a value, and with none it is NULL.
"""

import datetime
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import cast

from sqlglot import exp

from rulegen.errors import option
from rulegen.export.quoting import sizes_of
from rulegen.export.sql.writer import CHECKED
from rulegen.importers.sql.arithmetic import calculated
from rulegen.importers.sql.forms import Forms, Parts
from rulegen.importers.sql.like import like_tests
from rulegen.importers.sql.manners import STANDARD
from rulegen.importers.sql.scopes import alias_before, definition, mentions
from rulegen.importers.sql.terms import Calculation, Cases, Columns, Read, Term, UntranslatableError
from rulegen.model import Condition, Kind, Operator, kind_of
from rulegen.model.algebra import ALWAYS, NEVER, Test, both, either, negated
from rulegen.model.conditions import tests_in
from rulegen.model.values import folded, value_as

_COMPARISONS: dict[type, Operator] = {
    exp.EQ: Operator.EQUAL,
    exp.NEQ: Operator.NOT_EQUAL,
    exp.LT: Operator.LESS,
    exp.LTE: Operator.AT_MOST,
    exp.GT: Operator.GREATER,
    exp.GTE: Operator.AT_LEAST,
}
_SIGNS: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_CAST_FORMS = {
    **dict.fromkeys(("TEXT", "VARCHAR", "NVARCHAR"), "before_lower"),
    **dict.fromkeys(("DOUBLE", "DECIMAL"), "as_number"),
    "DATE": "as_date",
    "BOOLEAN": "as_boolean",
}
_FORM_KINDS = {
    "as_number": Kind.NUMBER,
    "as_double": Kind.NUMBER,
    "without_nan": Kind.NUMBER,
    "as_date": Kind.DATE,
    "as_boolean": Kind.BOOLEAN,
}
_MOST_CASES, _MOST_CONDITIONS = 1000, 10_000


class Translator:
    def __init__(self, columns: Columns, *, is_ours: bool) -> None:
        self._columns, self._manners, self.is_ours = columns, columns.manners, is_ours
        self._forms = Forms(columns.dialect, columns.manners, is_ours=is_ours)
        self._spellings: dict[str, exp.Column] = {}

    def arms(self, node: exp.Expr) -> Iterator[tuple[Test, exp.Expr]]:
        """Yield each WHEN with its result, and last the ELSE."""
        operand = self.value(node.this) if isinstance(node, exp.Case) and node.this else None
        for arm in node.args["ifs"] if isinstance(node, exp.Case) else [node]:
            if operand is not None:
                yield self._compared(operand, Operator.EQUAL, self.value(arm.this), arm.this), arm.args["true"]
            elif self._forms.find(arm.this.unnest())[0] not in ("misfit", "is_boolean"):
                yield self.rows(arm.this), arm.args["true"]
        otherwise = node.args.get("default") or node.args.get("false") or exp.null()
        otherwise.parent = node
        yield ALWAYS, otherwise

    def rows(self, node: exp.Expr, truth: bool = True) -> Test:
        """Return the rows for which a predicate is true, or false."""
        node, escape = node.unnest(), self._manners.like_escape
        if isinstance(node, exp.Escape):
            node, escape = node.this, self._text(node.expression)
        truth ^= bool(node.args.get("negate"))
        every, some = (both, either) if truth else (either, both)
        form, parts = self._forms.find(node)
        if isinstance(form, Operator):
            return self._found(form if truth else form.opposite, parts, node)
        match node:
            case exp.Not():
                return self.rows(node.this, not truth)
            case exp.And() | exp.Or():
                return (every if isinstance(node, exp.And) else some)(
                    *(self.rows(part, truth) for part in node.flatten())
                )
            case exp.Between() if not node.args.get("symmetric"):
                limits = ((Operator.AT_LEAST, node.args["low"]), (Operator.AT_MOST, node.args["high"]))
                value = self.value(node.this)
                return every(
                    *(
                        self._compared(value, sign if truth else sign.opposite, self.value(end), node)
                        for sign, end in limits
                    )
                )
            case exp.In() if node.expressions:
                return self._among(node.this, node.expressions, truth, node)
            case exp.EQ() if isinstance(node.expression, exp.Any) and (array := node.expression.find(exp.Array)):
                return self._among(node.this, array.expressions, truth, node)
            case exp.Is() | exp.NullSafeEQ() | exp.NullSafeNEQ():
                left, right = self.value(node.this), self.value(node.expression)
                neither = both(*(negated(self._present(side, node)) for side in (right, left)))
                is_same = either(self._compared(left, Operator.EQUAL, right, node), neither)
                return is_same if truth != isinstance(node, exp.NullSafeNEQ) else negated(is_same)
            case exp.Like() | exp.ILike():
                return self._like(node, escape, truth)
        if sign := _COMPARISONS.get(type(node)):
            return self._compared(
                self.value(node.this), sign if truth else sign.opposite, self.value(node.expression), node
            )
        if isinstance(node, exp.Predicate):
            raise _unknown(node)
        return self._compared(self.value(node), Operator.EQUAL, [(ALWAYS, truth)], node)

    def _compared(self, left: Cases, operator: Operator, right: Cases, node: exp.Expr) -> Test:
        tests = (both(g, h, self._columns.compared(a, operator, b, node)) for g, a in left for h, b in right)
        return short(either(*tests), node)

    def _present(self, cases: Cases, node: exp.Expr) -> Test:
        return either(*(both(test, self._columns.present(term, node)) for test, term in cases))

    def _among(self, subject: exp.Expr, members: Sequence[exp.Expr], truth: bool, node: exp.Expr) -> Test:
        value, options = self.value(subject), list(map(self.value, members))
        sign = Operator.EQUAL if truth else Operator.NOT_EQUAL
        constants = [
            each[0][1]
            for each in options
            if len(each) == 1 and each[0][0] == ALWAYS and isinstance(each[0][1], str | int | Decimal)
        ]
        if len(constants) == len(options) and all(isinstance(term, Read) for _, term in value):
            return either(
                *(both(test, self._columns.tested(cast(Read, term), sign, constants, node)) for test, term in value)
            )
        return (either if truth else both)(*(self._compared(value, sign, each, node) for each in options))

    def _found(self, operator: Operator, parts: Parts, node: exp.Expr) -> Test:
        piece = self._text(parts["piece"])
        if any(self.value(parts[unit]) != [(ALWAYS, size)] for unit, size in sizes_of(piece).items() if unit in parts):
            raise UntranslatableError(node, "This cuts the text at another length than that of the piece")
        return self._of_texts(
            parts["text"],
            lambda read: self._columns.tested(read, operator, [piece], node),
            lambda text: Condition("", operator, piece).holds(text),
        )

    def _of_texts(self, node: exp.Expr, of_column: Callable[[Read], Test], holds: Callable[[str], bool]) -> Test:
        cases = self.value(node)
        if not all(isinstance(term, Read | str) for _, term in cases):
            raise UntranslatableError(node, "Only text can be searched")
        return either(
            *(
                both(test, of_column(term) if isinstance(term, Read) else ALWAYS if holds(str(term)) else NEVER)
                for test, term in cases
            )
        )

    def _like(self, node: exp.Expr, escape: str, truth: bool) -> Test:
        if not self.value(node.expression):
            return NEVER
        pattern, any_case = self._text(node.expression), isinstance(node, exp.ILike) or self._manners.like_ignores_case
        if "\\" in pattern and self._manners is STANDARD and not escape:
            raise UntranslatableError(node, f"Engines differ on a backslash in a pattern. Pass {option.dialect}")
        if self._manners.like_ignores_case and any(
            letter.lower() != letter.upper() for letter in pattern if not letter.isascii()
        ):
            raise UntranslatableError(node, "This engine's LIKE ignores the case of A to Z alone, which a rule cannot")
        tests = like_tests(pattern, escape, self._manners.wildcards, node)

        def of_column(read: Read) -> Test:
            self._columns.narrow(read.name, node, Kind.TEXT)
            read, cased = (replace(read, case=folded), folded) if any_case else (read, str)
            parts = (
                self._columns.tested(read, sign if truth else sign.opposite, [cased(text)], node)
                for sign, text in tests
            )
            return (both if truth else either)(*parts)

        def holds(text: str) -> bool:
            is_loose = any_case or self._manners.text_ignores_case
            return all(Condition("", sign, piece, any_case=is_loose).holds(text) for sign, piece in tests) == truth

        return self._of_texts(node.this, of_column, holds)

    def _text(self, node: exp.Expr) -> str:
        match self.value(node):
            case [((), str(text))]:
                return text
        raise UntranslatableError(node, "A rule can only look for fixed text")

    def value(self, node: exp.Expr) -> Cases:
        node = node.unnest()
        if isinstance(node, exp.Literal | exp.National | exp.RawString | exp.Boolean | exp.Null):
            return self._constant(node)
        if isinstance(node, exp.Column):
            return self._column(node)
        form, parts = self._forms.find(node)
        if form == "days":
            is_julian = isinstance(node, exp.Sub)  # Such days have fractions, and no function drops the time.
            later, earlier = (self._as("as_date", self.value(parts[side]), node, is_day=not is_julian) for side in "01")
            days = calculated(self._columns, later, "-", earlier, node, as_days=True)
            return self._as("as_number", days, node) if is_julian else days
        if form and "0" in parts:
            inner = _without_replacements(parts["0"], self._text) if form == "lower" else parts["0"]
            return self._as(form, self.value(inner), node)
        return few(
            [case for case in self._compound(node, is_search=isinstance(form, Operator)) if case[0] is not None], node
        )

    def _compound(self, node: exp.Expr, *, is_search: bool) -> Cases:
        match node:
            case exp.Cast() if (form := _CAST_FORMS.get(node.to.this.name)) and not node.args.get("format"):
                is_whole_text = form == "before_lower" and isinstance(node.this, exp.Literal)
                is_exact = form != "as_number" or node.to.this.name == "DOUBLE" or self._manners.parser == "postgres"
                if (is_exact and not node.to.expressions) or is_whole_text:
                    return self._as(form, self.value(node.this), node)
            case exp.DateStrToDate() | exp.TsOrDsToDate() if not node.args.get("format"):
                return self._as("as_date", self.value(node.this), node)
            case exp.Introducer():
                return self.value(node.expression)
            case exp.Neg():
                return calculated(self._columns, [(ALWAYS, 0)], "-", self.value(node.this), node)
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div():
                return self._arithmetic(node)
            case exp.DPipe() | exp.Concat():
                pieces = node.expressions or [node.this, node.expression]
                return [(ALWAYS, "".join(map(self._text, pieces)))]
            case exp.Chr(expressions=[code]) | exp.Anonymous(name="NCHAR", expressions=[code]) if code.is_int:
                if 0 < code.to_py() < 128:
                    return [(ALWAYS, chr(code.to_py()))]
            case exp.Nullif():
                other = self.value(node.expression)
                return [(both(test, self._differing(term, other, node)), term) for test, term in self.value(node.this)]
            case exp.Coalesce():
                cases: Cases = []
                for part in (node.this, *node.expressions):
                    is_null = negated(self._present(cases, node))
                    cases += ((both(is_null, test), term) for test, term in self.value(part))
                return cases
            case exp.Case() | exp.If():
                return self._chosen(node)
            case exp.Predicate() | exp.Not() | exp.Connector() | exp.Escape():
                is_search = True
        if is_search:
            return [(self.rows(node, truth), truth) for truth in (True, False)]
        raise _unknown(node)

    def _differing(self, term: Term, other: Cases, node: exp.Expr) -> Test:
        is_other = self._compared([(ALWAYS, term)], Operator.NOT_EQUAL, other, node)
        return either(is_other, negated(self._present(other, node)))

    def _chosen(self, node: exp.Expr) -> Cases:
        arms = node.args.get("ifs") or []
        denial = arms[0].this.unnest() if self.is_ours and len(arms) == 1 and not node.args.get("default") else None
        if (
            isinstance(denial, exp.Not)
            and isinstance(denial.this, exp.In)
            and isinstance(arms[0].args["true"], exp.Column)
        ):
            # This is how the export blanks the words that stand for no value in a column of numbers or dates.
            cases, end = self.value(arms[0].args["true"]), self._columns.dialect.text_end
            words = tuple(self._text(word).removesuffix(end) for word in denial.this.expressions)
            self._columns.words[cast(Read, cases[0][1]).name] = words
            return cases
        cases, is_open = [], ALWAYS
        for test, result in self.arms(node):
            cases += ((both(is_open, test, inner), term) for inner, term in self.value(result))
            is_open = short(both(is_open, negated(test)), node)
        return cases

    def _constant(self, node: exp.Expr) -> Cases:
        if isinstance(node, exp.Null | exp.Boolean):
            return [] if isinstance(node, exp.Null) else [(ALWAYS, bool(node.this))]
        text = node.name
        if not node.is_number:
            return [(ALWAYS, text)] if text or self._columns.dialect.has_empty_text else []
        if value_as(text, Kind.NUMBER) is None:
            raise UntranslatableError(node, "A rule cannot hold this number")
        return [(ALWAYS, int(text) if text.isdecimal() else float(text) if "e" in text.lower() else Decimal(text))]

    def definition(self, node: exp.Column) -> exp.Expr | None:
        found = definition(node)
        return alias_before(node) if found is None and not self._columns.shown(node.name) else found

    def _column(self, node: exp.Column) -> Cases:
        if (defined := self.definition(node)) is not None:
            try:
                cases = self.value(defined)
            except UntranslatableError:
                if self.is_ours or mentions(defined, node.name):
                    raise
                self._columns.remarks[f"The statement computes {node.name}. The rules take it as an input."] = None
            else:
                name = node.name.removeprefix(CHECKED * self.is_ours)
                return [
                    (test, replace(term, name=name) if isinstance(term, Calculation) else term) for test, term in cases
                ]
        keeps_case = node.this.args.get("quoted") and not self._columns.dialect.names_ignore_case
        first = self._spellings.setdefault(node.name if keeps_case else node.name.lower(), node)
        if not first.table and first.name == node.name:
            self._spellings[node.name if keeps_case else node.name.lower()] = node
        if (
            first.table
            and node.table
            and first.table.lower() != node.table.lower()
            and first.parent_select is node.parent_select
        ):
            raise UntranslatableError(
                node, f"Two tables have a column {node.name}. Give one another name in a subquery"
            )
        shown = self._columns.shown(first.name)
        return [(ALWAYS, Read(shown.name if shown else first.name))]

    def _as(self, form: str, cases: Cases, node: exp.Expr, *, is_day: bool = True) -> Cases:
        """Apply a cast, or a function of text."""
        return [(test, self._converted(form, term, node, is_day)) for test, term in cases]

    def _converted(self, form: str, term: Term, node: exp.Expr, is_day: bool) -> Term:
        kind, case = _FORM_KINDS.get(form, Kind.TEXT), {"lower": folded, "upper": str.upper}.get(form)
        if isinstance(term, Read):
            self._columns.narrow(term.name, node, kind)
            is_exact = form == "as_text" or (form == "lower" and isinstance(node, exp.Cast))
            return replace(
                term,
                trimmed=term.trimmed or form == "trimmed",
                case=case or term.case,
                is_exact=term.is_exact or is_exact,
                end=self._columns.dialect.text_end if form == "as_text" else term.end,
                is_day=term.is_day or (is_day and kind is Kind.DATE),
                is_fraction=kind is Kind.NUMBER,
            )
        if kind is Kind.NUMBER and isinstance(term, Calculation | int | float | Decimal):
            return replace(term, is_fraction=True) if isinstance(term, Calculation) else float(term)
        if (
            isinstance(term, str)
            and (value := value_as(term.strip(" ") if form == "trimmed" else term, kind)) is not None
        ):
            return case(term) if case else value
        if isinstance(term, datetime.date | bool) and kind_of(term) is kind:
            return term
        raise UntranslatableError(node, f"A rule cannot take this as {kind}")

    def _arithmetic(self, node: exp.Expr) -> Cases:
        sign, right = _SIGNS[type(node)], node.expression.unnest()
        is_guarded = sign == "/" and isinstance(right, exp.Nullif) and self.value(right.expression) == [(ALWAYS, 0)]
        left, right = self.value(node.this), self.value(right.this if is_guarded else right)
        return calculated(
            self._columns, left, sign, right, node, by_ieee=self._manners.divides_by_zero and not is_guarded
        )


def _without_replacements(node: exp.Expr, text_of: Callable[[exp.Expr], str]) -> exp.Expr:
    """Inside LOWER, replacing a capital by its small letter changes nothing."""
    while isinstance(node, exp.Replace) and folded(text_of(node.expression)) == text_of(node.args["replacement"]):
        node = node.this
    return node


def few[T](cases: list[T], node: exp.Expr) -> list[T]:
    if len(cases) > _MOST_CASES:
        raise UntranslatableError(node, f"This has more than {_MOST_CASES:,} cases. Simplify it")
    return cases


def short(test: Test, node: exp.Expr) -> Test:
    if test and next(islice(tests_in(test), _MOST_CONDITIONS, None), None):
        raise UntranslatableError(node, f"This needs more than {_MOST_CONDITIONS:,} conditions. Simplify it")
    return test


def _unknown(node: exp.Expr) -> UntranslatableError:
    what = textwrap.shorten(node.sql(comments=False), 60, placeholder=" ...")
    return UntranslatableError(node, f"A rule cannot express {what}. Compute it in a subquery, under a name of its own")
