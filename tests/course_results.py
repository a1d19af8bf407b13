"""Causes, difficulty and trends, from tallies through to figures and sections."""

import io

import polars as pl

from runfit.analyses.causes.shares import estimate_causes
from runfit.analyses.course.difficulty import trace_difficulty
from runfit.analyses.trends.over_time import find_trends
from runfit.results import Results


def results_of(tallies, *analyses):
    """Also checks what holds for all tables: finite numbers, and estimates inside intervals."""
    tables = {}
    for analysis in analyses or (estimate_causes, trace_difficulty, find_trends):
        tables |= analysis(tallies)
    for name, table in tables.items():
        for column in table.select(pl.col(pl.Float64)):
            assert column.is_finite().all(), (name, column.name)
        if "lower" in table.columns:
            inside = pl.col("estimate").is_between(pl.col("lower"), pl.col("upper"))
            assert table.filter(~inside).is_empty(), name
    return Results(tables, groupings=tallies.groupings, cause=tallies.cause)


def drawn(charts):
    """Each chart's SVG, by name."""
    saved = {}
    for chart in charts:
        file = io.StringIO()
        chart.draw().savefig(file, format="svg")
        saved[chart.name] = file.getvalue()
    return saved
