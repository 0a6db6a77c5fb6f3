"""The task `ideation`: whether some posts lead up to one that expresses suicidal thoughts."""

import datetime
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.evaluation.splits import Protocol, Split
from curate.modeling.examples import Examples
from curate.modeling.studies import cohorts
from curate.modeling.tasks.base import Task, TaskSettings
from curate.schemas import CurateError


class IdeationSettings(TaskSettings):
    gap: int = Field(default=1, ge=0, le=3650, description="Days before an event that are not read.")
    washout: int = Field(
        default=7, ge=1, le=3650, description="Days after the previous event that are not read."
    )
    days: int | None = Field(default=None, ge=1, le=36_500, description="The most days that are read.")
    min_posts: int = Field(default=1, ge=1)
    split: Literal["month", "date", "folds"] = "month"
    date: datetime.date | None = Field(default=None, description="For split=date. By default, the median.")


class IdeationTask(Task):
    """An example is an event, with the posts from `washout` days after the last one to `gap` days before it."""

    Settings = IdeationSettings
    summary = "whether an author's posts lead up to one that expresses suicidal thoughts"
    default_model = "saiph"
    rivals = ("saiph", "saiph/no-sentiment", "saiph/sentiment", "saiph/svm")

    def examples(self, release: Release) -> Examples:
        posts = cohorts.cohort_posts(release, "ideation", "ideation")
        spans = cohorts.anchored(posts)
        anchors = spans.groupby("key")["anchor"]
        spans = spans.assign(events=anchors.transform("size"), latest=anchors.transform("max"))
        spans["cutoff"] = spans["anchor"] - self.settings.gap * cohorts.DAY
        spans["since"] = anchors.shift() + self.settings.washout * cohorts.DAY
        examples = cohorts.windows(posts, self._limited(spans), fewest=self.settings.min_posts)
        lost = {"events left out, having too few posts in their window": len(spans) - len(examples)}
        return cohorts.counted(examples, release, "having no event with posts before it", lost)

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        """The window of an author's last event, or their latest posts if they have no anchor."""
        posts, spans = cohorts.new_spans(posts, "ideation", self.settings.gap * cohorts.DAY)
        if "anchor_at" in posts:
            earlier = posts["anchor_at"].where(
                posts["anchor_at"] < posts.groupby("author")["anchor_at"].transform("max")
            )
            previous = earlier.groupby(posts["author"]).max().set_axis(spans.index)
            spans["since"] = previous + self.settings.washout * cohorts.DAY
        return replace(cohorts.windows(posts, self._limited(spans)), levels=levels)

    def splits(self, examples: Examples, protocol: Protocol) -> list[Split]:
        """Folds matched by the month of each author's latest event, or one split by that event's date."""
        latest = examples.table.groupby("cluster")["latest"].transform("max")
        if self.settings.split == "folds":
            return protocol.folds_of(examples)
        if self.settings.split == "month":
            # The protocol spreads each level evenly over the folds, so each group in each month stands as one.
            months = (latest.dt.year * 12 + latest.dt.month).to_numpy()
            names, strata = np.unique(2 * months + examples.y, return_inverse=True)
            return protocol.folds_of(replace(examples, targets=strata, levels=tuple(map(str, names))))
        date = self.settings.date
        day = (
            pd.Timestamp(date.isoformat(), tz="UTC") if date else latest.sort_values().iloc[len(latest) // 2]
        )
        train, test = np.flatnonzero(latest < day), np.flatnonzero(examples.table["anchor"] >= day)
        if any(len(np.unique(examples.y[side])) < 2 for side in (train, test)):
            raise CurateError(
                f"A split on {day:%Y-%m-%d} leaves one side without cases or controls. Events run from "
                f"{latest.min():%Y-%m-%d} to {latest.max():%Y-%m-%d}: choose another with --set date=YYYY-MM-DD."
            )
        return [Split(train, test, 0, repeat) for repeat in range(protocol.repeats)]

    def _limited(self, spans: pd.DataFrame) -> pd.DataFrame:
        if self.settings.days is None:
            return spans
        earliest = spans["cutoff"] - self.settings.days * cohorts.DAY
        return spans.assign(since=spans["since"].where(spans["since"] > earliest, earliest))
