"""A short list that imitates any model. The model labels real and made-up rows, and the learner does the rest."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rulegen.columns.encoding import as_frame
from rulegen.columns.names import Names
from rulegen.errors import OptionError, TableError, log, option
from rulegen.learning.pipeline import fit
from rulegen.learning.problem import make_problem
from rulegen.options import Options
from rulegen.review.evaluate import measure, recounted
from rulegen.review.evaluation import Evaluation
from rulegen.rule_list import RuleList
from rulegen.scoring.counting import cases_in
from rulegen.wording import counted, free_name, percent

_HELD_OUT, _MOST_HELD_OUT, _FEWEST_ROWS = 0.2, 10_000, 10
_COPIES_A_ROW, _MOST_ROWS = 20, 60_000
# Each made-up row takes this share of its values from another real one.
_SWAPPED_SHARE = 0.15
# More rows would buy a longer list. They are copies of a kind, so conditions get dearer to match.
_BY_COPIES = 0.2


def distilled(model: Any, table: Any, target: str | None, options: Options) -> RuleList:
    if not callable(getattr(model, "predict", None)):
        raise OptionError(f"distill needs a model with a predict method, and a {type(model).__name__} has none.")
    is_array = isinstance(table, np.ndarray)
    frame = (pd.DataFrame(table).add_prefix("x") if is_array else as_frame(table)).reset_index(drop=True)
    names = Names(frame.columns)
    known = getattr(model, "feature_names_in_", None)
    wanted = (
        [name for name in names.all if name != target]
        if known is None
        else [names.find(name, "for the model") for name in known]
    )
    frame = frame.iloc[:, [names.all.index(name) for name in wanted]]
    if len(frame) < _FEWEST_ROWS:
        raise TableError(f"distill needs at least {_FEWEST_ROWS} rows, to hold some out.")
    target = free_name(target or getattr(model, "target", "outcome"), wanted, "new_")

    def labelled(rows: pd.DataFrame) -> pd.DataFrame:
        answers = np.asarray(model.predict(rows.to_numpy() if is_array else rows))
        if answers.shape not in ((len(rows),), (len(rows), 1)):
            raise OptionError(
                f"the model must give one class for each row, and gives an array of the shape {answers.shape}."
            )
        return rows.assign(**{target: answers.ravel()})

    random = np.random.default_rng(options.seed)
    order, cut = random.permutation(len(frame)), min(math.ceil(_HELD_OUT * len(frame)), _MOST_HELD_OUT)
    held, real = labelled(frame.iloc[order[:cut]]), labelled(frame.iloc[order[cut:]])
    # Only the real rows can show that a column is an identifier.
    ignored = (*options.ignore, *make_problem(real, target, options).training.set_aside)
    count = min(_COPIES_A_ROW * len(real), _MOST_ROWS - len(real))
    rows = pd.concat([real, labelled(_made_up(real[frame.columns], count, random))]) if count > 0 else real
    simplicity = options.simplicity * (len(rows) / len(real)) ** _BY_COPIES
    learned = fit(make_problem(rows, target, replace(options, ignore=ignored, simplicity=simplicity))).model

    learned = replace(learned, learned=(*options.record(), ("smoothing", learned.smoothing)))
    on_real, on_held = (measure(learned, cases_in(learned, part), options) for part in (real, held))
    if not (isinstance(on_real, Evaluation) and isinstance(on_held, Evaluation)):
        raise OptionError(f"{option.rank} does not go with distill, which imitates a model's classes.")
    remark = (
        f"Distilled from a {type(model).__name__}. With the digest {learned.digest}, the list agreed with it on "
        f"{percent(on_held.accuracy)} of {counted(cut, 'row')} that it did not learn from."
    )
    log.info(remark)
    comments = replace(learned.target_comments, above=(*learned.target_comments.above, f" {remark}"))
    result = replace(recounted(learned, on_real), target_comments=comments)
    vars(result)["fidelity"] = on_held.accuracy
    return result


def _made_up(real: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    bases = np.arange(count) % len(real)
    donors, share = random.permutation(bases), max(_SWAPPED_SHARE, min(1.5 / real.shape[1], 0.5))
    columns = (series.take(np.where(random.random(count) < share, donors, bases)) for _, series in real.items())
    return pd.concat([series.reset_index(drop=True) for series in columns], axis=1)
