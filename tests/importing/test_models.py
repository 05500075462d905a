"""Fitted models as rule lists."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulegen


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_gives_the_same_answers_on_and_beside_its_thresholds(seed):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(chance.normal(size=(400, 3)).round(2) * [1, 1e-3, 1e8], columns=["a", "b b", "outcome"])
    classes = np.array([["x", "y", "z"], [0, 1, 2], [True, False, True], [1.0, 2.0, 5.0]][seed])
    labels = classes[(table["a"] > 0) + chance.integers(2, size=400)]
    table = table.mask(chance.random(table.shape) < [0.2, 0.1, 0])
    tree = DecisionTreeClassifier(max_depth=7, random_state=0).fit(table, labels)
    model = rulegen.loads(str(rulegen.from_sklearn(tree)))

    limits = np.array([*tree.tree_.threshold, *(test.value for test in model.conditions if test.values)], float)
    limits = limits[np.isfinite(limits)]
    near = np.concatenate(
        [limits, np.nextafter(limits, np.inf), np.nextafter(limits, -np.inf), limits.astype(np.float32)]
    )
    rows = pd.concat([table] * 100, ignore_index=True)
    rows = rows.mask(chance.random(rows.shape) < 0.4, chance.choice(near, rows.shape)).mask(
        chance.random(rows.shape) < 0.05
    )
    assert model.predict(rows).tolist() == tree.predict(rows).tolist()
    assert len(model.rules) < tree.get_n_leaves()


def test_only_a_fitted_classification_tree_is_taken():
    for other in (DecisionTreeClassifier(), DecisionTreeRegressor().fit([[0], [1]], [0, 1]), "tree"):
        with pytest.raises(rulegen.OptionError, match="distill"):
            rulegen.from_sklearn(other)
    tree = DecisionTreeClassifier().fit([[0, 0], [0, 1]], ["a", "b"])
    assert list(rulegen.from_sklearn(tree).kinds) == ["x1"]
    assert list(rulegen.from_sklearn(tree, feature_names=["p", "q"]).kinds) == ["q"]


def loans(rows, seed):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"income": chance.integers(100, size=rows), "home": chance.choice(["own", "rent", "other"], rows)}
    )
    return table.assign(noise=chance.random(rows), bad=(table["income"] < 30) & (table["home"] != "own"))


def test_a_distilled_list_agrees_as_often_as_it_says():
    table, fresh = loans(600, 0), loans(3000, 1)
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    boosted = make_pipeline(encoder, HistGradientBoostingClassifier(max_iter=30)).fit(table.iloc[:, :-1], table["bad"])
    model = rulegen.distill(boosted, table)
    agreement = np.mean(model.predict(fresh) == boosted.predict(fresh.iloc[:, :-1]))
    assert agreement > 0.98 and abs(model.fidelity - agreement) < 0.03
    assert model.condition_count <= 4 and "bad" not in model.kinds
    assert sum(rule.decisions.decided for rule in model.all_rules) == 480 and "120 rows that it did not" in str(model)


def test_the_model_is_asked_about_made_up_rows_and_its_answers_on_held_out_ones_are_not_learned():
    class Parity:
        asked = 0

        def predict(self, rows):
            self.asked += len(rows)
            return (rows[:, 0] * 1e6).astype(int) % 2

    model = rulegen.distill(parity := Parity(), np.random.default_rng(0).random((300, 2)), target="odd")
    assert parity.asked > 3000 and model.fidelity < 0.7 and model.target == "odd"
