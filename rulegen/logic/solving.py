"""Working a formula backwards, to find a row on which it has some value."""

import datetime
import math

from rulegen.model import Let, Row, Value, whole_as_int
from rulegen.model.formulas import Operation, as_number, calculated, parts_of


def solved(let: Let, row: Row, name: str, wanted: float) -> Value | None:
    """Return the value of one input that gives the formula a value, or nearly; or None if there is none in sight.

    It is only a guess where the input occurs twice, or floats round.
    """
    part = let.formula
    while isinstance(part, Operation):
        is_left = name in parts_of(part.left)
        part, other, sign = (part.left, part.right, part.sign) if is_left else (part.right, part.left, part.sign)
        known = calculated(other, lambda each: as_number(row[each]), lambda divisor: divisor or math.nan)
        match sign:
            case "+":
                wanted -= known
            case "-":
                wanted = wanted + known if is_left else known - wanted
            case "*":
                wanted /= known or math.nan
            case "/":
                wanted = wanted * known if is_left else known / (wanted or math.nan)
    if not isinstance(row[name], datetime.date):
        return whole_as_int(wanted) if math.isfinite(wanted) else None
    return datetime.date.fromordinal(round(wanted)) if 1 <= wanted <= datetime.date.max.toordinal() else None
