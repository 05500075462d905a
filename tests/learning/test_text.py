"""Learning from free text, and from formulas. The rows are made up."""

import random
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.made_up import CHINESE_MERCHANTS, MERCHANTS, transactions

import rulegen
from rulegen.columns.pieces import Pieces, folded_texts
from rulegen.model import SEARCHES
from rulegen.model.values import folded


def pieces_of(model):
    return {test.value for test in model.conditions if test.operator in SEARCHES}


@pytest.mark.parametrize(
    "language", [{"merchants": MERCHANTS}, {"merchants": CHINESE_MERCHANTS, "forms": ("消费{}{}", "支付宝-{}{}")}]
)
def test_rules_name_the_merchants(language):
    model, fresh = rulegen.learn(transactions(**language), "category"), transactions(5000, 1, **language)
    names = [name.lower() for names in language["merchants"].values() for name in names]
    assert (model.predict(fresh) == fresh["category"]).mean() >= 0.995 and len(model.rules) <= 20
    assert all(any(name.startswith(piece) for name in names) and len(piece) > 1 for piece in pieces_of(model))
    assert model.predict(fresh.assign(description=fresh["description"].str.title())).equals(model.predict(fresh))


def test_the_order_of_the_rows_and_a_file_change_nothing(tmp_path):
    rows = transactions()
    rows.to_csv(tmp_path / "t.csv", index=False)
    learned = (rulegen.learn(each, "category") for each in (rows, rows[::-1], tmp_path / "t.csv"))
    assert len(set(map(str, learned))) == 1


def test_a_piece_that_few_texts_have_stays_out():
    rows = transactions()
    secret = pd.DataFrame(
        {"description": [f"POS ZEBEDEE {at % 4}" for at in range(60)], "amount": 1.0, "category": "x"}
    )
    assert "zebedee" not in str(rulegen.learn(pd.concat([rows, secret]), "category")).lower()


@pytest.mark.parametrize(
    ("name", "form"),
    [("ref", "{kind}-{at}"), ("contact", "{kind} {at} <{kind}@example.org>"), ("customer name", "{kind} person{at}")],
)
def test_identifiers_stay_set_aside(name, form):
    kinds = ["alpha", "beta"] * 100
    rows = pd.DataFrame({name: [form.format(kind=kind, at=at) for at, kind in enumerate(kinds)], "y": kinds})
    assert not rulegen.learn(rows, "y").rules


@pytest.mark.parametrize(
    "options",
    [
        {"method": "classic"},
        {"focus": "food"},
        {"rank": "food"},
        {"max_rules": 3},
        {"validation": transactions(300, 2), "prune": "reduced-error"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_text_goes_with_the_other_controls(options):
    rows = transactions().assign(description=lambda rows: rows["description"].mask(rows["amount"] < 3))
    traced = rulegen.trace(rows, "category", **options)
    assert pieces_of(traced.model) and rulegen.loads(str(traced.model)) == traced.model
    assert all(step.condition.column in rows for rule in traced.rules for step in rule.steps)
    assert not [finding for finding in rulegen.check(traced.model, rows) if finding.level == "warning"]


def test_folds_find_their_own_words():
    assert rulegen.cross_validate(transactions(600), "category", cv=3).score.accuracy > 0.98
    noise = transactions(600).assign(category=np.random.default_rng(0).choice(["a", "b"], 600))
    assert rulegen.cross_validate(noise, "category", cv=3).score.accuracy < 0.56


def test_kept_rules_may_search_the_same_text():
    kept = rulegen.loads(
        'format 2 target category input description: text any case rule mine: if description contains "SHELL" '
        'or description starts with "x" then "bills" default "food"'
    )
    model = rulegen.learn(transactions(), "category", keep=kept)
    assert model.rules[0].conditions == kept.rules[0].conditions and "walmart" in pieces_of(model)


def accounts(rows=1500):
    chance = np.random.default_rng(0)
    opened = pd.Timestamp("2020-01-01") + pd.to_timedelta(chance.integers(0, 900, rows), "D")
    table = pd.DataFrame({"Total debt": chance.integers(0, 900, rows), "income": chance.integers(0, 2000, rows)})
    table = table.assign(opened=opened, applied=opened + pd.to_timedelta(chance.integers(0, 200, rows), "D"))
    is_bad = (table["Total debt"] > 0.45 * table["income"]) & ((table["applied"] - opened).dt.days >= 30)
    return table.assign(y=is_bad & (table["income"] > 0))


def test_a_formula_travels_with_the_list(run):
    accounts().to_csv("t.csv", index=False)
    lets = ["--let", "burden = `total debt` / income", "--let", "days = applied - opened", "--let", "idle = income * 0"]
    model = rulegen.loads(run("learn", "t.csv", "--target", "y", "--ignore", "income", *lets).stdout)
    assert list(map(str, model.lets)) == ["burden = `Total debt` / income", "days = applied - opened"]
    assert {(test.column, test.value) for test in model.conditions} == {("burden", 0.45), ("days", 30)}
    assert model.predict(accounts()).equals(accounts()["y"].rename("prediction"))
    again = rulegen.learn(accounts(), "y", keep=model, let={"more": "income + 1"})
    assert again.lets[:2] == model.lets


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"let": "income / 2"}, "with its name"),
        ({"let": {"a": "income /"}}, "Expected"),
        ({"let": {"a": "incom / 2"}}, 'Did you mean "income"'),
        ({"let": {"a": "opened * 2"}}, "one date less another"),
        ({"let": {"a": "y * 2"}}, "is the target"),
        ({"let": {"income": "income * 2"}}, "already has a column"),
        ({"let": {"a": "income * 2"}, "focus": True, "increasing": "income"}, "no direction"),
    ],
)
def test_formulas_that_cannot_be(options, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        rulegen.learn(accounts(100), "y", **options)


def test_pieces_are_found_as_python_finds_them(monkeypatch):
    monkeypatch.setattr("rulegen.columns.pieces._BYTES_AT_ONCE", 16)
    chance = random.Random(0)
    texts = ["".join(chance.choices("abé東\0", k=chance.randrange(7))) for _ in range(300)]
    pieces = sorted({text[:3] for text in texts if text})
    finds = Pieces(pieces).found_in(pa.array([None, *texts], pa.large_string())[1:])
    expected = [
        (row, number, at == 0, at + len(piece) == len(text))
        for row, text in enumerate(texts)
        for number, piece in enumerate(pieces)
        for at in range(len(text))
        if text.startswith(piece, at)
    ]
    assert sorted(zip(*(part.tolist() for part in finds), strict=True)) == sorted(expected)


def test_arrow_and_python_agree_on_small_letters():
    letters = [chr(code) for code in range(1, 0x1F000) if unicodedata.category(chr(code)) not in ("Cs", "Cn")]
    assert folded_texts(pa.array(letters, pa.large_string())).to_pylist() == list(map(folded, letters))
