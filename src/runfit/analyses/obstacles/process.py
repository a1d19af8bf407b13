"""The obstacle process: its fit, an extension, and whether either describes the game."""

from collections.abc import Iterator, Mapping

import numpy as np

from runfit.analyses.frames import INTERVAL, Row, table_of
from runfit.analyses.obstacles import checks
from runfit.analyses.obstacles.encounters import ENCOUNTERS, INDEPENDENCE, encounters, independence
from runfit.analyses.obstacles.endings import Endings, without_wins
from runfit.analyses.obstacles.estimates import Estimates, estimate
from runfit.analyses.obstacles.search import NARROWEST, Peak, finish, profile, search
from runfit.arrays import Z_95, Floats, stream
from runfit.families.catalogue import FAMILIES
from runfit.families.fitting import Fit, fit_family
from runfit.inference.tally import Tally
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies

REJECTION_LEVEL = 0.01
_MOST_STEPS = 1e12
# In mean distances from the floor to a death. A constant risk would let 2 runs in a billion by.
_HIGHEST_FLOOR = 20
_LISTED_DROP = 50.0

_STATUS = {"status": str, "reason": str}
_SCHEMAS: dict[str, Mapping[str, type]] = {
    "obstacles": {"model": str, "quantity": str, **INTERVAL, "log_likelihood": float, **_STATUS},
    "obstacle_peaks": {
        "model": str,
        "spacing": float,
        **dict.fromkeys(("lower", "upper", "drop"), float),
        "plausible": bool,
        "step": float,
    },
    "obstacle_profile": {"spacing": float, "log_likelihood": float},
    "obstacle_models": {
        "model": str,
        "parameters": int,
        **dict.fromkeys(("log_likelihood", "aic", "aic_gain", "p_value"), float),
        "rejected": bool,
        "held_out_runs": int,
        "held_out_log_likelihood": float,
        **dict.fromkeys(("held_out_gain", "held_out_lower", "held_out_upper"), float),
    },
    "obstacle_risk": {"model": str, "start": float, "end": float, **INTERVAL},
    "cause_independence": INDEPENDENCE,
    "encounters": ENCOUNTERS,
}


def fit_obstacles(
    tallies: ScoreTallies,
    *,
    obstacle_frequencies: Mapping[str, float] | None = None,
    seed: int = 2011,
) -> Tables:
    """The tables `obstacles`, `obstacle_peaks`, `obstacle_profile`, `obstacle_models`,
    `obstacle_risk`, `cause_independence` and `encounters`.

    Censored and won runs count as having passed every obstacle up to their score.
    """
    tally = without_wins(tallies.overall())
    reason = _reason_to_skip(tally)
    rows: dict[str, list[Row]] = {
        "obstacles": [("constant", "spacing", None, None, None, None, "skipped", reason)]
    }
    if reason is None:
        rows = _fit(tallies, tally, seed)
    rows["cause_independence"] = independence(tallies, stream(seed, "obstacles", "causes"))
    tables = {name: table_of(schema, rows.get(name, [])) for name, schema in _SCHEMAS.items()}
    if obstacle_frequencies:
        chances = encounters(tallies, obstacle_frequencies, tables, REJECTION_LEVEL)
        tables["encounters"] = table_of(ENCOUNTERS, chances)
    return tables


def _reason_to_skip(tally: Tally) -> str | None:
    if not tally.resolution or tally.values[-1] > _MOST_STEPS * tally.resolution:
        return "the scores are unrounded, and the process counts whole steps"
    if not checks.has_enough_deaths(tally):
        return (
            f"it takes at least {checks.FEWEST_DEATHS} deaths "
            f"at {checks.FEWEST_SCORES} different scores"
        )
    endings = Endings.of(tally, tally.resolution)
    if endings.floor > _HIGHEST_FLOOR * endings.exposure / endings.deaths.sum():
        return "min_score is so high that it hides nearly all of the process"
    return None


