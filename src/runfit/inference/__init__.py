"""Estimators that several analyses share: arrays in, frozen results out."""
