"""`curate studio`."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from curate.curation.cli.options import json_option, note, print_json, study_option
from curate.curation.studio import install as installer
from curate.curation.studio.servers import Server, list_servers, start_servers, stop_servers
from curate.curation.study import Study


@click.group()
def command() -> None:
    """Run a Label Studio server for each annotator, so that nobody can see another's labels.

    \b
    curate studio up          # everyone with unfinished work
    curate studio up dee      # one person
    curate studio down
    """


def _warn_of_install() -> None:
    if not installer.is_installed():
        note(f"Installing Label Studio in {installer.home()}. It takes a few minutes and about 900 MB, once.")


def _show(servers: Iterable[Server], *, as_json: bool) -> None:
    from curate.curation.report import Table

    header = ["person", "address", "login", "password", "running"]
    rows = [[server.rater, server.url, server.login, server.password, server.running] for server in servers]
    if as_json:
        print_json({"servers": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        click.echo(Table("", header, rows).text())


@command.command()
@click.argument("people", nargs=-1)
@study_option
@json_option
def up(people: tuple[str, ...], study: Path | None, as_json: bool) -> None:
    """Start the servers of PEOPLE, or of everyone with unfinished work, and print their logins."""
    opened = Study.open(study)
    _warn_of_install()
    _show(start_servers(opened, people), as_json=as_json)
    if os.environ.get("LABEL_STUDIO_URL"):
        note("LABEL_STUDIO_URL is set, so `curate push` sends new work there. Unset it to use these servers.")
    note("Give each person their own line alone. The servers answer only on this machine. Next: curate push")


@command.command()
@click.argument("people", nargs=-1)
@study_option
def down(people: tuple[str, ...], study: Path | None) -> None:
    """Stop the servers of PEOPLE, or all. Their annotations stay, whether or not they were pulled."""
    stopped = stop_servers(Study.open(study), people)
    click.echo(f"Stopped the servers of {', '.join(stopped)}." if stopped else "No server was running.")


@command.command("list")
@study_option
@json_option
def list_(study: Path | None, as_json: bool) -> None:
    """Print every server's address and login again."""
    _show(list_servers(Study.open(study)).values(), as_json=as_json)


@command.command()
def install() -> None:
    """Install Label Studio now, as before working offline. CURATE_STUDIO_DIR chooses where."""
    _warn_of_install()
    click.echo(f"Label Studio {installer.SERVER_VERSION} is in {installer.install()}.")
