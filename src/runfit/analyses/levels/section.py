"""Which levels are hard, and where players leave."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.levels import Quantity
from runfit.analyses.levels.views import changes, losses, quantity, rates, walls
from runfit.formatting import PERCENT, counted
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results

_METHOD = (
    "The median player's pass rate is from a logistic model with an effect per level and a normal "
    "skill per player. Attempts to pass and the funnel are Kaplan-Meier estimates. A wall needs "
    "clearly more attempts per pass than the levels on both sides of it: at least 1.5 times as "
    "many, at no more than half the odds."
)


def sections(results: Results) -> Iterator[Section]:
    yield Section(
        id="levels",
        title="Which levels are hard, and where players leave",
        paragraphs=list(_paragraphs(results)),
        listings=[_walls(results), _losses(results), _changes(results), _levels(results)],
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
    rows = losses(results).select(
        Level="level", Lost=ranged(), Left="count", Players="players", Wall="wall"
    )
    rows = _beside(rows, results, Quantity.REACHED, "Reach it")
    forms = dict.fromkeys(("Lost", "Reach it"), PERCENT)
    return Listing("The levels that lose most players", "level_losses", rows, forms)


def _changes(results: Results) -> Listing:
    rows = changes(results).select(
        Level="level",
        Day=pl.when("dated").then("day"),
        **{"Before": "before", "Attempts before": "attempts_before"},
        **{"After": "after", "Attempts after": "attempts_after", "Adjusted p": "p_adjusted"},
    )
    title = "Levels that changed: recorded pass rates on players' first day there"
    return Listing(title, "level_changes", rows, {"Before": PERCENT, "After": PERCENT})


def _levels(results: Results) -> Listing:
    rows = quantity(results, Quantity.PASS_RATE).select(
        Level="level", Passes="count", Attempts="attempts", Recorded=ranged()
    )
    rows = _beside(rows, results, Quantity.MEDIAN_PLAYER, "Estimated, median player")
    rows = _beside(rows, results, Quantity.ATTEMPTS, "Attempts for half to pass")
    forms = dict.fromkeys(("Recorded", "Estimated, median player"), PERCENT)
    return Listing("Every level's pass rate", "levels", rows, forms)


def _beside(rows: pl.DataFrame, results: Results, name: Quantity, heading: str) -> pl.DataFrame:
    found = quantity(results, name).select(ranged().alias(heading), Level="level")
    return rows.join(found, on="Level", maintain_order="left") if found.height else rows
