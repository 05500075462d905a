import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support.made_up import grades, loans, noisy

import rulegen
from rulegen.assessment.cross_validation import assign_folds
from rulegen.learning.problem import make_problem
from rulegen.options import Options


def folds_of(table, count, **options):
    return assign_folds(make_problem(table, table.columns[-1], Options(**options)), count)


def out_of_fold(table, result, **options):
    folds = folds_of(table, len(result.models), **options)
    return pd.concat([model.predict(table[folds == fold]) for fold, model in enumerate(result.models)]).sort_index()


def test_folds_are_stratified_and_even():
    table = grades().iloc[3:]
    counts = pd.crosstab(folds_of(table, 10), table.grade.to_numpy())
    assert (counts.max() - counts.min()).max() == 1
    assert np.ptp(counts.sum(axis=1)) == 1


@pytest.mark.parametrize("options", [{}, {"method": "classic"}, {"balance": True, "max_rules": 3}])
def test_a_fold_learns_what_its_rows_alone_would_teach(options):
    table = noisy(classes=3)
    table.loc[7, "c"] = "only here"
    result, folds = rulegen.cross_validate(table, "y", cv=3, **options), folds_of(table, 3)
    assert list(result.models) == [rulegen.learn(table[folds != fold], "y", **options) for fold in range(3)]


@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).uniform(0, 5, 400)])
def test_figures_agree_with_scikit_learn(weights):
    table = noisy(classes=3)

    def run(**goal):
        result = rulegen.cross_validate(table, "y", cv=4, weight=weights, **goal)
        return result.score, out_of_fold(table, result, weight=weights)

    score, predicted = run(balance=True)
    assert score.accuracy == pytest.approx(metrics.accuracy_score(table.y, predicted, sample_weight=weights))
    expected = metrics.balanced_accuracy_score(table.y, predicted, sample_weight=weights)
    assert score.balanced_accuracy == pytest.approx(expected)

    score, predicted = run(focus="m")
    expected = metrics.precision_recall_fscore_support(
        table.y == "m", predicted == "m", average="binary", sample_weight=weights
    )
    assert (score.precision, score.recall) == pytest.approx(expected[:2])

    score, predicted = run(cost="m:k=6")
    prices = np.where((table.y == "m") & (predicted == "k"), 6, table.y != predicted)
    assert score.cost == pytest.approx(np.average(prices, weights=weights))


@pytest.mark.parametrize("method", ["compact", "classic"])
@pytest.mark.parametrize("goal", [{}, {"balance": True}, {"focus": "lone"}, {"cost": "lone:k=100"}])
def test_a_class_that_most_folds_lack(method, goal):
    table = noisy(rows=100)
    table.loc[0, "y"] = "lone"
    result = rulegen.cross_validate(table, "y", cv=3, method=method, **goal)
    assert result.score.rows == 100
    lone = result.score.classes.index("lone")
    assert (result.score.confusion[lone].sum(), result.score.confusion[lone, lone]) == (1, 0)
    json.dumps(result.as_dict(), allow_nan=False)


def test_a_validation_table_serves_every_fold_and_is_never_scored():
    result = rulegen.cross_validate(
        noisy(), "y", cv=3, method="classic", prune="reduced-error", validation=noisy(1, 90)
    )
    assert result.score.rows == 400


def test_noise_is_not_mistaken_for_skill():
    result = rulegen.summary(noisy(noise=1), "y", cv=5, method="classic", prune="none")
    assert result.training.accuracy > 0.6 > result.cross_validation.score.accuracy


@pytest.mark.parametrize(("cv", "message"), [(1, "2 or more"), (2.5, "whole number"), (21, "the table has 20")])
def test_impossible_folds(cv, message):
    with pytest.raises(rulegen.OptionError, match=message):
        rulegen.cross_validate(noisy(rows=20), "y", cv=cv)


def test_each_step_of_a_sweep_is_what_its_options_give():
    table = noisy(classes=3, noise=0.05)
    result = rulegen.sweep(table, "y", cv=2)
    assert result.steps[0].options == {"max_rules": 1}
    assert {} in [step.options for step in result.steps]
    for step in result.steps:
        assert step.result.models == rulegen.cross_validate(table, "y", cv=2, **step.options).models
    assert result.baseline.accuracy < result.steps[0].result.score.accuracy < result.steps[2].result.score.accuracy


def test_a_sweep_stays_between_the_kept_rules_and_the_limit():
    policy = rulegen.loads(
        'format 1 target y input b: number rule a: if b = 0 then "k" rule b: if b = 1 then "k" default "k"'
    )
    result = rulegen.sweep(noisy(classes=3, noise=0.05), "y", cv=2, keep=policy, max_rules=5)
    assert [step.options["max_rules"] for step in result.steps] == [2, 3, 4, 5]


def test_the_plot_shows_the_figures_of_the_goal():
    result = rulegen.sweep(loans(), "status", cv=2, budgets=[0, 1], focus="bad")
    precision, recall = result.plot().axes
    assert (precision.get_ylabel(), recall.get_ylabel()) == ("Precision", "Recall")
    assert recall.lines[0].get_xydata().tolist() == [[0, 0], [1, result.steps[1].result.score.recall]]
