import gzip
import shutil

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoTokenizer, T5Model

from curate.curation.cache import cache_dir
from curate.modeling.encoders import hardware, questions, sentences
from curate.modeling.encoders.normalise import lemmatise, to_concepts
from curate.modeling.encoders.sources import locate, pin
from curate.modeling.encoders.store import stored_vectors
from curate.modeling.encoders.words import look_up
from curate.modeling.models.base import DEFAULT_ENCODER
from curate.modeling.models.reader import SMALL
from curate.schemas import CurateError

TEXTS = ["I slept well and walked the dog.", "Awful week.", "Ça va mieux 🙂 " * 9]


@pytest.fixture(params=["native", "float32"])
def arithmetic(request, monkeypatch, tmp_path):
    """Run on this processor as it is, and as one without bfloat16, each with an empty cache."""
    monkeypatch.setenv("CURATE_CACHE_DIR", str(tmp_path))
    if request.param == "float32":
        monkeypatch.setattr(hardware, "has_bfloat16", lambda: False)
    monkeypatch.setattr(sentences, "load_encoder", sentences.load_encoder.__wrapped__)
    monkeypatch.setattr(questions, "_load", questions._load.__wrapped__)


def cosines(one, other):
    return torch.cosine_similarity(torch.as_tensor(one), torch.as_tensor(other), dim=-1)


def test_embeddings_match_sentence_transformers(arithmetic):
    expected = SentenceTransformer(str(locate(DEFAULT_ENCODER))).encode(TEXTS)
    assert cosines(sentences.embed(TEXTS, DEFAULT_ENCODER), expected).min() > 0.999


def test_the_readers_states_match_transformers_whatever_the_padding(arithmetic):
    folder, question = locate(SMALL), "Is the writer well?"
    blocks = questions.read_with_question(TEXTS, question, SMALL, decode=True)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(f"{TEXTS[1]} {question}", return_tensors="pt").input_ids
    with torch.no_grad():
        states = T5Model.from_pretrained(folder)(ids, decoder_input_ids=torch.zeros((1, 1), dtype=torch.long))
    asked = states.encoder_last_hidden_state[0, -len(tokenizer(question).input_ids) :]
    assert cosines(blocks[1][1], torch.nn.functional.normalize(asked).mean(0)) > 0.999
    assert cosines(blocks[3][1], states.last_hidden_state[0, 0]) > 0.99


def test_a_long_post_is_read_to_its_end():
    opening = "The bus was late again and it rained. " * 70
    texts = [opening + ending * 12 for ending in ("I feel hopeless. ", "We baked a cake. ")]
    model = sentences.load_encoder(locate(DEFAULT_ENCODER))
    pieces = [piece for _, piece, _ in sentences.windows(model, texts[:1])]
    assert "".join(pieces) == texts[0]
    assert max(len(model.tokenizer(piece).input_ids) for piece in pieces) <= model.max_seq_length
    assert cosines(*sentences.embed(texts, DEFAULT_ENCODER)) < 0.995
    assert cosines(*questions.read_with_question(texts, "Well?", SMALL, decode=False)[0]) < 0.9995


def test_vectors_are_stored_by_content_without_their_text_and_survive_an_interruption():
    computed = []

    def compute(texts):
        for at, text in enumerate(texts):
            if text == "stop":
                raise KeyboardInterrupt
            computed.append(text)
            yield [at], np.array([[len(text), 1.0]])

    with pytest.raises(KeyboardInterrupt):
        stored_vectors(["marmalade", "stop"], "test", compute)
    assert stored_vectors(["ab", "marmalade", "ab"], "test", compute)[:, 0].tolist() == [2, 9, 2]
    stored_vectors(["ab"], "another recipe", compute)
    assert computed == ["marmalade", "ab", "ab"]
    assert not any(b"marmalade" in file.read_bytes() for file in cache_dir("embeddings").iterdir())


def test_an_encoder_in_a_folder_is_tied_to_its_content(tmp_path):
    folder = shutil.copytree(locate(DEFAULT_ENCODER), tmp_path / "encoder")
    pinned = pin(str(folder))
    assert cosines(sentences.embed(TEXTS, pinned), sentences.embed(TEXTS, DEFAULT_ENCODER)).min() > 0.999
    (folder / "config.json").write_text("{}")
    with pytest.raises(CurateError, match="has changed since"):
        locate(pinned)
    with pytest.raises(CurateError, match="no file or folder"):
        locate(str(tmp_path / "absent"))


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt.gz"
    lines = [
        "5 3",
        "/c/en/hopeless 1 0 0",
        "despair 0.9 0.1 0",
        "worn 0 1 0.2",
        "ragged 0 1 -0.2",
        "tired 0 1 0",
    ]
    path.write_bytes(gzip.compress("\r\n".join(lines).encode()))
    return str(path)


def test_word_vectors_come_from_a_named_file(vectors):
    words = look_up(["Hopeless, so tired", "unknown"], encoder=DEFAULT_ENCODER, vectors=vectors)
    assert words.table[words.ids[0]] == pytest.approx(np.sqrt(3) * np.eye(3)[:2])
    assert words.means()[1].tolist() == [0, 0, 0]


def test_phrases_become_a_lexicons_concepts(vectors, tmp_path):
    (tmp_path / "terms.csv").write_text("Hopeless, tired\n")
    settings = {"encoder": DEFAULT_ENCODER, "vectors": vectors, "threshold": 0.6}
    found = to_concepts(["I am not in despair. Worn ragged!"], str(tmp_path / "terms.csv"), **settings)
    assert found == ["I am not in hopeless. tired!"]


def test_lees_normalisation():
    assert lemmatise(["The DOCTORS   were changing my pills!!"]) == ["doctor change pill"]
