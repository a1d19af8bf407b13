"""Whether tables differ by more than the rounding of another type of processor."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

_RELATIVE, _ABSOLUTE = 1e-6, 1e-9
# An optimiser can carry rounding into the sixth digit, so more is allowed where nothing else could
# have moved a number.
_RELATIVE_IF_SAME, _DECISIVE = 1e-3, ("inputs", "config", "seed", "versions")


def changed_tables(
    old: Path, before: Mapping[str, Any], new: Path, after: Mapping[str, Any]
) -> dict[str, str]:
    """Each table that was added, removed or changed, between two folders with these manifests."""
    same = all(before[key] == after[key] for key in _DECISIVE)
    differ = partial(_differ, tolerance=_RELATIVE_IF_SAME if same else _RELATIVE)
    changes = {}
    for file in {**before["files"], **after["files"]}:
        if not file.endswith(".parquet"):
            continue
        if file not in before["files"] or file not in after["files"]:
            changes[Path(file).stem] = "added" if file in after["files"] else "removed"
        elif before["files"][file] != after["files"][file] and differ(old / file, new / file):
            changes[Path(file).stem] = "changed"
    return changes


def moved(before: pl.Expr, after: pl.Expr, tolerance: float = _RELATIVE) -> pl.Expr:
    close = before.is_close(after, rel_tol=tolerance, abs_tol=_ABSOLUTE)
    return ~close.fill_null(before.is_null() & after.is_null())


def _differ(old: Path, new: Path, tolerance: float) -> bool:
    # Loaded here, so that a night without changes does not import Polars.
    import polars as pl

    from runfit.storage import read_table

    before, after = read_table(old), read_table(new)
    if before.schema != after.schema or before.height != after.height:
        return True
    return any(
        pl.select(moved(pl.lit(column), pl.lit(after[column.name]), tolerance).any()).item()
        if column.dtype.is_float()
        else not column.equals(after[column.name])
        for column in before
    )
