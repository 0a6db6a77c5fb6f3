"""Which posts to keep, by community, date and author, and which accounts are bots."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path

from curate.schemas import CurateError, TableOptions, read_terms

#: Accounts whose names do not say what they are.
KNOWN_BOTS = frozenset(
    {"automoderator", "autotldr", "autowikibot", "botdefense", "remindmebot", "repostsleuthbot", "savevideo"}
    | {"sneakpeekbot", "totesmessenger", "tweetposter", "wikitextbot", "redditcareresources", "haikusbot"}
)
# `link_bot`, `LinkBot2` and `bot_of_links`, but neither `Talbot` nor `sad_robot`.
_BOT_NAME = re.compile(r"(?:[_-](?i:bot)|[a-z\d](?:Bot|BOT))[\d_-]*$|^(?i:bot)[_-]|-ModTeam$")
_NOT_A_BOT = re.compile(r"(?i)(?:not|no|aint)[_-]?(?:a[_-]?)?(?:ro)?bot|ro_?bot")
_BOT_FOOTER = re.compile(r"(?i)\bI(?: am|'m|’m) a bot\b.{0,60}\b(?:automatic|beep|boop|opt.?out)")
_PREFIX = re.compile(r"^(?:/?[ru]/|@)", re.IGNORECASE)


def fold(name: str) -> str:
    """The form in which names are compared: `r/Bipolar` is `bipolar`, and `u/Sam_01` is `sam_01`."""
    return _PREFIX.sub("", name.strip()).rstrip("/").casefold()


def midnight(day: date) -> datetime:
    """The start of a day, in UTC."""
    return datetime.combine(day, time(), UTC)


@dataclass(frozen=True)
class Selection:
    """What `ingest` keeps. `None` keeps all, and both dates are included."""

    communities: Collection[str] | None = None
    authors: Collection[str] | None = None
    since: date | None = None
    until: date | None = None
    bots: Collection[str] = ()
    keep_bots: bool = False

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise CurateError("--since is after --until. Swap them.")
        for name in ("communities", "authors", "bots"):
            if (names := getattr(self, name)) is not None:
                folded = frozenset(map(fold, [names] if isinstance(names, str) else names))
                object.__setattr__(self, name, folded)

    @cached_property
    def _period(self) -> tuple[float, float]:
        start = midnight(self.since).timestamp() if self.since else float("-inf")
        return start, (midnight(self.until) + timedelta(days=1)).timestamp() if self.until else float("inf")

    def outside(self, community: str | None, when: float | None, *names: str | None) -> str | None:
        """Why a post is not wanted, if it is not. `names` are those that its author goes by."""
        if self.communities is not None and fold(community or "") not in self.communities:
            return "other community"
        if self.since or self.until:
            if when is None:
                return "no time"
            if not self._period[0] <= when < self._period[1]:
                return "outside the dates"
        if self.authors is not None:
            for name in names:
                if name and fold(name) in self.authors:
                    return None
            return "other author"
        return None

    def is_bot(self, text: str, *names: str | None) -> bool:
        """Whether a post is a bot's, by the account's name or by the footer that bots sign with."""
        known = [name for name in names if name]
        if self.bots and any(fold(name) in self.bots for name in known):
            return True
        if self.keep_bots:
            return False
        for name in known:
            if name.lower() in KNOWN_BOTS or (_BOT_NAME.search(name) and not _NOT_A_BOT.search(name)):
                return True
        return "bot" in text and bool(_BOT_FOOTER.search(re.sub(r"\^|\*|\\|&#32;", "", text[-600:])))


def read_names(path: str | Path, role: str = "author") -> frozenset[str]:
    """Names from a `.txt` file with one a line, or from the column of a table that plays `role`."""
    from curate.curation.tables import as_text, find_column, read_chunks  # `collect` needs no pandas.

    path, options = Path(path), TableOptions()
    if path.suffix.lower() == ".txt":
        return frozenset(name for term in read_terms(path) for name in term.split())
    names: set[str] = set()
    for chunk in read_chunks(path):
        column = find_column(chunk.columns, role, options, source=path, required=True)
        names.update(as_text(chunk[str(column)]).dropna())
    return frozenset(names)
