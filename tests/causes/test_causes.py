import numpy as np
import polars as pl
from support import claims, evidence_of, results_of, tally_of, unsupported_numbers

from benchmarks.calibration import causes as calibration
from benchmarks.calibration.groups import real_runs
from benchmarks.calibration.populations import misses


def checked(tallies):
    results = results_of(tallies, "causes")
    assert not unsupported_numbers(results)
    return results


def finding(results, subject):
    return results.tables["findings"].row(by_predicate=pl.col("subject") == subject, named=True)


def test_canabalt_shares_are_the_exact_betas(canabalt):
    results = checked(canabalt)
    shares = results.tables["causes"].select("estimate", "lower", "upper").to_numpy().round(6)
    # Quantiles of beta(n + 1/14, 1208 − n + 13/14) for the wall, the window and the rarest cause.
    assert shares[0].tolist() == [0.565852, 0.537790, 0.593635]
    assert shares[1].tolist() == [0.200887, 0.178945, 0.224095]
    assert shares[-1].tolist() == [0.000631, 0.000028, 0.003172]
    assert "death”: 684 of 1,208 runs, or 56.6% (53.8%" in finding(results, "leading")["text"]
    assert finding(results, "mix by device")["verdict"] == "unclear"


def test_wins_are_no_cause_in_slay_the_spire(shared):
    runs = pl.read_ndjson(shared / "data/slay_the_spire.jsonl").unique("play_id")
    cause = pl.when("victory").then(pl.lit("(won)")).otherwise("killed_by").fill_null("(missing)")
    columns = runs.select("score", won="victory", cause=cause, hero="character_chosen")
    results = checked(tally_of(**columns.to_dict()))
    assert results.tables["causes"]["n"].sum() == 565 - 292
    assert finding(results, "overall")["text"].startswith("Players win 292 of 565 runs, or 51.7%")
    assert "The Heart" in finding(results, "leading")["text"]


def test_a_role_that_never_won_shows_no_wins(shared):
    results = results_of(tally_of(**real_runs(shared / "data")["NetHack"].to_dict()), "causes")
    assert "Hea 9 0 0% (0% to" in evidence_of(results)["win-rate-role"]


def test_the_leading_cause_is_a_known_cause_of_death():
    cause = np.repeat(["quit", "(missing)", "(won)", "wall", "pit"], [50, 40, 30, 20, 18])
    results = checked(
        tally_of(np.ones(158), cause=cause, censored=cause == "quit", won=cause == "(won)")
    )
    assert results.tables["causes"]["cause"].to_list() == ["quit", "(missing)", "wall", "pit"]
    text = finding(results, "leading")["text"]
    assert "death is “wall”: 20 of 128 runs that were not won" in text
    assert "lead over “pit” (18) may be chance" in text


def test_nobody_dies_in_a_race():
    cause = np.repeat(["crash", "finished"], [60, 40])
    results = checked(
        tally_of(np.ones(100), cause=cause, censored=cause == "crash", better="lower")
    )
    assert finding(results, "leading")["text"].startswith("The most common ending is “crash”")


def test_win_rates_are_tested_in_the_tables_but_get_no_claim():
    hero = np.repeat(["knight", "rogue"], 300)
    won = np.arange(600) % np.where(hero == "rogue", 2, 5) == 0
    results = checked(tally_of(np.ones(600), won=won, hero=hero))
    assert results.tables["win_tests"]["p_value"].item() < 1e-6
    assert results.tables["findings"]["topic", "verdict"].rows() == [("wins", "fact")]


def test_a_claim_quotes_its_table_even_for_a_rare_cause():
    counts = [400, 300, 200, 10, 380, 270, 190, 70]
    cause, build = np.repeat(list("abcdabcd"), counts), np.repeat(["1.9", "2.0"], 910)
    results = checked(tally_of(np.ones(1820), cause=cause, build=build))
    claim = finding(results, "mix by build")
    assert "For “2.0”, “d” ends 70 of 910 runs, or 7.7%" in claim["text"]
    cell = results.tables["causes_by_group"].filter(group="2.0", cause="d")
    assert claim["p_value"] == cell["p_adjusted"].item() == 2 * cell["p_holm"].item()


def test_a_sure_but_tiny_difference_is_none():
    cause = np.repeat(list("abab"), [50_500, 49_500, 49_500, 50_500])
    results = results_of(
        tally_of(np.ones(200_000), cause=cause, g=np.arange(200_000) < 1e5), "causes"
    )
    mix = finding(results, "mix by g")
    assert (mix["verdict"], mix["p_value"] < 0.001) == ("none", True)


def test_one_players_habit_is_no_difference():
    rng = np.random.default_rng(0)
    player = np.append(rng.integers(1, 200, 2000), np.zeros(150, int))
    cause = np.where((player == 0) | (rng.random(2150) < 0.1), "fall", "wall")

    def claimed(device, **players):
        tallies = tally_of(np.ones(2150), cause=cause, device=device, **players)
        return claims(results_of(tallies, "causes")).height

    for device in (player % 4, player == 0):
        assert (claimed(device), claimed(device, player=player)) == (1, 0)


def test_many_groups_and_causes_stay_small_and_readable():
    rng = np.random.default_rng(0)
    cause, level = rng.integers(180, size=30_000), rng.integers(2000, size=30_000)
    results = results_of(tally_of(np.ones(30_000), cause=cause, level=level), "causes")
    assert results.tables["causes_by_group"].height <= 30_000
    assert results.tables["cause_tests"]["p_value"].item() > 0.01
    assert max(map(len, evidence_of(results).values())) < 60_000


def test_calibration():
    assert not misses(calibration.study(12, seed=1))
