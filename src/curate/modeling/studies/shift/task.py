"""The task `shift`: whether an author goes on to post in a crisis community."""

from dataclasses import replace

import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.examples import Examples
from curate.modeling.studies import cohorts
from curate.modeling.tasks.base import Task, TaskSettings


class ShiftSettings(TaskSettings):
    min_posts: int = Field(default=1, ge=1, description="The fewest posts before the anchor.")


class ShiftTask(Task):
    """An example is an author's posts from the first period, which ends at the cohort's anchor."""

    Settings = ShiftSettings
    summary = "whether an author in a mental-health community goes on to post in a crisis community"
    default_model = "dechoudhury"
    rivals = (
        "dechoudhury",
        *(f"dechoudhury/{name}" for name in ("structure", "awareness", "interaction", "content")),
    )

    def examples(self, release: Release) -> Examples:
        posts = cohorts.cohort_posts(release, "shift", "shift")
        cohorts.one_anchor(posts, "shift")
        spans = cohorts.anchored(posts).rename(columns={"anchor": "cutoff"})
        spans["since"] = cohorts.never(spans)
        examples = cohorts.windows(
            cohorts.without_late_responses(posts), spans, fewest=self.settings.min_posts
        )
        return cohorts.counted(examples, release, "having no anchor or too few posts before it")

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        """An author's posts before their anchor, or all of them if they have none."""
        posts, spans = cohorts.new_spans(posts, "shift")
        posts = cohorts.without_late_responses(posts) if "anchor_at" in posts else posts
        return replace(cohorts.windows(posts, spans), levels=levels)
