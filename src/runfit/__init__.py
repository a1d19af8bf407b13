"""Fits, tests and reports for game scores and success streaks."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runfit.analyses.catalogue import ANALYSES, function_of

if TYPE_CHECKING:  # for editors, which cannot follow `__getattr__`
    from runfit.analysed import analyse as analyse
    from runfit.analyses.ability.estimate import estimate_ability as estimate_ability
    from runfit.analyses.causes.shares import estimate_causes as estimate_causes
    from runfit.analyses.course.difficulty import trace_difficulty as trace_difficulty
    from runfit.analyses.data.overview import describe_data as describe_data
    from runfit.analyses.distribution.goodness_of_fit import check_fit as check_fit
    from runfit.analyses.distribution.ranking import rank_families as rank_families
    from runfit.analyses.effects.estimate import estimate_effects as estimate_effects
    from runfit.analyses.groups.pooled import fit_pooled as fit_pooled
    from runfit.analyses.groups.priors import vary_priors as vary_priors
    from runfit.analyses.hot_hand.measure import measure_hot_hand as measure_hot_hand
    from runfit.analyses.levels.rates import rate_levels as rate_levels
    from runfit.analyses.obstacles.process import fit_obstacles as fit_obstacles
    from runfit.analyses.practice.curve import measure_practice as measure_practice
    from runfit.analyses.replications.gamma import fit_gamma as fit_gamma
    from runfit.analyses.replications.published import fit_published as fit_published
    from runfit.analyses.streaks.geometric import check_geometric as check_geometric
    from runfit.analyses.streaks.longest import judge_longest as judge_longest
    from runfit.analyses.suspects.outliers import fit_tail as fit_tail
    from runfit.analyses.trends.over_time import find_trends as find_trends
    from runfit.errors import InputError as InputError
    from runfit.notebook import tally as tally
    from runfit.running.supervisor import checked as checked
    from runfit.simulate import Obstacle as Obstacle
    from runfit.simulate import simulate_runs as simulate_runs

# The Snakefile that a user's own includes, or names as a module.
WORKFLOW = str(Path(__file__).parent / "workflow" / "Snakefile")

# Imported on first use, since every job imports this package and needs little of it.
_HOMES = {
    "analyse": "analysed",
    "tally": "notebook",
    "simulate_runs": "simulate",
    "Obstacle": "simulate",
    "InputError": "errors",
    "checked": "running.supervisor",
}
__all__ = ["WORKFLOW"]
__all__.extend([*_HOMES, *ANALYSES])


def __getattr__(name: str) -> Any:
    if name in ANALYSES:
        return function_of(name)
    if name not in _HOMES:
        raise AttributeError(f"module 'runfit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"runfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
