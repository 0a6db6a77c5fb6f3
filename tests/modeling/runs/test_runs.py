import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from curate.modeling import Protocol, open_run, predict, train
from curate.modeling.evaluation.fitting import Fitted
from curate.modeling.examples import Corpus
from curate.modeling.models import reader
from curate.modeling.runs import training
from curate.schemas import CurateError

QUICK = Protocol(folds=2, resamples=100)
PROBABILITIES = ["p_indicator", "p_ideation", "p_behavior", "p_attempt"]
STATEMENTS = {
    "supportive": "You are not alone, and you deserve help.",
    "ideation": "I keep thinking about dying.",
    "attempt": "I survived a suicide attempt.",
}


@pytest.fixture(scope="module")
def future(curate, simulated, tmp_path_factory):
    run = tmp_path_factory.mktemp("future") / "run"
    result = curate("train", simulated.path, "-o", run, "--json", "--folds", 2, "--set", "epochs=2")
    return run, json.loads(result.stdout)


def test_train_prints_the_documented_form(future):
    _, printed = future
    assert (printed["task"], printed["model"]) == ("future", "lee")
    assert printed["examples"] == sum(printed["level_counts"].values())
    assert list(printed["floors"]) == ["majority", "tfidf", "post_count", "highest_past"]
    for metrics in (printed["metrics"], *printed["floors"].values()):
        for name in ("qwk", "macro_f1", "weighted_f1", "accuracy", "graded_f"):
            assert metrics[name]["low"] <= metrics[name]["value"] <= metrics[name]["high"]


def test_the_scores_are_those_of_the_held_out_table(future):
    run, printed = future
    table = pd.read_csv(run / "held_out.csv")
    assert (table["label"] == table["target"]).mean() == pytest.approx(
        printed["metrics"]["accuracy"]["value"]
    )
    assert table.groupby("author")["fold"].nunique().max() == 1


def test_the_report_has_its_plots_and_says_that_floors_were_not_beaten(future):
    page = (future[0] / "report.html").read_text()
    for words in ("Confusion", "Learning", "ROC", "Calibration", "Attention along", "Attention by symptom"):
        assert words in page
    for words in ("does not beat", "Synthetic data", "1% of people", "not a diagnosis"):
        assert words in page and words in (future[0] / "card.md").read_text()


def test_a_run_holds_no_pickle_and_quotes_no_post(future, simulation):
    files = {file.name: file.read_bytes().lower() for file in future[0].iterdir()}
    assert sorted(files) == ["card.md", "held_out.csv", "model.safetensors", "report.html", "run.json"]
    openings = {
        " ".join(text.lower().split()[:4]).encode() for text in simulation.posts["text"] if len(text) > 30
    }
    assert not any(opening in content for opening in openings for content in files.values())


def test_predict_gives_each_author_a_row_whatever_the_order_of_the_posts(
    curate, future, simulation, tmp_path
):
    posts = simulation.posts[simulation.posts["author"].isin(simulation.posts["author"].unique()[:4])]
    posts.to_csv(tmp_path / "posts.csv", index=False)
    curate("predict", future[0], tmp_path / "posts.csv", "-o", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found) == ["author", "label", *PROBABILITIES]
    assert found["author"].tolist() == posts["author"].unique().tolist()
    assert found[PROBABILITIES].sum(axis=1).to_numpy() == pytest.approx(1)
    again = predict(future[0], posts[::-1]).set_index("author").loc[found["author"]]
    assert again[PROBABILITIES].to_numpy() == pytest.approx(found[PROBABILITIES].to_numpy(), abs=1e-6)
    assert (
        "also an input"
        in curate(
            "predict", future[0], tmp_path / "posts.csv", "-o", tmp_path / "posts.csv", fails=True
        ).output
    )


def test_predict_can_abstain_and_names_a_missing_column(future, simulation):
    found = predict(future[0], simulation.posts.head(9), abstain_below=1)
    assert found["label"].isna().all() and found[PROBABILITIES].notna().all(axis=None)
    with pytest.raises(CurateError, match="time of each post"):
        predict(future[0], simulation.posts.drop(columns="created_at"))


def test_a_dataframe_is_read_as_a_file_is(future, simulation, tmp_path):
    posts = simulation.posts.head(40).copy()
    posts.loc[posts.index[::2], "author"] = posts["author"].str.upper()
    posts.loc[posts.index[:5], "author"] = "[deleted]"
    posts.to_csv(tmp_path / "posts.csv", index=False)
    found = predict(future[0], posts)
    pd.testing.assert_frame_equal(found, predict(future[0], tmp_path / "posts.csv"))
    assert len(found) == posts["author"][5:].str.lower().nunique()


