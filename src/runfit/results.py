"""A data set's finished tables, as figures and reports see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from runfit.formatting import CLOCK, PLAIN, Form, extent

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
    roles: list[str] = field(default_factory=list)  # the column roles that the config sets
    lower_is_better: bool = False
    self_reported: bool = False
    one_player: bool = False

    def label(self, column: str) -> str:
        """What the user calls a grouping, or `score`."""
        timed = column == "score" and self.score_form is CLOCK
        return self.labels.get(column, "time" if timed else column)

    @property
    def scores(self) -> str:
        return "times" if self.score_form is CLOCK else "scores"

    @property
    def score_form(self) -> Form:
        """Clock times if the scores were written so."""
        ingest = self.tables.get("ingest", pl.DataFrame())
        return CLOCK if "clock_times" in ingest and ingest["clock_times"].sum() else PLAIN

    def amount(self, score: float, lower: float | None = None, upper: float | None = None) -> str:
        """A score with its unit, and its interval if it has one."""
        form = self.score_form
        return form.ranged(score, lower, upper, "" if form is CLOCK else self.unit)

    @property
    def overview(self) -> str:
        return extent(self.kind, *self.tables["overview"].row(0))

    def groups(self, grouping: str) -> list[str]:
        """A grouping's labels, the largest group first."""
        return self.tables["group_sizes"].filter(grouping=grouping)["group"].to_list()

    @property
    def score_axis(self) -> str:
        shown = self.unit and self.score_form is not CLOCK
        return self.label("score") + (f" ({self.unit})" if shown else "")
