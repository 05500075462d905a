import pickle
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks
from support.made_up import noisy
from support.scope import only_in_the_whole_suite
from support.typed_rows import typed_loans

import rulegen
from rulegen import RuleClassifier
from rulegen.options import Options

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "A weight makes a row matter more, but it stays one row."
}


@parametrize_with_checks([RuleClassifier()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_passes_the_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips itself.
    check(estimator)


def test_checks_the_names_of_columns_as_scikit_learn_does():
    check_dataframe_column_names_consistency("RuleClassifier", RuleClassifier())


def test_has_every_option_of_learn_with_its_default():
    defaults = {field.name: field.default for field in fields(Options) if field.name != "weight"}
    defaults["random_state"] = defaults.pop("seed")
    assert RuleClassifier().get_params() == defaults


@pytest.mark.parametrize("options", [{}, {"focus": "bad"}, {"method": "classic"}])
def test_learns_the_list_that_learn_does(options):
    table = typed_loans(500).drop_null().to_pandas()
    X, y = table.drop(columns=["outcome", "exposure"]), table["outcome"]
    fitted = RuleClassifier(**options).fit(X, y, sample_weight=table["exposure"])
    assert fitted.rules_ == rulegen.learn(table, "outcome", weight="exposure", **options)
    assert fitted.rules_.rules and fitted.set_aside_ == {"id": "an identifier"}
    assert fitted.predict(X).tolist() == fitted.rules_.predict(X).tolist()


@pytest.mark.parametrize("as_table", [pl.from_pandas, pa.table, pd.DataFrame.to_numpy, lambda X: X.to_numpy().tolist()])
def test_takes_text_and_gaps_in_any_container(as_table):
    table = noisy()
    X, y = table.drop(columns="y"), table["y"]
    expected = RuleClassifier().fit(X, y).predict(X)
    assert (RuleClassifier().fit(as_table(X), y).predict(as_table(X)) == expected).all()


@pytest.mark.parametrize("labels", [[False, True], [-1.0, 2.0], [7, 3], pd.to_datetime(["2024-01-01", "2023-01-01"])])
def test_answers_in_the_type_of_y(labels):
    X = np.arange(40.0)[:, None] / 7
    y = np.asarray(labels)[(X[:, 0] > 2).astype(int)]
    predicted = RuleClassifier().fit(X, y).predict(X)
    assert predicted.dtype == y.dtype and (predicted == y).all()


def test_a_column_may_share_the_name_of_the_target():
    X = pd.DataFrame({"target": ["p", "q"] * 10})
    assert RuleClassifier().fit(X, [0, 1] * 10).predict(X).tolist() == [0, 1] * 10
    assert list(X.columns) == ["target"]


def test_probabilities_are_the_smoothed_counts_of_the_deciding_rule():
    X = pd.DataFrame({"c": ["p"] * 30 + ["q"] * 30})
    y = ["a"] * 27 + ["b"] * 30 + ["a"] * 3
    fitted = RuleClassifier().fit(X, y)
    expected = (np.array([[27, 3], [3, 27]]) + fitted.rules_.smoothing / 2) / (30 + fitted.rules_.smoothing)
    assert fitted.predict_proba(pd.DataFrame({"c": ["p", "q"]})) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"balance": True},
        {"cost": {("k", "l"): 9, ("m", "k"): 0.1}},
        {"focus": "m", "min_precision": 0.2},
        {"method": "classic", "prune": "none"},
        {"keep": rulegen.loads('format 1 target y input b: number rule wrong: if b > 7 then "k" default "k"')},
    ],
)
def test_the_likeliest_class_is_always_the_prediction(options):
    table = noisy(classes=3, noise=0.4)
    X = table.drop(columns="y")
    fitted = RuleClassifier(**options).fit(X, table["y"].to_numpy())
    probabilities = fitted.predict_proba(X)
    assert (fitted.classes_[probabilities.argmax(axis=1)] == fitted.predict(X)).all()
    assert probabilities.sum(axis=1) == pytest.approx(1) and probabilities.min() > 0


def test_a_row_that_weighs_nothing_is_left_out():
    table = noisy(classes=3)
    X, y, wanted = table.drop(columns="y"), table["y"], table["y"] != "m"
    fitted = RuleClassifier().fit(X, y, sample_weight=wanted * 3.0)
    assert fitted.rules_.all_rules == RuleClassifier().fit(X[wanted], y[wanted]).rules_.all_rules
    assert fitted.predict_proba(X).shape == (len(X), 3)


def test_works_in_a_pipeline_a_search_and_a_pickle():
    table = noisy()
    X, y = table.drop(columns="y"), table["y"]
    scaled = ColumnTransformer([("scaled", StandardScaler(), ["a"])], remainder="passthrough")
    pipeline = make_pipeline(scaled.set_output(transform="pandas"), RuleClassifier())
    search = GridSearchCV(pipeline, {"ruleclassifier__max_rules": [0, 8]}, cv=2, scoring="roc_auc").fit(X, y)
    assert search.best_params_ == {"ruleclassifier__max_rules": 8} and search.best_score_ > 0.7
    assert (pickle.loads(pickle.dumps(search)).predict_proba(X) == search.predict_proba(X)).all()


def test_the_core_needs_no_optional_package():
    only_in_the_whole_suite()
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["sklearn", "sqlalchemy", "duckdb", "pyspark"]))
        import pandas as pd
        from rulegen import *
        table = pd.DataFrame({"x": ["p", "q"] * 5, "y": [0, 1] * 5})
        model = learn(table, "y")
        assert evaluate(model, table).accuracy == 1 and len(model.predict(table)) == len(model.explain(table))
        assert "rulegen.engines.stored" not in sys.modules
        from rulegen import RuleClassifier
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'RuleClassifier needs scikit-learn. Install rulegen with its extra "sklearn"' in result.stderr
