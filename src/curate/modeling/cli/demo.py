"""`curate demo`."""

import contextlib
import itertools
from pathlib import Path

import click

from curate.curation.cli.options import seed_option


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--authors", type=click.IntRange(20), default=300, show_default=True, help="How many to invent."
)
@click.option(
    "--posts", type=click.IntRange(200), default=2800, show_default=True, help="How many to invent."
)
@seed_option
@click.pass_context
def command(ctx: click.Context, folder: Path | None, authors: int, posts: int, seed: int) -> None:
    """Run a whole synthetic study in DIR, a new folder, showing each command.

    It goes from raw posts to an agreement report, a release, and a trained temporal model with its report. It
    needs no server. The first run fetches a sentence encoder of 90 MB.

    \b
    curate demo
    curate demo large --authors 818 --posts 7592
    """
    from curate.modeling.demo import RESULTS, demo_steps

    if folder is None:
        names = (Path(f"curate-demo-{n}" if n > 1 else "curate-demo") for n in itertools.count(1))
        folder = next(name for name in names if not name.exists())
    root, home = ctx.find_root(), folder.resolve()
    for purpose, line in demo_steps(home, authors=authors, posts=posts, seed=seed):
        click.secho(f"\n# {purpose}\n$ curate {line}", bold=True)
        arguments = ["--debug"] * root.params["debug"] + line.split()
        with contextlib.chdir(home), root.command.make_context("curate", arguments) as step:
            root.command.invoke(step)
    click.secho("\nEvery post and figure above is synthetic. Now open:", bold=True)
    for path, what in RESULTS.items():
        click.echo(f"  {folder / path}: {what}")
