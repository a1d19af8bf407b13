"""The obstacle process: Poisson gaps between obstacles, each of which may end the run."""
