"""`curate round`."""

import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from curate.curation.cli.options import (
    INPUT_FILE,
    json_option,
    names,
    note,
    print_json,
    seed_option,
    study_option,
    table_options,
)
from curate.curation.report import Table
from curate.curation.study import Study
from curate.schemas import TableOptions

if TYPE_CHECKING:
    from curate.curation.rounds import Round

_COUNT = click.IntRange(min=1)


@click.group(invoke_without_command=True)
@click.option(
    "--kind",
    type=click.Choice(["calibration", "main", "expert", "adjudication"]),
    default="main",
    show_default=True,
)
@click.option("--name", help="The round's name. By default its kind and a number.")
@click.option("--sample", type=_COUNT, metavar="N", help="Take N posts.")
@click.option("--authors", type=_COUNT, metavar="N", help="Take N authors with all their posts.")
@click.option(
    "--stratify", metavar="COLUMN", help="Keep the shares of a column, or of the predicted `label`."
)
@click.option("--rank", type=click.Choice(["uncertain", "severe"]), help="Take the top of the predictions.")
@click.option("--items", type=INPUT_FILE, help="Take only the posts or authors that this table lists.")
@click.option("--candidates", is_flag=True, help="Take only the posts that a cohort's patterns matched.")
@click.option("--unlabelled", is_flag=True, help="Take only what nobody has labelled or is about to.")
@click.option("--all", "again", is_flag=True, help="Take everything, also what an earlier round had.")
@click.option("--ask", type=click.Choice(["posts", "authors", "both"]), help="Whose questions to ask.")
@click.option(
    "--raters", multiple=True, metavar="A,B", callback=names, help="Who takes part. By default, all."
)
@click.option(
    "--overlap", type=click.FloatRange(min=1), help="People an item. 1.2 gives a fifth of them to two."
)
@click.option("--gold", metavar="FILE|N", help="Mix in these known answers, or N posts that are settled.")
@click.option("--predictions", type=INPUT_FILE, help="What `curate predict` wrote for the study's posts.")
@click.option("--suggest", is_flag=True, help="Show annotators the predictions. It is recorded.")
@click.option(
    "--context", type=click.IntRange(0, 100), default=5, show_default=True, help="Earlier posts to show."
)
@seed_option
@table_options(labels=True)
@study_option
@json_option
def command(kind: Any, study: Path | None, as_json: bool, table: TableOptions, **given: Any) -> None:
    """Plan a round: choose its items, and share them out evenly.

    A main round gives two annotators each item that no main round has had. A calibration round gives everyone 30
    posts. An expert round gives every expert 25 authors whom the team has labelled.

    \b
    curate round --kind calibration --sample 50
    curate round --authors 200 --gold 20
    curate round --sample 500 --predictions risk.csv --rank uncertain
    curate round --kind expert
    """
    context = click.get_current_context()
    typed = {
        name for name in context.params if context.get_parameter_source(name) == ParameterSource.COMMANDLINE
    }
    if context.invoked_subcommand:
        if typed:
            raise click.UsageError(f"Put options after `{context.invoked_subcommand}`.")
        return
    from curate.curation.rounds import Selection, plan_adjudication, plan_round
    from curate.curation.rounds.selection import read_ids

    opened = Study.open(study)
    if kind == "adjudication":
        own = {name: given.pop(name) for name in ("name", "raters", "context", "seed")}
        if typed & given.keys():
            raise click.UsageError(
                "An adjudication round takes the disputes. Choose only its --name, --raters and --context."
            )
        plan = plan_adjudication(opened, **own)
        if plan is None:
            raise click.ClickException(
                "There is no dispute to share out. `curate status` says where the labels stand."
            )
    else:
        given["items"] = read_ids(given["items"], table) if given["items"] else None
        if gold := given["gold"]:
            given["gold"] = int(gold) if gold.isdecimal() else INPUT_FILE.convert(gold, None, context)
        selection = Selection(
            **{field.name: given.pop(field.name) for field in dataclasses.fields(Selection)}
        )
        plan = plan_round(opened, selection, kind=kind, options=table, **given)
    show_plan(opened, plan, as_json=as_json)


def _summary(plan: "Round") -> dict[str, Any]:
    return plan.model_dump(mode="json", exclude={"scheme", "forms", "codebook"})


