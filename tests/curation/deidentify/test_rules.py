import pytest

from curate.curation.deidentify import find_raw
from curate.curation.deidentify.detector import load_detector
from curate.schemas import DeidentifySettings, read_toml


def found(text):
    spans = load_detector(DeidentifySettings()).find_by_rule(text)
    return [(span.type, text[span.start : span.end]) for span in spans]


# The identifier is what stands between the marks.
IDENTIFIERS = {
    "URL": [
        "see «https://example.org/a?b=1&c=2».",
        "[my blog](«https://example.org/wiki/Rain_(song)») is new",
        "it's on «www.example.se/me», sadly",
        "go to «example.co.uk» today",
        "watch «youtu.be/aB3dE» now",
        "«bit.ly/3xYz» has it",
    ],
    "EMAIL": [
        "mail «sam.o'neil+x@example.co.uk».",
        "write to «sam dot jones at example dot com» please",
        "I'm «samjones [at] example [dot] org»",
        "try «sam_99(at)example.com» ok",
        "reach me at «samj88 at gmail» tonight",
        "it is «sam @ example.com»",
        "it is «rose at gmail dot com»",
        "«samj@gmail» works",
        "or «sam [at] example [dot] me»",
    ],
    "HANDLE": [
        "thanks «u/Quiet_Otter-9»!",
        r"thanks «/u/quiet\_otter»",
        "ask «@otter_99».",
        "my snap is «otterboy» if you want",
        "My Insta is «quiet.otter».",
        "discord: «otter#1234»",
        "add me on kik «otter77»",
        "my snap is «sunflower», add me",
        "I'm «otter_77» on twitter",
        "insta is «quiet.otter_99»",
        "snap is «otter.x22» if anyone wants to talk",
        "add my snap «otterx22»",
        "same name on twitter («lonelyotter88»)",
        "they call me «xX_darkotter_Xx» there",
        r"ask «sad\_otter\_99»",
        "pay «@jo-ann-2» back",
    ],
    "PHONE": [
        "call «(202) 555-0143» now",
        "«202.555.0143» is mine",
        "it's «2025550143».",
        "on «555-0143», ok",
        "ring «07700 900123»",
        "ring «+44 (0)20 7946 0958» today",
        "«+33 1 99 00 12 34»",
        "«+91 98765 43210»",
        "«0491 57 01 56»",
        "«+1-202-555-0143x204»",
        "«202-555-0143»-Office",
        "«two zero two five five five oh one four three»",
        "text me on «490123»",
    ],
    "ID": [
        "SSN «123-45-6789»",
        "MRN: «48213»",
        "my patient number is «A-7781».",
        "card «4111 1111 1111 1111» expired",
        "«GB82 WEST 1234 5698 7654 32»",
        "passport «X1234567»",
        "the card ending in «4412» failed",
        "my plate is «AB12 CDE» and",
        "it says «AB 12 34 56 C» on it",
        "from «192.0.2.17».",
        "from «2001:db8::8a2e:370:7334» again",
    ],
    "DATE": [
        "born «03/04/1991».",
        "on «March 3rd, 2021» I left",
        "on «3 march 2021»",
        "since the «14th of May»",
        "at «2021-03-04 10:22:01» exactly",
        "on «4.3.21»",
        "it is the «twenty-first of March»",
    ],
    "PERSON": [
        "my friend «April» came",
        "then «June» said so",
        "I told «May».",
        "I miss «김민준» so much",
        "my aunt «प्रिया शर्मा» is here",
        "«สมชาย» called",
        "#JusticeFor«SamOkafor» now",
        "#rip«okafor»",
    ],
    "ADDRESS": [
        "I live at «42 Maple Street, Apt 4B, Springfield, IL 62704» and hate it",
        "im at «42 maple street» now",
        "at «42\u00a0Maple\u00a0Street» now",
        "to «Flat 2, 9 Orchard Close, Leeds LS1 4AP». Then home",
        "near «ls1 4ap» somewhere",
        "«Lindenstraße 14, 10969 Berlin» is far",
        "at «12 rue de Rivoli» now",
        "send it to «PO Box 1182»",
        "my zip is «62704»",
        "«K1A 0B1»",
        "I sit at «51.50735, -0.12776» most days",
        "«17 Birch Lane\nSuite 20\nDunedin 9016»\n\nThanks for reading",
    ],
}

