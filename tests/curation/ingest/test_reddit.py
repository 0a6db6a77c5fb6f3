import json
import random
import stat
from datetime import date

import pandas as pd
import pytest

from curate.curation.ingest import Selection, ingest
from curate.curation.tables import TableOptions
from curate.schemas import CurateError, Post

DAY = 86_400
FIELDS = ["replies", "reply_words", "reply_delay"]


def values(posts, name):
    return [None if pd.isna(value) else value for value in posts.loc[name, FIELDS]]


@pytest.fixture
def thread(dumps):
    return [
        dumps.submission("s1", "ana", selftext="Body", score=7, num_comments=99),
        dumps.comment("bot", "AutoModerator", 1),
        dumps.comment("own", "Ana", 5),
        dumps.comment("c1", "ben", 60, body="one two three"),
        dumps.comment("c2", "[deleted]", 100, parent="t1_c1", body="one"),
        dumps.submission("s2", "cy_throwaway"),
    ]


def test_the_output_is_private_and_each_row_is_a_post(dumps, thread):
    posts, _ = dumps.ingest(thread)
    assert stat.S_IMODE(dumps.out.stat().st_mode) == 0o600
    rows = posts.reset_index().astype(object)
    first, *_, last = (Post(**row) for row in rows.where(rows.notna(), None).to_dict("records"))
    assert (first.text, first.kind, first.score, first.throwaway) == (
        "Title s1\n\nBody",
        "submission",
        7,
        False,
    )
    assert last.throwaway


@pytest.mark.parametrize("name", ["a.ndjson", "a.csv", "a.json"])
def test_replies_are_other_peoples(dumps, thread, name):
    content = {
        "a.ndjson": thread,
        "a.csv": pd.DataFrame(thread).to_csv(index=False),
        "a.json": json.dumps(thread, indent=1),
    }
    posts, _ = dumps.ingest(content[name], name)
    assert values(posts, "t3_s1") == [2, 2.0, 60]
    assert values(posts, "t1_c1") == [1, 1.0, 40]
    assert values(posts, "t3_s2") == [0, None, None]


def test_replies_count_even_when_their_authors_are_filtered_out(dumps, thread):
    posts, result = dumps.ingest(thread, authors=["u/ANA"])
    assert values(posts, "t3_s1") == [2, 2.0, 60]
    assert result.left_out == {"other author": 4}


def test_reddits_own_count_stays_for_a_month_with_no_comments(dumps, thread):
    posts, _ = dumps.ingest([*thread, dumps.submission("later", after=40 * DAY, num_comments=12)])
    assert values(posts, "t3_later") == [12, None, None]


def test_ingesting_an_output_again_changes_nothing(dumps, thread, tmp_path):
    first, _ = dumps.ingest(thread)
    again = dumps.out.rename(tmp_path / "first.parquet")
    pd.testing.assert_frame_equal(dumps.read(again)[0], first)
    assert values(dumps.read(again, Selection(authors=["ana"]))[0], "t3_s1") == [2, 2.0, 60]


def test_a_parent_given_as_a_number_is_found(dumps):
    records = [
        dumps.submission("s1"),
        dumps.comment("c1", parent=int("s1", 36)),
        dumps.comment("c2", parent=int("c1", 36)),
    ]
    assert list(dumps.ingest(records)[0]["parent_id"][1:]) == ["t3_s1", "t1_c1"]


def test_only_a_posts_own_community_counts(dumps):
    elsewhere = {"subreddit": "pics"}
    records = [
        dumps.submission("in", subreddit="BiPolar"),
        {"crosspost_parent_list": [{"subreddit": "bipolar"}]} | dumps.submission("cross", **elsewhere),
        dumps.submission("quote", selftext='"subreddit": "bipolar"', **elsewhere),
        dumps.submission("longer", subreddit="bipolar2"),
        dumps.submission("advert", subreddit=None),
    ]
    posts, result = dumps.ingest(records, communities=["r/bipolar", "typo"])
    assert (list(posts.index), result.communities_not_found) == (["t3_in"], ["typo"])


def test_quick_screens_agree_with_a_plain_filter(dumps, small_blocks):
    rng = random.Random(0)
    records = [
        dumps.comment(
            f"c{n}", rng.choice("abc"), rng.randrange(-3 * DAY, 3 * DAY), subreddit=rng.choice("xyz")
        )
        for n in range(400)
    ]
    first, last = date(2023, 11, 13), date(2023, 11, 15)
    posts, _ = dumps.ingest(records, communities=["x", "y"], authors=["a", "b"], since=first, until=last)
    assert list(posts.index) == [
        f"t1_{r['id']}"
        for r in records
        if r["subreddit"] != "z" and r["author"] != "c"
        if first <= pd.Timestamp(r["created_utc"], unit="s").date() <= last
    ]


