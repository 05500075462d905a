"""The words for truth and for no value.

The one conversion, `conversion.convert`, needs Arrow. What must do without it, a consultation or a Spark expression,
reads only these words and the model's `PLAIN_FORMS`, to which `convert` gives the same meaning.
"""

from rulegen.model import Kind

BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
_SPREADSHEET_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT! #BEZUG!"
_MISSING_ANYWHERE = ("?", "NULL", *_SPREADSHEET_ERRORS.split())
# Among text these are values: NA is Namibia.
_MISSING_UNLESS_TEXT = ("NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NaT", "<NA>", "null", "Null", "\\N")

# What a person answers for a missing value.
UNKNOWN_WORDS = ("unknown", "?")


def missing_words(kind: Kind) -> list[str]:
    """Return the words that stand for no value in a column of this kind."""
    return ["", *_MISSING_ANYWHERE, *(() if kind is Kind.TEXT else _MISSING_UNLESS_TEXT)]
