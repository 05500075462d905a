"""The rule list that users hold: the plain model, with the ways to apply it, print it and export it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar, overload

from rulegen.export.documents.html import render_html
from rulegen.export.targets import Export, render_export
from rulegen.files import PathLike, write_file
from rulegen.keywords import taking
from rulegen.language.printer import dumps
from rulegen.model import OUTPUTS, PREDICTION, DecisionList, Output
from rulegen.options import Reading

if TYPE_CHECKING:
    import pandas as pd


class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class _SparkFrame(Protocol):
    def selectExpr(self, *expressions: Any) -> Any: ...


SparkFrame = TypeVar("SparkFrame", bound=_SparkFrame)


@dataclass(eq=False)
class Scoring(Reading):
    model: DecisionList
    table: Any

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

    @classmethod
    def of(cls, model: DecisionList) -> Self:
        """Return a plain model as a `RuleList`."""
        public = object.__new__(cls)
        vars(public).update(vars(model))  # It is valid already, and checking a long list takes time.
        return public

    @overload
    def predict(self, /, table: pd.DataFrame | _ArrowTable | PathLike, **reading: Any) -> pd.Series: ...
    @overload
    def predict(self, /, table: SparkFrame) -> SparkFrame: ...
    @taking(Scoring)
    def predict(call: Scoring) -> Any:
        """Return each row's label, as a Series on the table's index. A Spark frame gains the column `prediction`."""
        scored = call.scored([PREDICTION])
        return scored if hasattr(type(scored), "selectExpr") else scored[PREDICTION.name]

    @overload
    def explain(self, /, table: pd.DataFrame | _ArrowTable | PathLike, **reading: Any) -> pd.DataFrame: ...
    @overload
    def explain(self, /, table: SparkFrame) -> SparkFrame: ...
    @taking(Scoring)
    def explain(call: Scoring) -> Any:
        """Return a DataFrame of each row's `prediction` and the `rule_id` that decided it. A Spark frame gains both."""
        return call.scored(OUTPUTS)

    @overload
    def export(self, /, to: Literal["xlsx"]) -> bytes: ...  # type: ignore[overload-overlap]
    @overload
    def export(
        self,
        /,
        to: str | None = None,
        *,
        template: PathLike | None = None,
        dialect: str | None = None,
        table: str | None = None,
        view: str | None = None,
        dbt: bool = False,
        prediction_column: str | None = None,
        rule_column: str | None = None,
        class_name: str | None = None,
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
        return render_html("notebook", model=self)
