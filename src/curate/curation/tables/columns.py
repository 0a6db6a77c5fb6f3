"""Finding a column by the role that it plays."""

import re
from collections.abc import Iterable, Sequence

from curate.schemas import POST_DTYPES, CurateError, TableOptions, Unit, shown, some

#: The usual names of each role, the likeliest first.
ROLES: dict[str, tuple[str, ...]] = {
    **{field: (field,) for field in POST_DTYPES},
    "id": ("id", "post_id", "id_str", "tweet_id", "comment_id", "submission_id", "item_id", "item"),
    "author": ("author", "username", "user", "screen_name", "author_name", "author_id", "user_id"),
    "created_at": (
        "created_at",
        "created_utc",
        "timestamp",
        "datetime",
        "posted_at",
        "created",
        "date",
        "time",
    ),
    "community": ("community", "subreddit", "forum"),
    "text": (
        *("text", "selftext", "body", "full_text", "post", "posts", "post_text"),
        *("content", "message", "tweet", "comment"),
    ),
    "title": ("title",),
    "thread_id": ("thread_id", "link_id", "conversation_id"),
    "replies": ("replies", "num_comments", "reply_count"),
    "label": ("label",),
    "item": ("item", "item_id", "id", "post_id", "task", "task_id"),
    "rater": ("rater", "annotator", "coder", "rater_id", "annotator_id", "worker", "judge"),
    "question": ("question",),
    "value": ("value", "label", "rating"),
}


def fold_name(name: object) -> str:
    """The form in which column names are compared: `Created At`, `createdAt` and `created_at` meet."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def known_names(options: TableOptions, hints: Iterable[str] = ()) -> set[str]:
    """The names by which a header row can be told from a title above it."""
    usual = (name for names in ROLES.values() for name in names)
    return set(map(fold_name, (*usual, *options.columns.values(), *hints))) - {""}


def find_column(
    columns: Iterable[str],
    role: str,
    options: TableOptions,
    *,
    source: object,
    names: Sequence[str] | None = None,
    required: bool = False,
) -> str | None:
    """The column that plays `role`: the one that `--column` names, or else the first of its usual names."""
    columns = list(columns)
    chosen = {fold_name(key): name for key, name in options.columns.items()}
    named = chosen.get(fold_name(role))
    if named is None:
        taken = set(map(fold_name, chosen.values()))
        wanted = [name for name in map(fold_name, names or ROLES.get(role, [role])) if name not in taken]
    elif named in columns:
        return named
    else:
        wanted = [fold_name(named)] if named else []

    for name in wanted:
        matches = [column for column in columns if fold_name(column) == name]
        if len(matches) > 1:
            raise CurateError(
                f"{source}: the columns {some(map(shown, matches))} could each be the {role}. "
                f"Choose one with --column {role}=NAME."
            )
        if matches:
            return matches[0]
    if named or required:
        missing = f"no column '{named}'" if named else f"no {role} column"
        # Without a header, the "names" would be the first row's author and text.
        has_header = not known_names(options).isdisjoint(map(fold_name, columns))
        listed = (
            some(map(shown, columns), most=12) if has_header else f"{len(columns)}, none with a usual name"
        )
        raise CurateError(
            f"{source} has {missing}. Its columns: {listed}. "
            f"Check that it has a header row, and name the column with --column {role}=NAME."
        )
    return None


def find_item(columns: Iterable[str], options: TableOptions, *, source: object) -> tuple[str, Unit]:
    """The column that says what each row is about: a post's id, or failing that an author."""
    columns = list(columns)
    if not find_column(columns, "id", options, source=source) and (
        author := find_column(columns, "author", options, source=source)
    ):
        return author, "author"
    return str(find_column(columns, "id", options, source=source, required=True)), "post"
