"""What a reviewer relies on beside accuracy, on a folder of Parquet tables (target last).

`text` wants a folder whose tables hold free text, and `recovery` makes up its own.
"""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import click
import numpy as np
import pandas as pd
from peers import one_hot
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from tables import read_folder

import rulegen
from rulegen.assessment.cross_validation import form_of_rule
from rulegen.model import LIMITS

Figures = Iterator[dict[str, float]]

_FEWEST_ROWS, _FEWEST_TO_RANK, _MOST_ROWS = 500, 1000, 30_000


def learned(table: pd.DataFrame, **options: object) -> rulegen.RuleList:
    return rulegen.learn(table, table.columns[-1], **options)


def thirds(table: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return StratifiedKFold(3, shuffle=True, random_state=0).split(table, table.iloc[:, -1])


def probabilities(table: pd.DataFrame) -> Figures:
    excess = []
    for seed in range(3):
        known = table.sample(frac=0.5, random_state=seed)
        new = table.drop(known.index)
        scored = learned(known).explain(new, outputs=["probability"])
        excess += list((scored.probability - (scored.prediction == new.iloc[:, -1])).groupby(scored.rule_id).mean())
    yield {"points too high": 100 * np.mean(excess), "points off": 100 * abs(np.mean(excess))}


def stability(table: pd.DataFrame) -> Figures:
    for fold, (known, new) in enumerate(thirds(table) if table.iloc[:, -1].nunique() == 2 else ()):
        pair = [learned(table.iloc[known].sample(frac=0.9, random_state=2 * fold + draw)) for draw in (0, 1)]
        first, second = (set(map(form_of_rule, model.rules)) for model in pair)
        if first or second:
            yield {
                "% of rules in common": 200 * len(first & second) / (len(first) + len(second)),
                "% decided differently": 100 * np.not_equal(*(model.predict(table.iloc[new]) for model in pair)).mean(),
            }


def roundness(table: pd.DataFrame) -> Figures:
    for test in learned(table).conditions:
        if test.operator in LIMITS and isinstance(test.value, int | float):
            yield {"% over two digits": 100 * (len(Decimal(str(test.value)).normalize().as_tuple().digits) > 2)}


def ranking(table: pd.DataFrame) -> Figures:
    counts = table.iloc[:, -1].value_counts()
    if len(counts) != 2 or len(table) < _FEWEST_TO_RANK:
        return
    rare = counts.index.tolist()[-1]
    inputs, is_rare = one_hot(table)[0], (table.iloc[:, -1] == rare).to_numpy()
    for known, new in thirds(table):
        model = learned(table.iloc[known], rank=rare)
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=16, min_samples_leaf=20, random_state=0)
        theirs = tree.fit(inputs[known], is_rare[known]).predict_proba(inputs[new])[:, 1]
        ours = model.explain(table.iloc[new], outputs=["score"]).score
        lead = roc_auc_score(is_rare[new], ours) - roc_auc_score(is_rare[new], theirs)
        yield {"AUC points ahead": 100 * lead, "conditions": model.condition_count}


def text(table: pd.DataFrame) -> Figures:
    words, labels = table.iloc[:, :-1].agg(" ".join, axis=1), table.iloc[:, -1]
    for known, new in thirds(table):
        model = learned(table.iloc[known])
        tree = make_pipeline(CountVectorizer(binary=True), DecisionTreeClassifier(random_state=0))
        theirs = tree.fit(words.iloc[known], labels.iloc[known]).score(words.iloc[new], labels.iloc[new])
        ours = (model.predict(table.iloc[new]) == labels.iloc[new]).mean()
        yield {"points ahead": 100 * (ours - theirs), "conditions": model.condition_count}


def recovery(seed: int) -> Figures:
    """Learn a made-up policy of eight rules from its own decisions. Each tests the tails of two of six columns."""
    random, scales = np.random.default_rng(seed), {f"x{at}": 10 ** (at % 4 + 1) for at in range(6)}

    def cases(count: int) -> pd.DataFrame:
        return pd.DataFrame({name: (scale * random.gamma(4, 1.25, count)).round(1) for name, scale in scales.items()})

    def tail(name: str) -> str:
        return f"{name} {'<' if (step := random.choice([2, 3, 7, 8, 10])) < 5 else '>='} {step * scales[name]}"

    rules = (
        f'rule R{at}: if {" and ".join(map(tail, random.choice(list(scales), 2, replace=False)))} then "{"ab"[at % 2]}"'
        for at in range(8)
    )
    inputs = (f"input {name}: number" for name in scales)
    policy = rulegen.loads("\n".join(["format 2", "target y", *inputs, *rules, 'default "c"']))
    logged, new = cases(20_000), cases(200_000)
    model, true = learned(logged.assign(y=policy.predict(logged))), {(c.column, c.value) for c in policy.conditions}
    yield {
        "% of thresholds true": 100 * np.mean([(test.column, test.value) in true for test in model.conditions]),
        "wrong in 10,000": 10_000 * (model.predict(new) != policy.predict(new)).mean(),
    }


ON_TABLES = {measure.__name__: measure for measure in (probabilities, stability, roundness, ranking, text)}


@click.command(help=__doc__)
@click.argument("measure", type=click.Choice([*ON_TABLES, "recovery"]))
@click.argument("folder", type=click.Path(exists=True, path_type=Path), default=".")
def main(measure: str, folder: Path) -> None:
    if measure == "recovery":
        runs = {f"policy {seed}": recovery(seed) for seed in range(10)}
    else:
        runs = {
            name: ON_TABLES[measure](table.sample(min(len(table), _MOST_ROWS), random_state=0))
            for name, table in read_folder(folder, [])
            if len(table) >= _FEWEST_ROWS
        }
    means = pd.DataFrame({name: pd.DataFrame(figures).mean() for name, figures in runs.items()}).T.dropna()
    click.echo(f"{means.round(2).to_string()}\n\nMean:\n{means.mean().round(2).to_string()}")


if __name__ == "__main__":
    main()
