"""A CASE expression, bare or in a statement, as a rule list. The SQL is parsed, and never run."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from rulegen.errors import OptionError, log, option
from rulegen.export.sql.dialects import DIALECTS, Dialect
from rulegen.importers.assembly import Branch, assembled, comments_of
from rulegen.importers.sql.decisions import branches_of
from rulegen.importers.sql.manners import MANNERS, STANDARD, Manners
from rulegen.importers.sql.scopes import definition, results
from rulegen.importers.sql.terms import Columns, Evidence, UntranslatableError
from rulegen.importers.sql.translation import Translator
from rulegen.language.source import Source
from rulegen.model import PREDICTION
from rulegen.model.algebra import ALWAYS
from rulegen.rule_list import RuleList
from rulegen.wording import free_name, listed, loosely

_PREFACE = re.compile(r"-- Predicts (.*) in ([\w ]+): the first rule that matches decides\.\s+-- Written by rulegen")
_OUR_REMARKS = ("Predicts ", "Written by rulegen", "Stop with an error", "gives ", "Stored in capitals")
_CAPITALS = re.compile(r"-- Stored in capitals: (.*)")
_HEADING = re.compile(r"(\S+)|(.+?): (?:probability|score|bound|weighted bound) [0-9].*")
_RELATION = re.compile(r"\{\{\s*(?:ref|source)\([^{}\n]*\)\s*\}\}")
_ROW_CLAUSES = {"where": "WHERE", "group": "GROUP BY", "having": "HAVING", "qualify": "QUALIFY", "limit": "LIMIT"}
_MOST_PASSES = 10
_MARKS = tuple(TokenType[name] for name in ("THEN", "ELSE", "CASE", "TRUE", "FALSE", "NULL", "END"))


def read(
    source: Source,
    dialect: str | None,
    target: str | None,
    default: str | None,
    shown: Callable[[str], Evidence | None] | None,
) -> RuleList:
    preface = _PREFACE.search(source.text)
    dialect = dialect or next((name for name, each in DIALECTS.items() if preface and each.title == preface[2]), None)
    if capitals := preface and _CAPITALS.search(source.text):
        spellings = {name.upper(): name for name in capitals[1].strip().split(", ")}
        shown = shown or (lambda name: Evidence(spellings[name], None, False, False) if name in spellings else None)
    columns = Columns(
        DIALECTS[dialect] if dialect else Dialect("SQL"), MANNERS[dialect] if dialect else STANDARD, shown
    )
    try:
        tokens, statements = _parsed(source, columns.manners)
        name, decision = _chosen(statements, source, PREDICTION.name if preface and not target else target)
        translator = Translator(columns, is_ours=bool(preface))
        for _ in range(_MOST_PASSES):
            columns.restart()
            branches = branches_of(translator, decision)
            if columns.is_settled():
                break
        else:
            raise UntranslatableError(decision, f"The types of the columns cannot be told. Pass {option.data}")
    except UntranslatableError as error:
        raise source.error(_offset(error.node), f"{error.problem}.") from None
    except RecursionError:
        raise source.error(0, "This is nested too deeply to read. Flatten it.") from None

    query = decision.parent_select
    clauses = [words for key, words in _ROW_CLAUSES.items() if query and query.args.get(key)]
    remarks = [
        *columns.remarks,
        *[f"The statement's {listed(clauses)} chose rows, and is no part of the rules."] * bool(clauses),
    ]
    for remark in remarks:
        log.info(remark)
    opening, branches, closing = _with_comments(branches, tokens, is_ours=bool(preface))
    shell = columns.declarations()
    taken = {each.name for each in (*shell["inputs"], *shell["lets"])}
    shell |= {
        "target": free_name(target or (preface[1] if preface else name or "outcome"), taken, "new_"),
        "target_comments": comments_of([*opening, *remarks]),
        "closing_comments": comments_of(closing).above,
    }
    return assembled(shell, branches, source.error, default)


def _parsed(source: Source, manners: Manners) -> tuple[list[Token], list[exp.Expr]]:
    """A dbt model's relations become plain names of the same length, so that every place stays as it is."""
    text, is_model = _RELATION.subn(lambda found: "t".ljust(len(found[0])), source.text)
    if is_model and (jinja := re.search(r"\{[{%#]", text)):
        raise source.error(jinja.start(), "This is Jinja, which is not run. Import the SQL that dbt compile writes.")
    parser = sqlglot.Dialect.get_or_raise(manners.parser)
    hint = f" If it is not standard SQL, pass {option.dialect}." * (manners is STANDARD)
    try:
        tokens = parser.tokenize(text)
        # The parser takes the comments off the tokens that it is given.
        kept = [
            Token(each.token_type, "", start=each.start, comments=[*each.comments])
            for each in tokens
            if each.comments or each.token_type in _MARKS
        ]
        return kept, [each for each in parser.parser().parse(tokens, text) if each is not None]
    except ParseError as error:
        found: dict[str, Any] = error.errors[0] if error.errors else {"line": 1, "col": 1, "highlight": ""}
        place = source.offset(found["line"], found["col"] - len(found["highlight"]) + 1)
        raise source.error(place, f"The SQL cannot be read from here on.{hint}") from None
    except TokenError as error:
        opening = re.search(r"from \d+:(\d+)", str(error.__cause__))
        place = int(opening[1]) if opening else len(text)
        raise source.error(place, f"A quote or a comment is not closed.{hint}") from None


