"""`analyse themes`: the tokens that go with a shift, clustered by the posts that they share."""

import warnings
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Plot, Text, new_figure
from curate.modeling.studies.findings import SIGNIFICANCE, Findings, p_text, tabulate
from curate.modeling.studies.shift.effects import estimate_effects

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAIRS = 100_000
_MOST_TOKENS, _LISTED, _DRAWN = 2000, 12, 48


def co_occurrence(marks: Any) -> np.ndarray:
    """The cosine of each two columns of a matrix of posts by tokens, for the commonest pairs."""
    marks = marks.astype(np.float32)
    together = (marks.T @ marks).toarray()
    alone = np.sqrt(together.diagonal())
    np.fill_diagonal(together, 0)
    if np.count_nonzero(together) > 2 * _PAIRS:
        together[together < np.partition(together.ravel(), -2 * _PAIRS)[-2 * _PAIRS]] = 0
    return np.asarray(together / np.outer(alone, alone))


def analyse_themes(
    release: Release, *, themes: int = 6, top: int | None = None, min_authors: int = 11, seed: int = 0
) -> Findings:
    """Normalised spectral clustering (Shi and Malik) of the tokens with a significant positive effect.

    With `top`, it takes that many tokens with a positive effect, significant or not. There are fewer than
    `themes` clusters where there are under three tokens for each. Naming them is left to the reader.
    """
    from sklearn.cluster import spectral_clustering

    effects = estimate_effects(release, min_authors=min_authors, seed=seed)
    table = effects.table[effects.table["effect"] > 0].sort_values("p", kind="stable")
    table = (table.head(top) if top else table[table["q"] < SIGNIFICANCE]).head(_MOST_TOKENS)
    table = table[["token", "count", "effect", "z", "q"]]
    title, count = "Themes among the tokens that go with a shift", min(themes, len(table) // 3)
    if count < 2:
        summary = f"{len(table)} tokens qualify, too few to cluster. To explore weaker ones, give --top."
        return Findings.of(release, title, summary, {}, {"tokens": table.assign(theme=None)})

    affinity = co_occurrence(effects.histories.posts[:, table.index.to_numpy()])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # A trace of affinity between all tokens keeps the graph connected.
        labels = spectral_clustering(
            affinity + 1e-4, n_clusters=count, random_state=seed, assign_labels="cluster_qr"
        )
    table = table.assign(theme=pd.factorize(labels)[0] + 1).reset_index(drop=True)
    clusters = table.groupby("theme")
    listing = clusters.agg(
        size=("token", "size"),
        effect=("effect", "mean"),
        tokens=("token", lambda own: ", ".join(own[:_LISTED])),
    ).reset_index()
    differ = clusters.ngroups > 1 and table["effect"].nunique() > 1
    p = stats.kruskal(*(own for _, own in clusters["effect"])).pvalue if differ else np.nan
    drawn = clusters.head(max(1, _DRAWN // count)).sort_values("theme", kind="stable")
    weak = int((table["q"] >= SIGNIFICANCE).sum())
    return Findings.of(
        release,
        title,
        f"{len(table):,} tokens fall into {len(listing)} themes.",
        {
            "Themes": [
                *([Text(f"{weak:,} of these tokens have no significant effect.", "warning")] if weak else []),
                tabulate(
                    "The strongest tokens of each",
                    listing,
                    {"theme": "Theme", "size": "Size", "effect": "Mean effect", "tokens": "Tokens"},
                    f"Kruskal-Wallis test that the themes' effects differ: p {p_text(p) or 'undefined'}.",
                ),
                Plot(
                    "Co-occurrence in posts",
                    partial(_heat, affinity[drawn.index][:, drawn.index], drawn),
                ),
            ]
        },
        {"tokens": table, "themes": listing.assign(kruskal_p=p)},
    )


def _heat(affinity: np.ndarray, drawn: pd.DataFrame) -> "Figure":
    side = 2.6 + 0.13 * len(drawn)
    figure = new_figure(side + 0.9, side)
    axes, places = figure.subplots(), np.arange(len(drawn))
    figure.colorbar(
        axes.pcolormesh(places, places, affinity, cmap="Blues", vmin=0), label="Cosine", shrink=0.6
    )
    for edge in np.flatnonzero(np.diff(drawn["theme"])) + 0.5:
        axes.axhline(edge, color="C1", linewidth=0.8)
        axes.axvline(edge, color="C1", linewidth=0.8)
    axes.set_xticks(places, drawn["token"], rotation=90, fontsize=7)
    axes.set_yticks(places, drawn["token"], fontsize=7)
    axes.invert_yaxis()
    return figure
