"""Timings beside peers, calibration studies and the fault test. None is part of `make test`."""
