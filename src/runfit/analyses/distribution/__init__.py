"""How far runs get, and which family of distributions describes that."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

FAMILIES = Table(
    "families",
    "Every family, best AIC first. `status` is `ok`, `boundary` (the likelihood is a limit and "
    "the parameters are not determined), `skipped` or `failed`.",
    columns(
        family=str,
        status=Status,
        log_likelihood=float,
        aic=float,
        aic_gap=float,
        parameters=int,
        label=str,
        reason=str,
    ),
)
FAMILY_PARAMETERS = Table(
    "family_parameters",
    "Parameters of each `ok` family, as SciPy defines them. Those of discrete families count "
    "steps of the resolution. The Pareto minimum has no interval.",
    columns(family=str, parameter=str, **INTERVAL),
)
PERCENTILES = Table(
    "percentiles",
    "The 50th, 90th, 99th and 99.9th. Model `recorded` is distribution-free; the others are the "
    "best family and the gamma. An end that the runs do not bound is null.",
    columns(model=str, percentile=float, **INTERVAL, status=Status),
)
DISTRIBUTION_RUNS = Table(
    "distribution_runs",
    "What the families were fitted to.",
    columns(runs=int, censored=int, won=int, min_score=float, resolution=float),
)
DISTRIBUTION_BINS = Table(
    "distribution_bins",
    "The histogram: `recorded` runs, and those that each family expects.",
    columns(model=str, lower=float, upper=float, runs=float, log_scale=bool),
)
DISTRIBUTION_REACH = Table(
    "distribution_reach",
    "The share of runs that reach a score, recorded and fitted.",
    columns(model=str, score=float, share=float),
)
DISTRIBUTION_QUANTILES = Table(
    "distribution_quantiles",
    "The points of the Q-Q plot.",
    columns(family=str, share=float, recorded=float, fitted=float),
)
GOODNESS_OF_FIT = Table(
    "goodness_of_fit",
    "`ks` and `ad` for the best family and the gamma, overall and per group of at least 20 runs. "
    "The Poisson is tested overall, and also by `dispersion` (variance over mean). "
    "`p_value_naive` is the textbook K/S value.",
    columns(
        family=str,
        **GROUP,
        test=str,
        statistic=float,
        p_value=float,
        p_value_naive=float,
        runs=int,
        samples=int,
        status=Status,
        reason=str,
    ),
)

TOPIC = Topic(
    "Distribution",
    position=10,
    analyses=(
        Analysis(
            "rank_families",
            "ranking",
            SCORES,
            (
                FAMILIES,
                FAMILY_PARAMETERS,
                PERCENTILES,
                DISTRIBUTION_RUNS,
                DISTRIBUTION_BINS,
                DISTRIBUTION_REACH,
                DISTRIBUTION_QUANTILES,
            ),
        ),
        Analysis(
            "check_fit",
            "goodness_of_fit",
            SCORES,
            (GOODNESS_OF_FIT,),
            settings=("test_samples", "seed"),
            reads=(FAMILIES,),
        ),
    ),
)
