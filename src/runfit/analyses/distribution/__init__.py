"""How far runs get, and which family of distributions describes that."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

FAMILIES = Table(
    "families",
    "Every family, best AIC first, on the runs that are neither won nor suspect. "
    "`status` is `ok`, `boundary` (the likelihood is a limit and "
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
    "The 50th, 90th, 99th and 99.9th; where lower is better, the 50th, 10th, 1st and 0.1th. "
    "Suspects are left out. Model `recorded` is distribution-free, and counts wins; the others are "
    "the best family and the gamma, `unreliable` unless they pass their fit test. An end that the "
    "runs do not bound is null.",
    columns(model=str, percentile=float, **INTERVAL, status=Status),
)
DISTRIBUTION_RUNS = Table(
    "distribution_runs",
    "What the families were fitted to. Not among its `runs` are the `won`, those `set_aside` as "
    "suspect or idle, and races `abandoned` before the best time.",
    columns(runs=int, censored=int, won=int, min_score=float, resolution=float)
    | columns(set_aside=int, abandoned=int),
)
SCORE_VALUES = Table(
    "score_values",
    "For scores with few values, the `runs` that ended at each and their `share` of all. `risk` is "
    "the share that died there of those that `reached` it; it is null where lower is better.",
    columns(score=float, runs=int, won=int, share=float, reached=int, risk=float),
)
DISTRIBUTION_BINS = Table(
    "distribution_bins",
    "The histogram. `ended`, `censored` and `won` count runs; `recorded` is those not won, with "
    "the censored shared out among higher scores; the others are what each family expects. The "
    "last bin may be wider than the rest.",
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
    "`p_value_naive` is the textbook K/S value. A family is `rejected` if either test gives 0.025 "
    "or less.",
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
        rejected=bool,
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
                SCORE_VALUES,
            ),
            settings=("max_score", "test_samples", "seed"),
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
