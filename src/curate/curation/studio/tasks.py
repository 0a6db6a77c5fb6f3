"""What an annotator is shown. A task holds text and a random id: no post id, author, date or mark of gold."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd
from markdown_it import MarkdownIt

from curate.curation.deidentify import find_raw, is_pseudonym
from curate.curation.exports import TASK_FIELD
from curate.curation.ledger import Ledger
from curate.curation.rounds.flags import open_flags
from curate.curation.rounds.labels import coordinator_dropped
from curate.curation.rounds.records import Round
from curate.curation.study import Study
from curate.schemas import CurateError, Unit, some

_GONE = "(This post has been taken out of the study.)"
_NOTES = {
    "votes": "To settle: {}",
    "settled": "Agreed: {}. Leave it blank unless you differ.",
    "suggestion": "A model suggests: {}",
}
_SPANS = (("year", 365.25 * 86400), ("month", 30.44 * 86400), ("day", 86400), ("hour", 3600))


def instructions(plan: Round) -> str:
    """The round's codebook as HTML that runs and fetches nothing."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return f'<div class="codebook">{markdown.render(plan.codebook)}</div>'


def _gap(seconds: float) -> str | None:
    for name, length in _SPANS:
        if seconds >= 2 * length or (name == "day" and seconds >= length):
            return f"{int(seconds // length)} {name}{'s' if seconds >= 2 * length else ''}"
    return "An hour or so" if seconds >= 0 else None  # A missing time compares false.


class Tasks:
    """Builds each task's data from the posts as they are now."""

    def __init__(self, study: Study, ledger: Ledger) -> None:
        self._keep = study.settings.deidentify.keep
        posts = study.posts()
        flagged, self._dropped = set(open_flags(ledger, posts)), coordinator_dropped(ledger)
        #: Posts with an open identifier flag, their authors, and whoever is withdrawing. None is sent anew.
        self.withheld = flagged | set(posts.loc[posts["id"].isin(flagged), "author"].dropna())
        self.withheld |= {*study.withdrawn(), *posts.loc[posts["author"].isin(study.withdrawn()), "id"]}
        self._hidden = flagged | self._dropped
        posts = posts[posts["text"].fillna("") != ""]
        posts = posts.sort_values(
            [name for name in ("created_at", "position") if name in posts], kind="stable"
        )
        seconds = (
            pd.to_datetime(posts["created_at"], utc=True) - pd.Timestamp(0, tz="UTC")
        ).dt.total_seconds()
        ids = posts["id"].tolist()
        self._text: dict[str, str] = dict(zip(ids, posts["text"].tolist(), strict=True))
        self._time: dict[str, float] = dict(zip(ids, seconds.tolist(), strict=True))
        self._timelines: dict[str, list[str]] = defaultdict(list)
        self._place: dict[str, tuple[str, int]] = {}
        for post, author in zip(ids, posts["author"].tolist(), strict=True):
            if isinstance(author, str):
                self._place[post] = author, len(self._timelines[author])
                if post not in self._hidden:
                    self._timelines[author].append(post)
        self._notes = {
            (round, item, question): _NOTES[kind].format(value or "none")
            for round, kind, _, item, question, value in ledger.rows(
                "SELECT * FROM givens WHERE kind != 'gold'"
            )
        }

    def _shown(self, plan: Round, unit: Unit, item: str) -> list[str]:
        """The posts that a task shows besides its own: an author's all, or the latest few before a post."""
        if unit == "author":
            return self._timelines.get(item, [])
        author, place = self._place.get(item, ("", 0))
        return self._timelines.get(author, [])[max(place - plan.context, 0) : place][::-1]

    def data(self, plan: Round, task: str, unit: Unit, item: str) -> dict[str, str]:
        """The task's data."""
        others = self._shown(plan, unit, item)
        data = {TASK_FIELD: task}
        if unit == "author":
            parts = []
            for number, post in enumerate(others):
                gap = _gap(self._time[post] - self._time[others[number - 1]]) if number else None
                parts.append(
                    f"— Post {number + 1}{f', {gap.lower()} later' if gap else ''} —\n{self._text[post]}"
                )
            data |= {"text": "\n\n".join(parts) or _GONE, "heading": "This author's posts, oldest first"}
        else:
            data |= {
                "text": _GONE if item in self._dropped else self._text.get(item, _GONE),
                "heading": "The post",
            }
            if plan.context:
                gaps = (_gap(self._time[item] - self._time[post]) for post in others)
                parts = [
                    f"— {f'{gap} earlier' if gap else 'Earlier'} —\n{self._text[post]}"
                    for gap, post in zip(gaps, others, strict=True)
                ]
                data["earlier"] = "\n\n".join(parts) or "None."
                data["heading"] += f" ({len(others)} earlier below)" if others else ""
        for question in plan.scheme.asked_of(unit):
            if plan.kind == "adjudication" or (plan.suggestions and question.name == plan.scheme.risk.name):
                data[f"note_{question.name}"] = self._notes.get((plan.name, item, question.name), " ")
        return data

    def refuse_raw(self, items: Iterable[tuple[Round, Unit, str]]) -> None:
        """Stop if any post that these tasks would show has not been through `curate anonymise`."""
        shown = {post for plan, unit, item in items for post in (item, *self._shown(plan, unit, item))}
        posts = sorted((shown & self._text.keys()) - self._hidden)
        authors = {self._place[post][0] for post in posts if post in self._place}
        if not all(map(is_pseudonym, (*posts, *authors))):
            raise CurateError(
                "Nothing was sent: the study's posts have raw ids or author names, so they have not been "
                "de-identified. Add posts to a study only with `curate anonymise FILE`."
            )
        if raw := find_raw([self._text[post] for post in posts], keep=self._keep):
            raise CurateError(
                "Nothing was sent: an address, link, handle or phone number is left in "
                f"{some(posts[at] for at in raw)}. Run `curate anonymise` on the raw file again, "
                "or use `curate round mend ID`."
            )
