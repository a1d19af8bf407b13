"""Which levels are hard, and where players leave."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.levels import Quantity
from runfit.analyses.levels.views import changes, losses, quantity, rates, walls
from runfit.formatting import P_VALUE, PERCENT, counted
from runfit.report.parts import Listing, Question, Section, ranged
from runfit.results import Results

_MOST_LOSSES = 10
_DIFFICULTY = {
    "Recorded pass rate": Quantity.PASS_RATE,
    "Estimated, median player": Quantity.MEDIAN_PLAYER,
    "Attempts for half to pass": Quantity.ATTEMPTS,
}
_FUNNEL = {"Reach it": Quantity.REACHED, "Leave there": Quantity.LEFT}
_METHOD = (
    "The median player's pass rate is from a logistic model with an effect per level and a normal "
    "skill per player. Attempts to pass and the funnel are Kaplan-Meier estimates. A wall needs "
    "clearly more attempts per pass than the levels on both sides of it: at least 1.5 times as "
    "many, at no more than half the odds."
)


def sections(results: Results) -> Iterator[Section]:
    listings = [_walls(results), _losses(results), _changes(results), *_levels(results)]
    yield Section(
        id="levels",
        title="Which levels are hard, and where players leave",
        paragraphs=list(_paragraphs(results)),
        listings=[each for each in listings if each.rows.height],
        method=_METHOD,
        question=Question.LEVELS,
    )


def _paragraphs(results: Results) -> Iterator[str]:
    _, quiet_days, reason = results.tables["level_players"].row(0)
    yield (
        "Recorded rates depend on who plays: the weak make most of the attempts at first, and "
        "have left by the late levels. "
    ) + (
        "The median player's rate allows for that."
        if rates(results)[1]
        else "Allowing for that needs more players with several attempts, named by `player`."
    )
    if reason:
        yield f"There is no funnel, because {reason}."
    else:
        yield "The funnel follows the players who began at the first level."
    if quantity(results, Quantity.LEFT).height:
        yield (
            f"A player has left after more than {counted(quiet_days, 'day')} without play. The "
            "shares leave out those who began the game, or played the level, too lately to tell."
            if quiet_days
            else "The data have no times, so anyone still playing counts as having left."
        )


def _walls(results: Results) -> Listing:
    rows = walls(results).select(
        Level="level",
        Rate="rate",
        Nearby="neighbours",
        **{"Times the attempts": ranged()},
        Passes="count",
        Attempts="attempts",
        Recorded="recorded",
    )
    basis = "estimated for the median player" if rates(results)[1] else "as recorded"
    forms = dict.fromkeys(("Rate", "Nearby", "Recorded"), PERCENT)
    return Listing(f"{counted(rows.height, 'wall')}, with pass rates {basis}", "walls", rows, forms)


def _losses(results: Results) -> Listing:
    worst = losses(results).head(_MOST_LOSSES)
    rows = worst.select(Level="level", Share=ranged(), Left="count", Of="players", Wall="wall")
    return Listing("The levels that lose most players", "level_losses", rows, {"Share": PERCENT})


def _changes(results: Results) -> Listing:
    rows = changes(results).select(
        Level="level",
        Day=pl.when("dated").then("day"),
        **{"Before": "before", "Attempts before": "attempts_before"},
        **{"After": "after", "Attempts after": "attempts_after", "p": "p_adjusted"},
    )
    title = "Levels that changed: recorded pass rates on players' first day there"
    return Listing(
        title, "level_changes", rows, {"Before": PERCENT, "After": PERCENT, "p": P_VALUE}
    )


def _levels(results: Results) -> Iterator[Listing]:
    counts = quantity(results, Quantity.PASS_RATE).select(
        Level="level", Passes="count", Attempts="attempts", Players="players"
    )
    for title, name, recorded, shown in (
        ("Every level's difficulty", "levels", ["Passes", "Attempts"], _DIFFICULTY),
        ("The funnel", "funnel", ["Players"], _FUNNEL),
    ):
        estimates = [
            found.select(ranged().alias(heading)).to_series()
            for heading, each in shown.items()
            if (found := quantity(results, each)).height
        ]
        forms = {heading: PERCENT for heading, each in shown.items() if each != Quantity.ATTEMPTS}
        if estimates:
            yield Listing(title, name, counts.select("Level", *recorded, *estimates), forms)
