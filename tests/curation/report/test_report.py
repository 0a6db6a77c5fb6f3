import re

import pandas as pd

from curate.curation.report import Plot, Report, Section, Table, Text, interval, new_figure

HOSTILE = "<img src=x> [a](b) | 50% $x$"


def report():
    def draw():
        figure = new_figure()
        figure.add_subplot().bar([HOSTILE, r"$\broken{$"], [1, 2])
        return figure

    table = Table("Scores", ["name", "n", "alpha"], [[HOSTILE, 1200, 0.5], ["b", 3, None]], note=HOSTILE)
    return Report(
        HOSTILE,
        [Section("One", [Text(HOSTILE, points=[HOSTILE]), table, Plot(HOSTILE, draw)])],
        synthetic=True,
    )


def test_the_page_loads_nothing_and_keeps_text_as_text():
    page = report().html()
    assert page.count("<img") == 1
    assert all(address.startswith(("data:", "#")) for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page == report().html()


def test_markdown_and_latex_keep_text_as_text():
    assert r"| \<img src=x> [a\](b) \| 50% $x$ | 1,200 | 0.500 |" in report().markdown()
    assert r"\textless{}img src=x\textgreater{} {[}a{]}(b) \textbar{} 50\% \$x\$ & 1,200" in report().latex()


def test_only_a_wide_latex_table_is_set_smaller():
    narrow, wide = (Table("", ["a"] * count, [["0.500 [0.400, 0.600]"] * count]) for count in (4, 5))
    assert "scriptsize" not in narrow.latex() and "scriptsize" in wide.latex()


def test_every_form_says_synthetic():
    made = report()
    assert all(
        "synthetic" in form.lower() for form in (made.html(), made.text(), made.markdown(), made.latex())
    )


def test_terminal_table():
    frame = pd.DataFrame({"name": ["a\x1b[2J", "b"], "n": [10, 2], "score": [-0.0001, float("nan")]})
    assert Table.of("T", frame).text().splitlines() == [
        "T",
        "name    n  score",
        "-----  --  -----",
        "a [2J  10  0.000",
        "b       2      –",
    ]
    assert (interval(0.5, 0.25, 0.75), interval(0.5, None, None)) == ("0.500 [0.250, 0.750]", "0.500")
