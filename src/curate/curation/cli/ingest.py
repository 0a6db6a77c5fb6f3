"""`curate ingest`."""

from datetime import datetime
from pathlib import Path

import click

from curate.curation.cli.options import (
    DAY,
    INPUT_FILE,
    OUTPUT,
    json_option,
    names,
    note,
    print_json,
    table_options,
)
from curate.schemas import TableOptions, shown, some


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--out", required=True, type=OUTPUT, help="The table to write, such as posts.parquet.")
@click.option("--community", multiple=True, metavar="A,B", callback=names, help="Keep these communities.")
@click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day to keep, in UTC.")
@click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The last day to keep, in UTC.")
@click.option("--author", multiple=True, metavar="A,B", callback=names, help="Keep these authors.")
@click.option("--authors", type=INPUT_FILE, help="Keep the authors in this table, or .txt list.")
@click.option("--bot", multiple=True, metavar="A,B", callback=names, help="Further accounts to leave out.")
@click.option("--keep-bots", is_flag=True, help="Keep the accounts that look like bots.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Carry over a further column or JSON field.")
@click.option(
    "--workers", type=click.IntRange(min=1), default=1, help="Processes to filter in.  [default: 1]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Filter on this Dask cluster.")
@table_options()
@json_option
def command(
    files: tuple[Path, ...],
    out: Path,
    community: list[str],
    since: datetime | None,
    until: datetime | None,
    author: list[str],
    authors: Path | None,
    bot: list[str],
    keep_bots: bool,
    keep: tuple[str, ...],
    workers: int,
    scheduler: str | None,
    table: TableOptions,
    as_json: bool,
) -> None:
    """Read Reddit dumps, tweets or tables, or folders of them, into one table of raw posts.

    Duplicates and bots are removed, replies are counted, and every row left out is accounted for. The output
    identifies people, so only you can read it.

    \b
    curate ingest RS_2021-*.zst RC_2021-*.zst --community bipolar,SuicideWatch -o private/posts.parquet
    curate ingest tweets.jsonl --since 2019-01-01 --until 2019-12-31 -o private/posts.parquet
    curate ingest dumps/ --authors private/cohort.parquet -o private/timelines.parquet
    """
    from tqdm import tqdm

    from curate.curation.ingest import Selection, ingest, read_names
    from curate.curation.tables import check_output

    check_output(out, [authors] if authors else [])
    people = {*author, *read_names(authors)} if authors else author or None
    selection = Selection(community or None, people, since, until, bot, keep_bots)
    with tqdm(unit=" rows", unit_scale=True, disable=None, leave=False) as bar:
        result = ingest(
            files,
            out,
            selection,
            table=table,
            keep=keep,
            workers=workers,
            scheduler=scheduler,
            progress=bar.update,
        )

    for path, numbers in result.bad_lines.items():
        note(f"{path}: left out line {some(numbers, most=10)}, which could not be read as a post.")
    if result.cut_cells:
        note(f"{result.cut_cells:,} lists of posts were cut short. Each gave its posts up to the cut.")
    if result.communities_not_found:
        note(f"No post is from {some(result.communities_not_found)}. Check the spelling.")
    if result.columns_not_kept:
        note(
            f"Not carried over: {some(map(shown, result.columns_not_kept))}. To keep one, add --keep COLUMN."
        )
    if as_json:
        print_json(vars(result))
    else:
        click.echo(result.table().text())
