"""The demo: a synthetic study, as the commands that a coordinator would type."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from curate.curation.files import require_new_folder, write_text
from curate.curation.rounds import list_rounds, round_assignments
from curate.curation.simulation import Simulation, simulate, simulate_ratings
from curate.curation.study import Study
from curate.curation.tables import write_table

#: What the demo leaves to look at, by path within its folder.
RESULTS = {
    "agreement.html": "the agreement report",
    "releases/1.0.0/datasheet.md": "the release's datasheet",
    "run/report.html": "the temporal model's report",
    "predictions.csv": "its forecasts for ten new authors",
}


def demo_steps(folder: Path, *, authors: int, posts: int, seed: int) -> Iterator[tuple[str, str]]:
    """Yield what each step is for, and its command. Run each command in `folder` before taking the next.

    Between the commands, this does what people would: it writes the posts and answers the rounds.
    """
    require_new_folder(folder)
    made = simulate(authors=authors, posts=posts, seed=seed)
    folder.mkdir(parents=True, exist_ok=True)
    yield "Start a study.", "init --annotators ana,ben,chi,dev --experts eva --synthetic"

    study = Study.open(folder)
    # A real study's key is random. This one guards invented posts, and comes from the seed so that a run repeats.
    write_text(study.key_path, hashlib.sha256(f"demo {seed}".encode()).hexdigest(), private=True)
    write_table(made.posts, study.private / "raw.csv", private=True)
    yield (
        f"De-identify {posts:,} invented posts by {authors:,} invented authors.",
        "anonymise private/raw.csv",
    )

    yield "Give each item to two annotators.", f"round --seed {seed}"
    answer_round(study, made, study.private / "ratings.csv", error=0.08, seed=seed)
    yield "Simulated raters stand in for people at Label Studio.", "pull private/ratings.csv"
    yield "Measure how well they agree.", f"agreement --brief --html agreement.html --seed {seed}"
    yield "Send their disputes to the expert.", f"adjudicate --seed {seed}"
    if list_rounds(study)[-1].kind == "adjudication":
        answer_round(study, made, study.private / "rulings.csv", error=0.02, seed=seed + 1)
        yield "The simulated expert rules on them.", "pull private/rulings.csv"

    yield "Freeze the dataset.", f"release --seed {seed}"
    yield "Check it.", "verify releases/1.0.0"
    yield (
        "Forecast each author's highest risk next month from their last six, with Lee et al.'s temporal model.",
        f"train releases/1.0.0 --task future --model lee -o run --seed {seed}",
    )
    write_table(simulate(authors=10, posts=100, seed=seed + 1).posts, study.private / "new.csv", private=True)
    yield "Apply the model to new authors.", "predict run private/new.csv -o predictions.csv"


def answer_round(study: Study, made: Simulation, out: Path, *, error: float, seed: int) -> None:
    """Write simulated answers to the study's latest round, as a table that `curate pull` takes."""
    work = round_assignments(study, list_rounds(study)[-1].name).sort_values(["item", "rater"])
    truth = made.labels_under(study.key())
    write_table(simulate_ratings(truth, study.scheme, work, error=error, seed=seed), out, private=True)
