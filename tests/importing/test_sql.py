"""SQL as people write it, and what is refused."""

from pathlib import Path

import pandas as pd
import pytest
from support.scope import only_in_the_whole_suite

import rulegen
from rulegen import OptionError, RuleFileError
from rulegen.language.printer import format_conditions


def case(test):
    return f"CASE WHEN {test} THEN 'yes' ELSE 'no' END"


@pytest.mark.parametrize(
    ("dialect", "sql", "rule"),
    [
        (None, "age BETWEEN 18 AND 30 AND age > 10", "18 <= age <= 30"),
        (None, "NOT (age < 18 OR city IN ('a', 'b'))", 'age >= 18 and city not in ("a", "b")'),
        (None, "city = 'a' OR city = 'b'", 'city in ("a", "b")'),
        (None, "COALESCE(age, 0) < 18", "age < 18 or age is missing"),
        (None, "COALESCE(age, 0) > 18", "age > 18"),
        (None, "NULLIF(city, '') <> 'a'", 'city not in ("", "a")'),
        (None, "debt / NULLIF(income, 0) > 0.4", "debt_per_income > 0.4"),
        (None, "debt > income", "debt_minus_income > 0"),
        (None, "opened >= '2024-01-31'", "opened >= 2024-01-31"),
        (None, "UPPER(TRIM(note)) LIKE 'NET%'", 'note starts with "NET"'),
        (None, "LEFT(zip, 2) = '01'", 'zip starts with "01"'),
        (None, "Age > 1 AND AGE < 5", "1 < Age < 5"),
        (None, "x > 0.1 + 0.2", "x > 0.3"),
        ("postgresql", "x > 7 / 2", "x > 3"),
        ("postgresql", r"note LIKE '50\%'", 'note = "50%"'),
        ("postgresql", "(t)::text = ANY ((ARRAY['a'::character varying, 'b'])::text[])", 't in ("a", "b")'),
        ("duckdb", "a / b > 2", "a_per_b > 2 or b = 0 and a > 0 or b = 0 and a = 0"),
        ("duckdb", "date_diff('day', opened, closed) > 30", "closed_minus_opened > 30"),
        ("mysql", 'DATEDIFF(closed, opened) > 30 AND `a b` = "x"', 'closed_minus_opened > 30 and `a b` = "x"'),
        ("sqlserver", "[a b] = N'é' AND flag = 1", '`a b` = "é" and flag = 1'),
        ("oracle", "NVL(city, '') IS NULL", "city is missing"),
        ("bigquery", "STARTS_WITH(t.note, 'a') AND IFNULL(n, 0) > 1", 'note starts with "a" and n > 1'),
    ],
)
def test_a_condition_reads_as_a_person_would_write_it(dialect, sql, rule):
    assert format_conditions(rulegen.from_sql(case(sql), dialect=dialect).rules[0].conditions) == rule


@pytest.mark.parametrize(
    ("dialect", "sql", "cause"),
    [
        (None, "ROUND(x) > 1", "ROUND(x)"),
        (None, "note LIKE 'a_b'", "wildcard _"),
        (None, "note LIKE '%a%b%'", "in an order"),
        (None, r"note LIKE 'a\%'", "backslash"),
        (None, "grade >= 'C'", "collation"),
        (None, "a = 'x' AND a = b", "text a"),
        (None, "x > 5 AND x = 'high'", "earlier test"),
        (None, "x IN (SELECT y FROM t)", "SELECT y"),
        (None, "opened > CURRENT_DATE", "CURRENT_DATE"),
        (None, "CAST(x AS INT) = 1", "CAST"),
        (None, "x % 2 = 1", "x % 2"),
        (None, "TRIM(a) = 'x' AND a <> 'y'", "trimmed in one test"),
        (None, "LOWER(a) = 'a long merchant' OR a = 'X'", "letter case"),
        (None, "x > 1 AND AND", "cannot be read"),
        (None, "x > 1e999", "cannot hold"),
        ("postgresql", "x / 2 > 1.5", "remainder"),
        ("sqlite", "x / y >= 1", "remainder"),
        ("sqlite", "note LIKE 'é%'", "A to Z"),
        ("sqlserver", "note LIKE '[a-c]%'", "wildcard ["),
        ("mysql", "a - b > 3 AND a > '2024-01-01'", "days between"),
    ],
)
def test_what_has_no_exact_translation_is_refused_at_its_line(dialect, sql, cause):
    with pytest.raises(RuleFileError) as caught:
        rulegen.from_sql(f"SELECT CASE\n WHEN z = 1 THEN 'a'\n WHEN {sql} THEN 'b'\n ELSE 'c' END", dialect=dialect)
    assert caught.value.line == 3 and cause in str(caught.value)


