"""Results of arrays, and the checks that hold for every topic's part of a report."""

import html
import io
import re

import numpy as np

from benchmarks.calibration.reports import claims, results_of, tally_of
from runfit.analyses.catalogue import providers

__all__ = ["claims", "evidence_of", "results_of", "tally_of", "unsupported_numbers"]

_NUMBER = re.compile(r"(?<![\w.])\d(?:[\d,.:-]*\d)?")


def evidence_of(results):
    """The text of each chart and listing, by name."""
    shown = []
    for make in providers("figures", "charts", results.tables):
        for chart in make(results):
            chart.figure().savefig(svg := io.StringIO(), format="svg")
            drawn = map(html.unescape, re.findall(r">([^<]+)</text>", svg.getvalue()))
            shown.append((chart.name, " ".join([chart.title, chart.caption, *drawn])))
    for write in providers("section", "sections", results.tables):
        for listing in (each for section in write(results) for each in section.listings):
            cells = [cell.text for row in listing.cells() for cell in row]
            shown.append((listing.name, " ".join([listing.title, *listing.rows.columns, *cells])))
    assert len(dict(shown)) == len(shown), [name for name, _ in shown]
    return dict(shown)


def patterned_runs():
    """Score, player, group and won of 600 invented runs, the same that were given to R's survey."""
    i = np.arange(600)
    player = (i * i // 7 + i // 3) % 83
    score = np.round(100 * (1 + player % 7) * (1 + (i * 37 % 101) / 50) + i / 7, 2)
    return score, player, np.where(player % 3, "b", "a"), (i * 13 + player**2) % 11 < 2 + player % 4


def numbers(text):
    return set(_NUMBER.findall(text))


def unsupported_numbers(results):
    """Each finding that gives a number which its evidence does not show, with those numbers."""
    evidence = evidence_of(results)
    rows = results.tables["findings"].select("text", "evidence").rows()
    missing = {text: numbers(text) - numbers(evidence[name]) for text, name in rows}
    return {text: absent for text, absent in missing.items() if absent}
