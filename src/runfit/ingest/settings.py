"""The settings that decide what a raw file parses to.

The workflow imports this module on every start, so it needs the standard library alone.
"""

import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from runfit.labels import group_column

# The first role of each kind is required.
ROLES = {
    "scores": ("score", "cause", "player", "time"),
    "streaks": ("length", "player", "unfinished"),
    "attempts": ("made", "player", "session", "order", "level", "time", "tries"),
}

# Markers and checksums of Spark and Hadoop, hidden files, Excel's locks, and notes.
_NOT_DATA = re.compile(
    r"(^|/)(\.[^./]|~\$|_(SUCCESS|committed|started|temporary|(common_|spark_)?metadata|delta_log)"
    r"|__MACOSX|(?i:readme|licen[cs]e)(\.\w+)?$|Thumbs\.db$|desktop\.ini$)|(/|\$folder\$)$"
)


def is_data(name: str) -> bool:
    """Whether to read a file that has this path within a folder or an archive."""
    return not _NOT_DATA.search(name)


@dataclass(frozen=True)
class ParseSettings:
    """Each field is the data set key of that name; the config schema describes them."""

    kind: str
    columns: dict[str, str]
    groups: list[str] = field(default_factory=list)
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    time_format: str | None = None
    sheet: str | None = None
    records: str | None = None
    pattern: str | None = None
    header: list[str] | None = None
    id: list[str] = field(default_factory=list)
    where: dict[str, Any] = field(default_factory=dict)
    recode: dict[str, dict[str, str]] = field(default_factory=dict)
    censored: list[str] | dict[str, Any] = field(default_factory=list)
    won: dict[str, Any] = field(default_factory=dict)
    better: str = "higher"
    min_score: float | None = None
    max_score: float | None = None
    hits: list[str] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)

    @classmethod
    def pick(cls, dataset: dict[str, Any]) -> dict[str, Any]:
        """Those of a data set's settings that belong here."""
        return {each.name: dataset[each.name] for each in fields(cls) if each.name in dataset}

    @cached_property
    def wanted(self) -> list[str]:
        """The file's columns that are named, the required one first. Without any, all are read."""
        if not self.columns:
            return []
        required = self.columns[ROLES[self.kind][0]]
        others = [*self.columns.values(), *self.groups, *self.id, *self.where, *self.won]
        return list(dict.fromkeys([required, *others, *self.censoring, *self.recode]))

    @property
    def censoring(self) -> dict[str, Any]:
        """`censored` as a condition."""
        if isinstance(self.censored, dict):
            return self.censored
        return {self.columns["cause"]: self.censored} if self.censored else {}

    @property
    def label_columns(self) -> dict[str, str]:
        """The file's column behind each column of labels in the ingested rows."""
        roles = {role: self.columns[role] for role in ("cause", "level") if role in self.columns}
        groups = [name for name in self.groups if name != roles.get("cause")]
        return roles | {group_column(name, self.kind): name for name in groups}
