"""The rule lists that every engine must agree on, each with rows that try it."""

import datetime
import math
import random
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, given, seed, settings
from support.scope import scaled
from support.strategies import AWKWARD_NAMES, AWKWARD_TEXTS, rule_lists

import rulegen
from rulegen.logic.probes import probes
from rulegen.model import Comments, Condition, Input, Kind, Operator, Rule, Statistics
from rulegen.model.outputs import known_outputs
from rulegen.rule_list import RuleList

EXAMPLES = Path(__file__).parents[3] / "examples"
# The options that a target cannot do without.
NEEDED = {"sql": {"dialect": "sqlite"}, "dbt-schema": {"dialect": "duckdb", "table": "t", "model_name": "m"}}
MORE_AWKWARD = (
    *("a\r\nb", "${env:HOME}", "$(x)", "{% if %}", "{# x", "{{{x", "*/", "]]>", "<!--", "&amp;", "\\u000a", "\\${x}"),
    *("'; DROP TABLE t; --", '"""', "a\\\nb", ":name", "%s", "?", "-", "type: x", "<r>x</r>", "_x0041_", "@SUM(A1)"),
)
TEXTS = tuple(dict.fromkeys((*AWKWARD_TEXTS, *MORE_AWKWARD)))
NAMES = tuple(
    dict.fromkeys((*AWKWARD_NAMES, *MORE_AWKWARD, "row", "in", "for sale", "price ($)", "constructor", "l", "😀", "µ"))
)


def parse(body, default='"no"'):
    return rulegen.loads(f"format 1\ntarget outcome\n{body}\ndefault {default}\n")


def probed(model, most_rows=None):
    rows = probes(model).rows
    return model, rows if most_rows is None or len(rows) <= most_rows else random.Random(0).sample(rows, most_rows)


def frame(model, rows):
    return pd.DataFrame(rows, columns=[each.name for each in model.used_inputs], dtype=object)


def expected(model, rows):
    return list(
        model.explain(frame(model, rows), outputs=known_outputs(model))
        .astype(object)
        .itertuples(index=False, name=None)
    )


def disagreements(jobs, answers):
    """Return the first few rows on which an engine's answers differ from `explain`."""
    return [
        (str(model)[:1500], row, ours, theirs)
        for (model, rows), engines in zip(jobs, answers, strict=True)
        for row, ours, theirs in zip(rows, expected(model, rows), engines, strict=True)
        if ours != tuple(theirs)
    ][:3]


@cache
def random_lists():
    """Engines take lists in batches, so these are drawn ahead of the tests."""
    return [probed(_random_list(number)) for number in range(scaled(40))]


