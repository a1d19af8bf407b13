"""Families of distributions, and how they are fitted and tested."""
