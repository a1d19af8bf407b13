"""From a block's cells to typed rows, with a reason for each row that is bad."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from runfit.errors import InputError
from runfit.ingest import limits
from runfit.ingest.block import Block, side_by_side
from runfit.ingest.cells import Distinct, Spellings, as_text, blank_to_null, fold, tidy, truth
from runfit.ingest.fields import Fields
from runfit.ingest.names import looks_numeric, matches
from runfit.ingest.vocabulary import PROGRESSION
from runfit.labels import MISSING, WON

REJECTS = pl.Schema({"line": pl.Int64, "reason": pl.String})

# What a counter shows when it has overflowed or was never set.
_INTEGER_LIMITS = [float(2**bits - 1) for bits in (31, 32, 63, 64)]
_HITS = "h hit made make success win won pass passed complete completed"
_MISSES = "m miss missed fail failed failure loss lose lost"
_OUTCOMES = dict.fromkeys(_HITS.split(), True) | dict.fromkeys(_MISSES.split(), False)
# What the results of races have in place of a time.
_UNFINISHED = ["dnf", "did not finish", "dsq", "dq", "ret", "retired"]
_UNSTARTED = ["dns", "did not start"]
_NO_TIME = r"^(?:|0|n/?a|nan|nat|none|null|0000-00-00.*|0001-01-01[t ]00:00.*)$"
_UNSET_TIMES = [0, -2_208_988_800 * 10**6]  # the starts of 1970 and 1900, as databases default to


@dataclass(frozen=True)
class Rows:
    kept: pl.DataFrame
    rejected: pl.DataFrame
    clock_lines: pl.Series  # of the kept scores that were written as durations
    spellings: dict[str, Counter[str]]  # by column of `kept`
    ids: pl.DataFrame | None  # for each kept row with an id: row, line, hashes of id and content


def convert(block: Block, fields: Fields) -> Rows:
    """Apply `where`, `recode` and validation, in that order."""
    settings = fields.settings
    fields.load(block)
    if settings.where:
        fields.keep(fields.meet(settings.where))
    fields.recode()
    table = _Table(fields)
    readers = {"scores": _read_scores, "streaks": _read_streaks, "attempts": _read_attempts}
    readers[settings.kind](table)
    if table.rejected and not block.keyed:
        _refuse_another_header(fields, pl.concat(table.rejected)["line"], block.found)
    rejected = pl.concat([pl.DataFrame(block.broken, REJECTS, orient="row"), *table.rejected])
    return Rows(
        pl.DataFrame({name: table.kept(cells) for name, cells in table.columns.items()}),
        rejected.sort("line", maintain_order=True),
        table.kept(fields.lines).filter(table.kept(table.clocked)),
        table.spellings(),
        table.ids() if settings.id else None,
    )


def _refuse_another_header(fields: Fields, bad_lines: pl.Series, header: list[str]) -> None:
    """The rows below it would be read under the wrong names."""
    wanted, names = fields.settings.wanted, {name.strip() for name in header}
    rows = side_by_side([*(as_text(fields.cells[name]) for name in wanted), fields.lines])
    named = pl.any_horizontal(pl.col(pl.String).is_in(names))
    for *cells, line in rows.filter(pl.last().is_in(bad_lines.implode())).filter(named).rows():
        own = [cell in names and matches(a, [cell]) for a, cell in zip(wanted, cells, strict=True)]
        renamed = cells[0] and any(own) and not (own[0] or looks_numeric(cells[0]))
        if renamed or (names.issuperset(cells) and not all(own)):
            raise InputError(
                f"{fields.path}, line {line}: a table with other columns, or with another order "
                "of them, starts here. Give each table a file of its own."
            )


class _Table:
    """Typed columns in the making, by their names in the ingested data."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.settings = fields.settings
        self.roles = fields.settings.columns
        self.columns = {"line": fields.lines}
        self.rejected: list[pl.DataFrame] = []
        self.clocked = fields.none()
        self._labels: dict[str, tuple[list[str], pl.Series]] = {}
        self._good = ~fields.none()

    def drop(self, bad: pl.Series) -> None:
        self._good &= ~bad.fill_null(False)

    def reject(self, bad: pl.Series, name: str, complaint: str) -> None:
        """Reject rows over a cell in the user's column `name`, unless they are out already."""
        if not bad.any():
            return
        cells = pl.DataFrame({"line": self.fields.lines, "cell": as_text(self.fields.cells[name])})
        cell = pl.col("cell").str.strip_chars().fill_null("")
        reason = (
            pl.when(cell == "")
            .then(pl.lit(f"{name} is blank"))
            .otherwise(pl.lit(f"{name} '") + cell.str.slice(0, 40) + pl.lit(f"' {complaint}"))
        )
        self.rejected.append(cells.filter(bad & self._good).select("line", reason=reason))
        self.drop(bad)

    def check_amounts(self, role: str, numbers: pl.Series, largest: float) -> pl.Series:
        name = self.roles[role]
        if not numbers.has_nulls() and numbers.is_between(0, min(largest, 2e9)).all():
            return numbers.abs()  # so that −0 is 0
        self.reject(numbers.fill_nan(None).is_null(), name, "is not a number")
        self.reject(numbers.is_infinite(), name, "is infinite")
        self.reject(numbers < 0, name, "is negative")
        self.reject(numbers.is_in(_INTEGER_LIMITS), name, "is an integer limit")
        limit = "max_score" if largest == self.settings.max_score else "the limit"
        self.reject(numbers > largest, name, f"is above {limit}, {largest:.15g}")
        return numbers.abs()

    def read_count(self, role: str, numbers: pl.Series) -> pl.Series:
        numbers = self.check_amounts(role, numbers, limits.LONGEST_STREAK)
        self.reject(numbers != numbers.floor(), self.roles[role], "is not a whole number")
        self.columns[role] = numbers.cast(pl.Int64, strict=False)
        return self.columns[role]

    def read_time(self) -> None:
        if name := self.roles.get("time", ""):
            times = self.fields.times(name)
            self.columns["time"] = times.set(times.to_physical().is_in(_UNSET_TIMES), None)
            if times.has_nulls():
                cells = as_text(self.fields.cells[name]).str.strip_chars().str.to_lowercase()
                unread = times.is_null() & ~cells.str.contains(_NO_TIME)
                self.reject(unread, name, "is not a time like 2011-02-07 21:00; see `time_format`")

    def read_flag(self, role: str, meaning: Callable[[str], bool | None], complaint: str) -> None:
        flags = Distinct(self.fields.cells[self.roles[role]]).map(meaning, pl.Boolean)
        self.reject(flags.is_null(), self.roles[role], complaint)
        self.columns[role] = flags

    def read_player(self) -> None:
        if "player" in self.roles:
            self.columns["player"] = blank_to_null(self.fields.cells[self.roles["player"]])

    def read_labels(self, column: str, name: str, won: pl.Series | None = None) -> None:
        # An id column shows in the first rows, before its labels can fill the memory.
        leading = as_text(self.kept(self.fields.cells[name]).head(4 * limits.MOST_GROUPS)).unique()
        limits.check_label_count(column, name, leading, self.fields.path)
        labels = Distinct(self.fields.cells[name])
        labels.values = [tidy(value) or MISSING for value in labels.values]
        if max(map(len, labels.values), default=0) > limits.LONGEST_LABEL:
            too_long = labels.map(lambda label: len(label) > limits.LONGEST_LABEL, pl.Boolean)
            self.reject(too_long, name, f"is longer than {limits.LONGEST_LABEL:,} characters")
        if won is not None:
            labels.codes = labels.codes.cast(pl.UInt32).set(won, len(labels.values))
            labels.values.append(WON)
        self.columns[column] = labels.spread(labels.values, pl.Categorical)
        self._labels[column] = labels.values, labels.codes

    def spellings(self) -> dict[str, Counter[str]]:
        found: dict[str, Counter[str]] = {}
        for column, (values, codes) in self._labels.items():
            found[column] = Counter()
            counts = np.bincount(self.kept(codes).to_numpy())
            for code in np.flatnonzero(counts):
                found[column][values[code]] += int(counts[code])
        return found

    def ids(self) -> pl.DataFrame:
        # A score or time in the id is the same however a file writes it.
        typed = {self.roles[role]: role for role in ("score", "time") if role in self.roles}
        parts = side_by_side(
            self.columns[typed[name]] if name in typed else blank_to_null(self.fields.cells[name])
            for name in self.settings.id
        )
        content = {name: cells for name, cells in self.columns.items() if name != "line"}
        for column, (values, codes) in self._labels.items():
            content[column] = pl.Series(map(fold, values), dtype=pl.String).hash().gather(codes)
        ids = pl.DataFrame(
            {
                "line": self.fields.lines,
                "clock": self.clocked,
                "high": parts.hash_rows(1),
                "low": parts.hash_rows(2),
                "content": side_by_side(content.values()).hash_rows(),
            }
        )
        complete = parts.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        return ids.filter(self._good).with_row_index("row").filter(self.kept(complete))

    def kept(self, cells: pl.Series) -> pl.Series:
        return cells if self._good.all() else cells.filter(self._good)


