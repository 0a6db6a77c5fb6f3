"""`curate agreement`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.curation.cli.options import (
    INPUT_FILE,
    OUTPUT,
    json_option,
    names,
    note,
    print_json,
    seed_option,
    study_option,
    table_options,
)
from curate.schemas import CurateError, TableOptions, load_scheme

if TYPE_CHECKING:
    from curate.curation.study import Study

_LEVELS = ("nominal", "ordinal", "interval", "ratio", "masi", "jaccard")
_FOR_FILES = ("scheme", "orders", "ignore", "labels", "previous", "repeats")


def _by_question(values: tuple[str, ...]) -> dict[str, str]:
    """Read `VALUE` and `QUESTION=VALUE`. The first has the key ""."""
    named = [re.fullmatch(r"(?:([^=,<>]+)=)?(.*)", value, re.DOTALL) for value in values]
    found = {(match[1] or "").strip(): match[2] for match in named if match}
    if len(found) < len(values):
        raise click.BadParameter("give it once for each question, as QUESTION=...")
    return found


def _orders(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    orders = _by_question(values).items()
    return {
        name: names(ctx, param, (text if "," in text else text.replace("<", ","),)) for name, text in orders
    }


def _levels(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    choice = click.Choice(_LEVELS, case_sensitive=False)
    return {name: choice.convert(level, param, ctx) for name, level in _by_question(values).items()}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@click.option("--round", "round_name", metavar="NAME", help="The study's round. By default, the latest.")
@study_option
@click.option("--scheme", metavar="NAME", help="bipolar, cssrs, cssrs-screener or a TOML file.")
@click.option(
    "--order",
    "orders",
    multiple=True,
    metavar="[QUESTION=]LOW,MID,HIGH",
    callback=_orders,
    help="The levels from lowest to highest. Without a scheme or an order, labels are nominal.",
)
@click.option(
    "--level",
    "levels",
    multiple=True,
    metavar="[QUESTION=]LEVEL",
    callback=_levels,
    help=f"The level of measurement: {', '.join(_LEVELS)}.",
)
@click.option("--question", "questions", multiple=True, metavar="NAME", help="Measure only this question.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that holds no ratings.")
@click.option(
    "--repeats",
    type=click.Choice(["first", "last"]),
    help="Which of a rater's conflicting ratings of an item counts. With times, the last does.",
)
@click.option(
    "--experts",
    multiple=True,
    metavar="A,B",
    callback=names,
    help="Raters to compare with the team's labels.",
)
@click.option("--labels", type=INPUT_FILE, help="The team's final labels, for --experts and --predictions.")
@click.option("--previous", multiple=True, type=INPUT_FILE, help="The ratings of the round before.")
@click.option("--predictions", type=INPUT_FILE, help="From `curate predict`, to find suspect labels.")
@click.option(
    "--fail-under",
    type=click.FloatRange(-1, 1),
    metavar="ALPHA",
    help="Exit with status 1 unless the lower end of every alpha's interval reaches this.",
)
@click.option(
    "--width",
    type=click.FloatRange(0.001, 2),
    default=0.1,
    show_default=True,
    help="Say how many more items would narrow alpha's interval to this.",
)
@click.option("--top", type=click.IntRange(0), default=10, show_default=True, help="How many items to list.")
@click.option(
    "--resamples",
    type=click.IntRange(100, 100_000),
    default=1000,
    show_default=True,
    help="For each interval.",
)
@seed_option
@click.option("--brief", is_flag=True, help="Print only the summary and what to do next.")
@json_option
@click.option("--html", type=OUTPUT, metavar="PAGE", help="Write the report with its plots.")
@click.option("--markdown", type=OUTPUT, metavar="FILE", help="Write the report as Markdown.")
@click.option("--latex", type=OUTPUT, metavar="FILE", help="Write the tables as LaTeX.")
@table_options(labels=True)
def command(files: tuple[Path, ...], table: TableOptions, **given: Any) -> None:
    """Measure agreement in tables or exports of ratings, or with no FILE in a study's round.

    A table is long (item, rater, a column a question) or wide (item, a column a rater). Each rater may also have a
    file of their own. Label Studio and doccano exports are recognised.

    \b
    curate agreement ratings.csv --order low,mid,high
    curate agreement ana.csv ben.csv --scheme cssrs --html agreement.html
    curate agreement export.json --json
    curate agreement --round main-1 --fail-under 0.667
    """
    from curate.curation import agreement
    from curate.curation.files import refuse_overwrite, write_text

    study, round_name = _study(files, given)
    if study is not None:
        inputs = [study.ledger_path, study.posts_path, *study.root.glob("*.toml")]
    else:
        inputs = [*files, *given["previous"], given["labels"], given["scheme"] and Path(given["scheme"])]
    inputs = [path for path in (*inputs, given["predictions"]) if path]
    outputs = {form: path for form in ("html", "markdown", "latex") if (path := given[form])}
    for path in outputs.values():
        refuse_overwrite(path, inputs)
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise CurateError("--html, --markdown and --latex each need a file of their own.")

    chosen = {name: given[name] for name in ("repeats", "experts", "resamples", "seed", "width", "top")}
    if study is not None:
        settings = agreement.AgreementSettings(levels=given["levels"], **chosen)
        found = agreement.measure_round(
            study, round_name, settings, questions=given["questions"], predictions=given["predictions"]
        )
    else:
        found = agreement.measure_files(
            files,
            agreement.RatingsOptions(
                scheme=load_scheme(given["scheme"]) if given["scheme"] else None,
                table=table,
                **{name: given[name] for name in ("orders", "levels", "questions", "ignore")},
            ),
            agreement.AgreementSettings(**chosen),
            final=given["labels"],
            previous=given["previous"],
            predictions=given["predictions"],
        )

    if outputs or not given["as_json"]:
        report = agreement.agreement_report(found, synthetic=study is not None and study.settings.synthetic)
        for form, path in outputs.items():
            write_text(path, getattr(report, form)())
            note(f"Wrote {path}.")
    if given["as_json"]:
        print_json(found.model_dump(mode="json"))
    else:
        # In a terminal the end stays in view, so the summary and the advice go there.
        summary, details = report.sections[:2], () if given["brief"] else report.sections[2:]
        click.echo(replace(report, sections=[*details, *summary]).text())
    if given["fail_under"] is not None and (short := found.shortfalls(given["fail_under"])):
        note("\n  ".join([f"Alpha is not shown to reach {given['fail_under']:g}.", *short]))
        raise click.exceptions.Exit(1)


def _study(files: tuple[Path, ...], given: dict[str, Any]) -> "tuple[Study | None, str | None]":
    """The study and the round to measure, if not files. A lone argument that is no file may name a round."""
    if files and all(path.is_file() for path in files):
        if given["round_name"]:
            raise CurateError("Name files or a --round, not both.")
        return None, None
    from curate.curation.study import Study

    study = Study.find(given["study"])
    if files and (
        study is None or len(files) > 1 or given["round_name"] or files[0].suffix or files[0].parent.name
    ):
        raise CurateError(f"There is no file {next(path for path in files if not path.is_file())}.")
    if study is None:
        raise CurateError("Name a FILE of ratings, or run this inside a study to measure its latest round.")
    if odd := [name for name in _FOR_FILES if given[name]]:
        raise CurateError(
            f"--{odd[0].replace('orders', 'order')} is for files. A round has its own in the study."
        )
    return study, str(files[0]) if files else given["round_name"]
