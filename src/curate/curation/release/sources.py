"""Making a release: from a study, from a table that is already labelled, or as a copy without text."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import ValidationError

from curate.curation import deidentify
from curate.curation.files import require_new_folder, sha256
from curate.curation.release.checks import Check, gates, require
from curate.curation.release.folder import Release, open_release
from curate.curation.release.freeze import freeze, write_release
from curate.curation.tables import TableOptions, among, read_labelled
from curate.schemas import (
    RATING_COLUMNS,
    CurateError,
    DeidentifySettings,
    Manifest,
    Model,
    Scheme,
    invalid,
    load_scheme,
    some,
)

if TYPE_CHECKING:
    from curate.curation.agreement import Agreement
    from curate.curation.study import Study


class Edition(Model):
    """What a release says of itself. In a study, `name`, `terms` and `synthetic` default to the study's."""

    name: str | None = None
    version: str = "1.0.0"
    terms: str | None = None
    synthetic: bool = False
    seed: int = 0


def release_file(
    path: str | Path,
    scheme: str | Path | Scheme,
    out: str | Path,
    *,
    edition: Edition | None = None,
    options: TableOptions | None = None,
    settings: DeidentifySettings | None = None,
    keep: Iterable[str] = (),
    key_file: str | Path | None = None,
    workers: int | None = None,
) -> Release:
    """De-identify a table that is already labelled, and freeze it."""
    scheme, edition, settings = load_scheme(scheme), edition or Edition(), settings or DeidentifySettings()
    manifest = _manifest(edition, scheme, settings, name=f"{scheme.name}-posts")
    require_new_folder(Path(out))
    raw, labels = read_labelled(path, scheme, options)
    left_out = Counter({"no text": int((raw["text"].str.strip() == "").sum())})
    left_out["repeated row"] = int((again := raw.duplicated(["id", "author", "text"])).sum())
    found, raw = raw.attrs, raw[~again.to_numpy() & (raw["text"].str.strip() != "").to_numpy()]
    if len(clashes := raw.index[raw["id"].duplicated(keep=False)]):
        raise CurateError(
            f"{path}, rows {some(clashes)}: different posts share an id. Give each its own, or have ids made "
            "with --column id=."
        )
    if raw.empty:
        raise CurateError(f"{path} has no post with any text.")

    key = deidentify.load_key(key_file or deidentify.default_key_path())
    posts = deidentify.anonymise_posts(raw, key=key, settings=settings, keep=keep, workers=workers)
    items = [deidentify.pseudonym(key, *row) for row in zip(labels["unit"], labels["item"], strict=True)]
    labels = _of(posts, labels.assign(item=pd.array(items, dtype="str")).drop_duplicates())
    provenance = {
        "source": "a labelled table",
        "source_sha256": sha256(Path(path)),
        "left_out": dict(+left_out),
        "cut_cells": found["cut_cells"],
    }
    manifest.provenance.update(provenance)
    require(gates(manifest, posts.reset_index(drop=True), labels, pd.DataFrame(columns=list(RATING_COLUMNS))))
    dropped = tuple(name for name in found["unknown"] if name not in posts)
    return replace(write_release(out, manifest, posts, labels, seed=edition.seed), dropped_columns=dropped)


def release_study(
    study: "Study", out: str | Path | None = None, *, edition: Edition | None = None
) -> Release:
    """Freeze a study, by default into `releases/VERSION`. Posts that no round asked about stay, unlabelled."""
    from curate.curation import rounds

    edition, settings = edition or Edition(), study.settings
    own = {"terms": edition.terms or settings.terms, "synthetic": edition.synthetic or settings.synthetic}
    manifest = _manifest(
        edition.model_copy(update=own), study.scheme, settings.deidentify, name=settings.name
    )
    folder = Path(out or study.root / "releases" / edition.version)
    if out is None and folder.exists():
        raise CurateError(
            f"Version {edition.version} is already released. Give the new one its own --version."
        )
    require_new_folder(folder)

    posts, state = study.posts(), rounds.label_state(study)
    reasons = posts["id"].map(state.dropped).astype("str")
    reasons = reasons.mask(posts["text"].str.strip() == "", "no text")
    reasons = reasons.mask(posts["author"].isin(study.withdrawn()), "withdrawn")
    posts = posts[reasons.isna()].reset_index(drop=True)
    labels = _of(posts, state.final)
    ratings = _of(posts, rounds.round_ratings(study))
    if posts.empty:
        raise CurateError("The study has no post left to release.")

    # People and rounds are named by the coordinator, and neither name leaves the study.
    key, planned, seen = study.key(), rounds.list_rounds(study), Counter[str]()
    numbered = {}
    for one in planned:
        seen[one.kind] += 1
        numbered[one.name] = f"{one.kind}-{seen[one.kind]}"
    raters = {name: deidentify.pseudonym(key, "rater", name) for name in ratings["rater"].unique()}
    ratings = ratings.assign(rater=ratings["rater"].map(raters), round=ratings["round"].map(numbered))
    manifest.provenance.update(
        source="a study",
        left_out={str(reason): int(count) for reason, count in reasons.value_counts().sort_index().items()},
        withdrawn_authors=len(study.withdrawn()),
        rounds=[
            {
                "round": numbered[one.name],
                "codebook": one.codebook_version,
                "suggestions": bool(one.suggestions),
            }
            for one in planned
        ],
    )
    require([_finished(study, posts, state.unsettled), *gates(manifest, posts, labels, ratings)])

    votes = ratings[[*RATING_COLUMNS, "round", "role"]].sort_values(["round", "item", "question", "rater"])
    labels = labels.sort_values(["unit", "item", "question"])
    agreement = _agreement(ratings, labels, study.scheme, edition.seed)
    return write_release(folder, manifest, posts, labels, votes, agreement=agreement, seed=edition.seed)


