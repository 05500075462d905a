"""How each SQL dialect differs from the standard. In every pattern, `{}` stands for a column or a literal."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from rulegen.errors import OptionError, option
from rulegen.export.quoting import COMMON_CAPITALS, Quote, backslashed, doubling, spliced, sql_number
from rulegen.model import Kind, Operator
from rulegen.model.values import PLAIN_FORMS

_BY_LETTER = f"[{COMMON_CAPITALS}\u212aİΣ]"


def _searches(contains: str, starts: str, ends: str) -> dict[Operator, str]:
    return {Operator.CONTAINS: contains, Operator.STARTS_WITH: starts, Operator.ENDS_WITH: ends}


def _functions(*names: str) -> dict[Operator, str]:
    return _searches(*(f"{name}({{text}}, {{piece}})" for name in names))


@dataclass(frozen=True)
class Dialect:
    title: str

    name: Quote = field(default=doubling('"'))
    string: Quote = field(default=spliced("chr({})"))
    number: Callable[[float], str] = sql_number
    date: str = "DATE '{}'"
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    double: str = "DOUBLE"

    # How a column is read so that it compares as the rule file means: text exactly, a timestamp as its day.
    as_text: str = "{}"
    as_number: str = "{}"
    as_date: str = "CAST({} AS DATE)"
    as_boolean: str = "{}"
    # A column of any type as text, without the spaces at its ends.
    trimmed: str = "TRIM({})"
    # Functions, not LIKE: they have no wildcards, and no % for a driver to take for a parameter.
    searches: Mapping[Operator, str] = field(
        default_factory=lambda: _searches(
            "INSTR({text}, {piece}) > 0", "INSTR({text}, {piece}) = 1", "SUBSTR({text}, -{letters}) = {piece}"
        )
    )
    # For `any case`, text goes through `before_lower` (or else `as_text`), REPLACE and `lower`.
    # REPLACE does the letters that `lower` is not known to do as rulegen does, which `lowers` does not match.
    before_lower: str | None = None
    lower: str = "LOWER({})"
    lowers: str = f"[{COMMON_CAPITALS}\u212a]"
    most_replacements: float = math.inf
    # For formulas: an operand, where `as_number` gives no float, and the first date less the second, as one.
    as_double: str = "{}"
    days: str = "CAST({} - {} AS {double})"
    # Texts put end to end: the whole, and what stands between two.
    concatenation: tuple[str, str] = ("({})", " ||")
    without_first_character: str = "SUBSTR({}, 2)"
    # Where a column of Yes and No may well be stored as BOOLEAN, it is left uncast and its literals are written so.
    yes_or_no: str | None = None
    is_boolean: str = ""
    # Ends every compared text, where `=` would ignore trailing spaces.
    text_end: str = ""
    # Turns NaN into NULL. An engine either ranks NaN above every number, or has it fail every order.
    without_nan: str = "{}"
    nan_is_largest: bool = True
    # For an engine whose columns may hold anything: the test for a value of the wrong kind, and a way to fail.
    misfits: Mapping[Kind, str] = field(default_factory=dict)
    failure: str = ""

    # How a SELECT works out values for its own use, and yet returns none of them. It has a `lateral` join to a row of
    # them, or drops them from `*` with the word `excluding`, or at least has a function that makes a row of a number.
    lateral: str | None = None
    excluding: str | None = None
    row_of_number: str | None = None
    # Whether a subquery in a subquery's FROM clause sees the outer row, and what a SELECT without a table ends with.
    sees_outer_row: bool = False
    no_table: str = ""
    # The day of a timestamp with a zone, as the clocks of another zone have it.
    in_zone: str | None = None
    # Whether a name that was created without quotes is stored in capitals.
    stores_capitals: bool = False
    names_ignore_case: bool = True
    # A pattern that a name must not match, and the reason.
    bad_name: tuple[str, str] | None = None
    name_bytes: float = math.inf
    has_empty_text: bool = True
    years: tuple[int, int] = (1, 9999)
    most_conditions: float = math.inf
    most_values: float = math.inf
    most_bytes: float = math.inf
    most_in_a_view: float = math.inf
    # The most conditions in a whole list that are planned and run at an ordinary pace.
    comfortable_in_all: float = math.inf


def _sqlite_number(value: float) -> str:
    """Older SQLites round a literal twice, so one that lies almost midway between two doubles gets more digits."""
    digits = sql_number(value)
    if isinstance(value, float) and abs(Decimal(digits) - Decimal(value)) / Decimal(math.ulp(value)) > 0.498:
        return f"{value:.18g}"
    return digits


def _mysql_string(text: str) -> str:
    """What a backslash means depends on the server's mode. A view would not keep the character set of bare text."""
    opening = "'" if text.isascii() else "_utf8mb4'"
    return spliced("CHAR({} USING utf8mb4)", also=r"\\", opening=opening, join=", ", whole="CONCAT({})")(text)


