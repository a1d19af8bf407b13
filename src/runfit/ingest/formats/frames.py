"""Data frames, dicts of columns and arrays, where a row's `line` is its number."""

from collections.abc import Iterator, Mapping
from io import IOBase
from typing import Any

import numpy as np
import polars as pl

from runfit.errors import InputError
from runfit.ingest.block import Block, Cells, line_numbers
from runfit.ingest.cells import as_series
from runfit.ingest.formats.detect import completed
from runfit.ingest.names import locate

_BLOCK_ROWS = 2_000_000


def read_frame(data: Any, wanted: list[str]) -> Iterator[Block]:
    data = data.collect() if isinstance(data, pl.LazyFrame) else data
    if hasattr(data, "column_names") or getattr(getattr(data, "dtype", None), "names", None):
        data = pl.DataFrame(data)  # an Arrow table, or NumPy's records
    are_records = isinstance(data, list) and data and isinstance(data[0], Mapping)
    if not (hasattr(data, "columns") or isinstance(data, Mapping) or are_records):
        data = {wanted[0]: data}
    if are_records or (isinstance(data, dict) and any(hasattr(v, "iloc") for v in data.values())):
        import pandas

        try:
            data = pandas.DataFrame(data, dtype=object if are_records else None)
        except ValueError as error:
            raise InputError(f"data: the columns cannot be aligned ({error}).") from None
    columns = [*(data.to_dict() if isinstance(data, pl.DataFrame) else data).items()]
    if hasattr(data, "iloc"):
        levels = [name for name in data.index.names if name is not None and name not in data]
        columns += [(name, data.index.get_level_values(name)) for name in levels]
    found, values = [str(name) for name, _ in columns], [cells for _, cells in columns]
    fields = {name: _cells(values[place]) for name, place in locate(wanted, found, "data").items()}
    if len(sizes := set(map(len, fields.values()))) > 1:
        raise InputError("data: the columns differ in length. Give one value per row in each.")
    for start in range(0, size := max(sizes, default=1), _BLOCK_ROWS):
        lines = line_numbers(start + 1, min(_BLOCK_ROWS, size - start))
        some = {name: cells[start : start + _BLOCK_ROWS] for name, cells in fields.items()}
        yield completed(Block(lines, some, found), "data", wanted)


def _cells(values: Any) -> Cells:
    if isinstance(values, str | IOBase) or not np.iterable(values):
        raise InputError(f"data: {values!r:.40} is no column. Give a frame, an array or a path.")
    if getattr(getattr(values, "dtype", None), "kind", None) == "c":
        raise InputError("data: a column holds complex numbers. Give their `.real` or `abs()`.")
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        values = pl.Series(values)
    if isinstance(values, pl.Series):
        values = values.alias("cell")  # Polars could take its own name for a pattern
        if values.dtype == pl.Struct:
            return values.struct.json_encode()
        return values.fill_nan(None) if values.dtype.is_float() else values
    if not hasattr(values, "dtype"):
        return [float(cell) if isinstance(cell, np.floating) else cell for cell in values]
    return _from_pandas(values)


def _from_pandas(values: Any) -> Cells:
    import pandas
    import pyarrow

    from runfit.ingest.formats.parquet import from_arrow

    series = pandas.Series(values)
    if isinstance(series.dtype, pandas.CategoricalDtype):
        labels = as_series(_cells(series.cat.categories.to_series()))
        return labels.gather(pl.Series(series.cat.codes.to_numpy()).replace(-1, None))
    # Periods, intervals and objects of several types are read as they print.
    if series.dtype.name.startswith(("object", "period", "interval", "Sparse")):
        return _cells(series.astype(object).where(series.notna(), None).tolist())
    return from_arrow(pyarrow.array(series, from_pandas=True))
