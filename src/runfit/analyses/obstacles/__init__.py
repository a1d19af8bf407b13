"""White's obstacle process, and its extension to changing risk and skill."""

from runfit.analyses.declaration import INTERVAL, SCORES, Analysis, Table, Topic, columns
from runfit.verdicts import Status

OBSTACLES = Table(
    "obstacles",
    "Both models have `spacing` and `death_chance` (extended: at the first obstacle, for a player "
    "of average frailty). Constant adds `risk_per_unit`; extended adds `scale, ramp, "
    "skill_variance`. `status` is `ok`, `unreliable` (the data reject the model), `undetermined`, "
    "`failed` or `skipped`. A quantity that the data do not determine is null. The constant "
    "model's spacing always has its row.",
    columns(model=str, quantity=str, **INTERVAL, log_likelihood=float, status=Status, reason=str),
)
OBSTACLE_PEAKS = Table(
    "obstacle_peaks",
    "Peaks of the likelihood, highest first, each with its own interval. `drop` is the "
    "log-likelihood below the highest. A row without an interval is the plateau of narrow "
    "spacings. `step` is what the Poisson gaps count.",
    columns(
        model=str, spacing=float, lower=float, upper=float, drop=float, plausible=bool, step=float
    ),
)
OBSTACLE_PROFILE = Table(
    "obstacle_profile",
    "The constant model's profile likelihood, most densely where it is high.",
    columns(spacing=float, log_likelihood=float),
)
OBSTACLE_MODELS = Table(
    "obstacle_models",
    "Best AIC first. Gains are over the gamma, and higher is better. Wins count as censored here, "
    "for the gamma too.",
    columns(
        model=str,
        parameters=int,
        log_likelihood=float,
        aic=float,
        aic_gain=float,
        p_value=float,
        rejected=bool,
        held_out_runs=int,
        held_out_log_likelihood=float,
        held_out_gain=float,
        held_out_lower=float,
        held_out_upper=float,
    ),
)
OBSTACLE_RISK = Table(
    "obstacle_risk",
    "The hazard per unit of score in each stretch; only `observed` has an interval.",
    columns(model=str, start=float, end=float, **INTERVAL),
)
CAUSE_INDEPENDENCE = Table(
    "cause_independence",
    "The test that cause is independent of score. `samples` is 0 where the chi-squared "
    "distribution serves. Empty without a cause.",
    columns(deaths=int, statistic=float, p_value=float, samples=int, status=Status, reason=str),
)
ENCOUNTERS = Table(
    "encounters",
    "With `obstacle_frequencies`: the chance of dying at one encounter, and its ratio to the "
    "average obstacle's.",
    columns(
        cause=str,
        deaths=int,
        frequency=float,
        **INTERVAL,
        relative=float,
        relative_lower=float,
        relative_upper=float,
        status=Status,
        reason=str,
    ),
)

TOPIC = Topic(
    "The obstacle process",
    position=80,
    analyses=(
        Analysis(
            "fit_obstacles",
            "process",
            SCORES,
            (
                OBSTACLES,
                OBSTACLE_PEAKS,
                OBSTACLE_PROFILE,
                OBSTACLE_MODELS,
                OBSTACLE_RISK,
                CAUSE_INDEPENDENCE,
                ENCOUNTERS,
            ),
            settings=("obstacle_frequencies", "seed"),
        ),
    ),
)
