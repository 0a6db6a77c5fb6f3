"""Tasks: the ways in which a release becomes examples."""
