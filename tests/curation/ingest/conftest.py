import json

import pandas as pd
import pytest

from curate.curation.ingest import Selection, ingest

T0 = 1_700_000_000  # 2023-11-14 22:13:20 UTC


class Dumps:
    """Writes invented records in the form of Reddit's dumps, and ingests them."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out" / "posts.parquet"

    @staticmethod
    def submission(name, /, author="ana", after=0, **fields):
        record = {"id": name, "author": author, "created_utc": T0 + after, "subreddit": "bipolar", "score": 1}
        return record | {"title": f"Title {name}", "selftext": "", "num_comments": 0} | fields

    @staticmethod
    def comment(name, author="ben", after=0, thread="s1", parent=None, **fields):
        record = {"id": name, "author": author, "created_utc": T0 + after, "subreddit": "bipolar", "score": 1}
        links = {"link_id": f"t3_{thread}", "parent_id": parent or f"t3_{thread}"}
        return record | links | {"body": f"Reply {name}"} | fields

    @staticmethod
    def lines(records):
        as_line = lambda r: r if isinstance(r, bytes) else json.dumps(r, ensure_ascii=False).encode()  # noqa: E731
        return b"".join(as_line(record) + b"\n" for record in records)

    def write(self, content, name="dump.ndjson"):
        path = self.folder / name
        content = self.lines(content) if isinstance(content, list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, content, name="dump.ndjson", **selection):
        return self.read([self.write(content, name)], Selection(**selection))

    def read(self, paths, selection=None, **options):
        result = ingest(paths, self.out, selection, **options)
        assert result.rows == result.posts + result.left_out.total()
        return pd.read_parquet(self.out).set_index("id"), result


@pytest.fixture
def dumps(tmp_path):
    return Dumps(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("curate.curation.ingest.sources.BLOCK_BYTES", 1000)
