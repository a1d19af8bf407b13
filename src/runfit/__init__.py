"""Fits, tests and reports for game scores and success streaks."""

import importlib
from pathlib import Path
from typing import Any

# The Snakefile that a user's own includes, or names as a module.
WORKFLOW = str(Path(__file__).parent / "workflow" / "Snakefile")

# Imported on first use, since every job imports this package and needs little of it.
_HOMES = {
    "tally": "notebook",
    "simulate_runs": "simulate",
    "Obstacle": "simulate",
    "InputError": "errors",
    "fit_gamma": "analyses.gamma",
    "rank_families": "analyses.families",
    "check_fit": "analyses.goodness_of_fit",
    "fit_tail": "analyses.tail",
    "fit_pooled": "analyses.pooled",
    "fit_published": "analyses.published",
    "vary_priors": "analyses.priors",
    "estimate_causes": "analyses.causes",
    "trace_difficulty": "analyses.difficulty",
    "fit_obstacles": "analyses.obstacles",
    "find_trends": "analyses.trends",
    "estimate_ability": "analyses.ability",
    "check_geometric": "analyses.geometric",
    "judge_longest": "analyses.longest",
    "measure_hot_hand": "analyses.hot_hand",
}
__all__ = ["WORKFLOW"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'runfit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"runfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
