"""Parquet, whose values come typed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from rulegen.columns.encoding import without_index
from rulegen.columns.words import TEXT
from rulegen.errors import TableError
from rulegen.options import Reading
from rulegen.parallel import cores, thread_count
from rulegen.tables.source import Batch, Source
from rulegen.tables.unpacking import PlainFile

_CELLS_A_BATCH = 1_000_000
_BUFFER_BYTES = 1 << 18


def read(file: PlainFile, reading: Reading) -> Source:
    # Spark's timestamps reach the year 9999, which nanoseconds do not. A small buffer keeps memory flat even where
    # the whole file is one row group.
    opened = partial(
        parquet.ParquetFile, file.path, pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit="us"
    )
    try:
        with opened() as reader:
            schema, texts = reader.schema_arrow, unmarked_text(reader)
    except (OSError, pa.ArrowInvalid) as error:
        raise TableError(f"cannot read it as Parquet: {error}") from error
    typed = pa.schema(field.with_type(TEXT) if field.name in texts else field for field in schema)

    def batches() -> Iterator[Batch]:
        first, size = 1, max(_CELLS_A_BATCH // max(len(schema), 1), 4096)
        with opened() as reader:
            for rows in reader.iter_batches(size, use_threads=thread_count() >= cores()):
                cells = without_index(pa.table(rows).cast(typed) if texts else pa.table(rows))
                numbers, first = np.arange(first, first + len(rows)), first + len(rows)
                is_kept = ~np.isin(numbers, list(reading.skipped_rows))
                yield Batch(cells, numbers) if is_kept.all() else Batch(cells.filter(is_kept), numbers[is_kept])

    return Source(without_index(schema.empty_table()).column_names, batches, is_typed=True)


def unmarked_text(reader: parquet.ParquetFile) -> list[str]:
    """Return the columns of bytes that hold text. Impala and older Hive save every string so."""
    names = [field.name for field in reader.schema_arrow if field.type in (pa.binary(), pa.large_binary())]
    head = next(reader.iter_batches(4096, columns=names), None) if names else None
    return [name for name in names if head is not None and _is_text(head[name])]


def _is_text(values: pa.Array) -> bool:
    with suppress(pa.ArrowInvalid):
        return not pc.any(pc.match_substring(values.cast(TEXT), "\0")).as_py()
    return False
