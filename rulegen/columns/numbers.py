"""Numbers as people write them: either decimal mark, thousands separators, currency and percent signs."""

import pyarrow as pa
import pyarrow.compute as pc

_MARKS = {"point": (".", ","), "comma": (",", ".")}
_CURRENCY = r"\p{Sc}"
_GROUPERS = " '’"


def readings(words: pa.Array) -> dict[str, pa.Array]:
    """Return the words as numbers under each decimal mark, with null for those that do not fit it."""
    bare = _bare(words)
    return {name: _read(bare, *marks) for name, marks in _MARKS.items()}


def has_codes(words: pa.Array) -> bool:
    """Say whether any word would lose something as a number: a leading zero, or digits past 64 bits."""
    return bool(pc.any(pc.match_substring_regex(words, r"^(0\d+(\.\d+)?|\d{20,})$")).as_py())


def shared_unit(words: pa.Array) -> str | None:
    """Return the unit, if every word is a number followed by the same one."""
    parts = pc.extract_regex(words.drop_null(), r"^[-+]?\d[\d.,]* ?(?P<unit>[^\d\s.,][^\d]{0,9})$")
    units = pc.struct_field(parts, "unit").unique()
    return units[0].as_py() if len(units) == 1 else None


def _bare(words: pa.Array) -> pa.Array:
    """Strip what a spreadsheet's number formats add. An amount in a second currency keeps its sign, and so misfits."""
    if not pc.any(pc.match_substring_regex(words, rf"[(−０-９]|{_CURRENCY}")).as_py():
        return words
    is_wide = pc.match_substring_regex(words, "[０-９]")
    words = pc.replace_substring(pc.if_else(is_wide, pc.utf8_normalize(words, "NFKC"), words), "−", "-")
    signs = pc.struct_field(pc.extract_regex(words, f"(?P<sign>{_CURRENCY})"), "sign").drop_null()
    if len(signs):
        sign = rf" ?\Q{signs[0]}\E ?"
        words = pc.replace_substring_regex(words, rf"^([-+(]?){sign}|{sign}(\)?)$", r"\1\2")
    return pc.replace_substring_regex(words, r"^\((\d.*)\)$", r"-\1")


def _read(words: pa.Array, decimal: str, thousands: str) -> pa.Array:
    grouper = f"[{thousands}{_GROUPERS}]"
    # Digits come in groups of three or, in India, of two before the last three.
    indian = r"|[1-9]\d?(,\d\d)+,\d{3}" if thousands == "," else ""
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouper}\d{{3}})+{indian})"
    number = rf"^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+| ?%)?|inf|infinity)$"
    fitting = pc.if_else(pc.match_substring_regex(words, number, ignore_case=True), words, None)
    plain = pc.replace_substring(pc.replace_substring_regex(fitting, rf"^\+|{grouper}", ""), decimal, ".")
    plain = pc.replace_substring(plain, "%", "e-2")
    is_whole = pc.all(pc.match_substring_regex(plain, r"^-?\d{1,19}$")).as_py()
    try:
        return plain.cast(pa.int64() if is_whole else pa.float64())
    except pa.ArrowInvalid:
        return plain.cast(pa.float64())