def test_rows_without_an_answer_need_a_default_unless_there_are_none():
    sql = "CASE\n WHEN x < 5 THEN 1\n WHEN x >= 5 THEN 2\nEND"
    with pytest.raises(RuleFileError, match="no answer") as caught:
        rulegen.from_sql(sql)
    assert caught.value.line == 4 and rulegen.from_sql(sql, default=0).labels == (1, 2, 0)
    assert rulegen.from_sql(sql.replace("END", "WHEN x IS NULL THEN 3 END")).labels == (1, 2, 3)
    assert rulegen.from_sql(f"COALESCE({sql}, 9)").labels == (1, 2, 9)


def test_a_view_comes_with_its_comments_formulas_and_name(run):
    Path("v.sql").write_text(
        """-- Segments, agreed in March.
        CREATE OR REPLACE VIEW v AS
        WITH base AS (SELECT *, debt * 1.0 / NULLIF(income, 0) AS burden, ROUND(age) AS years FROM loans)
        SELECT id, CASE
          -- Too much debt.
          WHEN b.burden > 0.45 THEN TRUE -- see policy 7
          /* The young
             pay late. */
          WHEN years < 21 THEN CASE WHEN job = 'none' THEN TRUE ELSE FALSE END
          ELSE FALSE -- everyone else
        END AS risky FROM base AS b WHERE active;
        DROP TABLE loans;""",
        encoding="utf-16",
    )
    result = run("import", "v.sql", "--dialect", "postgresql")
    model = rulegen.loads(result.stdout)
    assert (model.target, str(model.lets[0])) == ("risky", "burden = debt * 1 / income")
    assert [rule.comments.lines for rule in model.all_rules] == [
        ("Too much debt.", "see policy 7"),
        ("The young", "pay late."),
        (),
        ("everyone else",),
    ]
    assert model.target_comments.lines[0] == "Segments, agreed in March."
    assert "WHERE chose rows" in result.stderr and "computes years" in result.stderr


def test_one_of_several_columns_is_chosen_by_name():
    sql = f"SELECT {case('x > 1')} AS big, {case('y > 1')} AS Tall FROM t"
    with pytest.raises(OptionError, match='"big" and "Tall"'):
        rulegen.from_sql(sql)
    assert list(rulegen.from_sql(sql, target="tall").kinds) == ["y"]
    assert rulegen.from_sql(f"UPDATE t SET size = {case('x > 1')}").target == "size"


def test_a_table_gives_the_types_and_the_spelling():
    table = pd.DataFrame(
        {"Paid": [True], "N": [3], "share": [0.5], "seen": [pd.Timestamp("2024-01-01 10:00")], "t": ["x"]}
    )
    model = rulegen.from_sql(
        case("paid = 1 AND n = '3' AND share / n > 1 AND seen < '2024-02-01'"), dialect="postgresql", data=table
    )
    assert [model.kinds[name] for name in ("Paid", "N", "seen")] == ["boolean", "number", "date"]
    for sql, cause in {
        "n / n > 0.5": "remainder",
        "seen <= '2024-02-01'": "times of day",
        "t > 5": "has it as text",
    }.items():
        with pytest.raises(RuleFileError, match=cause):
            rulegen.from_sql(case(sql), dialect="postgresql", data=table)


def test_letter_case_is_as_the_engine_has_it():
    rows = pd.DataFrame({"a": ["gold", "GOLD"]})
    for dialect, sql, count in [
        ("mysql", "a = 'Gold'", 2),
        ("sqlite", "a LIKE 'Go%'", 2),
        ("duckdb", "a LIKE 'go%'", 1),
    ]:
        assert (rulegen.from_sql(case(sql), dialect=dialect).predict(rows) == "yes").sum() == count


def test_a_failure_writes_nothing_and_input_past_a_limit_is_refused(run):
    only_in_the_whole_suite()
    nested = "x"
    for _ in range(14):
        nested = f"NULLIF(COALESCE({nested}, y + 1), z)"
    for sql in ("", "SELECT 1", case("(" * 2000 + "x > 1" + ")" * 2000), case(f"{nested} > 1"), "CASE WHEN a = 'x"):
        Path("in.sql").write_text(sql)
        result = run("import", "in.sql", "-o", "out.rules")
        assert result.exit_code == 2 and "in.sql:1" in result.stderr and not Path("out.rules").exists()
    assert run("import", "in.sql", "-o", "in.sql").exit_code == 2
