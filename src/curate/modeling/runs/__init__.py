"""Runs: an evaluated model on disk, its report, and its use on new posts."""
