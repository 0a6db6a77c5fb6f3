import pandas as pd
import pytest

from curate.curation.tables import among, as_text, parse_numbers
from curate.curation.tables.values import parse_flags
from curate.schemas import CurateError, read_terms


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["23,25", "3,125"], [23.25, 3.125]),
        (["1,250.5", "3.125"], [1250.5, 3.125]),
        (["1.25E+03", "−2"], [1250, -2]),
    ],
)
def test_a_comma_is_read_as_the_rest_of_its_column_shows(cells, numbers):
    assert parse_numbers(pd.Series(cells), source="a.csv").tolist() == numbers


@pytest.mark.parametrize("cells", [["3,125", "7"], ["3,125", "0.5"], ["3,125", "0.5", "0,5"]])
def test_a_comma_that_could_be_either_is_refused(cells):
    with pytest.raises(CurateError, match="thousands or decimals"):
        parse_numbers(pd.Series(cells, name="rate"), source="a.csv")


def test_flags_as_pandas_writes_a_column_with_gaps():
    assert parse_flags(pd.Series(["1.0", "0.0", "", "TRUE"]), source="a.csv").tolist() == [
        True,
        False,
        pd.NA,
        True,
    ]


def test_an_accent_is_one_character_in_names_and_terms_and_is_left_alone_in_a_post(tmp_path):
    apart = pd.Series(["Zoe\u0308 ", None])
    assert as_text(apart)[0] == "Zo\u00eb" and as_text(apart, strip=False)[0] == "Zoe\u0308 "
    (tmp_path / "terms.txt").write_bytes('\ufeff"cafe\u0301";stayed in,\r\n\r\nrain\t'.encode())
    assert read_terms(tmp_path / "terms.txt") == ["caf\u00e9", "stayed in", "rain"]


@pytest.mark.parametrize("others", [["b", "c", "c"], ["a", None], []])
def test_among_agrees_with_isin(others):
    ids, others = pd.Series(["a", "b", None], [7, 7, 9], dtype="str"), pd.Series(others, dtype="str")
    pd.testing.assert_series_equal(among(ids, others), ids.isin(others))
