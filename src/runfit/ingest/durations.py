"""Durations as seconds: 1:23.45, 00:31:47.84, 1.06:00:00, 1h 2m 3s and PT1M23S."""

import polars as pl

from runfit.ingest.cells import as_text

_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1, "milliseconds": 0.001}
_FRACTION = r"(?:[.,]\d+)?"
_FORMS = (
    r"(?:(?:(?<days>\d+)(?:\.| days?,? ))?(?<hours>\d+):)?(?<minutes>\d+)[:']"
    rf"(?<seconds>[0-5]\d{_FRACTION})\"?",
    r"p?(?:(?<days>\d+) ?d)? ?t?(?:(?<hours>\d+) ?h)? ?(?:(?<minutes>\d+) ?m(?:in)?)? ?"
    rf"(?:(?<seconds>\d{{1,9}}{_FRACTION}) ?s(?:ec)?)? ?(?:(?<milliseconds>\d+) ?ms)?",
)
# 5m alone may be metres or millions, and 2d a label.
_TELLING = r"\d[:']\d|\d ?(?:h|s|sec|ms|min)\b|\dh\d|^p"


def seconds(cells: pl.Series) -> pl.Series:
    """Null where a cell is no duration."""
    if cells.dtype == pl.Time:
        return cells.to_physical() / 1e9
    text = as_text(cells).str.strip_chars().str.to_lowercase()
    total = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    for form in _FORMS:
        unread = (total.is_null() & text.str.contains(_TELLING)).arg_true()
        parts = text.gather(unread).str.extract_groups(f"^{form}$").struct.unnest()
        amounts = [
            pl.col(unit).str.replace(",", ".", literal=True).cast(pl.Float64) * _SECONDS[unit]
            for unit in parts.columns
        ]
        summed = pl.when(pl.any_horizontal(pl.all().is_not_null())).then(pl.sum_horizontal(amounts))
        total.scatter(unread, parts.select(summed.round(7)).to_series())
    return total
