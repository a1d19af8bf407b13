"""A data set's finished tables, as figures and reports see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from runfit.formatting import number

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Results:
    """Tables by name, and the settings that say how to present them.

    A table that does not apply to the data set is absent.
    """

    tables: Mapping[str, pl.DataFrame]
    kind: str = "scores"
    title: str = ""
    description: str = ""
    simulated: bool = False
    unit: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    groupings: list[str] = field(default_factory=list)  # the cause column, if any, is the last
    cause: str | None = None
    has_players: bool = False

    def label(self, column: str) -> str:
        """What the user calls a grouping, or `score`."""
        return self.labels.get(column, column)

    def amount(self, score: float) -> str:
        """A score with its unit."""
        return f"{number(score)} {self.unit}".rstrip()

    @property
    def score_axis(self) -> str:
        return self.label("score") + (f" ({self.unit})" if self.unit else "")
