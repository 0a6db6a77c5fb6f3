"""Releases: immutable, checksummed folders of de-identified posts and their labels.

Opening one needs only pandas, so each name here is imported on first use.
"""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.curation.release.changes import compare_releases as compare_releases
    from curate.curation.release.checks import verify_release as verify_release
    from curate.curation.release.folder import Release as Release
    from curate.curation.release.folder import open_release as open_release
    from curate.curation.release.freeze import write_release as write_release
    from curate.curation.release.sources import Edition as Edition
    from curate.curation.release.sources import open_copy as open_copy
    from curate.curation.release.sources import release_file as release_file
    from curate.curation.release.sources import release_study as release_study

__getattr__ = lazy_names(
    __name__,
    changes=["compare_releases"],
    checks=["verify_release"],
    folder=["Release", "open_release"],
    freeze=["write_release"],
    sources=["Edition", "open_copy", "release_file", "release_study"],
)
