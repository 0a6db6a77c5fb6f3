"""`curate init`."""

from pathlib import Path

import click

from curate.curation.cli.options import names, note
from curate.curation.study import init_study


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option(
    "--scheme", default="bipolar", show_default=True, help="bipolar, cssrs, cssrs-screener or a TOML file."
)
@click.option("--annotators", multiple=True, metavar="A,B", callback=names, help="Who will annotate.")
@click.option("--experts", multiple=True, metavar="A,B", callback=names, help="Who will validate and settle.")
@click.option("--batch-cap", type=click.IntRange(min=1), help="The most open items that one person holds.")
@click.option("--synthetic", is_flag=True, help="The posts are invented, and every report will say so.")
def command(
    folder: Path,
    scheme: str,
    annotators: list[str],
    experts: list[str],
    batch_cap: int | None,
    synthetic: bool,
) -> None:
    """Start a study in FOLDER.

    \b
    curate init my-study --annotators ana,ben,chi --experts dee
    curate init my-study --scheme our-scheme.toml
    """
    study = init_study(
        folder,
        scheme=scheme,
        annotators=annotators,
        experts=experts,
        batch_cap=batch_cap,
        synthetic=synthetic,
    )
    click.echo(f"Started the study '{study.settings.name}' with the scheme '{study.scheme.name}'.")
    note(f"Keep raw posts in {folder / 'private'}. Next, inside the study: curate anonymise private/FILE")
