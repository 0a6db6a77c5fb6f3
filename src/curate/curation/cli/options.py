"""Options and output that several commands share."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from curate.schemas import TableOptions

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT = click.Path(path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Makes a run repeat."
)
study_option = click.option(
    "--study",
    type=INPUT_FOLDER,
    help="The study's folder. By default, the one that the current folder is in.",
)


def pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """A click callback that reads repeated `A=B` options."""
    if not all("=" in value for value in values):
        raise click.BadParameter(f"write it as {param.metavar}.")
    return dict(value.split("=", 1) for value in values)


def names(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """A click callback that reads repeated `A,B` options."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def table_options(*, labels: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Add the table reader's options to a command, which receives them as `table: TableOptions`."""
    options = [
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="ROLE=NAME",
            callback=pairs,
            help="The column that plays a role, such as text=message. An empty NAME means none does.",
        ),
        click.option(
            "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 03/04/2021."
        ),
        click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8, such as cp1252."),
        click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook that has several."),
    ]
    if labels:
        options.append(
            click.option(
                "--map",
                "spellings",
                multiple=True,
                metavar="TYPED=LEVEL",
                callback=pairs,
                help="Read a misspelt label as a level. An empty LEVEL reads it as missing.",
            )
        )

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def gathered(*args: Any, **given: Any) -> Any:
            fields = {name: given.pop(name, None) for name in TableOptions.model_fields}
            return function(*args, table=TableOptions(**{k: v for k, v in fields.items() if v}), **given)

        return functools.reduce(lambda inner, option: option(inner), reversed(options), gathered)

    return decorate


def note(message: str) -> None:
    """Tell the user something that is not the result, on standard error."""
    click.echo(message, err=True)


def print_json(document: object) -> None:
    """Print the one JSON document of `--json`."""
    click.echo(json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=str))
