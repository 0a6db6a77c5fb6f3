import json

import pandas as pd
import pytest

from curate.curation.tables import read_posts

USER = {"id": 7, "id_str": "7", "screen_name": "Ana", "utc_offset": -18000}
OLD = [
    {
        "id_str": "1050118621198921728",
        "created_at": "Wed Oct 10 20:19:24 +0000 2018",
        "text": "Cut…",
        "extended_tweet": {"full_text": "Whole &amp; long"},
        "favorite_count": 3,
        "user": USER,
    },
    {"id_str": "2", "created_at": "Wed Oct 10 20:20:24 +0000 2018", "full_text": "RT @x: hi", "user": USER},
    {
        "id_str": "3",
        "created_at": "Wed Oct 10 20:21:24 +0000 2018",
        "full_text": "Well said",
        "in_reply_to_status_id_str": "1050118621198921728",
        "user": {"id_str": "8", "screen_name": "ben"},
    },
]
NEW = [
    {
        "id": "1050118621198921728",  # Its time is in its id.
        "author_id": "7",
        "text": "Cut…",
        "note_tweet": {"text": "Whole &amp; long"},
        "public_metrics": {"like_count": 3},
    },
    {"id": "2", "author_id": "7", "text": "hi", "referenced_tweets": [{"type": "retweeted", "id": "9"}]},
    {
        "id": "3",
        "author_id": "8",
        "created_at": "2018-10-10T20:21:24.000Z",
        "text": "Well said",
        "referenced_tweets": [{"type": "replied_to", "id": "1050118621198921728"}],
    },
]
INCLUDES = {"users": [{"id": "7", "username": "Ana"}, {"id": "8", "username": "ben"}]}
PAGE = {"data": NEW, "includes": INCLUDES, "meta": {"result_count": 3}}
FORMS = {
    "v1.1 lines": OLD,
    "v1.1 list": json.dumps(OLD),
    "v1.1 list, a tweet a line": "[\n" + ",\n".join(map(json.dumps, OLD)) + "\n]",
    "v1.1 search": json.dumps({"statuses": OLD}, indent=2),
    "v2 pages": [{"meta": {"result_count": 0}}, PAGE | {"data": NEW[:1]}, PAGE | {"data": NEW[1:]}],
    "v2 page": json.dumps(PAGE, indent=2),
    "v2 stream": [{"data": tweet, "includes": INCLUDES} for tweet in NEW],
    "v2 flattened": [tweet | {"author": INCLUDES["users"][tweet["author_id"] == "8"]} for tweet in NEW],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_posts(dumps, form):
    posts, result = dumps.ingest(FORMS[form], "tweets.json", authors=["@ana"])
    fields = ["author", "created_at", "text", "kind", "score", "replies", "reply_delay"]
    assert posts[fields].to_numpy().tolist() == [
        ["7", pd.Timestamp("2018-10-10 20:19:24Z"), "Whole & long", "tweet", 3, 1, 120]
    ]
    assert (result.left_out["retweet"], result.left_out["other author"]) == (1, 1)


def test_the_local_hour_a_notice_and_twitters_own_count(dumps):
    records = [{"delete": {"status": {"id": 1}}}, OLD[0] | {"reply_count": 5}, OLD[2]]
    posts, result = dumps.ingest(records, "tweets.jsonl")
    assert posts[["local_hour", "replies"]].iloc[0].tolist() == [15, 5]
    assert posts[["local_hour", "replies"]].iloc[1].isna().all()
    assert result.left_out == {"not a post": 1}


def test_a_table_with_twitter_like_names_stays_a_table(dumps):
    posts, _ = dumps.ingest([{"id": 1, "author_id": "a", "text": "Hi", "forum": "f"}] * 2, "a.jsonl")
    assert list(posts["community"]) == ["f"]


def test_a_tables_own_count_of_replies_stays(dumps):
    posts, _ = dumps.ingest("id,conversation_id,reply_count,text\n1,1,40,Question\n2,1,3,Answer\n", "a.csv")
    assert list(posts["replies"]) == [40, 3]


def test_a_list_under_the_suffix_of_lines_is_still_tweets(dumps):
    posts, result = dumps.ingest(json.dumps(OLD, indent=2), "tweets.jsonl")
    assert posts["author"].tolist() == ["7", "8"] and result.left_out["retweet"] == 1


def test_the_table_reader_takes_the_account_from_a_nested_profile(tmp_path):
    tweets = [{"text": "Hi", "user": {"id": 7, "followers_count": count}} for count in (1, 2)]
    (tmp_path / "tweets.json").write_text(json.dumps(tweets))
    assert read_posts(tmp_path / "tweets.json")["author"].tolist() == ["7", "7"]
