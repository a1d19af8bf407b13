"""Unattended runs and their snapshots, which no rule depends on."""
