"""The modeling commands, a module each."""
