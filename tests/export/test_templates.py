"""Users' own templates."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.engines import lists
from support.engines.lists import EXAMPLES, parse

from rulegen import ExportError

MODEL = parse('input `a b`: text\nrule R1: if `a b` = "O\'Neil" then "<yes>" [rows 9, correct 8, bound 72.9%]')


@pytest.fixture
def render(tmp_path):
    def run(source, model=MODEL, **options):
        (tmp_path / "mine.j2").write_bytes(source if isinstance(source, bytes) else source.encode())
        return model.export(template=tmp_path / "mine.j2", **options)

    return run


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("[target, label_kind, default.id, default.label] | join(' ')", "outcome text default no"),
        ("rules[0] | heading", "R1: bound 72.9%, right on 8 of the 9 rows that meet it"),
        ("rules[0].bound | percent", "72.9%"),
        ("rules[0].conditions | readable", '`a b` = "O\'Neil"'),
        ("rules[0].conditions | sql_where", "\"a b\"::TEXT COLLATE C = 'O''Neil'"),
        ("rules[0].conditions[0].value | sql", "'O''Neil'"),
        ("inputs[0].name | sql_name", '"a b"'),
        ("inputs[0].name | variable", "a_b"),
        ("rules[0].label | xml", "&lt;yes&gt;"),
        ("true | python ~ true | javascript ~ 1 | java ~ 1e-5 | feel ~ 'é' | json", 'Truetrue1.00.00001"é"'),
        ("'a\\nb' | one_line ~ '${x}' | sql_comment", "a\\nb$ {x}"),
    ],
)
def test_the_context_and_filters(render, expression, result):
    assert render(f"{{{{ {expression} }}}}", dialect="duckdb") == result


def test_users_text_is_never_rendered_again(render):
    model = lists.with_values(lists.TEXTS)
    labels = json.loads(render("{{ rules | map(attribute='label') | list | json }}", model))
    assert labels == [rule.label for rule in model.rules]


def test_a_template_saved_on_windows(render):
    assert render("\ufeff{% for rule in rules %}\r\n{{ rule.id }}\r\n{% endfor %}\r\n") == "R1\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{% for %}", r"mine\.j2:2: Expected an expression"),
        ("\n\n{{ rulez }}", r"mine\.j2:3: .*'rulez' is undefined"),
        ("{{ target | nope }}", "No filter named 'nope'"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ target | sql }}", r"mine\.j2:1: SQL needs `dialect`"),
        ("{{ rules[0].__class__.__mro__ }}", "unsafe"),
        ("{{ rules.clear() }}", "unsafe"),
        ("{{ rules[0].recorded }}", "no attribute 'recorded'"),
        ("{% include '../pyproject.toml' %}", "cannot include"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_mistake_names_its_place(render, source, message):
    with pytest.raises(ExportError, match=message):
        render(source)


def test_the_worked_example_counts_what_each_rule_covers():
    model = parse('input x: number\nrule low: if x < 2 then "a"\nrule `it\'s`: if x < 3 then "b"')
    query = model.export(template=EXAMPLES / "templates/coverage.sql.j2", dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE applications (x); INSERT INTO applications VALUES (1), (2), (NULL)")
        assert connection.execute(query).fetchall() == [("low", "a", 1), ("it's", "b", 2), ("default", "no", 3)]
