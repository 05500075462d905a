"""The kernels give the same results in plain Python, and never index outside an array."""

import os
import subprocess
import sys

import pytest
from support.scope import only_in_the_whole_suite

SCRIPT = """
import numpy as np, pandas as pd, rulegen
random = np.random.default_rng(0)
rows = 50
table = pd.DataFrame({"x": random.normal(size=rows).round(2), "n": random.integers(9, size=rows)})
table["c"] = random.choice([*"abcde", None], rows)
table["y"] = np.select([table.x > 0.3, table.c.isin(["a", "b"]) ^ (random.random(rows) < 0.1)], ["p", "q"], "r")
table.loc[::9, "x"] = np.nan
print(rulegen.gains(table, "y", intervals=True))
print(rulegen.tree(table, "y", splits="subsets", prune="reduced-error"))
for options in ({}, {"max_rules": 2, "cost": {("p", "q"): 3}}, {"method": "classic"}):
    print(rulegen.learn(table, "y", **options))
"""


def printed(**settings):
    environment = {**os.environ, **settings}
    ran = subprocess.run([sys.executable, "-W", "error", "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("setting", ["NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK"])
def test_the_same_results(setting):
    only_in_the_whole_suite()
    assert printed(**{setting: "1"}) == printed()