def _random_list(number):
    """Return the largest of a few draws: Hypothesis starts small."""
    drawn = []

    @seed(number)
    @settings(
        max_examples=8, deadline=None, database=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(rule_lists())
    def draw(model):
        drawn.append(model)

    draw()
    return max(drawn, key=lambda model: model.condition_count)


def with_values(texts):
    """Each text is a value, a member of two sets, a label and a comment."""
    rules = []
    for at, text in enumerate(texts):
        comments = Comments((text.replace("\r", " ").replace("\n", " "),))
        tests = {"equal": (Operator.EQUAL, text), "in": (Operator.IN, (text, "other"))}
        for name, (operator, value) in (tests | {"not_in": (Operator.NOT_IN, (text, "other"))}).items():
            conditions = (Condition("case", Operator.EQUAL, len(rules)), Condition("value", operator, value))
            rules.append(Rule(f"{name}_{at}", conditions, text, comments=comments))
    return RuleList("outcome", (Input("case", Kind.NUMBER), Input("value", Kind.TEXT)), tuple(rules), "no")


def with_names(names):
    """Each name is an input and the id of a rule."""
    rules = (Rule(f"{name}!", (Condition(name, Operator.GREATER, 1),), "yes") for name in names)
    return RuleList("the\n-- */ ${target}", tuple(Input(name, Kind.NUMBER) for name in names), tuple(rules), "no")


@cache
def numbers():
    """Thresholds of every size and length. Older SQLites misread 0.022454 by one step."""
    chance = random.Random(1)
    thresholds = {
        0.022454,
        0.1 + 0.2,
        1e-7,
        1e-20,
        1e15,
        2**53,
        1e22,
        3_000_000_000,
        0,
        -0.5,
        -1e16,
        123456789.12345679,
    }
    thresholds |= {chance.uniform(-1, 1) * 10 ** chance.randint(-8, 12) for _ in range(40)}
    rules = (
        Rule(f"R{at}_{part}", (Condition("x", operator, threshold),), "yes")
        for at, threshold in enumerate(sorted(thresholds))
        for part, operator in enumerate((Operator.LESS, Operator.AT_MOST))
    )
    return probed(RuleList("outcome", (Input("x", Kind.NUMBER),), tuple(rules), "no"))


@cache
def long_list(count=1000):
    """Rules of three conditions, every one of which some row reaches."""
    chance = random.Random(2)
    rules = []
    for at in range(count):
        conditions = (
            Condition("shop", Operator.EQUAL, f"s{at % 50}"),
            Condition("x", Operator.AT_MOST, round(at * 0.37, 2)),
            Condition(chance.choice("yz"), chance.choice([Operator.GREATER, Operator.LESS]), chance.randrange(100)),
        )
        rules.append(Rule(f"R{at + 1}", conditions, chance.choice("abc"), Statistics(100, 90, 0.875)))
    inputs = (Input("shop", Kind.TEXT), *(Input(name, Kind.NUMBER) for name in "xyz"))
    return RuleList("outcome", inputs, tuple(rules), "none")


@cache
def learned():
    """Lists learned from the example and from three made-up tables with gaps, tried on those rows and on probes."""
    tables = [(rulegen.read_table(EXAMPLES / "mortgages.csv"), "denied"), _subscribers(), _census(), _loans()]
    return [
        on_table(rulegen.learn(table, target=target, method=method), table.head(400))
        for table, target in tables
        for method in ("compact", "classic")
    ] + [on_table(rulegen.learn(*tables[-1], rank=1, bands="decline=5%,approve"), tables[-1][0].head(400))]


def on_table(model, table):
    used = table[[each.name for each in model.used_inputs]].astype(object)
    rows = [
        tuple(None if pd.isna(value) else float(value) if type(value) is int else value for value in row)
        for row in used.to_numpy().tolist()
    ]
    return model, rows + probed(model, 400)[1]


def _subscribers(rows=2000):
    """Made up, like a telephone company's customers: categories, money, a date and a few blanks."""
    chance = np.random.default_rng(1)
    contract = chance.choice(["Month-to-month", "One year", "Two year"], rows)
    tenure, monthly = chance.integers(0, 73, rows), chance.uniform(18, 119, rows).round(2)
    days, paperless = chance.integers(0, 900, rows), chance.random(rows) < 0.5
    risk = 2 * (contract == "Month-to-month") - tenure / 25 + monthly / 40 + 1.5 * (days > 600) + paperless - 3
    columns = {
        "Contract": contract,
        "tenure": tenure,
        "Monthly charges": monthly,
        "TotalCharges": np.where(tenure == 0, math.nan, (tenure * monthly).round(2)),
        "last contact": [datetime.date(2022, 1, 1) + datetime.timedelta(int(day)) for day in days],
        "paperless": paperless,
    }
    return pd.DataFrame(columns | {"Churn": np.where(risk > chance.logistic(size=rows) / 2, "Yes", "No")}), "Churn"


def _census(rows=2000):
    """Made up, like a census: many categories, gaps in text, and hyphens in names."""
    chance = np.random.default_rng(2)
    job, age = chance.integers(0, 14, rows), chance.integers(17, 90, rows)
    gain = np.where(chance.random(rows) < 0.1, chance.integers(1, 20_000, rows), 0)
    occupation = pd.Series([f"Occupation-{each}" for each in job]).mask(chance.random(rows) < 0.08)
    score = 2 * (job % 3 == 0) + (age > 30) + gain / 3000 - 2.5
    income = np.where(score > chance.logistic(size=rows) / 2, ">50K", "<=50K")
    return pd.DataFrame({"age": age, "occupation": occupation, "capital-gain": gain, "income": income}), "income"


def _loans(rows=2000):
    """Made up, like home equity loans: long decimals, a 0/1 target, and gaps that predict it."""
    chance = np.random.default_rng(3)
    bad = chance.random(rows) < 0.2
    columns = {
        "DEBTINC": np.where(chance.random(rows) < 0.1 + 0.5 * bad, math.nan, chance.normal(33 + 9 * bad, 6)),
        "CLAGE": np.where(chance.random(rows) < 0.05, math.nan, chance.gamma(4, 48 - 15 * bad)),
        "DELINQ": np.where(chance.random(rows) < 0.1, math.nan, chance.poisson(0.2 + bad)),
        "JOB": pd.Series(chance.choice(["Mgr", "Office", "Sales"], rows)).mask(chance.random(rows) < 0.05),
    }
    return pd.DataFrame(columns | {"BAD": bad.astype(int)}), "BAD"