_SQLITE_NON_BLANK = "NULLIF({0} COLLATE RTRIM, '')"
_SQLITE_DAY = "date(substr({0}, 1, 10))"

DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        # In double quotes, the name of an absent column would be taken for a string.
        name=doubling("`"),
        string=spliced("char({})"),
        number=_sqlite_number,
        date="'{}'",
        double="REAL",
        as_text="{} COLLATE BINARY",
        # An imported CSV file holds its numbers as text, and its gaps as blanks.
        as_number=f"CAST({_SQLITE_NON_BLANK} AS REAL)",
        as_date=_SQLITE_DAY,
        misfits={
            Kind.NUMBER: f"CAST({{0}} AS NUMERIC) <> {_SQLITE_NON_BLANK}",
            Kind.DATE: f"trim({{0}}) <> '' AND {_SQLITE_DAY} IS NOT substr({{0}}, 1, 10)",
            Kind.BOOLEAN: "{0} NOT IN (0, 1)",
        },
        # A query cannot raise an error, but a bad JSON path is quoted in one.
        failure="json_extract('0', {message} || {column})",
        lowers="[A-Z]",
        most_replacements=20,
        days="(julianday({}) - julianday({}))",
        sees_outer_row=True,
        row_of_number="json_each({})",
        most_conditions=900,
    ),
    "duckdb": Dialect(
        "DuckDB",
        as_text="{}::TEXT COLLATE C",
        yes_or_no="{} COLLATE C",
        is_boolean="typeof({}) = 'BOOLEAN'",
        trimmed="trim({}::TEXT, ' ')",
        searches=_functions("contains", "starts_with", "ends_with"),
        lowers=_BY_LETTER,
        # Without TRY, the least and greatest values of a Parquet file, which leave NaN out, would settle comparisons.
        as_number="TRY({})::DOUBLE",
        as_date="{}::DATE",
        in_zone="IF(ends_with(typeof({0}), 'ZONE'), timezone({1}, {0}::TIMESTAMPTZ)::DATE, {0}::DATE)",
        excluding="EXCLUDE",
        without_nan="NULLIF({}, 'NaN')",
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        double="float8",
        as_text='{}::text COLLATE "C"',
        yes_or_no='{} COLLATE "C"',
        is_boolean="pg_typeof({}) = 'boolean'::regtype",
        trimmed="trim({}::text)",
        searches=_searches(
            "strpos({text}, {piece}) > 0", "starts_with({text}, {piece})", "right({text}, {letters}) = {piece}"
        ),
        lowers="[A-Z]",
        as_number="{}::float8",
        as_date="{}::date",
        in_zone="CASE pg_typeof({0}) WHEN 'timestamptz'::regtype THEN timezone({1}, {0}::timestamptz)::date "
        "ELSE {0}::date END",
        lateral="CROSS JOIN LATERAL",
        without_nan="NULLIF({}, 'NaN')",
        names_ignore_case=False,
        name_bytes=63,
    ),
    "mysql": Dialect(
        "MySQL",
        name=doubling("`"),
        string=_mysql_string,
        as_text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        searches=_searches(
            "INSTR({text}, {piece}) > 0", "INSTR({text}, {piece}) = 1", "RIGHT({text}, {bytes}) = {piece}"
        ),
        before_lower="CONVERT({} USING utf8mb4)",
        lower="CAST(LOWER({}) AS BINARY)",
        lowers=_BY_LETTER,
        as_double="({} + 0e0)",
        days="(DATEDIFF({}, {}) + 0e0)",
        concatenation=("CONCAT({})", ","),
        row_of_number="JSON_TABLE(JSON_ARRAY({}), '$[0]' COLUMNS (value INT PATH '$'))",
        # The date 0000-00-00 stands for no value.
        as_date="IF(DAY({0}) > 0, CAST({0} AS DATE), NULL)",
        # MySQL reads any word as 0, or as no date. Only a column of text has a character set other than `binary`.
        misfits={
            Kind.NUMBER: f"CHARSET({{0}}) <> 'binary' AND {{0}} NOT REGEXP '^ *{PLAIN_FORMS[Kind.NUMBER]} *$'",
            Kind.DATE: "CHARSET({0}) <> 'binary' AND {0} NOT REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}'",
            Kind.BOOLEAN: "CHARSET({0}) <> 'binary' AND {0} NOT REGEXP '^[01]$'",
        },
        # A query cannot raise an error, but an overflow quotes its expression in one.
        failure="EXP(1000 + LENGTH({message}) + LENGTH({column}))",
        bad_name=(
            r"(?s)[ \t-\r]\Z|[\U00010000-\U0010ffff]|.{65}",
            "a name has at most 64 characters, no emoji and no space at its end",
        ),
    ),
    "spark": Dialect(
        "Spark",
        name=doubling("`"),
        string=backslashed("'", {"${": "\\u0024{"}),
        # By way of bytes, a column sheds its collation.
        as_text="string(binary(string({})))",
        trimmed="trim(string({}))",
        searches=_functions("contains", "startswith", "endswith"),
        days="double(datediff({}, {}))",
        as_number="double({})",
        without_nan="nanvl({}, NULL)",
        lateral="CROSS JOIN LATERAL",
        bad_name=(r"\$\{", "it reads ${...} as a variable, even in a name"),
        comfortable_in_all=3000,
    ),
    "clickhouse": Dialect(
        "ClickHouse",
        name=backslashed('"'),
        string=backslashed("'"),
        date="'{}'",
        double="Float64",
        trimmed="trimBoth(toString({}))",
        searches=_searches("position({text}, {piece}) > 0", "startsWith({text}, {piece})", "endsWith({text}, {piece})"),
        before_lower="toString({})",
        lower="lowerUTF8({})",
        days="toFloat64(dateDiff('day', {1}, {0}))",
        as_number="toFloat64({})",
        as_date="toDate32({})",
        without_nan="if(isNaN({0}), NULL, {0})",
        nan_is_largest=False,
        names_ignore_case=False,
        excluding="EXCEPT",
        years=(1900, 2299),
        most_bytes=256 * 1024,
    ),
    "bigquery": Dialect(
        "BigQuery",
        name=backslashed("`"),
        string=backslashed("'"),
        double="FLOAT64",
        as_text="COLLATE(CAST({} AS STRING), '')",
        trimmed="TRIM(CAST({} AS STRING), ' ')",
        searches=_searches("STRPOS({text}, {piece}) > 0", "STARTS_WITH({text}, {piece})", "ENDS_WITH({text}, {piece})"),
        as_double="CAST({} AS FLOAT64)",
        days="CAST(DATE_DIFF({}, {}, DAY) AS {double})",
        without_nan="IF(IS_NAN({0}), NULL, {0})",
        nan_is_largest=False,
        bad_name=(
            r'[!"$()*,./;?@\[\\\]^`{}~\x00-\x1f]|.{301}',
            'a name has at most 300 characters, and none of !"$()*,./;?@[\\]^`{}~',
        ),
        excluding="EXCEPT",
        most_bytes=1024 * 1024,
        most_in_a_view=256 * 1024,
    ),
    "snowflake": Dialect(
        "Snowflake",
        string=backslashed("'"),
        as_text="COLLATE({}::STRING, '')",
        trimmed="TRIM({}::STRING)",
        searches=_functions("CONTAINS", "STARTSWITH", "ENDSWITH"),
        days="CAST(DATEDIFF(day, {1}, {0}) AS {double})",
        as_number="{}::DOUBLE",
        without_nan="NULLIF({}, 'NaN'::DOUBLE)",
        names_ignore_case=False,
        bad_name=(r"(?s).{256}", "a name has at most 255 characters"),
        excluding="EXCLUDE",
        stores_capitals=True,
        most_values=200_000,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        name=doubling("[", "]"),
        # sqlcmd reads $(...) as a variable.
        string=spliced("NCHAR({})", also=r"\$(?=\()", opening="N'", join=" + "),
        date="'{}'",
        booleans=("0", "1"),
        double="float",
        as_text="({} + N'|') COLLATE Latin1_General_100_BIN2",
        text_end="|",
        concatenation=("CONCAT({}, N'')", ","),
        without_first_character="SUBSTRING({}, 2, 2147483647)",
        trimmed="LTRIM(RTRIM({}))",
        searches=_searches(
            "CHARINDEX({piece}, {text}) BETWEEN 1 AND LEN({text}) - {units}",
            "CHARINDEX({piece}, {text}) * SIGN(LEN({text}) - {units}) = 1",
            "RIGHT({text}, {units} + 1) = {piece} + N'|'",
        ),
        lowers=f"[{COMMON_CAPITALS}]",
        days="CAST(DATEDIFF(day, {1}, {0}) AS {double})",
        as_number="CAST({} AS float)",
        lateral="CROSS APPLY",
        bad_name=(r"(?s)\\[\r\n]|.{129}", "a name has at most 128 characters, and no backslash before a line break"),
    ),
    "oracle": Dialect(
        "Oracle",
        # SQL*Plus reads &name as a variable.
        string=spliced("CHR({})", also="&"),
        booleans=("0", "1"),
        double="BINARY_DOUBLE",
        as_text="{} COLLATE BINARY",
        as_number="TO_BINARY_DOUBLE({})",
        as_date="TRUNC({})",
        lowers=f"[{COMMON_CAPITALS}]",
        without_nan="NULLIF({}, BINARY_DOUBLE_NAN)",
        lateral="CROSS APPLY",
        no_table=" FROM dual",
        stores_capitals=True,
        names_ignore_case=False,
        bad_name=('"', "a name cannot hold a double quote"),
        name_bytes=128,
        has_empty_text=False,
        most_values=1000,
    ),
    "trino": Dialect(
        "Trino",
        trimmed="trim(CAST({} AS VARCHAR), ' ')",
        searches=_searches(
            "strpos({text}, {piece}) > 0", "starts_with({text}, {piece})", "substr({text}, -{letters}) = {piece}"
        ),
        lowers=_BY_LETTER,
        days="CAST(date_diff('day', {1}, {0}) AS {double})",
        as_number="CAST({} AS DOUBLE)",
        without_nan="IF(is_nan({0}), NULL, {0})",
        nan_is_largest=False,
        lateral="CROSS JOIN LATERAL",
        most_bytes=1_000_000,
        # Trino 434 compiles 250 rules of three conditions, and fails on 300.
        comfortable_in_all=750,
    ),
}


