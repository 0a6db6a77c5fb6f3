"""The hidden course of each author's illness: when they post, their symptoms, and their risk."""

import numpy as np
import pandas as pd

# The counts of Lee et al. (2023), Table 1.
DIAGNOSES = {"BD-I": 224, "BD-II": 501, "NOS": 93}
MOODS = {
    "depressed": 3628,
    "manic": 981,
    "anxiety": 859,
    "irritability": 508,
    "remission": 523,
    "other": 1093,
}
SOMATIC = {"": 5845, "somatic": 1293, "psychosis": 429, "somatic|psychosis": 25}
SUICIDALITY = {"indicator": 6302, "ideation": 918, "behavior": 266, "attempt": 106}

#: How far each symptom raises later risk.
BURDEN = {
    "depressed": 1.0,
    "manic": -0.6,
    "anxiety": 0.1,
    "irritability": 0.7,
    "remission": -1.0,
    "other": -0.3,
}
PSYCHOSIS_BURDEN = 1.0
MOOD_DAYS = 40.0  # How long a mood lasts, on average.
SOMATIC_DAYS = 15.0
BURDEN_DAYS = 30.0  # A symptom's effect falls by a factor of e in this time.
_START = pd.Timestamp("2015-01-01", tz="UTC")


def shares(counts: dict[str, int]) -> np.ndarray:
    """Counts as shares of their total."""
    return np.array([count / sum(counts.values()) for count in counts.values()])


def simulate_courses(
    rng: np.random.Generator, *, authors: int, posts: int, symptom_effect: float, author_effect: float
) -> pd.DataFrame:
    """A row a post, in each author's order: `author` (a number), `created_at` and each true answer."""
    activity = rng.gamma(1.5, size=authors)
    least = min(3, posts // authors)
    sizes = least + rng.multinomial(posts - least * authors, activity / activity.sum())
    author = np.repeat(np.arange(authors), sizes)
    first = np.diff(author, prepend=-1) > 0
    gaps = np.where(first, np.inf, rng.lognormal(np.log(9), 1.0, posts))
    days = pd.Series(np.where(first, rng.uniform(0, 1500, posts), gaps)).groupby(author).cumsum()

    mood = _persisting(rng, MOODS, author, gaps / MOOD_DAYS)
    somatic = _persisting(rng, SOMATIC, author, gaps / SOMATIC_DAYS)
    burden = mood.map(BURDEN).to_numpy() + PSYCHOSIS_BURDEN * somatic.str.contains("psychosis").to_numpy()
    burden = burden - burden.mean()
    recent = np.zeros(posts)
    for at in np.flatnonzero(~first):
        recent[at] = np.exp(-gaps[at] / BURDEN_DAYS) * (recent[at - 1] + burden[at - 1])

    risk = symptom_effect * (recent + 0.5 * burden) + author_effect * rng.normal(size=authors)[author]
    rank = pd.Series(risk + rng.normal(size=posts)).rank(method="first").to_numpy() - 0.5
    level = np.searchsorted(shares(SUICIDALITY).cumsum()[:-1] * posts, rank)
    return pd.DataFrame(
        {
            "author": author,
            "created_at": _START + pd.to_timedelta((days * 86400).round(), unit="s"),
            "suicidality": np.array(list(SUICIDALITY))[level],
            "mood": mood,
            "somatic": somatic,
            "diagnosis": rng.choice(list(DIAGNOSES), authors, p=shares(DIAGNOSES))[author],
        }
    )


def _persisting(
    rng: np.random.Generator, counts: dict[str, int], author: np.ndarray, lifetimes: np.ndarray
) -> pd.Series:
    """States that last a random time, and are then drawn again from the author's own leanings."""
    leanings = rng.dirichlet(12 * shares(counts), author.max() + 1).cumsum(axis=1)[:, :-1]
    drawn = (rng.random((len(author), 1)) > leanings[author]).sum(axis=1)
    shifts = rng.random(len(author)) >= np.exp(-lifetimes)
    latest_shift = np.maximum.accumulate(np.where(shifts, np.arange(len(author)), 0))
    return pd.Series(np.array(list(counts))[drawn[latest_shift]])
