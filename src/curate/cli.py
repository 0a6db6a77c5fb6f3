"""The `curate` command. It imports only the subcommand that is called, so that it starts at once."""

import gc
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

import click

#: Each command's module, which holds a click object named `command`, and its line of help.
COMMANDS = {
    "demo": ("modeling.cli.demo", "Run a whole synthetic study, from raw posts to a trained model."),
    "init": ("curation.cli.init", "Start a study."),
    "status": ("curation.cli.status", "Say where a study stands, and what to run next."),
    "ingest": ("curation.cli.ingest", "Read Reddit dumps, tweets or tables into one table of posts."),
    "collect": ("curation.cli.collect", "Fetch named communities from Reddit."),
    "cohort": ("curation.cli.cohort", "Select authors, and give each a group and an anchor time."),
    "anonymise": ("curation.cli.anonymise", "De-identify posts."),
    "studio": ("curation.cli.studio", "Start and stop Label Studio."),
    "round": ("curation.cli.round", "Plan a round of annotation."),
    "push": ("curation.cli.push", "Send a round to Label Studio."),
    "pull": ("curation.cli.pull", "Fetch a round's annotations."),
    "agreement": ("curation.cli.agreement", "Measure agreement in a round, a table or an export."),
    "adjudicate": ("curation.cli.adjudicate", "Settle the final labels."),
    "release": ("curation.cli.release", "Freeze a dataset."),
    "verify": ("curation.cli.verify", "Check a release, or compare two."),
    "withdraw": ("curation.cli.withdraw", "Remove an author from a study for good."),
    "train": ("modeling.cli.train", "Evaluate a model on a release, and save it."),
    "compare": ("modeling.cli.compare", "Evaluate several models on the same folds."),
    "predict": ("modeling.cli.predict", "Apply a saved model to new posts."),
    "analyse": ("modeling.cli.analyse", "Run one of the published cohort analyses on a release."),
}
ALIASES = {"anonymize": "anonymise", "analyze": "analyse"}


class Root(click.Group):
    """Finds commands by name, and turns errors into messages that hold no data."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = COMMANDS.get(ALIASES.get(cmd_name, cmd_name))
        return import_module(f"curate.{entry[0]}").command if entry else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from curate.schemas import CurateError

        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except CurateError as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            if isinstance(error, OSError) and error.strerror:
                where = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(f"{where}{error.strerror}.") from None
            if ctx.params["debug"]:
                raise
            # A library's message may quote the post that it failed on, so give the place alone.
            frames = traceback.extract_tb(sys.exc_info()[2])
            last = [frame for frame in frames if Path(__file__).parent in Path(frame.filename).parents][-1]
            raise click.ClickException(
                f"Unexpected {type(error).__name__} in {Path(last.filename).name}, line {last.lineno}. "
                "`curate --debug COMMAND` shows the details, which may quote your data."
            ) from None


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="curate")
@click.option("--debug", is_flag=True, help="Show the traceback of an unexpected error. It may quote posts.")
def main(debug: bool) -> None:
    """From raw social-media posts to a de-identified, agreed dataset and honestly evaluated models.

    A research tool: it does not diagnose, and it does not watch named people. Start with `curate demo`.
    """
    # By default the collector rescans every row read so far again and again: 40% of reading a long table.
    gc.set_threshold(100_000)
