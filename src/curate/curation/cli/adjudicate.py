"""`curate adjudicate`."""

from pathlib import Path
from typing import Any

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
from curate.curation.cli.status import label_lines
from curate.curation.study import Study
from curate.schemas import TableOptions


@click.command()
@click.option(
    "--method", type=click.Choice(["majority", "dawid-skene"]), help="Settle by the votes. Ties stay open."
)
@click.option("--to", "out", type=OUTPUT, metavar="OUT", help="Write the disputes to a spreadsheet.")
@click.option("--from", "filled", type=INPUT_FILE, help="Read that spreadsheet back.")
@click.option(
    "--raters", multiple=True, metavar="A,B", callback=names, help="Who adjudicates. By default, the experts."
)
@seed_option
@table_options(labels=True)
@study_option
@json_option
def command(
    method: Any,
    out: Path | None,
    filled: Path | None,
    raters: list[str],
    seed: int,
    table: TableOptions,
    study: Path | None,
    as_json: bool,
) -> None:
    """Settle the labels on which annotators differ. Those on which they agree are settled already.

    With no option, the disputes become a round for the experts, who see the votes without names.

    \b
    curate adjudicate
    curate adjudicate --method majority --to private/ties.xlsx
    curate adjudicate --from private/ties.xlsx
    """
    from curate.curation import rounds

    opened = Study.open(study)
    done: dict[str, Any] = {}
    lines = []
    if filled:
        done["read"] = rounds.read_sheet(opened, filled, table)
        lines.append(f"New decisions in {filled}: {done['read']:,}")
    if method:
        voted = rounds.settle_by_vote(opened, method)
        done |= {"voted": voted.settled, "tied": voted.tied}
        lines.append(f"Settled by {method}: {voted.settled:,}. Tied, and left unsettled: {voted.tied:,}")
    if out:
        done["written"] = rounds.write_sheet(opened, out)
        lines.append(
            f"Disputes written to {out}: {done['written']:,}"
            if done["written"]
            else "There is no dispute to write."
        )
    plan = None
    if raters or (not done and opened.settings.experts):
        plan = rounds.plan_adjudication(opened, raters=raters, seed=seed)
        done["round"] = plan and plan.name
    status = rounds.study_status(opened)
    if as_json:
        print_json({**done, "settled": status.settled, "unsettled": status.unsettled})
        return
    click.echo("\n".join([*lines, *label_lines(status)]))
    if plan:
        from curate.curation.cli.round import show_plan

        show_plan(opened, plan)
    elif done.get("written"):
        note(f"Fill in the column `final`. Then: curate adjudicate --from {out}")
    else:
        note(f"{status.why} Next: {status.next}")
