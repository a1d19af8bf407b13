"""The walls, the levels that lose players, and the levels that changed."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import bdtrc

from runfit.analyses.declaration import INTERVAL
from runfit.analyses.levels import EVERY_LEVEL, Quantity
from runfit.analyses.levels.views import changes, hardest, losses, quantity, rates, walls
from runfit.analyses.levels.walls import WALL
from runfit.formatting import PERCENT, PLAIN, listed, quoted
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Verdict

_MOST_SENTENCES = 3  # of a kind
_MOST_NAMED = 10


def findings(results: Results) -> Iterator[Finding]:
    yield from _walls(results)
    yield from _changes(results)
    yield from _losses(results)
    yield from _extent(results)


def _named(*levels: str) -> str:
    """level 8, levels 8 and 15, level “Cave”."""
    names = [name if name[:1].isdigit() else quoted(name) for name in levels]
    return f"level{'s' * (len(names) > 1)} {listed(names)}"


def _opening(level: str) -> str:
    return "L" + _named(level)[1:]


def _who_passes(results: Results) -> str:
    return "the median player passes" if rates(results)[1] else "players pass"


def _walls(results: Results) -> Iterator[Finding]:
    found, tested = walls(results), results.tables["level_walls"]
    for row in found.head(_MOST_SENTENCES).iter_rows(named=True):
        ratio = row["estimate"], row["lower"], row["upper"]
        text = (
            f"{_opening(row['level'])} is a wall: {_who_passes(results)} {PERCENT(row['rate'])} of "
            f"attempts, against {PERCENT(row['neighbours'])} at the levels nearby, so a pass takes "
            f"{PLAIN.ranged(*ratio, 'times')} as many. As recorded, {row['count']:,} of "
            f"{row['attempts']:,} attempts passed ({PERCENT(row['recorded'])})."
        )
        if row["level"] in changes(results)["level"]:
            text += " That is over the whole period, in which it changed."
        subject = f"wall {row['level']}"
        yield Finding("levels", Verdict.CLAIM, text, "walls", subject, *ratio, row["p_adjusted"])
    if more := found["level"][_MOST_SENTENCES:_MOST_NAMED].to_list():
        text = f"There are {found.height:,} walls in all. Next in height: {_named(*more)}."
        yield Finding("levels", Verdict.CLAIM, text, "walls", "more walls")
    if tested.height and not found.height:
        verdict, text = Verdict.UNCLEAR, "No level is clearly much harder than its neighbours."
        if (tested["upper"] < WALL).fill_null(False).all():
            verdict, text = Verdict.NONE, "No level is much harder than its neighbours."
        yield Finding("levels", verdict, text, "level_curve", "no wall")


def _changes(results: Results) -> Iterator[Finding]:
    for row in changes(results).head(_MOST_SENTENCES).iter_rows(named=True):
        way, day = "easier" if row["easier"] else "harder", row["day"]
        when = f"on {day}" if row["dated"] else "over time, on no clear date"
        what, where = _opening(row["level"]), "there"
        if row["level"] == EVERY_LEVEL:
            what, where = "For the same players, the game as a whole", "at a level"
        text = (
            f"{what} became {way} {when}. On their first day {where}, players "
            f"passed {PERCENT(row['before'])} of {row['attempts_before']:,} attempts "
            f"{'before' if row['dated'] else 'early on'}, and {PERCENT(row['after'])} of "
            f"{row['attempts_after']:,} {'since' if row['dated'] else 'later'}."
        )
        if not rates(results)[1]:
            text += " A change in who plays would look the same."
        subject, p_value = f"change {row['level']}", row["p_adjusted"]
        subject += f" {day}" * (row["level"] == EVERY_LEVEL)
        yield Finding("levels", Verdict.CLAIM, text, "level_changes", subject, p_value=p_value)


def _losses(results: Results) -> Iterator[Finding]:
    left = losses(results)
    worst = left.head(_MOST_SENTENCES).filter(pl.col("count") > 0)
    if not worst.height or left.height == 1:
        return
    usual = left.select(pl.col("count").sum() / pl.col("players").sum()).item()
    by_chance = left.height * bdtrc(worst["count"] - 1, worst["players"].to_numpy(), usual)
    worst = worst.filter(np.asarray(by_chance) <= CLAIM_LEVEL)
    worst = worst.filter(pl.col("lower") >= pl.col("lower").max() / 2)
    if not worst.height:
        text = "No level clearly loses more of its players than the others."
        yield Finding("levels", Verdict.UNCLEAR, text, "level_losses", "losses")
        return
    shares = [
        f"{_named(row['level'])} loses {PERCENT.ranged(*(row[end] for end in INTERVAL))}, "
        f"or {row['count']:,} of {row['players']:,}"
        for row in worst.iter_rows(named=True)
    ]
    text = f"Where players are most likely to leave: {'; '.join(shares)}."
    others = worst.filter(~pl.col("wall"))["level"].to_list()
    if not others:
        text += " That is a wall." if worst.height == 1 else " These are the walls, too."
    else:
        text += f" No wall was found at {_named(*others)}."
    visitors = quantity(results, Quantity.ATTEMPTS)
    stuck = visitors.select("level", stuck=pl.col("players") - pl.col("count"))
    done = worst.join(stuck, on="level", maintain_order="left")
    done = done.filter(pl.col("count") > 2 * pl.col("stuck"))
    if done.height:
        text += (
            f" Most who stop at {_named(*done['level'])} have passed it: see "
            "whether what comes next is optional, locked or new."
        )
    first = worst.select(*INTERVAL).row(0)
    yield Finding("levels", Verdict.FACT, text, "level_losses", "losses", *first)


def _extent(results: Results) -> Iterator[Finding]:
    curve = hardest(results)
    level, *rate = curve.select("level", *INTERVAL).row(0)
    counts = quantity(results, Quantity.PASS_RATE)
    any_failed = (counts["count"] < counts["attempts"]).any()
    if any_failed and level not in walls(results)["level"].head(_MOST_SENTENCES):
        place = _named(level) + ", among the hardest" * (curve.height > 1)
        text = f"At {place}, {_who_passes(results)} {PERCENT.ranged(*rate)} of attempts."
        yield Finding("levels", Verdict.FACT, text, "level_curve", "hardest", *rate)
    reached = quantity(results, Quantity.REACHED).drop_nulls("estimate")
    if reached.height > 1:
        level, *share = reached.select("level", *INTERVAL).row(-1)
        text = (
            f"Of those who begin at the first level, {PERCENT.ranged(*share)} reach "
            f"{_named(level)}."
        )
        yield Finding("levels", Verdict.FACT, text, "level_curve", "reach", *share)
