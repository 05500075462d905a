"""The shapes of SQL, what is refused, and the dialects that can only be parsed here."""

import datetime
import re
from dataclasses import replace

import jinja2
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp
from support.engines import lists
from support.engines.lists import parse
from support.scope import only_in_the_whole_suite

from rulegen import Condition, ExportError, Input, Kind, Operator, OptionError, Rule, RuleList
from rulegen.backends.database import connect
from rulegen.errors import ExportWarning
from rulegen.export.sql.dialects import DIALECTS
from rulegen.export.sql.writer import SqlWriter, table_parts
from rulegen.verification.verify import load_rows

MODEL = parse('input x: number\nrule low: if x <= 5 then "yes" [rows 812, correct 601, bound 72.9%]')
NOT_RUN = {"snowflake": "snowflake", "sqlserver": "tsql", "oracle": "oracle"}


def one_test(name, operator, value, kind=Kind.TEXT):
    return RuleList("y", (Input(name, kind),), (Rule("R1", (Condition(name, operator, value),), "yes"),), "no")


def test_select_adds_two_columns_and_a_view_holds_it(scratch_database):
    view = MODEL.export("sql", dialect=scratch_database.dialect, table="t", view="scored rows")
    scratch_database.run("CREATE TABLE t (id INTEGER, x INTEGER)", "INSERT INTO t VALUES (1, 5), (2, 6)", view)
    with connect(scratch_database.url) as database:
        assert database.columns("scored rows") == ["id", "x", "prediction", "rule_id"]
        rows = database.rows(f"SELECT * FROM {database.quote_table('scored rows')} ORDER BY id")
    assert rows == [(1, 5, "yes", "low"), (2, 6, "no", "default")]


def test_a_bound_in_a_comment_is_no_parameter(postgresql_url):
    case = MODEL.export("sql", dialect="postgresql")
    assert "low: bound 72.9" in case
    assert pd.read_sql(f"SELECT {case} AS label FROM (SELECT 1 AS x) AS t", postgresql_url)["label"].tolist() == ["yes"]


def test_the_position_of_the_deciding_rule(scratch_database):
    with connect(scratch_database.url, temporary_tables=True) as database:
        table = load_rows(database, MODEL.inputs, [(1.0,), (9.0,), (None,)])
        writer = SqlWriter(MODEL, DIALECTS[database.dialect])
        assert database.rows(f"SELECT {writer.position()} FROM {table}") == [(0,), (1,), (1,)]
        assert database.rows(f"SELECT x FROM {table} WHERE {writer.where(MODEL.rules[0].conditions)}") == [(1,)]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("crm.customers", ["crm", "customers"]),
        ("my-project.sales.big table", ["my-project", "sales", "big table"]),
        ('a."b.""c"', ["a", 'b."c']),
        ("[dbo].`x.y`", ["dbo", "x.y"]),
        ("t; DROP TABLE t", ["t; DROP TABLE t"]),
    ],
)
def test_table_names(name, parts):
    assert table_parts(name) == parts
    table = sqlglot.parse_one(MODEL.export("sql", dialect="postgresql", table=name), "postgres").find(exp.Table)
    assert [part.name for part in table.parts] == parts


