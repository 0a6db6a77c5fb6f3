import re

import pytest

from curate.guidelines import codebook, codebook_version
from curate.schemas import BUILTIN_SCHEMES, Level, Question, Scheme, load_scheme


def sections(markdown, marks):
    parts = re.split(rf"^{marks} (.+)\n", markdown, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("name", BUILTIN_SCHEMES)
def test_codebook_and_scheme_hold_together(name):
    scheme = load_scheme(name)
    questions = sections(codebook(scheme), "##")
    assert list(questions)[:-2] == [question.name for question in scheme.questions]
    for question in scheme.questions:
        text = questions[question.name]
        levels = sections(text, "###")
        assert list(levels) == [*question.names, "Near misses"]
        assert "**Order of decision" in text
        assert set(re.findall(r"`(.+?)`", text)) <= set(question.names)
        for level in question.levels:
            assert " ".join(levels[level.name].split()).startswith(level.definition)
            assert "- Example:" in levels[level.name]


@pytest.mark.parametrize("name", BUILTIN_SCHEMES)
@pytest.mark.parametrize(
    "topic",
    [
        "Past against present",
        "Someone else's attempt",
        "Figure of speech",
        "Self-harm without intent",
        "## Looking after yourself",
        "A clinician should review",
    ],
)
def test_codebook_covers(name, topic):
    assert topic in codebook(load_scheme(name))


def test_a_scheme_that_borrows_a_name_gets_a_codebook_of_its_own_levels():
    levels = (Level(name="calm", definition="At ease."), Level(name="tense"))
    scheme = Scheme(name="bipolar", questions=(Question(name="state", levels=levels),))
    assert "### calm\n\nAt ease." in codebook(scheme)
    assert "ideation" not in codebook(scheme)
    assert codebook_version(scheme) != codebook_version(load_scheme("bipolar"))
