from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.modeling.studies.text.categories import read_liwc, word_categories
from curate.modeling.studies.text.sentiment import sentiment
from curate.modeling.studies.text.tokens import Tokens, split
from curate.schemas import CurateError

DIC = "%\n1\tsad (Sadness)\n2\tpronoun\n%\ncry*\t1\ncrystal\t2\ni\t2\nlike\t(2)1/2\nkind of\t1\n"


def test_pairs_never_cross_a_sentence_a_post_or_a_placeholder():
    tokens = Tokens.of(["I can’t go. Ask [PERSON_1] now", "", "now then"])
    found = Counter(tokens.spell(tokens.grams()[1]))
    assert {gram for gram in found if " " in gram} == {"i can't", "can't go", "now then"}
    assert found["now"] == 2 and not any("person" in gram for gram in found)
    assert tokens.words.tolist() == [5, 0, 2]
    assert tokens.sentences.tolist() == [0, 0, 0, 0, 1, 1, 1, 2, 2]


@given(st.lists(st.text(max_size=30), max_size=4), st.text("ab c.", max_size=30))
def test_a_text_has_the_same_terms_in_any_corpus(others, text):
    assert (Tokens.of([*others, text]).hashed()[[len(others)]] != Tokens.of([text]).hashed()).nnz == 0


@given(
    st.lists(st.lists(st.sampled_from(["not", "very", "good", "awful", "a", "is", "table", "!", ".", ":)"])))
)
def test_skipping_idle_words_leaves_textblobs_scores_unchanged(texts):
    from textblob.en import sentiment as reference

    texts = [" ".join(words) for words in texts]
    expected = np.array([tuple(reference(split(text))) for text in texts]).reshape(-1, 2)
    assert sentiment(Tokens.of(texts)) == pytest.approx(expected)


def test_a_contraction_negates():
    assert sentiment(Tokens.of(["good", "isn't good"]))[:, 0] == pytest.approx([0.7, -0.35])


def test_empath_counts_match_its_own():
    from empath import Empath

    text, categories = "my sister will cry at the office party", word_categories()
    counts = categories.count(Tokens.of([text])).toarray()[0]
    assert dict(zip(categories.names, counts, strict=True)) == Empath().analyze(text)


@pytest.mark.parametrize("saved", [DIC, "\ufeff" + DIC.replace("\n", "\r\n\r\n"), DIC.replace("\t", "  ")])
def test_liwc_stems_exact_words_and_conditions(tmp_path, saved):
    (tmp_path / "own.dic").write_bytes(saved.encode())
    categories = read_liwc(tmp_path / "own.dic")
    assert categories.names == ("sad", "pronoun")
    counts = categories.count(Tokens.of(["I was crying", "crystal", "like", "kind"])).toarray()
    assert counts.tolist() == [[1, 1], [0, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize(("saved", "cause"), [("cry,sad\n", "two lines of %"), (DIC + "sob\t9\n", "line 10")])
def test_a_bad_dictionary_is_refused(tmp_path, saved, cause):
    (tmp_path / "own.dic").write_text(saved)
    with pytest.raises(CurateError, match=cause):
        read_liwc(tmp_path / "own.dic")
