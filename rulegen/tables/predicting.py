"""Scoring a file batch by batch, so that memory does not grow with its length."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.columns.conversion import spelled
from rulegen.columns.names import Names
from rulegen.columns.required import required_columns, unknown_values, with_formulas
from rulegen.files import PathLike, check_output, replacing
from rulegen.keywords import taking
from rulegen.language.reader import Rules, as_model
from rulegen.model import DecisionList, format_name, format_value
from rulegen.model.outputs import MATCHES, outputs_with
from rulegen.options import Predicting
from rulegen.scoring.matching import tested
from rulegen.tables.formats import companions, opened, reported
from rulegen.tables.reading import reader_for
from rulegen.tables.source import Source
from rulegen.tables.writing import Sheet, writer_for
from rulegen.wording import counted, free_name, listed


@dataclass(eq=False)
class PredictFile(Predicting):
    model: Rules
    path: PathLike
    output: PathLike


@taking(PredictFile)
def predict_file(call: PredictFile) -> list[str]:
    """Write the rows of `path` to `output`, each with its `prediction` and `rule_id`, and return notes for the user.

    The extension of `output` chooses CSV, Parquet or xlsx. It is written whole or not at all.
    """

    model, path, output = as_model(call.model), call.path, call.output
    check_output(
        call.output,
        [call.path, *companions(Path(call.path)), None if isinstance(call.model, DecisionList) else call.model],
    )
    added = [each.name for each in outputs_with(model, call.outputs)]
    write = writer_for(output)
    with opened(path, call) as source, replacing(output) as scratch:
        renamed = {name: free_name(name, source.names) for name in added if name in source.names}
        names = [renamed.get(name, name) for name in source.names]
        headings = [renamed.get(*pair) for pair in zip(source.names, source.headings or source.names, strict=True)]
        scorer = _Scorer(model, source, path, call)
        rows = Sheet(
            headings=[*headings, *added],
            batches=(pa.table(columns, [*names, *added]) for columns in scorer.batches()),
            mixed={source.names.index(name): objects for name, objects in source.mixed.items()},
            untyped=frozenset(range(len(names)) if source.is_text else ()),
        )
        write(scratch, rows)
    return [
        *source.notes,
        *scorer.notes(),
        *(f'The input\'s column "{old}" is kept as "{new}".' for old, new in renamed.items()),
    ]


class _Scorer:
    """Scores a file's batches, and counts on the way what a user should be told of."""

    def __init__(self, model: DecisionList, source: Source, path: PathLike, reading: Predicting) -> None:
        self._model, self._source, self._path, self._reading = model, source, path, reading
        self._empty_rows, self._unknown = 0, defaultdict[str, Counter[str]](Counter)

    def batches(self) -> Iterator[list[pa.ChunkedArray]]:
        """Yield each batch's own columns, followed by the added ones."""
        model = self._model
        answers = {output: _as_array(output.values(model)) for output in outputs_with(model, self._reading.outputs)}
        with reported(self._path):
            needs = required_columns(model, Names(self._source.names))
            reader = reader_for(self._source, self._reading, model)
            for batch in reader.batches():
                typed = reader.columns(batch, reader.needed_kinds)
                inputs = {
                    need.name: (need.read_to_test if need.is_searched else need.read)(typed[need.column])
                    for need in needs
                }
                columns = with_formulas(model.used_lets, inputs)
                self._empty_rows += len(batch.empty)
                for declared in model.used_inputs:
                    self._unknown[declared.name] += unknown_values(model, declared, columns[declared.name])
                scored = tested(model.rules, columns, batch.cells.num_rows)
                deciders = scored.deciders(model)
                added = {output: values.take(deciders) for output, values in answers.items()}
                if MATCHES in added:
                    added[MATCHES] = pc.binary_join(scored.matches(model), ",")
                yield [*batch.cells.columns, *added.values()]

    def notes(self) -> Iterator[str]:
        if self._empty_rows:
            yield f"Scored {counted(self._empty_rows, 'row')} with no cell filled, as missing in every column."
        for name, rows in self._unknown.items():
            if rows:
                examples = listed((format_value(value) for value, _ in rows.most_common()), most=3)
                count = counted(rows.total(), "row")
                yield f"{format_name(name)} has a value that the rules do not know in {count}: {examples}."


def _as_array(labels: list[Any]) -> pa.Array | pa.ChunkedArray:
    try:
        return pa.array(labels)
    except OverflowError, pa.ArrowInvalid:
        return spelled(labels)  # No column of numbers holds a label past 64 bits.
