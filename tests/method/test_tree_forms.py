"""The tree as text, JSON and diagrams, on awkward tables."""

import copy
import json
import pickle
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support.scope import only_in_the_whole_suite

import rulegen
from rulegen.model import format_name, format_value

AWKWARD = ['a"] x; y -> z [', "\\N \\l \\", "&lt;b&gt; & <b>", "{a|b}", "two\nlines", "`*x*` _y_ #35; %% $$x$$", "晴天"]
ID3 = {"criterion": "gain", "prune": "none"}


@pytest.fixture
def awkward_tree():
    table = pd.DataFrame({AWKWARD[0]: AWKWARD * 3, "y": AWKWARD[::-1] * 3})
    return rulegen.tree(table, "y", **ID3)


def labels_of(tree):
    """Every line of text that a diagram of a one-test tree must show."""
    leaves = [(f"= {format_value(n.conditions[0].value)}", format_value(n.label), "3 rows") for n in tree.nodes[1:]]
    return sorted([format_name(tree.root), "21 rows", *(line for leaf in leaves for line in leaf)])


def drawn(source):
    if shutil.which("dot") is None:
        pytest.skip("Graphviz is not installed")
    svg = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True).stdout
    return sorted(text.text.strip() for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text"))


def test_text(run, examples):
    assert run("tree", examples / "play-tennis.csv", "--target", "play").stdout == (
        'outlook = "overcast": "yes" (4 rows)\n'
        'outlook = "rain" (5 rows)\n'
        '|   wind = "strong": "no" (2 rows)\n'
        '|   wind = "weak": "yes" (3 rows)\n'
        'outlook = "sunny" (5 rows)\n'
        '|   humidity = "high": "no" (3 rows)\n'
        '|   humidity = "normal": "yes" (2 rows)\n'
        "\n5 leaves, depth 2\n0 errors on 14 training rows (0.0%)\n"
    )


def test_graphviz_shows_every_text_as_it_is(awkward_tree):
    assert drawn(awkward_tree.export("graphviz")) == labels_of(awkward_tree)


def test_graphviz_takes_a_very_long_value():
    tree = rulegen.tree(pd.DataFrame({"x": ["a" * 20_000, "b"] * 4, "y": ["p", "q"] * 4}), "y")
    assert any(text.endswith("aaa…") for text in drawn(tree.export("graphviz")))


def test_mermaid_labels_hold_only_words_and_entity_codes(awkward_tree):
    lines = [line for label in re.findall('"(.*)"', awkward_tree.export("mermaid")) for line in label.split("<br>")]
    assert all(re.fullmatch(r"([^\W_]|[ ,=]|#\d+;)+", line) for line in lines)
    decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) for line in lines]
    assert not any("$$" in line or "\\n" in line for line in decoded)
    assert sorted(line.replace("\N{WORD JOINER}", "") for line in decoded) == labels_of(awkward_tree)


