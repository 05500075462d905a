"""C4.5's pessimistic estimate: the upper limit on an error rate, and so the lower bound on accuracy."""

import math
from itertools import pairwise

from rulegen.errors import OptionError, option

DEFAULT_CONFIDENCE = 0.25

# Release 8 interpolates in this table where it could invert the normal curve, so 0.25 gives 0.6925, not 0.6745.
_DEVIATE_TABLE = (
    (0.0, 4.0),
    (0.001, 3.09),
    (0.005, 2.58),
    (0.01, 2.33),
    (0.05, 1.65),
    (0.1, 1.28),
    (0.2, 0.84),
    (0.4, 0.25),
    (1.0, 0.0),
)


def deviate(confidence: float) -> float:
    """Return the number of standard deviations that C4.5 uses for a confidence."""
    for (low, z_low), (high, z_high) in pairwise(_DEVIATE_TABLE):
        if low < confidence <= high and confidence < 1:
            return z_low + (z_high - z_low) * (confidence - low) / (high - low)
    raise OptionError(f"{option.confidence} must lie between 0 and 1, as in 0.25; it is {confidence}.")


def upper_error(errors: float, rows: float, confidence: float, z: float) -> float:
    """Return U(errors, rows). The learner compiles this function and the next, so they are plain arithmetic."""
    if rows <= 0:
        return 1.0
    # Below one error, the limit runs in a straight line from that of none to that of one.
    counted = max(errors, 1.0)
    corrected = counted + 0.5
    if corrected >= rows:
        limit = (counted + 0.67 * (rows - counted)) / rows
    else:
        spread = z * math.sqrt(corrected * (1 - corrected / rows) + z * z / 4)
        limit = (corrected + z * z / 2 + spread) / (rows + z * z)
    if errors >= 1:
        return limit
    faultless = 1 - confidence ** (1 / rows)
    return faultless + errors * (limit - faultless)


def estimated_accuracy(correct: float, rows: float, pessimistic: bool, confidence: float, z: float) -> float:
    """Return C4.5's lower bound or else the textbook's: the accuracy less `z` standard deviations."""
    if pessimistic:
        return 1 - upper_error(rows - correct, rows, confidence, z)
    if rows <= 0:
        return 0.0
    accuracy = min(correct / rows, 1.0)
    return max(accuracy - z * math.sqrt(accuracy * (1 - accuracy) / rows), 0.0)


def lower_bound(correct: float, rows: float, confidence: float = DEFAULT_CONFIDENCE) -> float:
    """Return the pessimistic accuracy of a rule that is right on `correct` of `rows`."""
    return max(0.0, 1 - upper_error(rows - correct, rows, confidence, deviate(confidence)))
