"""Every sentence here is invented."""

import pandas as pd
import pytest

from curate.curation.cohort import Patterns, expresses_ideation, read_lexicon, read_patterns
from curate.curation.cohort.expressions import MENTION
from curate.schemas import CurateError

EXPRESSED = """
I keep thinking about suicide
i've been having suicidal thoughts all week
Feeling suicidal again
I can’t stop thinking about ending my life
I don't know why I want to kill myself
Not a day goes by that I don't think of suicide
I have never felt so suicidal
Nobody knows I'm suicidal
My wife doesn't know that I am suicidal
I'm not sleeping and I want to end it all
i dont have friends i want to kms
I don't want to be alive anymore
I wish I was dead
I wish I had never been born
Everyone would be better off without me
I want to go to sleep and never wake up
I just wanna die
These meds make me suicidal
I've been suicidal since I was a teen
I used to cope, but now I am contemplating suicide
I just want it all to end
I keep thinking about committing
This is my first day home after my suicide attempt
I have felt suicidal in the past few days
I see no reason to live
Suicide feels like the only option
""".strip().splitlines()

NOT_EXPRESSED = """
I am not suicidal
I'm sad but I would never kill myself
I don't have any suicidal thoughts
No suicidal thoughts, thankfully
I am no longer suicidal
I don't think I'm suicidal
I don't want to die
My suicidal thoughts are gone
My brother is suicidal
I think she is feeling suicidal
I am worried about my suicidal friend
My friend called and was talking about ending it all
If you are thinking about suicide, please call someone
He texted "I want to kill myself" and I rang his parents
I used to be suicidal
I was suicidal years ago
When I was 15, I thought about suicide
The nurse asked if I was suicidal
That was so embarrassing I want to die
I'm killing myself trying to finish this essay
I watched Suicide Squad
I volunteer in suicide prevention
I ran 10 kms
I found my brothers suicide note
I think of my sister's overdose
I am thinking about committing to a diet
My cousin overdosed
I'm going to end it with him
missed the bus i wanna die lol
One side effect is suicidal thoughts
I lived with someone who was low, and often suicidal
I don't want to live in this city
I want to take my life back
> I want to kill myself
""".strip().splitlines()


@pytest.mark.parametrize("text", EXPRESSED)
def test_expressed(text):
    assert expresses_ideation(text)
    assert pd.Series([text]).str.contains(MENTION, case=False).all()


@pytest.mark.parametrize("text", NOT_EXPRESSED)
def test_not_expressed(text):
    assert not expresses_ideation(text)


def test_the_wish_to_die_can_be_left_out_as_roy_does():
    assert not expresses_ideation("I want to die", wish_to_die=False)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("I've been thinking a lot about suicide.", True),
        ("I think of SUICIDE", True),
        ("Suicide is what I think about", False),
        ("I think. Suicide is in the news", False),
        ("I think that the long and rather dull film on suicide was bad", False),
        ("I never think about suicide", False),
        ("I am not thinking about suicide", False),
        ("I can't stop thinking about suicide", True),
        ("I'm not well, and I think about suicide", True),
        ("I don’t want to live", True),
    ],
)
def test_ordered_patterns(text, matches):
    assert Patterns(["I think* suicide", "don't want live"])(text) is matches


def test_files_of_patterns_and_terms(tmp_path):
    (tmp_path / "p.txt").write_text("\ufeff# hopeless\r\n\r\ni plan* suicide\r\n", encoding="utf-8")
    (tmp_path / "terms.csv").write_text(
        'Feeling hopeless, Self-harm,"no way out"\nbetter off dead (a+', encoding="utf-8"
    )
    patterns, lexicon = read_patterns(tmp_path / "p.txt"), read_lexicon(tmp_path / "terms.csv")
    assert [patterns(text) for text in ("I am planning suicide", "hopeless")] == [True, False]
    texts = (
        "feeling  Hopeless",
        "self harm",
        "There is no way out",
        "not feeling hopeless",
        "feeling less hopeless",
    )
    assert list(map(lexicon, texts)) == [True, True, True, False, False]


def test_an_empty_or_undecodable_file_is_an_error(tmp_path):
    (tmp_path / "empty.txt").write_text("# nothing\n")
    (tmp_path / "wide.txt").write_text("hopeless", encoding="utf-16")
    with pytest.raises(CurateError, match="no patterns"):
        read_patterns(tmp_path / "empty.txt")
    with pytest.raises(CurateError, match="UTF-8"):
        read_lexicon(tmp_path / "wide.txt")
