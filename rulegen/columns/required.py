"""The columns that a rule list requires of a table, and how it reads them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegen.columns.classes import Classes, as_classes
from rulegen.columns.cleaning import cleaned_column, cleaned_texts, suited
from rulegen.columns.column import MISSING_CODE, Column
from rulegen.columns.conversion import is_string
from rulegen.columns.encoding import Values, are_few_and_short, encode, encode_among, series_of, values_of
from rulegen.columns.names import Names
from rulegen.columns.notation import Origin
from rulegen.columns.words import TEXT
from rulegen.errors import TableError
from rulegen.model import Cleaning, DecisionList, Input, Kind, Let, Value, kind_of
from rulegen.model.formulas import calculated
from rulegen.parallel import each_column
from rulegen.wording import loosely


@dataclass(frozen=True)
class RequiredColumn:
    """`name` is the rule file's name for a column, and `column` is the table's.

    `tested` is the text that the rules compare it with. `named` adds the values that its declaration lists.
    """

    name: str
    column: str
    kind: Kind
    tested: frozenset[str]
    named: frozenset[str]
    cleaning: Cleaning
    is_searched: bool = False

    def read(self, values: Values) -> Column:
        """Return a table's values as the rules see them."""
        origin = Origin(self.column, named=self.named, cleaning=self.cleaning)
        return cleaned_column(encode(self.column, values, self.kind, origin), self.cleaning)

    def read_to_test(self, values: Values) -> Column:
        """Read faster, by making one value of all the text that no rule names."""
        if self.kind is not Kind.TEXT or not (isinstance(values, pa.ChunkedArray) and is_string(values.type)):
            return self.read(values)
        if self.is_searched:
            texts = cleaned_texts(values.cast(TEXT).combine_chunks(), self.cleaning)
            return replace(encode_among(self.column, pa.chunked_array([texts]), self.tested), texts=texts)
        if are_few_and_short(self.tested) and not self.cleaning.changes_values:
            return encode_among(self.column, values, self.tested)
        return self.read(values)


def required_columns(model: DecisionList, names: Names, *, with_target: bool = False) -> list[RequiredColumn]:
    """Find the inputs that the rules use, and the target if asked."""
    values: dict[str, list[Value]] = defaultdict(list)
    for condition in model.conditions:
        values[condition.column] += condition.plain.whole_values
    needs = []
    for used in model.used_inputs:
        column, tested = names.find(used.name, "for the rules to test"), _text(*values[used.name])
        needs.append(
            RequiredColumn(
                used.name,
                column,
                used.kind,
                tested,
                tested | set(used.values),
                used.cleaning,
                used.name in model.searched,
            )
        )
    if with_target:
        needs.append(required_target(model, names))
    _check_distinct(needs)
    return needs


def required_target(model: DecisionList, names: Names) -> RequiredColumn:
    column = names.find(model.target, "to compare the predictions with")
    labels, kind = _text(*model.classes), kind_of(model.classes[-1])
    return RequiredColumn(model.target, column, kind, labels, labels, suited(model.target_cleaning, kind))


def _text(*values: Value) -> frozenset[str]:
    return frozenset(value for value in values if isinstance(value, str))


def _check_distinct(needs: Iterable[RequiredColumn]) -> None:
    """If the rules tell "Age" from "age", one column cannot stand in for both."""
    name_by_column: dict[str, str] = {}
    for need in needs:
        if (other := name_by_column.setdefault(need.column, need.name)) != need.name:
            raise TableError(f'the rules need both "{other}" and "{need.name}", and there is only "{need.column}".')


def read_column(frame: pd.DataFrame, need: RequiredColumn) -> Column:
    return need.read(values_of(need.column, series_of(frame, need.column)[1], need.kind))


def input_columns(model: DecisionList, frame: pd.DataFrame, *, only_to_test: bool = False) -> dict[str, Column]:
    """Return the inputs that the rules use, keyed by the rule file's names.

    With `only_to_test`, text that no rule names may all become one value, which is faster.
    """
    names = Names(frame.columns)
    found = [(need, frame.iloc[:, names.all.index(need.column)]) for need in required_columns(model, names)]

    def read(pair: tuple[RequiredColumn, pd.Series]) -> tuple[str, Column]:
        need, values = pair[0], values_of(pair[0].column, pair[1], pair[0].kind)
        return need.name, need.read_to_test(values) if only_to_test else need.read(values)

    return with_formulas(model.used_lets, dict(each_column(read, found, len(frame))))


def with_formulas(lets: Iterable[Let], columns: Mapping[str, Column]) -> dict[str, Column]:
    """Return the columns, and one for each formula whose inputs are among them."""

    def number_of(name: str) -> np.ndarray:
        return columns[name].values.astype(np.float64, copy=False)

    with np.errstate(all="ignore"):
        results = {
            let.name: calculated(let.formula, number_of, lambda divisor: np.where(divisor == 0, np.nan, divisor))
            for let in lets
            if columns.keys() >= set(let.inputs)
        }
    return {**columns, **{name: Column(name, Kind.NUMBER, values) for name, values in results.items()}}


def actual_labels(model: DecisionList, frame: pd.DataFrame, *, required: bool = True) -> Classes:
    """Return the target as codes into its sorted labels, of the model's type. If it is absent, all are missing."""
    names = Names(frame.columns)
    if not required and names.get(model.target) is None:
        return Classes(model.target, Kind.TEXT, np.full(len(frame), MISSING_CODE, np.int8))
    return as_classes(read_column(frame, required_target(model, names)))


def unknown_values(model: DecisionList, declared: Input, column: Column) -> Counter[str]:
    """Count the rows of each text that an input does not list or, if it lists none, that is a known one respelled."""
    if not model.known_values[declared.name] or column.texts is not None:
        return Counter()
    known = set(map(declared.cleaning.cased, model.known_values[declared.name]))
    spellings = set(map(loosely, known))
    rows = np.bincount(column.values.astype(np.intp) + 1, minlength=len(column.categories) + 1)[1:].tolist()
    pairs = zip(map(str, column.categories), rows, strict=True)
    return +Counter(
        {
            value: count
            for value, count in pairs
            if value not in known and (declared.values or loosely(value) in spellings)
        }
    )
