import json
import zipfile

from curate.curation.rounds import pull_files, round_ratings
from curate.curation.studio.forget import forget_author
from curate.curation.tables import read_table


def test_pulled_files_lose_that_authors_rows_and_no_others(small_study):
    # The author's other texts equal an empty cell and a label, which must not take other rows with them.
    study = small_study(posts=6, texts={1: "", 2: "manic"})
    posts = study.posts()
    table, lines, packed = (study.private / name for name in ("ana.csv", "ben.jsonl", "chi.zip"))
    posts[["id"]].assign(mood="manic", remark="").to_csv(table, index=False)
    records = (json.dumps({"id": n, "text": posts["text"][n], "label": ["manic"]}) for n in (0, 3, 4))
    lines.write_text("\n".join(records))
    with zipfile.ZipFile(packed, "w") as archive:
        archive.write(lines, "chi.jsonl")
    pull_files(study, [table, lines, packed], adopt=True)

    assert forget_author(study, posts["author"][0]) == [packed]
    assert read_table(table)["id"].tolist() == posts["id"][3:].tolist()
    assert read_table(lines)["id"].tolist() == [3, 4]
    assert set(round_ratings(study)["item"]) == set(posts["id"][3:])
    assert posts["id"][0].encode() not in study.ledger_path.read_bytes()
