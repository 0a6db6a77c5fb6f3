"""From dumps, tweets, tables and Reddit itself to one table of raw posts."""

from curate.curation.ingest.collect import Collected, collect
from curate.curation.ingest.run import Ingested, ingest
from curate.curation.ingest.selection import Selection, read_names

__all__ = ["Collected", "Ingested", "Selection", "collect", "ingest", "read_names"]
