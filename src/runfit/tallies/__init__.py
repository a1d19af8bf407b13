"""Rows reduced, once, to all that the analyses need."""
