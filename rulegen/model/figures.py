"""The figures beside a rule, and the seals that show when an edit has outdated them.

Saved files hold the seals, so their recipes are part of the format.
"""

import hashlib
import math
from dataclasses import dataclass, field

from rulegen.model.values import whole_as_int

# What a list that was not learned adds to each rule's count. For two even classes, that is Laplace's rule.
USUAL_SMOOTHING = 2
# Fitted so that, over the benchmark tables, a rule's probability is its accuracy on new rows.
_SMOOTHING, _BY_NOISE, _ERRORS_A_CONDITION, _LEAST_SMOOTHING = 39, 0.85, 0.1, 0.2


@dataclass(frozen=True)
class Decisions:
    """The rows that a rule decides in its place in the list. `seal` covers the rules above too.

    `right` of them have its label, and `probability` is that share as it is expected among new rows; an action is
    neither right nor wrong, and has None. If the list has a focus, `hits` and `score` are the same for that class.
    """

    decided: int
    right: int | None
    probability: float | None
    seal: str | None = None
    hits: int | None = None
    score: float | None = None

    @property
    def parts(self) -> list[tuple[str, int, str, float]]:
        """Each count that there is, and its share, after their words in a rule file."""
        both = (("right", self.right, "probability", self.probability), ("hits", self.hits, "score", self.score))
        return [
            (word, count, name, share) for word, count, name, share in both if count is not None and share is not None
        ]


@dataclass(frozen=True)
class Statistics:
    """The rows that meet a rule's conditions, whatever stands above it, and those of them that have its label.

    `bound` is the key by which a learned list is sorted, and `weighted` says that it was taken over weighted rows; the
    counts never are. Figures that a person typed have no `seal`, and are taken at their word.
    """

    rows: int
    correct: int
    bound: float
    weighted: bool = False
    seal: str | None = field(default=None, compare=False)


def expected_share(count: float, rows: float, share: float, smoothing: float) -> float:
    """Return the share to expect on new rows: the count, with `smoothing` more rows at the whole table's `share`."""
    return rounded_share((count + smoothing * share) / (rows + smoothing)) if rows + smoothing else rounded_share(share)


def rounded_share(share: float) -> float:
    """Round to a tenth of a percent, or finer where that would claim 100% or none."""
    share = max(0.0, float(share))
    return next((round(share, digits) for digits in range(3, 9) if 0 < round(share, digits) < 1), round(share, 9))


def seal_of(figures: Decisions | Statistics, counted: tuple[object, ...]) -> str:
    """Digest some figures together with what they count."""
    numbers: tuple[object, ...]
    if isinstance(figures, Statistics):
        numbers = (figures.rows, figures.correct, f"{figures.bound:.9f}", figures.weighted)
    else:
        numbers = (figures.decided, *(f"{word} {count} {share:.9f}" for word, count, _, share in figures.parts))
    return digest((*counted, numbers), 3)


def is_outdated(figures: Decisions | Statistics | None, counted: tuple[object, ...]) -> bool:
    return figures is not None and figures.seal is not None and figures.seal != seal_of(figures, counted)


def digest(parts: object, size: int) -> str:
    return hashlib.blake2s(ascii(parts).encode(), digest_size=size).hexdigest()


def smoothing_for(errors: int, rows: int, conditions: int, rules: int, classes: int) -> float:
    """Return the rows to add to each count of a learned list, given its size and its errors on its own rows.

    The search has had the more luck, the more noise it could fit and the more conditions it chose for each rule.
    """
    noise = (errors + _ERRORS_A_CONDITION * conditions) / max(rows, 1)
    smoothing = _SMOOTHING * noise**_BY_NOISE * (conditions + 1) / (rules + 1) / math.sqrt(classes)
    return whole_as_int(round(max(smoothing, _LEAST_SMOOTHING), 1))
