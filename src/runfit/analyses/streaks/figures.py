"""Figures for streaks and attempts."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from runfit.analyses.streaks.views import busiest
from runfit.formatting import counted, number, quoted
from runfit.labels import ALL
from runfit.report.style import (
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    INK,
    MOST_ROWS,
    PALE,
    RED,
    Chart,
    canvas,
    compact,
    intervals,
    label_rows,
    rows_height,
    ticks,
)
from runfit.results import Results

_EVERYONE = pl.col("player") == ALL
_MOST_DOTS = 40


def charts(results: Results) -> Iterator[Chart]:
    for table, draw in (
        ("ability", _ability_charts),
        ("streak_lengths", _length_charts),
        ("longest", _longest_charts),
        ("hot_hand", _hot_hand_charts),
    ):
        if table in results.tables:
            yield from draw(results)


def _ability_charts(results: Results) -> Iterator[Chart]:
    ability, information = results.tables["ability"], results.tables["streak_information"]
    ranked = ability.filter(~_EVERYONE, model="pooled").sort(
        "estimate", descending=True, maintain_order=True
    )
    if ranked.height > 1:
        shown = ranked.head(MOST_ROWS)
        own = shown.select("player").join(
            ability.filter(model="separate"), on="player", maintain_order="left"
        )
        cut = f" These are the top {MOST_ROWS} of {ranked.height:,}." * (ranked.height > MOST_ROWS)
        yield Chart(
            "ability_players",
            "ability",
            "Each player's chance of success",
            "Dots are estimates and bars are 95% intervals. The pooled estimate draws a short "
            f"record toward the other players, and is the one to rank by.{cut}",
            partial(_draw_players, shown, own),
        )
    caption = "The higher the curve, the more plausible that chance. Shading holds the central 95%."
    if information.height:
        curves = busiest(information).with_columns(
            label=pl.col("recorded").replace(
                {"attempts": "from every attempt", "streaks": "from streaks alone"}
            )
        )
        caption += " The dashed curve is what a list of the streaks alone would have shown."
        whose = quoted(curves["player"][0])
    else:
        curves = ability.filter(_EVERYONE, model="pooled").with_columns(label=None)
        whose = "the average player"
    title = "The chance of success" + f" of {whose}" * (ranked.height > 1)
    yield Chart("ability_posterior", "ability", title, caption, partial(_draw_posteriors, curves))


def _share(value: float) -> str:
    return f"{number(100 * value, 6)}%"


def _draw_players(pooled: pl.DataFrame, own: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas(rows_height(pooled.height) + 0.3)
    for series, (label, rows) in enumerate({"pooled": pooled, "own record alone": own}.items()):
        summary = (rows[name].to_numpy() for name in ("estimate", "lower", "upper"))
        intervals(axes, *summary, series=series, shift=0.32 * series - 0.16, label=label)
    label_rows(axes, pooled["player"].to_list())
    axes.set_xlabel("chance of success")
    ticks(axes.xaxis, _share)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _draw_posteriors(curves: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas(3.2)
    for series, row in enumerate(curves.iter_rows(named=True)):
        lower, upper = row["lower"], row["upper"]
        margin = max(upper - lower, 1e-9) * 0.7
        edges = np.linspace(max(lower - margin, 0), min(upper + margin, 1), 201)
        chance = (edges[1:] + edges[:-1]) / 2
        logs = (row["alpha"] - 1) * np.log(chance) + (row["beta"] - 1) * np.log1p(-chance)
        density = np.exp(logs - logs.max())
        density /= density @ np.diff(edges)
        colour = COLOURS[series]
        axes.plot(chance, density, color=colour, ls=DASHES[series], label=row["label"])
        central = (chance >= lower) & (chance <= upper)
        axes.fill_between(chance[central], density[central], color=colour, alpha=0.15, lw=0)
    axes.set(xlabel="chance of success", ylabel="plausibility", yticks=[], xmargin=0)
    axes.set_ylim(bottom=0)
    ticks(axes.xaxis, _share)
    if curves.height > 1:
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _length_charts(results: Results) -> Iterator[Chart]:
    if results.tables["geometric_test"]["p_value"][0] is not None:
        yield Chart(
            "streak_lengths",
            "geometric",
            "Streak lengths against a constant chance",
            "Bars count the streaks. Dots are what constant chances would give, with lines of two "
            "standard deviations. Streaky play has too many of the shortest and of the longest.",
            partial(_draw_lengths, results.tables["streak_lengths"]),
        )


def _draw_lengths(cells: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas()
    at = np.arange(cells.height)
    observed, expected, sd = (cells[name].to_numpy() for name in ("observed", "expected", "sd"))
    axes.bar(at, observed, color=PALE, label="observed")
    reach = [np.minimum(2 * sd, expected), 2 * sd]
    axes.errorbar(at, expected, reach, fmt="o", color=BLUE, ms=5, label="expected")
    names = [
        f"{compact(low)}+" if high is None else compact(low) + f"–{compact(high)}" * (high > low)
        for low, high in cells.select("length", "up_to").iter_rows()
    ]
    crowded = len(names) * max(map(len, names)) > 55
    axes.set_xticks(at, names, rotation=45 * crowded, ha="right" if crowded else "center")
    axes.set(xlabel="length of streak", ylabel="streaks")
    if expected.max() > 100 * expected.min():
        axes.set(yscale="log", ylabel="streaks (log scale)")
        axes.set_ylim(bottom=expected.min() / 5)
    ticks(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _longest_charts(results: Results) -> Iterator[Chart]:
    distribution, reach = results.tables["longest_distribution"], results.tables["streak_reach"]
    if distribution.height > 1:
        record = results.tables["longest"].filter(_EVERYONE)["longest"].item()
        yield Chart(
            "longest_streak",
            "longest",
            "The record, against luck alone",
            "How long the longest streak would be if the same successes had fallen at random. "
            "A record far to the right of the bars is more than luck.",
            partial(_draw_record, distribution, record),
        )
    if reach.height > 1:
        attempts = counted(results.tables["longest_ahead"]["attempts"].item(), "attempt")
        yield Chart(
            "streak_reach",
            "longest",
            f"The chance of a streak in the next {attempts}",
            "The chance of at least one streak this long, at the overall rate of success. "
            "The band is the 95% interval that the uncertainty in that rate leaves.",
            partial(_draw_reach, reach),
        )


def _draw_record(distribution: pl.DataFrame, record: int) -> Figure:
    figure, (axes,) = canvas(3.2)
    lengths = distribution["length"].to_numpy()
    width = 0.8 * np.diff(lengths).min()
    axes.bar(lengths, distribution["probability"], width, color=PALE, label="by luck")
    axes.axvline(record, color=RED, label=f"the record, {record:,}")
    axes.set(xlabel="longest streak", ylabel="chance")
    ticks(axes.xaxis)
    ticks(axes.yaxis, _share)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _draw_reach(reach: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas(3.2)
    reach = reach.head(int((reach["upper"] > 0.01).sum()) + 2)
    axes.fill_between(reach["length"], reach["lower"], reach["upper"], color=BLUE, alpha=0.15, lw=0)
    axes.plot(reach["length"], reach["estimate"], "o-", color=BLUE, ms=3)
    axes.set(xlabel="length of streak", ylabel="chance", ylim=(0, 1.03))
    axes.grid(axis="y")
    ticks(axes.xaxis)
    ticks(axes.yaxis, _share)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def _hot_hand_charts(results: Results) -> Iterator[Chart]:
    pooled = results.tables["hot_hand_pooled"].drop_nulls("estimate")
    if pooled.height:
        players = results.tables["hot_hand"].filter(~_EVERYONE).drop_nulls("adjusted")
        several = (pooled["players"] > 1).any()
        yield Chart(
            "hot_hand",
            "hot_hand",
            "Success after hits, less success after misses",
            "Right of the line is a hot hand. Bars are 95% intervals. The raw difference comes out "
            "too low even for a coin, and the corrected one removes that bias."
            + " Grey ticks show how the players' own corrected values spread."
            * several,
            partial(_draw_hot_hand, pooled, players if several else players.clear()),
        )


def _draw_hot_hand(pooled: pl.DataFrame, players: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas(3.0)
    axes.axvline(0, color=INK, lw=0.8)
    for row, k in enumerate(pooled["k"]):
        own = players.filter(k=k)["adjusted"].to_numpy()
        if len(own) > _MOST_DOTS:
            own = np.quantile(own, (np.arange(_MOST_DOTS) + 0.5) / _MOST_DOTS)
        axes.plot(100 * own, np.full(len(own), row + 0.27), "|", color=GREY, ms=6)
    summary = (100 * pooled[name].to_numpy() for name in ("estimate", "lower", "upper"))
    intervals(axes, *summary, label="corrected")
    axes.plot(100 * pooled["raw"], np.arange(pooled.height) - 0.2, "x", color=RED, label="raw")
    label_rows(axes, [f"after {k} in a row" for k in pooled["k"]])
    axes.set_xlabel("difference (percentage points)")
    ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure
