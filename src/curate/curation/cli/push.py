"""`curate push`."""

import dataclasses
from pathlib import Path

import click

from curate.curation.cli.options import json_option, note, pairs, print_json, study_option
from curate.curation.report import Table
from curate.curation.study import Study

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=600,
    show_default=True,
    help="Seconds to wait for an answer.",
)


@click.command()
@click.option("--round", "name", metavar="NAME", help="Only this round. By default, all unfinished work.")
@click.option(
    "--account",
    "accounts",
    multiple=True,
    metavar="PERSON=EMAIL",
    callback=pairs,
    help="A person's account on a team's server, where their name does not find it.",
)
@timeout_option
@study_option
@json_option
def command(
    name: str | None, accounts: dict[str, str], timeout: float, study: Path | None, as_json: bool
) -> None:
    """Send each person their work. Running it again never makes a second copy.

    It uses the servers of `curate studio up`, or a team's own if LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY are set.

    \b
    curate push
    curate push --round main-1 --account ana=a.silva@example.org
    """
    from curate.curation.studio.push import push_round

    pushed = push_round(Study.open(study), name, accounts=accounts, timeout=timeout)
    rows = [
        [
            one.round,
            one.rater,
            f"{one.unit}s",
            one.added,
            one.updated,
            one.removed,
            one.open,
            one.held,
            one.url,
        ]
        for one in pushed.projects
        if not one.problem and any([one.added, one.updated, one.removed, one.open, one.held])
    ]
    if as_json:
        print_json(dataclasses.asdict(pushed))
    elif rows:
        header = ["round", "person", "items", "added", "updated", "removed", "open", "held back", "project"]
        click.echo(Table("", header, rows).text())
    if problems := dict.fromkeys(one.problem for one in pushed.projects if one.problem):
        raise click.ClickException("\n".join(problems))
    if pushed.shared:
        note("On a shared server anyone can open anyone's project, so blindness rests on trust.")
    note("Next, once people have annotated: curate pull" if rows else "There is nothing to send.")
