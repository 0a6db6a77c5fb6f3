import numpy as np
import pandas as pd
import pytest
import torch

from curate.curation.release import write_release
from curate.curation.simulation import simulate
from curate.modeling.examples import Corpus, Examples, PostLabels
from curate.modeling.models.neural import inputs
from curate.schemas import Manifest, load_scheme

NOW = pd.Timestamp("2020-06-01", tz="UTC")
MOOD = load_scheme("bipolar").question("mood")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """These networks are so small that threads only wait for each other."""
    torch.set_num_threads(1)


@pytest.fixture
def make_release(tmp_path_factory):
    """Freeze a table of posts that has a column for each question, and optionally authors' own levels."""

    def make(table, scheme="bipolar", authors=None):
        scheme, table = load_scheme(scheme), pd.DataFrame(table)
        table = table.assign(id=[f"p{n}" for n in range(len(table))])
        table["text"] = table.get("text", "an invented post")
        if "created_at" in table:
            table["created_at"] = pd.to_datetime(table["created_at"], utc=True, format="ISO8601")
        questions = [question.name for question in scheme.questions if question.name in table]
        labels = (
            table.melt("id", questions, "question")
            .dropna()
            .rename(columns={"id": "item"})
            .assign(unit="post")
        )
        own = pd.DataFrame({"item": list(authors or {}), "value": list((authors or {}).values())})
        labels = pd.concat([labels, own.assign(unit="author", question=scheme.risk.name)]).assign(
            method="imported"
        )
        manifest = Manifest(name="invented", scheme=scheme, synthetic=True)
        return write_release(
            tmp_path_factory.mktemp("release"), manifest, table.drop(columns=questions), labels
        )

    return make


@pytest.fixture(scope="session")
def simulation():
    return simulate(authors=30, posts=220, words=12, seed=3)


@pytest.fixture(scope="session")
def simulated(simulation, tmp_path_factory):
    """A small synthetic release, with times and symptoms."""
    manifest = Manifest(name="simulated", scheme=load_scheme("bipolar"), synthetic=True)
    return write_release(tmp_path_factory.mktemp("simulated"), manifest, simulation.posts, simulation.labels)


@pytest.fixture
def timelines(monkeypatch):
    """Examples whose posts have the given vectors in place of embeddings, so that an effect can be planted.

    `vectors` is shaped (example, post, feature), and `ages` and `moods` (example, post).
    """

    def make(vectors, ages, targets, authors=None, moods=None):
        count, length, width = vectors.shape
        flat = vectors.reshape(-1, width).astype(np.float32)
        monkeypatch.setattr(inputs, "embed", lambda texts, encoder: flat)
        posts = pd.DataFrame({"text": "x", "created_at": NOW - pd.to_timedelta(ages.ravel(), unit="D")})
        names = [f"a{n}" for n in (range(count) if authors is None else authors)]
        table = pd.DataFrame({"key": names, "cluster": names, "cutoff": NOW})
        labels = None
        if moods is not None:
            labels = PostLabels(np.full(len(flat), -1), np.eye(6, dtype=np.float32)[moods.ravel()], (MOOD,))
        rows = list(np.arange(len(flat)).reshape(count, length))
        return Examples(
            Corpus(posts), table, rows, ("low", "high"), np.asarray(targets, dtype=np.int64), labels
        )

    return make
