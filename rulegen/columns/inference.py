"""A column of text cells as typed values. The column is typed as a whole, and a cell that misfits is an error."""

from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns import dates, numbers
from rulegen.columns.dates import TIMESTAMP
from rulegen.columns.names import names_a_quantity
from rulegen.columns.notation import (
    Origin,
    Readings,
    blanked,
    first_difference,
    fits_any,
    fitting_all,
    looks_like_addresses,
)
from rulegen.columns.vocabulary import BOOLEAN_WORDS
from rulegen.columns.words import TEXT, cleaned, string_buffers, typewritten
from rulegen.model import Kind

_TRUE_AND_FALSE = {"true": True, "false": False}
# A number or a date starts with a digit, perhaps after signs, or else ends like "Jan 31, 2024".
_LIKE_A_VALUE = r"^\PL*[0-9０-９]|\d(st|nd|rd|th)?[-/., ]+\d|\d[-/., ]+\pL+[-/., ]+\d"
_SAMPLE = 200
_ROWS_TO_SHOW_UNIQUE = 5_000
# Words among numbers are strays if they are rare. Otherwise, as in 2, 4 and "more", they make a set of categories,
# unless the numbers are too many to be categories.
_RARE_SHARE = 0.05
_FEW_VALUES = 10

_TYPES = {
    Kind.NUMBER: (pa.int64(), pa.float64()),
    Kind.DATE: (TIMESTAMP,),
    None: (pa.int64(), pa.float64(), TIMESTAMP),
}
_UNMISTAKABLE_POINT = r"^-?0?\.|\d{4}\.|\.(\d\d?|\d{4,})(\D|$)"


def read_cells(cells: pa.ChunkedArray, kind: Kind | None, origin: Origin) -> pa.ChunkedArray:
    """Return the cells as values of `kind`, or of the kind that they show."""
    plain = _read_plain(cells, kind, origin)
    return _Vocabulary(cells, origin).read(kind) if plain is None else plain


