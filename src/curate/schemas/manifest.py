"""The manifest of a release: what it holds, and where that came from."""

from typing import Final

from pydantic import Field, JsonValue

from curate.schemas.base import Model
from curate.schemas.scheme import Scheme
from curate.schemas.settings import DeidentifySettings

RELEASE_FORMAT: Final = 1


class Manifest(Model):
    """`manifest.json`. It holds no clock time and no path, so the same inputs give the same bytes."""

    format_version: int = RELEASE_FORMAT
    name: str
    version: str = Field(default="1.0.0", pattern=r"^\d+\.\d+\.\d+$")
    terms: str | None = Field(default=None, description="The terms of use, if not the default ones.")
    scheme: Scheme
    synthetic: bool = Field(default=False, description="The posts are invented.")
    has_text: bool = Field(default=True, description="False in the copy for open sharing.")
    deidentify: DeidentifySettings = Field(
        default=DeidentifySettings(), description="Less its terms to mask and its recognisers."
    )
    counts: dict[str, int] = Field(default={})
    unlabelled: tuple[str, ...] = Field(default=(), description="Questions with no label at all.")
    provenance: dict[str, JsonValue] = Field(default={})
    checksums: dict[str, str] = Field(default={}, description="The SHA-256 of each other file, by name.")
