"""Telling columns that only name a row (ids, row numbers, free text) from columns that describe it."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.column import Column
from rulegen.columns.encoding import Values
from rulegen.columns.names import words_of
from rulegen.model import Kind

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"
ROW_NUMBER = "a row number"
NUMBERS_AS_TEXT = "numbers stored as text"
DATES_AS_TEXT = "dates stored as text"
TIMES = "times of day"
UNTESTABLE = "not text, numbers, dates or booleans"

# Below this many rows, any column may have a different value in each.
_FEWEST_ROWS = 10
_NEARLY_ALL = 0.9
_MANY_VALUES = 50
_SAMPLE_SIZES = (200, 100_000)
_WORDS_IN_A_NAME = 5
# Real tables drift a little along their row numbers. A measurement explains this share of the target, or more.
_STRONG_ASSOCIATION = 0.2

_WORDS_IN_A_PHRASE = 1.2
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
UNSPACED = re.compile(f"[{_UNSPACED_LETTERS}]+")
# The added range holds the accents and vowel signs that \w leaves out.
WORD = re.compile(rf"(?:[^\W\d_{_UNSPACED_LETTERS}]++|[\u0300-\u0dff])++")
_THINGS = (
    "account|application|case|client|customer|employee|item|member|order|passenger|patient|person|record|row|sample"
    "|student|subject|transaction|user"
)
_IDENTIFYING_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|key|pk|no|nr|nbr|#)|.* number|id .*|({_THINGS}|seq|line) ?(id|no|num|index)?"
    r"|index|idx|obs|observation|instance|example|serial|sequence|sno|rownames?|(unnamed|level) \d+|column 1"
    r"|nummer|n[uú]m[eé]ro|номер|번호|.*(编号|序号|編號|序號|番号)"
)


_PERSONAL_NAME = re.compile(
    rf"((first|last|full|given|family|middle|sur|contact|holder|{_THINGS}) ?)?name|.*(address|street|e ?mail|phone).*"
    r"|nom|nombre|姓名|名字|地址|住所|氏名"
)


def is_wording(name: str, texts: Sequence[str]) -> bool:
    """Given some of a column's different values, say whether they are made of words that may be worth looking for."""
    if _has_identifying_name(name) or _PERSONAL_NAME.fullmatch(words_of(name)):
        return False
    sizes = [len(WORD.findall(text)) + len("".join(UNSPACED.findall(text))) / 2 for text in texts if "@" not in text]
    has_gaps = sum(" " in text.strip() or UNSPACED.search(text) is not None for text in texts) > len(texts) / 2
    return has_gaps and sum(sizes) >= _WORDS_IN_A_PHRASE * len(texts)


def is_long_and_unique(values: Values) -> bool:
    """Spot a long text column with no repeats from its first rows, which spares hashing millions of strings."""
    if isinstance(values, np.ndarray) or len(values) < _SAMPLE_SIZES[-1]:
        return False
    is_text = values.type in (pa.string(), pa.large_string())
    return is_text and all(pc.count_distinct(values[:size]).as_py() == size for size in _SAMPLE_SIZES)


