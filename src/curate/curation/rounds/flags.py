"""Posts in which an annotator saw an identifier, and what the coordinator does about them."""

import hashlib
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from curate.curation.ledger import Ledger, now, open_ledger
from curate.curation.rounds.labels import coordinator_dropped, standing
from curate.curation.rounds.reassignment import close
from curate.curation.rounds.records import WAITING, assignments_in
from curate.curation.study import Study
from curate.schemas import CurateError

PLACEHOLDER = "[REMOVED]"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def open_flags(ledger: Ledger, posts: pd.DataFrame) -> list[str]:
    """The posts that were flagged and not dealt with since. A flag on an author covers all their posts.

    A mended post opens again if its text changes, as it does when the raw file is de-identified anew.
    """
    flags = dict(
        ledger.rows(
            "SELECT item, max(pulled_at) FROM responses JOIN assignments USING (task) WHERE identifier GROUP BY item"
        )
    )
    repairs = {item: rest for item, *rest in ledger.rows("SELECT * FROM repairs ORDER BY rowid")}
    mended = {item for (item,) in ledger.rows("SELECT item FROM repairs WHERE action = 'mended'")}
    suspects = posts[posts["id"].isin([*flags, *mended]) | posts["author"].isin(flags)]
    found = []
    for post, author, text in suspects[["id", "author", "text"]].to_numpy():
        action, digest, at = repairs.get(post, (None, None, ""))
        if action != "dropped" and (
            digest != _digest(text) or at < max(flags.get(post, ""), flags.get(author, ""))
        ):
            found.append(post)
    return found


def flagged_posts(study: Study) -> list[str]:
    """The ids of the posts with an open identifier flag. None may be released."""
    with open_ledger(study) as ledger:
        return open_flags(ledger, study.posts())


def find_posts(posts: pd.DataFrame, ids: Iterable[str]) -> pd.DataFrame:
    """The posts with these ids, and those by these authors."""
    wanted = set(ids)
    found = posts[posts["id"].isin(wanted) | posts["author"].isin(wanted)]
    if wanted - set(found["id"]) - set(found["author"]):
        raise CurateError(
            "The study has no post or author with that id. `curate round flags` lists the flagged ones."
        )
    return found


def _repair(ledger: Ledger, posts: pd.DataFrame, action: str) -> None:
    at = now()
    ledger.append(
        "repairs", [(post, action, _digest(text), at) for post, text in posts[["id", "text"]].to_numpy()]
    )


def mend_post(study: Study, item: str, terms: Sequence[str]) -> int:
    """Mask terms in a post and in its author's other posts, close its flag, and count the posts changed.

    `item` may also be an author. A term matches whole words in any letter case, and is stored nowhere.
    """
    if not terms or not all(term.strip() for term in terms):
        raise CurateError("Give the words to mask.")
    patterns = [r"(?<![^\W_])" + r"\s+".join(map(re.escape, term.split())) + r"(?![^\W_])" for term in terms]
    with open_ledger(study, write=True) as ledger:
        posts = study.posts()
        named = find_posts(posts, [item])
        own = posts[posts["id"].isin(named["id"]) | posts["author"].isin(named["author"].dropna())]
        for number, pattern in enumerate(patterns, 1):
            if not any(re.search(pattern, text, re.IGNORECASE) for text in own["text"]):
                raise CurateError(
                    f"Term {number} is in none of this author's posts as a whole word. Check its spelling."
                )
        # Existing placeholders match first and are kept, so that a term such as "person" cannot break one.
        finder = re.compile(rf"(\[[A-Z_\d]+\])|(?i:{'|'.join(sorted(patterns, key=len, reverse=True))})")
        after = own.assign(
            text=[finder.sub(lambda found: found[1] or PLACEHOLDER, text) for text in own["text"]]
        )
        changed = after["text"] != own["text"]
        # Another post's own flag may be about another identifier, and a dropped post stays dropped.
        dropped = after["id"].isin(coordinator_dropped(ledger))
        untouched = after["id"].isin(open_flags(ledger, posts)) | dropped
        is_named = after["id"].isin(named["id"]) & ((after["id"] == item) | ~dropped)
        _repair(ledger, after[is_named | (changed & ~untouched)], "mended")
        study.add_posts(after[changed])
    return int(changed.sum())


def keep_posts(study: Study, ids: Iterable[str]) -> int:
    """Close the flags of posts that hold no identifier after all, or bring back posts that were dropped.

    Earlier verdicts that such a post is off topic no longer count, so it may need adjudicating.
    """
    ids = list(ids)
    with open_ledger(study, write=True) as ledger:
        posts = find_posts(study.posts(), ids)
        # A dropped post comes back only by its own id, never with its author's.
        _, dropped = standing(ledger, study.scheme)
        posts = posts[posts["id"].isin(ids) | ~posts["id"].isin(dropped)]
        _repair(ledger, posts, "kept")
    return len(posts)


def drop_posts(study: Study, ids: Iterable[str]) -> int:
    """Leave posts, or all of an author's, out of rounds and releases. Their ratings stay in the ledger."""
    ids = list(ids)
    with open_ledger(study, write=True) as ledger:
        posts, work = find_posts(study.posts(), ids), assignments_in(ledger)
        _repair(ledger, posts, "dropped")
        close(
            ledger,
            work.loc[work["item"].isin([*ids, *posts["id"]]) & work["state"].isin(WAITING), "task"],
            "dropped",
        )
    return len(posts)
