"""Seeded random CASE statements, imported, agree with the engines that run the originals."""

import datetime
import itertools
import random

import pandas as pd
import pytest
from support.scope import scaled

import rulegen
from rulegen.backends.database import connect

NUMBERS = [None, -2.0, 0.0, 0.5, 1.0, 2.0, 4.0]
TEXTS = [None, "", "a", "A", "ab", "aba", "ABA", "abba", "a%", "a_b", "b a", "O'N"]
DAYS = [None, *(datetime.date(2024, 1, day) for day in (1, 2, 31))]
COLUMNS = {"x": NUMBERS, "y": NUMBERS, "s": TEXTS, "u": TEXTS, "d": DAYS, "e": DAYS, "f": [None, True, False]}
TYPES = {"x": "float8", "y": "float8", "s": "text", "u": "text", "d": "date", "e": "date", "f": "boolean"}
SEEDS = scaled(150)
SIGNS = ["=", "<>", "<", "<=", ">", ">="]


def literal(value):
    if value is None or isinstance(value, bool | float):
        return {None: "NULL"}.get(value, str(value))
    return f"DATE '{value}'" if isinstance(value, datetime.date) else "'" + value.replace("'", "''") + "'"


class Writer:
    def __init__(self, seed, divides_by_zero):
        self.pick, self.divides_by_zero = random.Random(seed).choice, divides_by_zero

    def constant(self, values):
        return literal(self.pick([*values, *values[1:], *values[1:]]))

    def number(self, depth):
        def inner():
            return self.number(depth - 1)

        forms = [
            lambda: f"COALESCE({inner()}, {self.constant(NUMBERS)})",
            lambda: f"COALESCE({inner()}, {inner()})",
            lambda: f"NULLIF({inner()}, {self.pick([self.constant(NUMBERS), 'y'])})",
            lambda: f"({inner()} {self.pick('+-*')} {self.pick([inner(), '2', '0.5'])})",
            lambda: f"({inner()} * 1.0 / NULLIF({inner()}, 0))",
            lambda: f"({inner()} * 1.0 / {self.pick('xy') if self.divides_by_zero else 2})",
            lambda: f"(-{inner()})",
            lambda: f"CASE WHEN {self.test(depth - 1)} THEN {inner()} {self.pick(['', 'ELSE 1', 'ELSE y'])} END",
        ]
        return self.pick(forms)() if depth > 0 and self.pick([True, False]) else self.pick("xy")

    def text(self):
        fixed = self.constant(TEXTS)
        return self.pick(
            ["s", "s", "LOWER(u)", "UPPER(u)", "LOWER(s)", f"COALESCE(s, {fixed})", f"NULLIF(LOWER(u), {fixed})"]
        )

    def test(self, depth):
        def inner():
            return self.test(depth - 1)

        no, sign = self.pick(["", "NOT "]), self.pick(SIGNS)
        pattern = self.pick(["a%", "%a", "%b%", "ab%ba", "%", "a", "A%", "a!%%", "%!_%", "", "a%a"])
        forms = [
            lambda: f"{self.number(depth)} {sign} {self.constant(NUMBERS)}",
            lambda: f"{self.constant(NUMBERS)} {sign} {self.number(depth)}",
            lambda: f"{self.number(depth)} {sign} {self.number(depth - 1)}",
            lambda: f"{self.number(depth)} {no}BETWEEN {self.constant(NUMBERS)} AND {self.pick(['y', '2'])}",
            lambda: f"{self.number(depth)} {no}IN ({self.constant(NUMBERS)}, {self.constant(NUMBERS)})",
            lambda: f"{self.pick([self.number(depth), self.text(), 'd'])} IS {no}NULL",
            lambda: f"{self.text()} {self.pick(SIGNS[:2])} {self.constant(TEXTS)}",
            lambda: f"{self.text()} {no}IN ({self.constant(TEXTS)}, {self.constant(TEXTS)})",
            lambda: f"{self.text()} {no}{self.pick(['LIKE', 'LIKE', 'ILIKE'])} '{pattern}' ESCAPE '!'",
            lambda: f"{self.text()} IS {no}DISTINCT FROM {self.constant(TEXTS)}",
            lambda: self.pick([f"d {sign} {self.constant(DAYS)}", f"d {sign} e", f"e - d {sign} 1"]),
            lambda: self.pick(["f", f"f IS {no}TRUE", "f = FALSE", "COALESCE(f, TRUE)"]),
        ]
        joined = [
            lambda: f"({inner()} AND {inner()})",
            lambda: f"({inner()} OR {inner()})",
            lambda: f"NOT ({inner()})",
            lambda: f"({inner()}) IS {no}{self.pick(['TRUE', 'FALSE', 'NULL'])}",
        ]
        return self.pick(self.pick([forms, joined]) if depth > 0 else forms)()

    def decision(self, depth=1):
        def result():
            return self.decision(depth - 1) if depth and self.pick([True, False, False]) else f"'{self.pick('pqrs')}'"

        if self.pick([True, False, False, False]):
            subject, values = self.pick([(self.text(), TEXTS), (self.number(1), NUMBERS)])
            arms = [f"WHEN {self.constant(values)} THEN {result()}" for _ in range(2)]
            return f"CASE {subject} {' '.join(arms)} ELSE {result()} END"
        return f"CASE {' '.join(f'WHEN {self.test(2)} THEN {result()}' for _ in range(3))} ELSE {result()} END"


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_an_imported_case_gives_what_the_engine_gives(dialect, request):
    pick = random.Random(0).choice
    rows = [
        [*pair, *(pick(COLUMNS[name]) for name in "sudef")]
        for pair in itertools.product(NUMBERS, NUMBERS)
        for _ in range(12)
    ]
    table = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)
    url = "duckdb://" if dialect == "duckdb" else request.getfixturevalue("postgresql_url")
    with connect(url, temporary_tables=True) as database:
        database.run(f"CREATE TEMPORARY TABLE cases (n int, {', '.join(map(' '.join, TYPES.items()))})")
        values = (f"({at}, {', '.join(map(literal, row))})" for at, row in enumerate(rows))
        database.run(f"INSERT INTO cases VALUES {', '.join(values)}")
        for seed in range(SEEDS):
            sql = f"SELECT {Writer(seed, dialect == 'duckdb').decision()} AS answer FROM cases ORDER BY n"
            model = rulegen.loads(str(rulegen.from_sql(sql, dialect=dialect, data=table)))
            theirs, ours = [answer for (answer,) in database.rows(sql)], model.predict(table).tolist()
            wrong = [row for row, one, other in zip(rows, theirs, ours, strict=True) if one != other]
            assert not wrong, f"{seed}: {sql}\n{model}\n{wrong[0]}"
