import json

import pandas as pd
import pytest

from curate.curation.cache import cache_dir
from curate.modeling import Protocol, compare
from curate.modeling.comparison import checkpoints
from curate.schemas import CurateError

QUICK = Protocol(folds=2, resamples=100)


def test_table_5_has_a_group_of_columns_for_each_scale_and_both_tasks(curate, simulated, tmp_path):
    options = [
        "--models",
        "lee,uos/symptoms-only,linear",
        "--vary",
        "levels=4,2",
        "--set",
        "epochs=1",
        "--folds",
        2,
    ]
    printed = json.loads(curate("compare", simulated.path, "-o", tmp_path / "out", "--json", *options).stdout)
    assert [len(variant["level_counts"]) for variant in printed["variants"]] == [4, 2]
    assert printed["variants"][0]["models"]["uos/symptoms-only"]["metrics"] == {}

    markdown, latex, page = (
        (tmp_path / "out" / n).read_text() for n in ("tables.md", "tables.tex", "report.html")
    )
    f1 = 100 * printed["variants"][1]["models"]["linear"]["metrics"]["weighted_f1"]["value"]
    assert "| levels 4: F1 | levels 2: Prec. |" in markdown
    assert f"{f1:.2f} |\n| Risk | floor: majority |" in markdown
    assert "| Symptoms | uos/symptoms-only |" in markdown and "| Risk | uos/symptoms-only |" not in markdown
    assert "Risk & linear &" in latex and "synthetic data" in latex
    assert "does not beat" in page


def test_table_6_has_every_ablation(simulated, tmp_path):
    found = compare(
        simulated.path,
        tmp_path / "out",
        models=["lee"],
        ablations=True,
        settings={"epochs": 1},
        protocol=QUICK,
    )
    assert len(found.variants[0].models) == 7
    markdown = (tmp_path / "out" / "tables.md").read_text()
    for part in ("the uncertainty loss", "temporal attention", "the BiLSTM", "somatic", "moods"):
        assert f"| without {part} |" in markdown


def test_an_interrupted_comparison_resumes_and_gives_the_same_result(simulated, tmp_path, monkeypatch):
    options = {"task": "user", "models": ["lee"], "search": {"hidden": [2, 4]}, "settings": {"epochs": 1}}
    whole = compare(simulated.path, tmp_path / "whole", protocol=QUICK, **options).variants[0]
    calls, original = [], checkpoints.run_split

    def interrupted(recipe, *rest):
        calls.append(recipe.name)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return original(recipe, *rest)

    monkeypatch.setattr(checkpoints, "run_split", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compare(simulated.path, tmp_path / "out", protocol=QUICK, **options)
    assert not (tmp_path / "out").exists()
    resumed = compare(simulated.path, tmp_path / "out", protocol=QUICK, **options).variants[0]
    assert calls[4:] == ["majority", "tfidf", "tfidf", "post_count", "post_count"]
    assert (resumed.models, resumed.differences) == (whole.models, whole.differences)
    assert len(resumed.models["lee"].searched) == 2
    assert not list(cache_dir("comparisons").iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["linear"], "settings": {"hidden": 3}}, "nor any of these models"),
        ({"models": ["highest_past"], "task": "user"}, "give the answer away"),
        ({"models": ["lee"], "vary": {"levels": [4, 9]}}, "only 4 levels"),
    ],
)
def test_a_mistake_is_named_before_any_training(simulated, tmp_path, monkeypatch, options, message):
    monkeypatch.delattr(checkpoints, "run_split")
    with pytest.raises(CurateError, match=message):
        compare(simulated.path, tmp_path / "out", **options)


def test_gaurs_ablation_over_content_and_concepts(make_release, tmp_path):
    posts = {
        "supportive": "Hang in there.",
        "uninformative": "Thanks.",
        "indicator": "So tired.",
        "ideation": "No hope.",
    }
    rows = [(f"a{n}", level, posts[level]) for n in range(12) for level in list(posts)[: 3 + n % 2]]
    release = make_release(pd.DataFrame(rows, columns=["author", "severity", "text"]), "cssrs")
    (tmp_path / "terms.txt").write_text("hopeless\ntired\n")
    vary = {"drop": ["none", "both"], "lexicon": [None, str(tmp_path / "terms.txt")]}
    found = compare(
        release.path, tmp_path / "out", models=["tinvm"], vary=vary, settings={"epochs": 1}, protocol=QUICK
    )
    assert found.task == "user"
    assert [variant.counts.get("posts left out by the ablation") for variant in found.variants] == [
        None,
        None,
        24,
        24,
    ]
    assert [bool(variant.models["tinvm"].settings["lexicon"]) for variant in found.variants] == [
        False,
        True,
    ] * 2
    assert "Gold labels chose" in (tmp_path / "out" / "tables.md").read_text()