def describe_unique(sample: list[str]) -> str:
    """Say what a column of text is that seldom repeats a value."""
    if all(re.fullmatch(r"\s*(-?[\d,]*\.?\d*)\s*", text) for text in sample) and any("." in text for text in sample):
        return NUMBERS_AS_TEXT
    if is_padded_number(sample):
        return NUMBERS_AS_TEXT
    if all(re.fullmatch(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[APap][Mm])?", text) for text in sample):
        return TIMES
    if all(re.match(r"\d{4}-\d\d-\d\d|\s*$", text) for text in sample):
        return DATES_AS_TEXT
    return FREE_TEXT if np.mean([len(text.split()) for text in sample]) > _WORDS_IN_A_NAME else IDENTIFIER


def is_padded_number(texts: Sequence[str]) -> bool:
    """Say whether the texts are whole numbers that zeros fill out to one width: codes, or else quantities."""
    is_even = len(set(map(len, texts))) == 1 and all(text.isascii() and text.isdecimal() for text in texts)
    return is_even and 2 * sum(text[0] == "0" for text in texts) > len(texts)


def seldom_repeats(counts: np.ndarray, row_count: int) -> bool:
    """Given the rows that hold each value, say whether the values name single rows rather than groups of them."""
    distinct, filled = np.count_nonzero(counts), counts.sum()
    if filled >= _FEWEST_ROWS and distinct >= _NEARLY_ALL * filled:
        return True
    return bool(distinct >= _MANY_VALUES and np.count_nonzero(counts == 1) > row_count / 2)


def why_identifier(column: Column, target: Column, *, table_rows: int, is_only_input: bool) -> str | None:
    """Return what kind of identifier the column is, or None. `table_rows` counts rows without a target too."""
    if column.kind is Kind.TEXT:
        return _why_text(column)
    if column.kind is not Kind.NUMBER or not _starts_whole_and_varied(column.values):
        return None
    is_counter = _is_counter(column.values, table_rows)
    if _has_identifying_name(column.name):
        if is_counter:
            return ROW_NUMBER
        return IDENTIFIER if seldom_repeats(_value_counts(column.values), len(column.values)) else None
    # A count from 1 to n under a neutral name may be a measurement, as in a table made by hand. It is taken for
    # one if there is nothing else to learn from, or if the target follows it.
    return ROW_NUMBER if is_counter and not is_only_input and not _moves_with(column.values, target) else None


def _why_text(column: Column) -> str | None:
    rows, distinct = len(column.values), len(column.categories)
    if distinct < min(_FEWEST_ROWS * _NEARLY_ALL, rows):
        return None
    counts = np.bincount(column.values + 1)[1:]
    is_named = rows > 1 and _has_identifying_name(column.name) and np.count_nonzero(counts) > rows / 2
    if is_named:
        return IDENTIFIER
    if seldom_repeats(counts, rows):
        return describe_unique([str(text) for text in column.categories[:: distinct // _SAMPLE_SIZES[0] + 1]])
    return None


def _has_identifying_name(name: str) -> bool:
    return _IDENTIFYING_NAME.fullmatch(words_of(name)) is not None


def _starts_whole_and_varied(values: np.ndarray) -> bool:
    """Dismiss most measurements on a glance at their first rows."""
    head = values[: _SAMPLE_SIZES[0]]
    head = head[~np.isnan(head)]
    return len(head) > 2 and bool((head == np.floor(head)).all()) and len(set(head.tolist())) > len(head) / 2


def _value_counts(values: np.ndarray) -> np.ndarray:
    return np.unique(values[~np.isnan(values)], return_counts=True)[1]


def _is_counter(values: np.ndarray, table_rows: int) -> bool:
    """Say whether the values number the table's rows, in any order. A short table's must start at 0 or 1."""
    low, high = values.min().item(), values.max().item()
    if not high - low < table_rows or (table_rows < _MANY_VALUES and not 0 <= low <= high <= table_rows):
        return False
    return bool(np.bincount((values - np.float64(low)).astype(np.intp)).max() == 1)


def _moves_with(counter: np.ndarray, target: Column) -> bool:
    """Say whether the classes differ strongly along a counter, by a chi-squared test on its stretches."""
    rows, classes = len(counter), len(target.categories)
    stretches = max(2, int(rows**0.5))
    in_order = target.values[np.argsort(counter)]
    stretch = np.arange(rows) * stretches // rows
    observed = np.bincount(stretch * classes + in_order, minlength=stretches * classes).reshape(stretches, classes)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / rows
    chi_squared, freedom = ((observed - expected) ** 2 / expected).sum(), (stretches - 1) * (classes - 1)
    is_sorted_by_class = np.count_nonzero(np.diff(in_order)) == classes - 1
    least_excess = max(3 * (2 * freedom) ** 0.5, _STRONG_ASSOCIATION * rows)
    return classes > 1 and bool(is_sorted_by_class or chi_squared - freedom > least_excess)
