"""The workflow on the Canabalt scores, beside JAGS on White's four models."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Row, agree, clean_build, configure, run

CHAINS, ADAPTATION, DRAWS = 4, 1000, 10_000
VAGUE = "dgamma(0.0001, 0.0001)"

GAMMA = f"""model {{
  for (i in 1:length(score)) {{ score[i] ~ dgamma(shape, rate) }}
  shape ~ {VAGUE}
  rate ~ {VAGUE}
}}"""
HIERARCHY = f"""model {{
  for (i in 1:length(score)) {{ score[i] ~ dgamma(shape[label[i]], rate[label[i]]) }}
  for (j in 1:max(label)) {{
    shape[j] ~ dgamma(a, b)
    rate[j] ~ dgamma(c, d)
    average[j] <- shape[j] / rate[j]
  }}
  a ~ {VAGUE}
  b ~ {VAGUE}
  c ~ {VAGUE}
  d ~ {VAGUE}
}}"""
SHARES = """model {
  for (i in 1:length(label)) { label[i] ~ dcat(share) }
  share ~ ddirch(prior)
}"""


def sample(folder: Path, model: str, node: str, **data: np.ndarray) -> tuple[float, np.ndarray]:
    """The seconds that JAGS takes, and the posterior median of each element of `node`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.bug").write_text(model)
    (folder / "data.R").write_text(
        "".join(f'"{name}" <- c({",".join(map(str, values))})\n' for name, values in data.items())
    )
    seeds = ""
    for chain in range(1, CHAINS + 1):
        start = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain}\n'
        (folder / f"start{chain}.R").write_text(start)
        seeds += f'parameters in "start{chain}.R", chain({chain})\n'
    (folder / "script").write_text(
        f'model in "model.bug"\ndata in "data.R"\ncompile, nchains({CHAINS})\n{seeds}initialize\n'
        f"adapt {ADAPTATION}\nmonitor {node}\nupdate {DRAWS}\ncoda *\nexit\n"
    )
    seconds = run(["jags", "script"], folder).seconds
    chains = [np.loadtxt(path)[:, 1].reshape(-1, DRAWS) for path in folder.glob("CODAchain*")]
    return seconds, np.median(np.hstack(chains), axis=1)


def benchmark(scratch: Path, canabalt: Path) -> Iterator[Row]:
    if not shutil.which("jags"):
        raise SystemExit("Install JAGS (Debian's `jags`) for this benchmark.")
    folder = configure(
        scratch / "canabalt",
        kind="scores",
        files=[str(canabalt)],
        columns={"score": "score", "cause": "death"},
        groups=["device"],
        published=True,
    )
    targets = [f"results/d/tables/{name}.parquet" for name in ("gamma", "groups", "causes")]
    tables = clean_build(folder, *targets, repeats=3)
    whole = clean_build(folder, repeats=3)
    gamma, groups, causes = (pl.read_parquet(folder / target) for target in targets)

    runs = pl.read_parquet(folder / "results/d/data").rename({"cause": "death"})
    score = runs["score"].to_numpy()
    total, (shape,) = sample(scratch / "jags/gamma", GAMMA, "shape", score=score)
    agree("shape", gamma.filter(quantity="shape")["estimate"].item(), shape, 0.005)
    for grouping in ("device", "death"):
        labels, index = np.unique(runs[grouping].cast(pl.String).to_numpy(), return_inverse=True)
        seconds, means = sample(
            scratch / "jags" / grouping, HIERARCHY, "average", score=score, label=index + 1
        )
        total += seconds
        ours = groups.filter(model="published", grouping=grouping, quantity="mean")
        for label, mean in zip(labels, means, strict=True):
            agree(label, ours.filter(group=label)["estimate"].item(), mean, 0.03)
    prior = np.full(len(labels), 1 / len(labels))
    seconds, shares = sample(scratch / "jags/shares", SHARES, "share", label=index + 1, prior=prior)
    total += seconds
    for label, share in zip(labels, shares, strict=True):
        agree(label, causes.filter(cause=label)["estimate"].item(), share, 0.03)

    yield Row("Canabalt, raw file to White's four models; JAGS", tables.seconds, total, "≥ 20×")
    yield Row("Canabalt, the whole workflow; JAGS", whole.seconds, total, "≥ 8×")
