"""One person's work on one item, whichever tool and format held it."""

from dataclasses import dataclass
from typing import Final

#: The key of a task's data that holds curate's opaque id, and the name of the form's flags.
TASK_FIELD: Final = "curate_task"
FLAGS_FIELD: Final = "_flags"


@dataclass(slots=True)
class Annotation:
    """An annotation as typed: nothing in it has been checked against a scheme."""

    row: int
    item: str
    rater: str
    answers: dict[str, list[str]]
    editor: str | None = None
    """Who saved it last, where the format says."""
    skipped: bool = False
    rated_at: str | None = None
    seconds: float | None = None
    text: str | None = None
