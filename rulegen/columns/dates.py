"""Dates as people write them. A time may follow; its zone is dropped, so the day stays the one that is written."""

import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.options import DATE_ORDERS

TIMESTAMP = pa.timestamp("us")

# English, German, French, Spanish, Italian, Portuguese and Dutch. Three or more opening letters will do.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_PART = r"\d{1,4}|[a-zà-ü]{3,10}"
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>{_PART})(?:st|nd|rd|th)?(?P<gap>[-/.年 ]|\. | de )"
    rf"(?P<second>{_PART})(?:st|nd|rd|th)?(?:[-/.月 ]|[.,] | de )(?P<third>\d{{1,4}})[日.]?"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?P<half>[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?)?$"
)
# As in POSIX, 68 is 2068 and 69 is 1969.
POSIX_FIRST_YEAR = 1969
# A year of two digits that is at most this far ahead is taken for a plan, and not for the last century's.
_YEARS_AHEAD = 10
_POSITIONS = {order: [order.index(part) for part in "ymd"] for order in DATE_ORDERS}
_MICROSECONDS = 10**6
_FEWEST_TO_JUDGE = 10


def readings(words: pa.Array, first_year: int = POSIX_FIRST_YEAR) -> dict[str, pa.Array]:
    """Return the words as timestamps under each order of day, month and year, with null for those that misfit."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(words), r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    parts = pc.extract_regex(spaced, _DATE)
    if parts.null_count == len(parts):
        return dict.fromkeys(DATE_ORDERS, pa.nulls(len(words), TIMESTAMP))
    texts = [pc.struct_field(parts, name) for name in ("first", "second", "third")]
    named = np.array([_month_numbers(text) for text in texts])
    numbers = np.array([_whole(text) for text in texts]) + named
    digits = np.array([pc.utf8_length(text).fill_null(0) for text in texts]) * (named == 0)

    # Without a month's name, "1 2 2024" is three numbers and "1.2.10" is a version.
    gap = pc.struct_field(parts, "gap").fill_null("").to_numpy(zero_copy_only=False)
    is_version = (gap == ".") & (digits.max(axis=0) < 4) & (digits.min(axis=0) < 2)
    time, is_time = _time_of_day(parts)
    is_date = is_time & (named.any(axis=0) | ((gap != " ") & ~is_version))

    # A long year at the front, or a month's name, shows the order whatever the file's other dates use.
    shown = [digits[0] > 2, named[0] > 0, named[1] > 0, np.ones_like(is_date)]
    found = {}
    for order in DATE_ORDERS:
        layouts = [np.array(_POSITIONS[layout])[:, None] for layout in ("ymd", "mdy", "dmy", order)]
        positions = np.select(shown, layouts)
        days, is_day = _days(
            np.take_along_axis(numbers, positions, 0), np.take_along_axis(digits, positions, 0), first_year
        )
        found[order] = pa.array(days + time, TIMESTAMP, mask=~(is_date & is_day))
    return found


def has_short_year(words: pa.Array) -> pa.Array:
    return pc.invert(pc.match_substring_regex(words, r"^[^:]*\d{4}")).fill_null(False)


def first_year_of(years: np.ndarray) -> int | None:
    """Given a column's years of two digits, return the start of the hundred that hold them; None if that is open.

    Years that run up through the 1990s end where the widest gap begins. Others may be a century apart only if
    they lie decades ahead.
    """
    now, years = datetime.date.today().year % 100, np.sort(years)
    if not ((years > now + _YEARS_AHEAD) & (years < POSIX_FIRST_YEAR % 100)).any():
        return POSIX_FIRST_YEAR
    starts = np.append(years[-1] - 100, years[:-1])
    widest = int(np.argmax(np.where(starts <= now + _YEARS_AHEAD, years - starts, 0)))
    if years[-1] < POSIX_FIRST_YEAR % 100 or years[widest] - starts[widest] < (years - starts).max():
        return None
    return 1900 + int(starts[widest] + years[widest] + 1) // 2


def is_likely_year_first(found: dict[str, pa.Array]) -> bool:
    """Most dates such as 24/01/31 also read day first. They are year first if that brings them far closer together."""
    if len(found["ymd"].drop_null()) < _FEWEST_TO_JUDGE:
        return False
    spans = {order: np.ptp(dates.drop_null().to_numpy()) for order, dates in found.items()}
    return all(3 * spans["ymd"] < span for order, span in spans.items() if order != "ymd")


def _month_numbers(text: pa.Array) -> np.ndarray:
    positions = pc.index_in(text, pa.array(list(_MONTHS), text.type))
    return pa.array(_MONTHS.values()).take(positions).fill_null(0).to_numpy()


def _whole(text: pa.Array) -> np.ndarray:
    return pc.if_else(pc.ascii_is_decimal(text), text, None).cast(pa.int64()).fill_null(0).to_numpy()


def _time_of_day(parts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    hour, minute, second = (_whole(pc.struct_field(parts, name)) for name in ("hour", "minute", "seconds"))
    half = pc.struct_field(parts, "half").fill_null("").to_numpy(zero_copy_only=False)
    is_time = (hour < 24) & (minute < 60) & (second < 60)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    fraction = _whole(pc.utf8_rpad(pc.struct_field(parts, "fraction"), 6, "0"))
    return (((hour * 60 + minute) * 60 + second) * _MICROSECONDS + fraction).astype("m8[us]"), is_time


def _days(numbers: np.ndarray, digits: np.ndarray, first_year: int) -> tuple[np.ndarray, np.ndarray]:
    """Given rows of years, months and days, return the dates and which of them the calendar has."""
    year, month, day = numbers
    year = np.where(digits[0] == 2, first_year + (year - first_year) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    is_spelled = np.isin(digits[0], (2, 4)) & (digits[1] <= 2) & np.isin(digits[2], (1, 2))
    return dates, is_spelled & (year > 0) & (month >= 1) & (month <= 12) & (dates.astype("M8[M]") == months)