@pytest.mark.parametrize("communities", [None, ["bipolar"]])
def test_bad_lines_are_reported_by_number_wherever_they_are(dumps, small_blocks, communities):
    records = [dumps.comment(f"c{n}") for n in range(60)]
    bad = {
        1: b"{broken",
        20: b'{"subreddit": "pics", "body": "cut',
        33: b"[" * 100_000,
        41: b"\0\0\0",
        45: b"\xff",
    }
    bad[50] = dumps.comment("when", created_utc="soon")
    for number, line in bad.items():
        records[number - 1] = line
    records[9] = b""
    posts, result = dumps.ingest(records, communities=communities)
    assert result.bad_lines == {str(dumps.folder / "dump.ndjson"): list(bad)}
    assert (len(posts), result.left_out) == (53, {"bad line": 6})


def test_a_mark_windows_line_ends_and_half_an_emoji_read(dumps):
    lines = [
        json.dumps(dumps.comment(name, body=body)) for name, body in (("a", "x\ud83d"), ("b", "\u2028😀"))
    ]
    posts, _ = dumps.ingest("\ufeff" + "\r\n".join(lines), communities=["bipolar"])
    assert list(posts["text"]) == ["x\ufffd", "\u2028😀"]


def test_an_endless_line_is_refused(dumps):
    with pytest.raises(CurateError, match="16 MiB"):
        dumps.ingest(dumps.lines([dumps.comment("c1")]) + b"x" * 20_000_000)


def test_the_fullest_copy_of_an_id_stays_and_a_double_post_goes(dumps):
    same = {"title": "Help", "selftext": "Please"}
    posts, result = dumps.ingest(
        [
            dumps.submission("a", "[deleted]", title="Help", selftext="[deleted]"),
            dumps.submission("a", **same),
            dumps.submission("twice", after=30, **same),
            dumps.submission("elsewhere", after=40, subreddit="SuicideWatch", **same),
            dumps.submission("next_day", after=DAY, **same),
            dumps.comment("a"),
        ]
    )
    assert list(posts.index) == ["t3_a", "t3_elsewhere", "t3_next_day", "t1_a"]
    assert (posts.loc["t3_a", "author"], result.left_out) == ("ana", {"duplicate": 1, "double post": 1})


def test_different_posts_that_share_an_id_are_never_dropped(dumps):
    paths = [dumps.write(f"id,text\n1,{text}\n", f"{text}.csv") for text in ("first", "second")]
    with pytest.raises(CurateError, match="--column id="):
        dumps.read(paths)
    assert len(dumps.read(paths, table=TableOptions(columns={"id": ""}))[0]) == 2


def test_bots_go_and_people_with_similar_names_stay(dumps):
    bots = ["AutoModerator", "link_bot", "HaikuBot2", "bipolar-ModTeam", "listed"]
    people = ["Talbot", "sad_robot", "abbott", "not_a_bot", "BottomLine"]
    records = [dumps.comment(f"c{n}", name) for n, name in enumerate(bots + people)]
    records.append(
        dumps.comment("signed", "helper", body="*I am a bot, and this action was performed automatically.*")
    )
    records.append(dumps.comment("feels", "dee", body="Some days I feel like I am a bot."))
    assert list(dumps.ingest(records, bots=["Listed"])[0]["author"]) == [*people, "dee"]
    assert len(dumps.ingest(records, keep_bots=True)[0]) == len(records)


def test_further_columns_are_named_and_can_be_kept(dumps):
    paths = [
        dumps.write("text,Region,age\nHello,north,30\n", "a.csv"),
        dumps.write([dumps.comment("c", region="south")]),
    ]
    posts, result = dumps.read(paths, keep=["region"])
    assert (list(posts["region"]), result.columns_not_kept) == (["north", "south"], ["age"])
    with pytest.raises(CurateError, match="regoin"):
        dumps.read(paths, keep=["regoin"])


def test_nothing_left_is_an_error_and_no_input_is_replaced(dumps, thread):
    with pytest.raises(CurateError, match="other community 6"):
        dumps.ingest(thread, communities=["typo"])
    with pytest.raises(CurateError, match="also an input"):
        ingest(dumps.folder, dumps.folder / "dump.ndjson")


def test_the_command_accounts_for_every_row_and_quotes_none(curate, dumps, thread):
    path, names = dumps.write([*thread, b"{secret words"]), dumps.write("ana\r\nBEN\r\n", "names.txt")
    arguments = [
        "ingest",
        path,
        "-o",
        dumps.out,
        "--community",
        "bipolar,x",
        "--authors",
        names,
        "--since",
        "2023-11-14",
    ]
    printed = curate(*arguments)
    assert "line 7" in printed.stderr
    assert "other author" in printed.stdout
    assert not any(word in printed.output for word in ("secret", "ben", "Body"))
    counts = json.loads(curate(*arguments, "--json").stdout)
    assert (counts["rows"], counts["posts"], counts["left_out"]) == (7, 3, {"other author": 3, "bad line": 1})
