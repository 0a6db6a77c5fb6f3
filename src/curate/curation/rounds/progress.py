"""Where a study stands: each person's progress and pace, the labels, and the command to run next."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import pandas as pd
from pydantic import Field

from curate.curation.ledger import Ledger, open_ledger
from curate.curation.rounds.adjudication import UNDECIDED, adjudications_in
from curate.curation.rounds.flags import open_flags
from curate.curation.rounds.labels import standing
from curate.curation.rounds.records import WAITING, Round, assignments_in, rounds_in
from curate.curation.study import Study
from curate.curation.tables import among
from curate.schemas import Model


class Progress(Model):
    """One person's share of one round, as of the last pull."""

    round: str
    rater: str
    done: int
    skipped: int
    open: int = Field(description="On a server, and not yet answered.")
    planned: int = Field(description="Not yet sent.")
    set_aside: int
    seconds: float | None = Field(description="The median time on an item.")
    per_day: float | None = Field(
        description="Items a calendar day, from their first answer to their latest."
    )
    hours_left: float | None = Field(description="Working time, at that median.")
    days_left: float | None = Field(description="Calendar time, at that rate.")


class Status(Model):
    """The whole study."""

    name: str
    scheme: str
    posts: int
    authors: int
    progress: list[Progress]
    settled: dict[str, int] = Field(description="Labels, by how they were reached.")
    unsettled: dict[str, int] = Field(description="Labels, by reason.")
    flagged: int
    dropped: int
    next: str
    why: str


def study_status(study: Study, *, serving: Collection[str] | None = None) -> Status:
    """Read the ledger, and call no server. `serving` names the people whose servers are up, if they need one."""
    posts = study.posts() if study.posts_path.exists() else pd.DataFrame(columns=["id", "author", "text"])
    with open_ledger(study) as ledger:
        rounds, work, flagged = rounds_in(ledger), assignments_in(ledger), open_flags(ledger, posts)
        labels, dropped = standing(ledger, study.scheme)
        progress, adjudications = _progress(ledger, work), adjudications_in(ledger, work)
    undecided = labels.loc[labels["reason"].isin(UNDECIDED), "item"]
    passed_over = undecided.isin(adjudications.loc[adjudications["state"] == "skipped", "item"])
    free = posts[(posts["text"] != "") & ~posts["id"].isin(dropped)]
    command, why = (
        _before_labels(study, posts, rounds, flagged)
        or _while_labelling(study, work, serving)
        or _after_labels(
            study, list(rounds.values()), passed_over, int((~among(free["id"], labels["item"])).sum())
        )
    )
    return Status(
        name=study.settings.name,
        scheme=study.scheme.name,
        posts=len(posts),
        authors=posts["author"].nunique(),
        progress=progress,
        settled=Counter(labels["method"].dropna()),
        unsettled=Counter(labels["reason"].dropna()),
        flagged=len(flagged),
        dropped=len(dropped),
        next=command,
        why=why,
    )


def _progress(ledger: Ledger, work: pd.DataFrame) -> list[Progress]:
    # A revision adds to an annotation's time and moves its date, so the pace rests on first answers.
    firsts = ledger.frame(
        "SELECT task, min(id), rated_at, seconds FROM responses WHERE status = 'answer' GROUP BY task"
    ).astype({"task": "str", "seconds": float})
    firsts["rated_at"] = pd.to_datetime(firsts["rated_at"], format="ISO8601", utc=True)
    aside = [task for (task,) in ledger.rows("SELECT task FROM responses WHERE status = 'set aside'")]
    found = []
    for (name, rater), own in work.merge(firsts, on="task", how="left").groupby(
        ["round", "rater"], sort=False
    ):
        states, times = own["state"].value_counts(), own["rated_at"].dropna()
        counts: dict[str, Any] = {state: int(states.get(state, 0)) for state in ("done", "skipped", *WAITING)}
        left = counts["open"] + counts["planned"]
        seconds = float(own["seconds"].median()) if own["seconds"].notna().any() else None
        per_day = len(times) / ((times.max().date() - times.min().date()).days + 1) if len(times) else None
        found.append(
            Progress(
                round=str(name),
                rater=str(rater),
                **counts,
                set_aside=int(own["task"].isin(aside).sum()),
                seconds=seconds,
                per_day=per_day,
                hours_left=None if seconds is None else left * seconds / 3600,
                days_left=None if per_day is None else left / per_day,
            )
        )
    return found


def _before_labels(
    study: Study, posts: pd.DataFrame, rounds: dict[str, Round], flagged: list[str]
) -> tuple[str, str] | None:
    if posts.empty:
        return "curate anonymise private/FILE", "The study has no posts."
    if flagged:
        return "curate round flags", "An annotator saw an identifier."
    if not rounds:
        first = "" if study.settings.annotators else " First list the annotators in study.toml."
        return (
            "curate round --kind calibration",
            f"A small round shows whether the team reads the codebook alike.{first}",
        )
    return None


def _while_labelling(
    study: Study, work: pd.DataFrame, serving: Collection[str] | None
) -> tuple[str, str] | None:
    waiting = work[work["state"].isin(WAITING)]
    if waiting.empty:
        return None
    if serving is not None and not waiting["rater"].isin(serving).all():
        return "curate studio up", "Someone with unfinished work has no server running."
    holding = (waiting["state"] == "open").groupby(waiting["rater"]).transform("sum")
    if ((waiting["state"] == "planned") & (holding < (study.settings.batch_cap or float("inf")))).any():
        return "curate push", "Some work has not been sent."
    return "curate pull", "Annotators have open work. These figures are as of the last pull."


def _after_labels(
    study: Study, rounds: list[Round], passed_over: pd.Series, unlabelled: int
) -> tuple[str, str]:
    kinds = {one.kind for one in rounds}
    if kinds == {"calibration"}:
        return (
            f"curate agreement --round {rounds[-1].name}",
            "Calibration is done. If agreement is good, run `curate round`.",
        )
    if len(passed_over):
        if study.settings.experts and not passed_over.all():
            return "curate adjudicate", "Some labels are disputed."
        return (
            "curate adjudicate --to private/disputes.xlsx",
            "Some labels are disputed, and no expert can take them.",
        )
    if study.settings.experts and "expert" not in kinds:
        return (
            "curate round --kind expert",
            "The labels are settled. Experts can validate them before `curate release`.",
        )
    rest = f" {unlabelled:,} posts are in no round, and `curate round` would take them." if unlabelled else ""
    return "curate release", f"The labels are settled.{rest}"
