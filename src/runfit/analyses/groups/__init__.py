"""Each group's scores, partly pooled."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

GROUPS = Table(
    "groups",
    "Each group under the `pooled` and the `published` model. `status` is `ok`, `unreliable` (a "
    "few runs decide the figure; sd, shape and rate are marked sooner than the mean), `all zero`, "
    "`too few runs` or `failed`. For `published`, `n` leaves out zeros.",
    columns(
        model=str, **GROUP, n=int, quantity=str, **INTERVAL, status=Status, effective_draws=int
    ),
)
CONTRASTS = Table(
    "contrasts",
    "The ratio of means: all pairs up to 12 groups, else each against `(rest)`. `p_value` is a "
    "rank test's, and `p_adjusted` allows for all comparisons in all groupings. `status` is `ok`, "
    "`unreliable` or `zero scores`.",
    columns(
        **GROUP,
        versus=str,
        **INTERVAL,
        probability_higher=float,
        p_value=float,
        p_adjusted=float,
        status=Status,
    ),
)
MEDIAN_CONTRASTS = Table(
    "median_contrasts",
    "The ratio of medians, for the same pairs and with the same p-values.",
    columns(
        **GROUP,
        versus=str,
        **INTERVAL,
        probability_higher=float,
        p_value=float,
        p_adjusted=float,
        status=Status,
    ),
)
GROUP_RUNS = Table(
    "group_runs",
    "Each group's runs as recorded, without pooling. `file` and `line` are those of its highest "
    "run, if that is among the 200 highest of the data set.",
    columns(
        **GROUP,
        n=int,
        zeros=int,
        censored=int,
        won=int,
        mean=float,
        sd=float,
        highest=float,
        mean_without_highest=float,
        one_run_decides=bool,
        file=str,
        line=int,
    ),
)
PRIOR_SENSITIVITY = Table(
    "prior_sensitivity",
    "The mean, sd and (pooled) median under `narrower`, `default` and `wider` priors. `shift` is "
    "the estimate's move over the default interval's width.",
    columns(
        model=str,
        **GROUP,
        quantity=str,
        prior=str,
        **INTERVAL,
        shift=float,
        width_ratio=float,
        status=Status,
        effective_draws=int,
    ),
)

TOPIC = Topic(
    "Groups",
    position=30,
    analyses=(
        Analysis(
            "fit_pooled",
            "pooled",
            SCORES,
            (GROUPS, CONTRASTS, MEDIAN_CONTRASTS, GROUP_RUNS),
            settings=("seed",),
            per_grouping=True,
        ),
        Analysis(
            "vary_priors", "priors", SCORES, (PRIOR_SENSITIVITY,), settings=("published", "seed")
        ),
    ),
)
