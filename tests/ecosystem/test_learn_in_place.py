from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.engines import servers
from support.scope import only_in_the_whole_suite
from support.typed_rows import typed_loans

import rulegen
from rulegen.columns.sampling import share_out
from rulegen.model import Statistics
from rulegen.model.bounds import lower_bound
from rulegen.model.figures import rounded_share
from rulegen.review.evaluate import recounted

LOANS = typed_loans(3000)


def learn(place, target="outcome", **options):
    return rulegen.learn(place.table, target, **place.keywords, **options)


def summary(place, target="outcome", **options):
    return rulegen.summary(place.table, target, **place.keywords, **options)


def assert_counts_all_rows(model, rows):
    assert model.rules and recounted(model, rulegen.evaluate(model, rows)) == model
    bounds = [rule.bound for rule in model.rules]
    assert bounds == sorted(bounds, reverse=True)


def test_a_table_below_the_sample_size_gives_the_file_that_its_rows_do(engine, store):
    only_in_the_whole_suite()
    expected = rulegen.learn(LOANS, "outcome")
    assert len(expected.used_inputs) == 8
    assert str(learn(store(engine, LOANS))) == str(expected)


def test_rules_from_a_sample_are_counted_on_all_rows(engine, store):
    place = store(engine, LOANS)
    found = summary(place, sample=1000)
    assert_counts_all_rows(found.model, LOANS)
    evaluation = rulegen.evaluate(found.model, LOANS)
    assert found.training.accuracy == evaluation.accuracy > 0.85
    said = f"a sample of 1,000 rows, of {evaluation.rows:,}"
    assert said in str(found) and f"Left out {evaluation.unlabelled} rows" in str(found)
    assert f"# Learned from a sample of 1,000 of the table's {evaluation.rows:,} rows." in str(found.model)
    if engine == "spark":
        place.table = place.table.repartition(3)
    assert learn(place, sample=1000) == found.model == rulegen.loads(str(found.model))


def test_a_sample_keeps_rare_classes_and_spreads_over_repeated_rows(engine, store):
    """The table is sorted and has few different rows, so neither its start nor a hash of its values would do."""
    rows = pa.table({"part": np.repeat(list("pqrs"), 1500), "y": np.repeat([0, 1, 2, 0], [4000, 1700, 6, 294])})
    problem = summary(store(engine, rows), "y", sample=600).learning.problem
    labels, [part] = problem.training.target.values, problem.training.columns
    assert np.bincount(labels).tolist() == [426, 168, 6]
    assert np.bincount(labels, problem.goal.row_weights) / 600 == pytest.approx(np.array([4294, 1700, 6]) / 6000)
    assert np.bincount(part.values) == pytest.approx([150] * 4, abs=40)


def test_the_seed_chooses_the_sample(store):
    place = store("duckdb", LOANS)
    first, second = (summary(place, sample=300, seed=seed, use="id").learning.problem.training for seed in (0, 1))
    assert 10 < len(set(first.columns[0].values) & set(second.columns[0].values)) < 90


@pytest.mark.parametrize("sizes", [[10**9, 5, 10**6], [50, 50], [1] * 30 + [9000], [700] * 20])
@pytest.mark.parametrize("size", [1, 99, 5000])
def test_every_class_has_a_part_of_the_sample(sizes, size):
    quotas, _ = share_out(np.array(sizes), size)
    assert (quotas >= 1).all() and (quotas <= sizes).all()
    assert quotas.sum() == min(size, sum(sizes)) or size <= len(sizes)


@pytest.fixture
def loans(store):
    return store("duckdb", LOANS)


def test_limits_hold_on_all_rows(loans):
    model = learn(loans, sample=500, min_support=200, max_rules=4, max_conditions=1)
    assert_counts_all_rows(model, LOANS)
    assert len(model.rules) <= 4 and all(rule.decided >= 200 for rule in rulegen.evaluate(model, LOANS).rules[:-1])


def test_focus_has_its_precision_on_all_rows(loans):
    model = learn(loans, sample=400, focus="bad", min_precision=0.96)
    assert_counts_all_rows(model, LOANS)
    for rule in rulegen.evaluate(model, LOANS).rules[:-1]:
        assert rule.label == "bad" and min(rule.precision, rule.covered_correct / rule.covered) >= 0.96


