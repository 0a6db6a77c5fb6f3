import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from curate.curation.exports import read_annotations, read_export
from curate.schemas import CurateError, TableOptions, load_scheme

SAMPLES = Path(__file__).with_name("samples")  # From a real server; the posts are invented.
BIPOLAR = load_scheme("bipolar")


def rows(ratings):
    return sorted(ratings[["item", "rater", "question", "value"]].itertuples(index=False, name=None))


def doccano(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, labels in members.items():
            records = [
                {"id": n, "text": f"Post {n}", "label": one, "Comments": []} for n, one in enumerate(labels)
            ]
            archive.writestr(name, "".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("name", ["export.json", "export.min.json", "export.csv", "snapshot.json"])
def test_every_label_studio_format_gives_the_same_ratings(name):
    ratings = read_export(SAMPLES / name)
    assert rows(ratings[ratings["item"] == "p00001"]) == [
        ("p00001", "4", "extra", "psychosis|somatic"),
        ("p00001", "4", "level", "1"),
        ("p00001", "4", "mood", "manic"),
        ("p00001", "5", "extra", "somatic"),
        ("p00001", "5", "level", "0"),
        ("p00001", "5", "mood", "depressive"),
    ]
    # A skip that carries labels and a draft are no ratings. One person's two annotations are both kept.
    assert ratings.groupby("item")["rater"].agg(sorted).map("".join).to_dict() == {
        "p00000": "444555666",
        "p00001": "444555",
        "p00003": "444444",
    }
    assert set(ratings.loc[(ratings["item"] == "p00000") & (ratings["question"] == "extra"), "value"]) == {
        "[]"
    }
    assert ratings.attrs["sets"] == ["extra"]
    assert ratings["rated_at"].nunique() == 7


def test_a_restyled_header_changes_nothing(tmp_path):
    header, body = (SAMPLES / "export.csv").read_text(encoding="utf-8").split("\n", 1)
    for name in ("annotation_id", "annotator", "lead_time", "item_id"):
        header = header.replace(name, name.replace("_", " ").title())
    (tmp_path / "e.csv").write_text(f"{header}\n{body}", encoding="utf-8")
    assert rows(read_export(tmp_path / "e.csv")) == rows(read_export(SAMPLES / "export.csv"))


def test_skips_are_annotations_of_their_own():
    assert sum(made.skipped for made in read_annotations(SAMPLES / "export.json")) == 3


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
def test_fields_are_matched_to_a_scheme(name):
    options = TableOptions(columns={"somatic": "extra"})
    assert set(read_export(SAMPLES / name, BIPOLAR, options)["question"]) == {"mood", "somatic"}
    with pytest.raises(CurateError, match="--column QUESTION=NAME"):
        read_export(SAMPLES / name, load_scheme("cssrs"))


def test_another_table_is_not_an_export(tmp_path):
    (tmp_path / "r.csv").write_text("item,annotator,label\n1,a,x\n")
    assert read_export(tmp_path / "r.csv") is None


@pytest.mark.parametrize("task", [{"data": 3, "annotations": []}, {"data": {"id": 1}, "annotations": [4]}])
def test_a_malformed_task_is_named(tmp_path, task):
    (tmp_path / "e.json").write_text(json.dumps([task]))
    with pytest.raises(CurateError, match="task 1"):
        read_export(tmp_path / "e.json")


def test_doccano_names_the_annotator_by_file_and_leaves_out_the_unseen(tmp_path):
    members = {
        "ana.jsonl": [["Ideation", "manic", "somatic"], []],
        "ben.jsonl": [["mood:other"], ["attempt"]],
    }
    assert rows(read_export(doccano(tmp_path / "d.zip", members), BIPOLAR)) == [
        ("0", "ana", "mood", "manic"),
        ("0", "ana", "somatic", "somatic"),
        ("0", "ana", "suicidality", "Ideation"),
        ("0", "ben", "mood", "other"),
        ("0", "ben", "somatic", "[]"),
        ("1", "ben", "somatic", "[]"),
        ("1", "ben", "suicidality", "attempt"),
    ]


def test_doccano_csv_joins_labels_with_a_hash(tmp_path):
    (tmp_path / "ana.csv").write_text("id,text,label,Comments\n7,Tea,b#a,\n8,Toast,,\n")
    assert rows(read_export(tmp_path / "ana.csv")) == [("7", "ana", "label", "a|b")]


def test_doccanos_pooled_file_is_refused(tmp_path):
    packed = doccano(tmp_path / "d.zip", {"all.jsonl": [["a", "b"], ["a"]]})
    zipfile.ZipFile(packed).extractall(tmp_path)
    for path in (packed, tmp_path / "all.jsonl"):
        with pytest.raises(CurateError, match="annotators cannot be told apart"):
            read_export(path)


def test_a_damaged_or_swollen_zip_is_refused(tmp_path):
    (tmp_path / "cut.zip").write_bytes(doccano(tmp_path / "d.zip", {"ana.jsonl": [["a"]]}).read_bytes()[:60])
    with pytest.raises(CurateError, match="damaged"):
        read_export(tmp_path / "cut.zip")
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ana.jsonl", b" " * 65 * 2**20)
    with pytest.raises(CurateError, match="unpacks to over"):
        read_export(tmp_path / "big.zip")


def test_reading_files_needs_no_sdk():
    code = "import sys, curate.curation.rounds; sys.exit('label_studio_sdk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
