"""Choosing authors for a study, and giving each a group and an anchor time."""

from curate.curation.cohort.diagnosed import select_diagnosed
from curate.curation.cohort.expressions import Patterns, expresses_ideation, read_lexicon, read_patterns
from curate.curation.cohort.ideation import select_ideation
from curate.curation.cohort.population import HUANG, Cohort, Filters
from curate.curation.cohort.self_report import SelfReport, find_self_report
from curate.curation.cohort.shift import select_shift

__all__ = [
    "HUANG",
    "Cohort",
    "Filters",
    "Patterns",
    "SelfReport",
    "expresses_ideation",
    "find_self_report",
    "read_lexicon",
    "read_patterns",
    "select_diagnosed",
    "select_ideation",
    "select_shift",
]
