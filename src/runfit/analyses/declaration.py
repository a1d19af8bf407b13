"""What is declared of an analysis. Targets, checks, the Python API and the manual follow from it.

The workflow reads every declaration on every start, so Polars is imported only to make a table.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from runfit.labels import ALL

if TYPE_CHECKING:
    import polars as pl

SCORES = ("scores",)
ATTEMPTS = ("attempts",)
SEQUENCES = ("streaks", "attempts")


def columns(**types: type) -> dict[str, type]:
    """Each is str, int, float, bool, date, or a StrEnum, whose values are stored as text."""
    return types


INTERVAL = columns(estimate=float, lower=float, upper=float)
GROUP = columns(grouping=str, group=str)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    meaning: str  # Markdown, for docs/results.md
    columns: Mapping[str, type]

    @property
    def schema(self) -> pl.Schema:
        import polars as pl

        stored = (str if issubclass(kind, StrEnum) else kind for kind in self.columns.values())
        return pl.Schema(zip(self.columns, stored, strict=True))

    def from_rows(self, rows: Iterable[Sequence[Any]]) -> pl.DataFrame:
        import polars as pl

        return self.from_frames([pl.DataFrame(list(rows), self.schema, orient="row")])

    def from_frames(self, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
        """The parts' declared columns, stacked. A number that is not finite becomes null."""
        import polars as pl

        schema, numbers = self.schema, pl.col(pl.Float64)
        typed = (part.select(schema.names()).cast(schema) for part in parts)
        table = pl.concat([schema.to_frame(), *typed], rechunk=True)
        return table.with_columns(pl.when(numbers.is_finite()).then(numbers))

    def check(self, frame: pl.DataFrame) -> None:
        if list(frame.schema.items()) != list(self.schema.items()):
            raise TypeError(f"table {self.name} is declared {self.schema}, but is {frame.schema}")
        for name, kind in self.columns.items():
            if kind is float and not frame[name].is_finite().all():
                raise ValueError(f"{self.name}.{name} holds a number that is not finite")
            if issubclass(kind, StrEnum):
                for value in frame[name].drop_nulls().unique():
                    kind(value)


@dataclass(frozen=True)
class Analysis:
    """A function from tallies to tables, and the rule of the same name."""

    name: str
    module: str  # within the topic's folder
    kinds: tuple[str, ...]
    tables: tuple[Table, ...]
    settings: tuple[str, ...] = ()  # config keys, passed by name where they are set
    reads: tuple[Table, ...] = ()  # of earlier analyses of the topic, passed by name
    needs: tuple[str, ...] = ()  # column roles or config keys that must all be set
    needs_any: tuple[str, ...] = ()  # those of which one must be
    unless: tuple[str, ...] = ()  # and those that must not be
    per_grouping: bool = False  # called for each grouping, and its tables stacked
    overall: bool = True  # and then for the whole data set too

    def groupings(self, compared: list[str]) -> list[str]:
        return [ALL, *compared] if self.overall else compared

    def applies(self, dataset: Mapping[str, Any]) -> bool:
        given = {key for key, value in {**dataset, **dataset["columns"]}.items() if value}
        return (
            dataset["kind"] in self.kinds
            and given.issuperset(self.needs)
            and not (self.needs_any and given.isdisjoint(self.needs_any))
            and given.isdisjoint(self.unless)
        )

    def check(self, tables: Mapping[str, pl.DataFrame]) -> None:
        if set(tables) != {table.name for table in self.tables}:
            raise KeyError(f"{self.name} is not declared to give the tables {sorted(tables)}")
        for table in self.tables:
            table.check(tables[table.name])


@dataclass(frozen=True)
class Topic:
    """The `TOPIC` of a folder, which is in a data set's report if any of its analyses applies.

    Beside it, `section.py` gives `sections(results)`; `findings.py` and `figures.py`, where there
    are any, give `findings(results)` and `charts(results)`.
    """

    title: str
    position: int  # orders findings of the same verdict, and sections under the same question
    analyses: tuple[Analysis, ...]
