"""Options as text: the small languages of bands, prices and formulas, and the settings that a rule file records."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from rulegen.errors import OptionError, RuleFileError, option
from rulegen.language.source import Source
from rulegen.model import Let, Value, whole_as_int


def bands_in(bands: str | Mapping[str, float | None] | None) -> list[tuple[str, float]]:
    """Return each band's label and its most of the rows, riskiest first. The last takes the rest, and has 1."""
    if bands is None:
        return []
    example = f"as in {option.bands('decline=5%,refer=15%,approve')}"
    pairs: Any = (
        bands.items() if isinstance(bands, Mapping) else (part.partition("=")[::2] for part in str(bands).split(","))
    )
    try:
        shares = [(str(label).strip(), _as_share(share)) for label, share in pairs]
    except ValueError:
        raise OptionError(f"a band's share is a percentage or a fraction, {example}.") from None
    labels, limits = [label for label, _ in shares], [share for _, share in shares[:-1]]
    if len(set(labels)) < max(len(labels), 2) or not all(labels) or not all(share and share > 0 for share in limits):
        raise OptionError(f"give two or more different bands, and each but the last a share above 0, {example}.")
    if (total := sum(share or 0 for _, share in shares)) > 1 + 1e-9 or sum(limits) >= 1:  # type: ignore[arg-type]
        raise OptionError(f"{option.bands} add up to {total:.0%} of the rows. Keep them under 100%, {example}.")
    return [*zip(labels, cast(list[float], limits), strict=False), (labels[-1], 1.0)]


def _as_share(share: object) -> float | None:
    text = str(share).strip()
    return None if share is None or not text else float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def prices_in(cost: Mapping[tuple[Any, Any], float] | Iterable[str] | None) -> Iterable[tuple[Any, float]]:
    """Return each mistake that has a price: as a pair of classes, or as the text ACTUAL:PREDICTED."""
    return cost.items() if isinstance(cost, Mapping) else map(_split_price, cost or ())


def _split_price(setting: str) -> tuple[str, float]:
    pair, _, price = str(setting).rpartition("=")
    try:
        return pair, float(price)
    except ValueError:
        raise OptionError(
            f'{option.cost} "{setting}": write it as ACTUAL:PREDICTED=NUMBER, as in bad:good=5.'
        ) from None


def lets_in(let: Mapping[str, str] | Iterable[str]) -> list[Let]:
    """Return the formulas, given by name or as texts of the form NAME = FORMULA."""
    lets = []
    for setting in let.items() if isinstance(let, Mapping) else let:
        from rulegen.language.statements import read_formula

        name, formula = setting if isinstance(setting, tuple) else map(str.strip, str(setting).partition("=")[::2])
        if not (name and formula):
            raise OptionError(f"write a formula with its name, as in {option.let('burden = debt / income')}.")
        try:
            lets.append(Let(str(name).strip("`"), read_formula(Source(str(formula), str(name)))))
        except RuleFileError as error:
            raise OptionError(f"{option.let} {error}") from None
    return lets


def as_settings(name: str, value: Any, default: object) -> list[Value]:
    """Return an option's value as the settings of a rule file, or none if it is the default."""
    if name == "rank":  # The class is the list's focus.
        return [True]
    if name == "bands":
        return [",".join(label if share == 1 else f"{label}={100 * share:g}%" for label, share in bands_in(value))]
    if name == "cost":
        return [*sorted(_price(*each) for each in prices_in(value))]
    if name == "types":
        return [f"{column}={kind}" for column, kind in value.items()]
    if isinstance(value, tuple):
        return [str(each) for each in value]
    if name == "weight":
        return [column if isinstance(column := getattr(value, "name", value), str) else True]
    if value == default:
        return []
    if default is False:
        return [bool(value)]
    return [value if isinstance(value, str) else whole_as_int(float(value))]


def _price(mistake: Any, price: float) -> str:
    return f"{':'.join(map(str, mistake)) if isinstance(mistake, tuple) else mistake}={whole_as_int(float(price))}"
