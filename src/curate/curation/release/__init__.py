"""Releases: immutable, checksummed folders of de-identified posts and their labels."""

from curate.curation.release.folder import Release, open_release
from curate.curation.release.freeze import write_release

__all__ = ["Release", "open_release", "write_release"]