def _fit(tallies: ScoreTallies, tally: Tally, seed: int) -> dict[str, list[Row]]:
    everyone = tallies.panel()
    panel = everyone if everyone.has_repeats else None
    found = search(tally)
    peaks = {"constant": found.constant, "extended": found.extended}
    best = {model: finish(listed[0], tally) for model, listed in peaks.items()}
    fits: dict[str, Peak | Fit] = dict(best)
    if isinstance(gamma := fit_family(FAMILIES["gamma"], tally), Fit):
        fits["gamma"] = gamma

    stretches = checks.Stretches.of(tally, panel)
    expected = {model: stretches.expected(fit.log_reach) for model, fit in fits.items()}
    p_values = {model: stretches.p_value(hazard) for model, hazard in expected.items()}
    nested = checks.extension_p_value(best["constant"], best["extended"], panel)
    p_values["constant"] = min(2 * p_values["constant"], 2 * nested, 1.0)

    rows: dict[str, list[Row]] = {"obstacles": [], "obstacle_peaks": []}
    for model, peak in best.items():
        estimates = estimate(peak, peaks[model], panel)
        rows["obstacles"] += _quantities(model, peak, estimates, p_values[model])
        rows["obstacle_peaks"] += _peaks(model, peak, peaks[model], estimates)
    # Pooling the high scores lowers the whole profile by nearly the same amount.
    lift = best["constant"].log_likelihood - found.constant[0].log_likelihood
    return rows | {
        "obstacle_profile": [(at.distance, at.log_likelihood + lift) for at in profile(found)],
        "obstacle_models": list(
            _models(fits, p_values, *checks.held_out(tally, everyone, stream(seed, "obstacles")))
        ),
        "obstacle_risk": list(_risk(stretches, expected)),
    }


def _quantities(model: str, peak: Peak, estimates: Estimates, p_value: float) -> Iterator[Row]:
    for name, found in estimates.quantities.items():
        status, reason = "ok", None
        if not peak.converged:
            found, status, reason = None, "failed", "the search for the best fit did not settle"
        elif p_value <= REJECTION_LEVEL:
            status, reason = "unreliable", "the data reject this model"
        elif found is None:
            status, reason = "undetermined", "very different values fit the data about as well"
        ends = (found.estimate, found.lower, found.upper) if found else (None, None, None)
        yield model, name, *ends, peak.log_likelihood, status, reason


def _peaks(model: str, best: Peak, peaks: list[Peak], estimates: Estimates) -> Iterator[Row]:
    for rank, peak in enumerate(peaks):
        drop = peaks[0].log_likelihood - peak.log_likelihood
        plausible = rank < len(estimates.rivals)
        # The narrowest spacing is no peak, unless the data cannot rule it out.
        if plausible or (drop < _LISTED_DROP and peak.spacing > NARROWEST):
            shown = peak if rank else best
            margin = Z_95 * (shown.width or np.nan) * np.sqrt(estimates.design_effect)
            ends = shown.distance * np.exp([0.0, -margin, margin])
            yield model, *ends, drop, plausible, shown.endings.step


def _models(
    fits: Mapping[str, Peak | Fit],
    p_values: Mapping[str, float],
    runs: int,
    held_out: Mapping[str, checks.HeldOut],
) -> Iterator[Row]:
    # The spacing is a parameter too, whether or not the data determine it.
    sizes = {model: len(fit.point) + isinstance(fit, Peak) for model, fit in fits.items()}
    aics = {model: 2 * sizes[model] - 2 * fit.log_likelihood for model, fit in fits.items()}
    for model in sorted(fits, key=lambda model: aics[model]):
        fit = (fits[model].log_likelihood, aics[model], aics.get("gamma", np.nan) - aics[model])
        test = (p_values[model], p_values[model] <= REJECTION_LEVEL)
        scored = (runs, *held_out[model]) if model in held_out else (None,) * 5
        yield model, sizes[model], *fit, *test, *scored


def _risk(stretches: checks.Stretches, expected: Mapping[str, Floats]) -> Iterator[Row]:
    starts, ends = stretches.edges[:-1], stretches.edges[1:]
    unbounded = np.full(len(starts), np.nan)
    hazards = {"observed": (stretches.hazard, *stretches.bounds())}
    hazards |= {model: (hazard, unbounded, unbounded) for model, hazard in expected.items()}
    for model, hazard in hazards.items():
        for row in zip(starts, ends, *(np.array(hazard) / (ends - starts)), strict=True):
            yield model, *row
