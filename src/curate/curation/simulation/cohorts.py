"""Synthetic cohorts, shaped as `curate cohort` writes them, in which the answer of each analysis is known.

In each, `effect=0` gives the null cohort: cases and controls are drawn alike.
"""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from curate.curation.simulation.filler import filler, invented_words, joined, plant
from curate.schemas import POST_DTYPES, Manifest, load_scheme

if TYPE_CHECKING:
    from curate.curation.release import Release

#: In `simulate_shift`, the words that change the chance of a shift: two themes that raise it, one that lowers it.
RAISING = (("adrift", "hollow", "stranded"), ("restless", "racing", "jittery"))
LOWERING = "counselling"
#: In `simulate_shift`, a word with no effect of its own, used by those whose earlier words show a higher risk.
CONFOUNDED = "nightshift"

_START = pd.Timestamp("2018-01-01", tz="UTC")
_GLAD = ("what a wonderful happy day", "such a lovely cheerful evening", "I feel great and hopeful")
_GLUM = ("what a horrible sad day", "such an awful miserable evening", "I feel terrible and afraid")
_CONSTRUCTS = (
    *("I am an awful burden", "I feel so lonely and sad", "this stress is awful", "my anxiety is terrible"),
    *("my insomnia is horrible", "it all seems hopeless and awful", "I am depressed and miserable"),
    *("my depression is terrible", "I feel worthless and empty"),
)


def synthetic_release(out: str | Path, posts: pd.DataFrame, labels: pd.DataFrame | None = None) -> "Release":
    """Freeze invented posts as they are, in a release that is marked as synthetic."""
    from curate.curation.release import write_release

    manifest = Manifest(name="simulated", scheme=load_scheme("bipolar"), synthetic=True)
    return write_release(out, manifest, posts, pd.DataFrame() if labels is None else labels)


def simulate_shift(
    *,
    authors: int = 600,
    posts: int = 12,
    words: int = 25,
    vocabulary: int = 300,
    effect: float = 1.0,
    seed: int = 0,
) -> pd.DataFrame:
    """Authors with about `posts` posts before one anchor, of whom about half then post in a crisis community.

    The chance of that depends on the words in `RAISING` and `LOWERING`, and on a hidden trait. The trait shows
    in a topic of its own and, later on, in `CONFOUNDED`. Cases also say "I" more, and get fewer replies and votes.
    """
    rng = np.random.default_rng(seed)
    trait, *themes, helped = rng.random((4, authors)) < np.array([[0.5], [0.3], [0.3], [0.3]])
    risk = 3.0 * (trait - 0.5) + 2.2 * (themes[0] * 1 + themes[1] - helped - 0.3)
    case = rng.random(authors) < 1 / (1 + np.exp(-effect * risk))
    author = np.repeat(np.arange(authors), 3 + rng.poisson(max(posts - 3, 0), authors))
    day, lean = rng.uniform(0, 180, len(author)), effect * case[author]

    texts = filler(rng, len(author), words=words, vocabulary=vocabulary)
    for _ in range(3):
        plant(rng, texts, invented_words(30, "th"), np.where(trait[author], 0.7, 0.05))
    late_user = rng.random(authors) < np.where(trait, 0.7, 0.1)
    plant(rng, texts, [CONFOUNDED], 0.7 * late_user[author] * (day > 100))
    for theme, user in zip(RAISING, themes, strict=True):
        phrases = [" ".join(pair) for pair in itertools.permutations(theme, 2)]
        plant(rng, texts, phrases, 0.7 * user[author] * (day > 100))
    plant(rng, texts, [LOWERING], 0.6 * helped[author] * (day > 100))
    plant(rng, texts, ["i told myself", "i took my book", "i made my tea", "it told me"], 0.4 + 0.25 * lean)

    replies = rng.poisson(np.exp(1.5 - 0.2 * lean))
    before = _posts(author, day, joined(texts), community="invented_moods", candidate=False).assign(
        kind=np.where(rng.random(len(author)) < 0.4, "submission", "comment"),
        score=rng.poisson(np.exp(2 - 0.15 * lean)),
        replies=replies,
        reply_words=np.where(replies, rng.gamma(4, 10, len(author)), np.nan),
        reply_delay=np.where(replies, rng.exponential(1200, len(author)), np.nan),
    )
    moved = np.flatnonzero(case)
    said = ["I need to talk to someone tonight."] * len(moved)
    after = _posts(
        moved, rng.uniform(180, 270, len(moved)), said, community="invented_crisis", candidate=True
    )
    table = pd.concat([before, after.assign(kind="submission")], ignore_index=True)
    return _cohort(table, np.where(case, "case", "control"), np.full(len(table), 180.0))


