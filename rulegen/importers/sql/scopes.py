"""Where a statement's columns come from: a table, or an expression in a subquery or a WITH clause."""

from collections.abc import Iterator
from itertools import takewhile

from sqlglot import exp

from rulegen.importers.sql.terms import UntranslatableError


def results(query: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
    """Yield the name and expression of each column that a SELECT computes, or passes on by `*` from one that does."""
    for column in query.expressions if isinstance(query, exp.Select) else ():
        if not column.is_star:
            yield column.alias_or_name, column.unalias()
            continue
        star = column.find(exp.Star)
        dropped = {each.name.lower() for each in star.args.get("except_") or ()}
        replaced = {each.alias.lower(): each.unalias() for each in star.args.get("replace") or ()}
        yield from replaced.items()
        for source in _sources(query, column.text("table")):
            yield from (each for each in results(source) if each[0].lower() not in {*dropped, *replaced})


def definition(column: exp.Column) -> exp.Expr | None:
    """Return the expression that gives a column its value, or None for a column of a table."""
    wanted, query = column.name.lower(), column.parent_select
    while query is not None:
        # An outer join would turn even a constant into NULL.
        if any(join.side for join in query.args.get("joins") or ()):
            return None
        for source in _sources(query, column.table, before=column):
            # Where there is no lateral join, the export has a function make a row of the deciding rule's number.
            if (column.table, wanted) == ("decided", "value") and not isinstance(source, exp.Select):
                return source.find(exp.Subquery, exp.Case)
            for name, expression in results(source):
                if name.lower() == wanted:
                    return expression
        query = None if isinstance(query.parent, exp.CTE) else query.parent_select
    return None


def alias_before(column: exp.Column) -> exp.Expr | None:
    """Return what an earlier column of the same SELECT computes under this name, which some engines allow."""
    query = None if column.table else column.parent_select
    for earlier in takewhile(lambda each: not _holds(each, column), query.expressions if query else ()):
        if isinstance(earlier, exp.Alias) and earlier.alias.lower() == column.name.lower():
            return None if mentions(earlier.this, column.name) else earlier.this
    return None


def mentions(expression: exp.Expr, name: str) -> bool:
    return any(each.name.lower() == name.lower() for each in expression.find_all(exp.Column))


def _sources(query: exp.Expr, wanted: str, before: exp.Expr | None = None) -> Iterator[exp.Expr]:
    """Yield the queries that a SELECT reads from under a name, or under any. One cannot read from itself."""
    for clause in filter(
        None, [query.args.get("from_"), *(query.args.get("joins") or ()), *(query.args.get("laterals") or ())]
    ):
        if before is not None and _holds(clause, before):
            return
        source = clause if isinstance(clause, exp.Lateral) else clause.this
        if wanted and wanted.lower() != source.alias_or_name.lower():
            continue
        if isinstance(source, exp.Table):
            source = _with_clause(source) or source
        if source.alias_column_names:
            raise UntranslatableError(source, "Name these columns with AS inside their query")
        while isinstance(source, exp.Subquery | exp.Lateral | exp.CTE):
            source = source.this
        yield source


def _with_clause(table: exp.Table) -> exp.CTE | None:
    query = None if table.db else table.parent
    while query is not None:
        earlier = takewhile(lambda each: not _holds(each, table), getattr(query, "ctes", ()))
        if found := next((each for each in earlier if each.alias.lower() == table.name.lower()), None):
            return found
        query = query.parent
    return None


def _holds(outer: exp.Expr, inner: exp.Expr | None) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.parent
    return inner is not None