@pytest.mark.parametrize(("table", "relation"), [("stg", "ref_stg"), ("crm.customers", "crm.customers")])
def test_a_dbt_model_renders_to_the_select(table, relation):
    model = lists.with_values(lists.TEXTS)
    model = replace(model, inputs=(*model.inputs, Input("{{ a }}\r{%", Kind.NUMBER)))
    model = replace(model, rules=(*model.rules, Rule("{#", (Condition("{{ a }}\r{%", Operator.LESS, 1),), "{{{")))
    template = jinja2.Template(model.export("sql", dialect="duckdb", table=table, dbt=True), keep_trailing_newline=True)
    rendered = template.render(ref='"ref_{}"'.format, source='"{}"."{}"'.format)
    assert rendered == model.export("sql", dialect="duckdb", table=relation)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "SQL needs `dialect`"),
        ({"dialect": "postgres"}, 'Did you mean "postgresql"'),
        ({"dialect": "sqlite", "view": "v"}, "`view` needs `table`"),
        ({"dialect": "sqlite", "dbt": True}, "`dbt` needs `table`"),
        ({"dialect": "sqlite", "table": "t", "view": "v", "dbt": True}, "not both"),
        ({"dialect": "sqlite", "table": "a.b.c", "dbt": True}, "source.table"),
        ({"dialect": "sqlite", "table": "a..b"}, "not a table name"),
        ({"dialect": "sqlite", "table": "", "dbt": True}, "not a table name"),
        ({"dialect": "sqlite", "rule_column": "why"}, "needs `table`"),
        ({"dialect": "sqlite", "table": "t", "rule_column": "Prediction"}, "different names"),
        ({"dialect": "sqlite", "class_name": "A"}, "`class_name` does not go with to='sql'"),
    ],
)
def test_contradictory_options(options, message):
    with pytest.raises(OptionError, match=message):
        MODEL.export("sql", **options)


@pytest.mark.parametrize(
    ("dialect", "model", "message"),
    [
        ("postgresql", one_test("é" * 32, Operator.EQUAL, "a"), "63 bytes"),
        ("mysql", one_test("a ", Operator.EQUAL, "a"), "no space at its end"),
        ("spark", one_test("${x}", Operator.EQUAL, "a"), "variable"),
        ("bigquery", one_test("a.b", Operator.EQUAL, "a"), "cannot have a column named 'a.b'"),
        ("oracle", one_test('a"b', Operator.EQUAL, "a"), "double quote"),
        ("oracle", one_test("c", Operator.EQUAL, ""), "Rule R1: Oracle takes empty text for NULL"),
        ("oracle", one_test("c", Operator.IN, tuple(map(str, range(1001)))), "1,000 values"),
        ("sqlite", one_test("c", Operator.EQUAL, "a\0"), "U\\+0000"),
        ("duckdb", one_test("x", Operator.EQUAL, 2**53 + 1, Kind.NUMBER), "cannot hold 9007199254740993"),
        ("clickhouse", one_test("d", Operator.LESS, datetime.date(1899, 1, 1), Kind.DATE), "years 1900 to 2299"),
        ("duckdb", lists.with_names(["age", "Age"]), "cannot tell 'age' from 'Age'"),
        ("clickhouse", lists.with_names(["Prediction"]), "`prediction_column`"),
    ],
)
def test_what_a_dialect_cannot_express_is_refused(dialect, model, message):
    with pytest.raises(ExportError, match=message):
        model.export("sql", dialect=dialect, table="t")


def test_an_input_may_be_named_prediction_once_the_output_is_not(scratch_database):
    sql = lists.with_names(["prediction"]).export(
        "sql", dialect=scratch_database.dialect, table="t", prediction_column="label"
    )
    rows = scratch_database.run("CREATE TABLE t (prediction INTEGER)", "INSERT INTO t VALUES (2)", sql)
    assert rows == [(2, "yes", "prediction!")]


def test_a_list_too_long_for_comfort_warns():
    with pytest.warns(ExportWarning, match="Spark may be very slow"):
        lists.long_list(1001).export("sql", dialect="spark")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_select_states_each_condition_once_and_guards_each_input_once(dialect):
    model = parse("""input x: number input city: text let half = x / 2
        rule a: if x > 12345 and city = "Oslo" then "yes" rule b: if half < 7 and city != "Rome" and x > 1 then "no"
    """)
    sql = re.sub("--.*", "", model.export("sql", dialect=dialect, table="t", outputs=["reason"]))
    sql = re.sub("'[^']*“[^']*'", "", sql)
    assert (sql.count("12345"), sql.count("Oslo")) == (1, 1)
    assert len(re.findall('(?i)city[]`"]?(::| AS STRING| COLLATE| [+]|[)])', sql)) <= 1 or dialect == "mysql"
    plain = model.export("sql", dialect=dialect, table="t", plain=True).splitlines()
    assert not any(re.search("(?i)COLLATE|NaN|binary", line) for line in plain if "/ 2" not in line)


