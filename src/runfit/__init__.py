"""Fits, tests and reports for game scores and success streaks."""
