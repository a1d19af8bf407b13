"""A table's values as text, with the numbers that they sort by."""

import datetime
from dataclasses import dataclass
from typing import Any

from runfit.formatting import PLAIN, Form


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None


def cell(value: Any, form: Form) -> Cell:
    match value:
        case None | {"estimate": None}:
            return Cell("–")
        case bool():
            return Cell("yes" if value else "no")
        case dict():
            return Cell(form.ranged(**value), value["estimate"])
        case int() if form is PLAIN:
            return Cell(f"{value:,}", value)
        case int() | float():
            return Cell(form(value), value)
        case datetime.datetime():
            return Cell(f"{value:%Y-%m-%d %H:%M}")
    return Cell(str(value))
