"""One tree in the table's own names and values, as data, indented text or the source of a diagram."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment

from rulegen.errors import OptionError, did_you_mean
from rulegen.language.printer import format_conditions
from rulegen.learning.decoding import Decoder
from rulegen.learning.problem import Problem
from rulegen.learning.rules.extract import paths_of
from rulegen.learning.sample import Sample, draw_sample
from rulegen.learning.trees.build import predictions, single_tree
from rulegen.learning.trees.nodes import Tree
from rulegen.model import Condition, Label, format_name, format_value
from rulegen.parallel import report
from rulegen.templating import environment
from rulegen.wording import counted, percent

FORMS = ("text", "graphviz", "mermaid")

# Deeper lines state their depth. Indenting them would make the text grow with the square of the depth.
_DEEPEST_INDENT = 24
# Graphviz refuses a quoted string of 16 kB, and a box that wide could not be read anyway.
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class TreeNode:
    """`conditions` lead here from the parent, and `column` is what the node tests: None in a leaf.

    `counts` has the training rows of each class that has any. A row that lacks a tested value counts in fractions.
    """

    id: int
    parent: int | None
    depth: int
    conditions: tuple[Condition, ...]
    column: str | None
    label: Label
    counts: tuple[tuple[Label, float], ...]

    @property
    def rows(self) -> float:
        """The training rows that reach the node."""
        return sum(rows for _, rows in self.counts)

    @property
    def errors(self) -> float:
        """Those of them that do not have its label."""
        return sum(rows for label, rows in self.counts if label != self.label)

    def as_dict(self) -> dict[str, Any]:
        """Return the node as plain data."""
        return {
            "id": self.id,
            "parent": self.parent,
            "depth": self.depth,
            "conditions": [{"column": c.column, "operator": c.operator, "value": c.value} for c in self.conditions],
            "column": self.column,
            "label": self.label,
            "rows": self.rows,
            "errors": self.errors,
            "counts": [{"label": label, "rows": rows} for label, rows in self.counts],
        }


@dataclass(frozen=True)
class DecisionTree:
    """`nodes` is flat, so no depth is too great to print, compare or save. Each node is followed by those below it.

    `errors` counts the training rows that the tree gets wrong, and `validation_errors` the held-out ones.
    """

    target: str
    nodes: tuple[TreeNode, ...] = field(repr=False)
    rows: int
    errors: int
    validation_rows: int
    validation_errors: int
    set_aside: tuple[tuple[str, str], ...]

    @property
    def root(self) -> str | None:
        """The column that is tested first, unless the tree is a single leaf."""
        return self.nodes[0].column

    @property
    def leaves(self) -> int:
        """The number of leaves. As in C4.5, that includes branches which no training row takes."""
        return sum(node.column is None for node in self.nodes)

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return max(node.depth for node in self.nodes)

    def as_dict(self) -> dict[str, Any]:
        """Return the tree as `rulegen tree --json` prints it."""
        figures = ("target", "root", "leaves", "depth", "rows", "errors", "validation_rows", "validation_errors")
        return {
            **{name: getattr(self, name) for name in figures},
            "set_aside": dict(self.set_aside),
            "tree": [node.as_dict() for node in self.nodes],
        }

    def export(self, to: str) -> str:
        """Return the tree as `text`, or as the source of a `graphviz` or `mermaid` diagram."""
        return _render(self, to)

    def __str__(self) -> str:
        return self.export("text")


def tree_of(problem: Problem) -> DecisionTree:
    sample = draw_sample(problem)
    report("Growing the tree", 0.0)
    grown = single_tree(sample)

    def rows_and_errors(rows: np.ndarray) -> tuple[int, int]:
        return len(rows), int(np.count_nonzero(predictions(sample.data, grown, rows) != sample.labels[rows]))

    return DecisionTree(
        problem.training.target.name,
        tuple(_nodes(sample, grown)),
        *rows_and_errors(sample.learning),
        *rows_and_errors(np.flatnonzero(sample.held)),
        tuple(problem.training.set_aside.items()),
    )


def _nodes(sample: Sample, grown: Tree) -> Iterator[TreeNode]:
    columns, classes = sample.problem.training.columns, sample.problem.goal.classes
    branches = {0: (), **_branches(sample, grown)}
    reached = list(branches)
    made: dict[int, TreeNode] = {}
    records = grown.nodes[reached][["parent", "branches", "column", "label"]].tolist()
    for place, (parent, is_split, column, label) in zip(reached, records, strict=True):
        above, counts = made.get(parent), grown.counts[place]
        made[place] = TreeNode(
            id=len(made),
            parent=None if above is None else above.id,
            depth=0 if above is None else above.depth + 1,
            conditions=branches[place],
            column=columns[column].name if is_split else None,
            label=classes[label],
            counts=tuple((classes[present], counts.item(present)) for present in counts.nonzero()[0].tolist()),
        )
        yield made[place]


def _branches(sample: Sample, grown: Tree) -> dict[int, tuple[Condition, ...]]:
    """Return the conditions on the branch to each node below the root, parents first."""
    paths = paths_of(sample.data, grown)
    decoder, branches = Decoder(sample, paths.tests), dict[int, tuple[Condition, ...]]()
    for entry, node in enumerate(paths.nodes.tolist()):
        branches[node] = (*branches.get(node, ()), decoder.condition(entry))
    return branches


def _render(tree: DecisionTree, to: str) -> str:
    if to not in FORMS:
        raise OptionError(f'a tree is written as one of {", ".join(FORMS)}, not "{to}".{did_you_mean(str(to), FORMS)}')
    return _environment().get_template(f"tree/{to}.j2").render(tree=tree)


@cache
def _environment() -> Environment:
    return environment(
        {
            "branch": _branch,
            "conditions": format_conditions,
            "counted": counted,
            "dot": _for_graphviz,
            "margin": _margin,
            "mermaid": _for_mermaid,
            "name": format_name,
            "percent": percent,
            "rows": _rows,
            "value": format_value,
        }
    )


def _margin(depth: int) -> str:
    return "|   " * min(depth - 1, _DEEPEST_INDENT) + (f"[{depth}] " if depth - 1 > _DEEPEST_INDENT else "")


def _branch(node: TreeNode) -> str:
    """Spell a branch without its column, which the box above it names. An interval has both limits."""
    return ", ".join(str(c).removeprefix(f"{format_name(c.column)} ") for c in node.conditions)


def _rows(node: TreeNode) -> str:
    rows, errors = (f"{figure:,.2f}".rstrip("0").rstrip(".") for figure in (node.rows, node.errors))
    wrong = "" if node.column is not None or errors == "0" else f", {errors} wrong"
    return f"{rows} row{'' if rows == '1' else 's'}{wrong}"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _for_graphviz(text: str) -> str:
    r"""Escape text for a quoted label, in which Graphviz expands both \N and &lt;."""
    return _shortened(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _for_mermaid(text: str) -> str:
    """Write as entity codes whatever Mermaid could take for syntax, Markdown or HTML."""
    # Mermaid 11 finds line breaks, formulas and icons even in decoded text, so an invisible character parts those.
    parted = re.sub(r"\\(?=n)|\$(?=\$)|:(?=fa-)", "\\g<0>\N{WORD JOINER}", _shortened(text))
    return re.sub(r"[^\w ,=]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", parted)
