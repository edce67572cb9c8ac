"""DataFrames."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from pctl.data.cells import Cells, from_arrow, from_numpy
from pctl.data.chunk import Chunk, clean_names

_CELLS_WORTH_THREADS = 1 << 24


@dataclass(frozen=True, eq=False)
class Frame:
    frame: pd.DataFrame

    def chunks(self) -> Iterator[Chunk]:
        frame = self.frame
        named = [*_index_columns(frame), *frame.items()]
        names = clean_names(".".join(map(str, n)) if isinstance(n, tuple) else n for n, _ in named)
        series = [column for _, column in named]
        if frame.size < _CELLS_WORTH_THREADS:
            columns = list(map(_cells, series))
        else:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                columns = list(pool.map(_cells, series))
        yield Chunk(len(frame), dict(zip(names, columns, strict=True)))

    def locate(self, row: int) -> str:
        return f"row {row}"


def _index_columns(frame: pd.DataFrame) -> Iterator[tuple[object, pd.Series]]:
    """The levels of the index that carry data: all but a lone, unnamed one of integers."""
    for level in range(frame.index.nlevels):
        index = frame.index.get_level_values(level)
        name = index.name
        if name is None:
            if frame.index.nlevels == 1 and index.dtype.kind in "iu":
                continue
            if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
                name = "time" if "time" not in frame.columns else "index"
            elif isinstance(index, pd.TimedeltaIndex):
                name = "seconds"
            else:
                name = "index" if frame.index.nlevels == 1 else f"level_{level}"
        if name not in frame.columns:
            yield name, pd.Series(index)


def _cells(column: pd.Series) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return from_numpy(np.ascontiguousarray(column.to_numpy()))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        return from_arrow(pa.array(column, from_pandas=True))
    except (pa.ArrowException, TypeError, OverflowError):
        # Objects of several types: read them as a CSV file would show them.
        return from_arrow(
            pa.array(column.astype(object).map(str, na_action="ignore"), from_pandas=True)
        )
