"""Fetching named communities from Reddit's API into a folder that `ingest` reads."""

import configparser
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curate.curation.extras import require
from curate.curation.files import write_text
from curate.curation.ingest.selection import fold, midnight
from curate.schemas import CurateError, shown

#: Reddit lists a community's newest 1,000 submissions and then stops, without saying so.
LISTING_LIMIT = 1000
#: Removed submissions count towards the limit, so a listing this long has probably met it.
_NEAR_THE_LIMIT = 900
_FIELDS = ("id", "created_utc", "score", "title", "selftext", "num_comments", "body", "link_id", "parent_id")
_RESUME = "What was fetched is kept: run the same command again to go on."


@dataclass
class Collected:
    """What one run fetched from one community."""

    community: str
    fetched: int = 0
    unchanged: int = 0
    comments: int = 0
    oldest: date | None = None
    #: Whether the listing seems to have ended at Reddit's limit, with older submissions out of reach.
    truncated: bool = False


def collect(
    communities: Iterable[str],
    folder: str | Path,
    *,
    since: date | None = None,
    comments: bool = True,
    site: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> list[Collected]:
    """Save each community's newest threads as `FOLDER/COMMUNITY/ID.jsonl`, in the form of a dump.

    A thread's file appears whole or not at all, and is fetched again only if its number of comments changes.
    So a run that was stopped resumes, and a later run adds what is new. PRAW finds the credentials, in the
    section `site` of its praw.ini or in the environment, and waits as Reddit's rate headers ask.
    """
    typed = [communities] if isinstance(communities, str) else list(communities)
    names = list(dict.fromkeys(map(fold, typed)))
    for name in names:
        if not re.fullmatch(r"\w{2,21}", name, re.ASCII):
            raise CurateError(
                f"{shown(name)} is not the name of a community. Write it as bipolar or r/bipolar."
            )
    if any(re.match(r"(?i)\s*(?:/?u/|@|(?:/?r/)?u_)", name) for name in typed):
        raise CurateError("That names a person's profile. curate collects communities, and watches no one.")
    reddit = _connect(site)
    errors = require("prawcore", extra="reddit").exceptions
    results = []
    for name in names:
        try:
            results.append(_community(reddit, name, Path(folder), since, comments, progress))
        except (errors.Forbidden, errors.NotFound, errors.Redirect, errors.UnavailableForLegalReasons):
            raise CurateError(
                f"Reddit will not show r/{name}: it is private, banned or misspelt, or your application has "
                "not been given access."
            ) from None
        except errors.TooManyRequests:
            raise CurateError(f"Reddit asks for fewer requests. Wait ten minutes. {_RESUME}") from None
        except errors.PrawcoreException as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status == 401 or isinstance(error, errors.OAuthException):
                raise CurateError("Reddit refused the credentials. Check the client id and secret.") from None
            what = f"answered with status {status}" if status else "could not be reached"
            raise CurateError(f"Reddit {what}. {_RESUME}") from None
    return results


def _connect(site: str | None) -> Any:
    praw = require("praw", extra="reddit")
    try:
        agent = f"python:curate:{version('curate')} (research data collection)"
        reddit = praw.Reddit(site, user_agent=agent, check_for_updates=False)
    except (praw.exceptions.ClientException, configparser.Error):  # A parsing error would quote the secret.
        raise CurateError(
            "Found no credentials for Reddit. Register an application with Reddit, then set praw_client_id and "
            "praw_client_secret in the environment, or put them in a praw.ini and name its section with --site."
        ) from None
    reddit.read_only = True
    return reddit


def _community(
    reddit: Any,
    name: str,
    folder: Path,
    since: date | None,
    comments: bool,
    progress: Callable[[int], object] | None,
) -> Collected:
    result = Collected(name)
    start = midnight(since).timestamp() if since else 0
    for submission in reddit.subreddit(name).new(limit=LISTING_LIMIT):
        record: dict[str, Any] = _record(submission) | {"with_comments": comments}
        if record["created_utc"] < start:
            return result
        result.oldest = datetime.fromtimestamp(record["created_utc"], UTC).date()
        if not re.fullmatch(r"[a-z0-9]+", record["id"]):
            raise CurateError(f"The server's listing of r/{name} is not Reddit's.")
        path = folder / name / f"{record['id']}.jsonl"
        if _is_current(path, record):
            result.unchanged += 1
        else:
            thread = [record]
            if comments and record["num_comments"]:
                submission.comments.replace_more(limit=None)
                thread += map(_record, submission.comments.list())
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            write_text(path, "".join(json.dumps(post) + "\n" for post in thread), private=True)
            result.fetched += 1
            result.comments += len(thread) - 1
        if progress:
            progress(1)
    result.truncated = result.fetched + result.unchanged >= _NEAR_THE_LIMIT
    return result


def _record(post: Any) -> dict[str, Any]:
    # Asking PRAW for a field that a post lacks would cost a request.
    given = vars(post)
    names = {key: given.get(key) and str(given[key]) for key in ("author", "subreddit")}
    return {key: given[key] for key in _FIELDS if key in given} | names


def _is_current(path: Path, record: dict[str, Any]) -> bool:
    try:
        with path.open(encoding="utf-8") as file:
            saved = json.loads(file.readline())
    except (FileNotFoundError, ValueError):
        return False
    if not record["with_comments"]:
        return True
    return bool(saved.get("with_comments")) and saved.get("num_comments") == record["num_comments"]
