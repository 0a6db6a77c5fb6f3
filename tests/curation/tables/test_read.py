import gzip
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.tables import TableOptions, as_text, read_chunks, read_table, write_table
from curate.schemas import CurateError

ROWS = [["007", "Zoë", 'Tea, toast; a "long" walk'], ["008", "NA", "Two\nlines"]]
CLEAN = 'id,author,text\n007,Zoë,"Tea, toast; a ""long"" walk"\n008,NA,"Two\nlines"\n'
SEMICOLONS = 'id;author;text\n007;Zoë;"Tea, toast; a ""long"" walk"\n008;NA;"Two\nlines"\n'
FORMATS = ["csv", "tsv", "xlsx", "parquet", "json", "jsonl", "csv.gz", "tsv.bz2", "json.xz", "jsonl.zst"]


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace('"\n', '"\r\n').replace("text\n", "text\r\n"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        'id\tauthor\ttext\n007\tZoë\tTea, toast; a "long" walk\n008\tNA\t"Two\nlines"\n',
        'id, author, text\n007, Zoë, "Tea, toast; a ""long"" walk"\n008, NA, "Two\nlines"\n',
        "Our posts, spring 2021\n\n" + CLEAN,
        "Posts,,\nExported,2021-03-04,\n,,\n" + CLEAN,
        "A title\nA note\nAnother\nAnd another\n" + CLEAN,
        CLEAN.replace("\n008", "\n\n,,\n008") + ",,\n\n",
        CLEAN.replace("\n008", "\nid,author,text\n008"),
        "," + CLEAN.replace("\n007", "\n0,007").replace("\n008", "\n1,008"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    table = read_table(saved(tmp_path, content))
    assert (list(table), table.to_numpy().tolist()) == (["id", "author", "text"], ROWS)


def test_a_lone_column_keeps_its_commas(tmp_path):
    table = read_table(saved(tmp_path, "text\nwell, hello\nyes, and; no\n"))
    assert table["text"].tolist() == ["well, hello", "yes, and; no"]


def test_the_index_is_the_row_that_a_spreadsheet_shows(tmp_path):
    assert read_table(saved(tmp_path, "Title\n\n" + CLEAN)).index.tolist() == [4, 5]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_never_guessed(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(CurateError, match="--encoding"):
        read_table(path)
    assert read_table(path, TableOptions(encoding=encoding)).to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "no rows"),
        ("t.csv", "id,text\n", "no rows"),
        ("t.csv", 'id,text\n1,fine\n2,"private words', "row 3: a quotation mark"),
        ("t.csv", "id,text\n1,fine\n2,private, words\n3,fine\n", "row 3: a cell stands under no column"),
        ("t.csv", "id,text,text\n1,a,b\n", "'text' twice"),
        ("t.jsonl", '{"text": "a"}\n\n{"text": "private\n', "line 3: not valid JSON"),
        ("t.jsonl", '{"text": "a"}\n["private"]\n', "record 2: expected an object"),
        ("t.json", "[" * 100_000, "nests too deeply"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("t.xlsx", "private", "not an xlsx workbook"),
        ("t.parquet", "private", "not a Parquet file"),
        ("t.doc", "private", "must end in"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_the_cause_and_quotes_no_post(tmp_path, name, content, message):
    with pytest.raises(CurateError, match=message) as caught:
        read_table(saved(tmp_path, content, name))
    assert "private" not in str(caught.value).replace(str(tmp_path), "")


def test_a_workbook_with_notes_and_one_with_two_tables(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read this first"])
    for name in ("spring", "autumn"):
        sheet = book.create_sheet(name)
        for row in [["id", "author", "text"], *ROWS]:
            sheet.append(row)
        book.save(path)
        if name == "spring":
            assert read_table(path).to_numpy().tolist() == ROWS
    with pytest.raises(CurateError, match="--sheet"):
        read_table(path)
    assert read_table(path, TableOptions(sheet="Autumn")).to_numpy().tolist() == ROWS


def test_json_chunks_share_their_columns_and_keep_big_ids(tmp_path):
    records = [{"id": 2**60 + 1, "text": "half \ud83d"}, {"text": "b", "late": 1}]
    path = saved(tmp_path, "\n".join(map(json.dumps, records)), "t.json")
    first, second = read_chunks(path, size=1)
    assert list(first) == list(second) == ["id", "text", "late"]
    table = read_table(path)
    assert (as_text(table["id"])[1], as_text(table["text"])[1]) == (str(2**60 + 1), "half \ufffd")


@pytest.mark.parametrize("suffix", FORMATS)
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\ufffe\uffff")), min_size=1, max_size=5)
)
def test_what_is_written_reads_back(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    table = pd.DataFrame({"id": [f"00{n}" for n in range(len(texts))], "text": [f"x{t}" for t in texts]})
    write_table([table[:2], table[2:]], path)
    assert read_table(path).to_numpy().tolist() == table.to_numpy().tolist()


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"text": ["=1+1", "+x", "- a list", "@sam", " =A1", "-5", "plain"]})
    write_table(table, tmp_path / "t.csv")
    guarded = read_table(tmp_path / "t.csv")
    assert guarded["text"].tolist() == ["'=1+1", "'+x", "'- a list", "'@sam", "' =A1", "-5", "plain"]
    write_table(guarded, tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "t.csv").read_bytes()

    write_table(table, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in table["text"]]


def test_a_cell_too_long_for_xlsx_is_refused_and_never_cut(tmp_path):
    with pytest.raises(CurateError, match="32,767"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_parquet_takes_a_column_whose_type_changes_between_chunks(tmp_path):
    chunks = [pd.DataFrame({"a": [a], "b": [b]}, dtype=object) for a, b in [(None, 1), (2, "x")]]
    write_table(chunks, tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").to_numpy().tolist() == [[None, "1"], [2, "x"]]
