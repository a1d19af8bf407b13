"""A table's values as text, with the numbers that they sort by."""

import datetime
from dataclasses import dataclass
from typing import Any

from runfit.formatting import number, percent


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None


def cell(value: Any, as_percent: bool) -> Cell:
    match value:
        case None:
            return Cell("–")
        case bool():
            return Cell("yes" if value else "no")
        case int():
            return Cell(f"{value:,}", value)
        case float():
            text = percent(value) if as_percent else number(value)
            return Cell(text.replace("-", "−"), value)
        case datetime.datetime():
            return Cell(f"{value:%Y-%m-%d %H:%M}")
    return Cell(str(value))