def _read_scores(table: _Table) -> None:
    settings, roles, fields = table.settings, table.roles, table.fields
    score, table.clocked = fields.amounts(roles["score"])
    won = fields.meet(settings.won) if settings.won else None
    censored = fields.meet(settings.censoring) if settings.censoring else None
    if censored is not None and won is not None:
        censored &= ~won
    if settings.better == "lower":
        censored = _unfinished(table, score, censored if won is None else ~won)
        # Without a time, all that is known is that the run would have taken longer than none.
        score = score.set(censored & score.is_null(), 0)
    largest = min(settings.max_score or limits.LARGEST_SCORE, limits.LARGEST_SCORE)
    table.columns["score"] = score = table.check_amounts("score", score, largest)
    if settings.min_score:
        table.drop(score < settings.min_score)
    for column, name in settings.label_columns.items():
        table.read_labels(column, name, won if column == "cause" else None)
        if column == "cause" and censored is not None:
            table.columns["censored"] = censored
    if censored is not None:
        table.columns["censored"] = censored
    table.read_player()
    table.read_time()
    if won is not None and settings.better == "higher":
        table.columns["won"] = won


def _unfinished(table: _Table, score: pl.Series, marked: pl.Series | None) -> pl.Series:
    """Where lower is better: the `marked` runs, and those with a word such as DNF for a score."""
    unfinished = table.fields.none() if marked is None else marked
    if score.has_nulls():
        name = table.roles["score"]
        table.drop(table.fields.meet({name: _UNSTARTED}))
        return unfinished | table.fields.meet({name: _UNFINISHED})
    return unfinished


