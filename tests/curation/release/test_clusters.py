import random

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.release.clusters import assign_folds, find_clusters, repeated_posts


def words(seed, count):
    rng = random.Random(seed)
    return [f"w{rng.randrange(5000)}" for _ in range(count)]


@given(st.integers(0, 1000), st.integers(40, 300), st.integers(0, 39))
def test_a_long_post_repeated_with_a_small_change_is_found(seed, length, changed):
    original = words(seed, length)
    copy = [*original[:changed], "edited,", *original[changed + 1 :]]
    texts = [" ".join(original), " ".join(words(-1 - seed - 1000, length)), " ".join(copy).upper()]
    assert repeated_posts(texts) == [(0, 2)]


def test_repeats_tie_authors_together_and_stock_phrases_do_not():
    long, stock = " ".join(words(0, 60)), "thank you for reading, I hope it gets better"
    posts = pd.DataFrame(
        {"author": ["a", "b", None, "b", "c", "d"], "text": [long, long, long, stock, stock, stock]}
    ).assign(id=list("123456"))
    clusters, repeats = find_clusters(posts)
    assert clusters.tolist() == ["a", "a", "a", "a", "c", "d"]
    assert repeats.to_numpy().tolist() == [["1", "2"], ["1", "3"]]


def test_many_copies_give_a_pair_each():
    assert len(repeated_posts([" ".join(words(0, 40))] * 500)) == 499


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3)), min_size=1), st.integers(0, 9))
def test_folds_never_split_a_cluster_and_spread_each_level(rows, seed):
    posts = pd.DataFrame(rows, columns=["cluster", "level"])
    posts["fold"] = assign_folds(posts["cluster"], posts["level"], seed=seed)
    assert posts.groupby("cluster")["fold"].nunique().max() == 1
    for _, level in posts.groupby("cluster").max().groupby("level"):
        held = level["fold"].value_counts().reindex(range(5), fill_value=0)
        assert held.max() - held.min() <= 1
