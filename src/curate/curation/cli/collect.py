"""`curate collect`."""

from datetime import datetime
from pathlib import Path

import click

from curate.curation.cli.options import DAY, json_option, names, note, print_json


@click.command()
@click.argument("communities", nargs=-1, required=True, callback=names)
@click.option(
    "-o",
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to add to.",
)
@click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="Stop at submissions older than this day.")
@click.option("--comments/--no-comments", default=True, help="Fetch each thread's comments.  [default: yes]")
@click.option("--site", metavar="NAME", help="The section of your praw.ini that holds the credentials.")
@json_option
def command(
    communities: list[str], out: Path, since: datetime | None, comments: bool, site: str | None, as_json: bool
) -> None:
    """Fetch the newest threads of named communities from Reddit, with your own credentials.

    Set praw_client_id and praw_client_secret in the environment, or use a praw.ini. Run the same command again
    to resume, or to add what is new. Reddit lists 1,000 submissions at most: older ones need a dump.

    \b
    curate collect bipolar BipolarReddit -o private/collected
    curate ingest private/collected -o private/posts.parquet
    """
    from tqdm import tqdm

    from curate.curation.ingest import collect
    from curate.curation.report import Table

    with tqdm(unit=" threads", disable=None, leave=False) as bar:
        results = collect(communities, out, since=since, comments=comments, site=site, progress=bar.update)
    for result in results:
        if result.truncated:
            note(
                f"r/{result.community} goes back further than Reddit lists. Before {result.oldest}, use a dump."
            )
    if as_json:
        print_json({"communities": list(map(vars, results))})
    else:
        rows = [(r.community, r.fetched, r.unchanged, r.comments, r.oldest) for r in results]
        click.echo(
            Table("", ["community", "threads fetched", "unchanged", "comments", "oldest"], rows).text()
        )
