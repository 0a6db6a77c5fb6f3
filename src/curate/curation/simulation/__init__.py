"""A seeded simulation of a whole study. Every author, post and rating in it is invented."""

from curate.curation.simulation.raters import simulate_ratings
from curate.curation.simulation.study import Simulation, simulate

__all__ = ["Simulation", "simulate", "simulate_ratings"]
