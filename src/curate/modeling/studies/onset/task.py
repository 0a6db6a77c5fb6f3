"""The task `onset`: whether some months of posts lead up to a diagnosis."""

from dataclasses import replace

import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.examples import Examples
from curate.modeling.studies import cohorts
from curate.modeling.tasks.base import Task, TaskSettings


class OnsetSettings(TaskSettings):
    alpha: int = Field(
        default=2, ge=1, le=600, description="Calendar months before the anchor that are read."
    )
    min_posts: int = Field(default=3, ge=1, description="The fewest posts in those months.")


class OnsetTask(Task):
    """An example is the `alpha` months before the month of diagnosis, or before a control's borrowed month."""

    Settings = OnsetSettings
    summary = (
        "whether the months of posts before a date lead up to a self-reported diagnosis of bipolar disorder"
    )
    default_model = "huang"
    rivals = ("huang", "huang/plf", "huang/ngrams", "huang/categories", "huang/text")

    def examples(self, release: Release) -> Examples:
        posts = onset_posts(release)
        spans = cohorts.anchored(posts).rename(columns={"anchor": "cutoff"})
        examples = cohorts.windows(posts, self._opened(spans), fewest=self.settings.min_posts)
        reason = f"having no month of diagnosis or under {self.settings.min_posts} posts in the window"
        return cohorts.counted(examples, release, reason)

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        """The months before an author's anchor, or before their latest post if they have none."""
        posts, spans = cohorts.new_spans(posts, "onset")
        return replace(cohorts.windows(posts, self._opened(spans)), levels=levels)

    def _opened(self, spans: pd.DataFrame) -> pd.DataFrame:
        return spans.assign(since=spans["cutoff"] - pd.DateOffset(months=self.settings.alpha))


def onset_posts(release: Release) -> pd.DataFrame:
    """The cohort's posts, less the self-reports that made an author a case and would give them away."""
    posts = cohorts.cohort_posts(release, "onset", "diagnosed --dated")
    cohorts.one_anchor(posts, "onset")
    return posts[~posts["candidate"].fillna(False).astype(bool)] if "candidate" in posts else posts
