"""Finding the column that a person means by a name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from rulegen.errors import OptionError, TableError, did_you_mean
from rulegen.model import Kind
from rulegen.options import Types
from rulegen.wording import listed

_NAMES_LISTED = 12


_QUANTITY_NAME = re.compile(
    r"\b(age|amount|balance|charges?|cost|count|days|duration|hours|income|minutes|months|price|quantity"
    r"|revenue|salary|sales|tenure|total|weight|years)$"
)


class Names:
    """A table's column names. A name matches itself or, if only one column fits, despite letter case and spaces."""

    def __init__(self, labels: Iterable[object]) -> None:
        self.all = [name_of(label) for label in labels]
        self._counts = Counter(self.all)

    def get(self, wanted: object) -> str | None:
        """Return the name of the column that is meant, or None if there is none."""
        name = name_of(wanted)
        fitting = [name] if name in self._counts else self._by_folded.get(_folded(name), [])
        if len(fitting) > 1:
            raise TableError(f'"{name}" could be any of the columns {_listed(fitting)}. Spell it exactly.')
        if fitting and self._counts[fitting[0]] > 1:
            raise self._repeated(fitting[0])
        return fitting[0] if fitting else None

    def find(self, wanted: object, purpose: str) -> str:
        """Return the name of the column that is meant. `purpose` completes "there is no column X ..."."""
        found = self.get(wanted)
        if found is None:
            hint = did_you_mean(name_of(wanted), self.all) or f" The columns are {_listed(self.all) or 'none'}."
            raise TableError(f'there is no column "{name_of(wanted)}" {purpose}.{hint}')
        return found

    def find_all(self, wanted: Iterable[object] | str, purpose: str) -> set[str]:
        """Find several columns. A name that is not a column may be a list of them, with commas between."""
        names = [wanted] if isinstance(wanted, str) else map(name_of, wanted)
        return {self.find(part, purpose) for name in names for part in ([name] if self.get(name) else name.split(","))}

    def kinds(self, types: Types | None) -> dict[str, Kind]:
        """Return the types that the user set, keyed by the table's own names."""
        return {self.find(name, "to give a type"): _kind(name, kind) for name, kind in (types or {}).items()}

    def require_distinct(self) -> None:
        for name, count in self._counts.items():
            if count > 1:
                raise self._repeated(name)

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in self._counts:
            groups[_folded(name)].append(name)
        return groups

    def _repeated(self, name: str) -> TableError:
        first, second, *_ = (position for position, other in enumerate(self.all, 1) if other == name)
        return TableError(f'the column name "{name}" is repeated, in columns {first} and {second}. Rename one of them.')


def name_of(label: object) -> str:
    """Spell a DataFrame's column label, which may be a number or a tuple of levels."""
    return " ".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def words_of(name: str) -> str:
    """Return a name as lower-case words with spaces between: "customer id" for customerID or CUSTOMER_ID."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _listed(names: Sequence[str]) -> str:
    return listed((f'"{name}"' for name in names), most=_NAMES_LISTED)


def _kind(name: str, kind: Kind | str) -> Kind:
    try:
        return Kind(str(kind).strip().lower())
    except ValueError:
        raise OptionError(f'"{kind}" is not a type for "{name}". Choose from {", ".join(Kind)}.') from None


def names_a_quantity(name: str) -> bool:
    return _QUANTITY_NAME.search(words_of(name)) is not None