HARMLESS = [
    "cant sleep.so tired.im done",
    "work.and/or school, w/e",
    "I slept 4 hours last night, and 3 weeks ago it was 12",
    "went from 1000-1500 mg, then 25 50 100 200 and 100mg-200mg",
    "0.25-0.5mg or 12.5/25/37.5",
    "it lasted 2015-2018, and again in March 2019",
    "I owe $1234567 or 1,250,000 or 10000000",
    "24/7, a 7/10 day, 10.30-11.45, 10:30-11:45, 5-4-3-2-1",
    "call 988, 911, 116 123, 1-800-273-8255, (800) 273-8255, 1-800-273-TALK, 13 11 14 or text 741741",
    "a 20 minute drive, and at 5 my dr called",
    "my snap is private and my insta is deleted",
    "my facebook is full of ads",
    "I work at Yahoo, home @ 5pm or @10",
    "at 25 may be too late",
    "see r/bipolar, thank you/sorry",
    "b12 2nd dose, 5-HTP, covid-19",
    "via text 2 days ago",
    "I am _so_tired_ of lithium_300mg, and my snap streak is 100days",
    "¯\\_(ツ)_/¯ ಠ_ಠ 50 μg of the α form",
    "Сегодня я очень хорошо спал и гулял",
    "_I cannot handle this_",
    "#prayforpeace #ripped #RIP",
    "from 0.125, 0.250 and too much on my plate 100% of the time",
    "my friend may come in April, and my doctor in June said no",
]


@pytest.mark.parametrize(("kind", "marked"), [(k, m) for k, texts in IDENTIFIERS.items() for m in texts])
def test_an_identifier_is_found_exactly(kind, marked):
    text = marked.replace("«", "").replace("»", "")
    assert found(text) == [(kind, marked[marked.index("«") + 1 : marked.index("»")])]


@pytest.mark.parametrize("kind", ["URL", "EMAIL", "HANDLE", "PHONE", "ID", "DATE"])
@pytest.mark.parametrize("recase", [str.lower, str.upper])
def test_letter_case_does_not_matter(kind, recase):
    for marked in map(recase, IDENTIFIERS[kind]):
        text = marked.replace("«", "").replace("»", "")
        assert found(text) == [(kind, marked[marked.index("«") + 1 : marked.index("»")])]


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_left(text):
    assert found(text) == []


def test_the_gate_gives_the_positions_of_raw_texts():
    texts = [
        "fine",
        "a@example.org",
        None,
        "[EMAIL_1] or 988",
        "u/otter",
        "202-555-0143",
        "https://example.org",
    ]
    assert find_raw(texts) == [1, 4, 5, 6]
    assert find_raw(HARMLESS) == []


def test_the_gate_allows_a_studys_own_crisis_line():
    assert find_raw(["ring 0800 555 0199"]) == [0]
    assert find_raw(["ring 0800 555 0199"], keep=["0800 555 0199"]) == []


@pytest.mark.parametrize("typed", ["caf\u00e9", "cafe\u0301"])
@pytest.mark.parametrize("posted", ["caf\u00e9", "cafe\u0301"])
def test_a_term_is_masked_however_its_accent_is_written(tmp_path, typed, posted):
    (tmp_path / "study.toml").write_text(f'mask = ["blue {typed}"]', encoding="utf-8")
    settings = DeidentifySettings(**read_toml(tmp_path / "study.toml"))
    assert settings.mask == (f"blue {typed}",)
    (span,) = load_detector(settings).find_by_rule(f"at blue {posted} now")
    assert span[:3] == (3, 8 + len(posted), "TERM")