@pytest.mark.parametrize("options", [{"method": "classic"}, {"prune": "reduced-error"}, {"types": {"age": "text"}}])
def test_other_methods_and_types(loans, options):
    assert_counts_all_rows(learn(loans, sample=800, **options), LOANS)


@pytest.mark.parametrize(
    ("where", "options"),
    [
        *((where, {"weight": "exposure"}) for where in ("sqlite", "postgresql", "mariadb")),
        ("duckdb", {"balance": True}),
        ("duckdb", {"balance": True, "weight": "exposure"}),
    ],
)
def test_weighted_bounds_are_those_of_all_rows(store, where, options):
    model = learn(store(where, LOANS), sample=800, **options)
    table = LOANS.to_pandas().dropna(subset="outcome")
    weights = table["exposure"] if "weight" in options else pd.Series(1.0, table.index)
    if "balance" in options:
        weights = weights / weights.groupby(table["outcome"]).transform("sum")
    weights = weights / weights.mean()
    assert model.rules and options.get("weight") not in model.kinds
    for rule in model.rules:
        met = replace(model, rules=(rule,)).explain(table)["rule_id"] == rule.id
        right = met & (table["outcome"] == rule.label)
        bound = lower_bound(weights[right].sum(), weights[met].sum())
        assert rule.statistics == Statistics(met.sum(), right.sum(), rounded_share(bound), weighted=True)


def test_kept_rules_stay_on_top(loans):
    kept = rulegen.loads("""format 1 target Outcome input net_income: number input ID: number
        rule mine: if net_income > 70 and ID > 10 then "good"
        default "good" """)
    found = summary(loans, sample=800, keep=kept, ignore="id,fee", cv=2, test=LOANS)
    model = found.model
    assert model.rules[0] == kept.rules[0] and "fee" not in model.kinds and "Net income" not in model.kinds
    assert recounted(model, rulegen.evaluate(model, LOANS)).rules[1:] == model.rules[1:]
    assert found.training.accuracy == found.test.accuracy and "only cross-validation is of the sample" in str(found)
    assert str(learn(loans, sample=900, keep=model)).count("Learned from a sample") == 1


