"""Statistics of streaks and attempts: pure functions from arrays to small frozen results."""
