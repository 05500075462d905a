import datetime
import json

import numpy as np
import pyarrow as pa
import pytest
from support.made_up import noisy, transactions
from support.typed_rows import RULES, typed_loans

import rulegen
from rulegen.backends import patterns

LOANS = typed_loans(600)


def same_evaluation(model, rows, place, **options):
    found = rulegen.evaluate(model, place.table, **place.keywords, **options)
    assert found == rulegen.evaluate(model, rows, **options)
    return found


def test_counts_are_those_of_the_same_rows_in_memory(engine, store):
    place, model = store(engine, LOANS), rulegen.loads(RULES)
    found = same_evaluation(model, LOANS, place)
    assert found.unlabelled and all(rule.decided for rule in found.rules[:3] + found.rules[4:])
    assert list(same_evaluation(model, LOANS, place, by="Seen").groups) == [
        "2024-01",
        "2024-02",
        "2024-03",
        "(missing)",
    ]
    for by in ("home", "insured"):
        assert len(same_evaluation(model, LOANS, place, by=by).groups) > 2
    assert next(iter(same_evaluation(model, LOANS, place, by="fee").groups)).startswith("up to ")


def test_update_and_reorder_write_the_same_file(engine, store, tmp_path):
    place, here, there = store(engine, LOANS), tmp_path / "here.rules", tmp_path / "there.rules"
    for file in (here, there):
        file.write_text(RULES, "utf-8")
    expected = rulegen.evaluate(here, LOANS, reorder=True)
    assert rulegen.evaluate(there, place.table, **place.keywords, reorder=True) == expected
    assert expected.reordered_rows and there.read_bytes() == here.read_bytes() != RULES.encode()


def test_a_column_stored_as_another_type_is_read_as_in_memory(engine, store):
    rows = pa.table(
        {
            "charges": ["10.5", "", "200", None, "9", "200"],
            "zip": [1234, 99, None, 1234, 5, 7],
            "member": [True, False, None, False, True, False],
            "paper": ["yes", "no", "yes", None, "no", "yes"],
            "since": ["2024-01-31", "2024-02-01", None, "2023-05-05", "2024-03-01", "2024-01-01"],
            "y": [1, 0, 0, 1, None, 0],
        }
    )
    model = rulegen.loads("""format 1 target y
        input charges: number input zip: text input member: text ("No", "Yes") input paper: boolean input since: date
        rule a: if charges > 9.5 and member = "Yes" then true
        rule b: if zip = "1234" then true
        rule c: if paper = true and since <= 2024-01-31 then true
        rule d: if charges is missing then false
        default false""")
    place = store(engine, rows)
    assert [rule.decided for rule in same_evaluation(model, rows, place).rules] == [1, 1, 1, 1, 1]
    assert len(same_evaluation(model, rows, place, by="since").groups) == 4


def test_a_word_among_numbers_is_an_error(engine, store):
    place = store(engine, pa.table({"x": ["1", "many", "3"], "y": ["a", "b", "a"]}))
    model = rulegen.loads('format 1 target y input x: number rule r: if x <= 2 then "a" default "b"')
    with pytest.raises(rulegen.RulegenError, match="many") as raised:
        rulegen.evaluate(model, place.table, **place.keywords)
    assert "JSON" not in str(raised.value) and "row" not in str(raised.value)


def test_lists_of_no_rules_and_of_many(engine, store):
    random = np.random.default_rng(0)
    rows = pa.table({"x": random.integers(140, size=300), "y": random.integers(2, size=300)})
    place = store(engine, rows)
    many = "".join(f"rule r{at}: if {at} <= x <= {at + 2} then {at % 2}\n" for at in range(130))
    for rules in ("", many):
        same_evaluation(rulegen.loads(f"format 1 target y input x: number {rules} default 0"), rows, place)


def test_tables_that_do_not_fit_the_list(store):
    model = rulegen.loads(RULES)
    for number, (rows, message) in enumerate(
        [
            (LOANS.drop_columns("age"), 'no column "age"'),
            (LOANS.drop_columns("outcome"), 'no column "Outcome"'),
            (LOANS[:0], "no rows"),
            (LOANS.filter(LOANS["outcome"].is_null()), "no row has a value"),
            (LOANS.drop_columns("outcome").append_column("outcome", LOANS["home"]), "none of the list's labels"),
        ]
    ):
        place = store("sqlite", rows, f"t{number}")
        with pytest.raises(rulegen.TableError, match=message):
            rulegen.evaluate(model, place.table, **place.keywords)


