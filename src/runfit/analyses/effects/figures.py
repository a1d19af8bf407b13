"""The headline effects beside the recorded ones."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from runfit.analyses.effects import RATIOS, SIDE_SHARES, Outcome
from runfit.analyses.effects.headlines import form_of, headlines, quantity
from runfit.report import style
from runfit.results import Results


def charts(results: Results) -> Iterator[style.Chart]:
    found = {key: rows for key, rows in headlines(results).items() if key[0] not in SIDE_SHARES}
    if not found:
        return
    outcome, rows = next(iter(found))[0], pl.concat(found.values()).drop_nulls("lower")
    caption = (
        "Each bar is an estimate with its interval, and each ring the figure as recorded. "
        "The upright line is no difference."
    )
    if rows.height > style.MOST_ROWS:
        # Each grouping keeps its clearest rows, so that one with many groups hides no other.
        turn = pl.struct(turn=pl.col("p_value").rank("ordinal").over("grouping"), p="p_value")
        rows = rows.filter(turn.rank("ordinal") <= style.MOST_ROWS)
        caption += " Only the clearest comparisons are drawn."
    if rows.height:
        title = f"Each group's {quantity(results, outcome)}, against its baseline"
        draw = partial(_effects, results, outcome, rows)
        yield style.Chart("effects_chart", "effects", title, caption, draw)


def _effects(results: Results, outcome: Outcome, rows: pl.DataFrame) -> Figure:
    figure, (axes,) = style.canvas(0.9 + 0.56 * rows.height)
    form, labels = form_of(outcome), []
    axes.axvline(0, color=style.GREY, lw=1)
    for place, row in enumerate(rows.iter_rows(named=True)):
        colour = style.group_colour(results, row["grouping"], row["group"])
        axes.plot([row["lower"], row["upper"]], [place, place], color=colour, lw=2)
        axes.plot(row["estimate"], place, "o", color=colour)
        axes.annotate(
            form.ends(row["estimate"], row["lower"], row["upper"])[0],
            (row["estimate"], place),
            (0, 7),
            textcoords="offset points",
            ha="center",
            size=11,
        )
        group = style.shorten(f"{results.label(row['grouping'])} {row['group']}", 24, 1)
        labels.append(f"{group}\n{style.shorten('against ' + row['versus'], 24, 1)}")
    axes.plot(rows["plain"], range(rows.height), "o", ms=9, mfc="none", mec=style.INK)
    style.label_rows(axes, labels)
    axes.set_yticklabels(labels)
    if outcome in RATIOS and rows.filter(pl.col("upper") > 2).height:
        # On a plain axis, one wide interval would flatten the rest.
        axes.set_xscale("function", functions=(lambda x: np.log1p(x.clip(-0.999)), np.expm1))
        low, high = rows.select(pl.min("lower"), pl.max("upper")).row(0)
        axes.set_xlim(min(low, 0) * 0.9 - 0.1, high * 1.2 + 0.2)
        shown = [each for each in (-0.9, -0.5, 0, 2, 9, 99) if low <= each <= high or not each]
        axes.set_xticks(shown, list(map(form, shown)))
    else:
        style.ticks(axes.xaxis, form)
    axes.set_xlabel("change" if outcome in RATIOS else "change, percentage points")
    return figure
