"""From a block's cells to typed rows, with a reason for each row that is bad."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from runfit.errors import InputError
from runfit.ingest import limits
from runfit.ingest.block import Block, side_by_side
from runfit.ingest.cells import Distinct, as_text, blank_to_null, fold, spelled_as, tidy, truth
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
_NO_OUTCOME = (
    "is not 1/0, H/M, true/false, hit/miss or made/missed; list it under `hits` or `misses`, or, "
    "if it is a count, name the column of `tries`"
)
# What the results of races have in place of a time.
_UNFINISHED = ["dnf", "did not finish", "dsq", "dq", "ret", "retired"]
_UNSTARTED = ["dns", "did not start"]
_NO_TIME = r"^(?:|0|n/?a|nan|nat|none|null|0000-00-00.*|0001-01-01[t ]00:00.*)$"
_UNSET_TIMES = [0, -2_208_988_800 * 10**6]  # the starts of 1970 and 1900, as databases default to


class Rows(NamedTuple):
    kept: pl.DataFrame
    rejected: pl.DataFrame
    clock_lines: pl.Series  # of the kept scores that were written as durations
    ids: pl.DataFrame | None  # for each kept row with an id: row, line, hashes of id and content


def convert(block: Block, fields: Fields) -> Rows:
    """Apply `where`, `recode` and validation, in that order."""
    fields.load(block)
    table, settings = _Table(fields), fields.settings
    readers = {"scores": _read_scores, "streaks": _read_streaks, "attempts": _read_attempts}
    readers[settings.kind](table)
    for column, name in settings.label_columns.items():
        table.read_labels(column, name)
    if name := table.roles.get("player", ""):
        table.columns["player"] = blank_to_null(fields.cells[name])
    if name := table.roles.get("time", ""):
        table.read_time(name)
    if table.rejected and not block.keyed:
        _refuse_another_header(fields, pl.concat(table.rejected)["line"], block.found)
    rejected = pl.concat([pl.DataFrame(block.broken, REJECTS, orient="row"), *table.rejected])
    kept = pl.DataFrame(table.columns).filter(table.good)
    clock_lines = fields.lines.filter(table.good & table.clocked)
    ids = table.ids(kept) if settings.id else None
    return Rows(kept, rejected.sort("line", maintain_order=True), clock_lines, ids)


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
        self.fields, self.settings, self.roles = fields, fields.settings, fields.settings.columns
        self.columns = {"line": fields.lines}
        self.rejected: list[pl.DataFrame] = []
        self.good, self.clocked, self.won = ~fields.none, fields.none, fields.none

    def drop(self, bad: pl.Series) -> None:
        self.good &= ~bad.fill_null(False)

    def reject(self, bad: pl.Series, name: str, complaint: str) -> None:
        """Reject rows over a cell in the user's column `name`, unless they are out already."""
        if bad.any():
            cell = as_text(self.fields.cells[name]).filter(bad := bad & self.good).str.strip_chars()
            reason = f"{name} '" + cell.str.slice(0, 40) + f"' {complaint}"
            reason = reason.set(cell.fill_null("") == "", f"{name} is blank")
            self.rejected.append(pl.DataFrame([self.fields.lines.filter(bad), reason], REJECTS))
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

    def read_time(self, name: str) -> None:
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

    def read_labels(self, column: str, name: str) -> None:
        # An id column shows in the first rows, before its labels can fill the memory.
        leading = self.fields.cells[name].filter(self.good).head(4 * limits.MOST_GROUPS)
        limits.check_label_count(column, name, as_text(leading).unique(), self.fields.path)
        labels = Distinct(self.fields.cells[name])
        values = [tidy(value) or MISSING for value in labels.values]
        too_long = labels.spread([len(each) > limits.LONGEST_LABEL for each in values], pl.Boolean)
        self.reject(too_long, name, f"is longer than {limits.LONGEST_LABEL:,} characters")
        if column == "cause" and self.won.any():
            labels.codes = labels.codes.cast(pl.UInt32).set(self.won, len(values))
        self.columns[column] = labels.spread([*values, WON], pl.Categorical)

    def ids(self, kept: pl.DataFrame) -> pl.DataFrame:
        # A score or time in the id is the same however a file writes it.
        typed = {self.roles[role]: role for role in ("score", "time") if role in self.roles}
        parts = side_by_side(
            self.columns[typed[name]] if name in typed else blank_to_null(self.fields.cells[name])
            for name in self.settings.id
        ).filter(self.good)
        content = side_by_side(
            Distinct(each).map(fold, pl.String) if each.dtype == pl.Categorical else each
            for each in kept.drop("line")
        )
        ids = {"line": kept["line"], "clock": self.clocked.filter(self.good)}
        ids |= {"high": parts.hash_rows(1), "low": parts.hash_rows(2)}
        ids["content"] = content.hash_rows()
        complete = parts.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        return pl.DataFrame(ids).with_row_index("row").filter(complete)


def _read_scores(table: _Table) -> None:
    settings, fields, name = table.settings, table.fields, table.roles["score"]
    score, table.clocked = fields.amounts(name)
    table.won = fields.meet(settings.won) if settings.won else table.won
    censored = fields.meet(settings.censoring) & ~table.won if settings.censoring else fields.none
    if is_race := settings.better == "lower":
        censored = ~table.won if settings.won else censored
        if score.has_nulls():
            table.drop(fields.meet({name: _UNSTARTED}))
            censored |= fields.meet({name: _UNFINISHED})
        # Without a time, all that is known is that the run would have taken longer than none.
        score = score.set(censored & score.is_null(), 0)
    largest = min(settings.max_score or limits.LARGEST_SCORE, limits.LARGEST_SCORE)
    table.columns["score"] = score = table.check_amounts("score", score, largest)
    table.drop(score < (settings.min_score or 0))
    if is_race or settings.censoring:
        table.columns["censored"] = censored
    if settings.won and not is_race:
        table.columns["won"] = table.won


def _read_streaks(table: _Table) -> None:
    table.read_count("length", table.fields.numbers(table.roles["length"]))
    if "unfinished" in table.roles:
        complaint = "is not true/false, yes/no or 1/0; `recode` can translate it"
        table.read_flag("unfinished", lambda cell: truth(tidy(cell) or "no"), complaint)


def usual_outcome(cell: str | None) -> bool | None:
    return _OUTCOMES.get(fold(cell), truth(cell))


def _read_attempts(table: _Table) -> None:
    fields, name, levels = table.fields, table.roles["made"], None
    is_hit, is_miss = spelled_as(table.settings.hits), spelled_as(table.settings.misses)

    def outcome(cell: str) -> bool | None:
        return is_hit(cell) if is_hit(cell) or is_miss(cell) else usual_outcome(cell)

    if table.roles.get("level") == name:
        events = as_text(fields.cells[name]).str.extract_groups(PROGRESSION)
        fields.cells[name], levels = events.struct.unnest()
        table.drop(levels.is_null())
    if counter := table.roles.get("tries"):
        if (made := fields.numbers(name)).has_nulls():  # as where a level was passed or not
            made = made.fill_null(Distinct(fields.cells[name]).map(outcome, pl.Boolean).cast(float))
        made = table.read_count("made", made)
        tries = table.read_count("tries", fields.numbers(counter))
        table.reject(made > tries, name, f"is more than {counter}")
        table.drop(tries == 0)
    else:
        table.read_flag("made", outcome, _NO_OUTCOME)
    if levels is not None:
        fields.cells[name] = levels
    if name := table.roles.get("session", ""):
        sessions = Distinct(fields.cells[name])
        table.columns["session"] = sessions.map(lambda cell: tidy(cell) or MISSING, pl.String)
    if name := table.roles.get("order", ""):
        if (order := fields.numbers(name)).has_nulls():
            order = order.fill_null(fields.times(name).to_physical() / 1e6)
        table.reject(order.is_null() | ~order.is_finite(), name, "is neither a number nor a time")
        table.columns["order"] = order
