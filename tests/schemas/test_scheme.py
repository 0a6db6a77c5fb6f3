import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.schemas import CurateError, load_scheme

OWN = """
name = "ours"
{extra}
[[questions]]
name = "{question}"
kind = "ordinal"
levels = [{levels}]
"""


def own(tmp_path, *, levels='{name = 0}, {name = 1, spellings = ["some"]}', question="hope", extra=""):
    path = tmp_path / "ours.toml"
    path.write_text(OWN.format(levels=levels, question=question, extra=extra))
    return path


def test_the_built_in_schemes():
    found = {
        (name, q.name): (q.kind, q.units, " ".join(q.scale))
        for name in ("bipolar", "cssrs", "cssrs-screener")
        for q in load_scheme(name).questions
    }
    assert found == {
        ("bipolar", "suicidality"): ("ordinal", ("post",), "indicator ideation behavior attempt"),
        ("bipolar", "mood"): ("nominal", ("post",), "depressed manic anxiety irritability remission other"),
        ("bipolar", "somatic"): ("set", ("post",), "somatic psychosis"),
        ("bipolar", "diagnosis"): ("nominal", ("author",), "BD-I BD-II NOS"),
        ("cssrs", "severity"): (
            "ordinal",
            ("post", "author"),
            "supportive indicator ideation behavior attempt",
        ),
        ("cssrs-screener", "severity"): ("ordinal", ("post",), "0 1 2 3 4 5 6"),
    }
    assert load_scheme("cssrs").risk.names[-1] == "uninformative"


@pytest.mark.parametrize(
    ("scheme", "question", "typed", "value"),
    [
        ("cssrs-screener", "severity", " 3 ", "3"),
        ("cssrs-screener", "severity", "3.0", "3"),
        ("cssrs-screener", "severity", "3,0", "3"),
        ("cssrs-screener", "severity", "3.5", None),
        ("cssrs-screener", "severity", "-3", None),
        ("cssrs", "severity", "Behaviour ", "behavior"),
        ("cssrs", "severity", "supporitve", None),
        ("bipolar", "diagnosis", "bd ii", "BD-II"),
        ("bipolar", "somatic", "Psychosis; somatic", "somatic|psychosis"),
        ("bipolar", "somatic", '["psychosis"]', "psychosis"),
        ("bipolar", "somatic", "Both", "somatic|psychosis"),
        ("bipolar", "somatic", "none", ""),
        ("bipolar", "somatic", "somatic|manic", None),
    ],
)
def test_spellings(scheme, question, typed, value):
    assert load_scheme(scheme).question(question).parse(typed) == value


@given(st.lists(st.sampled_from(["somatic", "PSYCHOSIS", " both"])), st.sampled_from("|;,#"))
def test_a_stored_set_reads_as_itself(members, separator):
    question = load_scheme("bipolar").question("somatic")
    stored = question.parse(separator.join(members))
    assert question.parse(stored) == stored == question.parse(separator.join(reversed(members)))


def test_a_users_own_scheme(tmp_path):
    (tmp_path / "book.md").write_text("# Ours")
    scheme = load_scheme(own(tmp_path, extra='codebook_file = "book.md"'))
    assert (scheme.risk.scale, scheme.risk.parse("Some"), scheme.codebook) == (("0", "1"), "1", "# Ours")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"levels": '{name = "a"}, {name = "A"}'}, "listed twice"),
        ({"levels": '{name = "a"}, {name = "b", spellings = ["a"]}'}, "belongs to two levels"),
        ({"levels": '{name = "a", hotkey = "1"}, {name = "b", hotkey = "1"}'}, "used twice"),
        ({"levels": '{name = "a"}'}, "at least two levels"),
        ({"levels": '{name = "a"}, {nmae = "b"}'}, "levels.1.nmae"),
        ({"levels": "{name = "}, "not valid TOML"),
        ({"question": "text"}, "rename that question"),
        ({"extra": 'codebook_file = "gone.md"'}, "codebook_file"),
    ],
)
def test_a_faulty_scheme_names_its_fault(tmp_path, change, message):
    with pytest.raises(CurateError, match=message):
        load_scheme(own(tmp_path, **change))