def test_a_tree_deeper_than_the_recursion_limit():
    rows = sys.getrecursionlimit() + 100
    table = pd.DataFrame({"x": np.arange(25 * rows) // 25, "y": np.arange(25 * rows) // 25 % 2})
    tree = rulegen.tree(table, "y", types={"x": "number"}, min_cases=1, prune="none")
    assert tree.depth > sys.getrecursionlimit()
    assert (tree.leaves, tree.errors) == (rows, 0)
    assert pickle.loads(pickle.dumps(tree)) == tree == copy.deepcopy(tree)
    assert hash(tree) == hash(copy.copy(tree))
    assert len(repr(tree)) < 200
    assert len(json.loads(json.dumps(tree.as_dict()))["tree"]) == 2 * rows - 1
    assert all(len(tree.export(to)) < 200 * len(tree.nodes) for to in ("text", "graphviz", "mermaid"))
    assert f"[{tree.depth}] x " in str(tree)
    pruned = rulegen.tree(table, "y", types={"x": "number"}, min_cases=1, prune="reduced-error", validation=table)
    assert pruned.validation_errors == 0


def test_an_empty_branch_is_a_leaf_with_its_parents_class():
    cells = ["a u p"] * 4 + ["a v q"] * 3 + ["b u r", "b v r", "b w r"] * 4
    tree = rulegen.tree(pd.DataFrame(map(str.split, cells), columns=["first", "second", "y"]), "y")
    assert tree.leaves == 4
    assert '|   second = "w": "p" (0 rows)\n' in str(tree)


@pytest.mark.parametrize("columns", [{"y": "pp"}, {"y": "pq"}, {"x": "ab", "y": "pp"}, {"x": "aaaaa", "y": "ppppq"}])
@pytest.mark.parametrize("prune", ["pessimistic", "reduced-error", "none"])
def test_a_table_with_nothing_to_split(columns, prune):
    table = pd.DataFrame({name: list(cells * 3) for name, cells in columns.items()})
    tree, gains = rulegen.tree(table, "y", prune=prune), rulegen.gains(table, "y")
    assert (tree.root, tree.leaves, gains.chosen) == (None, 1, None)
    assert str(tree).startswith('"p" (')
    assert len(drawn(tree.export("graphviz"))) == 2
    assert "-" not in str(gains)
    assert [column.gain for column in gains.columns.values()] == [0] * (len(columns) - 1)


def test_dates_booleans_and_intervals(run, tmp_path):
    only_in_the_whole_suite()
    days = pd.date_range("2024-01-01", "2024-03-30")
    pd.DataFrame({"opened": days, "late": days.month == 2}).to_csv(tmp_path / "days.csv", index=False)
    arguments = ("days.csv", "--target", "late", "--intervals")
    assert "2024-01-31 < opened <= 2024-02-29: true (29 rows)\n" in run("tree", *arguments).stdout
    middle = json.loads(run("tree", *arguments, "--json").stdout)["tree"][2]
    assert [(c["operator"], c["value"]) for c in middle["conditions"]] == [(">", "2024-01-31"), ("<=", "2024-02-29")]
    assert middle["counts"] == [{"label": True, "rows": 29}]
    opened = json.loads(run("gains", *arguments, "--json").stdout)["columns"]["opened"]
    assert opened["thresholds"] == ["2024-01-31", "2024-02-29"]


def test_validation_by_file_or_by_fraction(run, examples):
    table = examples / "play-tennis.csv"
    arguments = ("tree", table, "--target", "play", "--prune", "reduced-error", "--validation")
    assert run(*arguments, table).stdout.endswith("0 errors on 14 validation rows (0.0%)\n")
    tree = json.loads(run(*arguments, 0.5, "--json").stdout)
    assert (tree["rows"], tree["validation_rows"]) == (7, 7)


def test_output_file(run, examples, tmp_path):
    assert run("tree", examples / "play-tennis.csv", "--target", "play", "--to", "mermaid", "-o", "t.mmd").stdout == ""
    assert (tmp_path / "t.mmd").read_text().startswith("flowchart TD\n")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("tree", "--json", "--to", "mermaid"), "either --json or --to"),
        (("tree", "--validation", "0.3"), "--prune reduced-error"),
        (("tree", "-o", "table.csv"), "table.csv"),
        (("gains", "-o", "table.csv"), "table.csv"),
        (("gains", "--min-cases", "0"), "--min-cases"),
    ],
)
def test_refusals(run, examples, tmp_path, arguments, complaint):
    shutil.copy(examples / "play-tennis.csv", tmp_path / "table.csv")
    result = run(*arguments, "table.csv", "--target", "play")
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert (tmp_path / "table.csv").read_bytes() == (examples / "play-tennis.csv").read_bytes()


def test_options_that_a_tree_would_ignore_are_refused(tennis):
    with pytest.raises(rulegen.OptionError, match="max_rules"):
        rulegen.tree(tennis, "play", max_rules=3)
    with pytest.raises(rulegen.OptionError, match="prune"):
        rulegen.gains(tennis, "play", prune="none")
    with pytest.raises(rulegen.OptionError, match='Did you mean "mermaid"'):
        rulegen.tree(tennis, "play").export("mermaide")
