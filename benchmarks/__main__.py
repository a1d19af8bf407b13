"""Time runfit beside its peers, check that the answers agree, and print the ratios."""

import argparse
import tempfile
from pathlib import Path

import yaml

from benchmarks import (
    beside_fixest,
    beside_gpboost,
    beside_jags,
    beside_nutpie,
    beside_release,
    beside_scipy,
    growth,
    scale,
)
from benchmarks.harness import CHECKOUT
from runfit.download import download

BENCHMARKS = {
    "jags": beside_jags.benchmark,
    "nutpie": beside_nutpie.benchmark,
    "scipy": beside_scipy.benchmark,
    "20m": scale.twenty_million,
    "small": beside_release.small_builds,
    "reruns": beside_release.reruns,
    "shapes": beside_release.shapes,
    "100m": scale.hundred_million,
    "100m-levels": scale.hundred_million_attempts,
    "fixest": beside_fixest.benchmark,
    "gpboost": beside_gpboost.benchmark,
    "attempts": scale.million_attempts,
    "growth": growth.benchmark,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--canabalt", type=Path, help="White's scores.csv; by default downloaded")
    parser.add_argument("--scratch", type=Path, help="keeps the simulated inputs (15 GB) for reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = (options.scratch or Path(name)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        canabalt = (options.canabalt or scratch / "canabalt.csv").resolve()
        if not canabalt.exists():
            example = yaml.safe_load((CHECKOUT / "examples/canabalt.yaml").read_bytes())
            download(**{**example["datasets"][0]["files"][0], "path": str(canabalt)})
        print("| Work; peer | runfit | Peer | Ratio | Target | Note |\n|---|---|---|---|---|---|")
        for benchmark in options.names or BENCHMARKS:
            for row in BENCHMARKS[benchmark](scratch, canabalt):
                print(row, flush=True)


if __name__ == "__main__":
    main()
