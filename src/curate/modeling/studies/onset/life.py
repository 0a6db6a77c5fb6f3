"""The pattern-of-life features that come from when an author posts, in what mood, and to whom."""

from collections import Counter

import numpy as np
import pandas as pd

from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Corpus, Examples
from curate.modeling.studies.features import field, mean_by_example
from curate.modeling.studies.text.sentiment import sentiment_of
from curate.modeling.studies.text.tokens import tokens_of

POLARITY = ("positive ratio", "negative ratio", "positive combos", "negative combos", "flips")
SOCIAL = ("posts a day", "mention ratio", "frequent mentions", "unique mentions")
NEEDS = {
    **dict.fromkeys((*POLARITY[2:], "posts a day", "rate difference"), "created_at"),
    **dict.fromkeys(SOCIAL[2:], "thread_id"),
    "late posts": "local_hour",
}
NEUTRAL = 0.1  # A polarity nearer to 0 than this is neither positive nor negative.
CLOSE_SECONDS = 30 * 60
COMBO, FREQUENT = 3, 4  # The fewest posts in a combo, and mentions of someone that are frequent.
DAWN, WEEK = 6, 7


def polarity(examples: Examples) -> pd.DataFrame:
    """Shares of positive and negative posts; and, for each post, the combos and flips among close posts."""
    scores = sentiment_of(examples.corpus)[:, 0]
    moods = np.sign(scores) * (abs(scores) >= NEUTRAL)
    mood, owner = moods[examples.flat_rows], np.repeat(np.arange(len(examples)), examples.sizes)
    seconds = _seconds(examples.corpus)[examples.flat_rows]
    close = (np.diff(seconds, prepend=np.nan) <= CLOSE_SECONDS) & (np.diff(owner, prepend=-1) == 0)
    previous = np.roll(mood, 1)
    runs = np.flatnonzero(~(close & (mood == previous)))
    combos = runs[np.diff(runs, append=len(mood)) >= COMBO]
    events = (
        combos[mood[combos] > 0],
        combos[mood[combos] < 0],
        np.flatnonzero(close & (mood * previous < 0)),
    )
    dated = np.where(np.isnan(days_spanned(examples)), np.nan, 1)
    found = [mean_by_example(examples, (moods == sign) * 1.0) for sign in (1, -1)]
    found += [dated * np.bincount(owner[at], minlength=len(examples)) / examples.sizes for at in events]
    return pd.DataFrame(dict(zip(POLARITY, found, strict=True)))


def social(examples: Examples) -> pd.DataFrame:
    """How often an author posts and names an account, and how many conversations they join often and at all.

    De-identification hides which account a post names, so the thread that it answers stands in for that.
    """
    corpus, tokens = examples.corpus, tokens_of(examples.corpus)
    naming = tokens.among(token for token in tokens.vocabulary if token.startswith("[handle_")) > 0
    accounts = np.full((len(examples), 2), np.nan)
    if "thread_id" in corpus.posts and corpus.posts["thread_id"].notna().any():
        threads = corpus.posts["thread_id"]
        joined = threads.where(threads != corpus.posts["id"]).fillna("").to_numpy(object)
        for found, rows in zip(accounts, examples.rows, strict=True):
            times = Counter(filter(None, joined[rows]))
            found[:] = sum(count >= FREQUENT for count in times.values()), len(times)
    columns = (examples.sizes / days_spanned(examples), mean_by_example(examples, naming * 1.0), *accounts.T)
    return pd.DataFrame(dict(zip(SOCIAL, columns, strict=True)))


def late_posts(examples: Examples) -> pd.DataFrame:
    """Posts a day between midnight and six, by the author's own clock. The hour in UTC is never used."""
    hours = field(examples.corpus, "local_hour")
    share = mean_by_example(examples, np.where(np.isnan(hours), np.nan, hours < DAWN))
    return pd.DataFrame({"late posts": share * examples.sizes / days_spanned(examples)})


def rate_difference(examples: Examples) -> pd.DataFrame:
    """Posts a day in the busiest week less those in the quietest, with weeks sliding a day at a time."""
    found = np.full(len(examples), np.nan)
    for at, (ages, span) in enumerate(zip(examples.ages(), days_spanned(examples), strict=True)):
        if not np.isnan(span):
            days = int(np.ceil(span))
            daily = np.bincount(np.minimum(ages, days - 1).astype(int), minlength=max(days, WEEK))
            found[at] = np.ptp(np.convolve(daily, np.ones(WEEK), mode="valid")) / WEEK
    return pd.DataFrame({"rate difference": found})


def days_spanned(examples: Examples) -> np.ndarray:
    """The length of each example's window, at least a day. One with no start opens at its first post."""
    table, times = examples.table, examples.corpus.posts["created_at"]
    since = times.iloc[[rows[0] for rows in examples.rows]].set_axis(table.index)
    if "since" in table:
        since = table["since"].fillna(since)
    seconds = (table["cutoff"] - since).dt.total_seconds().to_numpy(float, na_value=np.nan)
    return np.asarray(np.maximum(ratio(seconds, np.array(86_400)), 1))


def _seconds(corpus: Corpus) -> np.ndarray:
    since = corpus.posts["created_at"] - pd.Timestamp(0, tz="UTC")
    return since.dt.total_seconds().to_numpy(float, na_value=np.nan)
