import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.tables import (
    TableOptions,
    iter_posts,
    parse_times,
    read_labelled,
    read_posts,
    write_table,
)
from curate.curation.tables.listed import split_posts
from curate.schemas import CurateError, load_scheme


@pytest.fixture
def table(tmp_path):
    def save(name="t.csv", **columns):
        write_table(pd.DataFrame(columns), tmp_path / name)
        return tmp_path / name

    return save


def times(*cells, **options):
    return parse_times(pd.Series(cells, name="when", dtype=object), source="t", **options).tolist()


@pytest.mark.parametrize(
    "cell",
    [
        1700000000,
        1700000000.0,
        "1700000000",
        "1700000000000",
        1700000000000000,
        "45244.9259259259",
        "2023-11-14T22:13:20Z",
        "2023-11-14 22:13:20",
        "2023-11-15T00:13:20+02:00",
        "2023/11/14 22:13:20",
        "14/11/2023 22:13:20",
        "11/14/23 10:13:20 PM",
        "14.11.2023 22:13:20",
        "Tue Nov 14 22:13:20 +0000 2023",
        "15 November 2023, 00:13:20 UTC+2",
    ],
)
def test_one_instant_in_many_spellings(cell):
    assert times(cell, None, "NA") == [pd.Timestamp("2023-11-14 22:13:20Z"), pd.NaT, pd.NaT]


@pytest.mark.parametrize(
    "cell", ["March 2021", "22:13", "2021", "31/02/2021", "2021-03-04 10:00 XYZ", "soon", "1e400"]
)
def test_a_partial_or_impossible_time_is_an_error(cell):
    with pytest.raises(CurateError, match="column 'when', row 0"):
        times(cell)


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(CurateError, match="--date-order"):
        times("03/04/2021", "05/06/2021")
    with pytest.raises(CurateError, match="Write all alike"):
        times("13/04/2021", "04/13/2021")
    with pytest.raises(CurateError, match="row 0"):
        times("13/04/2021", order="mdy")
    assert times("03/04/2021", order="mdy")[0].month == 3
    assert times("03/04/2021", "13/04/2021")[0].month == 4


def test_a_later_chunk_settles_the_order_of_an_earlier_one(table):
    path = table(text=["a", "b"], date=["03/04/2021", "04/13/2021"])
    assert next(iter_posts(path, size=1))["created_at"].dt.month.tolist() == [3]


def test_usual_names_in_any_case_and_the_rest_by_option(table):
    path = table(
        **{"Post ID": ["01"], "USER": ["sam"], "Date": ["2021-03-04"], "Time": ["18:30"], "said": ["hi"]}
    )
    with pytest.raises(CurateError, match="--column text=NAME"):
        read_posts(path)
    (post,) = read_posts(path, TableOptions(columns={"text": "Said"})).itertuples()
    assert (post.id, post.author, post.text) == ("01", "sam", "hi")
    assert post.created_at == pd.Timestamp("2021-03-04 18:30Z")


def test_a_file_with_no_header_does_not_put_its_first_row_in_the_error(tmp_path):
    (tmp_path / "t.csv").write_text("1,zq_sam,hello\n2,zq_kim,hi\n")
    with pytest.raises(CurateError, match="header row") as caught:
        read_posts(tmp_path / "t.csv")
    assert "zq_" not in str(caught.value)


def test_reddits_quirks(table):
    path = table(
        "t.jsonl",
        author=["Sam_01", "sam_01", "[deleted]", ""],
        title=["Hello", "Gone", None, None],
        selftext=["a &amp; b &gt; c&amp;#x200B;", "[removed]", None, None],
        body=[None, None, "[deleted]", "R&D"],
    )
    posts = read_posts(path)
    assert posts["text"].tolist() == ["Hello\n\na & b > c\u200b", "Gone", "", "R&D"]
    assert posts["author"].fillna("?").tolist() == ["Sam_01", "Sam_01", "?", "?"]
    assert posts.attrs["removed"] == 2
    assert "&amp;" in read_posts(path, verbatim=True)["text"].iloc[0]


