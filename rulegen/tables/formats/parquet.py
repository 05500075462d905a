"""Parquet, whose values come typed."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from rulegen.columns.encoding import without_index
from rulegen.errors import TableError
from rulegen.options import Reading
from rulegen.parallel import cores, thread_count
from rulegen.tables.source import Batch, Source
from rulegen.tables.unpacking import PlainFile

_CELLS_A_BATCH = 1_000_000
_BUFFER_BYTES = 1 << 18


def read(file: PlainFile, reading: Reading) -> Source:
    try:
        schema = parquet.read_schema(file.path)
    except (OSError, pa.ArrowInvalid) as error:
        raise TableError(f"cannot read it as Parquet: {error}") from error

    def batches() -> Iterator[Batch]:
        first = 1
        # Reading through a small buffer keeps memory flat even where the whole file is one row group.
        with parquet.ParquetFile(file.path, pre_buffer=False, buffer_size=_BUFFER_BYTES) as reader:
            for rows in reader.iter_batches(
                max(_CELLS_A_BATCH // max(len(schema), 1), 4096), use_threads=thread_count() >= cores()
            ):
                cells, numbers = without_index(pa.table(rows)), np.arange(first, first + len(rows))
                first += len(rows)
                is_kept = ~np.isin(numbers, list(reading.skipped_rows))
                yield Batch(cells, numbers) if is_kept.all() else Batch(cells.filter(is_kept), numbers[is_kept])

    return Source(without_index(schema.empty_table()).column_names, batches, is_typed=True)
