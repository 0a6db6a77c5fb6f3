"""`analyse survival`: the time until an author goes 180 days without a post (Figure 3).

Silence has many causes, recovery and a new account among them. Nothing here measures anything else.
"""

from datetime import date
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Plot, Text, new_figure
from curate.modeling.studies.cohorts import DAY, author_column
from curate.modeling.studies.contrasts import Z95
from curate.modeling.studies.findings import SMALL_CELL, SUPPRESSED, Findings, p_text, tabulate, tally
from curate.schemas import CurateError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def analyse_survival(
    release: Release, *, by: str | None = None, days: int = 180, end: date | None = None
) -> Findings:
    """Kaplan-Meier curves and a log-rank test, by diagnosis or by the column `by`.

    `end` is the last day that the data cover. By default it is the time of the latest post.
    """
    posts = release.posts.dropna(subset=["author", "created_at"])
    if posts.empty:
        raise CurateError("This analysis needs each post's author and time, and no post has both.")
    groups = author_column(release, by or _usual_column(release))
    last = posts["created_at"].max() if end is None else pd.Timestamp(end.isoformat(), tz="UTC") + DAY
    followed = silences(posts[posts["created_at"] <= last], days, last).join(
        groups.rename("group"), how="inner"
    )
    large = followed[followed.groupby("group")["days"].transform("size") >= SMALL_CELL]
    if large.empty:
        raise CurateError(
            f"No group has {SMALL_CELL} authors with posts by {end or last.date()}. Check --by and --end."
        )

    curves = pd.concat(
        [kaplan_meier(own["days"], own["event"]).assign(group=name) for name, own in large.groupby("group")],
        ignore_index=True,
    )
    curves = curves[curves["followed"] >= SMALL_CELL]
    chi2, freedom, p, expected = log_rank(large["days"], large["event"], large["group"])
    table = large.groupby("group")["event"].agg(authors="size", events="sum").assign(expected=expected)
    table["median_days"] = (
        curves[curves["share"] <= 0.5 + 1e-12].groupby("group")["days"].min().round().astype("Int64")
    )
    event = f"{days} days without a post"
    headers = {"group": "Group", "authors": "Authors", "events": "Fell silent", "expected": "Expected"}
    result = (
        f"Log-rank χ²({freedom}) = {chi2:.2f}, p {p_text(p)}." if freedom else "There is nothing to compare."
    )
    left_out = {
        "authors with no group, or no dated post": release.posts["author"].nunique() - len(followed),
        f"authors in groups of fewer than {SMALL_CELL}": len(followed) - len(large),
    }
    return Findings.of(
        release,
        f"Time to {event}",
        f"The event is {event}. {large['event'].sum():,} of {len(large):,} authors reach it; the rest are "
        f"censored on {end or last.date()}. {result}",
        {
            "By group": [
                Text(
                    "People stop posting for many reasons, recovery and a new account among them.", "warning"
                ),
                tabulate("Events", table.reset_index(), headers | {"median_days": "Median days"}, SUPPRESSED),
                Plot(
                    "Kaplan-Meier curves",
                    partial(_curves, curves, event),
                    f"With 95% bands. A curve ends when fewer than {SMALL_CELL} authors are still followed.",
                ),
            ],
            "Left out": tally(left_out),
        },
        {
            "groups": table.reset_index(),
            "log_rank": pd.DataFrame({"chi2": [chi2], "df": freedom, "p": p}),
            "curves": curves.assign(days=curves["days"].round().astype(int)),
        },
    )


def _usual_column(release: Release) -> str:
    if len(release.values("author", "diagnosis")):
        return "diagnosis"
    if "group" in release.posts:
        return "group"
    raise CurateError("The release has no diagnoses and no cohort groups. Name a column of groups with --by.")


def silences(posts: pd.DataFrame, days: int, end: pd.Timestamp) -> pd.DataFrame:
    """For each author, the `days` from their first post until a silence is complete (`event`), or until `end`.

    The event is dated when the silence reaches its length, since only then is it known. Dating it at the last
    post would count authors as safely followed through a final stretch in which no event could be seen.
    """
    posts = posts.sort_values(["author", "created_at"])
    times, authors = posts["created_at"], posts["author"]
    complete = times + days * DAY
    silent = complete.where(complete <= times.groupby(authors).shift(-1).fillna(end)).groupby(authors).min()
    followed = silent.fillna(end) - times.groupby(authors).min()
    return pd.DataFrame({"days": followed.dt.total_seconds() / DAY.total_seconds(), "event": silent.notna()})


def kaplan_meier(days: pd.Series, event: pd.Series) -> pd.DataFrame:
    """The share with no event yet at each time, with Greenwood's log-log interval and the number followed."""
    steps = event.groupby(days.to_numpy()).agg(["sum", "size"])
    events, followed = steps["sum"].to_numpy(), steps["size"].to_numpy()[::-1].cumsum()[::-1]
    share = np.cumprod(1 - events / followed)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.exp(Z95 * np.sqrt(np.cumsum(events / (followed * (followed - events)))) / -np.log(share))
        low, high = share**spread, share ** (1 / spread)
    return pd.DataFrame({"days": steps.index, "followed": followed, "share": share, "low": low, "high": high})


def log_rank(days: pd.Series, event: pd.Series, group: pd.Series) -> tuple[float, int, float, np.ndarray]:
    """χ², its degrees of freedom, p, and each group's expected events, for any number of groups."""
    times, at = np.unique(days, return_inverse=True)
    names, side = np.unique(group, return_inverse=True)
    ended, events = np.zeros((2, len(times), len(names)))
    np.add.at(ended, (at, side), 1)
    np.add.at(events, (at, side), event.to_numpy(float))
    followed = ended[::-1].cumsum(axis=0)[::-1]
    total, happened = followed.sum(axis=1), events.sum(axis=1)
    shares = followed / total[:, None]
    expected, weight = happened @ shares, happened * (total - happened) / np.maximum(total - 1, 1)
    covariance = np.diag(weight @ shares) - (shares.T * weight) @ shares
    excess, freedom = events.sum(axis=0) - expected, int(np.linalg.matrix_rank(covariance, tol=1e-8))
    if not freedom:
        return np.nan, 0, np.nan, expected
    chi2 = float(excess @ np.linalg.pinv(covariance, rcond=1e-10) @ excess)
    return chi2, freedom, float(stats.chi2.sf(chi2, freedom)), expected


def _curves(curves: pd.DataFrame, event: str) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    for name, own in curves.groupby("group"):
        (line,) = axes.step(np.r_[0, own["days"]], np.r_[1, own["share"]], where="post", label=str(name))
        axes.fill_between(
            own["days"], own["low"], own["high"], step="post", alpha=0.15, color=line.get_color(), lw=0
        )
    axes.set(xlabel="Days since first post", ylabel=f"Share not yet {event}", ylim=(0, 1.02))
    axes.legend()
    return figure