def dialect_named(name: str | None, *, exact_names: bool = False, time_zone: str | None = None) -> Dialect:
    if name is None:
        raise OptionError(f"SQL needs {option.dialect}. Choose from {', '.join(DIALECTS)}.")
    dialect = DIALECTS[name]
    if dialect.stores_capitals and not exact_names:
        dialect = replace(dialect, name=lambda text: DIALECTS[name].name(in_capitals(text)))
    if time_zone is None:
        return dialect
    if dialect.in_zone is None:
        raise OptionError(f"{option.time_zone} does not go with {dialect.title}. Set the zone of the session instead.")
    if not re.fullmatch(r"[A-Za-z][\w/+-]*", time_zone, re.ASCII):
        raise OptionError(f"{option.time_zone} takes a name such as America/New_York, not {time_zone!r}.")
    return replace(dialect, as_date=dialect.in_zone.format("{0}", dialect.string(time_zone)))


def in_capitals(name: str) -> str:
    """Return a name as an engine stores it that makes capitals of those without quotes."""
    return name.upper() if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name) else name


def unguarded(dialect: Dialect) -> Dialect:
    """Return a dialect that trusts each column to be of its type, with no NaN, time of day or lenient collation."""
    bare: dict[str, Any] = dict.fromkeys(("as_text", "as_number", "as_date", "without_nan"), "{}")
    as_double = dialect.as_double.format(dialect.as_number)
    return replace(dialect, **bare, as_double=as_double, yes_or_no=None, text_end="", misfits={})