class _Vocabulary:
    """A column as a list of its words, each of which is cleaned and read once."""

    def __init__(self, cells: pa.ChunkedArray, origin: Origin) -> None:
        self.cells, self.origin, self.notation = cells, origin, origin.notation
        # Where cells do not repeat, finding the distinct ones would cost more than it saves.
        self.is_each_cell = len(cells[:_ROWS_TO_SHOW_UNIQUE].unique()) == _ROWS_TO_SHOW_UNIQUE
        self.raw = cells.combine_chunks() if self.is_each_cell else cells.unique()
        self.clean = cleaned(self.raw)

    @cached_property
    def words(self) -> pa.Array:
        """The words as they count in a column that is not text."""
        return blanked(self.clean, self.origin.missing(Kind.NUMBER))

    def read(self, kind: Kind | None) -> pa.ChunkedArray:
        values = self._inferred() if kind is None else self._declared(kind)
        self.notation.vocabularies[self.origin.name] = self.raw, values
        return self.cells if values.equals(self.raw) else self._by_row(values)

    @cached_property
    def _positions(self) -> pa.ChunkedArray:
        return pc.index_in(self.cells, self.raw)

    def _by_row(self, by_word: pa.Array) -> pa.ChunkedArray:
        return pa.chunked_array([by_word]) if self.is_each_cell else by_word.take(self._positions)

    def _declared(self, kind: Kind) -> pa.Array:
        if kind is Kind.TEXT:
            return self._text()
        if kind is Kind.BOOLEAN:
            return self._chosen(kind, {kind: _booleans(self.words, BOOLEAN_WORDS)}, is_declared=True)
        return self._chosen(kind, self.notation.readings(self.origin.name, self.words, kind), is_declared=True)

    def _inferred(self) -> pa.Array:
        """A sample of the words spares a column of plain text the closer looks."""
        sample = blanked(self.clean[:: len(self.clean) // _SAMPLE + 1], self.origin.missing(Kind.NUMBER)).drop_null()
        if len(sample) and not _booleans(sample, _TRUE_AND_FALSE).null_count:
            truths = _booleans(self.words, _TRUE_AND_FALSE)
            return truths if truths.null_count == self.words.null_count else self._text()
        if not pc.any(pc.match_substring_regex(sample, _LIKE_A_VALUE)).as_py():
            return self._text()
        for kind in (Kind.NUMBER, Kind.DATE):
            if _fullest(self._unasked_readings(sample, kind)).null_count < len(sample):
                found = self._unasked_readings(self.words, kind)
                if self._is_mostly(found):
                    is_code = kind is Kind.NUMBER and self._has_codes()
                    return self._text() if is_code else self._chosen(kind, found, is_declared=False)
        if len(sample) > _FEW_VALUES and (unit := numbers.shared_unit(sample)):
            raise self.origin.with_unit(*self._locate(_first(self.words.is_valid())), unit)
        return self._text()

    def _has_codes(self) -> bool:
        """Say whether words that read as numbers would lose something by it."""
        is_padded = numbers.has_leading_zeros(self.words) and not names_a_quantity(self.origin.name)
        return is_padded or numbers.has_codes(self.words) or looks_like_addresses(self.words)

    def _unasked_readings(self, words: pa.Array, kind: Kind) -> Readings:
        """Eight digits are a date only where a date is asked for."""
        candidates = pc.if_else(pc.ascii_is_decimal(words), None, words) if kind is Kind.DATE else words
        return self.notation.readings(self.origin.name, candidates, kind)

    def _text(self) -> pa.Array:
        """Return the words cleaned, with one spelling for those that differ only in the shape of quotes and dashes.

        Words that the rules name come out as the rules spell them, even "?" or " a".
        """
        text = blanked(self.clean, self.origin.missing(Kind.TEXT))
        plain = typewritten(self.clean)
        named = pa.array(sorted(set(self.origin.named) - {"", *self.notation.reading.missing_words}), TEXT)
        if not len(named):
            return text if plain is self.clean else pc.if_else(pc.is_in(plain, text.drop_null()), plain, text)
        loosely = blanked(typewritten(cleaned(named)), [""])
        matches = [
            pc.index_in(*pair, skip_nulls=True) for pair in ((self.raw, named), (self.clean, named), (plain, loosely))
        ]
        return pc.coalesce(named.take(pc.coalesce(*matches)), text)

    def _is_mostly(self, found: Readings) -> bool:
        """Say whether the words that fit some notation make the column, and any others are strays."""
        if _fullest(found).null_count == self.words.null_count:
            return True
        fits = reduce(pc.or_, (values.is_valid() for values in found.values()))
        values, others = pc.if_else(fits, self.words, None), pc.if_else(fits, None, self.words)
        value_rows, other_rows = (pc.count(self._by_row(by_word)).as_py() for by_word in (values, others))
        if value_rows > other_rows and other_rows <= max(2, _RARE_SHARE * (value_rows + other_rows)):
            return True
        value_count, other_count = (pc.count_distinct(by_word).as_py() for by_word in (values, others))
        return value_count > _FEW_VALUES and other_count <= max(3, value_count / _FEW_VALUES)

    def _chosen(self, kind: Kind, found: Readings, *, is_declared: bool) -> pa.Array:
        """Return the one reading that fits every word, or raise the error that says why there is none."""
        if self.words.null_count == len(self.words):
            return _fullest(found)
        fitting = fitting_all(self.words, found)
        if not fitting:
            misfit = _first(pc.and_(self.words.is_valid(), _fullest(found).is_null()))
            if fits_any(self.words, misfit, kind):
                raise self.origin.inconsistent(*self._locate(misfit), kind)
            raise self.origin.stray(*self._locate(misfit), kind, is_declared=is_declared)
        if kind is Kind.BOOLEAN:
            return fitting[kind]
        choice = self.notation.choose(self.origin.name, self.words, kind, fitting, self.origin.cleaning.notation)
        if choice is None:
            word = first_difference(fitting) or 0
            meanings = {notation: values[word].as_py() for notation, values in fitting.items()}
            raise self.origin.ambiguous(*self._locate(word), kind, meanings)
        return self._in_their_century(fitting[choice], choice) if kind is Kind.DATE else fitting[choice]

    def _in_their_century(self, days: pa.Array, order: str) -> pa.Array:
        """Settle the years of two digits, which `days` has as POSIX does."""
        name, is_short = self.origin.name, dates.has_short_year(self.words)
        years = pc.year(days.filter(is_short)).unique().drop_null().to_numpy() % 100
        if not len(years):
            return days
        given = (
            self.notation.reading.first_year or self.notation.first_years.get(name) or self.origin.cleaning.first_year
        )
        first = given or dates.first_year_of(years)
        if first is None:
            word = _first(pc.and_(is_short, pc.equal(pc.year(days), 2000 + int(years[years < 69].max()))))
            raise self.origin.in_two_centuries(*self._locate(word), days[word].as_py().year % 100)
        if first != dates.POSIX_FIRST_YEAR:
            self.notation.first_years[name] = first
            return dates.readings(self.words, first)[order]
        return days

    def _locate(self, word: int) -> tuple[int, str]:
        """Return the position of the first cell that holds a word, and the word."""
        return pc.index(self.cells, self.raw[word]).as_py(), self.clean[word].as_py()


def _booleans(words: pa.Array, spellings: dict[str, bool]) -> pa.Array:
    return pa.array(spellings.values()).take(pc.index_in(pc.ascii_lower(words), pa.array(spellings.keys(), TEXT)))


def _fullest(found: Readings) -> pa.Array:
    return min(found.values(), key=lambda values: values.null_count)


def _first(mask: pa.Array) -> int:
    return pc.index(mask, True).as_py()


def _read_plain(cells: pa.ChunkedArray, kind: Kind | None, origin: Origin) -> pa.ChunkedArray | None:
    """Return the cells as numbers or dates, or None if they need a closer look."""
    if kind not in _TYPES:
        return None
    name, notation, missing = origin.name, origin.notation, origin.missing(Kind.NUMBER)
    if notation.reading.missing or origin.cleaning.missing:
        cells = blanked(cells, missing)
    sample = blanked(cells[:_SAMPLE].combine_chunks(), missing).drop_null()
    if not pc.all(pc.match_substring_regex(sample, r"^-?\.?\d")).as_py() or any(map(_has_code, cells.chunks)):
        return None
    if kind is None and numbers.may_be_sections(sample):
        return None
    for target in _TYPES[kind]:
        try:
            sample.cast(target)
            if target == pa.float64() and not _has_decimal_point(sample, notation.known(name, Kind.NUMBER)):
                continue
            values = _cast(cells, target, missing)
        except pa.ArrowInvalid:
            continue
        if target == pa.float64():
            notation.settled[name, Kind.NUMBER] = "point"
        return values
    return None


def _cast(cells: pa.ChunkedArray, target: pa.DataType, missing: list[str]) -> pa.ChunkedArray:
    """Looking for words such as NA costs more than the cast, so it starts only once a cast has failed."""
    chunks = []
    for position, chunk in enumerate(cells.chunks):
        try:
            chunks.append(chunk.cast(target))
        except pa.ArrowInvalid:
            chunks += [blanked(rest, missing).cast(target) for rest in cells.chunks[position:]]
            break
    return pa.chunked_array(chunks, target)


def _has_code(cells: pa.Array) -> bool:
    """Say whether a cell starts like 007 or 0x1F, both of which Arrow would take for numbers."""
    offsets, characters = string_buffers(cells)
    if len(characters) < 2:
        return False
    zeros = np.flatnonzero(characters.take(offsets[:-1], mode="clip") == ord("0"))
    seconds = offsets[zeros] + 1
    return bool(((seconds < offsets[zeros + 1]) & (characters.take(seconds, mode="clip") >= ord("0"))).any())


def _has_decimal_point(sample: pa.Array, known: str | None) -> bool:
    """Say whether a point is known to be the decimal mark, or stands where no thousands separator could."""
    if known is not None:
        return known == "point"
    return bool(pc.any(pc.match_substring_regex(sample, _UNMISTAKABLE_POINT)).as_py())
