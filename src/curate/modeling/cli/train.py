"""`curate train`."""

from pathlib import Path
from typing import Any

import click

from curate.curation.cli.options import INPUT_FOLDER, OUTPUT, json_option, note, print_json
from curate.modeling.catalogue import MODELS
from curate.modeling.cli.options import evaluation_options


@click.command()
@click.argument("release", type=INPUT_FOLDER)
@click.option("-o", "--out", required=True, type=OUTPUT, metavar="RUN", help="A new folder for the run.")
@click.option(
    "--model", metavar="NAME", help=f"By default, the best for the task. One of: {', '.join(MODELS)}."
)
@click.option(
    "--preset", "presets", multiple=True, metavar="NAME", help="A group of settings, such as paper."
)
@evaluation_options
@click.option(
    "--base-rate", default=0.01, show_default=True, help="For the model card's positive predictive value."
)
@json_option
def command(
    release: Path, out: Path, model: str | None, presets: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Evaluate a model on RELEASE beside the floors, then fit it to every example and save it.

    \b
    curate train release -o run
    curate train release --task user --repeats 3 -o run --json
    curate train release --task future --model lee --preset paper --levels 2 -o run
    curate train release --model lee --search hidden=16,64 --search alpha=1,1.8 -o run
    """
    from curate.curation.report import Report, Section
    from curate.modeling.runs import card
    from curate.modeling.runs.folder import REPORT
    from curate.modeling.runs.training import train

    record = train(release, out, model="/".join([model or "", *presets]), **options).record
    if as_json:
        print_json(record.model_dump(mode="json"))
    else:
        sections = [Section(f"{record.examples:,} examples", card.results_blocks(record))]
        click.echo(Report(card.title(record), sections, synthetic=record.release.synthetic).text())
    for reason, count in record.counts.items():
        note(f"{reason.capitalize()}: {count:,}.")
    for warning in record.warnings:
        note(warning)
    note(f"The report and the model card are in {out / REPORT}.")
