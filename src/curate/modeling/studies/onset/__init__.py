"""Huang et al. (2017): the months before a diagnosis of bipolar disorder."""
