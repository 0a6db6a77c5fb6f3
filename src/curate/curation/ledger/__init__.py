"""The study's SQLite ledger of rounds, assignments and ratings. It only appends."""

from curate.curation.ledger.store import LEDGER_FORMAT, Ledger, now, open_ledger, timestamp

__all__ = ["LEDGER_FORMAT", "Ledger", "now", "open_ledger", "timestamp"]
