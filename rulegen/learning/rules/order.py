"""Rules are sorted by their bound, highest first."""

from typing import NamedTuple

import numpy as np

from rulegen.learning.kernels import ZERO, bitsets, estimated_accuracy, kernel, subroutine
from rulegen.learning.rules.evidence import UNIT, Evidence, count, fill_cover
from rulegen.learning.rules.extract import CodedRules
from rulegen.options import Estimate
from rulegen.parallel import each_slice


class Ranking(NamedTuple):
    rules: CodedRules
    bounds: np.ndarray
    savings: np.ndarray  # The most that each rule can save: the costs of all the rows that it gets right.


def order(evidence: Evidence, meets: np.ndarray, rules: CodedRules, estimate: Estimate) -> Ranking:
    words = len(evidence.present)
    bounds, savings = np.empty((2, len(rules.sizes)))

    def measure(part: slice) -> None:
        _measure(
            evidence, meets, Ranking(rules.take(part), bounds[part], savings[part]), estimate, bitsets(1, words)[0]
        )

    each_slice("Ordering rules", measure, len(bounds), 8 * words)
    places = np.lexsort((rules.sizes, -bounds))
    return Ranking(rules.take(places), bounds[places], savings[places])


@kernel
def _measure(evidence: Evidence, meets: np.ndarray, ranking: Ranking, estimate: Estimate, cover: np.ndarray) -> None:
    rules = ranking.rules
    for rule in range(len(rules.sizes)):
        fill_cover(evidence.present, meets, rules.tests[rule, : rules.sizes[rule]], ZERO, len(cover), cover)
        ranking.bounds[rule] = bound_of(evidence, cover, rules.labels[rule], estimate)
        ranking.savings[rule] = UNIT * count(cover, cover, evidence.costs, evidence.starts, rules.labels[rule])[0]


@subroutine
def bound_of(evidence: Evidence, cover: np.ndarray, label: int, estimate: Estimate) -> float:
    correct, rows = count(cover, cover, evidence.weights, evidence.starts, label)
    return estimated_accuracy(correct, rows, estimate.pessimistic, estimate.confidence, estimate.z)
