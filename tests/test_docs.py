"""What the README and the docs show is so. The tutorial has its own test, on real servers."""

import importlib
import os
import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest

from curate.curation.simulation import simulate, simulate_ratings
from curate.curation.tables import write_table
from curate.schemas import load_scheme

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def test_the_readmes_commands(curate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made, scheme = simulate(authors=15, posts=120, words=20), load_scheme("bipolar")
    write_table(made.posts, "posts.csv")
    write_table(made.labelled(), "labelled.csv")
    write_table(simulate_ratings(made.labels, scheme, ["ana", "ben"]), "ratings.csv")
    lines = [
        shlex.split(line, comments=True) for block in blocks("README.md", "sh") for line in block.splitlines()
    ]
    for program, *arguments in lines:
        if program == "curate":
            curate(*arguments)
        else:  # The set-up scripts, which CI runs.
            assert os.access(ROOT / program, os.X_OK)
    assert len(pd.read_csv("predictions.csv")) == 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme]


def test_the_api_page(capsys):
    exec(blocks("docs/api.md", "python")[0], {})
    assert "Dr [PERSON_1] last night, and she raised my Seroquel" in capsys.readouterr().out
    tables = re.findall(
        r"Module, in `(.+?)`(.*?)\n\n", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.S
    )
    rows = [
        (package, *row)
        for package, table in tables
        for row in re.findall(r"\| `([\w.]+)` \| ([^|]+) \|$", table, re.M)
    ]
    assert len(rows) == 20
    for package, module, names in rows:
        for name in re.findall("`(.+?)`", names):
            assert callable(getattr(importlib.import_module(f"{package}.{module}"), name))


def test_the_schemes_page(tmp_path):
    (tmp_path / "hope.toml").write_text(blocks("docs/schemes.md", "toml")[0])
    (tmp_path / "hope.md").write_text("# Hope")
    assert load_scheme(tmp_path / "hope.toml").risk.scale == ("bleak", "mixed", "hopeful")


def test_the_example_study(tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples" / "study.py"))["main"](tmp_path)
    assert "p_ideation" in capsys.readouterr().out
