"""Round numbers: where they lie among a column's values, how round a cut can be, and the threshold to write for it."""

import datetime
import math
import sys
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from rulegen.columns.column import EPOCH, Column
from rulegen.model import LARGEST_EXACT_FLOAT, Kind, Value, whole_as_int

_EXACT = Context(prec=800)  # Enough digits for any double.


_FLOAT32_MAX = float(np.finfo(np.float32).max)


# The steps of ever less round numbers, as parts of the leading digit's: 600, 650, 660, 665, 666 and so on.
_STEPS = np.array([1, 0.5, 0.1, 0.05, 0.01, 0.005, 0.001])
_SLACK = 1e-9


def round_ends(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Given positions in sorted values, return those on each side of the roundest number between each two."""
    low, high = values[ends[:-1]].astype(float), values[ends[1:]].astype(float)
    with np.errstate(all="ignore"):
        exponents = np.ceil(np.log10(high - low))
        numbers = np.full(len(low), np.nan)
        for tenths in (1, 5, 10):
            whole = np.floor(high / (tenths * 10 ** (exponents - 1)) + _SLACK) * tenths
            # Dividing by an exact power of ten gives the very float that a person would type.
            found = np.where(exponents > 0, whole * 10 ** (exponents - 1), whole / 10 ** (1 - exponents))
            numbers = np.where(found > low, found, numbers)
    numbers = numbers[np.isfinite(numbers)]
    return np.concatenate([np.searchsorted(values, numbers, side) for side in ("left", "right")]) - 1


def unevenness(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return for each gap, ends included, how many half digits its roundest number has beyond the first.

    People write limits as "650 or more". So where that number is the lower end, and needs `> 650`, add some more.
    """
    with np.errstate(all="ignore"):
        steps = 10 ** np.floor(np.log10(np.maximum(abs(below), abs(above)))) * _STEPS[:, None]
        highest = np.floor(above / steps + _SLACK)
        closed, open_below = ((highest < below / steps + slack).sum(axis=0) for slack in (-_SLACK, _SLACK))
    return closed + 0.6 * (open_below > closed)


def threshold_in(column: Column, below: float, above: float, is_whole: bool, *, rounds: bool) -> tuple[Value, bool]:
    """Return the value to write for a cut between two of a column's, and whether it counts as above the cut."""
    if column.order:
        return column.order[int(above)], True
    if column.kind is Kind.DATE:
        first_of_month = (EPOCH + datetime.timedelta(above)).replace(day=1)
        if rounds and (first_of_month - EPOCH).days > below:
            return first_of_month, True
        return EPOCH + datetime.timedelta((below + above) // 2), False
    threshold = (whole_threshold if is_whole else decimal_threshold)(below, above)
    # A 32-bit fraction changes when it is written out and read again, so no threshold may sit on one.
    if rounds and (is_whole or column.values.dtype != np.float32):
        threshold = roundest_threshold(below, above, threshold)
    return threshold, rounds and threshold > below


def roundest_threshold(below: float, above: float, inside: float) -> float:
    """Return the number found inside a gap, or an end of the gap that has fewer digits. Of two ends, 10 beats 9."""
    ends = [end for end in (below, above) if abs(end) < LARGEST_EXACT_FLOAT]
    ends.sort(key=lambda end: (end % 10 != 0, end % 5 != 0, end % 2 != 0))
    return whole_as_int(min([*[inside] * (below < inside), *ends, inside], key=_half_digits))


def _half_digits(number: float) -> int:
    digits = Decimal(repr(number)).normalize().as_tuple().digits
    return 2 * len(digits) - (digits[-1] == 5 and len(digits) > 1)


def whole_threshold(below: float, above: float) -> int:
    """Return the roundest whole number strictly inside the gap or, between consecutive numbers, the lower."""
    inside = None if above - below <= 1 else _roundest(*_finite(below, above))
    return int(inside) if inside is not None and inside == int(inside) else int(max(below, -sys.float_info.max))


def decimal_threshold(below: float, above: float) -> float | int:
    """Return the shortest decimal strictly inside the gap, clear of both ends even as float32 if there is room."""
    below, above = _finite(below, above)
    inside = None
    if max(abs(below), abs(above)) < _FLOAT32_MAX:
        inward = np.nextafter(*np.array([[below, above], [np.inf, -np.inf]], np.float32))
        inside = _roundest(float(inward[0]), float(inward[1]))
    if inside is None:
        inside = _roundest(below, above)
    return whole_as_int(below if inside is None else float(inside))


def _finite(below: float, above: float) -> tuple[float, float]:
    """Bring an infinite end near the other, since a rule can only name a finite number."""
    if math.isinf(below) and math.isinf(above):
        return -1.0, 1.0
    reach = 2 * max(abs(above if math.isinf(below) else below), 1)
    if math.isinf(below):
        return max(above - reach, -sys.float_info.max), above
    return below, min(below + reach, sys.float_info.max) if math.isinf(above) else above


def _roundest(below: float, above: float) -> Decimal | None:
    """Return, of the numbers with the fewest digits that read as strictly inside the gap, the nearest its middle."""
    if below >= above:
        return None
    middle = _EXACT.divide(_EXACT.add(Decimal(below), Decimal(above)), 2)
    widest = Decimal(max(abs(below), abs(above))).adjusted() + 1
    read = int if isinstance(below, int) else float
    for exponent in range(widest, widest - 21, -1):
        unit = Decimal(1).scaleb(exponent)
        under = middle.quantize(unit, ROUND_FLOOR, _EXACT)
        for number in sorted((under, _EXACT.add(under, unit)), key=lambda number: abs(number - middle)):
            if below < read(number) < above:
                return number
    return None
