import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.deidentify import describe_detector, find_raw, mask_texts
from curate.curation.deidentify.detector import load_detector
from curate.curation.deidentify.names import recurrences
from curate.curation.deidentify.spans import Span, merge, replace
from curate.curation.deidentify.terms import DATA
from curate.curation.deidentify.words import WORD, windows
from curate.schemas import CurateError, DeidentifySettings


def mask(text, author=None, **settings):
    return mask_texts([text], authors=[author], settings=DeidentifySettings(**settings))[0]


def test_names_are_typed_and_numbered_within_a_post():
    text = "I met Priya Raman in Leeds. Then Marcus came, and Priya left for Toronto."
    assert (
        mask(text)
        == "I met [PERSON_1] in [LOCATION_1]. Then [PERSON_2] came, and [PERSON_1] left for [LOCATION_2]."
    )


@pytest.mark.parametrize("recase", [str, str.lower, str.upper])
def test_names_go_in_any_letter_case(recase):
    masked = mask(recase("My friend Jessica O'Connor drove me to Manchester, where I work at Tesco."))
    assert not re.search("jessica|connor|manchester|tesco|o'", masked, re.IGNORECASE)
    assert recase("drove me to") in masked


@pytest.mark.parametrize(
    "text",
    [
        "Last night I took Seroquel 300mg and Lamictal 200 mg, as Mum said.",
        "Two weeks ago, on Tuesday, I was told it's Bipolar II with ADHD, so I start DBT and EMDR.",
        "Samaritans are on 116 123, or text 741741, or call 988.",
        "I switched from Seroquil to Lamictel, then Abilfy.",
        "I'm 27m and left bc my amygdala and my GAD won't rest, god help me.",
        "Call Beyond Blue 1300 22 4636, or 1-800-SUICIDE, Nana said.",
        "They put me on Zolvexa 20mg last week.",
        "I stopped taking Brexanolone because of Stevens-Johnson syndrome.",
    ],
)
def test_clinical_content_is_kept(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "before",
    ["I could not sleep at all. " * 850, "and then i just kept going " * 850, "😭👩‍👩‍👧 é́ İ "],
    ids=["5,000 words", "5,000 words with no full stop", "emoji"],
)
def test_a_name_is_masked_at_the_right_offsets(before):
    text = before + "my sister Rebecca called"
    spans = load_detector(DeidentifySettings()).find(text).spans
    assert spans[-1][:3] == (len(before) + 10, len(before) + 17, "PERSON")
    assert mask(text).endswith("my sister [PERSON_1] called")


def test_a_name_recurs_in_any_case_but_an_everyday_word_only_as_written():
    text = "Will Okafor left. I will miss okafor, and Will knows."
    again = recurrences(text, [Span(0, 11, "PERSON")])
    assert [text[span.start : span.end] for span in merge(again)] == ["Will Okafor", "okafor", "Will"]


def test_a_linking_word_between_names_stays():
    assert mask("Dr. Patel at St Mary's Hospital") == "Dr. [PERSON_1] at [ORG_1]"


def test_a_handle_is_masked_where_it_recurs_bare():
    assert mask("u/tired_lamp said so, and tired_lamp is right").count("[HANDLE_") == 2


def test_the_authors_own_username_is_masked():
    assert mask("they call me Quiet Lamp, or quiet_lamp", "Quiet_Lamp").count("[HANDLE_") == 2
    assert mask("I take 100 mg a day", "100") == "I take 100 mg a day"


def test_a_study_keeps_and_masks_its_own_terms():
    text = "I live in London, on the blue  ward. Mail london@example.org"
    assert (
        mask(text, keep=["london"], mask=["Blue Ward"]) == "I live in London, on the [TERM_1]. Mail [EMAIL_1]"
    )


def test_numbers_go_on_from_earlier_placeholders_and_lookalikes_are_read():
    assert mask("[EMAIL_1] and b@example.org") == "[EMAIL_1] and [EMAIL_2]"
    assert "JESSICA" not in mask("my friend [JESSICA_1] called")


def test_overlapping_spans_lose_no_character():
    spans = merge([Span(2, 5, "PERSON"), Span(0, 3, "ORG"), Span(4, 9, "URL")])
    assert replace("0123456789", spans) in ("[URL_1]9", "[ORG_1]9")


FRAGMENTS = [
    *(
        "Sam",
        "maria lopez",
        "Will",
        "in Ohio",
        "Dr.",
        "my friend",
        "said",
        "Zoloft",
        "50mg",
        "and",
        "at",
        "the",
    ),
    *(
        "u/otter",
        "@",
        "@otter",
        "a@example.org",
        "https://example.org/x",
        "202-555-0143",
        "555",
        "0143",
        "2021",
    ),
    *(
        "12 Elm Road",
        "March",
        "3",
        "my snap is",
        "[PERSON_1]",
        "[",
        "]",
        "(",
        ".",
        ",",
        "-",
        "_",
        "\n",
        "😭",
        "&amp;",
    ),
]


@given(st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from([" ", " ", ""])), max_size=25))
def test_a_second_run_changes_nothing_and_passes_the_gate(parts):
    once = mask("".join(map("".join, parts)))
    assert mask(once) == once
    assert find_raw([once]) == []


@given(st.text())
def test_every_word_of_any_text_is_read(text):
    read = {word.span() for window in windows(text * 20) for word in window}
    assert read == {word.span() for word in WORD.finditer(text * 20)}


def test_a_post_does_not_depend_on_its_neighbours():
    texts = ["Ask Imogen about Leeds.", "", "jo and i went to denver", "Nothing here."]
    assert mask_texts(texts) == [mask(text) for text in texts]


def test_one_text_is_not_taken_for_a_list():
    with pytest.raises(CurateError, match="list"):
        mask_texts("Sam")


def test_the_shipped_tagger_is_small_and_its_miss_rate_is_its_own():
    assert sum(path.stat().st_size for path in DATA.iterdir()) <= 30_000_000
    assert 0 < describe_detector(DeidentifySettings())["miss_rate"] < 0.15
    assert describe_detector(DeidentifySettings(model="some/model"))["miss_rate"] is None


def test_the_keys_and_the_gate_import_nothing_heavy():
    code = (
        "import sys; from curate.curation.deidentify import find_raw, pseudonym, describe_detector;"
        "find_raw(['a 1']); print(*{'pandas', 'torch', 'spacy', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
