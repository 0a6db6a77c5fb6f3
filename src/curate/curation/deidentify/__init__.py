"""De-identification: masked text, keyed pseudonyms and shifted times.

Each name is imported on first use, so that the keys and the gate load neither pandas nor a model. The
Presidio recognisers are in `curate.curation.deidentify.recognisers`.
"""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.curation.deidentify.card import describe_detector
    from curate.curation.deidentify.frames import anonymise_posts, mask_texts
    from curate.curation.deidentify.keys import default_key_path, is_pseudonym, load_key, pseudonym
    from curate.curation.deidentify.raw import find_raw
    from curate.curation.deidentify.review import forget_posts
    from curate.curation.deidentify.run import RunOptions, Summary, anonymise_file

__all__ = [
    "RunOptions",
    "Summary",
    "anonymise_file",
    "anonymise_posts",
    "default_key_path",
    "describe_detector",
    "find_raw",
    "forget_posts",
    "is_pseudonym",
    "load_key",
    "mask_texts",
    "pseudonym",
]

__getattr__ = lazy_names(
    __name__,
    card=["describe_detector"],
    frames=["anonymise_posts", "mask_texts"],
    keys=["default_key_path", "is_pseudonym", "load_key", "pseudonym"],
    raw=["find_raw"],
    review=["forget_posts"],
    run=["RunOptions", "Summary", "anonymise_file"],
)
