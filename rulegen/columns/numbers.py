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


def has_leading_zeros(words: pa.Array) -> bool:
    """Say whether any word is like 007. One like 007.50 is an amount that a fixed width has padded."""
    return bool(pc.any(pc.match_substring_regex(words, r"^0\d+(\.\d)?$")).as_py())


def may_be_sections(words: pa.Array) -> bool:
    """Say whether the words could be codes such as 3.9 and 3.10, which never have a zero after the point."""
    are_fit = pc.all(pc.match_substring_regex(words, r"^\d+(\.[1-9]\d?)?$")).as_py()
    return bool(are_fit and pc.any(pc.match_substring(words, ".")).as_py())


def has_codes(words: pa.Array) -> bool:
    """Say whether any word would lose something as a number: digits past 64 bits, or the zero of section 3.10."""
    if pc.any(pc.match_substring_regex(words, r"^\d{20,}$")).as_py():
        return True
    known = set(words.unique().drop_null().to_pylist()) if may_be_sections(words) else set()
    sections = (word.partition(".") for word in known if word.endswith("0") and "." in word and word[:-1] in known)
    # A price may be written as both 2.5 and 2.50, but a section 2.50 would follow 2.49.
    return any(part == "10" or f"{whole}.{int(part) - 1}" in known for whole, _, part in sections)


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
