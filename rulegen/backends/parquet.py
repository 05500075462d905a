"""A Parquet file or folder as a table that DuckDB reads in place, so that it may be larger than memory."""

import glob
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from pyarrow import parquet

from rulegen.backends.database import Database, connect
from rulegen.backends.stored import DatabaseTable, StoredTable, reworded
from rulegen.errors import TableError
from rulegen.export.sql.dialects import DIALECTS
from rulegen.files import PathLike
from rulegen.parallel import address_space
from rulegen.tables.formats import reported
from rulegen.tables.formats.parquet import unmarked_text

_DUCKDB = DIALECTS["duckdb"]
_UNITS = {"bytes": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40, "PiB": 50}
# The sample and the learner need the rest.
_DUCKDB_SHARE = 0.25
_BYTES_A_THREAD = 128 << 20
_PARTITION_TYPES = {"BIGINT": r"0|-?[1-9]\d{0,17}", "DATE": r"\d{4}-\d\d-\d\d", "TEXT": r"(?s).*"}
_NO_PARTITION = ("NULL", "__HIVE_DEFAULT_PARTITION__")
_POSITION = "rulegen_position"
# Sets each file's row numbers apart from those of the others.
_FILE_STRIDE = 1_000_000_007

# A file with more values than this stays on disk. The size of the machine has no say, as it would change the rules.
MOST_VALUES_IN_MEMORY = 40_000_000

_SIGNATURE = b"PAR1"


@contextmanager
def open_parquet(path: PathLike) -> Iterator[StoredTable]:
    files = files_in(Path(path)) if Path(path).is_dir() else [Path(path)]
    with reported(files[0]), parquet.ParquetFile(files[0]) as first:
        schema, texts = first.schema_arrow, unmarked_text(first)
    readings = {field.name: _in_zone(field.name, getattr(field.type, "tz", None)) for field in schema}
    readings |= {name: f"decode({_DUCKDB.name(name)})" for name in texts}
    with tempfile.TemporaryDirectory(prefix="rulegen-") as scratch, connect("duckdb://") as database, reworded():
        database.title = str(path)
        _configure(database, scratch)
        listing = ", ".join(_DUCKDB.string(glob.escape(str(file.absolute()))) for file in files)
        # A file's least and greatest values leave NaN out, and DuckDB would settle comparisons by them alone.
        reader = f"read_parquet([{listing}], can_have_nan = true, union_by_name = true, hive_partitioning = false)"
        yield _table(database, reader, readings, _partitions(path, files))


def _table(database: Database, reader: str, readings: Mapping[str, str], partitions: Mapping[str, str]) -> StoredTable:
    stored = [
        name for name, *_ in database.rows(f"DESCRIBE SELECT * FROM {reader}") if not name.startswith("__index_level_")
    ]
    columns = {name: readings.get(name) or _DUCKDB.name(name) for name in stored} | dict(partitions)
    clash = next((name for name in columns if name.lower() in ("file_index", "file_row_number", _POSITION)), None)
    if clash and partitions:
        raise TableError(f'its column "{clash}" hides which file a row is in, and so its folders. Rename that column.')
    if not clash:
        # Unlike ROW_NUMBER(), this leaves the scan to many threads.
        columns[_POSITION] = f"file_index::BIGINT * {_FILE_STRIDE} + file_row_number + 1"
    selected = ", ".join(f"{sql} AS {_DUCKDB.name(name)}" for name, sql in columns.items())
    source = f"(SELECT {selected} FROM {reader}) AS files"
    types = [(name, type_name) for name, type_name, *_ in database.rows(f"DESCRIBE SELECT * FROM {source}")]
    table = DatabaseTable(database, source, types if clash else types[:-1])
    table.position = table.position if clash else _POSITION
    return table


def _partitions(path: PathLike, files: list[Path]) -> dict[str, str]:
    """Return SQL for the columns that folders such as year=2024 stand for. DuckDB would read those above `path` too."""
    named = [dict(part.split("=", 1) for part in file.relative_to(path).parts[:-1] if "=" in part) for file in files]
    partitions = {}
    for name in dict.fromkeys(chain(*named)):
        values = [None if (value := each.get(name, "NULL")) in _NO_PARTITION else unquote(value) for each in named]
        fitting = (
            sql_type
            for sql_type, form in _PARTITION_TYPES.items()
            if all(re.fullmatch(form, v) for v in values if v is not None)
        )
        listing = ", ".join("NULL" if value is None else _DUCKDB.string(value) for value in values)
        partitions[unquote(name)] = f"([{listing}]::{next(fitting)}[])[file_index::BIGINT + 1]"
    return partitions


def _in_zone(name: str, zone: str | None) -> str:
    """A timestamp counts as the day in the time zone that the file records, which DuckDB does not read."""
    column = _DUCKDB.name(name)
    if zone is None:
        return column
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone):
        return f"timezone('UTC', {column}) {offset[1]} INTERVAL {int(offset[2]) * 60 + int(offset[3])} MINUTE"
    return f"timezone({_DUCKDB.string(zone)}, {column})"


def _configure(database: Database, scratch: str) -> None:
    [(limit, threads)] = database.rows("SELECT current_setting('memory_limit'), current_setting('threads')")
    amount, unit = limit.split()
    # DuckDB's own limit heeds a container's cap, but not one on the address space.
    budget = int(min(float(amount) * 2 ** _UNITS[unit], address_space()) * _DUCKDB_SHARE)
    settings = {
        "memory_limit": f"'{budget} bytes'",
        "threads": max(1, min(threads, budget // _BYTES_A_THREAD)),
        "temp_directory": _DUCKDB.string(scratch),
        "enable_external_file_cache": "false",
        "enable_progress_bar": "false",
        "TimeZone": "'UTC'",
    }
    for name, value in settings.items():
        database.run(f"SET {name} = {value}")


def is_parquet(path: PathLike) -> bool:
    with suppress(OSError):
        # Opening a pipe would take the bytes that its reader needs.
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(len(_SIGNATURE)) == _SIGNATURE
    return False


def needs_engine(path: PathLike, *, is_sampled: bool, if_large: bool) -> bool:
    """Say whether a path is a folder, or a Parquet file to be sampled or too big to read whole."""
    if Path(path).is_dir():
        return True
    if not is_parquet(path):
        return is_sampled and Path(path).suffix == ".parquet"

    with reported(path):
        size = parquet.read_metadata(path)
    is_big = size.num_rows * size.num_columns > MOST_VALUES_IN_MEMORY
    return is_sampled or (if_large and is_big and all(map(find_spec, ("duckdb", "sqlalchemy"))))


def files_in(folder: Path) -> list[Path]:
    """Leave out what writers keep beside the data: names that start with a dot or an underscore."""
    seen = (file for file in folder.rglob("*") if not any(part[0] in "._" for part in file.relative_to(folder).parts))
    files = sorted(file for file in seen if is_parquet(file) or (file.suffix == ".parquet" and file.is_file()))
    if not files:
        raise TableError(f"{folder}: it is a folder, and has no Parquet files.")
    for log, name in (("_delta_log", "Delta"), (".hoodie", "Hudi"), ("metadata/*.metadata.json", "Iceberg")):
        if any(folder.glob(log)):
            raise TableError(f"{folder}: the files of this {name} table may hold deleted rows. Read it with Spark.")
    return files
