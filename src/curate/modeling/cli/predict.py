"""`curate predict`."""

from pathlib import Path

import click

from curate.curation.cli.options import (
    INPUT_FILE,
    INPUT_FOLDER,
    OUTPUT,
    json_option,
    note,
    print_json,
    table_options,
)
from curate.schemas import TableOptions


@click.command()
@click.argument("run", type=INPUT_FOLDER)
@click.argument("file", type=INPUT_FILE)
@click.option(
    "-o", "--out", required=True, type=OUTPUT, metavar="OUT.csv", help="In the format of its suffix."
)
@click.option(
    "--abstain-below",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="P",
    help="Leave a label empty when its probability is under P.",
)
@table_options()
@json_option
def command(
    run: Path, file: Path, out: Path, abstain_below: float, table: TableOptions, as_json: bool
) -> None:
    """Apply the model in RUN to the posts in FILE, after de-identifying them as its release was.

    OUT names each post or author as FILE does, so it is as identifying as FILE, and only you can read it.

    \b
    curate predict run posts.csv -o predictions.csv
    curate predict run posts.jsonl -o predictions.csv --abstain-below 0.5
    """
    from curate.curation.tables import check_output, write_table
    from curate.modeling.progress import show_progress
    from curate.modeling.runs.prediction import predict

    check_output(out, [file, *run.iterdir()])
    with show_progress():
        found = predict(run, file, abstain_below=abstain_below, table=table)
    write_table(found, out, private=True)
    if as_json:
        print_json({"rows": len(found), "labels": found["label"].value_counts().to_dict(), **found.attrs})
    else:
        click.echo(f"Wrote {len(found):,} rows to {out}. They are for research, and are not an assessment.")
    for reason, count in found.attrs["counts"].items():
        note(f"{reason.capitalize()}: {count:,}.")
