"""Groups that go with practice or the calendar."""

import numpy as np
import polars as pl
import pytest
from effects.reading import OLD, covers, report, row, sentence
from pytest import approx
from support import claims, tally_of

from benchmarks.calibration import effects as study
from benchmarks.calibration import scenarios


@pytest.mark.parametrize("patch", [1, 0.8])
def test_practice_is_not_taken_for_a_build(rng, patch):
    results = report(tally_of(**study.patch_amid_practice(rng, patch)), **OLD)
    assert covers(row(results), patch) and claims(results).height == (patch < 1)
    assert sentence(results, "allowing for practice, the calendar and the weekday")


def test_fast_learners_who_switch_get_slopes_of_their_own(rng):
    game = study.fast_learners_switch(rng, 1)
    results = report(tally_of(**game), **OLD)
    assert claims(results).is_empty() and sentence(results, "each player's pace of learning")
    # The same by least squares, once each player's own line has been taken out.
    time = np.log(np.arange(1, 21))
    line = np.vander(time, 2)
    without_line = np.eye(20) - line @ np.linalg.pinv(line)
    columns = [np.log(game["score"] + 0.5), game["build"] == "new"]
    columns += [np.tile(time**power, 400) for power in (2, 3)]
    score, *design = ((each.reshape(400, 20) @ without_line).ravel() for each in columns)
    expected = np.linalg.lstsq(np.transpose(design), score)[0][0]
    assert np.log(row(results)["estimate"]) == approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("changed", "groups"),
    [
        ([], [str(version) for version in range(20)]),
        (range(15, 20), ["15 to 19"]),
        ([8], ["8", "9 to 19"]),
    ],
)
def test_a_long_series_of_builds_is_cut_where_it_steps(rng, changed, groups):
    game = study.long_series(rng, 1)
    game["score"] *= 0.75 ** np.isin(game["version"], changed)
    if changed:
        game["version"] = np.where(
            rng.random(40_000) < 0.1, "(missing)", game["version"].astype(str)
        )
    results = report(tally_of(**game))
    assert results.tables["effects"].filter("headline")["group"].to_list() == groups
    assert claims(results).height == bool(changed)
    if changed:
        found = row(results, groups[0])
        assert covers(found, 0.75) and found["versus"] == f"0 to {changed[0] - 1}"
        assert found["p_adjusted"] == approx(19 * len(groups) * found["p_value"], abs=0)


def test_a_file_that_is_merely_sorted_by_build_keeps_its_precision(rng):
    game = pl.DataFrame(scenarios.paired(rng))
    mixed, apart = (
        report(tally_of(**each.to_dict()), **OLD) for each in (game, game.sort("build"))
    )
    assert row(apart)["lower"] == approx(row(mixed)["lower"])


def test_a_build_for_each_day_cannot_be_told_from_the_calendar(rng):
    day = np.arange(1000) // 500
    time = scenarios.START + day.astype("timedelta64[D]")
    results = report(tally_of(rng.gamma(2, 500 + 200 * day), time=time, build=day))
    assert sentence(results, "cannot be told apart from the calendar")["verdict"] == "unclear"


@pytest.mark.parametrize("event", range(7))
def test_a_weekly_event_is_not_taken_for_the_device_that_it_brings(rng, event):
    day = rng.integers(0, 56, 4000)
    special = day % 7 == event
    device = np.where(rng.random(4000) < 0.2 + 0.6 * special, "pc", "phone")
    time = scenarios.START + day.astype("timedelta64[D]")
    results = report(tally_of(rng.gamma(4, 250, 4000) * 2.0**special, device=device, time=time))
    assert row(results, "pc", basis="recorded")["lower"] > 1.1
    assert claims(results).is_empty()
