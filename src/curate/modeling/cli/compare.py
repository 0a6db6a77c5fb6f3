"""`curate compare`."""

from pathlib import Path
from typing import Any

import click

from curate.curation.cli.options import INPUT_FOLDER, OUTPUT, json_option, note, print_json
from curate.modeling.catalogue import MODELS
from curate.modeling.cli.options import evaluation_options, value_lists


@click.command()
@click.argument("release", type=INPUT_FOLDER)
@click.option("-o", "--out", required=True, type=OUTPUT, metavar="DIR", help="A new folder for the tables.")
@click.option(
    "--models",
    "--model",
    multiple=True,
    metavar="A,B",
    help=f"The first is tested against the rest. By default, all that suit the task. From: {', '.join(MODELS)}.",
)
@click.option("--ablations", is_flag=True, help="Add `lee` without each of its parts.")
@click.option(
    "--vary", multiple=True, metavar="NAME=A,B", callback=value_lists, help="Repeat it all at each value."
)
@evaluation_options
@json_option
def command(release: Path, out: Path, models: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Evaluate several models on the same folds of RELEASE, and write HTML, Markdown and LaTeX tables.

    After a kill, the same command goes on from the last finished fold.

    \b
    curate compare release -o tables
    curate compare release --models lee,lee/paper,sismo --vary levels=4,3,2 -o table5
    curate compare release --models lee --ablations -o table6
    curate compare release --models lee --vary observe=1,3,6,12 --vary forecast=1,3,6,12 -o grid
    curate compare release --task user --models tvarm,tinvm --vary drop=none,supportive,both -o content
    """
    from curate.curation.report import Report, Section
    from curate.modeling.comparison.comparing import LATEX, MARKDOWN, compare
    from curate.modeling.comparison.report import results_blocks
    from curate.modeling.runs.folder import REPORT

    names = [name.strip() for listed in models for name in listed.split(",") if name.strip()]
    comparison = compare(release, out, models=names, **options)
    if as_json:
        print_json(comparison.model_dump(mode="json"))
    else:
        sections = [
            Section(variant.name or f"{variant.examples:,} examples", results_blocks(comparison, variant))
            for variant in comparison.variants
        ]
        click.echo(
            Report(f"The task '{comparison.task}'", sections, synthetic=comparison.release.synthetic).text()
        )
    for warning in dict.fromkeys(warning for variant in comparison.variants for warning in variant.warnings):
        note(warning)
    note(f"The tables are in {out / REPORT}, and beside it in {MARKDOWN} and {LATEX}.")
