"""`curate release`."""

from pathlib import Path
from typing import Any

import click

from curate.curation.cli.options import (
    OUTPUT,
    json_option,
    note,
    print_json,
    seed_option,
    study_option,
    table_options,
)
from curate.schemas import CurateError, DeidentifySettings, TableOptions

_FOR_TABLES = ("scheme", "keep", "keep_term", "mask_term", "key_file")


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--out", type=OUTPUT, help="The folder to make. In a study, releases/VERSION by default.")
@click.option("--scheme", metavar="NAME", help="bipolar (the default), cssrs, cssrs-screener or a TOML file.")
@click.option("--name", help="The dataset's name.")
@click.option("--version", default="1.0.0", show_default=True, metavar="X.Y.Z", help="The dataset's version.")
@click.option("--terms", metavar="TEXT", help="The terms of use, in place of the default ones.")
@click.option("--synthetic", is_flag=True, help="The posts are invented, and every report will say so.")
@click.option("--no-text", is_flag=True, help="Copy the release FILE without its text, for open sharing.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy an unknown column, as it is.")
@click.option("--keep-term", multiple=True, metavar="TERM", help="Never mask this word or phrase.")
@click.option("--mask-term", multiple=True, metavar="TERM", help="Always mask this word or phrase.")
@click.option(
    "--key-file", type=OUTPUT, help="The key for pseudonyms, made if missing. By default, your own."
)
@click.option("--workers", type=click.IntRange(1, 1024), help="How many processes. By default, one a core.")
@study_option
@seed_option
@table_options(labels=True)
@json_option
def command(file: Path | None, out: Path | None, table: TableOptions, as_json: bool, **given: Any) -> None:
    """Freeze a dataset: a study, or a FILE that is already labelled.

    FILE needs a text column, and a column named after each question (or `label`). It is de-identified on the
    way. A release never changes, and the same inputs and key give the same checksums.

    \b
    curate release --version 1.1.0      # in a study
    curate release labelled.csv --scheme cssrs -o release
    curate release releases/1.1.0 --no-text -o open
    """
    from curate.curation import release
    from curate.curation.study import Study

    is_table = file is not None and not file.is_dir()
    if given["no_text"] != (file is not None and file.is_dir()):
        raise CurateError("FILE is a table, or with --no-text a release's folder. Name a study with --study.")
    if not is_table and (odd := [name for name in _FOR_TABLES if given[name]]):
        raise CurateError(f"--{odd[0].replace('_', '-')} applies only to a FILE of labelled posts.")
    edition = release.Edition(**{name: given[name] for name in release.Edition.model_fields})
    if file is None:
        made = release.release_study(Study.open(given["study"]), out, edition=edition)
    elif out is None:
        raise CurateError("Name the folder to make, with -o DIR.")
    elif not is_table:
        if edition != release.Edition():
            raise CurateError("A copy keeps its release's name, version, terms and folds. Give only -o.")
        made = release.open_copy(file, out)
    else:
        made = release.release_file(
            file,
            given["scheme"] or "bipolar",
            out,
            edition=edition,
            options=table,
            settings=DeidentifySettings(keep=given["keep_term"], mask=given["mask_term"]),
            **{name: given[name] for name in ("keep", "key_file", "workers")},
        )

    manifest = made.manifest
    if as_json:
        told = {"path": made.path, "checksum": made.checksum, "dropped_columns": made.dropped_columns}
        print_json(told | manifest.model_dump(exclude={"scheme"}))
        return
    counts = ", ".join(
        f"{manifest.counts[name]:,} {name}" for name in ("posts", "authors", "labels", "ratings")
    )
    click.echo(f"Released {manifest.name} {manifest.version}{' (synthetic)' * manifest.synthetic}: {counts}.")
    facts: dict[str, Any] = manifest.provenance
    details = {
        "Unlabelled questions": ", ".join(manifest.unlabelled),
        "Posts left out": ", ".join(f"{count:,} ({why})" for why, count in facts.get("left_out", {}).items()),
        "Lists of posts that were cut short": facts.get("cut_cells"),
        "Dropped columns, which --keep would copy": ", ".join(made.dropped_columns),
        "Long posts that different authors repeat, kept to one fold": manifest.counts["repeated_posts"],
    }
    for what, found in details.items():
        if found:
            click.echo(f"{what}: {found}.")
    note(f"Read {made.path / 'datasheet.md'} before you share it.")
