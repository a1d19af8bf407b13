"""Simulated exports of any size."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.calibration.levels import play

COLUMNS = {"score": "score", "cause": "death", "player": "player", "time": "time"}
DATASET = {"kind": "scores", "columns": COLUMNS, "groups": ["device"]}

_CAUSES = pl.Series(
    [
        *("hit a wall", "missed a window", "fell", "crushed", "hit a crane", "tripped", "blown up"),
        *("fell short", "hit a sign", "slipped", "burnt", "drowned", "swept away", "shot down"),
    ]
)
_DEVICES = pl.Series(["phone", "tablet", "laptop"])
_BLOCK = 1_000_000


def runs(
    n: int, seed: int = 0, players: int = 500_000, day: int = 0, days: int = 365
) -> pl.DataFrame:
    """Heavy-tailed whole scores of players who differ in skill and in how much they play."""
    rng = np.random.default_rng([seed, day])
    player = (players * rng.random(n) ** 2).astype(np.int64)
    skill = np.random.default_rng(1).lognormal(0, 0.3, players)[player]
    weights = 1 / np.arange(1, len(_CAUSES) + 1) ** 1.5
    start = datetime.datetime(2026, 1, 1) + datetime.timedelta(days=day)
    return pl.DataFrame(
        {
            "score": (4700 * skill * (rng.random(n) ** (-1 / 0.57) - 1) ** (-1 / 2.84)).astype(int),
            "death": _CAUSES.gather(rng.choice(len(_CAUSES), n, p=weights / weights.sum())),
            "device": _DEVICES.gather(player % 3),
            "player": player,
            "time": np.sort(rng.integers(0, days * 86_400, n)),
        }
    ).with_columns(
        player=pl.format("p{}", "player"),
        time=(start + pl.duration(seconds="time")).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )


def write_runs(folder: Path, rows: int, files: int = 1) -> list[str]:
    """The same rows for any number of files that divides them evenly; made once."""
    if not (folder / ".done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob("*.csv"):
            old.unlink()
        per_file, blocks = -(-rows // files), -(-rows // _BLOCK)
        for number in range(blocks):
            size, start = min(_BLOCK, rows - number * _BLOCK), number * _BLOCK
            span = (365 * number // blocks, 365 * (number + 1) // blocks)
            block = runs(size, number, min(500_000, rows // 4), span[0], max(span[1] - span[0], 1))
            while block.height:
                count = per_file - start % per_file
                with (folder / f"{start // per_file:04}.csv").open("ab") as stream:
                    block.head(count).write_csv(stream, include_header=start % per_file == 0)
                block, start = block.slice(count), start + count
        (folder / ".done").touch()
    return [str(folder / "*.csv")]


def attempts(n: int, per_player: int = 100) -> pl.DataFrame:
    rng = np.random.default_rng(n)
    player = np.arange(n) // per_player
    made = rng.random(n) < rng.beta(20, 20, player[-1] + 1)[player]
    return pl.DataFrame({"player": player, "made": made.astype(int)})


def level_attempts(players: int, seed: int = 0, days: int | None = None) -> pl.DataFrame:
    """About 92 attempts for each player, in a game of 300 levels whose every 25th is a wall."""
    difficulty = np.linspace(-0.5, 1, 300) + 2 * (np.arange(1, 301) % 25 == 0)
    played = play(np.random.default_rng(seed), difficulty, players, quits=0.025, days=days)
    rows = pl.DataFrame({name: values for name, values in played.items() if values is not None})
    return rows.with_columns(pl.col("made").cast(pl.Int8))


def write_level_attempts(folder: Path, rows: int) -> list[str]:
    """A file for each million attempts, of other players each; made once."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(rows // _BLOCK):
        if not (path := folder / f"{number:04}.csv").exists():
            block = level_attempts(12_500, number, days=365).sort("time").head(_BLOCK)
            block.with_columns(
                player=pl.format("p{}-{}", "player", pl.lit(number)),
                device=_DEVICES.gather(block["player"] % 3),
            ).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    return [str(folder / "*.csv")]
