"""`curate status`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from curate.curation.cli.options import json_option, print_json, study_option
from curate.curation.report import Table
from curate.curation.study import Study

if TYPE_CHECKING:
    from curate.curation.rounds import Status


def label_lines(status: "Status") -> list[str]:
    """How many labels are settled and unsettled, and why."""
    return [
        f"{title}: {sum(counts.values()):,} ({', '.join(f'{count:,} {name}' for name, count in counts.items())})"
        for title, counts in (("Settled labels", status.settled), ("Unsettled labels", status.unsettled))
        if counts
    ]


@click.command()
@study_option
@json_option
def command(study: Path | None, as_json: bool) -> None:
    """Say how far each person is, how long the rest will take, and what to run next.

    \b
    curate pull && curate status
    """
    from curate.curation.rounds import study_status
    from curate.curation.studio.servers import list_servers

    opened = Study.open(study)
    serving = [rater for rater, server in list_servers(opened).items() if server.running]
    status = study_status(opened, serving=None if os.environ.get("LABEL_STUDIO_URL") else serving)
    if as_json:
        print_json(status.model_dump(mode="json"))
        return
    parts = [f"{status.name}: {status.posts:,} posts by {status.authors:,} authors, scheme {status.scheme}"]
    if status.progress:
        header = [
            "round",
            "person",
            "done",
            "skipped",
            "open",
            "unsent",
            "set aside",
            "s/item",
            "a day",
            "hours left",
            "days left",
        ]
        rows = [list(one.model_dump().values()) for one in status.progress]
        parts.append(Table("", header, rows, digits=1).text())
    posts = {"Posts with an open identifier flag": status.flagged, "Posts dropped": status.dropped}
    parts.append(
        "\n".join([*label_lines(status), *(f"{title}: {count:,}" for title, count in posts.items() if count)])
    )
    parts.append(f"{status.why}\nNext: {status.next}")
    click.echo("\n\n".join(filter(None, parts)))
