"""What the same SQL means in each dialect, where engines differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Manners:
    """`parser` is sqlglot's name for the dialect. Case is as the engine's usual collation has it."""

    parser: str
    divides_whole_numbers: bool = False
    divides_by_zero: bool = False
    subtracts_dates: bool = False
    text_ignores_case: bool = False
    like_ignores_case: bool = False
    like_escape: str = ""
    wildcards: str = "_"


STANDARD = Manners("", subtracts_dates=True)
MANNERS = {
    "sqlite": Manners("sqlite", divides_whole_numbers=True, like_ignores_case=True),
    "duckdb": Manners("duckdb", divides_by_zero=True, subtracts_dates=True),
    "postgresql": Manners("postgres", divides_whole_numbers=True, subtracts_dates=True, like_escape="\\"),
    "mysql": Manners("mysql", text_ignores_case=True, like_escape="\\"),
    "spark": Manners("spark", like_escape="\\"),
    "clickhouse": Manners("clickhouse", divides_by_zero=True, subtracts_dates=True, like_escape="\\"),
    "bigquery": Manners("bigquery", like_escape="\\"),
    "snowflake": Manners("snowflake", subtracts_dates=True),
    "sqlserver": Manners("tsql", divides_whole_numbers=True, text_ignores_case=True, wildcards="_["),
    "oracle": Manners("oracle", subtracts_dates=True),
    "trino": Manners("trino", divides_whole_numbers=True),
}
