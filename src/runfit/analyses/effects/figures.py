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
    caption = "The upright line is no difference."
    if outcome == Outcome.RISK or results.lower_is_better:
        caption += " Left of it is better."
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
    labels, colours = [], []
    for grouping, group, versus in rows["grouping", "group", "versus"].rows():
        lines = f"{results.label(grouping)}: {group}", f"against {versus}"
        labels.append("\n".join(style.shorten(line, 26, 1) for line in lines))
        colours.append(style.group_colour(results, grouping, group))
    rows = rows.with_columns(label=pl.Series(labels), colour=pl.Series(colours), recorded="plain")
    form, axis = form_of(outcome), "change" if outcome in RATIOS else "change, percentage points"
    figure, axes = style.estimates(rows, form, axis)
    axes.axvline(0, color=style.GREY, lw=1)
    style.ticks(axes.xaxis, form)
    if outcome in RATIOS and rows.filter(pl.col("upper") > 2).height:
        # On a plain axis, one wide interval would flatten the rest.
        axes.set_xscale("function", functions=(lambda x: np.log1p(x.clip(-0.999)), np.expm1))
        low, high = rows.select(pl.min("lower"), pl.max("upper")).row(0)
        axes.set_xlim(min(low, 0) * 0.9 - 0.1, high * 1.2 + 0.2)
        shown = [
            each
            for each in (-0.9, 0, 9, 99) + (-0.5, 2) * (high < 9)
            if low <= each <= high or not each
        ]
        axes.set_xticks(shown, list(map(form, shown)))
    return figure
