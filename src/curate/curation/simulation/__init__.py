"""A seeded simulation of a whole study. Every author, post and rating in it is invented."""

from curate.curation.simulation.cohorts import (
    simulate_ideation,
    simulate_onset,
    simulate_regions,
    simulate_shift,
    simulate_silences,
    synthetic_release,
)
from curate.curation.simulation.raters import simulate_ratings
from curate.curation.simulation.study import Simulation, simulate

__all__ = [
    "Simulation",
    "simulate",
    "simulate_ideation",
    "simulate_onset",
    "simulate_ratings",
    "simulate_regions",
    "simulate_shift",
    "simulate_silences",
    "synthetic_release",
]
