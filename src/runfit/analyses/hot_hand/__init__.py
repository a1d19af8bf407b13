"""Whether success breeds success."""

from runfit.analyses.declaration import ATTEMPTS, INTERVAL, Analysis, Table, Topic, columns

HOT_HAND = Table(
    "hot_hand",
    "`raw` is the share of hits after k hits less that after k misses, and `adjusted` takes off "
    "its `bias`; in short sessions that understates a hot hand. `p_holm` allows for the players "
    "within each k, and `p_adjusted` for every test of a hot hand. `method` is `exact`, "
    "`shuffles` or `fitted tail`. Where levels or a changing chance would pass for a hot hand "
    "there is only `raw`, and a `reason`. With players, `all` is their mean (`mean of players`), "
    "with the p-value of `hot_hand_pooled`.",
    columns(player=str, k=int, raw=float, adjusted=float, p_value=float, p_holm=float, bias=float)
    | columns(after_hits=int, after_misses=int, method=str, samples=int, reason=str)
    | columns(p_adjusted=float),
)
HOT_HAND_POOLED = Table(
    "hot_hand_pooled",
    "`players`, `raw` and `adjusted` sum up `hot_hand`. Go by `estimate`, with its interval and "
    "one-sided test, from the `method` `mean of players` or `dynamic panel`. It is null, with a "
    "`reason`, where the data cannot measure it. `p_adjusted` allows for every test of a hot hand.",
    columns(k=int, players=int, raw=float, adjusted=float, **INTERVAL, standard_error=float)
    | columns(p_value=float, p_adjusted=float, method=str, reason=str),
)

TOPIC = Topic(
    "The hot hand",
    position=75,
    analyses=(
        Analysis(
            "measure_hot_hand",
            "measure",
            ATTEMPTS,
            (HOT_HAND, HOT_HAND_POOLED),
            settings=("seed",),
            unless=("tries",),
        ),
    ),
)