def _read_streaks(table: _Table) -> None:
    table.read_count("length", table.fields.numbers(table.roles["length"]))
    table.read_player()
    if "unfinished" in table.roles:
        table.read_flag(
            "unfinished",
            lambda cell: truth(cell) if tidy(cell) else False,
            "is not true/false, yes/no or 1/0; `recode` can translate it",
        )


def usual_outcome(cell: str | None) -> bool | None:
    return _OUTCOMES.get(fold(cell), truth(cell))


def _read_attempts(table: _Table) -> None:
    hits, misses = Spellings(table.settings.hits), Spellings(table.settings.misses)

    def outcome(cell: str) -> bool | None:
        if cell in hits or cell in misses:
            return cell in hits
        return usual_outcome(cell)

    cells, made, levels = table.fields.cells, table.roles["made"], None
    if table.roles.get("level") == made:
        cells[made], levels = as_text(cells[made]).str.extract_groups(PROGRESSION).struct.unnest()
        table.drop(levels.is_null())
    if "tries" in table.roles:
        _read_counts(table, outcome)
    else:
        table.read_flag(
            "made",
            outcome,
            "is not 1/0, H/M, true/false, hit/miss or made/missed; list it under `hits` or "
            "`misses`, or, if it is a count, name the column of `tries`",
        )
    if levels is not None:
        cells[made] = levels
    table.read_player()
    if name := table.roles.get("session"):
        sessions = Distinct(table.fields.cells[name])
        table.columns["session"] = sessions.map(lambda cell: tidy(cell) or MISSING, pl.String)
    if name := table.roles.get("order"):
        order = table.fields.sort_keys(name)
        table.reject(order.is_null() | ~order.is_finite(), name, "is neither a number nor a time")
        table.columns["order"] = order
    table.read_time()
    for column, name in table.settings.label_columns.items():
        table.read_labels(column, name)


def _read_counts(table: _Table, outcome: Callable[[str], bool | None]) -> None:
    name, fields = table.roles["made"], table.fields
    made = fields.numbers(name)
    if made.has_nulls():  # as in a row per level, with the tries and whether it was passed
        made = made.fill_null(Distinct(fields.cells[name]).map(outcome, pl.Boolean).cast(float))
    made = table.read_count("made", made)
    tries = table.read_count("tries", fields.numbers(table.roles["tries"]))
    table.reject(made > tries, name, f"is more than {table.roles['tries']}")
    table.drop(tries == 0)
