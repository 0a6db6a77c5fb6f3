"""Lee et al. (2023), section 3.5: who is at severe risk, and who falls silent."""
