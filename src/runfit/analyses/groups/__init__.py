"""Each group's scores, partly pooled."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

_DRAWN = columns(status=Status, effective_draws=int)

GROUPS = Table(
    "groups",
    "Each group's `mean`, `sd`, `shape` and `rate` under the `pooled` and the `published` model, "
    "and under the first its `median` and its `p90`, which is not pooled. `status` is `ok`, "
    "`unreliable` (a few runs decide the figure, and its interval may not hold; sd, shape and "
    "rate are marked sooner than the mean), "
    "`all zero`, `too few runs` or `failed`. An end that the runs do not bound is null. For "
    "`pooled`, `n` leaves out suspect runs and unfinished ones where lower is better, and "
    "`effective_draws` is null. For `published`, `n` leaves out zeros.",
    columns(model=str, **GROUP, n=int, quantity=str, **INTERVAL, **_DRAWN),
)
CONTRASTS = Table(
    "contrasts",
    "The ratio of pooled means, one grouping at a time: all pairs up to 12 groups, else each "
    "against `(rest)`. `p_value` tests that this ratio is 1, and `p_adjusted` allows for all "
    "comparisons in all groupings. `status` is `ok`, `unreliable`, `zero scores` or `too few runs` "
    "(also where one player makes a group). The report goes by `effects` instead.",
    columns(**GROUP, versus=str, **INTERVAL, probability_higher=float, p_value=float)
    | columns(p_adjusted=float, status=Status),
)
MEDIAN_CONTRASTS = Table(
    "median_contrasts",
    "The same for the ratio of medians, with its own p-values.",
    CONTRASTS.columns,
)
GROUP_RUNS = Table(
    "group_runs",
    "Each group's runs as recorded, without pooling; where lower is better, those that finished. "
    "`file` and `line` are those of its highest run, if that is among the data set's 200 best. "
    "The quartiles leave out suspect runs.",
    columns(**GROUP, n=int, zeros=int, censored=int, won=int, mean=float, sd=float, highest=float)
    | columns(mean_without_highest=float, one_run_decides=bool, file=str, line=int)
    | columns(p25=float, median=float, p75=float),
)
PRIOR_SENSITIVITY = Table(
    "prior_sensitivity",
    "The mean, sd and (pooled) median under `narrower`, `default` and `wider` priors. `shift` is "
    "the estimate's move over the default interval's width.",
    columns(model=str, **GROUP, quantity=str, prior=str, **INTERVAL)
    | columns(shift=float, width_ratio=float, **_DRAWN),
)

TOPIC = Topic(
    "Groups",
    position=50,
    analyses=(
        Analysis(
            "fit_pooled",
            "pooled",
            SCORES,
            (GROUPS, CONTRASTS, MEDIAN_CONTRASTS, GROUP_RUNS),
            per_grouping=True,
        ),
        Analysis(
            "vary_priors", "priors", SCORES, (PRIOR_SENSITIVITY,), settings=("published", "seed")
        ),
    ),
)
