"""The obstacle process: its fit, an extension, and whether either describes the game."""

from collections.abc import Iterator, Mapping

import numpy as np

from runfit.analyses import obstacles as declared
from runfit.analyses.declaration import Table
from runfit.analyses.obstacles import checks
from runfit.analyses.obstacles.encounters import encounters, independence
from runfit.analyses.obstacles.endings import Endings, without_wins
from runfit.analyses.obstacles.estimates import Estimates, estimate
from runfit.analyses.obstacles.search import NARROWEST, Peak, finish, profile, search
from runfit.arrays import Z_95, Floats, stream
from runfit.families.catalogue import FAMILIES
from runfit.families.fitting import Fit, fit_family
from runfit.inference.tally import Tally
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import CLAIM_LEVEL, Status

_MOST_STEPS = 1e12
# In mean distances from the floor to a death. A constant risk would let 2 runs in a billion by.
_HIGHEST_FLOOR = 20
_LISTED_DROP = 50.0

Row = tuple[object, ...]


def fit_obstacles(
    tallies: ScoreTallies,
    *,
    obstacle_frequencies: Mapping[str, float] | None = None,
    seed: int = 2011,
) -> Tables:
    """The constant and the extended process, their checks, and how deadly each obstacle is.

    Censored and won runs count as having passed every obstacle up to their score.
    """
    tallies = tallies.without_suspects()
    tally = without_wins(tallies.overall())
    if reason := _reason_to_skip(tally, tallies.lower_is_better):
        skipped: Row = ("constant", "spacing", None, None, None, None, Status.SKIPPED, reason)
        rows = {declared.OBSTACLES: [skipped]}
    else:
        rows = _fit(tallies, tally, seed)
    rows[declared.CAUSE_INDEPENDENCE] = independence(tallies, stream(seed, "obstacles", "causes"))
    every = declared.TOPIC.analyses[0].tables
    tables = {table.name: table.from_rows(rows.get(table, [])) for table in every}
    if obstacle_frequencies:
        chances = encounters(tallies, obstacle_frequencies, tables)
        tables["encounters"] = declared.ENCOUNTERS.from_rows(chances)
    return tables


def _reason_to_skip(tally: Tally, lower_is_better: bool) -> str | None:
    if lower_is_better:
        return "lower scores are better, so a run does not end at an obstacle"
    if tally.has_few_values:
        return "the scores take too few values to show gaps between obstacles"
    if not tally.resolution or tally.values[-1] > _MOST_STEPS * tally.resolution:
        return "the scores are unrounded, and the process counts whole steps"
    if not checks.has_enough_deaths(tally):
        return "too few runs ended in death"
    endings = Endings.of(tally, tally.resolution)
    if endings.floor > _HIGHEST_FLOOR * endings.exposure / endings.deaths.sum():
        return "min_score is so high that it hides nearly all of the process"
    return None


def _fit(tallies: ScoreTallies, tally: Tally, seed: int) -> dict[Table, list[Row]]:
    panel = tallies.panel()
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

    quantities: list[Row] = []
    summits: list[Row] = []
    for model, peak in best.items():
        estimates = estimate(peak, peaks[model], panel)
        quantities += _quantities(model, peak, estimates, p_values[model])
        summits += _peaks(model, peak, peaks[model], estimates)
    # Pooling the high scores lowers the whole profile by nearly the same amount.
    lift = best["constant"].log_likelihood - found.constant[0].log_likelihood
    held_out = checks.held_out(tally, panel, stream(seed, "obstacles"))
    return {
        declared.OBSTACLES: quantities,
        declared.OBSTACLE_PEAKS: summits,
        declared.OBSTACLE_PROFILE: [
            (at.distance, at.log_likelihood + lift) for at in profile(found)
        ],
        declared.OBSTACLE_MODELS: list(_models(fits, p_values, held_out)),
        declared.OBSTACLE_RISK: list(_risk(stretches, expected)),
    }


def _quantities(model: str, peak: Peak, estimates: Estimates, p_value: float) -> Iterator[Row]:
    for name, found in estimates.quantities.items():
        status, reason = Status.OK, None
        if not peak.converged:
            found, status, reason = None, Status.FAILED, "the search did not settle"
        elif p_value <= CLAIM_LEVEL:
            status, reason = Status.UNRELIABLE, "the data reject this model"
        elif found is None:
            status, reason = Status.UNDETERMINED, "very different values fit the data about as well"
        yield model, name, *(found or (None,) * 3), peak.log_likelihood, status, reason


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
    fits: Mapping[str, Peak | Fit], p_values: Mapping[str, float], held_out: Mapping[str, Row]
) -> Iterator[Row]:
    # The spacing is a parameter too, whether or not the data determine it.
    sizes = {model: len(fit.point) + isinstance(fit, Peak) for model, fit in fits.items()}
    aics = {model: 2 * sizes[model] - 2 * fit.log_likelihood for model, fit in fits.items()}
    for model in sorted(fits, key=lambda model: aics[model]):
        fit = (fits[model].log_likelihood, aics[model], aics.get("gamma", np.nan) - aics[model])
        test = (p_values[model], p_values[model] <= CLAIM_LEVEL)
        yield model, sizes[model], *fit, *test, *held_out.get(model, (None,) * 5)


def _risk(stretches: checks.Stretches, expected: Mapping[str, Floats]) -> Iterator[Row]:
    starts, ends = stretches.edges[:-1], stretches.edges[1:]
    unbounded = np.full(len(starts), np.nan)
    hazards = {"observed": (stretches.hazard, *stretches.bounds())}
    hazards |= {model: (hazard, unbounded, unbounded) for model, hazard in expected.items()}
    for model, hazard in hazards.items():
        for row in zip(starts, ends, *(np.array(hazard) / (ends - starts)), strict=True):
            yield model, *row
