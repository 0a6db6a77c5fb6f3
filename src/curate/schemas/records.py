"""The rows that pass between stages. A stage holds them as a DataFrame with a column a field."""

from typing import Final

from pydantic import AwareDatetime, Field

from curate.schemas.base import Model
from curate.schemas.scheme import Unit


class Post(Model):
    """A post or a comment. The fields after `text` are derived, and a table may lack them."""

    id: str
    author: str | None = Field(default=None, description="Missing when unknown, as for a deleted account.")
    created_at: AwareDatetime | None = Field(default=None, description="When it was posted, in UTC.")
    community: str | None = Field(default=None, description="The forum in which it was posted.")
    text: str
    position: int | None = Field(default=None, description="Its place among the author's posts, from 0.")
    kind: str | None = Field(default=None, description="submission, comment or tweet.")
    thread_id: str | None = Field(default=None, description="The id of the post that opened its thread.")
    parent_id: str | None = Field(default=None, description="The id of the post that it answers.")
    score: int | None = Field(default=None, description="Votes up less votes down, or likes.")
    replies: int | None = Field(default=None, description="The number of replies that it received.")
    reply_words: float | None = Field(default=None, description="The mean length of those replies in words.")
    reply_delay: float | None = Field(default=None, description="Seconds until the first reply.")
    throwaway: bool | None = Field(default=None, description="Whether the account's name marks a throwaway.")
    local_hour: int | None = Field(default=None, description="The hour of posting, by the author's clock.")
    group: str | None = Field(default=None, description="The author's group in a cohort.")
    anchor_at: AwareDatetime | None = Field(default=None, description="The time of the cohort's event.")
    candidate: bool | None = Field(default=None, description="Whether it put its author among the cases.")


class Rating(Model):
    """One rater's answer to one question about one item: a post's id or an author's pseudonym."""

    item: str
    rater: str
    question: str
    value: str
    unit: Unit = "post"


class Label(Model):
    """The final answer to one question about one item."""

    unit: Unit
    item: str
    question: str
    value: str
    method: str = Field(description="How it was reached, such as unanimous, adjudicated or imported.")


TIME_DTYPE: Final = "datetime64[us, UTC]"

#: The pandas type of each field of `Post`.
POST_DTYPES: Final[dict[str, str]] = {
    **dict.fromkeys(Post.model_fields, "str"),
    **dict.fromkeys(("created_at", "anchor_at"), TIME_DTYPE),
    **dict.fromkeys(("position", "score", "replies", "local_hour"), "Int64"),
    **dict.fromkeys(("reply_words", "reply_delay"), "Float64"),
    **dict.fromkeys(("throwaway", "candidate"), "boolean"),
}
CORE_POST_COLUMNS: Final = ("id", "author", "created_at", "community", "text")
RATING_COLUMNS: Final = tuple(Rating.model_fields)
LABEL_COLUMNS: Final = tuple(Label.model_fields)
