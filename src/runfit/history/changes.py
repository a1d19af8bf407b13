"""What changed between two snapshots, as a table and a page."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from runfit.analyses.catalogue import FINDINGS
from runfit.history.comparison import changed_tables, moved
from runfit.report.listing import Listing
from runfit.report.templating import render
from runfit.storage import read_table, write_table

Manifests = Mapping[str, Mapping[str, Any]]

# The tables whose estimates are followed from one snapshot to the next, with their label columns.
_FOLLOWED = {
    "effects": ("outcome", "basis", "grouping", "group", "versus"),
    "levels": ("level", "quantity"),
    "groups": ("model", "grouping", "group", "quantity"),
    "causes": ("cause",),
    "ability": ("model", "player"),
}
_SCHEMA = dict.fromkeys(("dataset", "table", "item", "change"), pl.String) | {
    "before": pl.Float64,
    "after": pl.Float64,
    "beyond_interval": pl.Boolean,
}


def write_changes(
    folder: Path,
    manifests: Manifests,
    last: Path,
    earlier: Manifests,
    *,
    stamp: str,
    failed: Mapping[str, str],
) -> None:
    found = [pl.DataFrame(list(_events(manifests, earlier, failed)), _SCHEMA, orient="row")]
    found += [_findings(last / name, folder / name) for name in manifests]
    found.append(pl.DataFrame(schema=dict.fromkeys(("verdict", "evidence", "was"), pl.String)))
    for name in filter(earlier.__contains__, manifests):
        tables = changed_tables(last / name, earlier[name], folder / name, manifests[name])
        events = [[name, "tables", *change, None, None, None] for change in tables.items()]
        found.append(pl.DataFrame(events, _SCHEMA, orient="row"))
        for table, labels in _FOLLOWED.items():
            paths = [each / name / "tables" / f"{table}.parquet" for each in (last, folder)]
            if all(path.exists() for path in paths):
                before, after = map(read_table, paths)
                moves = _moves(before, after, labels)
                found.append(moves.with_columns(dataset=pl.lit(name), table=pl.lit(table)))
    changes = pl.concat(found, how="diagonal")
    for form in ("parquet", "csv"):
        write_table(changes.drop("was"), folder / f"changes.{form}")

    sections = [
        {
            "name": name,
            "title": {**earlier, **manifests}.get(name, {}).get("summary", {}).get("title", name),
            "has_report": name in manifests,
            "findings": rows.filter(table="findings")
            .rename({"item": "text"})
            .drop_nulls("verdict")
            .to_dicts(),
            "listings": _listings(name, rows.filter(pl.col("verdict").is_null())),
        }
        for (name,), rows in changes.partition_by("dataset", as_dict=True).items()
    ]
    sections.sort(key=lambda section: not section["findings"])
    since = last.name if earlier else None
    page = render("changes.html", stamp=stamp, since=since, sections=sections, failed=failed)
    (folder / "changes.html").write_text(page, encoding="utf-8")


def _findings(earlier: Path, now: Path) -> pl.DataFrame:
    """Those that appeared, went, or left their earlier interval. A new verdict is a new finding."""
    paths = [each / "tables/findings.parquet" for each in (earlier, now)]
    old, new = (read_table(path) if path.exists() else FINDINGS.from_rows([]) for path in paths)
    key = ["topic", "subject", "verdict"]
    was = old.select(*key, before="estimate", low="lower", high="upper", was="text")
    kept = new.join(was, on=key, maintain_order="left")
    left = moved(pl.col("before"), pl.col("estimate")) & ~pl.col("estimate").is_between(
        "low", "high"
    )
    parts = {
        "added": new.join(old, on=key, how="anti", maintain_order="left").rename(
            {"estimate": "after"}
        ),
        "removed": old.join(new, on=key, how="anti", maintain_order="left").rename(
            {"estimate": "before"}
        ),
        "changed": kept.filter(left)
        .rename({"estimate": "after"})
        .with_columns(beyond_interval=True),
    }
    rows = [part.with_columns(change=pl.lit(change)) for change, part in parts.items()]
    return pl.concat(rows, how="diagonal").select(
        *("change", "before", "after", "beyond_interval", "verdict", "evidence", "was"),
        dataset=pl.lit(now.name),
        table=pl.lit("findings"),
        item="text",
    )


def _events(now: Manifests, earlier: Manifests, failed: Mapping[str, str]) -> Iterator[list[Any]]:
    for name, change in _differences(dict.fromkeys(earlier), dict.fromkeys(now)):
        yield [name, "dataset", name, change, None, None, None]
    for name in failed:
        yield [name, "dataset", name, "failed", None, None, None]
    for name in filter(earlier.__contains__, now):
        before, after = earlier[name], now[name]
        if (rows := [each["summary"]["rows"] for each in (before, after)])[0] != rows[1]:
            yield [name, "ingest", "rows kept", "changed", *map(float, rows), None]
        compared = {
            "inputs": [each["inputs"] for each in (before, after)],
            "config": [{"seed": each["seed"], **each["config"]} for each in (before, after)],
            "versions": [each["versions"] for each in (before, after)],
        }
        for part, pair in compared.items():
            for item, change in _differences(*pair):
                yield [name, part, item, change, None, None, None]


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key in {**before, **after}:
        if key not in before or key not in after:
            yield key, "added" if key in after else "removed"
        elif before[key] != after[key]:
            yield key, "changed"


def _moves(before: pl.DataFrame, after: pl.DataFrame, labels: tuple[str, ...]) -> pl.DataFrame:
    old = before.select(*labels, "lower", "upper", before="estimate", was=True)
    new = after.select(*labels, after="estimate", stays=True)
    change = (
        pl.when(pl.col("was").is_null())
        .then(pl.lit("added"))
        .when(pl.col("stays").is_null())
        .then(pl.lit("removed"))
        .when(moved(pl.col("before"), pl.col("after")))
        .then(pl.lit("changed"))
    )
    return (
        old.join(new, on=labels, how="full", coalesce=True, maintain_order="left_right")
        .select(
            "before",
            "after",
            item=pl.concat_str(labels, separator=" / "),
            change=change,
            beyond_interval=~pl.col("after").is_between("lower", "upper"),
        )
        .drop_nulls("change")
    )


def _listings(name: str, changes: pl.DataFrame) -> list[Listing]:
    estimate = pl.col("table").is_in(list(_FOLLOWED))
    shown = {column.capitalize(): column for column in ("item", "change", "before", "after")}
    moves = (
        changes.filter(estimate)
        .sort("beyond_interval", descending=True, nulls_last=True, maintain_order=True)
        .select(Table="table", **shown, **{"Beyond interval": "beyond_interval"})
    )
    events = changes.filter(~estimate, pl.col("change") != "failed").select(Part="table", **shown)
    return [
        Listing("Inputs, settings and tables", f"{name}-changes", events),
        Listing("Estimates", f"{name}-estimates", moves),
    ]
