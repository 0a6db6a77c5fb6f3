"""Models, one to a file. `curate.modeling.catalogue` finds them by name."""
