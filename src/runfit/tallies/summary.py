"""How tallies show themselves."""

from datetime import date
from typing import Protocol

import polars as pl

from runfit.formatting import counted, extent

_MOST_LABELS = 5


class _Tallies(Protocol):
    @property
    def overview(self) -> tuple[int, int | None, date | None, date | None]: ...
    @property
    def group_sizes(self) -> pl.DataFrame: ...


def summary(tallies: _Tallies, kind: str) -> str:
    lines = [f"Tallies of {extent(kind, *tallies.overview)}"]
    for (grouping,), sizes in tallies.group_sizes.group_by("grouping", maintain_order=True):
        largest = sizes.sort("n", descending=True, maintain_order=True).head(_MOST_LABELS)
        shown = [f"{group} ({n:,})" for group, n in largest.select("group", "n").rows()]
        more = [counted(sizes.height - len(shown), "other")] * (sizes.height > len(shown))
        lines.append(f"  {grouping}: {', '.join(shown + more)}")
    return "\n".join(lines)
