"""`curate withdraw`."""

from pathlib import Path

import click

from curate.curation.cli.options import json_option, note, print_json, study_option


@click.command()
@click.argument("author", required=False)
@click.confirmation_option(prompt="This deletes the author's posts and every annotation of them. Go on?")
@study_option
@json_option
def command(author: str | None, study: Path | None, as_json: bool) -> None:
    """Remove an AUTHOR from the study, its servers, the cache and every later release.

    AUTHOR is a username or a pseudonym. Leave it out to be asked, which keeps it out of your shell's history.

    \b
    curate withdraw
    curate withdraw author-0123456789abcdef --yes
    """
    from curate.curation.study import Study
    from curate.curation.withdrawal import withdraw

    done = withdraw(Study.open(study), author or click.prompt("Username or pseudonym", err=True))
    if as_json:
        print_json(done.model_dump())
    else:
        click.echo(f"Removed {done.author} and their {done.posts:,} posts.")
        for path in (*done.releases, *done.files):
            click.echo(f"Still in {path}, which you must delete yourself.")
    note("Your raw files, copies made with -o, and models trained on earlier releases are as they were.")
