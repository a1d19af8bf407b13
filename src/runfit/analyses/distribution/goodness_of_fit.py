"""Test the gamma, the best family and the Poisson against the scores."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.frames import Row, table_of
from runfit.arrays import stream
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_test import dispersion_test, refitted_test
from runfit.families.fitting import Fit, NoFit, fit_family
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

FEWEST_GROUP_RUNS = 20
_FEWEST_RUNS = 10
_GROUP_SAMPLES = 199
_TESTS = ("ks", "ad")

_SCHEMA = {
    **dict.fromkeys(("family", "grouping", "group", "test"), str),
    **dict.fromkeys(("statistic", "p_value", "p_value_naive"), float),
    "runs": int,
    "samples": int,
    "status": str,
    "reason": str,
}


def check_fit(
    tallies: ScoreTallies, *, families: pl.DataFrame, test_samples: int = 999, seed: int = 2011
) -> Tables:
    """K/S and Anderson-Darling tests, overall and in each group of at least 20 runs.

    Each group gets a fit of its own. With players, the tests use one seeded run of each.
    """
    best = families.drop_nulls("aic")["family"].head(1)
    names = list(dict.fromkeys([*best, "gamma"]))
    overall = tallies.independent(ALL)[ALL]
    rows = [
        row
        for name in dict.fromkeys([*names, "poisson"])
        for row in _test(name, ALL, ALL, overall, test_samples, seed)
    ]
    if overall.resolution and overall.n >= _FEWEST_RUNS and _is_complete(overall):
        ratio, p_value = dispersion_test(overall)
        rows.append(
            ("poisson", ALL, ALL, "dispersion", ratio, p_value, None, overall.n, None, "ok", None)
        )
    large = tallies.moments.filter(pl.col("n") >= FEWEST_GROUP_RUNS)
    for grouping in tallies.groupings:
        groups = tallies.independent(grouping)
        for group in large.filter(pl.col("grouping") == grouping)["group"]:
            for name in names:
                rows += _test(name, grouping, group, groups[group], _GROUP_SAMPLES, seed)
    return {"goodness_of_fit": table_of(_SCHEMA, rows)}


def _is_complete(tally: Tally) -> bool:
    return not tally.censored.any() and not tally.min_score and tally.values[-1] > 0


def _test(
    name: str, grouping: str, group: str, tally: Tally, samples: int, seed: int
) -> Iterator[Row]:
    fit: Fit | NoFit = NoFit("skipped", f"fewer than {_FEWEST_RUNS} independent runs")
    if tally.n >= _FEWEST_RUNS:
        fit = fit_family(FAMILIES[name], tally)
    rng = stream(seed, "fit test", name, grouping, group)
    test = (
        refitted_test(fit, samples, rng, sequential=grouping != ALL)
        if isinstance(fit, Fit)
        else fit
    )
    for index, kind in enumerate(_TESTS):
        labels = (name, grouping, group, kind)
        if isinstance(test, NoFit):
            yield *labels, None, None, None, tally.n, None, test.status, test.reason
        else:
            naive = test.p_value_naive if kind == "ks" else None
            figures = (test.statistics[index], test.p_values[index], naive)
            yield *labels, *figures, tally.n, test.samples, "ok", None