def show_plan(study: Study, plan: "Round", *, as_json: bool = False) -> None:
    """Print a new round's size and each person's load."""
    from curate.curation.rounds import round_assignments

    work = round_assignments(study, plan.name)
    sizes = {
        f"{unit}s": int(size) for unit, size in work.groupby("unit", sort=False)["item"].nunique().items()
    }
    loads = work.groupby(["rater", "unit"], sort=False).size().unstack(fill_value=0).add_suffix("s")
    if as_json:
        print_json({**_summary(plan), "items": sizes, "loads": loads.to_dict("index")})
        return
    title = f"Planned {plan.name}: {' and '.join(f'{size:,} {unit}' for unit, size in sizes.items())}."
    click.echo(Table.of(title, loads.rename_axis("person").reset_index()).text())
    note("Next: curate studio up, then curate push")


@command.command("list")
@study_option
@json_option
def list_(study: Path | None, as_json: bool) -> None:
    """List the rounds."""
    from curate.curation.rounds import list_rounds

    rounds = list_rounds(Study.open(study))
    if as_json:
        print_json({"rounds": list(map(_summary, rounds))})
        return
    header = ["round", "kind", "planned", "items", "people", "overlap", "codebook", "suggestions"]
    rows = [
        [
            r.name,
            r.kind,
            r.created_at.date(),
            r.selection,
            ", ".join(r.raters),
            r.overlap,
            r.codebook_version,
            r.suggestions,
        ]
        for r in rounds
    ]
    click.echo(Table("", header, rows, digits=1).text())


@command.command()
@click.argument("person")
@click.option(
    "--to", multiple=True, metavar="A,B", callback=names, help="Who takes it. By default, the round's others."
)
@click.option("--round", "name", metavar="NAME", help="Only this round's work.")
@study_option
def reassign(person: str, to: list[str], name: str | None, study: Path | None) -> None:
    """Give PERSON's unfinished work to others. Pull first, so that what they have done counts."""
    from curate.curation import rounds

    moved = rounds.reassign(Study.open(study), person, to=to, round=name)
    for taker, count in moved.to.items():
        click.echo(f"{count:,} to {taker}")
    if moved.unplaced:
        click.echo(f"{moved.unplaced:,} go on with one rating fewer, since everyone else already has them")
    note("Next: curate studio up, then curate push")


@command.command()
@study_option
@json_option
def flags(study: Path | None, as_json: bool) -> None:
    """List the posts in which an annotator saw an identifier."""
    from curate.curation.rounds import flagged_posts

    found = flagged_posts(Study.open(study))
    if as_json:
        print_json({"flagged": found})
    elif found:
        click.echo("\n".join(found))
        note("Read one with `curate round show ID`. Then: curate round mend ID, drop ID or keep ID")
    else:
        note("No post has an open flag.")


@command.command()
@click.argument("item", metavar="ID")
@study_option
def show(item: str, study: Path | None) -> None:
    """Print a post, or all of an author's."""
    from curate.curation.rounds.flags import find_posts

    for post, author, text in find_posts(Study.open(study).posts(), [item])[
        ["id", "author", "text"]
    ].to_numpy():
        inert = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)  # A terminal would obey these.
        click.echo(f"{post}{f' by {author}' if isinstance(author, str) else ''}\n{inert}\n")


@command.command()
@click.argument("item", metavar="ID")
@click.option(
    "--mask",
    "terms",
    multiple=True,
    metavar="WORDS",
    help="What to mask. Left out, it is asked for, and stays out of the shell's history.",
)
@study_option
def mend(item: str, terms: tuple[str, ...], study: Path | None) -> None:
    """Mask an identifier in a post and in its author's other posts, and close the flag."""
    from curate.curation.rounds import mend_post

    opened = Study.open(study)
    typed = terms or [
        term
        for term in click.prompt("Words to mask, with ; between several", err=True).split(";")
        if term.strip()
    ]
    click.echo(f"Posts mended: {mend_post(opened, item, typed):,}.")
    note("Next: curate push, which updates the servers")


@command.command()
@click.argument("ids", nargs=-1, required=True)
@study_option
def drop(ids: tuple[str, ...], study: Path | None) -> None:
    """Leave posts, or all of an author's, out of rounds and releases."""
    from curate.curation.rounds import drop_posts

    click.echo(f"Posts dropped: {drop_posts(Study.open(study), ids):,}.")
    note("Next: curate push, which updates the servers")


@command.command()
@click.argument("ids", nargs=-1, required=True)
@study_option
def keep(ids: tuple[str, ...], study: Path | None) -> None:
    """Close the flags of posts that hold no identifier after all, or undo a drop."""
    from curate.curation.rounds import keep_posts

    click.echo(f"Posts kept: {keep_posts(Study.open(study), ids):,}.")
