"""Whether a table's rows stay in an engine, and the way to open them there. A table in memory loads no engine."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

import pandas as pd

from rulegen.backends.database import file_of
from rulegen.backends.parquet import files_in, needs_engine, open_parquet
from rulegen.backends.spark import open_frame
from rulegen.backends.stored import StoredTable, open_table
from rulegen.errors import OptionError, option
from rulegen.files import PathLike
from rulegen.model import DecisionList
from rulegen.options import Reading, Storage, Table
from rulegen.tables.formats import companions
from rulegen.tables.reading import frame_for


def is_spark(table: object) -> bool:
    return any(
        kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql") for kind in type(table).__mro__
    )


def in_engine(
    table: Table, storage: Storage, sample: int | None = None, needs_file: object = None
) -> AbstractContextManager[StoredTable] | None:
    """Return the way to open a table whose rows stay in an engine, or None for one that belongs in memory.

    `needs_file` names an option that was given, and works only on a table that is read whole.
    """
    is_path = storage.db is None and isinstance(table, str | os.PathLike)
    # Of the options for reading, only these change typed rows. The others may be meant for a further file.
    needs_file = needs_file or (storage.missing and option.missing) or (storage.skip_row and option.skip_row)
    if storage.db is not None:
        if not isinstance(table, str):
            raise OptionError(f"{option.db} needs {option.table}, with the name of a table or a view.")
        opening = open_table(storage.db, table)
    elif is_spark(table):
        opening = open_frame(table)
    elif is_path and needs_engine(cast(PathLike, table), is_sampled=sample is not None, if_large=not needs_file):
        opening = open_parquet(cast(PathLike, table))
    elif sample is not None:
        raise OptionError(
            f"{option.sample} is for rows that stay in a database, in Spark or in Parquet files. "
            "Any other table is read whole, and the learner samples it as needed."
        )
    else:
        return None
    if needs_file:
        raise OptionError(f"{needs_file} is for a file that is read whole, not for a database, a folder or a sample.")
    return opening


def files_of(table: Table, db: str | None) -> list[Path]:
    """Return the files that hold a table's rows, so that no output takes the place of one."""
    if db is not None:
        return list(filter(None, [file_of(db)]))
    if not isinstance(table, str | os.PathLike):
        return []
    return files_in(Path(table)) if Path(table).is_dir() else [Path(table), *companions(Path(table))]


def whole_folder(table: Table, reading: Reading) -> Table:
    """Return a folder of Parquet files as a frame, and any other table as it is."""
    if not (isinstance(table, str | os.PathLike) and Path(table).is_dir()):
        return table
    with cast(AbstractContextManager[StoredTable], in_engine(table, Storage.among(reading))) as stored:
        return stored.read(stored.names.all)


def frame_in_memory(table: Table, reading: Reading, *models: DecisionList, **options: Any) -> pd.DataFrame:
    """Return any table as a frame for these lists to score. `options` are those of `frame_for`."""
    return frame_for(whole_folder(table, reading), reading, *models, **options)
