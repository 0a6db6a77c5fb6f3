"""Which posts must stay on one side of a fold, and the folds themselves."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

FOLDS = 5
MIN_WORDS = 25  # Shorter texts repeat by chance, as stock phrases do.
MIN_OVERLAP = 0.7  # The Jaccard index of two posts' three-word runs.
_BANDS, _ROWS = 24, 4  # A pair at MIN_OVERLAP shares a band 99.9% of the time.


def repeated_posts(texts: Iterable[str]) -> list[tuple[int, int]]:
    """Pairs of long texts that match almost word for word, by position: enough to connect each such group.

    MinHash bands find the candidates in linear time, and each candidate is then checked exactly.
    """
    rng = np.random.default_rng(0)
    scale, shift = rng.integers(0, 2**64, (2, _BANDS * _ROWS, 1), dtype=np.uint64) | np.uint64(1)
    numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
    runs, bands = {}, []
    for at, text in enumerate(texts):
        words = re.findall(r"[^\W_]+", text.casefold())
        if len(words) >= MIN_WORDS:
            ids = np.array([numbers[word] for word in words], dtype=np.uint64)
            runs[at] = np.unique(pd.util.hash_array(ids[:-2] << 42 ^ ids[1:-1] << 21 ^ ids[2:]))
            bands.append((scale * runs[at] + shift).min(axis=1).reshape(_BANDS, _ROWS).sum(axis=1))

    def alike(one: int, other: int) -> bool:
        shared = len(np.intersect1d(runs[one], runs[other], assume_unique=True))
        return shared >= MIN_OVERLAP * (len(runs[one]) + len(runs[other]) - shared)

    positions, pairs = np.array(list(runs)), set()
    for band in np.array(bands).T:
        crowded = pd.Series(band).duplicated(keep=False).to_numpy()
        # A bucket keeps one text of each kind, so a thousand copies cost a thousand checks, not a million.
        kinds = defaultdict[int, list[int]](list)
        for key, at in zip(band[crowded].tolist(), positions[crowded].tolist(), strict=True):
            matches = {(kept, at) for kept in kinds[key] if (kept, at) in pairs or alike(kept, at)}
            pairs |= matches
            if not matches:
                kinds[key].append(at)
    return sorted(pairs)


def owners(posts: pd.DataFrame) -> pd.Series:
    """Each post's author. A post whose author is unknown stands alone, under its own id."""
    return posts["author"].fillna(posts["id"])


def find_clusters(posts: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """Each post's cluster, and the pairs of posts (`id`, `other`) that tied different authors into one.

    A cluster is an owner, joined with any that repeat their long posts. It is named after its first member.
    """
    owner, names = pd.factorize(owners(posts))
    pairs = np.array(repeated_posts(posts["text"]), dtype=int).reshape(-1, 2)
    ties = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]]
    graph = coo_array((np.ones(len(ties)), tuple(owner[ties].T)), shape=(len(names), len(names)))
    component = connected_components(graph, directed=False)[1]
    first = pd.Series(names).groupby(component).transform("first").to_numpy()
    repeats = pd.DataFrame(posts["id"].to_numpy()[ties], columns=["id", "other"], dtype="str")
    return pd.Series(first[owner], posts.index, dtype="str"), repeats


def assign_folds(clusters: pd.Series, strata: pd.Series, *, seed: int) -> pd.Series:
    """Give each cluster a fold, so that each stratum, such as a level of risk, is spread evenly."""
    sizes = Counter(clusters)
    by_cluster = strata.groupby(clusters.to_numpy(), sort=False).max().sample(frac=1, random_state=seed)
    load, folds = np.zeros(FOLDS), {}
    for _, members in by_cluster.groupby(by_cluster):
        held = np.zeros(FOLDS)
        for cluster in sorted(members.index, key=lambda name: -sizes[name]):
            folds[cluster] = fold = min(range(FOLDS), key=lambda at: (held[at], load[at]))
            held[fold] += 1
            load[fold] += sizes[cluster]
    return clusters.map(folds).astype("int64")
