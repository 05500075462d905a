"""The rule list that users hold: the plain model, with the ways to apply it, print it and export it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, overload

from rulegen.export.documents.html import render_html
from rulegen.export.targets import Export, render_export
from rulegen.files import PathLike, write_file
from rulegen.keywords import taking
from rulegen.language.printer import dumps
from rulegen.model import OUTPUTS, PREDICTION, DecisionList, Output
from rulegen.model.outputs import outputs_with
from rulegen.options import Predicting, Table

if TYPE_CHECKING:
    import pandas as pd


class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class _SparkFrame(Protocol):
    def selectExpr(self, *expressions: Any) -> Any: ...


type _Rows = pd.DataFrame | _ArrowTable | PathLike
# A pandas Series or DataFrame, or a Spark frame: the overloads say which.
type _Scored = Any


@dataclass(eq=False)
class Scoring(Predicting):
    model: DecisionList
    table: Table

    def scored(self, outputs: Sequence[Output]) -> Any:
        from rulegen.backends.opening import frame_in_memory, is_spark
        from rulegen.backends.spark import scored
        from rulegen.scoring.matching import explain

        if is_spark(self.table):
            return scored(self.model, self.table, outputs)
        return explain(self.model, frame_in_memory(self.table, self, self.model, keeps_empty_rows=True), outputs)


class RuleList(DecisionList):
    """An immutable, ordered list of rules. The first whose conditions all hold decides; otherwise the default does.

    `str()` gives its rule file, which is all of it. Parts that make no valid list raise `ModelError`.
    """

    # Of a list fresh from `distill`: the share of held-out rows on which it agrees with the model.
    fidelity: float | None = None

    @classmethod
    def of(cls, model: DecisionList) -> Self:
        """Return a plain model as a `RuleList`."""
        public = object.__new__(cls)
        vars(public).update(vars(model))  # It is valid already, and checking a long list takes time.
        return public

    @overload
    def predict(self, /, table: _Rows, *, outputs: Iterable[str], **reading: Any) -> pd.DataFrame: ...
    @overload
    def predict(self, /, table: _Rows, **reading: Any) -> pd.Series: ...
    @overload
    def predict[SparkFrame: _SparkFrame](self, /, table: SparkFrame, *, outputs: Iterable[str] = ()) -> SparkFrame: ...
    @taking(Scoring)  # type: ignore[misc]
    def predict(call: Scoring) -> _Scored:
        """Return each row's label, as a Series on the table's index. A Spark frame gains the column `prediction`.

        With further `outputs`, the result is a DataFrame of `prediction` and those.
        """
        further = outputs_with(call.model, call.outputs)[len(OUTPUTS) :]
        scored = call.scored([PREDICTION, *further])
        return scored if further or hasattr(type(scored), "selectExpr") else scored[PREDICTION.name]

    @overload
    def explain(self, /, table: _Rows, *, outputs: Iterable[str] = (), **reading: Any) -> pd.DataFrame: ...
    @overload
    def explain[SparkFrame: _SparkFrame](self, /, table: SparkFrame, *, outputs: Iterable[str] = ()) -> SparkFrame: ...
    @taking(Scoring)  # type: ignore[misc]
    def explain(call: Scoring) -> _Scored:
        """Return a DataFrame of each row's `prediction` and the `rule_id` that decided it. A Spark frame gains both."""
        return call.scored(outputs_with(call.model, call.outputs))

    @overload
    def export(self, /, to: Literal["xlsx"], *, check: PathLike | None = None) -> bytes: ...  # type: ignore[overload-overlap]
    @overload
    def export(
        self,
        /,
        to: str | None = None,
        *,
        template: PathLike | None = None,
        check: PathLike | None = None,
        dialect: str | None = None,
        table: str | None = None,
        view: str | None = None,
        dbt: bool = False,
        model_name: str | None = None,
        only: str | None = None,
        plain: bool = False,
        exact_names: bool = False,
        time_zone: str | None = None,
        prediction_column: str | None = None,
        rule_column: str | None = None,
        probability_column: str | None = None,
        score_column: str | None = None,
        reason_column: str | None = None,
        matches_column: str | None = None,
        title: str | None = None,
        class_name: str | None = None,
        outputs: Iterable[str] = (),
    ) -> str: ...
    @taking(Export)
    def export(call: Export) -> str | bytes:
        """Return the list in the language `to`, or through the Jinja file `template`: as text, or bytes for `xlsx`."""
        return render_export(call)

    def save(self, path: PathLike) -> None:
        """Write the rule file, whole or not at all."""
        write_file(path, str(self))

    def __str__(self) -> str:
        return dumps(self)

    def _repr_html_(self) -> str:
        return render_html("pages/notebook", model=self)
