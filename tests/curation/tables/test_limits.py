"""Past each stated limit, a file is refused without being loaded: the reader runs under a cap on memory."""

import gzip
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIB = 2**20
READ_UNDER_A_CAP = """
import resource, sys, psutil, openpyxl, pyarrow.parquet
from curate.curation.tables import read_posts
from curate.schemas import CurateError

read_posts(sys.argv[1])  # Thread pools and arenas reserve their address space now.
cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[2:]:
    try:
        print(len(read_posts(path)))
    except CurateError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_each_limit_refuses_under_a_cap_on_memory(tmp_path):
    def packed(head, block, mebibytes=1024):
        return gzip.compress(head) + gzip.compress(block * (MIB // len(block))) * mebibytes

    files = {
        "long_post.csv": (b"text\n" + b"word " * 200_001, "1,000,000 characters"),
        "long_line.csv.gz": (packed(b"text\n", b"a", 60), "16 MiB at most"),
        "long_cell.csv.gz": (packed(b'text\n"', b"a" * 1023 + b"\n", 60), "16 MiB"),
        "deep.jsonl": (b'{"text": ' + b"[" * 100_000, "nests too deeply"),
        "rows.csv.gz": (packed(b"text\n", b"a" * 1023 + b"\n"), "unpacks to over"),
        "empty_rows.csv.gz": (packed(b"text\n", b"\n"), "unpacks to over"),
        "document.json.gz": (packed(b"[", b" "), "unpacks to over"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 80 * MIB)
    one_text_a_million_times = pa.DictionaryArray.from_arrays([0] * 1_000_000, ["a" * 10_000])
    pq.write_table(pa.table({"text": one_text_a_million_times}), tmp_path / "t.parquet", store_schema=False)
    pq.write_table(pa.table({"text": ["fine"]}), tmp_path / "fine.parquet")
    expected = {name: message for name, (_, message) in files.items()}
    expected |= dict.fromkeys(["book.xlsx", "t.parquet"], "unpacks to over")

    command = [sys.executable, "-c", READ_UNDER_A_CAP, "fine.parquet", *expected]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for line, message in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert message in line
