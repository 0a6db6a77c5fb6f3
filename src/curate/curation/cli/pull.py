"""`curate pull`."""

import dataclasses
from pathlib import Path

import click

from curate.curation.cli.options import (
    INPUT_FILE,
    json_option,
    note,
    pairs,
    print_json,
    study_option,
    table_options,
)
from curate.curation.cli.push import timeout_option
from curate.curation.study import Study
from curate.schemas import TableOptions


@click.command()
@click.argument("files", nargs=-1, type=INPUT_FILE)
@click.option("--round", "name", metavar="NAME", help="Only this round.")
@click.option(
    "--rater",
    "raters",
    multiple=True,
    metavar="TYPED=NAME",
    callback=pairs,
    help="Who a name or number in FILES is.",
)
@click.option("--adopt", is_flag=True, help="Also take work in FILES that no round assigned.")
@click.option("--ignore-unknown", is_flag=True, help="Leave out items in FILES that are not in the study.")
@timeout_option
@table_options(labels=True)
@study_option
@json_option
def command(
    files: tuple[Path, ...],
    name: str | None,
    raters: dict[str, str],
    adopt: bool,
    ignore_unknown: bool,
    timeout: float,
    table: TableOptions,
    study: Path | None,
    as_json: bool,
) -> None:
    """Fetch annotations into the ledger, from the servers or from FILES. It only ever adds.

    FILES are Label Studio's JSON, JSON_MIN or CSV, doccano's ZIP, or tables of ratings.

    \b
    curate pull
    curate pull ratings.csv --round main-1
    curate pull doccano.zip --rater asilva=ana --adopt
    """
    if files:
        from curate.curation.rounds import pull_files

        pulled = pull_files(
            Study.open(study),
            files,
            round=name,
            raters=raters,
            adopt=adopt,
            ignore_unknown=ignore_unknown,
            options=table,
        )
    elif raters or adopt or ignore_unknown:
        raise click.UsageError("Those options apply to files. Name the files to pull.")
    else:
        from curate.curation.studio.pull import pull_round

        pulled = pull_round(Study.open(study), name, timeout=timeout)
    counts = {
        "Revisions": pulled.revisions,
        "Skips": pulled.skips,
        "Given to someone else": pulled.reassigned,
        **{f"Set aside ({reason})": count for reason, count in pulled.set_aside.items()},
        "Reports of an identifier": pulled.flagged,
        "Left out, as not items of this study": pulled.strangers,
        "Already in the ledger": pulled.known,
    }
    if as_json:
        print_json(dataclasses.asdict(pulled))
    else:
        click.echo(
            "\n".join([f"New answers: {pulled.answers:,}", *(f"{k}: {n:,}" for k, n in counts.items() if n)])
        )
    if pulled.problems:
        raise click.ClickException("\n".join(pulled.problems))
    note("Next: curate status")
