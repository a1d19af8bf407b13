"""Join parsed files into one data set, and account for every row."""

import os
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from runfit.errors import InputError
from runfit.files import digest
from runfit.ingest import part
from runfit.ingest.cells import fold
from runfit.ingest.edits import edited
from runfit.ingest.limits import check_label_count
from runfit.ingest.names import missing_column
from runfit.ingest.part import Summary
from runfit.ingest.repeats import Repeats, find_repeats
from runfit.ingest.settings import ParseSettings
from runfit.results import Tables

_REJECTED = pl.Schema({"source": pl.Int64, "line": pl.Int64, "reason": pl.String})
_COUNTS = ("rows_read", "rows_kept", "rows_rejected", "rows_duplicate", "rows_filtered")


@dataclass(frozen=True)
class _Piece:
    source: int  # the raw file's place in path order
    size: int
    rows: Path
    ids: Path


def collect(
    parts: list[Path], settings: ParseSettings, *, max_rejected: float, data: Path
) -> Tables:
    """Write the new folder `data` from the folders of `parse_file`, given in path order."""
    summaries = [Summary.load(folder) for folder in parts]
    _check_columns(summaries, settings)
    for folder, summary in zip(parts, summaries, strict=True):
        _check_rejected(folder, summary, max_rejected)
    _check_any_kept(parts, summaries, settings)
    respellings = {
        column: _respellings(summaries, column, name)
        for column, name in settings.label_columns.items()
    }
    pieces = [
        _Piece(source, size, part.piece(folder, "kept", block), part.piece(folder, "ids", block))
        for source, folder in enumerate(parts)
        for block, size in summaries[source].kept.items()
    ]
    data.mkdir(parents=True, exist_ok=True)
    repeats = Repeats({}, pl.DataFrame())
    if settings.id:
        sizes = [piece.size for piece in pieces]
        repeats = find_repeats([piece.ids for piece in pieces], sizes, data)
    written = _write_data(pieces, summaries, repeats.flags, respellings, data)
    return {**_account(parts, summaries, pieces, repeats), "parts": written}


def _place(summaries: list[Summary]) -> str:
    others = len(summaries) - 1
    more = f" and {others:,} more file{'s' * (others > 1)}" if others else ""
    return summaries[0].file + more if summaries else "`files`"


def _check_columns(summaries: list[Summary], settings: ParseSettings) -> None:
    """A day's log may lack a key, as when all its runs were won; all logs together may not."""
    filled = [summary for summary in summaries if summary.absent is not None]
    for name in settings.wanted:
        if filled and all(name in (summary.absent or ()) for summary in filled):
            raise missing_column(name, filled[0].found, _place(filled))


def _first_rejected(folder: Path, summary: Summary) -> str:
    line, reason = part.read(part.piece(folder, "rejected", next(iter(summary.rejected)))).row(0)
    return f"{summary.file}, line {line}: {reason}"


def _check_rejected(folder: Path, summary: Summary, max_rejected: float) -> None:
    bad, rows = summary.rows_rejected, summary.rows_read
    if bad > 1 and bad / rows > max_rejected:
        raise InputError(
            f"{_first_rejected(folder, summary)}. This is the first of {bad:,} bad rows among "
            f"{rows:,} ({bad / rows:.1%}), and `max_rejected` allows {100 * max_rejected:g}%. "
            "Mend the file or the config, filter such rows with `where`, or raise `max_rejected`."
        )


def _check_any_kept(parts: list[Path], summaries: list[Summary], settings: ParseSettings) -> None:
    if any(summary.kept for summary in summaries):
        return
    for folder, summary in zip(parts, summaries, strict=True):
        if summary.rejected:
            raise InputError(f"{_first_rejected(folder, summary)}. No rows are left to analyse.")
    filtered = sum(summary.filtered for summary in summaries)
    if not filtered:
        problem = "there are no rows: the data are empty. Check the export and `files`"
    elif filtered == sum(summary.unmatched for summary in summaries):
        problem = f"no rows are left, as `pattern` matches none of the {filtered:,} lines. Check it"
    else:
        filters = " or ".join(
            f"`{key}`" for key in ("where", "min_score") if getattr(settings, key)
        )
        remedy = f"Loosen {filters}" if filters else "None of them was tried or started"
        problem = f"no rows are left, as all {filtered:,} are filtered out. {remedy}"
    raise InputError(f"{_place(summaries)}: {problem}.")