def test_made_ids_are_unique_and_the_same_in_any_file(table):
    one = read_posts(table(text=["a", "b", "a"]))["id"].tolist()
    assert len(set(one)) == 3
    assert read_posts(table(text=["b"]))["id"].tolist() == [one[1]]


def test_a_column_that_only_shares_a_fields_name_is_unknown(table):
    posts = read_posts(table(text=["a"], group=["Kim's ward"], kind=["letter"], score=["0.75"]))
    assert posts.attrs["unknown"] == ["group_in_file", "kind_in_file", "score_in_file"]


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=4), st.data())
def test_a_list_cut_anywhere_gives_every_post_up_to_the_cut(posts, data):
    cell = repr(posts)
    assert split_posts(cell) == (posts, False)
    found, _ = split_posts(cell[: data.draw(st.integers(2, len(cell) - 1))])
    assert found[:-1] == posts[: len(found) - 1]
    assert posts[len(found) - 1].startswith(found[-1])


def test_the_published_layout_of_gaurs_file(table):
    long = repr(["first", 'it\'s "second"', "x" * 40_000])[:32_759]
    path = table(User=["user-0", "user-1"], Post=["['only']", long], Label=["Supportive", "Attempt"])
    posts, labels = read_labelled(path, load_scheme("cssrs"))
    assert posts["text"].str[:13].tolist() == ["only", "first", 'it\'s "second"', "x" * 13]
    assert (posts["position"].tolist(), posts.attrs["cut_cells"]) == ([0, 0, 1, 2], 1)
    assert labels[["unit", "item", "value"]].to_numpy().tolist() == [
        ["author", "user-0", "supportive"],
        ["author", "user-1", "attempt"],
    ]


def test_an_empty_set_differs_from_an_unlabelled_row(table):
    path = table(id=[1, 2, 3], text=list("abc"), Mood=["Manic", "other", ""], somatic=["both", "", ""])
    _, labels = read_labelled(path, load_scheme("bipolar"))
    somatic = labels[labels["question"] == "somatic"]
    assert somatic[["item", "value"]].to_numpy().tolist() == [["1", "somatic|psychosis"], ["2", ""]]


def test_a_misspelt_label_is_listed_and_can_be_mapped(table):
    path = table(text=list("abc"), label=["supporitve", "I wrote my whole post in the wrong column", "NA"])
    with pytest.raises(CurateError, match=r"'supporitve' in row 2: nearest is 'supportive'.*--map") as caught:
        read_labelled(path, load_scheme("cssrs"))
    assert "whole post" not in str(caught.value)
    path = table(text=list("ab"), label=["supporitve", "NA"])
    _, labels = read_labelled(
        path, load_scheme("cssrs"), TableOptions(spellings={"Supporitve": "supportive"})
    )
    assert labels["value"].tolist() == ["supportive"]


def test_one_author_cannot_have_two_diagnoses(table):
    with pytest.raises(CurateError, match=r"rows 2, 3: .* different labels"):
        read_labelled(
            table(author=["a", "A"], text=["x", "y"], diagnosis=["BD-I", "NOS"]), load_scheme("bipolar")
        )


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.jsonl", "t.xlsx"])
def test_derived_fields_have_one_type_in_every_format(table, name):
    fields = {
        "replies": pd.array([2, None], "Int64"),
        "score": pd.array([None, None], "Int64"),
        "reply_delay": pd.array([1.5, None], "Float64"),
        "throwaway": pd.array([None, True], "boolean"),
    }
    posts = read_posts(table(name, text=["a", "b"], **fields)).reset_index(drop=True)
    pd.testing.assert_frame_equal(posts[list(fields)], pd.DataFrame(fields))