@pytest.mark.parametrize(("extra", "values"), [(0, ("p", "q")), (2, ())])
def test_an_input_lists_no_values_if_the_sample_missed_some(store, extra, values):
    words = ["p", "q"] * 20_000 + [f"rare {at}" for at in range(extra)] + ["unlabelled"]
    rows = pa.table({"c": words, "y": [*(word == "p" for word in words[:-1]), None]})
    assert learn(store("duckdb", rows), "y", sample=60).inputs[0].values == values


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimate": "validation"}, "raise `sample`"),
        ({"prune": "reduced-error", "validation": LOANS}, "give `validation` a fraction"),
        ({"weight": np.ones(3000)}, "weights as a column"),
        ({"weight": "age"}, "has none in 1"),
        ({"weight": "home"}, "stored as numbers"),
        ({"target": "id"}, "more than 1,000 different values"),
        ({"target": "outcom"}, 'Did you mean "outcome"'),
        ({"target": None}, "`target`"),
        ({"min_support": 3000}, "more than the 2,8"),
        ({"sample": 0.5}, "whole number"),
        ({"ignore": "outcome"}, "both ignored and used"),
    ],
)
def test_refusals(loans, options, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        learn(loans, **{"sample": 500} | options)


def test_a_big_parquet_file_is_sampled_by_default(run, tmp_path, monkeypatch):
    only_in_the_whole_suite()
    parquet.write_table(LOANS, tmp_path / "loans [1].parquet")
    monkeypatch.setattr("rulegen.learning.stored.DEFAULT_SAMPLE", 500)
    arguments = ("learn", "loans [1].parquet", "--target", "outcome")
    assert run(*arguments).stdout == str(rulegen.learn(LOANS, "outcome"))
    monkeypatch.setattr("rulegen.backends.parquet.MOST_VALUES_IN_MEMORY", 10_000)
    result = run(*arguments, "--trace")
    assert "a sample of 500 rows" in result.stderr and "path " in result.stderr
    assert result.stdout == str(rulegen.learn(tmp_path / "loans [1].parquet", "outcome"))
    assert_counts_all_rows(rulegen.loads(result.stdout), LOANS)
    assert "sample" not in run(*arguments, "--missing", "größe").stderr


def test_a_partitioned_folder_has_its_partitions_as_columns(tmp_path):
    rows, folder = LOANS.drop_null(), tmp_path / "year=2024"
    parquet.write_to_dataset(rows, folder, partition_cols=["outcome"])
    (folder / "_SUCCESS").touch()
    assert_counts_all_rows(rulegen.learn(folder, "outcome", sample=500), rows)


def test_the_command_learns_from_a_database(store, run):
    place = store("sqlite", LOANS)
    result = run("learn", *place.arguments, "--target", "outcome", "--sample", 700, "-o", "loans.rules")
    assert result.exit_code == 0 and "a sample of 700 rows" in result.stderr
    assert rulegen.load("loans.rules") == learn(place, sample=700)


def test_kept_rules_read_a_boolean_as_their_own_words(store):
    kept = rulegen.loads("""format 1 target outcome input insured: text ("No", "Yes")
        rule mine: if insured = "Yes" then "good"
        default "good" """)
    found = summary(store("duckdb", LOANS), sample=800, keep=kept)
    assert found.learning.problem.taken.mean() == pytest.approx(0.475, abs=0.06)
    assert found.training.accuracy == rulegen.evaluate(found.model, LOANS).accuracy


def test_sqlite_columns_of_mixed_values_in_many_batches(store, monkeypatch):
    monkeypatch.setattr("rulegen.backends.database._BATCH_ROWS", 7)
    sizes = [None] * 10 + [*range(20)] + [at + 0.5 for at in range(20)] + [""] * 10
    rows = pd.DataFrame({"size": sizes, "y": [size not in (None, "") and size > 9 for size in sizes]})
    url = store("sqlite", LOANS[:1]).keywords["db"]
    values = ", ".join(f"({size!r}, {y}, 1)".replace("None", "NULL") for size, y in rows.itertuples(index=False))
    servers.run(url, "CREATE TABLE t (size NUMERIC, y BOOLEAN, w REAL)", f"INSERT INTO t VALUES {values}")
    assert rulegen.learn("t", "y", db=url) == rulegen.learn(rows, "y")
    assert_counts_all_rows(rulegen.learn("t", "y", db=url, sample=50), rows)
    servers.run(url, "UPDATE t SET w = 'heavy' WHERE size = 3")
    with pytest.raises(rulegen.TableError, match="has none in 1 of"):
        rulegen.learn("t", "y", db=url, sample=10, weight="w")


def test_postgresql_types_of_its_own(store):
    url = store("postgresql", LOANS[:1]).keywords["db"]
    servers.run(
        url,
        "CREATE TYPE mood AS ENUM ('sad', 'glad')",
        """CREATE TABLE t AS SELECT
            md5(n::text)::uuid AS token, json_build_object('n', n % 2) AS notes, ARRAY[n] AS list,
            n::text::bytea AS bytes, n * interval '1 hour' AS wait,
            (ARRAY['sad', 'glad'])[n % 2 + 1]::mood AS mood, (ARRAY['a', 'bc', 'def'])[n % 3 + 1]::char(3) AS code,
            CASE WHEN n % 7 = 0 THEN 'NaN' ELSE n % 7 / 3.0 END::numeric AS share,
            timestamptz '2024-01-01 23:30+00' + n % 11 * interval '1 day' AS seen,
            (n % 2 = 0 AND n % 3 = 1 OR n % 7 = 0 OR n % 11 > 8)::int::numeric AS y
        FROM generate_series(1, 900) AS n""",
    )
    for sample in (None, 600):
        found = rulegen.summary("t", "y", db=f"{url}&options=-ctimezone%3DAsia/Tokyo", sample=sample)
        assert found.training.accuracy == 1 and set(found.model.kinds) == {"mood", "code", "share", "seen"}
        assert "share is missing" in str(found.model) and "2024-01-10" in str(found.model)
        assert set(found.set_aside) == {"token", "notes", "list", "bytes", "wait"}
