"""Effects of three groupings, beside fixest, pyfixest, lmer, GPBoost and coxph."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import runfit
from benchmarks.harness import Row, agree, timed
from runfit.analyses.effects.models import Model
from runfit.analyses.effects.runs import runs_of

GROUPINGS = {"build": 2, "device": 3, "mode": 4}
SETTINGS = {"player": "player", "groups": list(GROUPINGS), "baseline": {"build": 0}}
RUNS_PER_PLAYER = 40


def simulated(n: int) -> pl.DataFrame:
    """Every player tries every group, which leaves runfit the most cells to hold."""
    rng = np.random.default_rng(1)
    player = rng.integers(0, n // RUNS_PER_PLAYER, n)
    groups = {name: rng.integers(0, size, n) for name, size in GROUPINGS.items()}
    level = rng.lognormal(0, 0.6, n // RUNS_PER_PLAYER)[player] * 1.1 ** sum(groups.values())
    score = (level * rng.gamma(2, 500, n)).round()
    columns = {"score": score, "player": player, **groups, "quit": rng.random(n) < 0.1}
    return pl.DataFrame(columns).cast(pl.Int32)


def _in_r(package: str, runs: pl.DataFrame, scratch: Path) -> tuple[float, float]:
    runs.to_numpy().T.tofile(path := scratch / "effects.bin")
    command = ["Rscript", Path(__file__).with_suffix(".R"), package, str(runs.height), path]
    seconds, effect = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(effect)


def _pyfixest(runs: pl.DataFrame) -> tuple[float, float]:
    import pyfixest

    data = runs.select("player", *GROUPINGS, y=(pl.col("score") + 0.5).log()).to_pandas()
    data, together = data.astype(dict.fromkeys(GROUPINGS, "category")), " + ".join(GROUPINGS)
    options = {"vcov": {"CRV1": "player"}, "lean": True, "store_data": False, "copy_data": False}

    def fit(data):
        for terms in (*GROUPINGS, together, f"{together} | player"):
            model = pyfixest.feols(f"y ~ {terms}", data, **options)
        return model.coef().iloc[0]

    fit(data.head(10_000).copy())
    return timed(lambda: fit(data))


def _gpboost(runs: pl.DataFrame) -> tuple[float, float]:
    import gpboost

    dummies = [np.eye(size)[runs[name].to_numpy(), 1:] for name, size in GROUPINGS.items()]
    design, y = np.column_stack([*dummies, np.ones(runs.height)]), np.log(runs["score"] + 0.5)

    def fit():
        model = gpboost.GPModel(group_data=runs["player"].to_numpy())
        model.fit(y.to_numpy(), design)
        return np.ravel(model.get_coef())[0]

    return timed(fit)


def _risk_within_players(tallies) -> float:
    """The one fit that coxph is timed on, from the tallies on, with its errors by player."""
    runs = next(runs_of(tallies, tallies.baseline))
    risks = Model(runs.groupings, {}).risk(runs, np.inf)
    return risks["build"].estimates.estimate[1]


def _rows(n: int, scratch: Path, *, every_peer: bool) -> Iterator[Row]:
    runs = simulated(n)
    whole, _ = timed(lambda: runfit.estimate_effects(runfit.tally(runs, **SETTINGS)), repeats=3)
    tallies = runfit.tally(runs, **SETTINGS)
    ours, tables = timed(lambda: runfit.estimate_effects(tallies), repeats=3)
    build = tables["effects"].filter(grouping="build").select("basis", pl.col("estimate").log())
    effect, work = dict(build.rows()), f"{n:,} runs, 3 groupings"

    peers = {"fixest": _in_r("fixest", runs, scratch), "pyfixest": _pyfixest(runs)}
    for name, (_, theirs) in peers.items():
        agree(f"the effect within players, by {name}", effect["same_player"], theirs, 1e-5)
    faster, slower = sorted(peers, key=peers.get)
    note = f"five fits; {slower} {peers[slower][0]:.3g} s"
    yield Row(f"Effects from tallies, {work}; {faster}", ours, peers[faster][0], "≥ 10×", note)
    yield Row(f"Effects from a frame, {work}; {faster}", whole, peers[faster][0], "≥ 2×", note)
    if not every_peer:
        return
    mixed = {"lmer": (_in_r("lme4", runs, scratch), 30), "GPBoost": (_gpboost(runs), 10)}
    for name, ((seconds, theirs), target) in mixed.items():
        agree(f"the adjusted effect, by {name}", effect["adjusted"], theirs, 1e-3)
        note = "five fits against one"
        yield Row(f"Effects from tallies, {work}; {name}", ours, seconds, f"≥ {target}×", note)

    tallies = runfit.tally(runs, **SETTINGS, censored={"quit": [1]})
    ours, risk = timed(lambda: _risk_within_players(tallies), repeats=3)
    seconds, theirs = _in_r("survival", runs, scratch)
    agree("the log risk ratio within players", risk, theirs, 1e-3)
    every_fit, _ = timed(lambda: runfit.estimate_effects(tallies))
    note = f"all ten fits of scores and risks {every_fit:.3g} s"
    yield Row(f"Risk ratios within players, {work}; coxph", ours, seconds, "≥ 10×", note)


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    yield from _rows(1_000_000, scratch, every_peer=True)
    yield from _rows(10_000_000, scratch, every_peer=False)
