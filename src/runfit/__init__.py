"""Fits, tests and reports for game scores and success streaks."""

import importlib
from pathlib import Path
from typing import Any

from runfit.analyses.catalogue import ANALYSES, function_of

# The Snakefile that a user's own includes, or names as a module.
WORKFLOW = str(Path(__file__).parent / "workflow" / "Snakefile")

# Imported on first use, since every job imports this package and needs little of it.
_HOMES = {
    "analyse": "analysed",
    "tally": "notebook",
    "simulate_runs": "simulate",
    "Obstacle": "simulate",
    "InputError": "errors",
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
