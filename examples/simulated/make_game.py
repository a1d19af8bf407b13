"""Write game.csv: simulated runs of an invented endless runner. No real person played them.

The truths to find: the handheld is the one worse device, because its players miss more gaps, and
a patch on 2026-02-25 makes the saw blades deadlier.

Usage: python make_game.py [OUTPUT]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from runfit.arrays import stream
from runfit.simulate import Obstacle, simulate_runs

SEED = 2011
RUNS, PLAYERS, DAYS = 2_500, 700, 90
LAUNCH, PATCH = np.datetime64("2026-01-01T00:00:00"), np.datetime64("2026-02-25T00:00:00")
DEVICES = {"phone": 0.42, "desktop": 0.26, "handheld": 0.18, "tablet": 0.14}


def obstacles(handheld: bool, patched: bool) -> dict[str, Obstacle]:
    return {
        "gap": Obstacle(40, 0.0140 if handheld else 0.0040),
        "crate": Obstacle(25, 0.0024),
        "low beam": Obstacle(14, 0.0050),
        "saw blade": Obstacle(10, 0.0340 if patched else 0.0050),
        "crumbling ledge": Obstacle(7, 0.0060),
        "drone": Obstacle(3, 0.0080),
        "falling piano": Obstacle(1, 0.0050),
    }


def make_game() -> pl.DataFrame:
    rng = stream(SEED, "example")
    keenness = rng.lognormal(sigma=0.8, size=PLAYERS)
    player = rng.choice(PLAYERS, size=RUNS, p=keenness / keenness.sum())
    device = rng.choice(list(DEVICES), size=PLAYERS, p=list(DEVICES.values()))[player]
    time = LAUNCH + np.sort(rng.integers(DAYS * 86_400, size=RUNS))

    # Every run is played under each of the four conditions, and the one that applies is kept.
    versions = [
        simulate_runs(
            RUNS,
            spacing=60,
            obstacles=obstacles(handheld, patched),
            ramp=1.7,
            skill_variance=0.6,
            players=[f"player{number:03d}" for number in player],
            seed=SEED,
        )
        .with_columns(device=device, time=np.datetime_as_string(time, timezone="UTC"))
        .with_row_index()
        .filter(((device == "handheld") == handheld) & ((time >= PATCH) == patched))
        for handheld in (False, True)
        for patched in (False, True)
    ]
    return pl.concat(versions).sort("index").select("score", "death", "device", "player", "time")


if __name__ == "__main__":
    make_game().write_csv(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("game.csv"))
