"""Putting a synthetic study together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from curate.curation.deidentify import pseudonym
from curate.curation.simulation.courses import simulate_courses
from curate.curation.simulation.writer import Writer
from curate.schemas import CORE_POST_COLUMNS, LABEL_COLUMNS, POST_DTYPES, CurateError


@dataclass(frozen=True)
class Simulation:
    """Raw `posts`, their true `labels` in the `bipolar` scheme, and the `identifiers` planted in them."""

    posts: pd.DataFrame
    labels: pd.DataFrame
    identifiers: pd.DataFrame

    def labelled(self) -> pd.DataFrame:
        """The posts with a column a question, as `curate release FILE` reads them."""
        table = self.posts.copy()
        for (unit, question), labels in self.labels.groupby(["unit", "question"], sort=False):
            items = table["id" if unit == "post" else "author"]
            table[str(question)] = items.map(labels.set_index("item")["value"])
        return table

    def labels_under(self, key: bytes) -> pd.DataFrame:
        """The true labels, with the pseudonyms that their items have once de-identified with `key`."""
        return self.labels.assign(
            item=[pseudonym(key, *row) for row in self.labels[["unit", "item"]].to_numpy()]
        )


def simulate(
    *,
    authors: int = 818,
    posts: int = 7592,
    seed: int = 0,
    words: int = 60,
    symptom_effect: float = 0.8,
    author_effect: float = 0.5,
) -> Simulation:
    """Invent a study, by default of the size and class shares of Lee et al. (2023).

    Moods persist for weeks and then shift. A post's risk is noise, plus `symptom_effect` times the author's
    recent symptoms, plus `author_effect` times a trait of theirs that the text never shows. Set either to 0
    to remove that effect. `words` is roughly the mean length of a post.

    >>> simulate(authors=5, posts=40).posts.shape
    (40, 5)
    """
    if not 1 <= authors <= posts:
        raise CurateError(f"Expected at least one author, and a post for each; found {authors} and {posts}.")
    rng, writer = np.random.default_rng(seed), Writer(seed, words=words)
    table = simulate_courses(
        rng, authors=authors, posts=posts, symptom_effect=symptom_effect, author_effect=author_effect
    )
    told = table["diagnosis"].astype(object).where(~table["author"].duplicated(), None)
    written = [
        writer.post(suicidality=level, mood=mood, somatic=somatic, diagnosis=diagnosis)
        for level, mood, somatic, diagnosis in zip(
            table["suicidality"], table["mood"], table["somatic"], told, strict=True
        )
    ]
    in_crisis = rng.random(posts) < np.where(table["suicidality"] == "indicator", 0.02, 0.3)
    table = table.assign(
        id=[f"s{number:06d}" for number in rng.permutation(posts)],
        author=table["author"].map({number: writer.username(number) for number in range(authors)}),
        community=np.where(
            in_crisis, "invented_crisis", rng.choice(["invented_moods", "invented_life"], posts)
        ),
        text=[text for text, _ in written],
    )
    identifiers = pd.DataFrame(
        [(post, *span) for post, (_, spans) in zip(table["id"], written, strict=True) for span in spans],
        columns=["id", "start", "end", "type"],
    )
    of_posts = table.rename(columns={"id": "item"}).melt(
        "item", ["suicidality", "mood", "somatic"], "question"
    )
    of_authors = (
        table.drop_duplicates("author")
        .rename(columns={"author": "item"})
        .melt("item", ["diagnosis"], "question")
    )
    labels = pd.concat([of_posts.assign(unit="post"), of_authors.assign(unit="author")], ignore_index=True)
    raw = table.astype({name: POST_DTYPES[name] for name in CORE_POST_COLUMNS})[list(CORE_POST_COLUMNS)]
    return Simulation(
        raw.sort_values("created_at", kind="stable", ignore_index=True),
        labels.assign(method="simulated")[list(LABEL_COLUMNS)],
        identifiers,
    )
