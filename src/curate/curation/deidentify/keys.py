"""The secret key, and the pseudonyms and time offsets that come from it."""

import hmac
import re
import secrets
import unicodedata
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_config_path

from curate.curation.files import write_text
from curate.schemas import CurateError

Kind = Literal["author", "post", "rater"]

_PSEUDONYM = re.compile(r"(author|post|rater)-[0-9a-f]{16}")
_SHORTEST_KEY, _LONGEST_KEY = 16, 4096
_DAY, _JITTER = 86_400, 15 * 60
_DAYS = [days for days in range(-13, 14) if days]  # With the jitter, under 14 days; and never the true day.


def default_key_path() -> Path:
    """The key used outside a study. It is the user's own, so pseudonyms agree across files and folders."""
    return user_config_path("curate") / "key"


def load_key(path: str | Path) -> bytes:
    """Read a key, first making it, readable by its owner alone, if it does not exist."""
    path = Path(path)
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = path.with_name(f".{path.name}.lock")
        with FileLock(lock):  # Two first runs at once must not end up with different keys.
            if not path.exists():
                write_text(path, secrets.token_hex(32) + "\n", private=True)
        lock.unlink(missing_ok=True)
    with path.open("rb") as file:
        key = file.read(_LONGEST_KEY + 1).strip()
    if not _SHORTEST_KEY <= len(key) <= _LONGEST_KEY - 2:
        raise CurateError(
            f"{path} is not a key, which holds {_SHORTEST_KEY} to 4,000 secret bytes. "
            "Name a file that does not exist yet, and one is made."
        )
    return key


def pseudonym(key: bytes, kind: Kind, name: object) -> str:
    """A name that only the key's holder can link to `name`. A pseudonym is its own pseudonym.

    People's names are one in any letter case, and with or without `u/` or `@`. Ids are exact.
    """
    text = str(name).strip()
    if is_pseudonym(text) and text.startswith(kind):
        return text
    if kind != "post":
        text = re.sub(r"\A(?:/?u/|@)", "", unicodedata.normalize("NFKC", text).casefold())
    return f"{kind}-{digest(key, kind, text)[:16]}"


def is_pseudonym(value: object) -> bool:
    """Whether `value` has the form that `pseudonym` gives."""
    return isinstance(value, str) and bool(_PSEUDONYM.fullmatch(value))


def time_offset(key: bytes, owner: str) -> int:
    """The seconds by which the times of `owner`, a pseudonym, move: whole days, and up to 15 minutes."""
    day, jitter = divmod(int(digest(key, "time", owner), 16), 2 * _JITTER + 1)
    return _DAYS[day % len(_DAYS)] * _DAY + jitter - _JITTER


def digest(key: bytes, purpose: str, text: str) -> str:
    """A keyed hash. Each purpose has its own, so none says anything about another."""
    return hmac.digest(key, f"{purpose}\0{text}".encode(errors="surrogatepass"), "sha256").hex()
