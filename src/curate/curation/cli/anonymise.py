"""`curate anonymise`: de-identify posts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.curation.cli.options import (
    INPUT_FILE,
    OUTPUT,
    json_option,
    note,
    print_json,
    study_option,
    table_options,
)
from curate.schemas import DeidentifySettings, some

if TYPE_CHECKING:
    from curate.curation.deidentify import Summary


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("-o", "--out", type=OUTPUT, help="The table to write. Without it, the posts join the study.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy an unknown column, as it is.")
@click.option("--spans", type=OUTPUT, help="Also write what was masked where, as JSON Lines.")
@click.option(
    "--key-file", type=OUTPUT, help="The key, made if missing. By default the study's, or else your own."
)
@click.option("--workers", type=click.IntRange(1, 1024), help="How many processes. By default, one a core.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, which will see the raw posts."
)
@click.option("--keep-term", multiple=True, metavar="TERM", help="Never mask this word or phrase.")
@click.option("--mask-term", multiple=True, metavar="TERM", help="Always mask this word or phrase.")
@click.option(
    "--recogniser",
    multiple=True,
    metavar="NAME",
    help="Add a Presidio recogniser: FILE.yaml, FILE.py:NAME or MODULE:NAME.",
)
@click.option("--model", metavar="NAME", help="A hub model, or its folder, in place of the shipped tagger.")
@click.option(
    "--review",
    type=OUTPUT,
    help="The review sheet. By default beside FILE, or in the study's private folder.",
)
@click.option("--timezone", metavar="ZONE", help="The authors' time zone, from which local_hour is derived.")
@study_option
@table_options()
@json_option
def command(file: Path, out: Path | None, as_json: bool, **given: Any) -> None:
    """De-identify the posts in FILE.

    Names, places, handles, links, contact details, dates and numbers become placeholders such as [PERSON_1].
    Drugs, diagnoses and relative times stay. Authors and ids become keyed pseudonyms, each author's times
    move by one secret offset, and unknown columns are dropped. A killed run goes on when you run it again.

    \b
    Examples:
      curate anonymise raw.csv -o posts.csv --keep label
      curate anonymise private/raw.parquet      # in a study
    """
    from tqdm import tqdm

    from curate.curation.deidentify import RunOptions, anonymise_file

    settings = DeidentifySettings(
        keep=given.pop("keep_term"),
        mask=given.pop("mask_term"),
        recognisers=given.pop("recogniser"),
        model=given.pop("model"),
    )
    rarer = {name: given.pop(name) for name in ("table", "review", "timezone", "scheduler")}
    pause = 0.2 if sys.stderr.isatty() else 10  # A log needs few lines.
    with tqdm(desc="De-identifying", unit=" posts", delay=1, mininterval=pause, leave=False) as bar:
        options = RunOptions(**rarer, progress=bar.update)
        summary = anonymise_file(file, out, settings=settings, options=options, **given)
    if as_json:
        print_json(vars(summary))
    else:
        _show(summary)
    if summary.kept:
        note(f"Copied unchecked, so make sure that they name nobody: {some(summary.kept, most=30)}.")
    note(f"Keep the key secret and backed up: {summary.key_file}")
    note(
        "Some identifiers are always missed, and a post's words can be searched for. This is still restricted data."
    )


def _show(summary: "Summary") -> None:
    new = "" if summary.added is None else f" ({summary.added:,} new to the study)"
    click.echo(f"Wrote {summary.posts:,} posts to {summary.out}{new}.")
    click.echo(f"Masked {summary.masked.total():,} identifiers in {summary.posts_masked:,} posts.")
    for kind, count in summary.masked.most_common():
        click.echo(f"  {kind:<10}{count:>9,}")
    counts = {
        "Posts whose text had been removed": summary.removed,
        "Posts left without text because their author has withdrawn": summary.withdrawn,
        "Cells that were cut short": summary.cut_cells,
        "Posts already done before the last run stopped": summary.resumed,
        "Review decisions applied": summary.decisions,
    }
    for what, count in counts.items():
        if count:
            click.echo(f"{what}: {count:,}.")
    if summary.dropped:
        click.echo(f"Dropped these columns, which --keep would copy: {', '.join(summary.dropped)}.")
    if summary.review.exists():
        click.echo(
            f"Check the doubtful spans ({summary.doubtful:,}) and a sample in {summary.review}. It holds names."
        )
