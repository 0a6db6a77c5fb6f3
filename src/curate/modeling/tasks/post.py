"""The task `post`: the level of one post."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curate.curation.release import Release
from curate.modeling.examples import UNLABELLED, Corpus, Examples
from curate.modeling.tasks.base import Task, with_text
from curate.modeling.tasks.scale import Scale, ScaleSettings


class PostTask(Task):
    """Each labelled post is an example. An author's posts still stay on one side of every split."""

    Settings = ScaleSettings
    summary = "the level that annotators would give one post"
    key = "id"
    default_model = "reader"
    rivals = ("reader", "linear", "c-cnn")

    def examples(self, release: Release) -> Examples:
        scale = Scale.of(release.scheme, self.settings)
        readable = with_text(release.posts)
        posts = readable[scale.place(release, "post", readable["id"]) != UNLABELLED]
        labels = scale.post_labels(release, posts["id"])
        counts = {
            "posts left out, having no text": len(release.posts) - len(readable),
            "posts left out, having no label on the scale": len(readable) - len(posts),
        }
        return replace(
            self.inputs(posts, scale.levels), targets=labels.risk, post_labels=labels, counts=counts
        )

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        corpus = Corpus(with_text(posts))
        table = corpus.posts[["id", "cluster", "created_at"]].set_axis(["key", "cluster", "cutoff"], axis=1)
        return Examples(corpus, table, list(np.arange(len(table))[:, None]), levels)
