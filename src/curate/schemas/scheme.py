"""A scheme: the questions that annotators answer, and the levels of each.

The Label Studio form, validation, the order used by agreement, the model heads and the datasheet all derive
from it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, ValidationError, model_validator

from curate.schemas.base import Model, read_text, read_toml
from curate.schemas.errors import CurateError, invalid

Unit = Literal["post", "author"]
Kind = Literal["nominal", "ordinal", "set"]

SET_SEPARATOR = "|"
_BUILTIN = Path(__file__).with_name("builtin")
BUILTIN_SCHEMES = tuple(sorted(path.stem for path in _BUILTIN.glob("*.toml")))
_RESERVED = {"id", "item", "rater", "author", "text", "question", "value", "unit", "community", "created_at"}


def fold_label(text: str) -> str:
    """The form in which spellings are compared: `3`, `3.0` and ` 3 ` meet, as do `BD-I` and `bd i`."""
    text = text.strip().casefold().replace("−", "-")
    if number := re.fullmatch(r"([+-]?\d+)(?:[.,]0{1,2}|\.0+)?", text):
        return number[1].removeprefix("+")
    return re.sub(r"(?<=\w)[\s_‐-―-]+(?=\w)", " ", text)


def split_set(text: str) -> list[str]:
    """The members of a set as people and tools write one: `a|b`, `a; b`, `a#b` or `["a", "b"]`."""
    members = (part.strip().strip("'\"") for part in re.split(r"[|;,#+]", text.strip().strip("[]{}")))
    return [member for member in members if member]


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


class Level(Model):
    """One answer to a question."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    definition: str = ""
    spellings: tuple[str, ...] = Field(default=(), description="Other spellings that a file may use.")
    hotkey: Annotated[str, StringConstraints(pattern=r"^[a-z0-9]$")] | None = None
    off_scale: bool = Field(default=False, description="An answer for posts that has no place in the order.")


class Question(Model):
    """A question about a post or an author. An ordinal one lists its levels from lowest to highest."""

    name: Annotated[str, StringConstraints(min_length=1)]
    prompt: str = ""
    kind: Kind = "nominal"
    units: tuple[Unit, ...] = Field(default=("post",), min_length=1)
    levels: tuple[Level, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if repeated := _repeated(fold_label(level.name) for level in self.levels):
            raise ValueError(f"the level '{repeated[0]}' is listed twice")
        if self.kind == "set":
            if any(split_set(name) != [name] for name in self.names):
                raise ValueError("a set's level names cannot hold | ; , # or +, which separate its members")
        elif shared := [spelling for spelling, names in self._spellings.items() if len(names) > 1]:
            raise ValueError(f"the spelling '{shared[0]}' belongs to two levels")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """Every level's name."""
        return tuple(level.name for level in self.levels)

    @property
    def scale(self) -> tuple[str, ...]:
        """The names of the levels that are on the scale, in order."""
        return tuple(level.name for level in self.levels if not level.off_scale)

    def levels_for(self, unit: Unit) -> tuple[Level, ...]:
        """The levels that a post, or an author, may take."""
        return tuple(level for level in self.levels if unit == "post" or not level.off_scale)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        # In a set, one spelling such as "both" may stand for several members.
        found: dict[str, set[str]] = {}
        for level in self.levels:
            for spelling in (level.name, *level.spellings):
                found.setdefault(fold_label(spelling), set()).add(level.name)
        return found

    def parse(self, text: str) -> str | None:
        """The stored value that `text` spells, or None if it spells none.

        A set is stored as its members in the scheme's order, joined by `|`. The empty set is "".
        """
        chosen: set[str] = set()
        for part in map(fold_label, split_set(text) if self.kind == "set" else [text]):
            if part in self._spellings:
                chosen |= self._spellings[part]
            elif not (self.kind == "set" and part == "none"):
                return None
        return SET_SEPARATOR.join(name for name in self.names if name in chosen)


class Scheme(Model):
    """A named list of questions."""

    name: Annotated[str, StringConstraints(min_length=1)]
    description: str = ""
    questions: tuple[Question, ...] = Field(min_length=1)
    codebook: str | None = Field(default=None, description="The Markdown of a study's own codebook.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if repeated := _repeated(fold_label(question.name) for question in self.questions):
            raise ValueError(f"the question '{repeated[0]}' is listed twice")
        for question in self.questions:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", question.name):
                raise ValueError(f"name the question '{question.name}' with letters, digits and _ alone")
            if question.name.casefold() in _RESERVED:
                raise ValueError(f"'{question.name}' is a column of curate's tables; rename that question")
            if len(question.scale) < (1 if question.kind == "set" else 2):
                raise ValueError(f"the question '{question.name}' needs at least two levels on its scale")
        hotkeys = (level.hotkey for question in self.questions for level in question.levels)
        if repeated := _repeated(filter(None, hotkeys)):
            raise ValueError(f"the hotkey '{repeated[0]}' is used twice")
        return self

    def question(self, name: str) -> Question:
        """The question of that name, in any letter case."""
        for question in self.questions:
            if fold_label(question.name) == fold_label(name):
                return question
        known = ", ".join(question.name for question in self.questions)
        raise CurateError(f"The scheme '{self.name}' has no question '{name}'. It has: {known}.")

    def asked_of(self, unit: Unit) -> tuple[Question, ...]:
        """The questions asked of each post, or of each author."""
        return tuple(question for question in self.questions if unit in question.units)

    @property
    def risk(self) -> Question:
        """The question that models predict: the first ordinal one, or else the first."""
        return next((q for q in self.questions if q.kind == "ordinal"), self.questions[0])


def load_scheme(source: str | Path | Scheme) -> Scheme:
    """A built-in scheme by name, or a user's own from a TOML file.

    >>> load_scheme("bipolar").risk.scale
    ('indicator', 'ideation', 'behavior', 'attempt')
    """
    if isinstance(source, Scheme):
        return source
    name = str(source).casefold()
    path = _BUILTIN / f"{name}.toml" if name in BUILTIN_SCHEMES else Path(source)
    if not path.is_file():
        raise CurateError(
            f"There is no scheme '{source}'. Name one of {', '.join(BUILTIN_SCHEMES)}, or a TOML file."
        )
    fields = read_toml(path)
    if codebook := fields.pop("codebook_file", None):
        try:
            fields["codebook"] = read_text(path.parent / str(codebook))
        except OSError:
            raise CurateError(f"{path}: codebook_file must name a UTF-8 file; found '{codebook}'.") from None
    try:
        return Scheme.model_validate(fields)
    except ValidationError as error:
        raise invalid(path, error) from None
