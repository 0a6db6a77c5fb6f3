"""Packages that only some commands need."""

from importlib import import_module
from typing import Any

from curate.schemas import CurateError


def require(module: str, *, extra: str) -> Any:
    """Import a module that an extra provides, or give the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise CurateError(
            f"This needs the package '{error.name}', which comes with curate's '{extra}' extra. "
            f'In your clone of curate, run: pip install ".[{extra}]"'
        ) from None
