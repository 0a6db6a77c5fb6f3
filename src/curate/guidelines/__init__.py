"""The annotators' codebooks."""
