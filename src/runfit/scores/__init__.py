"""Statistics of scores: pure functions from arrays to small frozen results."""
