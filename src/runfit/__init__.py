"""Fits, tests and reports for game scores and success streaks."""

from pathlib import Path

# The Snakefile that a user's own includes, or names as a module.
WORKFLOW = str(Path(__file__).parent / "workflow" / "Snakefile")
