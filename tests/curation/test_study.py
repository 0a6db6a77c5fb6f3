import pandas as pd
import pytest

from curate.curation.study import Study, init_study
from curate.schemas import CurateError, load_scheme


def posts(*rows):
    return pd.DataFrame(rows, columns=["id", "author", "text"])


def test_init_makes_a_study_that_opens_from_within(curate, tmp_path, monkeypatch):
    curate("init", tmp_path / "s", "--scheme", "cssrs", "--annotators", "ana, ben", "--experts", "dee")
    monkeypatch.chdir(tmp_path / "s" / "private")
    study = Study.open()
    assert (study.settings.annotators, study.scheme) == (("ana", "ben"), load_scheme("cssrs"))
    assert study.private.stat().st_mode & 0o777 == 0o700
    assert "/private/" in (study.root / ".gitignore").read_text()
    assert "already a study" in curate("init", study.root, fails=True).stderr


def test_two_people_cannot_share_a_name(tmp_path):
    with pytest.raises(CurateError, match="name of their own"):
        init_study(tmp_path, annotators=["Ana"], experts=["ana"])
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused(tmp_path):
    init_study(tmp_path)
    (tmp_path / "study.toml").write_text("format_version = 99\nnew_field = 1")
    with pytest.raises(CurateError, match="Upgrade curate"):
        Study.open(tmp_path)


def test_posts_are_added_once_and_replaced_in_place(tmp_path):
    study = init_study(tmp_path)
    assert study.add_posts(posts(("1", "a", "x"), ("2", None, "y"))) == 2
    assert study.add_posts(posts(("3", "b", "z"), ("1", "a", "mended"))) == 1
    assert study.posts()["text"].tolist() == ["mended", "y", "z"]
    for clash in (posts(("1", "b", "x")), posts(("4", "a", "x"), ("4", "a", "y"))):
        with pytest.raises(CurateError, match="its own"):
            study.add_posts(clash)


def test_a_removed_author_stays_out(tmp_path):
    study, both = init_study(tmp_path), posts(("1", "a", "x"), ("2", None, "y"))
    study.add_posts(both)
    study.bar_author("a")
    study.remove_barred()
    study.add_posts(both)
    assert study.posts()["id"].tolist() == ["2"]
