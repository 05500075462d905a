"""A Spark DataFrame, which is queried in place and scored by a native expression: lazily, and so as a stream too."""

import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from rulegen.backends.database import as_series, packed
from rulegen.backends.stored import StoredTable, reworded
from rulegen.columns.conversion import convert
from rulegen.columns.notation import Origin
from rulegen.columns.required import RequiredColumn, required_columns
from rulegen.columns.vocabulary import BOOLEAN_WORDS
from rulegen.errors import EngineError, TableError
from rulegen.export.quoting import Quote
from rulegen.export.sql.writer import SqlWriter
from rulegen.model import DecisionList, Kind, Output
from rulegen.model.outputs import MATCHES
from rulegen.model.values import PLAIN_FORMS
from rulegen.wording import free_name

# No name or value in a query holds a NUL, so it marks the place of the frame.
_FRAME_MARK = "\0"

_SCRATCH = "rulegen_scratch_"
_TYPES = {Kind.NUMBER: "DOUBLE", Kind.DATE: "DATE", Kind.BOOLEAN: "BOOLEAN"}


class SparkTable(StoredTable):
    keeps_order = False

    def __init__(self, frame: Any) -> None:
        super().__init__("spark", _FRAME_MARK, frame.dtypes)
        self._frame = frame
        # A frame's rows have no lasting order. So a row is known by its values, and by which of its copies it is.
        values = ", ".join(f"{self.value(name)}, {self.value(name)} IS NULL" for name in self.kinds if self.kinds[name])
        copy = f"ROW_NUMBER() OVER (PARTITION BY xxhash64({values}) ORDER BY 0 + 0)"
        self.position = f"shiftrightunsigned(xxhash64({values}, {copy}), 1)"

    def value(self, name: str) -> str:
        column = super().value(name)
        return f"collate({column}, 'UTF8_BINARY')" if self.types[name].startswith("string collate") else column

    def _fetch(self, sql: str, stream: bool) -> list[pd.Series]:
        view, session = f"{_SCRATCH}{secrets.token_hex(6)}", self._frame.sparkSession
        with spark_errors(), ExitStack() as stack:
            # Dropping a view of the frame itself would uncache the caller's own frame.
            self._frame.where("1 = 1").createTempView(view)
            stack.callback(session.catalog.dropTempView, view)
            result = session.sql(sql.replace(_FRAME_MARK, view))
            if hasattr(result, "toArrow"):
                return list(map(as_series, result.toArrow().columns))
            return list(map(packed, zip(*result.collect(), strict=True)))


@contextmanager
def open_frame(frame: Any) -> Iterator[StoredTable]:
    if frame.isStreaming:
        raise TableError("a streaming DataFrame has no end, so it cannot be counted. Read its source as a batch.")
    with reworded():
        yield SparkTable(frame)


@contextmanager
def spark_errors() -> Iterator[None]:
    """Report a failure by the first line of Spark's message. The rest is a trace of the JVM, kept as the cause."""
    try:
        yield
    except Exception as error:  # Spark, Py4J and gRPC share no base class.
        cause = getattr(error, "java_exception", error)
        raise EngineError(f"Spark: {str(cause).strip().partition(chr(10))[0]}") from error


def scored(model: DecisionList, frame: Any, outputs: Sequence[Output]) -> Any:
    """Return the frame with a column added for each output."""
    table = SparkTable(frame)
    needs = required_columns(model, table.names)
    inputs = {need.name: f"{_SCRATCH}{at}" for at, need in enumerate(needs)}
    writer, decider = SqlWriter(model, table.dialect, inputs), f"{_SCRATCH}decider"
    readings = [f"{_reading(table, need)} AS {inputs[need.name]}" for need in needs]
    with spark_errors():
        frame = frame.selectExpr("*", *readings).selectExpr("*", f"{writer.position()} AS {decider}")
        for output in outputs:
            frame = frame.withColumnRenamed(output.name, free_name(output.name, set(map(str.lower, frame.columns))))
            value = f"array({', '.join(writer.results(output))})[{decider}]"
            if output is MATCHES:
                ids = (f"IF({writer.where(rule.conditions)}, {writer.literal(rule.id)}, NULL)" for rule in model.rules)
                value = f"array_compact(array({', '.join([*ids, 'CAST(NULL AS STRING)'])}))"
            frame = frame.selectExpr("*", f"{value} AS {output.name}")
        return frame.drop(*inputs.values(), decider)


def _reading(table: SparkTable, need: RequiredColumn) -> str:
    """Return SQL for a column as the kind that the rules declare. A value that is not of that kind stops the job."""
    column, stored, type_name = table.value(need.column), table.kinds[need.column], table.types[need.column]
    string, is_whole = table.dialect.string, type_name.endswith("int")
    if stored is need.kind or (stored, need.kind) == (Kind.BOOLEAN, Kind.NUMBER):
        return column
    if type_name == "void":
        return f"CAST(NULL AS {_TYPES.get(need.kind, 'STRING')})"
    if (stored, need.kind) == (Kind.BOOLEAN, Kind.TEXT):
        words = convert(pa.chunked_array([[True, False]]), Kind.TEXT, Origin(need.column, named=need.named))
        return "CASE {} WHEN TRUE THEN {} WHEN FALSE THEN {} END".format(column, *map(string, words.to_pylist()))
    if need.kind is Kind.TEXT and is_whole and not any(map(_is_lost_as_integer, need.tested)):
        return f"CAST({column} AS STRING)"
    if stored is Kind.TEXT or (is_whole and need.kind is Kind.BOOLEAN):
        return _from_text(f"trim(CAST({column} AS STRING))", need, string)
    raise TableError(
        f'column "{need.column}" holds {type_name}, and the rules read it as {need.kind}. Cast it first, '
        "so that its values are spelled as the rules have them."
    )


def _from_text(text: str, need: RequiredColumn, string: Quote) -> str:
    """Read the plain forms of the vocabulary, to which `convert` gives the same meaning. Spark's own casts differ."""

    def is_among(value: str, words: Iterable[str]) -> str:
        return f"{value} IN ({', '.join(map(string, words))})"

    if need.kind is Kind.BOOLEAN:
        spellings = {truth: [word for word in BOOLEAN_WORDS if BOOLEAN_WORDS[word] is truth] for truth in (True, False)}
        branches = [f"WHEN {is_among(f'lower({text})', words)} THEN {truth}" for truth, words in spellings.items()]
    else:
        typed = f"try_cast({text if need.kind is Kind.NUMBER else f'left({text}, 10)'} AS {_TYPES[need.kind]})"
        branches = [f"WHEN {text} RLIKE '^({PLAIN_FORMS[need.kind]})$' AND {typed} IS NOT NULL THEN {typed}"]
    failure = f"raise_error(concat({string(f'not a {need.kind} in {need.column}: ')}, {text}))"
    is_missing = is_among(text, Origin(need.column, cleaning=need.cleaning).missing(need.kind))
    return f"CASE {' '.join(branches)} WHEN NOT {is_missing} THEN {failure} END"


def _is_lost_as_integer(word: str) -> bool:
    """Say whether the word is a whole number in a spelling that an integer does not keep, such as 007."""
    return bool(re.fullmatch(r"[-+]?\d+(\.0*)?", word)) and not re.fullmatch(r"0|-?[1-9]\d*", word)
