"""Test the gamma, the best family and the Poisson against the scores."""

from collections.abc import Iterator

import polars as pl

from runfit.analyses.distribution import GOODNESS_OF_FIT
from runfit.arrays import stream
from runfit.families.catalogue import FAMILIES
from runfit.families.fit_test import FitTest, dispersion_test, refitted_test
from runfit.families.fitting import Fit, NoFit, fit_family
from runfit.inference.tally import Tally
from runfit.labels import ALL
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status

_FEWEST_GROUP_RUNS = 20
_FEWEST_RUNS = 10
_GROUP_SAMPLES = 199
_TOLERANCE = 0.01  # a last Newton step follows, so the distances are right to several digits


def check_fit(
    tallies: ScoreTallies, *, families: pl.DataFrame, test_samples: int = 999, seed: int = 2011
) -> Tables:
    """K/S and Anderson-Darling tests, overall and in each group of at least 20 runs.

    Each group gets a fit of its own. With players, the tests use one seeded run of each.
    """
    tallies = tallies.without_suspects()
    names = list(dict.fromkeys([*families.drop_nulls("aic")["family"].head(1), "gamma"]))
    overall = fitted_runs(tallies.independent(ALL)[ALL], tallies.lower_is_better)
    rows = [
        row
        for name in dict.fromkeys([*names, "poisson"])
        for row in _rows(name, ALL, ALL, overall, test_samples, seed)
    ]
    if overall.resolution and overall.n >= _FEWEST_RUNS and _is_complete(overall):
        figures = (*dispersion_test(overall), None, overall.n, None)
        rows.append(("poisson", ALL, ALL, "dispersion", *figures, Status.OK, None, None))
    large = tallies.moments.filter(pl.col("n") - pl.col("won") >= _FEWEST_GROUP_RUNS)
    for grouping in tallies.groupings:
        tested = set(large.filter(grouping=grouping)["group"])
        for group, tally in tallies.independent(grouping).items():
            for name in names if group in tested else []:
                runs = fitted_runs(tally, tallies.lower_is_better)
                rows += _rows(name, grouping, group, runs, _GROUP_SAMPLES, seed)
    return {"goodness_of_fit": GOODNESS_OF_FIT.from_rows(rows)}


def fitted_runs(tally: Tally, lower_is_better: bool) -> Tally:
    """Without wins, and without races given up before anyone could have finished."""
    if not lower_is_better:
        return tally.without(won=tally.won)
    return tally.without(censored=tally.censored * ((tally.counts - tally.censored).cumsum() == 0))


def check_family(
    name: str, grouping: str, group: str, tally: Tally, samples: int, seed: int
) -> FitTest | NoFit:
    if tally.n - tally.censored.sum() < _FEWEST_RUNS:
        return NoFit(Status.SKIPPED, f"fewer than {_FEWEST_RUNS} independent final scores")
    if not isinstance(fit := fit_family(FAMILIES[name], tally, _TOLERANCE), Fit):
        return fit
    rng = stream(seed, "fit test", name, grouping, group)
    return refitted_test(fit, samples, rng, sequential=grouping != ALL)


def _is_complete(tally: Tally) -> bool:
    return not tally.censored.any() and not tally.min_score and tally.values[-1] > 0


def _rows(
    name: str, grouping: str, group: str, tally: Tally, samples: int, seed: int
) -> Iterator[tuple[object, ...]]:
    test = check_family(name, grouping, group, tally, samples, seed)
    for index, kind in enumerate(("ks", "ad")):
        labels = (name, grouping, group, kind)
        if isinstance(test, NoFit):
            yield *labels, None, None, None, tally.n, None, test.status, test.reason, None
        else:
            naive = test.p_value_naive if kind == "ks" else None
            figures = (test.statistics[index], test.p_values[index], naive)
            yield *labels, *figures, tally.n, test.samples, Status.OK, None, test.rejects
