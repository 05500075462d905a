"""Learning and scoring beside C5.0, scikit-learn and DuckDB, on a folder of Parquet tables (target last)."""

from pathlib import Path

import click
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from measuring import python, run, seconds
from peers import by_c50, one_hot
from sklearn.tree import DecisionTreeClassifier
from tables import LARGE_ROWS, geometric_mean, read_folder

import rulegen

PEERS = {"learn": "c50", "tree": "cart", "predict": "duckdb", "on objects": "duckdb on objects"}
# Scoring takes milliseconds, so one stall would move a median of three.
_SCORINGS = 7


def beside_peers(table: pd.DataFrame, rscript: str) -> dict[str, float]:
    target, (inputs, labels) = table.columns[-1], one_hot(table)
    model, million = (
        rulegen.learn(table, target),
        table.sample(1_000_000, replace=True, random_state=0, ignore_index=True),
    )
    rulegen.tree(table, target)
    arrow, used = pa.Table.from_pandas(million), million[[each.name for each in model.used_inputs]]
    objects = used.astype(dict.fromkeys(used.select_dtypes("str"), object))
    database = duckdb.connect().register("arrow", arrow).register("objects", objects)
    query = f"SELECT {model.export('sql', dialect='duckdb')} FROM "
    return {
        "learn": seconds(lambda: rulegen.learn(table, target)),
        "c50": by_c50(table, [np.zeros(len(table), bool)], rscript).seconds[0],
        "tree": seconds(lambda: rulegen.tree(table, target)),
        "cart": seconds(lambda: DecisionTreeClassifier().fit(inputs, labels), repeats=1),
        "predict": seconds(lambda: model.predict(arrow), _SCORINGS),
        "duckdb": seconds(lambda: database.sql(query + "arrow").to_arrow_table(), _SCORINGS),
        "on objects": seconds(lambda: model.predict(objects), _SCORINGS),
        "duckdb on objects": seconds(lambda: database.sql(query + "objects").df(), _SCORINGS),
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--rscript", default="Rscript", help="An Rscript that has the package C50.")
def main(folder: Path, names: list[str], rscript: str) -> None:
    small, large = {}, {}
    for name, table in read_folder(folder, names):
        if len(table) >= LARGE_ROWS:
            large[name] = {"rows": len(table), **beside_peers(table, rscript)}
        else:
            small[name] = seconds(lambda table=table: rulegen.learn(table, table.columns[-1]))
    if large:
        times = pd.DataFrame(large).T
        for ours, theirs in PEERS.items():
            times[f"{ours} lead"] = times[theirs] / times[ours]
        click.echo(times.round(3).to_string())
        click.echo(times.filter(like="lead").apply(geometric_mean).round(1).to_string())
    if small:
        click.echo(f"Slowest of {len(small)} small tables:\n{pd.Series(small).nlargest(3).round(3).to_string()}")
        click.echo(f"import pandas: {run(python('import pandas')).seconds:.3f}")


if __name__ == "__main__":
    main()
