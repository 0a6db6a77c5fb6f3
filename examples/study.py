"""A small synthetic study through the Python API, from raw posts to predictions.

python examples/study.py FOLDER
"""

import sys
from pathlib import Path

from curate.curation import rounds
from curate.curation.agreement import measure_round
from curate.curation.deidentify import anonymise_file
from curate.curation.release import release_study
from curate.curation.simulation import simulate, simulate_ratings
from curate.curation.study import init_study
from curate.curation.tables import write_table
from curate.modeling import predict, train


def main(folder: Path) -> None:
    study = init_study(folder, annotators=["ana", "ben"], experts=["eva"], synthetic=True)
    invented = simulate(authors=20, posts=160, words=25)
    write_table(invented.posts, study.private / "raw.csv")
    anonymise_file(study.private / "raw.csv", study=study, workers=1)

    def answer(name: str, error: float) -> None:
        """Simulated raters stand in for people at Label Studio."""
        truth, work = invented.labels_under(study.key()), rounds.round_assignments(study, name)
        rounds.record_ratings(study, simulate_ratings(truth, study.scheme, work, error=error), round=name)

    answer(rounds.plan_round(study).name, error=0.1)
    print("Alpha on synthetic ratings:", measure_round(study).questions["suicidality"].alpha)
    if disputes := rounds.plan_adjudication(study):
        answer(disputes.name, error=0)

    release = release_study(study)
    run = train(release.path, folder / "run", task="future", model="lee")
    print("QWK on synthetic posts:", run.record.metrics["qwk"])
    print(predict(run, simulate(authors=3, posts=30, seed=1).posts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
