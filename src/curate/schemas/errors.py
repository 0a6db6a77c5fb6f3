"""The one error that bad input raises, and the wording that its messages share."""

from collections.abc import Iterable

from pydantic import ValidationError


class CurateError(Exception):
    """Bad input. The message names the cause and the remedy, and holds no post text, name or key."""


def some(values: Iterable[object], *, most: int = 5) -> str:
    """List the first few values and count the rest, as in `2, 3, 4 and 96 more`."""
    listed = [str(value) for value in values]
    head = ", ".join(listed[:most])
    return head if len(listed) <= most else f"{head} and {len(listed) - most:,} more"


def shown(value: object) -> str:
    """Quote a label, number or date. A longer value may be a post in the wrong column, so it is withheld."""
    text = str(value)
    if len(text) > 32 or len(text.split()) > 3 or not text.isprintable() or "@" in text:
        return f"a value of {len(text):,} characters"
    return f"'{text}'"


def invalid(source: object, error: ValidationError) -> CurateError:
    """Reword Pydantic's error without the rejected input, which Pydantic would quote."""
    faults = (
        f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors(include_input=False)
    )
    return CurateError(f"{source} is not valid. " + "; ".join(faults))
