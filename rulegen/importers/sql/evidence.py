"""What a table shows of the columns that some SQL tests."""

from collections.abc import Callable

import pandas as pd

from rulegen.columns.encoding import kind_in, series_of, values_of
from rulegen.columns.names import Names
from rulegen.importers.sql.terms import Evidence
from rulegen.model import Kind


def evidence_in(frame: pd.DataFrame) -> Callable[[str], Evidence | None]:
    names = Names(frame.columns)

    def shown(wanted: str) -> Evidence | None:
        if (name := names.get(wanted)) is None:
            return None
        series = series_of(frame, name)[1].dropna()
        kind = kind_in(values_of(name, series)) if len(series) else None
        is_whole = kind is not Kind.NUMBER or bool((series.astype(float) % 1 == 0).all())
        moments = pd.DatetimeIndex(series if kind is Kind.DATE else [])
        return Evidence(name, kind, is_whole, not moments.is_normalized)

    return shown