def simulate_onset(
    *, authors: int = 120, posts: int = 150, effect: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """Authors with about `posts` posts in the 14 months before an anchor, half of them diagnosed at it.

    In their last three months, cases post more at night and swing between glad and glum. They post no more
    than controls, so the floor of post counts finds nothing.
    """
    rng = np.random.default_rng(seed)
    case, anchor = rng.permutation(authors) < authors / 2, rng.integers(430, 800, authors)
    bursts = np.repeat(np.arange(authors), rng.poisson(posts / 2, authors))
    burst = np.repeat(np.arange(len(bursts)), rng.integers(1, 4, len(bursts)))
    author, lead = bursts[burst], rng.integers(-20, 425, len(bursts))
    unwell = effect * (case[bursts] & (lead <= 90))
    late = rng.random(len(bursts)) < 0.08 + 0.3 * unwell
    hour = np.where(late, rng.integers(0, 6, len(bursts)), rng.integers(6, 24, len(bursts)))[burst]
    day = anchor[author] - lead[burst] + (hour + rng.uniform(0, 0.45, len(author))) / 24

    texts = filler(rng, len(author), words=10)
    feeling, glad = rng.random(len(author)) < 0.3 + 0.4 * unwell[burst], rng.random(len(author)) < 0.55
    plant(rng, texts, _GLAD, feeling & glad)
    plant(rng, texts, _GLUM, feeling & ~glad)
    naming = rng.random(len(author)) < 0.3
    plant(rng, texts, ["[HANDLE_1]"], naming)
    threads = pd.Series(rng.geometric(0.3, len(author))).map("thread{}".format).where(naming)
    table = _posts(author, day, joined(texts), kind="tweet", local_hour=hour, thread_id=threads)
    return _cohort(table, np.where(case, "BD-II", "control"), anchor[author])


def simulate_ideation(
    *, authors: int = 120, posts: int = 100, effect: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """Authors with about `posts` posts in the 150 days before an event, which for half of them is ideation.

    Cases write more of burden, loneliness and the like, most of all in the last ten days. A quarter of them
    have an earlier event too. Those marked in the column `attempt` write more of it still; `sex` changes nothing.
    """
    rng = np.random.default_rng(seed)
    case, event = rng.permutation(authors) < authors / 2, rng.uniform(160, 500, authors)
    attempt, twice = (case & (rng.random(authors) < share) for share in (0.4, 0.25))
    author = np.repeat(np.arange(authors), rng.poisson(posts, authors))
    lead = rng.uniform(0, 150, len(author))
    texts = filler(rng, len(author), words=10)
    distress = effect * case[author] * (0.12 + 0.15 * attempt[author] + 0.5 * (lead < 11))
    low = rng.random(len(author)) < 0.12 + distress
    plant(rng, texts, _CONSTRUCTS, low)
    plant(rng, texts, _GLAD + _GLUM[:1], 0.4 * ~low)

    owner = np.r_[np.arange(authors), np.flatnonzero(twice)]
    said = np.where(case[owner], "I keep thinking about suicide.", "I think the bus is late.").tolist()
    events = _posts(
        owner, event[owner] - 140 * (np.arange(len(owner)) >= authors), said, candidate=case[owner]
    )
    table = pd.concat(
        [_posts(author, event[author] - lead, joined(texts), candidate=False), events], ignore_index=True
    )
    who = table["author"].to_numpy()
    anchor = event[who] - 140 * (twice[who] & (table["day"] <= event[who] - 140))
    table = table.assign(kind="tweet", attempt=np.where(attempt, "yes", "no")[who])
    table["sex"] = rng.choice(["female", "male"], authors)[who]
    return _cohort(table, np.where(case, "case", "control"), anchor)


def simulate_regions(
    *, regions: int = 30, authors: int = 40, effect: float = 1.0, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Posts with a `region`, and each region's `deaths` and `population`. Distress raises its rate."""
    rng = np.random.default_rng(seed)
    distress, names = (
        rng.uniform(0, 1, regions),
        np.array([f"region {number + 1}" for number in range(regions)]),
    )
    author = np.repeat(np.arange(regions * authors), 3)
    texts = filler(rng, len(author), words=10)
    low = rng.random(len(author)) < 0.05 + 0.5 * distress[author // authors]
    plant(rng, texts, _CONSTRUCTS, low)
    plant(rng, texts, _GLAD, 0.4 * ~low)
    posts = _posts(author, rng.uniform(0, 16, len(author)), joined(texts), region=names[author // authors])
    population = rng.integers(300_000, 2_000_000, regions)
    deaths = rng.poisson(population * 1e-4 * np.exp(0.7 * effect * distress + rng.normal(0, 0.1, regions)))
    return _named(posts), pd.DataFrame({"region": names, "deaths": deaths, "population": population})


def simulate_silences(*, authors: int = 300, effect: float = 1.0, seed: int = 0) -> pd.DataFrame:
    """Authors who post monthly until they stop or the data end. BD-II stop 1 + 1.5 × `effect` times as fast."""
    rng = np.random.default_rng(seed)
    group, joins = rng.choice(["BD-I", "BD-II", "NOS"], authors), rng.uniform(0, 900, authors)
    stays = rng.exponential(700 / (1 + 1.5 * effect * (group == "BD-II")))
    author = np.repeat(np.arange(authors), 1 + (np.minimum(stays, 1500 - joins) // 30).astype(int))
    day = joins[author] + 30 * pd.Series(author).groupby(author).cumcount().to_numpy()
    return _named(_posts(author, day, joined(filler(rng, len(author), words=9)), group=group[author]))


def _posts(author: np.ndarray, day: np.ndarray, texts: list[str], **fields: object) -> pd.DataFrame:
    return pd.DataFrame({"author": author, "day": day, "text": texts, **fields})


def _cohort(table: pd.DataFrame, groups: np.ndarray, anchor_days: np.ndarray) -> pd.DataFrame:
    return _named(table.assign(group=groups[table["author"]], anchor_at=_times(anchor_days)))


def _named(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(
        id=[f"p{number:07d}" for number in range(len(table))],
        author=table["author"].map("invented_{:05d}".format),
        created_at=_times(table["day"].to_numpy()),
    ).drop(columns="day")
    table = table.astype({name: dtype for name, dtype in POST_DTYPES.items() if name in table})
    return table.sort_values("created_at", kind="stable", ignore_index=True)


def _times(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(_START + pd.to_timedelta(np.round(days * 86_400), unit="s"))
