"""Inputs that broke other tools, each through `ingest`."""

import csv
import gzip
import random

import openpyxl
import pandas as pd
import pytest
import zstandard

from curate.curation.ingest import ingest
from curate.curation.ingest.blocks import read_blocks
from curate.curation.tables import TableOptions
from curate.schemas import CurateError


def packed(data, **settings):
    """Packed as a stream, like the dumps: the header gives the window and no size."""
    parameters = zstandard.ZstdCompressionParameters.from_level(1, **settings)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    return packer.compress(data) + packer.flush()


def test_a_dump_with_a_2_gib_window_reads(dumps):
    data = packed(dumps.lines([dumps.comment("c1")]), window_log=31)
    assert zstandard.get_frame_parameters(data).window_size == 2**31
    assert list(dumps.ingest(data, "RC_2023-11.zst")[0].index) == ["t1_c1"]


def test_a_dump_of_several_frames_reads_whole(dumps):
    data = b"".join(packed(dumps.lines([dumps.comment(f"c{n}")])) for n in range(3))
    assert len(dumps.ingest(data, "RC.zst")[0]) == 3


@pytest.mark.parametrize(
    ("name", "pack"), [("a.zst", packed), ("a.jsonl.gz", gzip.compress), ("RC_2023-11", bytes)]
)
@pytest.mark.parametrize("communities", [None, ["elsewhere", "bipolar"], ["elsewhere"]])
def test_a_dump_cut_short_is_an_error_and_the_old_output_stays(dumps, name, pack, communities):
    dumps.ingest([dumps.comment("old")])
    before = dumps.out.read_bytes()
    data = pack(dumps.lines([dumps.comment(f"c{n}") for n in range(3000)]))
    with pytest.raises(CurateError, match="cut short"):
        dumps.ingest(data[:-30], name, communities=communities)
    assert [path.read_bytes() for path in dumps.out.parent.iterdir()] == [before]


@pytest.mark.parametrize("checksum", [0, 1])
@pytest.mark.parametrize(
    "text", [b"line of text\n" * 40, random.Random(0).randbytes(150) + b"\n"], ids=["packs", "raw"]
)
def test_a_zst_cut_at_any_byte_is_an_error(tmp_path, text, checksum):
    data, path = packed(text, write_checksum=checksum), tmp_path / "a.zst"
    for end in range(1, len(data)):
        path.write_bytes(data[:end])
        with pytest.raises(CurateError, match="cut short"):
            list(read_blocks(path, 64))
    path.write_bytes(data)
    assert b"".join(read_blocks(path, 64)) == text


@pytest.mark.parametrize(("name", "pack"), [("a.zst", packed), ("a.ndjson", bytes)])
def test_a_character_split_across_reads_stays_whole(dumps, small_blocks, name, pack):
    texts = ["x" * n + "é😀語" * 150 for n in range(12)]
    posts, _ = dumps.ingest(
        pack(dumps.lines([dumps.comment(f"c{n}", body=t) for n, t in enumerate(texts)])), name
    )
    assert list(posts["text"]) == texts


TIMES = [
    1700000000,
    1700000000.0,
    "1700000000",
    1700000000000,
    "2023-11-14T22:13:20Z",
    "2023-11-14T23:13:20+01:00",
]


def test_every_spelling_of_a_time_is_one_instant(dumps):
    day = pd.Timestamp("2023-11-14").date()
    records = [dumps.comment(f"c{n}", created_utc=time) for n, time in enumerate(TIMES)]
    table = "id,created_utc,text\n" + "".join(f"{n},{time},post {n}\n" for n, time in enumerate(TIMES))
    for content, name in ((records, "a.ndjson"), (table, "a.csv")):
        posts, _ = dumps.ingest(content, name, since=day, until=day)
        assert list(posts["created_at"]) == [pd.Timestamp("2023-11-14 22:13:20Z")] * len(TIMES)


def test_dates_with_no_day_past_12_ask_for_the_order(dumps):
    path = dumps.write("date,text\n03/04/2021,one\n05/06/2021,two\n", "a.csv")
    with pytest.raises(CurateError, match="--date-order"):
        dumps.read(path)
    assert list(dumps.read(path, table=TableOptions(date_order="dmy"))[0]["created_at"].dt.month) == [4, 6]


def test_a_deleted_or_empty_author_is_unknown(dumps):
    posts, result = dumps.ingest(
        [dumps.comment(f"c{n}", who, body="Yes") for n, who in enumerate(["[deleted]"] * 2 + ["", None])]
    )
    assert (len(posts), result.authors) == (4, 0)
    assert posts["author"].isna().all()


def test_an_author_is_one_in_any_letter_case_and_across_files(dumps):
    paths = [
        dumps.write([dumps.comment("c1", "Sam_01")]),
        dumps.write("author,text\nsam_01,Hello\n", "b.csv"),
    ]
    posts, result = dumps.read(paths)
    assert (list(posts["author"]), result.authors) == (["Sam_01", "Sam_01"], 1)


@pytest.mark.parametrize("name", ["a.ndjson", "a.csv"])
def test_removed_text_is_empty_and_counted_and_escapes_are_undone(dumps, name):
    records = [
        dumps.submission("s1", selftext="[removed]"),
        dumps.comment("c1", body="[deleted]"),
        dumps.comment("c2", body="&gt; this &amp; that"),
        dumps.comment("c3", "[deleted]", body="[removed]"),
    ]
    posts, result = dumps.ingest(
        records if name == "a.ndjson" else pd.DataFrame(records).to_csv(index=False), name
    )
    assert posts["text"].to_dict() == {"t3_s1": "Title s1", "t1_c1": "", "t1_c2": "> this & that"}
    assert (result.removed, result.left_out) == (2, {"no text and no author": 1})


def test_a_list_of_posts_cut_off_gives_every_post_up_to_the_cut(dumps):
    cell = repr([f"Post {n}. " + "word " * 198 for n in range(40)])[:32_759]
    table = pd.DataFrame({"User": ["user-0", "user-1"], "Post": [cell, "['Whole']"]})
    posts, result = dumps.ingest(table.to_csv(index=False), "a.csv")
    assert [text.split(".")[0] for text in posts["text"]] == [*(f"Post {n}" for n in range(33)), "Whole"]
    assert result.cut_cells == 1
    assert list(posts["position"]) == [*range(33), 0]


def test_formulas_and_tags_stay_text(dumps, tmp_path):
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "<img src=x onerror=alert(1)>"]
    path = dumps.write([dumps.comment(f"c{n}", body=text) for n, text in enumerate(texts)])
    assert list(dumps.read(path)[0]["text"]) == texts
    ingest(path, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [
            *(f"'{text}" for text in texts[:4]),
            texts[4],
        ]
    ingest(path, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["E"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


def test_a_plain_dump_cut_just_after_a_nested_object_is_still_cut_short(dumps):
    with pytest.raises(CurateError, match="cut short"):
        dumps.ingest(dumps.lines([dumps.comment("c1")]) + b'{"id": "c2", "gildings": {}')
