"""The curation commands, a module each."""
