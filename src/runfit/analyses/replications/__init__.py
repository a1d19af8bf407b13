"""White's models of 2011, as he wrote them."""

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.analyses.groups import GROUPS
from runfit.verdicts import Status

GAMMA = Table(
    "gamma",
    "One gamma for the positive scores. `status` is `ok`, `equal scores` (the prior sets the "
    "shape) or `too few runs`.",
    columns(
        quantity=str,
        **INTERVAL,
        posterior_mean=float,
        maximum_likelihood=float,
        n=int,
        zeros_left_out=int,
        status=Status,
    ),
)

TOPIC = Topic(
    "Replications",
    position=90,
    analyses=(
        Analysis("fit_gamma", "gamma", SCORES, (GAMMA,)),
        Analysis(
            "fit_published",
            "published",
            SCORES,
            (GROUPS,),
            settings=("seed",),
            needs=("published",),
            per_grouping=True,
            overall=False,
        ),
    ),
)
