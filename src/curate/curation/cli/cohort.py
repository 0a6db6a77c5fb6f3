"""`curate cohort`."""

import functools
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.curation.cli.options import (
    DAY,
    INPUT_FILE,
    OUTPUT,
    json_option,
    names,
    note,
    print_json,
    seed_option,
    table_options,
)

if TYPE_CHECKING:
    from curate.curation.cohort import Cohort
    from curate.curation.cohort.review import Rejected

_SHARE = click.FloatRange(0, 1)
_SHARED = [
    click.argument("posts", type=INPUT_FILE),
    click.option(
        "-o", "--out", required=True, type=OUTPUT, help="The table to write, such as cohort.parquet."
    ),
    click.option(
        "--min-posts", type=click.IntRange(min=1), help="Keep authors with at least this many posts."
    ),
    click.option("--max-link-share", type=_SHARE, help="The largest share of an author's posts with links."),
    click.option("--max-foreign-share", type=_SHARE, help="The largest share that are not in English."),
    click.option("--huang", is_flag=True, help="Huang et al.'s values for those three: 101, 0.5 and 0.5."),
    click.option(
        "--format",
        "form",
        type=click.Choice(["text", "markdown", "latex"]),
        default="text",
        help="How to print the flow of counts.",
    ),
    seed_option,
    json_option,
]
_rejected_option = click.option(
    "--rejected",
    type=click.Path(exists=True, path_type=Path),
    metavar="STUDY|FILE",
    help="The study in which people reviewed the matches, or a table or .txt list of rejected ids.",
)


def _controls_option(default: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--controls",
        type=click.IntRange(min=0),
        default=default,
        show_default=True,
        help="Controls for each case.",
    )


def _cohort_command(select: Callable[..., "Cohort"]) -> Callable[..., None]:
    """Add what the three cohorts share: the filters, the output and the printed flow."""

    @functools.wraps(select)
    def run(out: Path, huang: bool, form: str, as_json: bool, **given: Any) -> None:
        from curate.curation.cohort import HUANG, Filters
        from curate.curation.tables import check_output

        limits = {name: given.pop(name) for name in ("min_posts", "max_link_share", "max_foreign_share")}
        filters = replace(HUANG if huang else Filters(), **{k: v for k, v in limits.items() if v is not None})
        values = (
            item for value in given.values() for item in (value if isinstance(value, tuple) else [value])
        )
        check_output(out, [value for value in values if isinstance(value, Path)])
        cohort = select(filters=filters, **given)
        cohort.write(out)
        candidates = int(cohort.members["candidate"].sum())
        if as_json:
            groups = cohort.members.groupby("group")["author"].nunique().to_dict()
            flow = [step._asdict() for step in cohort.flow]
            print_json({"cohort": cohort.name, "flow": flow, "groups": groups, "candidates": candidates})
        else:
            click.echo(getattr(cohort.table(), form)())
        if cohort.name != "shift":
            note(
                f"The {candidates:,} matching posts are only candidates. To have people confirm them, run "
                "`curate anonymise` on the output and then `curate round --candidates`."
            )

    return functools.reduce(lambda inner, option: option(inner), reversed(_SHARED), table_options()(run))


def _verdicts(path: Path | None) -> "Rejected | None":
    from curate.curation.ingest import read_names
    from curate.curation.study import Study

    if path is None:
        return None
    return Study.open(path) if path.is_dir() else read_names(path, "id")


@click.group()
def command() -> None:
    """Select authors from raw posts, and give each a group and an anchor time.

    The output holds every post of the chosen authors. It identifies people, so only you can read it.
    """


@command.command()
@_cohort_command
@click.option("--dated", is_flag=True, help="Keep only those who state the month of diagnosis.")
@_controls_option(0)
@_rejected_option
def diagnosed(rejected: Path | None, **given: Any) -> "Cohort":
    """Authors who report their own professional diagnosis of bipolar disorder.

    \b
    curate cohort diagnosed private/posts.parquet -o private/cohort.parquet
    curate cohort diagnosed private/tweets.parquet --dated --huang --controls 1 -o private/cohort.parquet
    """
    from curate.curation.cohort import select_diagnosed

    return select_diagnosed(rejected=_verdicts(rejected), **given)


@command.command()
@_cohort_command
@click.option("--split", required=True, type=DAY, metavar="YYYY-MM-DD", help="The second period's first day.")
@click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first period's first day.")
@click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The second period's last day.")
@click.option(
    "--community",
    "communities",
    multiple=True,
    metavar="A,B",
    callback=names,
    help="The mental-health communities. By default, De Choudhury et al.'s 14.",
)
@click.option("--crisis", multiple=True, metavar="A,B", callback=names, help="By default, SuicideWatch.")
@_controls_option(1)
def shift(split: datetime, **given: Any) -> "Cohort":
    """Authors who post in mental-health communities, and later first post in a crisis community.

    \b
    curate cohort shift private/posts.parquet --since 2014-02-11 --split 2014-08-12 \\
        --until 2014-11-11 -o private/cohort.parquet
    """
    from curate.curation.cohort import select_shift

    return select_shift(split=split, **given)


@command.command()
@_cohort_command
@click.option("--patterns", type=INPUT_FILE, help="Ordered word patterns, one a line, to use instead.")
@click.option(
    "--gap",
    type=click.IntRange(0, 50),
    default=4,
    show_default=True,
    help="Words allowed between a pattern's.",
)
@click.option("--lexicon", multiple=True, type=INPUT_FILE, help="A file of terms to use instead.")
@_controls_option(1)
@_rejected_option
def ideation(
    patterns: Path | None, gap: int, lexicon: tuple[Path, ...], rejected: Path | None, **given: Any
) -> "Cohort":
    """Authors with posts that may express suicidal thoughts, and controls matched by month.

    \b
    curate cohort ideation private/posts.parquet --controls 10 -o private/cohort.parquet
    curate cohort ideation private/posts.parquet --lexicon ideation.csv -o private/cohort.parquet
    """
    from curate.curation.cohort import read_lexicon, read_patterns, select_ideation

    own = [read_patterns(patterns, gap=gap)] if patterns else []
    own += [read_lexicon(*lexicon)] if lexicon else []
    return select_ideation(patterns=own, rejected=_verdicts(rejected), **given)
