"""Sizes far above real use, past which a table is refused rather than left to exhaust the machine."""

from rulegen.errors import TableError

MAX_COLUMNS = 20_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_LENGTH = 16_000_000

# A file may always unpack to the allowance. Past that it may grow by a ratio that real tables stay well under.
UNPACKED_ALLOWANCE = 256_000_000
MAX_UNPACKED_RATIO = 200
# A sparse file may always fill this many cells. Past that, it needs a byte for every few.
CELLS_ALLOWANCE = 5_000_000
MAX_CELLS_A_BYTE = 4


def check_density(rows: int, columns: int, content_bytes: int, cause: str = "") -> None:
    if rows * columns > max(CELLS_ALLOWANCE, MAX_CELLS_A_BYTE * content_bytes):
        raise TableError(
            f"it spans at least {rows:,} rows and {columns:,} columns, nearly all empty. "
            f"The limit for so little content is {CELLS_ALLOWANCE:,} cells. "
            f"{cause or 'Keep only the columns that are needed, or save it as Parquet.'}"
        )


def check_width(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise TableError(f"the table has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_unpacked(unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > max(UNPACKED_ALLOWANCE, MAX_UNPACKED_RATIO * packed_bytes):
        raise TableError(
            f"it unpacks to more than {UNPACKED_ALLOWANCE // 10**6} MB and to more than {MAX_UNPACKED_RATIO} times "
            "its own size, which is the limit. If it really is a table, save it as plain CSV."
        )
