"""The task `user`: an author's level, from all their posts."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.examples import UNLABELLED, Examples
from curate.modeling.tasks.base import Task, by_author, with_authors
from curate.modeling.tasks.scale import Scale, ScaleSettings
from curate.schemas import CurateError

RIVALS = ("lee", "sdm", "c-cnn", "sismo", "statenet", "uos/single-task", "uos")


class UserSettings(ScaleSettings):
    """`accounts` and `drop` give the ablation of Gaur et al. (2021), Table 5."""

    accounts: Literal["all", "throwaway", "regular"] = "all"
    drop: Literal["none", "supportive", "uninformative", "both"] = Field(
        default="none", description="Leave out the posts that annotators gave this label."
    )


class UserTask(Task):
    """The target is the author's own label where the release has one, and otherwise their highest post's."""

    Settings = UserSettings
    summary = "the highest level that an author's posts show"
    default_model = "reader"
    rivals = ("reader", "linear", *RIVALS, "tvarm", "tinvm", "hybrid")

    def examples(self, release: Release) -> Examples:
        scale = Scale.of(release.scheme, self.settings)
        readable = with_authors(release.posts)
        highest = (
            pd.Series(scale.place(release, "post", readable["id"])).groupby(readable["author"].array).max()
        )
        own = scale.place(release, "author", highest.index.to_series())
        targets = highest.where(own == UNLABELLED, own)
        labelled = readable[readable["author"].map(targets) != UNLABELLED]
        posts = self._ablated(release, scale, labelled)
        examples = by_author(posts, scale.levels)
        counts = {
            "posts left out, having no text or no author": len(release.posts) - len(readable),
            "authors left out, having no label on the scale": int((targets == UNLABELLED).sum()),
            "authors who take their highest post's label": int(np.sum((own == UNLABELLED) & (highest >= 0))),
            "posts left out by the ablation": len(labelled) - len(posts),
            "authors left out by the ablation": labelled["author"].nunique() - len(examples),
        }
        leak = "Gold labels chose which posts were read, so these scores are an analysis, not a fair test."
        return replace(
            examples,
            targets=targets.reindex(examples.table["key"]).to_numpy(),
            post_labels=scale.post_labels(release, posts["id"]),
            counts=counts,
            warnings=() if self.settings.drop == "none" else (leak,),
        )

    def _ablated(self, release: Release, scale: Scale, posts: pd.DataFrame) -> pd.DataFrame:
        accounts, drop = self.settings.accounts, self.settings.drop
        if accounts != "all":
            if "throwaway" not in posts or posts["throwaway"].isna().all():
                raise CurateError(
                    "The setting 'accounts' needs a `throwaway` column, which the release lacks."
                )
            throwaway = posts["throwaway"].fillna(False).groupby(posts["author"]).transform("any")
            posts = posts[throwaway == (accounts == "throwaway")]
        if drop != "none":
            unwanted = ["supportive", "uninformative"] if drop == "both" else [drop]
            values = release.values("post", scale.question.name)
            if not values.isin(unwanted).any():
                raise CurateError(
                    f"The setting 'drop' needs posts labelled {' or '.join(unwanted)}; none is."
                )
            posts = posts[~posts["id"].map(values).isin(unwanted)]
        return posts
