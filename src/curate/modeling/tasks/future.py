"""The task `future`: the highest level in the months after a timeline (Lee et al. 2023, section 3.4)."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.examples import UNLABELLED, Corpus, Examples
from curate.modeling.tasks.base import Task, by_author, with_authors
from curate.modeling.tasks.scale import Scale, ScaleSettings
from curate.modeling.tasks.user import RIVALS
from curate.schemas import CurateError


class FutureSettings(ScaleSettings):
    """Months are calendar months."""

    observe: int = Field(default=6, ge=1, le=600, description="Months of posts that are read.")
    forecast: int = Field(
        default=1, ge=1, le=600, description="Months after the cut-off that give the target."
    )
    min_posts: int = Field(default=3, ge=1, description="The fewest posts in a timeline.")


class FutureTask(Task):
    """Each time at which an author posts is a cut-off.

    The timeline is the posts in [cut-off - observe, cut-off], and the target is the highest label in
    (cut-off, cut-off + forecast]. Silence says nothing about risk, so a window with no label is left out.
    """

    Settings = FutureSettings
    summary = "the highest level in an author's posts over the months after a cut-off, given that they post"
    default_model = "lee"
    rivals = (*RIVALS, "lee/single-task", "lee/symptoms-only", "uos/symptoms-only")
    floors = (*Task.floors, "highest_past")

    def examples(self, release: Release) -> Examples:
        scale = Scale.of(release.scheme, self.settings)
        posts = _dated(release.posts).reset_index(drop=True)
        risk = scale.place(release, "post", posts["id"])
        times = posts["created_at"]
        now, opens, closes = (
            (times + pd.DateOffset(months=months)).dt.tz_localize(None).to_numpy()
            for months in (0, -self.settings.observe, self.settings.forecast)
        )
        counts = Counter({"posts left out, having no text, author or time": len(release.posts) - len(posts)})
        rows, targets, last_seen = [], [], now.max()
        for own in map(np.asarray, posts.groupby("author", sort=False).indices.values()):
            # Posts of one instant give one cut-off, after all of them.
            for end in np.flatnonzero(np.r_[now[own[1:]] != now[own[:-1]], True]) + 1:
                last = own[end - 1]
                past = own[np.searchsorted(now[own], opens[last]) : end]
                later = risk[own[end : np.searchsorted(now[own], closes[last], side="right")]]
                if len(past) < self.settings.min_posts:
                    counts[f"windows left out, having fewer than {self.settings.min_posts} posts"] += 1
                elif not len(later):
                    counts["windows left out, having no later post"] += 1
                elif later.max() == UNLABELLED:
                    counts["windows left out, having no later label on the scale"] += 1
                else:
                    rows.append(past)
                    targets.append(later.max())
                    counts["timelines with some later posts unlabelled"] += int(later.min() == UNLABELLED)
                    counts["timelines whose forecast runs past the data's end"] += int(
                        closes[last] > last_seen
                    )
        table = posts.loc[[past[-1] for past in rows], ["author", "cluster", "created_at"]]
        table = table.set_axis(["key", "cluster", "cutoff"], axis=1).reset_index(drop=True)
        # Encoding is most of a model's cost, and an author's last post is in no timeline.
        read = np.unique(np.concatenate([np.zeros(0, np.int64), *rows]))
        corpus, rows = Corpus(posts.iloc[read]), [np.searchsorted(read, past) for past in rows]
        labels = scale.post_labels(release, corpus.posts["id"])
        return Examples(corpus, table, rows, scale.levels, np.array(targets, dtype=np.int64), labels, counts)

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        """One timeline an author, cut off at their latest post."""
        posts = _dated(posts)
        latest = posts.groupby("author")["created_at"].transform("max")
        recent = posts[posts["created_at"] >= latest - pd.DateOffset(months=self.settings.observe)]
        examples = by_author(recent, levels)
        fewest = self.settings.min_posts
        short = int((examples.sizes < fewest).sum())
        return replace(examples, counts={f"authors with fewer recent posts than training's {fewest}": short})


def _dated(posts: pd.DataFrame) -> pd.DataFrame:
    dated = with_authors(posts).dropna(subset="created_at")
    if dated.empty:
        raise CurateError(
            "The task 'future' needs the time of each post, and no post has one. "
            "Give the table a created_at column, or train with --task user."
        )
    return dated.sort_values(["author", "created_at"], kind="stable")
