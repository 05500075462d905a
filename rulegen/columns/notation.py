"""How a file writes its numbers and dates, and the messages about a cell that misfits. Nothing is guessed."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns import dates, numbers
from rulegen.columns.vocabulary import missing_words
from rulegen.columns.words import TEXT, cleaned, quoted
from rulegen.errors import TableError, option
from rulegen.model import NO_CLEANING, Cleaning, Kind
from rulegen.options import Reading

_READINGS: dict[Kind, Callable[[pa.Array], dict[str, pa.Array]]] = {
    Kind.NUMBER: numbers.readings,
    Kind.DATE: dates.readings,
}
_ADDRESS = r"^\d{1,3}(\.\d{3}){3}$"
_WITNESS_ROWS = 1_000

Readings = dict[str, pa.Array]


@dataclass
class Notation:
    """How one file writes its values. It remembers what each column has shown, so that all batches read alike.

    `batches` goes through the whole file, and is called only for a column that does not show its own notation.
    `witnesses` gives the columns that may show it in its place: those known or free to be of the same kind.
    `usual_decimal` is the mark that the kind of file implies for a number such as 1.234, if nothing shows another.
    """

    reading: Reading = field(default_factory=Reading)
    batches: Callable[[], Iterable[pa.Table]] = tuple
    usual_decimal: str | None = "point"
    witnesses: Mapping[str, Kind | None] = field(default_factory=dict)
    settled: dict[tuple[str, Kind], str] = field(default_factory=dict)
    first_years: dict[str, int] = field(default_factory=dict)
    # A column's distinct cells and their values, as last read.
    vocabularies: dict[str, tuple[pa.Array, pa.Array]] = field(default_factory=dict)

    def missing(self, kind: Kind) -> list[str]:
        """Return the words that stand for no value. A blank among the user's own turns the usual ones off."""
        own = self.reading.missing_words
        return own if "" in own else [*own, *missing_words(kind)]

    def known(self, name: str, kind: Kind) -> str | None:
        given = self.reading.decimal if kind is Kind.NUMBER else self.reading.date_order
        return self.settled.get((name, kind), given)

    def readings(self, name: str, words: pa.Array, kind: Kind) -> Readings:
        """Return the words as values of the kind, under each notation that the column may still have."""
        found, known = _READINGS[kind](words), self.known(name, kind)
        return found if known is None else {known: found[known]}

    def choose(self, name: str, words: pa.Array, kind: Kind, fitting: Readings, learned: str | None) -> str | None:
        """Choose among the notations that fit every word, or return None if they differ and nothing settles it.

        `learned` is the one that the column had when the rules were learned.
        """
        if len(fitting) > 1 and first_difference(fitting) is None:
            return next(iter(fitting))
        choice = next(iter(fitting)) if len(fitting) == 1 else self._survey(name, kind) or learned
        if choice is None and kind is Kind.NUMBER and not pc.any(pc.match_substring(words, ",")).as_py():
            choice = self.usual_decimal
        if choice is None or choice not in fitting:
            return None
        self.settled[name, kind] = choice
        return choice

    def _survey(self, name: str, kind: Kind) -> str | None:
        """Look through the file for the notation: in the column itself, or else in witnesses that agree."""
        witnesses = [other for other, declared in self.witnesses.items() if declared in (None, kind)]
        for batch in self.batches():
            if own := self._shown_by(batch[name], kind):
                return own
            others = {self._shown_by(batch[other][:_WITNESS_ROWS], kind) for other in witnesses} - {None}
            if len(others) == 1:
                return others.pop()
        return None

    def _shown_by(self, cells: pa.ChunkedArray, kind: Kind) -> str | None:
        if cells.type != TEXT:
            return None
        words = blanked(cleaned(cells.unique()), self.missing(kind))
        fitting = {} if looks_like_addresses(words) else fitting_all(words, _READINGS[kind](words))
        return next(iter(fitting)) if len(fitting) == 1 else None


def looks_like_addresses(words: pa.Array) -> bool:
    """192.168.100.200 could be a number with thousands points, but a column of nothing else is not."""
    return bool(pc.all(pc.match_substring_regex(words, _ADDRESS)).as_py())


