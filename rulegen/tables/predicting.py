"""Scoring a file batch by batch, so that memory does not grow with its length."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rulegen.columns.conversion import spelled
from rulegen.columns.encoding import encode
from rulegen.columns.names import Names, free_name
from rulegen.columns.required import required_columns
from rulegen.files import PathLike, check_output, replacing
from rulegen.keywords import taking
from rulegen.language.reader import Rules, as_model
from rulegen.model import OUTPUTS, DecisionList
from rulegen.options import Reading
from rulegen.scoring.matching import deciding_rules
from rulegen.tables.formats import opened, reported
from rulegen.tables.reading import ColumnReader
from rulegen.tables.source import Source
from rulegen.tables.writing import Sheet, writer_for


@dataclass(eq=False)
class PredictFile(Reading):
    model: Rules
    path: PathLike
    output: PathLike


@taking(PredictFile)
def predict_file(call: PredictFile) -> list[str]:
    """Write the rows of `path` to `output`, each with its `prediction` and `rule_id`, and return notes for the user.

    The extension of `output` chooses CSV, Parquet or xlsx. It is written whole or not at all.
    """

    model, path, output = as_model(call.model), call.path, call.output
    check_output(call.output, [call.path, None if isinstance(call.model, DecisionList) else call.model])
    added = [each.name for each in OUTPUTS]
    write = writer_for(output)
    with opened(path, call) as source, replacing(output) as scratch:
        renamed = {name: free_name(name, source.names) for name in added if name in source.names}
        names = [renamed.get(name, name) for name in source.names]
        headings = [renamed.get(*pair) for pair in zip(source.names, source.headings or source.names, strict=True)]
        rows = Sheet(
            headings=[*headings, *added],
            batches=(pa.table(columns, [*names, *added]) for columns in _scored(model, source, path, call)),
            mixed={source.names.index(name): objects for name, objects in source.mixed.items()},
            untyped=frozenset(range(len(names)) if source.is_text else ()),
        )
        write(scratch, rows)
    return [*source.notes, *(f'The input\'s column "{old}" is kept as "{new}".' for old, new in renamed.items())]


def _scored(model: DecisionList, source: Source, path: PathLike, reading: Reading) -> Iterator[list[pa.ChunkedArray]]:
    """Yield each batch's own columns, followed by the added ones."""
    answers = [_as_array(output.values(model)) for output in OUTPUTS]
    with reported(path):
        needs = required_columns(model, Names(source.names))
        reader = ColumnReader(source, reading, needs)
        for batch in reader.batches():
            typed = reader.columns(batch, reader.needed_kinds)
            columns = {need.name: encode(need.column, typed[need.column]) for need in needs}
            deciders = deciding_rules(model, columns, batch.cells.num_rows)
            yield [*batch.cells.columns, *(values.take(deciders) for values in answers)]


def _as_array(labels: list[Any]) -> pa.Array | pa.ChunkedArray:
    try:
        return pa.array(labels)
    except (OverflowError, pa.ArrowInvalid):
        return spelled(labels)  # No column of numbers holds a label past 64 bits.
