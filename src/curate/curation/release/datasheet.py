"""A release's datasheet and README. Neither quotes a post."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from curate.curation.report import Block, Report, Section, Table, Text, interval
from curate.curation.report.table import escape_markdown
from curate.schemas import SET_SEPARATOR, Manifest

if TYPE_CHECKING:
    from curate.curation.agreement import Agreement

_DUTIES = (
    "Use it only for research that an ethics board has approved. Never try to identify or contact an author. "
    "Do not use it, or a model trained on it, to diagnose, watch or make decisions about a person."
)
_RESTRICTED = (
    "This is restricted data. Share it only under a written agreement, do not quote a post, and do not send one "
    "to an outside service. When a later version leaves out an author who has withdrawn, delete this one."
)
TABLE_NOTES = {
    "posts": "A row a post, with its author's fold.",
    "labels": "A row a final label, with how it was reached.",
    "ratings": "A row a vote, with the rater's pseudonym.",
    "repeats": "Pairs of long posts that different authors repeat almost word for word.",
}


def terms_of_use(manifest: Manifest) -> str:
    """The study's own terms, or else cautious ones."""
    return manifest.terms or (f"{_RESTRICTED} {_DUTIES}" if manifest.has_text else _DUTIES)


def readme(manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> str:
    """The front page. Its header tells Hugging Face `datasets` which file is which table."""
    configs = "".join(
        f"- config_name: {name}\n  data_files: {name}.parquet\n"
        + ("  default: true\n" if name == "posts" else "")
        for name in tables
    )
    files = [[f"{name}.parquet", note] for name, note in TABLE_NOTES.items()]
    files += [
        ["datasheet.md", "What the data is, how it was made, and the terms of use. Read it first."],
        ["codebook.md", "What each label means."],
        ["agreement.json", "Every coefficient of agreement."],
        ["croissant.json", "Croissant metadata."],
        ["manifest.json", "The scheme, the provenance and the checksums."],
        ["SHA256SUMS", "The checksums, for sha256sum."],
    ]
    return (
        f"---\nconfigs:\n{configs}---\n\n# {escape_markdown(_title(manifest))}\n\n"
        f"{Table('', ['File', 'Holds'], files).markdown()}\n\n"
        '```python\npandas.read_parquet(f"{folder}/posts.parquet")\ndatasets.load_dataset(folder, "posts")\n```\n'
    )


def datasheet(
    manifest: Manifest, tables: Mapping[str, pd.DataFrame], agreement: Mapping[str, "Agreement"]
) -> str:
    """What a reader needs before using or citing the release."""
    sections = [
        Section("Contents", list(_contents(manifest, tables["posts"]))),
        Section("Labels", list(_labels(manifest, tables["labels"]))),
        Section("Agreement", list(_agreement(agreement))),
        Section("Provenance", list(_provenance(manifest.provenance))),
        Section("De-identification", list(_deidentification(manifest))),
        Section("Limits", [Text(_LIMITS)]),
        Section("Terms of use", [Text(terms_of_use(manifest))]),
    ]
    title = f"Datasheet: {_title(manifest)}"
    return Report(title, sections, manifest.scheme.description, manifest.synthetic).markdown()


_LIMITS = (
    "A label records what a post says, as a reader understood it. It is no clinical assessment, and a diagnosis is "
    "the author's own report. People who write about their health in public are not a sample of all patients."
)


def _title(manifest: Manifest) -> str:
    return " ".join(f"{manifest.name} {manifest.version}".split())


def _contents(manifest: Manifest, posts: pd.DataFrame) -> Iterator[Block]:
    rows: list[list[object]] = [
        ["Posts", len(posts)],
        ["Authors", posts["author"].nunique()],
        ["Posts whose author is unknown", posts["author"].isna().sum()],
        ["Long posts that different authors repeat", manifest.counts["repeated_posts"]],
    ]
    if "created_at" in posts and len(times := posts["created_at"].dropna()):
        rows.append(["Years", f"{times.min().year} to {times.max().year}"])
    yield Table("", ["What", "Count"], rows)
    folds = (
        posts.groupby("fold")
        .agg(Posts=("id", "size"), Authors=("author", "nunique"))
        .reset_index(names="Fold")
    )
    yield Table.of(
        "Folds", folds, note="An author is in one fold, along with any who repeat their long posts."
    )


def _labels(manifest: Manifest, labels: pd.DataFrame) -> Iterator[Block]:
    rows: list[list[object]] = []
    for question in manifest.scheme.questions:
        for unit in question.units:
            counts = labels["value"][
                (labels["question"] == question.name) & (labels["unit"] == unit)
            ].value_counts()
            levels = [level.name for level in question.levels_for(unit)]
            for value in dict.fromkeys([*levels, *sorted(counts.index)] if len(counts) else []):
                count, total = counts.get(value, 0), counts.sum()
                level = value.replace(SET_SEPARATOR, " and ") if question.kind == "set" else value
                rows.append(
                    [question.name, f"{total:,} {unit}s", level or "none", count, f"{count / total:.1%}"]
                )
    if rows:
        yield Table("Final labels", ["Question", "Of", "Level", "Count", "Share"], rows)
        methods = (
            labels["method"].value_counts().sort_index().rename_axis("Method").reset_index(name="Labels")
        )
        yield Table.of("How they were reached", methods)
    if manifest.unlabelled:
        yield Text(f"These questions have no labels: {', '.join(manifest.unlabelled)}.")


def _agreement(agreement: Mapping[str, "Agreement"]) -> Iterator[Block]:
    if not agreement:
        yield Text("Not measured: the release holds no item that two people rated.")
    if "team" in agreement:
        from curate.curation.agreement import summary_table

        yield replace(summary_table(agreement["team"]), title="The annotators, before adjudication")
    if "experts" in agreement:
        rows = [
            [name, found.items, interval(found.alpha.value, found.alpha.low, found.alpha.high)]
            for name, question in agreement["experts"].questions.items()
            if (found := question.validation)
        ]
        yield Table("The experts and the final labels", ["Question", "Items", "Alpha"], rows)


def _provenance(provenance: Mapping[str, Any]) -> Iterator[Block]:
    if "source" in provenance:
        yield Text(f"Made from {provenance['source']} by curate {provenance['curate']}.")
    if "copy_of" in provenance:
        yield Text(f"It is a copy of the release whose manifest has the SHA-256 {provenance['copy_of']}.")
    if left_out := provenance.get("left_out"):
        yield Table("Posts left out", ["Reason", "Posts"], list(left_out.items()))
    if cut := provenance.get("cut_cells"):
        yield Text(f"In the source, {cut:,} lists of posts were cut short. Every post up to the cut is here.")
    if withdrawn := provenance.get("withdrawn_authors"):
        yield Text(f"Authors who withdrew, and are not here: {withdrawn:,}.")
    if rounds := provenance.get("rounds"):
        rows = [list(one.values()) for one in rounds]
        yield Table("Rounds", ["Round", "Codebook's checksum", "Model suggestions shown"], rows)


def _deidentification(manifest: Manifest) -> Iterator[Block]:
    if not manifest.has_text:
        yield Text(
            "This copy has no text, time or community. Posts, authors and raters are keyed pseudonyms."
        )
        return
    detector: Any = manifest.provenance.get("detector") or {}
    measured = "Its miss rate has not been measured."
    if detector.get("miss_rate") is not None:
        measured = (
            f"On {detector['measured_on']} it missed {detector['miss_rate']:.1%} of names, places and "
            "organisations. The rate on these posts may differ."
        )
    if detector:
        yield Text(f"Identifiers in the text were replaced by {detector['name']}. {measured}")
    yield Text(
        "Posts, authors and raters are keyed pseudonyms, and each author's times are moved by up to 14 days. The "
        "rest of each text is verbatim, so a search may still find its author. The data is not anonymous."
    )
