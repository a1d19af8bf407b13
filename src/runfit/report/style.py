"""The one visual style, and the pieces that figures share.

Axis labels and legends start in lower case, like the column names that stand among them.
"""

import io
import textwrap
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import polars as pl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, MultipleLocator, NullLocator

from runfit.formatting import CLOCK, Form
from runfit.results import Results

# Okabe and Ito's palette, less the yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
BLUE, RED = COLOURS[:2]
INK, GREY, PALE = "#222222", "#767676", "#CFD4D9"

WIDTH = 6.0  # inches; at this width the text is still legible on a phone
MOST_ROWS = 15  # groups in an interval plot; the table has the rest
SHARE = Form(100, "%", digits=5)  # for ticks
BACKING = {"color": "white", "pad": 0}  # for a label that lines may cross

_TICK = Form(digits=5)
_CLOCK_STEPS = (5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)  # seconds

_STYLE: Any = {
    "font.size": 12,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,  # labels are users' text
    "svg.fonttype": "none",  # the viewer's fonts draw the text, in any script
    "svg.hashsalt": "runfit",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 11,
    "axes.axisbelow": True,
    "grid.color": "#E8EAED",
    "legend.frameon": False,
    "legend.fontsize": 11,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
}


@dataclass(frozen=True)
class Chart:
    """A figure that is yet to be drawn."""

    name: str  # what a finding calls it, and the stem of its file, made safe when saved
    section: str  # the id of the report section that shows it
    title: str
    caption: str  # how to read it
    draw: Callable[[], Figure]

    def figure(self) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return self.draw()

    def svg(self) -> bytes:
        figure = self.figure()
        # Left to `savefig`, the layout would cost a whole extra drawing.
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            _ignore_missing_glyphs()
            FigureCanvasSVG(figure).figure.set_dpi(72)
            if engine := figure.get_layout_engine():
                engine.execute(figure)
            figure.set_layout_engine(None)
        return _as_svg(figure)


def _as_svg(figure: Figure) -> bytes:
    with warnings.catch_warnings():
        _ignore_missing_glyphs()
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _ignore_missing_glyphs() -> None:
    # The viewer's fonts draw the text, so it does not matter which letters Matplotlib's lack.
    warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")


class _StyledFigure(Figure):
    """Ticks are made and fonts chosen only when a figure is shown, so it brings its style along."""

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(_STYLE):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_STYLE):
            super().savefig(*arguments, **options)

    def _repr_svg_(self) -> str:
        """Without pyplot, a notebook has no other way to show a figure."""
        return _as_svg(self).decode()


def group_colour(results: Results, grouping: str, group: str) -> str:
    """The same in every figure. Past the largest few, groups are grey."""
    return dict(zip(results.groups(grouping), COLOURS, strict=False)).get(group, GREY)


def canvas(height: float = 3.6, columns: int = 1, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure whose panels share y across a row, and x down a column."""
    figure = _StyledFigure(figsize=(WIDTH, height), layout="constrained")
    grid = figure.subplots(rows, columns, sharex="col", sharey="row", squeeze=False)
    return figure, list(grid.flat)


def shorten(label: str, width: int = 26, lines: int = 2) -> str:
    """A label wrapped and cut to fit beside an axis or in a legend."""
    if any(unicodedata.east_asian_width(character) in "WF" for character in label):
        width = width * 4 // 7
    printable = "".join(character if character.isprintable() else " " for character in label)
    wrapped = textwrap.wrap(printable, width)
    return "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")


def compact(value: float) -> str:
    """A short tick label: 500, 20k, 1.5M."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= max(size, 1e4) and abs(value) < 1e15:
            return _TICK(value / size) + suffix
    return _TICK(value)


def ticks(axis: Axis, form: Callable[[float], str] = compact, most: int = 5) -> None:
    """Give a linear or log axis a few plain-number ticks. Call it once the data are plotted."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 4 * low:
        steps = (1, 2, 5) if high < low * 10 ** (most / 3) else (1, 3) if high < 40 * low else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=most + 2))
    elif form is CLOCK and _CLOCK_STEPS[0] / 2 < (least := (high - low) / most) < _CLOCK_STEPS[-1]:
        axis.set_major_locator(MultipleLocator(min(s for s in _CLOCK_STEPS if s >= least)))
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: form(value)))


def score_ticks(axis: Axis, results: Results, most: int = 5) -> None:
    ticks(axis, CLOCK if results.score_form is CLOCK else compact, most)


def rows_height(rows: int) -> float:
    """The height of a figure with this many labelled rows."""
    return 1.1 + 0.39 * rows


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name the rows of an interval plot, from the top down, with labels that are short already."""
    axes.set_yticks(range(len(labels)), labels, linespacing=1.05)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def estimates(
    rows: pl.DataFrame, form: Form, axis: str, *, ranges: bool = False
) -> tuple[Figure, Axes]:
    """A bar per row, with its value above and a ring at `recorded`. Rows may have a `colour`."""
    figure, (axes,) = canvas(1.3 + 0.52 * rows.height)
    for place, row in enumerate(rows.iter_rows(named=True)):
        colour, estimate = row.get("colour", BLUE), row["estimate"]
        axes.plot([row["lower"], row["upper"]], [place, place], color=colour, lw=2)
        axes.plot(estimate, place, "o", color=colour)
        ends = estimate, row["lower"], row["upper"]
        value = form.ranged(*ends) if ranges else form.ends(*ends)[0]
        axes.text(estimate, place - 0.2, value, ha="center", size=11, bbox=BACKING)
    axes.plot([], [], "o-", color=GREY, label="estimated, with its range")
    axes.plot(rows["recorded"], range(rows.height), "o", ms=9, mfc="none", c=INK, label="recorded")
    label_rows(axes, rows["label"].to_list())
    axes.set(xlabel=axis, xmargin=0.12)
    ticks(axes.xaxis, Form(form.scale, form.suffix, digits=5))
    figure.legend(loc="outside upper center", ncols=2)
    return figure, axes