def open_copy(release: str | Path, out: str | Path) -> Release:
    """Copy a release for open sharing: its labels, votes and folds, with no text, time or community."""
    from curate.curation.agreement import Agreement

    full = open_release(release)
    if Path(out).resolve().is_relative_to(full.path.resolve()):
        raise CurateError(f"{out} is inside the release, which never changes. Choose another folder.")
    repeats = pd.read_parquet(full.path / "repeats.parquet")
    tables = {"posts": full.posts, "labels": full.labels, "ratings": full.ratings, "repeats": repeats}
    measured = json.loads((full.path / "agreement.json").read_bytes())
    changed = {
        "has_text": False,
        "deidentify": DeidentifySettings(),
        "provenance": {**full.manifest.provenance, "copy_of": full.checksum},
    }
    agreement = {who: Agreement.model_validate(found) for who, found in measured.items()}
    return freeze(Path(out), full.manifest.model_copy(update=changed), tables, agreement)


def _manifest(edition: Edition, scheme: Scheme, settings: DeidentifySettings, *, name: str) -> Manifest:
    provenance: dict[str, Any] = {
        "curate": installed_version("curate"),
        "detector": deidentify.describe_detector(settings),
    }
    fields = edition.model_dump(exclude={"name", "seed"})
    try:
        return Manifest(
            name=edition.name or name, scheme=scheme, deidentify=settings, provenance=provenance, **fields
        )
    except ValidationError as error:
        raise invalid("The release", error) from None


def _of(posts: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The labels or ratings whose post or author is in `posts`."""
    return answers[among(answers["item"], pd.concat([posts["id"], posts["author"].dropna()]))]


def _finished(study: "Study", posts: pd.DataFrame, unsettled: pd.DataFrame) -> Check:
    from curate.curation import rounds

    faults = []
    if len(flagged := posts["id"][posts["id"].isin(rounds.flagged_posts(study))]):
        faults.append(
            f"{len(flagged):,} posts are flagged for an identifier: {some(flagged)}. Mend or drop each; "
            "`curate round flags` shows how."
        )
    for reason, labels in _of(posts, unsettled).groupby("reason"):
        remedy = "curate status" if reason == "waiting" else "curate adjudicate"
        faults.append(
            f"{len(labels):,} labels are unsettled ({reason}): {some(labels['item'].unique())}. Run `{remedy}`."
        )
    return Check(name="No open flag or unsettled label", faults=tuple(faults))


def _agreement(
    ratings: pd.DataFrame, labels: pd.DataFrame, scheme: Scheme, seed: int
) -> dict[str, "Agreement"]:
    """The team's agreement before adjudication, and the experts' with the final labels."""
    from curate.curation.agreement import AgreementSettings, measure_agreement

    kind, settings = ratings["kind"], AgreementSettings(seed=seed, top=0, repeats="last")
    team = ratings[kind == ("main" if (kind == "main").any() else "calibration")].drop(columns="role")
    experts = ratings[kind == "expert"]
    found = {}
    if team.drop_duplicates(["item", "question", "rater"]).duplicated(["item", "question"]).any():
        found["team"] = measure_agreement(team, scheme, settings)
    if among(experts["item"], labels["item"]).any():
        found["experts"] = measure_agreement(experts, scheme, settings, final=labels)
    return found
