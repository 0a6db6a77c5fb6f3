"""The options that `train` and `compare` share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from curate.curation.cli.options import pairs, seed_option
from curate.modeling.catalogue import TASKS

_SHORTHANDS = {
    "levels": click.option("--levels", type=int, help="Merge the scale to this many levels."),
    "observe": click.option(
        "--observe", type=int, help="Months of posts to read, for `future`.  [default: 6]"
    ),
    "forecast": click.option("--forecast", type=int, help="Months to forecast, for `future`.  [default: 1]"),
    "encoder": click.option("--encoder", metavar="NAME", help="A sentence-transformers model or folder."),
}


def value_lists(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, list[Any]]:
    """A click callback that reads repeated `NAME=A,B` options. An empty value leaves the setting unset."""
    listed = pairs(ctx, param, values).items()
    return {_setting(name): [value.strip() or None for value in text.split(",")] for name, text in listed}


def _setting(name: str) -> str:
    return name.strip().replace("-", "_")


def evaluation_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of an evaluation. The command receives `task`, `settings`, `search` and `protocol`."""
    options = [
        click.option(
            "--task",
            type=click.Choice(list(TASKS), case_sensitive=False),
            help="By default, the one that the release's labels support.",
        ),
        *_SHORTHANDS.values(),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="NAME=VALUE",
            callback=pairs,
            help="A task's or a model's setting.",
        ),
        click.option(
            "--search",
            multiple=True,
            metavar="NAME=A,B",
            callback=value_lists,
            help="A model's setting to choose inside each training fold.",
        ),
        click.option("--trials", default=30, show_default=True, help="The most points of the search to try."),
        click.option("--folds", default=5, show_default=True, help="Folds, which share no author."),
        click.option("--repeats", default=1, show_default=True, help="Rounds of folds, to be averaged."),
        seed_option,
    ]

    @functools.wraps(function)
    def gathered(*, settings: dict[str, str], **given: Any) -> Any:
        from curate.modeling.catalogue import parse_settings
        from curate.modeling.evaluation.splits import Protocol
        from curate.modeling.progress import show_progress

        merged: dict[str, Any] = {_setting(name): value or None for name, value in settings.items()}
        merged |= {name: value for name in _SHORTHANDS if (value := given.pop(name)) is not None}
        fields = {name: given.pop(name) for name in ("trials", "folds", "repeats", "seed")}
        with show_progress():
            return function(
                settings=merged, protocol=parse_settings(Protocol, fields, "the protocol"), **given
            )

    return functools.reduce(lambda inner, option: option(inner), reversed(options), gathered)
