"""A LIKE pattern as the searches that a rule can make."""

import re

from sqlglot import exp

from rulegen.importers.sql.terms import UntranslatableError
from rulegen.model import Operator


def like_tests(pattern: str, escape: str, wildcards: str, node: exp.Expr) -> list[tuple[Operator, str]]:
    """Return the tests that together say what a pattern does."""
    pieces = [""]
    for token in re.findall(f"(?s){re.escape(escape)}.|." if escape else "(?s).", pattern):
        if token in wildcards or token == escape:
            raise UntranslatableError(node, f"A rule has no wildcard {token}. Escape it if it is meant as it stands")
        if token == "%":
            pieces.append("")
        else:
            pieces[-1] += token[-1]
    if len(pieces) == 1:
        return [(Operator.EQUAL, pieces[0])]
    start, inner, end = pieces[0], list(filter(None, pieces[1:-1])), pieces[-1]
    if len(inner) > 1 or (inner and (start or end)):
        raise UntranslatableError(node, "A rule cannot ask for pieces of text in an order")
    # "aba" starts with "ab" and ends with "ba", but is too short for both.
    overlaps = (start + end[size:] for size in range(1, min(len(start), len(end)) + 1) if start.endswith(end[:size]))
    tests = [
        (Operator.STARTS_WITH, start),
        (Operator.ENDS_WITH, end),
        *((Operator.NOT_EQUAL, each) for each in overlaps),
    ]
    return [test for test in tests if test[1]] or [(Operator.CONTAINS, "".join(inner))]
