import json
import shutil

import pandas as pd
import pytest

from curate.curation.release import (
    compare_releases,
    open_copy,
    open_release,
    release_file,
    verify_release,
    write_release,
)
from curate.curation.tables import read_table, write_table
from curate.schemas import CurateError


def released(tmp_path, scheme="cssrs", **columns):
    write_table(pd.DataFrame(columns), tmp_path / "t.csv")
    return release_file(tmp_path / "t.csv", scheme, tmp_path / "out", workers=1)


def test_it_holds_every_label_and_no_name(release, simulation):
    assert verify_release(release.path).ok
    for question, labels in simulation.labels.groupby("question"):
        found = release.values(labels["unit"].iloc[0], question)
        assert found.value_counts().to_dict() == labels["value"].value_counts().to_dict()
    everything = release.posts.to_csv() + "".join(p.read_text() for p in release.path.glob("*.[jm]*"))
    assert not [
        name for name in (*simulation.posts["author"], "@example", "zed_thinks") if name in everything
    ]
    assert release.dropped_columns == ("zed_thinks",)
    assert release.posts.groupby("author")["created_at"].is_monotonic_increasing.all()
    assert release.posts["fold"].nunique() == 5


def test_the_same_inputs_give_the_same_bytes(curate, release, labelled, tmp_path):
    told = json.loads(
        curate("release", labelled, "--scheme", "bipolar", "-o", tmp_path / "r", "--json").stdout
    )
    assert told["checksum"] == release.checksum
    assert (tmp_path / "r" / "SHA256SUMS").read_text() == (release.path / "SHA256SUMS").read_text()


def test_a_release_is_never_replaced(curate, release, labelled):
    assert "already exists" in curate("release", labelled, "-o", release.path, fails=True).stderr


def test_only_text_is_needed_and_rows_keep_their_order(tmp_path):
    texts = ["so tired", "a good day", "[removed]", "no change", "a good day"]
    made = released(tmp_path, "bipolar", text=texts, label=["ideation", "IN", "attempt", "", "indicator"])
    assert made.posts["text"].tolist() == [text for text in texts if text != "[removed]"]
    labels = made.posts["id"].map(made.values("post", "suicidality"))
    assert labels.fillna("").tolist() == ["ideation", "indicator", "", "indicator"]
    assert made.posts["author"].isna().all() and made.posts["cluster"].is_unique
    assert made.manifest.unlabelled == ("mood", "somatic", "diagnosis")
    assert made.manifest.provenance["left_out"] == {"no text": 1}


def test_a_table_with_no_labels_lists_every_question(tmp_path):
    assert released(tmp_path, text=["hello there"]).manifest.unlabelled == ("severity",)


def test_different_posts_cannot_share_an_id(tmp_path):
    with pytest.raises(CurateError, match="rows 2, 3: different posts share an id"):
        released(tmp_path, id=[1, 1], text=["a", "b"], severity=["ideation"] * 2)


def test_a_kept_column_must_pass_the_gate(curate, tmp_path):
    write_table(pd.DataFrame({"text": ["hello"], "link": ["https://example.org/u/zed"]}), tmp_path / "t.csv")
    error = curate("release", tmp_path / "t.csv", "--keep", "link", "-o", tmp_path / "r", fails=True).stderr
    assert "`link`" in error and "zed" not in error
    assert not (tmp_path / "r").exists()


def test_any_changed_byte_fails_verify_and_is_refused(curate, release, tmp_path):
    for original in release.path.iterdir():
        copy = shutil.copytree(release.path, tmp_path / original.name)
        content = bytearray(original.read_bytes())
        content[len(content) // 2] ^= 1
        (copy / original.name).write_bytes(content)
        curate("verify", copy, fails=True)
        with pytest.raises(CurateError):
            open_release(copy)


def test_verify_applies_the_gates_again(release, simulation, tmp_path):
    labels = simulation.labels.replace({"value": {"manic": "elated"}})
    write_release(tmp_path / "r", release.manifest, simulation.posts, labels)
    found = verify_release(tmp_path / "r")
    faults = " ".join(fault for check in found.checks for fault in check.faults)
    assert not found.ok
    assert all(
        words in faults for words in ("`author` are not pseudonyms", "in `text`", "outside the scheme")
    )
    assert not [name for name in simulation.posts["author"] if name in faults]


def test_what_changed(curate, release, labelled, tmp_path):
    table = read_table(labelled)[1:]
    table.loc[table.index[0], ["text", "suicidality"]] = ["mended", ""]
    table.loc[table.index[1], "mood"] = "manic" if table["mood"].iloc[1] != "manic" else "other"
    write_table(table, tmp_path / "t.csv")
    newer = release_file(tmp_path / "t.csv", "bipolar", tmp_path / "newer", workers=1)
    found = compare_releases(release.path, newer.path).differences
    sizes = {name: [len(keys) for keys in found[name].model_dump().values()] for name in ("posts", "labels")}
    assert sizes == {"posts": [0, 1, 1], "labels": [0, 4, 1]}
    assert "Removed" in curate("verify", newer.path, "--against", release.path).stdout


def test_the_open_copy_has_labels_and_nothing_to_search_for(release, tmp_path):
    copy = open_copy(release.path, tmp_path / "open")
    assert list(copy.posts) == ["id", "author", "position", "cluster", "fold"]
    assert copy.labels.equals(release.labels) and verify_release(copy.path).ok
    with pytest.raises(CurateError, match="has no text"):
        open_release(copy.path)


def test_mlcroissant_validates_and_reads_it(release):
    import mlcroissant

    dataset = mlcroissant.Dataset(release.path / "croissant.json")
    assert not dataset.metadata.issues.errors
    assert [row["posts/text"].decode() for row in dataset.records("posts")] == release.posts["text"].tolist()


def test_hugging_face_datasets_loads_it(release, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)  # It would call out.

    for name, table in (("posts", release.posts), ("labels", release.labels)):
        loaded = datasets.load_dataset(str(release.path), name, split="train", cache_dir=str(tmp_path))
        assert (loaded.column_names, len(loaded)) == (list(table), len(table))