def blanked(words: pa.Array, missing: list[str]) -> pa.Array:
    """Return the words with null for each of `missing`."""
    is_missing = pc.is_in(words, pa.array(missing, words.type))
    return pc.if_else(is_missing, None, words) if pc.any(is_missing).as_py() else words


def fitting_all(words: pa.Array, found: Readings) -> Readings:
    """Keep the readings that every word fits."""
    fitting = {name: values for name, values in found.items() if values.null_count == words.null_count}
    if "ymd" in fitting and len(fitting) > 1 and not dates.is_likely_year_first(fitting):
        del fitting["ymd"]
    return fitting


def fits_any(words: pa.Array, position: int, kind: Kind) -> bool:
    """Say whether one of a column's words is a value of the kind in any notation."""
    return kind in _READINGS and any(values[position].is_valid for values in _READINGS[kind](words).values())


def first_difference(fitting: Readings) -> int | None:
    """Return the position of the first word on which readings differ."""
    first, *others = (
        values.cast(pa.float64(), safe=False) if pa.types.is_integer(values.type) else values
        for values in fitting.values()
    )
    positions = [pc.index(pc.not_equal(first, other), True).as_py() for other in others]
    return min((position for position in positions if position >= 0), default=None)


def _by_position(position: int) -> str:
    return f"row {position + 1}"


@dataclass(frozen=True)
class Origin:
    """`place` names the row at a position. `named` holds the text that rules compare the column with."""

    name: str
    notation: Notation = field(default_factory=Notation)
    place: Callable[[int], str] = _by_position
    named: Collection[str] = ()
    cleaning: Cleaning = NO_CLEANING

    def missing(self, kind: Kind) -> list[str]:
        """Return the words that stand for no value: the file's, and those that the rules were learned with."""
        return [*self.notation.missing(kind), *map(str, self.cleaning.codes(Kind.TEXT))]

    def in_two_centuries(self, position: int, word: str, year: int) -> TableError:
        earlier, later = (f"{option.first_year(first)} for {first + year}" for first in (1900, 2000))
        return self._error(position, word, f"is ambiguous: its year has two digits. Pass {earlier}, or {later}.")

    def stray(self, position: int, word: str, kind: Kind, *, is_declared: bool) -> TableError:
        reason = "as the column is declared to be" if is_declared else "unlike the rest of its column"
        if kind is Kind.DATE and word.replace(".", "", 1).isdecimal() and int(float(word)) < 10**5:
            remedy = "If it is a spreadsheet's serial day number, format the column as dates and save it again."
        else:
            as_text = "" if is_declared else f", or {self._as_text}"
            remedy = f"Correct the cell, or pass {option.missing(word)} if it stands for no value{as_text}."
        if position == 0 or word == self.name:
            number = self.place(position).split()[-1]
            remedy += (
                f" If this is a row of units or a second header, leave it out with {option.skip_row(int(number))}."
            )
        return self._error(position, word, f"is not a {kind}, {reason}. {remedy}")

    def inconsistent(self, position: int, word: str, kind: Kind) -> TableError:
        notation = "decimal mark" if kind is Kind.NUMBER else "order of day and month"
        return self._error(position, word, f"has another {notation} than its column is read with. Correct the cell.")

    def ambiguous(self, position: int, word: str, kind: Kind, meanings: dict[str, object]) -> TableError:
        if kind is Kind.NUMBER:
            setting, shape, cause = option.decimal, "{:g}", "the mark may be a decimal or a thousands separator"
        else:
            other = "month" if "mdy" in meanings else "year"
            setting, shape, cause = (
                option.date_order,
                "{0.day} {0:%B %Y}",
                f"the dates may be day first or {other} first",
            )
        remedies = ", or ".join(f"{setting(name)} for {shape.format(value)}" for name, value in meanings.items())
        return self._error(position, word, f"is ambiguous: {cause}. Pass {remedies}.")

    def with_unit(self, position: int, word: str, unit: str) -> TableError:
        return self._error(
            position,
            word,
            f"is a number with the unit {quoted(unit)}, like the rest of its column. Remove the unit from the cells, "
            f"or pass {self._as_text} to take them as categories.",
        )

    @property
    def _as_text(self) -> str:
        return option.types({self.name: "text"})

    def _error(self, position: int, word: str, problem: str) -> TableError:
        return TableError(f'{self.place(position)}, column "{self.name}": {quoted(word)} {problem}')
