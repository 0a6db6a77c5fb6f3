"""`curate verify`."""

from pathlib import Path

import click

from curate.curation.cli.options import INPUT_FOLDER, json_option, print_json


@click.command()
@click.argument("release", type=INPUT_FOLDER)
@click.option("--against", type=INPUT_FOLDER, metavar="OLDER", help="Show what changed since this release.")
@json_option
def command(release: Path, against: Path | None, as_json: bool) -> None:
    """Check a RELEASE's checksums, schema and gates. The status is 1 if any check fails.

    \b
    curate verify releases/1.0.0
    curate verify releases/1.1.0 --against releases/1.0.0
    """
    from curate.curation.release import compare_releases, verify_release
    from curate.curation.report import Table

    found = verify_release(release)
    changes = compare_releases(against, release) if against and found.ok else None
    if as_json:
        print_json({**found.model_dump(), "changes": changes and changes.model_dump()})
    else:
        for check in found.checks:
            click.echo(
                "\n      ".join([f"{'FAIL' if check.faults else 'pass'}  {check.name}", *check.faults])
            )
        if changes:
            rows = [
                [name, len(one.added), len(one.removed), len(one.changed)]
                for name, one in changes.differences.items()
            ]
            scheme = "The scheme changed too. " if changes.scheme_changed else ""
            header = ["", "Added", "Removed", "Changed"]
            click.echo(
                "\n" + Table(f"Since {against}", header, rows, f"{scheme}--json lists each one.").text()
            )
    if not found.ok:
        raise click.ClickException(f"{release} is not sound. Restore it from a copy, or make a new one.")
