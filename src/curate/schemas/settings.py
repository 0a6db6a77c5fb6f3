"""Settings: a study's, as `study.toml` holds them, and the table reader's."""

from typing import Final, Literal, Self

from pydantic import Field, model_validator

from curate.schemas.base import Model

STUDY_FORMAT: Final = 1


class DeidentifySettings(Model):
    """What a study adds to the default de-identification."""

    keep: tuple[str, ...] = Field(default=(), description="Terms that are never masked.")
    mask: tuple[str, ...] = Field(default=(), description="Terms that are always masked.")
    recognisers: tuple[str, ...] = Field(default=(), description="The study's own Presidio recognisers.")
    model: str | None = Field(default=None, description="A hub model to use in place of the shipped tagger.")


class StudySettings(Model):
    """Who works on a study, and under which rules. The scheme sits beside it, in `scheme.toml`."""

    format_version: int = STUDY_FORMAT
    name: str
    annotators: tuple[str, ...] = ()
    experts: tuple[str, ...] = ()
    batch_cap: int | None = Field(
        default=None, ge=1, description="The most open items that one person holds."
    )
    synthetic: bool = Field(default=False, description="The posts are invented, and every report says so.")
    terms: str | None = Field(default=None, description="The terms of use that a release's datasheet gives.")
    deidentify: DeidentifySettings = DeidentifySettings()

    @model_validator(mode="after")
    def _distinct_people(self) -> Self:
        people = [name.strip().casefold() for name in (*self.annotators, *self.experts)]
        if not all(people) or len(set(people)) < len(people):
            raise ValueError("each annotator and expert needs a name of their own")
        return self


class TableOptions(Model):
    """What the table reader cannot work out from a file alone."""

    columns: dict[str, str] = Field(default={}, description="A column's name for each role; '' for none.")
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    spellings: dict[str, str] = Field(default={}, description="The level that each misspelt label means.")
