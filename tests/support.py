"""Results of arrays, and the checks that hold for every topic's part of a report."""

import html
import io
import re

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


def numbers(text):
    return set(_NUMBER.findall(text))


def unsupported_numbers(results):
    """Each finding that gives a number which its evidence does not show, with those numbers."""
    evidence = evidence_of(results)
    rows = results.tables["findings"].select("text", "evidence").rows()
    missing = {text: numbers(text) - numbers(evidence[name]) for text, name in rows}
    return {text: absent for text, absent in missing.items() if absent}