def test_a_newer_or_altered_run_is_refused(future, tmp_path):
    run = shutil.copytree(future[0], tmp_path / "run")
    (run / "model.safetensors").write_bytes(b"")
    with pytest.raises(CurateError, match="has changed"):
        open_run(run).load()
    (run / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(CurateError, match="Upgrade curate"):
        open_run(run)


def test_a_post_run_keeps_ids_rows_and_order_and_masks_names(make_release, tmp_path, monkeypatch):
    table = pd.DataFrame(
        [(f"{text} Day {n}.", level) for level, text in STATEMENTS.items() for n in range(8)]
    )
    release = make_release(table.set_axis(["text", "severity"], axis=1), "cssrs")
    run = train(release.path, tmp_path / "run", model="/small", protocol=QUICK)
    assert (run.record.task, run.record.model) == ("post", "reader/small")
    assert re.fullmatch(r"google/flan-t5-small@[0-9a-f]{40}", run.record.settings["reader"])

    read, original = [], Fitted.predict
    monkeypatch.setattr(Fitted, "predict", lambda self, e: read.extend(e.corpus.texts) or original(self, e))
    rows = [
        ("007", STATEMENTS["attempt"]),
        ("2", "[removed]"),
        ("007", STATEMENTS["supportive"]),
        ("1", "Mail jo@example.org"),
    ]
    pd.DataFrame(rows, columns=["id", "text"]).to_csv(tmp_path / "posts.csv", index=False)
    found = predict(run, tmp_path / "posts.csv")
    assert found["id"].tolist() == ["007", "2", "007", "1"]
    assert found["label"].fillna("").tolist()[:3] == ["attempt", "", "supportive"]
    assert len(read) == 3 and "example.org" not in " ".join(read)


def test_the_reader_finds_the_one_sentence_that_decides_an_authors_level(make_release, tmp_path):
    rng = np.random.default_rng(0)
    chat = [
        f"The {thing} was {how} today."
        for thing in ("bus", "film", "soup", "park")
        for how in ("fine", "odd")
    ]
    authors = {f"a{n}": list(STATEMENTS)[n % 3] for n in range(24)}
    rows = [
        (author, text)
        for author, level in authors.items()
        for text in rng.permutation([STATEMENTS[level], *rng.choice(chat, 5)])
    ]
    release = make_release(pd.DataFrame(rows, columns=["author", "text"]), "cssrs", authors)
    record = train(release.path, tmp_path / "run", model="reader/small", protocol=QUICK).record
    assert record.task == "user"
    assert record.metrics["accuracy"].value > 0.9


def test_an_excerpt_prefers_the_writers_own_risk_to_advice_about_it():
    texts = ["Why do you want to die? The soup was cold.", "I want to die. I want to die. We saw a film."]
    sentences = reader.Sentences.of(Corpus(pd.DataFrame({"text": texts})), reader.ReaderSettings())
    everything = np.concatenate(sentences.of_post)
    assert sentences.excerpt(everything, 5) == "I want to die."
    assert sentences.excerpt(everything, 10) == "Why do you want to die? I want to die."


def test_where_the_large_reader_cannot_be_fetched_a_smaller_is_used_and_named(monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "LARGE", str(tmp_path / "absent"))
    monkeypatch.setattr(reader, "BASE", reader.SMALL)
    assert "It reads with google/flan-t5-small" in reader.Reader(
        reader.ReaderSettings(), ("a", "b"), 0
    ).lacks(None)


def test_a_failed_run_leaves_nothing_and_a_folder_is_never_replaced(simulated, future, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(training, "run_report", full)
    with pytest.raises(OSError, match="No space"):
        train(simulated.path, tmp_path / "run", model="majority", protocol=QUICK)
    assert not list(tmp_path.iterdir())
    with pytest.raises(CurateError, match="already exists"):
        train(simulated.path, future[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "highest_past"], "cannot label new posts"),
        (["--preset", "symptoms-only"], "cannot label new posts"),
        (["--folds", 30], "lower --folds"),
        (["--folds", 1], "folds: Input should be greater"),
        (["--set", "min_posts=99"], "Windows left out, having fewer than 99 posts: 220"),
        (["--search", "hidden=big"], "hidden: Input should be a valid integer"),
        (["--task", "post", "--observe", 3], "no setting 'observe'"),
    ],
)
def test_a_mistake_is_named_before_any_training(curate, simulated, tmp_path, options, message):
    assert message in curate("train", simulated.path, "-o", tmp_path / "run", *options, fails=True).output


def test_a_run_cannot_bring_code_of_its_own(future, simulation, tmp_path):
    run = shutil.copytree(future[0], tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["release"]["deidentify"]["recognisers"] = ["no_such_module:Recogniser"]
    (run / "run.json").write_text(json.dumps(record))
    assert len(predict(run, simulation.posts.head(1))) == 1
