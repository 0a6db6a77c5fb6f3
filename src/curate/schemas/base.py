"""What every stored model shares: strict fields, readers of plain text and TOML, and the format-version check."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from curate.schemas.errors import CurateError


class Model(BaseModel):
    """An immutable model in which a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


def read_text(path: str | Path, *, exact: bool = False) -> str:
    """Read a user's text file, which is UTF-8 with or without a byte-order mark.

    An accent becomes one character with its letter, unless `exact`: settings hold paths and patterns.
    """
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CurateError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return text if exact else unicodedata.normalize("NFC", text)


def read_terms(path: str | Path) -> list[str]:
    """Read a list, such as a lexicon, whose entries are parted by commas, semicolons, tabs or lines."""
    return [term for entry in re.split(r"[,;\t\n]", read_text(path)) if (term := entry.strip().strip('"'))]


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file, naming it in any error."""
    try:
        return tomllib.loads(read_text(path, exact=True))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CurateError(f"{path} is not valid TOML: {error}") from None


def check_format(source: object, found: object, newest: int) -> None:
    """Refuse what a later curate wrote, before its unknown fields give a more puzzling error."""
    if isinstance(found, int) and found > newest:
        raise CurateError(
            f"{source} has format version {found}, and this curate reads up to {newest}. Upgrade curate."
        )