@pytest.mark.parametrize("dialect", ["snowflake", "oracle"])
def test_ordinary_names_are_put_in_capitals_where_the_engine_does_so(dialect):
    model = lists.with_names(["age", "Monthly charges"])
    usual, exact = (model.export("sql", dialect=dialect, table="crm.t", exact_names=each) for each in (False, True))
    assert all(name in usual for name in ('"AGE"', '"Monthly charges"', '"CRM"."T"', '"RULE_ID"'))
    assert all(name in exact for name in ('"age"', '"crm"."t"', '"rule_id"'))


@pytest.mark.parametrize("scratch_database", ["duckdb", "postgresql"], indirect=True)
def test_a_timestamp_has_its_day_in_the_zone_that_is_given(scratch_database):
    model = parse('input d: date input e: date rule R1: if d = 2024-01-31 and e = 2024-01-31 then "yes"')
    setup = ("CREATE TABLE t (d TIMESTAMPTZ, e DATE)", "INSERT INTO t VALUES ('2024-01-31 20:00-05', '2024-01-31')")
    sql = model.export("sql", dialect=scratch_database.dialect, table="t", time_zone="America/New_York")
    assert scratch_database.run(*setup, "SET TimeZone = 'UTC'", f"SELECT prediction FROM ({sql}) scored") == [("yes",)]


def test_bigquery_refuses_a_view_that_is_too_long():
    model = lists.long_list(1500)
    model.export("sql", dialect="bigquery", table="t")
    with pytest.raises(ExportError, match="262,144 characters in a view"):
        model.export("sql", dialect="bigquery", table="t", view="v")


def spelled(expression):
    """Work out the text that a literal, or pieces joined with character codes, stands for."""
    if isinstance(expression, exp.Literal | exp.National):
        return expression.name
    if isinstance(expression, exp.Chr | exp.Anonymous):
        return chr(int(expression.expressions[0].name))
    return "".join(map(spelled, expression.iter_expressions()))


@pytest.mark.parametrize("dialect", NOT_RUN)
class TestDialectsThatAreOnlyParsed:
    def parsed(self, model, dialect, **options):
        [statement] = sqlglot.parse(model.export("sql", dialect=dialect, **options), NOT_RUN[dialect])
        return statement

    def accepted(self, models, dialect):
        for model in models:
            try:
                SqlWriter(model, DIALECTS[dialect])
            except ExportError:
                continue
            yield model

    def test_every_shape(self, dialect):
        assert isinstance(self.parsed(MODEL, dialect), exp.Case)
        assert list(map(str.lower, self.parsed(MODEL, dialect, table="s.t").named_selects)) == [
            "*",
            "prediction",
            "rule_id",
        ]
        assert self.parsed(MODEL, dialect, table="s.t", view="s.v").kind == "VIEW"
        assert spelled(self.parsed(parse(""), dialect)) == "no"

    def test_random_lists_keep_their_branches_and_names(self, dialect):
        only_in_the_whole_suite()
        models = list(self.accepted([model for model, _ in lists.random_lists()], dialect))
        assert len(models) >= 10
        for model in models:
            case = self.parsed(model, dialect)
            assert len(case.args["ifs"]) == len(model.rules)
            assert {column.name.lower() for column in case.find_all(exp.Column)} - {"binary_double_nan"} == {
                each.name.lower() for each in model.used_inputs
            }

    def test_awkward_text_stays_text(self, dialect):
        texts = [text for text in lists.TEXTS if text or DIALECTS[dialect].has_empty_text]
        branches = self.parsed(lists.with_values(texts), dialect).args["ifs"][::3]
        assert [spelled(branch.args["true"]) for branch in branches] == texts
        compared = [spelled(branch.this.expression.expression) for branch in branches]
        assert compared == [text + DIALECTS[dialect].text_end for text in texts]
