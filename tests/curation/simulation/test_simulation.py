import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from curate.curation.simulation import simulate, simulate_ratings
from curate.schemas import Label, Post, load_scheme


@pytest.fixture(scope="module")
def study():
    return simulate()


def in_order(simulation):
    table = simulation.labelled().sort_values(["author", "created_at"])
    before = table.groupby("author")[["mood", "created_at"]].shift()
    table = table.assign(before=before["mood"], gap=(table["created_at"] - before["created_at"]).dt.days)
    return table.dropna(subset="before")


def test_a_seed_repeats():
    one, same, other = (simulate(authors=8, posts=50, seed=seed).labelled() for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one, same)
    assert set(one["text"]).isdisjoint(other["text"])


@pytest.mark.parametrize(("authors", "posts"), [(1, 1), (3, 3), (2, 90), (40, 100)])
def test_any_size(authors, posts):
    made = simulate(authors=authors, posts=posts)
    assert (made.posts["author"].nunique(), made.posts["id"].nunique()) == (authors, posts)
    assert [Post(**row) for row in made.posts.to_dict("records")]
    assert len([Label(**row) for row in made.labels.to_dict("records")]) == 3 * posts + authors


def test_lees_class_shares(study):
    table = study.labelled()
    assert table["suicidality"].value_counts().tolist() == [6302, 918, 266, 106]
    assert (table["mood"] == "depressed").mean() == pytest.approx(0.477, abs=0.03)
    assert (table["somatic"] != "").mean() == pytest.approx(0.23, abs=0.03)


def test_moods_persist_and_then_shift(study):
    table = in_order(study)
    same = table["mood"] == table["before"]
    assert same[table["gap"] < 5].mean() > 0.9 > 0.6 > same[table["gap"] > 60].mean()


def test_risk_follows_recent_symptoms_only_when_asked(study):
    def effect(table):
        at_risk = table["suicidality"] != "indicator"
        return at_risk[table["before"] == "depressed"].mean() - at_risk[table["before"] != "depressed"].mean()

    table = in_order(study)
    assert effect(table[table["gap"] < 14]) > 2 * effect(table[table["gap"] > 45])
    assert effect(table) > 0.15
    assert abs(effect(in_order(simulate(symptom_effect=0, author_effect=0, words=1)))) < 0.03


@pytest.mark.parametrize("question", ["suicidality", "mood"])
def test_the_text_hints_at_labels_without_giving_them_away(study, question):
    table = study.labelled()[:4000]
    words = TfidfVectorizer().fit_transform(table["text"])
    model = LogisticRegression(C=5, max_iter=300).fit(words[:3000], table[question][:3000])
    assert 0.4 < f1_score(table[question][3000:], model.predict(words[3000:]), average="macro") < 0.9


def test_planted_identifiers_are_where_they_are_said_to_be(study):
    planted = study.identifiers.merge(study.posts, on="id")
    found = pd.Series([row.text[row.start : row.end] for row in planted.itertuples()])
    assert found[planted["type"] == "EMAIL"].str.fullmatch(r"\S+@example\.(com|org)").all()
    assert planted["type"].nunique() == 9
    assert study.posts["text"].is_unique
    assert not study.posts["text"].str.contains("[<>{}|#]").any()


def test_raters_are_imperfect_and_stay_in_the_scheme(study):
    scheme = load_scheme("bipolar")
    ratings = simulate_ratings(study.labels, scheme, ["a", "b"], error=0.1)
    both = ratings.merge(study.labels, on=["item", "question"])
    assert 0.05 < np.mean(both["value_x"] != both["value_y"]) < 0.15
    for question, value in ratings[["question", "value"]].drop_duplicates().to_numpy():
        assert scheme.question(question).parse(value) == value