def _respellings(summaries: list[Summary], column: str, name: str) -> dict[str, str]:
    """For each label that is spelled otherwise, its commonest spelling; the earliest in a tie."""
    counts: Counter[str] = Counter()
    folded: set[str] = set()
    for summary in summaries:
        spellings = summary.spellings.get(column, {})
        folded.update(map(fold, spellings.keys() - counts.keys()))
        check_label_count(column, name, len(folded), _place(summaries))
        counts.update(spellings)
    winners: dict[str, str] = {}
    chosen = {label: winners.setdefault(fold(label), label) for label, _ in counts.most_common()}
    return {label: winner for label, winner in chosen.items() if label != winner}


def _write_data(
    pieces: list[_Piece],
    summaries: list[Summary],
    repeated: dict[int, pl.Series],
    respellings: dict[str, dict[str, str]],
    data: Path,
) -> pl.DataFrame:
    """Each part's name, raw file, rows before repeats, and a digest of what made it."""
    digits = max(5, len(str(len(pieces))))
    written: list[tuple[str, int, int, str]] = []
    for index, piece in enumerate(pieces):
        if index in repeated and repeated[index].all():
            continue
        spelled = summaries[piece.source].spellings
        changes = {
            column: {label: respelled[label] for label in spelled[column] if label in respelled}
            for column, respelled in respellings.items()
        }
        rows = edited(piece.rows, changes, repeated.get(index))
        target = data / f"part-{len(written):0{digits}}.parquet"
        try:
            os.link(rows, target)
        except OSError:  # another file system, or one without hard links
            shutil.copyfile(rows, target)
        # The cache names a folder after the raw file's content, and all that decides its parsing.
        written.append((target.name, piece.source, piece.size, digest(rows.parts[-2:])))
    return pl.DataFrame(written, ["name", "source", "rows", "digest"], orient="row")


def _account(
    parts: list[Path],
    summaries: list[Summary],
    pieces: list[_Piece],
    repeats: Repeats,
) -> Tables:
    files = pl.Series("file", [summary.file for summary in summaries])
    rejected = [pl.DataFrame(schema=_REJECTED)]
    for source, folder in enumerate(parts):
        for block in summaries[source].rejected:
            rows = part.read(part.piece(folder, "rejected", block))
            rejected.append(rows.select(pl.lit(source, pl.Int64).alias("source"), pl.all()))
    repeated: Counter[int] = Counter()
    conflicting: Counter[int] = Counter()
    for index, flags in repeats.flags.items():
        repeated[pieces[index].source] += int(flags.sum())
    if repeats.conflicts.height:
        sources = pl.Series([piece.source for piece in pieces])
        conflicts = repeats.conflicts.with_columns(
            source=sources.gather(repeats.conflicts["piece"]),
            first=files.gather(sources.gather(repeats.conflicts["piece_first"])),
        )
        reason = pl.format(
            "has the id of {}, line {}, but disagrees with it", "first", "line_first"
        )
        rejected.append(conflicts.select("source", "line", reason=reason))
        conflicting.update(dict(conflicts["source"].value_counts().rows()))
    counts = [
        (
            summary.rows_read,
            summary.rows_kept - repeated[source],
            summary.rows_rejected + conflicting[source],
            repeated[source] - conflicting[source],
            summary.filtered,
        )
        for source, summary in enumerate(summaries)
    ]
    ingest = pl.DataFrame(counts, dict.fromkeys(_COUNTS, pl.Int64), orient="row")
    clock_times = pl.Series([summary.clock_times for summary in summaries], dtype=pl.Int64)
    ingest = ingest.with_columns(clock_times=pl.min_horizontal(clock_times, "rows_kept"))
    listed = pl.concat(rejected).sort("source", "line", "reason")
    return {
        "ingest": ingest.insert_column(0, files),
        "rejected": listed.drop("source")
        .insert_column(0, files.gather(listed["source"]))
        .rechunk(),
    }
