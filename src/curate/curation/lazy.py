"""Packages whose names load on first use, so that a command imports only the libraries that it needs."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any


def lazy_names(package: str, **modules: Sequence[str]) -> Callable[[str], Any]:
    """A module-level `__getattr__` that finds each name in the submodule under which it is listed."""

    def find(name: str) -> Any:
        for module, names in modules.items():
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
