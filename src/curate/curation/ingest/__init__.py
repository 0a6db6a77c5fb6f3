"""From dumps, tweets, tables and Reddit itself to one table of raw posts."""

from typing import TYPE_CHECKING

from curate.curation.lazy import lazy_names

if TYPE_CHECKING:
    from curate.curation.ingest.reddit_api import Collected, collect
    from curate.curation.ingest.run import Ingested, ingest
    from curate.curation.ingest.selection import Selection, read_names

__all__ = ["Collected", "Ingested", "Selection", "collect", "ingest", "read_names"]
__getattr__ = lazy_names(
    __name__,
    reddit_api=["Collected", "collect"],
    run=["Ingested", "ingest"],
    selection=["Selection", "read_names"],
)