def test_too_many_groups_are_refused_and_never_cut_short(store, monkeypatch):
    monkeypatch.setattr(patterns, "MOST_PATTERNS", 100)
    place = store("duckdb", LOANS)
    with pytest.raises(rulegen.EngineError, match=r"more than 100 groups.*`by`"):
        rulegen.evaluate(rulegen.loads(RULES), place.table, **place.keywords, by="age")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "-03:30", "UTC"])
def test_a_parquet_timestamp_counts_as_the_day_in_its_own_zone(store, zone):
    moments = [datetime.datetime(2024, 1, 31, tzinfo=datetime.UTC) + datetime.timedelta(hours=at) for at in range(48)]
    rows = pa.table({"t": pa.array(moments, pa.timestamp("us", zone)), "y": ["a", "b"] * 24})
    model = rulegen.loads('format 1 target y input t: date rule r: if t <= 2024-01-31 then "a" default "b"')
    found = same_evaluation(model, rows, store("parquet", rows), by="t")
    assert found.rules[0].covered == {"Asia/Tokyo": 15, "-03:30": 28, "UTC": 24}[zone]


@pytest.mark.parametrize("where", ["sqlite", "parquet"])
def test_the_command(where, store, run, tmp_path):
    place, rules = store(where, LOANS), tmp_path / "loans.rules"
    rules.write_text(RULES, "utf-8")
    result = run("evaluate", rules, *place.arguments, "--json", "--update", "--by", "home")
    expected = rulegen.evaluate(rulegen.loads(RULES), LOANS, by="home")
    assert json.loads(result.stdout) == json.loads(json.dumps(expected.as_dict()))
    assert rulegen.load(rules).rules[0].statistics.rows == expected.rules[0].covered


def test_weights_and_costs_are_those_of_the_same_rows_in_memory(engine, store):
    place, model, goal = store(engine, LOANS), rulegen.loads(RULES), {"weight": "exposure", "cost": "bad:good=5"}
    there, here = rulegen.evaluate(model, place.table, **place.keywords, **goal), rulegen.evaluate(model, LOANS, **goal)
    assert there.weighted and there.accuracy != rulegen.evaluate(model, LOANS).accuracy

    def figures(found):
        by_rule = [(rule.decided, rule.hit_rate, rule.bound, rule.loss, *rule.interval) for rule in found.rules]
        return [found.accuracy, found.cost, found.baseline_cost, *found.interval, *sum(by_rule, ())]

    assert figures(there) == pytest.approx(figures(here))


def test_hit_rates_are_monitored_in_place(store, engine):
    model, later = rulegen.learn(noisy(rows=2000), "y"), noisy(seed=1, rows=900).drop(columns="y")
    later["a"] += 1
    place = store(engine, pa.Table.from_pandas(later))
    monitoring = rulegen.evaluate(model, place.table, **place.keywords)
    assert monitoring.shifted and monitoring.rules == rulegen.evaluate(model, later).rules


def test_words_formulas_and_alternatives_in_place(store, engine):
    rows = transactions(900).assign(items=lambda rows: rows.index % 4, code=lambda rows: (rows.index % 3).astype(str))
    place = store(engine, pa.Table.from_pandas(rows))
    written = rulegen.loads(
        "format 2 target category input description: text any case input amount: number input items: number "
        'input code: number let each = amount / items rule a: if each > 30 or code = 1 and description contains "o" '
        'then "food" rule b: if description starts with "pos s" or each is missing then "bills" default "leisure"'
    )
    learned = rulegen.learn(place.table, "category", sample=600, let="each = amount / items", **place.keywords)
    assert rulegen.evaluate(learned, rows).accuracy == 1
    for model in (written, learned):
        assert rulegen.evaluate(model, place.table, **place.keywords).rules == rulegen.evaluate(model, rows).rules
    if engine == "spark":
        scored = written.explain(place.table).toPandas().sort_values(["description", "amount"])
        assert scored["rule_id"].tolist() == written.explain(scored[rows.columns])["rule_id"].tolist()
