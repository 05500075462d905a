"""Draw the tutorial's plot of accuracy against tree size: python benchmarks/overfitting.py"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import rulegen
from rulegen.learning.problem import make_problem
from rulegen.learning.rules.extract import paths_of
from rulegen.learning.sample import draw_sample
from rulegen.learning.trees.build import predictions, single_tree
from rulegen.options import Options

PROJECT = Path(__file__).parents[1]
MIN_CASES = (20, 15, 10, 7, 5, 4, 3, 2, 1)
SHUFFLES = 50
TITLES = {
    "none": "As grown",
    "pessimistic": "After pessimistic pruning",
    "reduced-error": "After reduced-error pruning",
}


def measure(table, target, shuffles=SHUFFLES):
    """Return mean leaves and accuracies. Half the rows grow a tree, a quarter validate it, and a quarter test it."""
    records = []
    for prune in TITLES:
        for min_cases in MIN_CASES:
            whole = draw_sample(
                make_problem(table, target, Options(criterion="gain", prune=prune, min_cases=min_cases))
            )
            for seed in range(shuffles):
                quarter = np.random.default_rng(seed).permutation(len(whole.labels)) % 4
                sample = replace(whole, learning=np.flatnonzero(quarter < 2), held=quarter == 2)
                tree = single_tree(sample)
                reached = np.append(0, paths_of(sample.data, tree).nodes)
                leaves = np.count_nonzero(tree.nodes["branches"][reached] == 0)
                is_right = predictions(sample.data, tree, np.arange(len(quarter))) == sample.labels
                records.append((prune, min_cases, leaves, is_right[quarter < 2].mean(), is_right[quarter == 3].mean()))
    frame = pd.DataFrame(records, columns=["prune", "min_cases", "leaves", "training", "held-out"])
    return frame.groupby(["prune", "min_cases"]).mean()


def draw(means):
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    grown = means.loc["none", "leaves"]
    panels = figure.subplots(1, len(TITLES), sharex=True, sharey=True)
    for panel, (prune, title) in zip(panels, TITLES.items(), strict=True):
        for rows, colour, line in (("training", "#2166ac", "o--"), ("held-out", "#d6604d", "o-")):
            panel.plot(grown, means.loc[prune, rows], line, color=colour, markersize=3, label=f"{rows} rows")
        shrinking = f"\n({grown[1]:.0f} leaves become {means.loc[(prune, 1), 'leaves']:.0f})"
        panel.set_title(title + ("" if prune == "none" else shrinking), fontsize=10)
        panel.set_xlabel("leaves before pruning")
        panel.yaxis.set_major_formatter("{x:.0%}")
        panel.locator_params(axis="y", steps=[1, 2, 10])
        panel.grid(axis="y", alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("accuracy")
    panels[-1].legend(frameon=False)
    return figure


if __name__ == "__main__":
    means = measure(rulegen.read_table(PROJECT / "examples" / "mortgages.csv"), "denied")
    print(means.round(3).to_string())
    draw(means).savefig(PROJECT / "docs" / "images" / "overfitting.png", dpi=100)
