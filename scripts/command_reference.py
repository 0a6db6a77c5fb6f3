"""Writes docs/commands.md from the commands' own help. A test checks that the page is current."""

from collections.abc import Iterator
from pathlib import Path

import click

from curate.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"


def sections(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(command, parent, info_name=name, terminal_width=100, **main.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from sections(command.get_command(context, child), child, context)


def reference() -> str:
    head = "# Commands\n\nMade from `--help` by `scripts/command_reference.py`.\n"
    return "\n".join([head, *sections(main, "curate", None)])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
