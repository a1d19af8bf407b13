"""Effects in the real data sets."""

import numpy as np
import polars as pl
import pytest
from effects.reading import report, row, sentence
from pytest import approx
from support import claims, results_of, tally_of

import runfit


def test_nethack_risks_agree_with_coxph(shared):
    roles = {"score": "points", "cause": "death", "player": "name", "time": "endtime"}
    ends = {"censored": ["quit", "escaped"], "won": {"death": "ascended"}}
    tallies = runfit.tally(shared / "data/nethack.xlog", groups=["role", "race"], **roles, **ends)
    risks = report(tallies, role="Val", race="Hum").tables["effects"].filter(outcome="risk")
    reference = pl.read_csv(shared / "reference/nethack_risk.csv")
    for basis in ("adjusted", "same_player"):
        found = risks.filter(basis=basis).select(pl.col("grouping") + pl.col("group"), "estimate")
        logs = {term: np.log(ratio) for term, ratio in found.rows()}
        assert logs == approx(dict(reference.select("term", basis).rows()), abs=1e-4)


def test_canabalt_cannot_tell_ipad_from_iphone(shared, canabalt):
    tallies = runfit.tally(
        shared / "data/canabalt_players.csv",
        header=["score", "death", "device", "user", "created_at"],
        id=["user", "created_at"],
        player="user",
        time="created_at",
        groups=["device"],
    )
    results = report(tallies)
    assert np.log(row(results, "iPad")["estimate"]) == approx(0.034, abs=0.001)  # by lmer
    assert row(results, "Macbook")["status"] == "one player" and claims(results).is_empty()
    for each in (results, report(canabalt)):
        assert "than “iPhone”" in sentence(each, "cannot tell whether the device “iPad”")["text"]


def test_cookie_cats(shared):
    roles = {"made": "retention_7", "player": "userid", "groups": ["version"]}
    results = report(runfit.tally(shared / "data/cookie_cats.csv", **roles), version="gate_30")
    said = sentence(results, "0.82 points lower")
    assert "p = 0.0016" in said["text"] and "19.0% against 18.2%" in said["text"]
    assert (said["verdict"], said["estimate"]) == ("claim", approx(-0.008201, abs=1e-6))


@pytest.mark.parametrize("by_player", [False, True])
def test_random_labels_on_nethack_claim_nothing(shared, rng, by_player):
    lines = (shared / "data/nethack.xlog").read_text().splitlines()
    games = pl.DataFrame(
        [dict(field.split("=", 1) for field in line.split("\t")) for line in lines]
    )
    player, ending = games["name"].rank("dense").to_numpy(), games["death"]
    game = {"score": games["points"].cast(float), "player": player, "won": ending == "ascended"}
    game["censored"] = ending.is_in(["quit", "escaped"])
    labels = (rng.integers(0, 2, 500)[player if by_player else slice(None)] for _ in range(15))
    found = [claims(results_of(tally_of(**game, arm=each), "effects")).height for each in labels]
    assert np.count_nonzero(found) <= 1
