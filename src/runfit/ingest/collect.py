"""Join parsed files into one data set, and account for every row."""

import os
import shutil
from collections import Counter
from pathlib import Path

import polars as pl

from runfit.errors import InputError
from runfit.files import digest
from runfit.ingest import part
from runfit.ingest.cells import Distinct, fold
from runfit.ingest.limits import check_label_count
from runfit.ingest.names import missing_column
from runfit.ingest.part import FILE_STRIDE, Summary
from runfit.ingest.repeats import Repeats, find_repeats
from runfit.ingest.rows import REJECTS
from runfit.ingest.settings import ParseSettings
from runfit.results import Tables


def collect(
    parts: list[Path], settings: ParseSettings, *, max_rejected: float, data: Path
) -> Tables:
    """Write the new folder `data` from the folders of `parse_files`, given in path order."""
    summaries = [Summary.load(folder) for folder in parts]
    counts, pieces, bad = list[tuple[object, ...]](), [], [pl.DataFrame(schema=REJECTS)]
    for folder, summary in zip(parts, summaries, strict=True):
        shift = len(counts) * FILE_STRIDE
        counts += [(file, *each) for file, each in summary.files.items()]
        pieces += [(folder, block, summary, shift) for block in summary.kept]
        for block in summary.rejected:
            rows = part.read(part.piece(folder, "rejected", block))
            bad.append(rows.with_columns(pl.col("line") + shift))
    ingest = pl.DataFrame(counts, {"file": str} | dict.fromkeys(part.COUNTS, int), orient="row")
    files, others = ingest["file"], ingest.height - 1
    place = files[0] if counts else "`files`"
    place += f" and {others:,} more file{'s' * (others > 1)}" if others > 0 else ""

    # A day's log may lack a key, as when all its runs were won; all logs together may not.
    filled = [summary for summary in summaries if summary.absent is not None]
    for name in settings.wanted:
        if filled and all(name in (summary.absent or ()) for summary in filled):
            raise missing_column(name, filled[0].found, place)
    _check_rejected(ingest, _located(pl.concat(bad), files), max_rejected)
    if not pieces:
        unmatched = sum(summary.unmatched for summary in summaries)
        raise InputError(f"{place}: {_why_empty(int(ingest['rows_read'].sum()), unmatched)}.")
    respellings = {
        column: _respellings(summaries, column, name, place)
        for column, name in settings.label_columns.items()
    }
    data.mkdir(parents=True, exist_ok=True)
    repeats = Repeats()
    if settings.id:
        ids = [(part.piece(at, "ids", block), of.kept[block], by) for at, block, of, by in pieces]
        repeats = find_repeats(ids, data)
    digits, written = max(5, len(str(len(pieces)))), 0
    for index, (folder, block, summary, _) in enumerate(pieces):
        if index in repeats.flags and repeats.flags[index].all():
            continue
        changes = {
            column: {label: new[label] for label in summary.spellings[column] if label in new}
            for column, new in respellings.items()
        }
        source = _edited(part.piece(folder, "kept", block), changes, repeats.flags.get(index))
        target, written = data / f"part-{written:0{digits}}.parquet", written + 1
        try:
            os.link(source, target)
        except OSError:  # another file system, or one without hard links
            shutil.copyfile(source, target)
    return _account(ingest, bad, repeats)


def _located(rows: pl.DataFrame, files: pl.Series) -> pl.DataFrame:
    file = pl.lit(files).gather(pl.col("line") // FILE_STRIDE)
    return rows.select(file=file, line=pl.col("line") % FILE_STRIDE, reason="reason")


def _check_rejected(ingest: pl.DataFrame, rejected: pl.DataFrame, max_rejected: float) -> None:
    def first_in(file: str) -> str:
        return "{}, line {}: {}".format(*rejected.filter(file=file).row(0))

    for file, rows, _, bad, _ in ingest.filter(pl.col("rows_rejected") > 1).rows():
        if bad / rows > max_rejected:
            raise InputError(
                f"{first_in(file)}. This is the first of {bad:,} bad rows among {rows:,} "
                f"({bad / rows:.1%}), and `max_rejected` allows {100 * max_rejected:g}%. Mend the "
                "file or the config, filter such rows with `where`, or raise `max_rejected`."
            )
    if rejected.height and not ingest["rows_kept"].sum():
        raise InputError(f"{first_in(rejected['file'][0])}. No rows are left to analyse.")


def _why_empty(read: int, unmatched: int) -> str:
    if not read:
        return "there are no rows: the data are empty. Check the export and `files`"
    if read == unmatched:
        return f"no rows are left, as `pattern` matches none of the {read:,} lines. Check it"
    return f"no rows are left, as all {read:,} are filtered out. Loosen `where` or `min_score`"


def _respellings(summaries: list[Summary], column: str, name: str, place: str) -> dict[str, str]:
    """For each label that is spelled otherwise, its commonest spelling; the earliest in a tie."""
    counts: Counter[str] = Counter()
    for summary in summaries:
        known = len(counts)
        counts.update(summary.spellings.get(column, {}))
        if len(counts) > known:
            check_label_count(column, name, counts, place)
    winners: dict[str, str] = {}
    chosen = {label: winners.setdefault(fold(label), label) for label, _ in counts.most_common()}
    return {label: winner for label, winner in chosen.items() if label != winner}


def _edited(piece: Path, spellings: dict[str, dict[str, str]], repeated: pl.Series | None) -> Path:
    """The piece without repeats and under common spellings, in a file kept for the next build."""
    changes = {column: respelled for column, respelled in spellings.items() if respelled}
    if not changes and repeated is None:
        return piece
    dropped = None if repeated is None else repeated.arg_true().hash().sum()
    target = piece.with_stem(f"{piece.stem}-{digest([changes, dropped])}")
    if target.exists():
        return target
    for outdated in piece.parent.glob(f"{piece.stem}-*"):
        outdated.unlink()
    rows = part.read(piece) if repeated is None else part.read(piece).filter(~repeated)
    for column, respelled in changes.items():
        labels = Distinct(rows[column].alias("label"))
        merged = labels.spread(
            [respelled.get(each, each) for each in labels.values], pl.Categorical
        )
        rows.replace_column(rows.get_column_index(column), merged.alias(column))
    part.write(rows, draft := target.with_suffix(".draft"))
    return draft.rename(target)


def _account(ingest: pl.DataFrame, bad: list[pl.DataFrame], repeats: Repeats) -> Tables:
    files, first = ingest["file"], pl.col("line_first")
    disagreeing = Counter(at for each in repeats.conflicts for at in each["line"] // FILE_STRIDE)
    repeated, clocked, conflicting = (
        pl.Series([counts[place] for place in range(len(files))], dtype=pl.Int64)
        for counts in (repeats.rows, repeats.clock_times, disagreeing)
    )
    earlier = pl.lit(files).gather(first // FILE_STRIDE), first % FILE_STRIDE
    reason = pl.format("has the id of {}, line {}, but disagrees with it", *earlier)
    conflicts = [each.select("line", reason=reason) for each in repeats.conflicts if each.height]
    read, kept, rejected, clock_times = map(pl.col, part.COUNTS)
    return {
        "ingest": ingest.select(
            "file",
            read,
            kept - repeated,
            rejected + conflicting,
            rows_duplicate=repeated - conflicting,
            rows_filtered=read - kept - rejected,
            clock_times=clock_times - clocked,
        ),
        "rejected": _located(pl.concat(bad + conflicts).sort("line", "reason"), files).rechunk(),
    }
