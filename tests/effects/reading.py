"""Reading a report of effects."""

import polars as pl
from support import results_of, unsupported_numbers

OLD = {"build": "old"}


def report(tallies, **baseline):
    """The results, once every sentence has been found in its evidence."""
    results = results_of(tallies, "effects", baseline=baseline)
    assert not unsupported_numbers(results)
    return results


def row(results, group="new", **match):
    rows = results.tables["effects"].filter(group=group, **(match or {"headline": True}))
    assert rows.height == 1
    return rows.row(0, named=True)


def sentence(results, words):
    found = results.tables["findings"].filter(pl.col("text").str.contains(words, literal=True))
    assert found.height == 1, results.tables["findings"]["text"].to_list()
    return found.row(0, named=True)


def covers(found, truth):
    return found["lower"] < truth < found["upper"]
