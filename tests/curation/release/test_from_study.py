import json

import pandas as pd
import pytest

from curate.curation import rounds
from curate.curation.cache import cache_dir
from curate.curation.deidentify import anonymise_file, pseudonym
from curate.curation.exports import FLAGS_FIELD, TASK_FIELD
from curate.curation.release import release_study, verify_release
from curate.curation.simulation import simulate_ratings
from curate.curation.study import init_study
from curate.schemas import CurateError


@pytest.fixture
def study(labelled, tmp_path):
    made = init_study(tmp_path / "study", annotators=["zana", "zben"], experts=["zdee"])
    anonymise_file(labelled, None, study=made.root, workers=1)
    return made


@pytest.fixture
def answer(study, simulation):
    truth = simulation.labels_under(study.key())

    def answered(planned, error=0.0):
        work = rounds.round_assignments(study, planned.name)
        rounds.record_ratings(
            study, simulate_ratings(truth, study.scheme, work, error=error), round=planned.name
        )

    return answered


def test_a_study_is_released_only_once_every_label_is_settled(study, answer, tmp_path):
    planned = rounds.plan_round(study, overlap=2, name="zana-and-zben")
    with pytest.raises(CurateError, match=r"unsettled \(waiting\)"):
        release_study(study)
    answer(planned, error=0.2)
    with pytest.raises(CurateError, match=r"unsettled \(disputed\)"):
        release_study(study)
    answer(rounds.plan_adjudication(study))
    answer(rounds.plan_round(study, rounds.Selection(authors=5), kind="expert"))

    release = release_study(study)
    assert release.path == study.root / "releases" / "1.0.0" and verify_release(release.path).ok
    assert (
        set(release.labels["method"]) == {"unanimous", "adjudicated"} and len(release.labels) == 3 * 60 + 12
    )
    assert set(release.ratings["round"]) == {"main-1", "adjudication-1", "expert-1"}
    agreement = json.loads((release.path / "agreement.json").read_text())
    assert 0.3 < agreement["team"]["questions"]["mood"]["coefficients"]["alpha"]["value"] < 0.9
    assert agreement["experts"]["questions"]["mood"]["validation"]["alpha"]["value"] > 0.8
    everything = release.ratings.to_csv() + "".join(p.read_text() for p in release.path.glob("*.[jm]*"))
    assert not [name for name in ("zana", "zben", "zdee") if name in everything]

    assert release_study(study, tmp_path / "again").checksum == release.checksum
    with pytest.raises(CurateError, match="--version"):
        release_study(study)


def test_a_flagged_post_holds_the_release_until_it_is_dropped(study, answer, tmp_path):
    planned = rounds.plan_round(study, overlap=2)
    answer(planned)
    work = rounds.round_assignments(study).query("unit == 'post'").iloc[0]
    chosen = {"suicidality": "indicator", "mood": "other", FLAGS_FIELD: "identifier"}
    result = [{"from_name": name, "value": {"choices": [value]}} for name, value in chosen.items()]
    export = [{"data": {TASK_FIELD: work["task"]}, "annotations": [{"completed_by": 1, "result": result}]}]
    (tmp_path / "export.json").write_text(json.dumps(export))
    rounds.pull_files(study, [tmp_path / "export.json"])
    item = work["item"]
    with pytest.raises(CurateError, match=f"flagged for an identifier: {item}"):
        release_study(study)
    rounds.drop_posts(study, [item])
    release = release_study(study)
    assert item not in {*release.posts["id"], *release.labels["item"], *release.ratings["item"]}
    assert release.manifest.provenance["left_out"] == {"coordinator": 1}


def test_raw_text_that_reached_a_study_is_not_released(study):
    study.add_posts(study.posts()[:1].assign(text="write to zed@example.org"))
    with pytest.raises(CurateError, match="e-mail address") as caught:
        release_study(study)
    assert "zed" not in str(caught.value)


def test_an_author_who_withdraws_is_gone_for_good(curate, study, answer, simulation, labelled):
    answer(rounds.plan_round(study, overlap=2))
    first = release_study(study)
    name = simulation.posts["author"][0]
    author = pseudonym(study.key(), "author", name)
    theirs = first.posts["id"][first.posts["author"] == author]
    (cached := cache_dir("embeddings") / "vectors").write_text("theirs")

    told = json.loads(curate("withdraw", name.upper(), "--yes", "--study", study.root, "--json").stdout)
    assert (told["posts"], told["releases"]) == (len(theirs), [str(first.path)])
    assert not cached.exists()
    anonymise_file(labelled, None, study=study.root, workers=1)
    curate("release", "--study", study.root, "--version", "1.0.1")
    kept = [p for p in study.root.rglob("*") if p.is_file() and p.parent != first.path]
    stored = b"".join(
        pd.read_parquet(p).to_csv().encode() if p.suffix == ".parquet" else p.read_bytes() for p in kept
    )
    assert not [post for post in theirs if post.encode() in stored]
    assert stored.count(author.encode()) == 1  # The list of those who withdrew.
    assert "no such author" in curate("withdraw", "nobody", "--yes", "--study", study.root, fails=True).stderr


def test_a_lost_key_is_never_replaced(curate, study):
    study.key_path.unlink()
    for command in (["release"], ["withdraw", "someone", "--yes"]):
        assert "key is gone" in curate(*command, "--study", study.root, fails=True).stderr
    assert not study.key_path.exists()
