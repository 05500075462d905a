import random
from pathlib import Path

import pandas as pd
import pytest

import rulegen

EXAMPLES = Path(__file__).parents[2] / "examples"

# Quinlan, C4.5: Programs for Machine Learning (1993).
GOLF = [
    ("sunny", 85, 85, "false", "Don't Play"),
    ("sunny", 80, 90, "true", "Don't Play"),
    ("overcast", 83, 78, "false", "Play"),
    ("rain", 70, 96, "false", "Play"),
    ("rain", 68, 80, "false", "Play"),
    ("rain", 65, 70, "true", "Don't Play"),
    ("overcast", 64, 65, "true", "Play"),
    ("sunny", 72, 95, "false", "Don't Play"),
    ("sunny", 69, 70, "false", "Play"),
    ("rain", 75, 80, "false", "Play"),
    ("sunny", 75, 70, "true", "Play"),
    ("overcast", 72, 90, "true", "Play"),
    ("overcast", 81, 75, "false", "Play"),
    ("rain", 71, 80, "true", "Don't Play"),
]


@pytest.fixture
def golf():
    return pd.DataFrame(GOLF, columns=["outlook", "temperature", "humidity", "windy", "class"])


@pytest.fixture
def examples():
    return EXAMPLES


@pytest.fixture
def tennis():
    return rulegen.read_table(EXAMPLES / "play-tennis.csv")


@pytest.fixture(scope="session")
def mortgages():
    return rulegen.read_table(EXAMPLES / "mortgages.csv")


@pytest.fixture
def random_rows():
    """Return training and validation rows in which each class has its own taste in every column."""

    def draw(seed):
        rng = random.Random(seed)
        classes, gaps = "pqrs"[: rng.choice([2, 2, 3, 4])], rng.choice([0, 0, 0.05, 0.25])
        pools = {
            "a": "abcde"[: rng.randint(2, 5)],
            "b": [rng.randrange(-40, 40) / 4 for _ in range(rng.randint(3, 14))],
            "c": "uvw"[: rng.randint(2, 3)],
            "d": range(rng.randint(2, 9)),
            "e": "ghijklmn"[: rng.randint(2, 8)],
        }
        pools = {name: pools[name] for name in rng.sample(list(pools), rng.randint(2, 5))}
        tastes = {(y, name): [rng.random() ** 3 for _ in pool] for y in classes for name, pool in pools.items()}

        def row(has_gaps):
            y = rng.choice(classes)
            cells = {name: rng.choices(pool, tastes[y, name])[0] for name, pool in pools.items()}
            return {name: None if has_gaps and rng.random() < gaps else cell for name, cell in cells.items()} | {"y": y}

        rows = [row(number > 0) for number in range(rng.choice([20, 50, 90, 150]))]
        return rows, [row(number > 0) for number in range(40)]

    return draw


@pytest.fixture
def as_options():
    """Return the table and keywords that give rulegen the problem that a twin gets."""

    def convert(rows, validation, options):
        held = {"validation": pd.DataFrame(validation)} if validation else {}
        return {"table": pd.DataFrame(rows), "target": "y", "use": [n for n in rows[0] if n != "y"], **held, **options}

    return convert
