import numpy as np
import polars as pl
from course_results import drawn, results_of
from support import tally_of

from benchmarks.calibration import causes as calibration
from benchmarks.calibration.populations import misses
from runfit.analyses.causes.figures import charts
from runfit.analyses.causes.section import section
from runfit.analyses.causes.shares import estimate_causes


def test_canabalt_shares_are_the_exact_betas(canabalt):
    results = results_of(canabalt, estimate_causes)
    shares = results.tables["causes"].select("estimate", "lower", "upper").to_numpy().round(6)
    # Quantiles of beta(n + 1/14, 1208 − n + 13/14) for the wall, the window and the rarest cause.
    assert shares[0].tolist() == [0.565852, 0.537790, 0.593635]
    assert shares[1].tolist() == [0.200887, 0.178945, 0.224095]
    assert shares[-1].tolist() == [0.000631, 0.000028, 0.003172]
    (finding,) = section(results).findings
    assert "hitting a wall" in finding
    assert "differs" not in finding
    assert set(drawn(charts(results))) == {"causes", "causes-device"}


def test_wins_are_no_cause_in_slay_the_spire(shared):
    runs = pl.read_ndjson(shared / "data/slay_the_spire.jsonl").unique("play_id")
    cause = pl.when("victory").then(pl.lit("(won)")).otherwise("killed_by").fill_null("(missing)")
    columns = runs.select("score", won="victory", cause=cause, hero="character_chosen")
    results = results_of(tally_of(**columns.to_dict()), estimate_causes)
    assert results.tables["causes"]["n"].sum() == 565 - 292
    assert results.tables["wins"].select("n", "won").row(0) == (565, 292)
    assert "The Heart" in section(results).findings[0]
    assert "wins-hero" in drawn(charts(results))


def test_the_top_killer_is_a_known_cause_of_death():
    cause = np.repeat(["quit", "(missing)", "(won)", "wall"], [50, 40, 30, 20])
    tallies = tally_of(np.ones(140), cause=cause, censored=cause == "quit", won=cause == "(won)")
    results = results_of(tallies, estimate_causes)
    assert results.tables["causes"]["cause"].to_list() == ["quit", "(missing)", "wall"]
    assert "top killer is “wall”" in section(results).findings[0]


def test_a_difference_in_win_rates_is_named_without_a_cause_column():
    hero = np.repeat(["knight", "rogue"], 300)
    won = np.arange(600) % np.where(hero == "rogue", 2, 5) == 0
    (finding,) = section(results_of(tally_of(np.ones(600), won=won, hero=hero))).findings
    assert "differs by hero: for “rogue”, it is 50%" in finding


def test_one_players_habit_is_no_difference():
    rng = np.random.default_rng(0)
    player = np.append(rng.integers(1, 200, 2000), np.zeros(150, int))
    cause = np.where((player == 0) | (rng.random(2150) < 0.1), "fall", "wall")

    def finding(**players):
        tallies = tally_of(np.ones(2150), cause=cause, device=player % 4, **players)
        return section(results_of(tallies, estimate_causes)).findings[0]

    assert "differs" in finding()
    assert "differs" not in finding(player=player)


def test_many_groups_and_causes_stay_small_and_readable():
    rng = np.random.default_rng(0)
    cause, level = rng.integers(180, size=30_000), rng.integers(2000, size=30_000)
    results = results_of(tally_of(np.ones(30_000), cause=cause, level=level), estimate_causes)
    assert results.tables["causes_by_group"].height <= 30_000
    assert results.tables["cause_tests"]["p_value"].item() > 0.01
    assert max(map(len, drawn(charts(results)).values())) < 60_000


def test_calibration():
    assert not misses(calibration.study(20, seed=1))
