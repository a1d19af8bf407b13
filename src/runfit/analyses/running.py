"""Analyses called by their declarations, and the findings that follow from their tables."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from runfit.analyses.catalogue import FINDINGS, function_of, providers
from runfit.analyses.declaration import Analysis
from runfit.results import Results, Tables
from runfit.verdicts import Verdict

if TYPE_CHECKING:
    from runfit.tallies.scores import ScoreTallies
    from runfit.tallies.streaks import StreakTallies


def run_analysis(
    analysis: Analysis, tallies: "ScoreTallies | StreakTallies", **arguments: Any
) -> Tables:
    tables: Tables = function_of(analysis.name)(tallies, **arguments)
    analysis.check(tables)
    return tables


def run_analyses(
    analyses: Iterable[Analysis],
    tallies: "ScoreTallies | StreakTallies",
    settings: Mapping[str, Any],
) -> Tables:
    """The tables that these analyses' rules would write, made in this process."""
    tables: Tables = {}
    for analysis in analyses:
        arguments = {key: settings[key] for key in analysis.settings if key in settings}
        arguments |= {table.name: tables[table.name] for table in analysis.reads}
        calls = [arguments]
        if analysis.per_grouping:
            groupings = analysis.groupings(tallies.groupings)
            calls = [{**arguments, "grouping": grouping} for grouping in groupings]
        for call in calls:
            for name, table in run_analysis(analysis, tallies, **call).items():
                tables[name] = pl.concat([tables[name], table]) if name in tables else table
    return tables


def draw_conclusions(results: Results) -> pl.DataFrame:
    """The table `findings`."""
    finders = providers("findings", "findings", results.tables)
    found = [finding for find in finders for finding in find(results)]
    found.sort(key=lambda finding: list(Verdict).index(finding.verdict))
    return FINDINGS.from_rows([getattr(each, name) for name in FINDINGS.columns] for each in found)
