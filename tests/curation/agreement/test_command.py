"""The command's outputs, its gate, and a study's rounds."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

from curate.curation import rounds
from curate.curation.agreement import AgreementSettings, measure_agreement, measure_files
from curate.curation.simulation import simulate, simulate_ratings
from curate.curation.study import init_study

HOSTILE = "<img src=x> $a_b$ & 5%"


@pytest.fixture
def table(write):
    rows = (f"{at},{at % 3},{at % 3},{at % 3 if at % 7 else 0}" for at in range(60))
    return write("r.csv", [f"item,ana,_ben,{HOSTILE}", *rows])


def test_the_document_has_the_promised_form_and_is_the_apis(document, table):
    found = document(table)
    (question,) = found["questions"].values()
    alpha = question["coefficients"]["alpha"]
    assert question["items"] == 60 and alpha["low"] < alpha["value"] < alpha["high"]
    assert found == measure_files([table], settings=AgreementSettings(resamples=100)).model_dump(mode="json")


def test_the_gate_reads_the_lower_end(curate, table, write):
    alpha = measure_files([table]).questions["label"].alpha
    curate("agreement", table, "--fail-under", alpha.low)
    failed = curate("agreement", table, "--json", "--fail-under", (alpha.low + alpha.value) / 2, fails=True)
    assert f"{alpha.low:.3f}" in failed.stderr and json.loads(failed.stdout)["questions"]
    undefined = curate(
        "agreement", write("same.csv", "item,a,b / 1,0,0 / 2,0,0"), "--fail-under", 0, fails=True
    )
    assert "is the same" in undefined.stderr and "undefined" in undefined.stdout


def test_each_output_holds_the_figures_and_keeps_names_as_text(curate, table, tmp_path):
    paths = {form: tmp_path / f"out.{form}" for form in ("html", "markdown", "latex")}
    shown = curate("agreement", table, *(x for form in paths for x in (f"--{form}", paths[form]))).stdout
    page, markdown, latex = (path.read_text("utf-8") for path in paths.values())
    value = f"{measure_files([table]).questions['label'].alpha.value:.3f}"
    assert all(value in text for text in (shown, page, markdown, latex))
    assert page.count("data:image/svg") == 5 and "<img src=x>" not in page
    assert r"\<img" in markdown and r"\$a\_b\$ \& 5\%" in latex and latex.isascii()


def test_an_output_never_replaces_an_input(curate, table):
    before = table.read_bytes()
    assert "also an input" in curate("agreement", table, "--html", table, fails=True).stderr
    assert table.read_bytes() == before


def test_files_for_the_round_before_the_final_labels_and_predictions(document, table, write):
    before = write(
        "before.csv", ["item,rater,risk", *(f"{n},{r},{n * r % 3}" for n in range(30) for r in (1, 2))]
    )
    labels = write("final.csv", ["id,final", *(f"{n},{n % 3 if n else 2}" for n in range(60))])
    p = ["0.8,0.1,0.1", "0.1,0.8,0.1", "0.1,0.1,0.8"]
    predicted = write("p.csv", ["id,label,p_0,p_1,p_2", *(f"{n},{n % 3},{p[n % 3]}" for n in range(60))])
    found = document(
        table, "--previous", before, "--labels", labels, "--predictions", predicted, "--experts", "ana"
    )
    (question,) = found["questions"].values()
    assert question["change"]["difference"]["low"] > 0
    assert [one["item"] for one in question["suspects"]["items"]] == ["0"]
    assert question["validation"]["pairs"][0]["coefficients"]["percent_agreement"]["value"] == approx(59 / 60)


def test_json_loads_no_library_that_it_does_not_use(table):
    script = (
        "import sys; from curate.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "sys.exit(' '.join({'matplotlib', 'scipy', 'sklearn', 'jinja2', 'sqlite3', 'torch'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, "agreement", table, "--json"], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_rounds_of_a_study(curate, document, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "inside a study" in curate("agreement", fails=True).stderr
    study = init_study(tmp_path, annotators=["ana", "ben", "chi"], experts=["dee", "eli"], synthetic=True)
    simulated = simulate(authors=12, posts=90, seed=0)
    study.add_posts(simulated.posts)
    assert "No round has ratings" in curate("agreement", fails=True).stderr

    def work(name, kind, error):
        rounds.plan_round(study, rounds.Selection(again=kind == "main", authors=12), kind=kind, name=name)
        given = rounds.round_assignments(study, name)
        ratings = simulate_ratings(simulated.labels, study.scheme, given, error=error)
        rounds.record_ratings(study, ratings, round=name)
        return measure_agreement(ratings, study.scheme).questions["mood"].alpha.value

    first, second = work("first", "calibration", 0.4), work("second", "main", 0.05)
    latest = document()
    mood = latest["questions"]["mood"]
    assert (latest["round"], latest["previous_round"], mood["resampled"]) == ("second", "first", "authors")
    assert mood["coefficients"]["alpha"]["value"] == approx(second)
    assert mood["change"]["difference"]["value"] == approx(second - first)
    assert document("first", "--question", "mood") == document("--round", "first", "--question", "mood")
    assert "no round 'third'" in curate("agreement", "third", fails=True).stderr
    assert "is for files" in curate("agreement", "--scheme", "cssrs", fails=True).stderr

    work("check", "expert", 0.05)
    pairs = pd.DataFrame(document()["questions"]["mood"]["validation"]["pairs"])
    assert pairs["raters"].tolist() == [["(team)", "dee"], ["(team)", "eli"], ["dee", "eli"]]
    shown = curate("agreement").stdout
    assert "Synthetic data" in shown and "mood: experts against the team" in shown