def _chosen(statements: Sequence[exp.Expr], source: Source, target: str | None) -> tuple[str, exp.Expr]:
    """Return the name and the expression of the column that is to be imported."""
    found: list[tuple[str, exp.Expr]] = []
    for statement in statements:
        query = (statement.expression or statement).unnest() if isinstance(statement, exp.DDL) else statement.unnest()
        if isinstance(query, exp.SetOperation) and query.find(exp.Case):
            raise UntranslatableError(query, "This joins several queries. Import one of them")
        if isinstance(query, exp.Update):
            found += ((each.this.name, each.expression) for each in query.expressions)
        else:
            found += results(query) if isinstance(query, exp.Select) else [(query.alias, query.unalias())]
    decisions = [each for each in found if _decides(each[1])]
    named = (
        [each for each in decisions if loosely(each[0]) == loosely(target or "")] if len(decisions) > 1 else decisions
    )
    if not decisions:
        raise source.error(0, "There is no CASE here that gives a column its value.")
    if len(named) != 1:
        choices = listed(f'"{name}"' if name else "one without a name" for name, _ in decisions)
        raise OptionError(f"{source.name} has several CASE columns: {choices}. Choose one with {option.target}.")
    return named[0]


def _decides(node: exp.Expr | None) -> bool:
    if isinstance(node, exp.Column):
        return _decides(definition(node))
    return node is not None and (
        node.find(exp.Case, exp.If) is not None or any(map(_decides, node.find_all(exp.Column)))
    )


def _offset(node: exp.Expr | None) -> int:
    """Only names and literals know their places."""
    while node is not None:
        if starts := [part.meta["start"] for part in node.walk() if "start" in part.meta]:
            return min(starts)
        node = node.parent
    return 0


def _with_comments(
    branches: Sequence[Branch], tokens: Sequence[Token], *, is_ours: bool
) -> tuple[list[str], list[Branch], list[str]]:
    """Return the comments above the decision, its branches at their offsets with their own, and those below it."""
    places: list[int] = []
    keywords = [
        token.start
        for before, token in pairwise(tokens)
        if before.token_type in _MARKS[:2] and token.token_type in _MARKS[3:6]
    ]
    ends = [token.start for token in tokens if token.token_type is TokenType.END]
    for branch in branches:
        # TRUE, FALSE and NULL have no place of their own, and an absent ELSE has only that of its END.
        marks = (keywords if branch.at.arg_key else ends) if isinstance(branch.at, exp.Boolean | exp.Null) else []
        after = max(_offset(branch.at.parent) if marks else 0, *places[-1:], 0)
        places.append(marks[at] if (at := bisect_right(marks, after)) < len(marks) else _offset(branch.at))
    first = next((token.start for token in tokens if token.token_type is TokenType.CASE), 0)
    ordered, own = sorted(set(places)), defaultdict[int | None, list[str]](list)
    for token in tokens:
        at = bisect_left(ordered, token.start)
        key = -1 if token.start <= first else ordered[at] if at < len(ordered) else None
        own[key] += (text.strip() for text in token.comments if not (is_ours and text.strip().startswith(_OUR_REMARKS)))

    names: set[str | None] = set()

    def commented(branch: Branch, place: int) -> Branch:
        lines = own.pop(place, [])
        if is_ours and not names:  # The list's own comments stand above the first heading.
            found = [(not each[2], at) for at, line in enumerate(lines) if (each := _HEADING.fullmatch(line))]
            above = min(found, default=(0, 0))[1]
            own[-1], lines = own[-1] + lines[:above], lines[above:]
        heading = _HEADING.fullmatch(lines[0]) if is_ours and lines else None
        name = heading and (heading[2] or (heading[1] if branch.test != ALWAYS else None))
        is_free = name not in names
        names.add(name)
        return branch._replace(at=place, id=name if is_free else None, comments=lines[bool(name) :])

    placed = list(map(commented, branches, places, strict=True))
    return own[-1], placed, own[None]
