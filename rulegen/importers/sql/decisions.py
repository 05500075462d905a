"""An expression that gives each row a fixed answer, as branches in the order in which they are tried."""

from functools import partial
from typing import Any, cast

from sqlglot import exp

from rulegen.importers.assembly import Branch
from rulegen.importers.sql.terms import Calculation, Read, UntranslatableError, plain_value
from rulegen.importers.sql.translation import Translator, few, short
from rulegen.model.algebra import ALWAYS, both


def branches_of(sql: Translator, node: exp.Expr) -> list[Branch]:
    """Return the answers of a decision in order, each at the node that gives it. The last holds always."""
    node = node.unnest()
    if isinstance(node, exp.Select) and sql.is_ours:
        return branches_of(sql, node.expressions[0])
    if looked_up := _looked_up(sql, node):
        return looked_up
    if isinstance(node, exp.Column) and (defined := sql.definition(node)) is not None:
        return branches_of(sql, defined)
    if isinstance(node, exp.Coalesce):
        branches = [Branch(ALWAYS, None, node)]
        for answers in map(partial(branches_of, sql), [node.this, *node.expressions]):
            branches = [
                answer._replace(test=both(branch.test, answer.test))
                for branch in branches
                for answer in (answers if branch.label is None else [branch._replace(test=ALWAYS)])
            ]
        return few(branches, node)
    if not isinstance(node, exp.Case | exp.If):
        cases = sql.value(node)
        if any(isinstance(term, Read | Calculation) for _, term in cases):
            raise UntranslatableError(node, "A rule gives a fixed label, and this comes from a column")
        answers = [Branch(test, plain_value(cast(Any, term)), node) for test, term in cases]
        return [*answers, Branch(ALWAYS, None, node)][: None if not cases or cases[0][0] else 1]
    return [
        inner._replace(test=short(both(test, inner.test), result))
        for test, result in sql.arms(node)
        for inner in branches_of(sql, result)
    ]


def _looked_up(sql: Translator, node: exp.Expr) -> list[Branch]:
    """A simple CASE over another decision only gives its answers other names."""
    operand = node.this.unnest() if isinstance(node, exp.Case) and node.this else None
    pairs = [(arm.this, arm.args["true"]) for arm in node.args["ifs"]] if operand else []
    while isinstance(operand, exp.Column):
        operand = sql.definition(operand)
    keys = [sql.value(key) for key, _ in pairs] if isinstance(operand, exp.Case | exp.Subquery) else []
    if operand is None or not keys or any(len(key) != 1 or not isinstance(key[0][1], str | int) for key in keys):
        return []
    try:
        inner = branches_of(sql, operand)
    except UntranslatableError:
        if sql.is_ours:
            raise
        return []  # Its answers may be columns, which a simple CASE can test all the same.
    results = {key[0][1]: result for key, (_, result) in reversed([*zip(keys, pairs, strict=True)])}
    return [
        Branch(both(branch.test, answer.test), answer.label, branch.at)
        for branch in inner
        for answer in branches_of(sql, results.get(cast(Any, branch.label), node.args.get("default") or exp.null()))
    ]
