import pytest
from presidio_analyzer import PatternRecognizer

from curate.curation.deidentify import mask_texts
from curate.curation.deidentify.recognisers import CurateRecogniser, RuleRecogniser, analyzer_engine
from curate.schemas import CurateError, DeidentifySettings

TEXT = "My sister Rebecca takes Seroquel on ward W7. Mail a@example.org"

YAML = r"""
recognizers:
  - name: wards
    supported_language: en
    supported_entity: WARD
    context: [ward]
    patterns:
      - {name: ward, regex: '\bW\d\b', score: 0.05}
"""
PYTHON = """
from presidio_analyzer import PatternRecognizer
wards = PatternRecognizer("WARD", deny_list=["W7"])
"""


def analysed(engine, **options):
    return sorted((TEXT[r.start : r.end], r.entity_type) for r in engine.analyze(TEXT, "en", **options))


def test_the_detectors_work_in_a_presidio_engine_beside_others():
    engine = analyzer_engine([PatternRecognizer("WARD", deny_list=["W7"])])
    engine.registry.add_recognizer(CurateRecogniser(DeidentifySettings(keep=["W7"])))
    assert analysed(engine) == [("Rebecca", "PERSON"), ("W7", "WARD"), ("a@example.org", "EMAIL_ADDRESS")]
    assert analysed(engine, entities=["PERSON"]) == [("Rebecca", "PERSON")]


def test_a_finding_says_which_rule_fired():
    (result,) = analyzer_engine([RuleRecogniser()]).analyze(TEXT, "en", return_decision_process=True)
    assert result.analysis_explanation.pattern_name == "e-mail"


@pytest.mark.parametrize(
    ("file", "source", "name"), [("w.yaml", YAML, ""), ("w.py", PYTHON, ":wards")], ids=["yaml", "python"]
)
def test_a_study_adds_its_own_recogniser(tmp_path, file, source, name):
    (tmp_path / file).write_text(source)
    settings = DeidentifySettings(recognisers=[f"{tmp_path / file}{name}"])
    once = mask_texts([TEXT], settings=settings)
    assert once == ["My sister [PERSON_1] takes Seroquel on ward [WARD_1]. Mail [EMAIL_1]"]
    assert mask_texts(once, settings=settings) == once


@pytest.mark.parametrize("name", ["missing.yaml", "missing.py:wards", "no_such_module:wards", "json:loads"])
def test_a_bad_recogniser_is_named(name):
    with pytest.raises(CurateError, match=name):
        mask_texts(["hello"], settings=DeidentifySettings(recognisers=[name]))


def test_another_model_can_stand_in_for_the_tagger(tmp_path):
    """A model with no layers, built to call `walrus` a person, which the shipped tagger does not."""
    import torch
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "walrus"]
    config = BertConfig(
        vocab_size=6, hidden_size=2, num_attention_heads=1, num_hidden_layers=0, id2label={0: "O", 1: "B-PER"}
    )
    model = BertForTokenClassification(config)
    with torch.no_grad():
        model.bert.embeddings.word_embeddings.weight[:] = torch.tensor([[1.0, 0]] * 5 + [[0, 1]])
        model.classifier.weight[:] = 9 * torch.eye(2)
    model.save_pretrained(tmp_path)
    BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(tmp_path)
    settings = DeidentifySettings(model=str(tmp_path))
    assert mask_texts(["I saw a walrus, u/otter"], settings=settings) == ["I saw a [PERSON_1], [HANDLE_1]"]
