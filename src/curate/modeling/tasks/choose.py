"""Picking the task that a release supports."""

from collections.abc import Iterable
from contextlib import suppress

from curate.curation.release import Release
from curate.modeling.catalogue import make_task, task_class
from curate.schemas import CurateError

#: Below this many authors with a timeline, the folds of `future` would say little.
_FORECAST_AUTHORS = 20


def choose_task(release: Release, settings: Iterable[str] = ()) -> str:
    """`future` where posts are dated and labelled, else `user` where authors are labelled, else `post`.

    A setting that only one of them has, such as `observe`, picks that one.
    """
    names = ("future", "user", "post")
    for setting in settings:
        owners = [name for name in names if setting in task_class(name).Settings.model_fields]
        if len(owners) == 1:
            return owners[0]
    with suppress(CurateError):
        if make_task("future").examples(release).table["cluster"].nunique() >= _FORECAST_AUTHORS:
            return "future"
    return "user" if len(release.values("author", release.scheme.risk.name)) else "post"
