import stat

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.deidentify import anonymise_posts, is_pseudonym, load_key, pseudonym
from curate.curation.deidentify.keys import time_offset
from curate.schemas import CurateError

KEY = b"k" * 32


@pytest.fixture
def posts():
    times = pd.to_datetime(
        [1_700_000_000, 1_700_000_600, 1_700_090_000, 1_700_000_000, 1_700_000_000], unit="s", utc=True
    )
    return pd.DataFrame(
        {
            "id": ["a1", "b2", "c3", "d4", "e5"],
            "author": ["Sam_01", "ThrowAway_77", "sam_01", None, "[deleted]"],
            "created_at": times,
            "anchor_at": times[[0, 1, 0, 3, 4]],
            "community": ["bipolar", "bipolar", "u_Sam_01", "sleep", "sleep"],
            "text": ["I am sam_01", "me too", "better now", "hello", None],
            "parent_id": [None, "t3_a1", "t1_b2", None, None],
            "flair": ["x", "y", "z", "w", "v"],
        },
        index=[7, 7, 3, 2, 1],
    )


def test_authors_and_ids_become_pseudonyms_that_still_link(posts):
    out = anonymise_posts(posts, key=KEY)
    assert list(out.index) == [7, 7, 3, 2, 1]
    authors, ids = out["author"].tolist(), out["id"].tolist()
    assert authors[0] == authors[2] == pseudonym(KEY, "author", "u/SAM_01") != authors[1]
    assert out["author"].isna().tolist() == [False, False, False, True, True]
    assert out["parent_id"].tolist()[1:3] == ids[:2]
    assert all(map(is_pseudonym, ids))
    assert "sam_01" not in out.to_csv().lower()
    assert set(anonymise_posts(posts, key=b"j" * 32)["id"]).isdisjoint(ids)


def test_an_authors_times_move_together_and_unknown_authors_apart(posts):
    out = anonymise_posts(posts, key=KEY)
    moved = (out["created_at"].array - posts["created_at"].array).tolist()
    assert moved[0] == moved[2]
    assert len(set(moved)) == 4
    assert out["anchor_at"].tolist() == out["created_at"].iloc[[0, 1, 0, 3, 4]].tolist()


@given(st.lists(st.integers(-(10**7), 10**7).filter(bool), min_size=1, max_size=6))
def test_a_known_anchor_is_blurred_with_the_same_posts_before_it(seconds):
    anchor = pd.Timestamp("2021-01-01", tz="UTC")
    times = anchor + pd.to_timedelta(seconds, unit="s")
    posts = pd.DataFrame({"author": "sam", "created_at": times, "anchor_at": anchor, "text": ""})
    out = anonymise_posts(posts, key=KEY)
    assert (out["created_at"] < out["anchor_at"]).tolist() == [second < 0 for second in seconds]
    (blur,) = set(out["anchor_at"] - (out["created_at"] - times) - anchor)
    assert abs(blur) <= pd.Timedelta(days=14)
    assert blur or min(map(abs, seconds)) < 1000
    pd.testing.assert_frame_equal(anonymise_posts(out, key=KEY), out)


@given(st.text())
def test_an_offset_hides_the_day_and_keeps_the_time_of_day(owner):
    seconds = time_offset(KEY, owner)
    assert 80_000 < abs(seconds) <= 14 * 86_400
    assert min(seconds % 86_400, -seconds % 86_400) <= 900


def test_what_needs_a_true_name_or_time_is_derived_first(posts):
    out = anonymise_posts(posts, key=KEY)
    assert out["throwaway"].tolist() == [False, True, False, pd.NA, pd.NA]
    assert out["reply_delay"].tolist() == [600, 89_400, pd.NA, pd.NA, pd.NA]


def test_a_second_run_moves_and_renames_nothing(posts):
    once = anonymise_posts(posts, key=KEY)
    pd.testing.assert_frame_equal(anonymise_posts(once, key=KEY), once)


def test_unknown_columns_go_unless_kept(posts):
    assert "flair" not in anonymise_posts(posts, key=KEY)
    assert anonymise_posts(posts, key=KEY, keep=["Flair"])["flair"].tolist() == list("xyzwv")
    assert is_pseudonym(anonymise_posts(posts, key=KEY, keep=["author"])["author"].iloc[0])
    with pytest.raises(CurateError, match="no column 'flare'"):
        anonymise_posts(posts, key=KEY, keep=["flare"])


def test_no_posts_give_no_posts(posts):
    assert anonymise_posts(posts.iloc[:0], key=KEY).empty


def test_a_key_is_made_once_for_its_owner_alone(tmp_path):
    path = tmp_path / "secret" / "key"
    assert load_key(path) == load_key(path) != load_key(tmp_path / "other")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]


def test_an_empty_key_is_refused(tmp_path):
    (tmp_path / "key").write_text("\n")
    with pytest.raises(CurateError, match="not a key"):
        load_key(tmp_path / "key")
